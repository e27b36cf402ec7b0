//! Texts that take the fast paths: long strings, streaks of errors, and deep objects to sort.

use super::incremental::answers;
use super::*;
use crate::lang::FormatOptions;
use crate::text::Splice;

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
            let sorted =
                edited(doc, |cx, out| json.perform(doc, crate::json::SORT_ACTION, None, cx, out));
            (answers(json, doc, 9000), formatted, sorted)
        });
        let (json, doc, cx) =
            (Json::with_block_bytes(7), document("a.json", &text), Context::default());
        let parsed = crate::assist::Format::parse(&json.format, &doc, &cx).unwrap();
        let blocks = parsed.tree().blocks();
        omissions += (0..blocks.len()).filter(|&at| blocks.get(at).skipped.is_some()).count();
    }
    assert_eq!(omissions, 24, "a key is hashed, so it is never left out");
}

#[test]
fn an_edit_in_a_long_string_gives_the_answers_of_a_fresh_parse() {
    let (mut rng, json) = (fastrand::Rng::with_seed(3), Json::with_block_bytes(7));
    let parts = ["plain words ", r"\u00e9", "é😀", r"\\", r#"\""#, r"\n"];
    for round in 0..24 {
        let parts = &parts[round % 6..(round % 6 + 1 + round / 6).min(6)];
        let content = String::from_iter((0..15_000).map(|_| parts[rng.usize(..parts.len())]));
        let mut doc = document("a.json", &format!("{{\"a\":\"{content}\",\"a\":1}}"));
        for _ in 0..4 {
            let (mut text, typed) = (doc.text.clone(), ["x", "", "\\", "\"", "\t"][rng.usize(..5)]);
            let start = text.floor(rng.usize(..text.len()));
            let end = text.floor(start + rng.usize(..3));
            diagnostics(&json, &doc);
            text.replace(start..end, &typed.into());
            let splice = Splice { start, removed: end - start, inserted: typed.len() };
            doc = doc.edited(text, &[splice].into_iter().collect());
            let fresh = document("a.json", &doc.text.to_string());
            assert_eq!(diagnostics(&json, &doc), diagnostics(&Json::default(), &fresh), "{round}");
        }
    }
}

#[test]
fn a_file_of_another_kind_is_left_unread_and_more_values_are_not() {
    let hover_at_end = |line: &str| {
        let text = line.repeat(3000) + "{\"last\": 1}";
        ask("a.json", &text, |json, doc| {
            let hover = json.hover(doc, text.len() - 5, &Context::default()).unwrap();
            let last = diagnostics(json, doc).pop().unwrap().message;
            assert_eq!(last.ends_with("the rest of it is not read."), hover.is_none(), "{last}");
            (hover.is_some(), answers(json, doc, 40_000))
        })
        .0
    };
    assert!(!hover_at_end("berth,dépth,[3,{\"a\":}]]]\n"));
    assert!(!hover_at_end("x # "));
    assert!(hover_at_end("{\"berth\": [1, 2]}\n"));
}

#[test]
fn an_edit_near_unread_text_gives_the_answers_of_a_fresh_parse() {
    let typed = ["", "[", "{", "]", "\"", "/*", "*/", "1 ", "x x x ", &" ".repeat(300)];
    let (mut rng, mut unread) = (fastrand::Rng::with_seed(4), 0);
    for round in 0..12 {
        // Roughly enough junk to abandon the file, so an edit can cross the threshold either way.
        let junk = ["x ", "] ", ", x\n"][round % 3].repeat([254, 260, 129, 600][round % 4]);
        let json = Json::with_block_bytes(rng.usize(1..900));
        let mut doc = document("a.json", &format!("{{\"a\": [1]}} {junk}{{\"last\": 1}}"));
        for _ in 0..8 {
            let (mut text, typed) = (doc.text.clone(), typed[rng.usize(..typed.len())]);
            let (reach, removed) = (if rng.bool() { 14 } else { text.len() - 20 }, rng.usize(..5));
            let start = rng.usize(..reach);
            diagnostics(&json, &doc);
            text.replace(start..start + removed, &typed.into());
            let splice = Splice { start, removed, inserted: typed.len() };
            doc = doc.edited(text, &[splice].into_iter().collect());
            let (fresh, at) = (document("a.json", &doc.text.to_string()), doc.text.len() - 5);
            assert!(answers(&json, &doc, at) == answers(&Json::default(), &fresh, at), "{round}");
            unread += usize::from(json.hover(&doc, at, &Context::default()).unwrap().is_none());
        }
    }
    assert!((10..86).contains(&unread), "both kinds of text must occur, not {unread} of 96");
}

#[test]
fn the_far_end_of_a_flood_s_last_token_can_be_edited() {
    let json = Json::default();
    let before = format!("{{}} {}\"{}\"", ": ".repeat(256), "a".repeat(30_000));
    let doc = document("a.json", &format!("{before}: {{\"k\":1,\"k\":2}}"));
    diagnostics(&json, &doc);
    let (mut text, start) = (doc.text.clone(), before.len());
    text.replace(start..start + 1, &"".into());
    let doc = doc.edited(text, &[Splice { start, removed: 1, inserted: 0 }].into_iter().collect());
    let fresh = document("a.json", &doc.text.to_string());
    assert_eq!(diagnostics(&json, &doc), diagnostics(&Json::default(), &fresh));
}

#[test]
fn after_a_flood_of_faults_they_are_again_reported_once() {
    let text = format!("[{}{}\"a\"b\", 1]", "x, 1 2, ".repeat(1100), "0, ".repeat(100));
    let found = ask("a.json", &text, diagnostics);
    assert_eq!(found.len(), 2201);
    assert!(found[2200].message.starts_with("A quote inside a string"), "{:?}", found[2200]);
}

#[test]
fn a_long_string_is_no_part_of_the_edits_around_it() {
    let doc = document("a.json", &format!("[\"{}\",1]", "x".repeat(100_000)));
    let (cx, options) = (Context::default(), FormatOptions::default());
    let mut edits = Edits::new(&doc.text, &cx.limits);
    Json::default().format(&doc, None, &options, &cx, &mut edits).unwrap();
    assert_eq!(Vec::from_iter(edits.into_vec().iter().map(|edit| edit.text.len())), [3, 5]);
}

#[test]
fn large_nested_objects_are_sorted_whole() {
    let core = format!("\"{}\" /* \x000\x00 */", "x".repeat(5000));
    let text = format!("{}{core}{}", r#"{"z":0,"a":["#.repeat(50), "]}".repeat(50));
    let sorted = ask("a.jsonc", &text, |json, doc| {
        edited(doc, |cx, out| json.perform(doc, crate::json::SORT_ACTION, None, cx, out))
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
