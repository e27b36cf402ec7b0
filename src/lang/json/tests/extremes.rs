//! Texts that take the short cuts: long strings, floods of faults, and deep objects to sort.

use super::incremental::answers;
use super::*;
use crate::lang::FormatOptions;
use crate::lang::json::SORT;

/// With tiny blocks the middle of these strings is left out of the parse, and with the usual ones not.
#[test]
fn a_long_string_gives_the_answers_of_a_short_one() {
    let parts = ["plain words ", "é😀", r"\n", r"\\", r#"\""#, r"\u00e9", r"\ud83d\ude00"];
    let frames = [
        ("{\"b\":\"", "\",\"a\":[1]}"),
        ("[\"", "\""),
        ("{\"", "\":1}"),
        ("[\"", "\":1,\n2]"),
        ("[1 \"", "\\x\"  , 2]"),
        ("[\"", "\n,2]"),
    ];
    let (mut rng, mut omissions) = (fastrand::Rng::with_seed(1), 0);
    for (before, after) in frames.into_iter().cycle().take(36) {
        let first = rng.usize(..parts.len());
        let (parts, mut text) =
            (&parts[first..rng.usize(first..parts.len()) + 1], before.to_owned());
        while text.len() < 15_000 {
            text += parts[rng.usize(..parts.len())];
        }
        text += after;
        ask("a.json", &text, |json, doc| {
            let options = FormatOptions::default();
            let formatted = edited(doc, |cx, out| json.format(doc, None, &options, cx, out));
            let sorted = edited(doc, |cx, out| json.perform(doc, SORT, None, cx, out));
            (answers(json, doc, 9000), formatted, sorted)
        });
        let index =
            Json::with_block_bytes(7).index(&document("a.json", &text), &Context::default());
        let blocks = &index.as_ref().unwrap().blocks;
        omissions += (0..blocks.len()).filter(|&at| blocks.get(at).omission.is_some()).count();
    }
    assert_eq!(omissions, 24, "a key is hashed, so it is never left out");
}

#[test]
fn after_a_flood_of_faults_they_are_again_reported_once() {
    let text = format!("[{}{}\"a\"b\", 1]", "x, 1 2, ".repeat(1100), "0, ".repeat(100));
    let found = ask("a.json", &text, diagnostics);
    assert_eq!(found.len(), 2201);
    assert!(found[2200].message.starts_with("A quote inside a string"), "{:?}", found[2200]);
}

#[test]
fn large_nested_objects_are_sorted_whole() {
    let core = format!("\"{}\" /* \x000\x00 */", "x".repeat(5000));
    let text = format!("{}{core}{}", r#"{"z":0,"a":["#.repeat(50), "]}".repeat(50));
    let sorted = ask("a.jsonc", &text, |json, doc| {
        edited(doc, |cx, out| json.perform(doc, SORT, None, cx, out))
    });
    assert_eq!(sorted, format!("{}{core}{}", r#"{"a":["#.repeat(50), r#"],"z":0}"#.repeat(50)));
}

#[test]
fn a_range_in_a_long_line_is_formatted_as_if_from_its_start() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut text = String::from("[[\n   ");
        random_value(&mut rng, 3, &["", " ", "/* c */"], &mut text);
        text += "]]";
        let start = rng.usize(..text.len());
        ask("a.jsonc", &text, |json, doc| {
            let range = doc.text.floor(start)..doc.text.floor(start + 20);
            edited(doc, |cx, out| json.format(doc, Some(range), &Default::default(), cx, out))
        });
    }
}
