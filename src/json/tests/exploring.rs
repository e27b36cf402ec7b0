//! Pages and pointers against a plain parse, with blocks of every awkward size.

use serde_json::{Value, json};

use crate::assist::Format;
use crate::assist::explore::{self, Data, Page, PageRequest};
use crate::json::Json;
use crate::lang::{Context, Document};
use crate::text::Uri;

const ROOMY: PageRequest = PageRequest { offset: 0, limit: None, room: 1 << 20 };

fn random(rng: &mut fastrand::Rng, depth: usize) -> Value {
    let keys = ["a", "b/c", "~", "", "//", "é\n", "0", "id", "\"", "$ref"];
    match rng.usize(..if depth == 0 { 3 } else { 7 }) {
        0 => json!(rng.i32(..)),
        1 => json!("x".repeat(rng.usize(..9))),
        2 => json!(null),
        3 | 4 => (0..rng.usize(..9)).map(|_| random(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..9))
            .map(|_| (rng.choice(keys).unwrap(), random(rng, depth - 1)))
            .collect(),
    }
}

fn page(json: &Json, doc: &Document, pointer: &str, request: PageRequest) -> (Page, Data) {
    let cx = Context::default();
    explore::page(json.format.parse(doc, &cx).unwrap().tree(), pointer, request, &cx).unwrap()
}

/// Every value under `pointer` is found, and every page of it is right.
fn compare(json: &Json, doc: &Document, pointer: &str, expected: &Value) {
    let page = |window| page(json, doc, pointer, window);
    assert_eq!(page(ROOMY).1.value, *expected, "{pointer}");
    let inner: Vec<(String, &Value)> = match expected {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        Value::Object(map) => map.iter().map(|(key, it)| (key.clone(), it)).collect(),
        _ => return,
    };
    for offset in 0..inner.len() + 2 {
        let (page, data) = page(PageRequest { offset, limit: Some(2), ..ROOMY });
        let part = inner.iter().skip(offset).take(2).map(|(key, it)| (key.clone(), (*it).clone()));
        let part: Value =
            if expected.is_array() { part.map(|it| it.1).collect() } else { part.collect() };
        assert_eq!((data.json, page.shape.count), (part.to_string(), Some(inner.len())));
        assert_eq!(page.next_offset, Some(offset + 2).filter(|&next| next < inner.len()));
    }
    for (key, value) in inner {
        let step = key.replace('~', "~0").replace('/', "~1");
        compare(json, doc, &format!("{pointer}/{step}"), value);
    }
}

#[test]
fn pages_equal_a_plain_parse_wherever_blocks_are_cut() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let records = Vec::from_iter((0..rng.usize(..7)).map(|_| random(&mut rng, 2)));
        let lines = String::from_iter(records.iter().map(|record| format!("{record}\r\n\n")));
        let all = Value::from(records);
        for (language, text) in [("json", format!("{all:#}")), ("jsonl", lines)] {
            let doc = Document::new(Uri::new("untitled:1"), language, text.as_str().into());
            compare(&Json::with_block_bytes(rng.usize(1..80)), &doc, "", &all);
        }
    }
}

#[test]
fn of_a_repeated_key_the_last_counts() {
    for block_bytes in 1..40 {
        let text = r#"{"a": 1, "b": {"a": 0}, "\u0061": 2, "c": [3], "a": 4, "d": {"a": 0}}"#;
        let doc = Document::new(Uri::new("untitled:1"), "json", text.into());
        let found = page(&Json::with_block_bytes(block_bytes), &doc, "/a", ROOMY);
        assert_eq!(found.1.json, "4");
    }
}

#[test]
fn broken_text_gives_valid_json() {
    let text = r#"{"a": [1, 02, -, {"b": tru, 'c': "\x"}], d: , /* c */ "e": [[1e999], "f"#;
    for end in 1..=text.len() {
        let doc = Document::new(Uri::new("untitled:1"), "json", text[..end].into());
        let (json, cx) = (Json::with_block_bytes(end % 7 + 1), Context::default());
        for (offset, room) in [(0, 1000), (1, 1000), (0, 8), (2, 0)] {
            let window = PageRequest { offset, limit: None, room };
            let (_, data) = page(&json, &doc, "", window);
            serde_json::from_str::<&serde_json::value::RawValue>(&data.json).unwrap();
            explore::outline(json.format.parse(&doc, &cx).unwrap().tree(), "", 5, window, &cx)
                .unwrap();
        }
    }
}
