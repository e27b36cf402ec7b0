//! The gate needs fixed memory, and on valid JSON it finds what a full parser finds.

#![no_main]

use plimsoll::limits::Limits;
use plimsoll::rpc::{Envelope, Gate, Refusal};
use plimsoll::text::Uri;
use plimsoll_fuzz::{GATE_BYTES, however_chunked, stretch, tight, within};
use serde_json::Value;

fn scan(input: &[u8], size: u8, depth: usize, values: usize) -> (Envelope, Result<(), Refusal>) {
    let limits =
        Limits { max_message_depth: depth, max_message_values: values, ..Limits::default() };
    however_chunked(input, size, |chunks| {
        within(GATE_BYTES, || {
            let mut gate = Gate::new(&limits);
            chunks.for_each(|chunk| gate.feed(chunk));
            gate.finish()
        })
    })
}

/// How deeply a value nests, and how many values it is made of.
fn shape(value: &Value) -> (usize, usize) {
    let add = |(depth, values): (usize, usize), child| {
        let child = shape(child);
        (depth.max(child.0 + 1), values + child.1)
    };
    match value {
        Value::Array(items) => items.iter().fold((1, 1), add),
        Value::Object(members) => members.values().fold((1, 1), add),
        _ => (0, 1),
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[size, depth, values], input)) = data.split_first_chunk() else { return };
    let input = stretch(input);
    let _ = scan(&input, size, tight(depth, usize::MAX), tight(values, usize::MAX));

    // Written afresh, a message has no repeated key, on which readers may differ.
    let Ok(message) = serde_json::from_slice::<Value>(&input) else { return };
    let (input, (depth, values)) = (message.to_string().into_bytes(), shape(&message));
    let (found, verdict) = scan(&input, size, depth, values);
    assert_eq!(verdict, Ok(()));
    let too_wide = Err(Refusal::TooWide { limit: values - 1 });
    assert_eq!(scan(&input, size, depth, values - 1), (found.clone(), too_wide));
    if let Some(limit) = depth.checked_sub(1) {
        assert_eq!(scan(&input, size, limit, values).1, Err(Refusal::TooDeep { limit }));
    }

    assert_eq!(found.has_id, message.get("id").is_some());
    if input.len() <= 256 {
        let document = &message["params"]["textDocument"];
        let id = message.get("id").filter(|id| id.is_number() || id.is_string());
        assert_eq!(found.id.is_some(), id.is_some());
        assert_eq!(found.method.as_deref(), message["method"].as_str());
        assert_eq!(found.uri, document["uri"].as_str().map(Uri::new));
        assert_eq!(found.version, document["version"].as_i64());
    }
});
