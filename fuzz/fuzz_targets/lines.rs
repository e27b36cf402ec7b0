//! The line framer holds one line at most, and gives what splitting the whole input gives.

#![no_main]

use plimsoll::limits::{Limits, Size};
use plimsoll::rpc::{Gate, LineFramer, Refusal};
use plimsoll_fuzz::{GATE_BYTES, however_chunked, stretch, tight, within};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[size, limit, cap], input)) = data.split_first_chunk() else { return };
    let (input, limit) = (stretch(input), tight(limit, 4096));
    let limits = Limits {
        max_argument_depth: tight(cap, 32) % 8,
        max_argument_keys: tight(cap, 10_000),
        max_argument_string_bytes: tight(cap, 2048),
        ..Limits::default()
    };
    let lines = however_chunked(&input, size, |chunks| {
        let (mut framer, mut lines) = (LineFramer::new(limit, Gate::for_mcp(&limits)), Vec::new());
        for mut chunk in chunks {
            while let Some(line) = within(4 * limit + GATE_BYTES, || framer.feed(&mut chunk)) {
                lines.push(line);
            }
        }
        lines.extend(framer.finish());
        lines
    });

    let expected = input.split_inclusive(|&byte| byte == b'\n');
    assert_eq!(lines.len(), expected.clone().count());
    for (line, bytes) in lines.into_iter().zip(expected) {
        let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
        let size = bytes.strip_suffix(b"\r").unwrap_or(bytes).len();
        let mut gate = Gate::for_mcp(&limits);
        gate.feed(bytes);
        let (envelope, verdict) = gate.finish();
        let text = if size > limit {
            Err(Refusal::TooLarge { size: Size::of(size), limit: Size::of(limit) })
        } else {
            str::from_utf8(bytes)
                .map_err(|_| Refusal::NotUtf8)
                .and(verdict)
                .map(|()| bytes.to_vec())
        };
        assert_eq!((line.size, line.envelope, line.text), (size as u64, envelope, text));
    }
});
