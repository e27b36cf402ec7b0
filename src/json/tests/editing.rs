use super::*;
use crate::lang::FormatOptions;

fn formatted(name: &str, text: &str, options: &FormatOptions) -> String {
    let range = text.find('«').map(|start| start..text.find('»').unwrap() - '«'.len_utf8());
    ask(name, &text.replace(['«', '»'], ""), |json, doc| {
        edited(doc, |cx, out| json.format(doc, range.clone(), options, cx, out))
    })
}

#[track_caller]
fn check_format(name: &str, text: &str, expected: &str) {
    assert_eq!(formatted(name, text, &FormatOptions::default()), expected);
}

fn sorted(text: &str) -> String {
    ask("tsconfig.json", text, |json, doc| {
        edited(doc, |cx, out| json.perform(doc, crate::json::SORT_ACTION, None, cx, out))
    })
}

#[test]
fn only_whitespace_is_formatted() {
    check_format(
        "a.json",
        r#" {"a":[1.0,{ }],"\u0062" :1E2}"#,
        "{\n  \"a\": [\n    1.0,\n    {}\n  ],\n  \"\\u0062\": 1E2\n}",
    );
    check_format("a.json", "\u{FEFF}[1,// c\r\n2,]\r\n", "\u{FEFF}[\r\n  1, // c\r\n  2,\r\n]\r\n");
    check_format("a.json", "[1 2,3]", "[1 2,3]");
}

#[test]
fn a_comment_that_continues_one_after_an_unquoted_value_keeps_its_column() {
    check_format("a.json", "[1 // a\n    // b\n]", "[\n  1 // a\n    // b\n]");
    check_format("a.json", "[\"\" // a\n    // b\n]", "[\n  \"\" // a\n  // b\n]");
}

#[test]
fn a_range_is_formatted_from_its_first_lines_indentation() {
    check_format("a.json", "[0,\n  «[1]»,\n[2]]", "[0,\n  [\n    1\n  ],\n[2]]");
    check_format(
        "a.json",
        "[/* a\n«  b,  c */ 1,2» /* d\n*/]",
        "[/* a\n  b,  c */ 1,\n  2 /* d\n*/]",
    );
}

#[test]
fn the_options_are_followed() {
    let options = FormatOptions {
        keep_lines: true,
        insert_spaces: false,
        insert_final_newline: true,
        tab_size: 8,
        line_width: None,
    };
    assert_eq!(formatted("a.json", "[1,\n\n[2]]", &options), "[ 1,\n\n\t[ 2 ] ]\n");
}

#[test]
fn with_a_line_width_what_fits_stays_on_a_line() {
    let text = r#"{"a":[1,{"b":[],"c":{}}],"d":[/**/],"e":[[1,2],[3]]}"#;
    let width = |columns| {
        formatted(
            "a.jsonc",
            text,
            &FormatOptions { line_width: Some(columns), ..Default::default() },
        )
    };
    let fitting = "  \"a\": [1, { \"b\": [], \"c\": {} }],";
    assert_eq!(
        width(fitting.len()),
        format!("{{\n{fitting}\n  \"d\": [ /**/],\n  \"e\": [[1, 2], [3]]\n}}")
    );
    assert!(width(fitting.len() - 1).contains("[\n    1,\n    { \"b\": [], \"c\": {} }\n  ],"));
}

#[test]
fn json_lines_keeps_its_lines_and_its_style() {
    check_format("a.jsonl", " {\"a\":[1, 2] } \n\n[ ]\n", "{\"a\":[1,2]}\n\n[]\n");
    check_format("a.jsonl", "{\"a\": [1,2]}\r\n3", "{\"a\": [1, 2]}\r\n3");
    check_format("a.jsonl", "// a, b\n[1,2 ]", "// a, b\n[1,2]");
    check_format("a.jsonl", "/* 5\" */\n[\"\\\"\", 1,2]", "/* 5\" */\n[\"\\\"\", 1, 2]");
}

#[test]
fn sorting_keeps_the_layout_and_ignores_case() {
    assert_eq!(
        sorted(r#"[{"b":1, "A":{"z":1,"$y":2,}, "_":0}]"#),
        r#"[{"_":0, "A":{"$y":2,"z":1,}, "b":1}]"#
    );
}

#[test]
fn comments_travel_with_their_key() {
    assert_eq!(
        sorted(
            "{ // head\n  // on z\n  \"z\": 1, // after z\n  /* on a */ \"a\": 2 // after a\n  // foot\n}"
        ),
        "{ // head\n  /* on a */ \"a\": 2, // after a\n  // on z\n  \"z\": 1 // after z\n  // foot\n}",
    );
    assert_eq!(sorted("{\"b\":1, // b\n\"a\":2}"), "{\"a\":2,\n\"b\":1 // b\n}");
}

#[test]
fn formatting_twice_changes_nothing_more() {
    let mut rng = fastrand::Rng::with_seed(4);
    let spaces = [
        "", "", " ", "\n", "\r\n", "\r", "\n    ", "// c\n", "// c\r\n", "/* c */", "/* \r */",
        "/*\r\n*/",
    ];
    for _ in 0..3000 {
        let edge = |rng: &mut fastrand::Rng| {
            String::from_iter((0..rng.usize(..4)).map(|_| rng.choice(spaces).unwrap()))
        };
        let mut text = " ".repeat(rng.usize(..5)) + &edge(&mut rng);
        let depth = rng.usize(..3);
        random_value(&mut rng, depth, &spaces, &mut text);
        text += &edge(&mut rng);
        let options = FormatOptions {
            keep_lines: rng.bool(),
            insert_final_newline: rng.bool(),
            insert_spaces: rng.bool(),
            line_width: rng.bool().then_some(40),
            ..FormatOptions::default()
        };
        let format = |text: &str| {
            let doc = document("a.jsonc", text);
            edited(&doc, |cx, out| Json::default().format(&doc, None, &options, cx, out))
        };
        let once = format(&text);
        assert_eq!(format(&once), once, "{text:?} {options:?}");
    }
}

#[test]
fn edits_keep_the_data_and_the_comments() {
    let mut rng = fastrand::Rng::with_seed(3);
    let content = |text: &str| {
        let bare = text.replace("// c", "").replace("/* c */", "");
        (serde_json::from_str::<serde_json::Value>(&bare).unwrap(), text.matches(" c").count())
    };
    for round in 0..300 {
        let mut text = String::new();
        random_value(
            &mut rng,
            2 + usize::from(round % 4 == 0),
            &["", " ", "\n", "// c\n", "/* c */", "\r\n// c\n/* c */ "],
            &mut text,
        );
        let options = FormatOptions {
            keep_lines: rng.bool(),
            line_width: rng.bool().then_some(40),
            ..FormatOptions::default()
        };
        for result in [sorted(&text), formatted("a.jsonc", &text, &options)] {
            assert_eq!(content(&result), content(&text), "{text}");
            let errors = diagnostics(&Json::default(), &document("a.jsonc", &result));
            assert!(
                errors.iter().all(|error| error.message.starts_with("Duplicate")),
                "{text}\n{result}"
            );
        }
    }
}
