//! Formatting and sorting JSON, and the documents that are left alone.

use serde_json::{Value, json};
use support::{Buffer, Client, formatting_options, pulling};

#[track_caller]
fn check(name: &str, text: &str, options: Value, expected: &str) {
    let mut client = Client::start(&[]);
    let mut buffer = client.open_as(name, "json", text);
    assert_eq!(client.formatted(&buffer, options.clone()), expected);
    client.rewrite(&mut buffer, expected);
    assert_eq!(client.ask("formatting", &buffer, json!({"options": options})), json!([]));
    client.finish();
}

fn sorted(client: &mut Client, buffer: &Buffer) -> String {
    let params = json!({"uri": buffer.uri, "options": formatting_options()});
    buffer.with_edits(&client.request("json/sort", params))
}

fn actions(client: &mut Client, buffer: &Buffer) -> Value {
    let context = json!({"diagnostics": [], "only": ["source.sort"]});
    client.ask("codeAction", buffer, json!({"range": buffer.range(0..0), "context": context}))
}

/// Checks that the request and the action both sort `text`, which is already formatted.
#[track_caller]
fn check_sorted(text: &str, expected: &str) {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.jsonc", text);
    assert_eq!(sorted(&mut client, &buffer), expected);
    let action = &actions(&mut client, &buffer)[0];
    assert_eq!(action["kind"], "source.sort.json");
    assert_eq!(buffer.with_edits(&action["edit"]["changes"][&buffer.uri]), expected);
    client.finish();
}

#[test]
fn only_whitespace_between_tokens_changes() {
    let text = r#"{"z" :1.0E+2,"a":"\u00e9 \/" ,/* c */"e":[ ],"n":12345678901234567890123,}"#;
    let expected = "{\n  \"z\": 1.0E+2,\n  \"a\": \"\\u00e9 \\/\", /* c */\n  \"e\": [],\n  \
                    \"n\": 12345678901234567890123,\n}";
    check("a.json", text, formatting_options(), expected);
}

#[test]
fn the_options_decide_the_indent_and_the_final_newline() {
    check("a.json", "[1]\n", json!({"tabSize": 4, "insertSpaces": true}), "[\n    1\n]\n");
    check("a.json", "[1]", json!({"tabSize": 4, "insertSpaces": true}), "[\n    1\n]");
    let options = json!({"tabSize": 4, "insertSpaces": false, "insertFinalNewline": true});
    check("a.json", "[1]", options, "[\n\t1\n]\n");
}

#[test]
fn line_endings_follow_the_file() {
    check("a.json", "[1,\r\n2]", formatting_options(), "[\r\n  1,\r\n  2\r\n]");
}

#[test]
fn the_keep_lines_setting_keeps_line_breaks() {
    let mut client = Client::start(&[]);
    client.configure(json!({"json": {"keepLines": {"enable": true}}}));
    let buffer = client.open("a.json", "{\"a\":[1,2],\n\n\"b\":1}");
    assert_eq!(
        client.formatted(&buffer, formatting_options()),
        "{ \"a\": [ 1, 2 ],\n\n  \"b\": 1 }"
    );
    client.finish();
}

#[test]
fn json_lines_stays_one_record_to_a_line() {
    let mut client = Client::start(&[]);
    let buffer = client.open_as("x.jsonl", "json", "{\"a\":1,\"b\":[1,2]}\n  {\"a\":2,\"b\":[]}\n");
    let records = |text: &str| Vec::from_iter(text.lines().map(|it| it.parse::<Value>().unwrap()));
    assert_eq!(records(&client.formatted(&buffer, formatting_options())), records(&buffer.text));
    assert_eq!(records(&sorted(&mut client, &buffer)), records(&buffer.text));
    client.finish();
}

#[test]
fn range_formatting_leaves_other_lines_alone() {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.json", "{\"a\":1,\n  \"b\":[2],\n\"c\":3}");
    let params = json!({"range": buffer.range(10..18), "options": formatting_options()});
    let edits = client.ask("rangeFormatting", &buffer, params);
    assert_eq!(buffer.with_edits(&edits), "{\"a\":1,\n  \"b\": [\n    2\n  ],\n\"c\":3}");
    client.finish();
}

#[test]
fn a_minified_file_is_formatted_by_one_edit() {
    let mut client = Client::start(&[]);
    let data = json!(vec![json!({"a": [1, 2]}); 20_000]);
    let buffer = client.open("a.json", data.to_string());
    let edits = client.ask("formatting", &buffer, json!({"options": formatting_options()}));
    assert_eq!(edits.as_array().unwrap().len(), 1);
    assert!(buffer.with_edits(&edits) == format!("{data:#}"));
    client.finish();
}

#[test]
fn a_document_with_an_error_gets_no_edit() {
    let mut client = Client::start(&[]);
    for fault in ["1 2", "\"\\q\"", "\"open", "[", "nul", "01", "1}}", "1,a:2", "1/* open"] {
        let buffer = client.open("a.jsonc", format!("{{\"b\":[0],\n\"a\":{fault}}}"));
        let params = json!({"range": buffer.range(0..8), "options": formatting_options()});
        for feature in ["formatting", "rangeFormatting"] {
            assert_eq!(
                buffer.with_edits(&client.ask(feature, &buffer, params.clone())),
                buffer.text
            );
        }
        assert_eq!(sorted(&mut client, &buffer), buffer.text);
        assert_eq!(actions(&mut client, &buffer), json!([]));
    }
    client.finish();
}

#[test]
fn sorting_moves_comments_with_their_key() {
    check_sorted(
        "{\n  // of b\n  \"b\": 1, // still b\n  \"a\": 2 // of a\n}",
        "{\n  \"a\": 2, // of a\n  // of b\n  \"b\": 1 // still b\n}",
    );
}

#[test]
fn sorting_copes_with_nested_trailing_commas() {
    let z = "\"z\": {\n    \"list\": [\n      {\n        \"v\": [\n          1\n        ],\n      }\n    ],\n  }";
    check_sorted(&format!("{{\n  {z},\n  \"a\": 1\n}}"), &format!("{{\n  \"a\": 1,\n  {z}\n}}"));
}

#[test]
fn a_large_file_s_sort_action_resolves_to_an_edit() {
    let mut params = pulling();
    let abilities = &mut params["capabilities"]["textDocument"]["codeAction"];
    abilities["dataSupport"] = true.into();
    abilities["resolveSupport"] = json!({"properties": ["edit"]});
    let mut client = Client::start_as(&[], params);
    let records = |record| format!("[{}]", vec![record; 10_000].join(","));
    let buffer = client.open("a.json", records(r#"{"b":1,"a":2}"#));
    let action = actions(&mut client, &buffer)[0].take();
    let edits = &client.request("codeAction/resolve", action)["edit"]["changes"][&buffer.uri];
    assert!(buffer.with_edits(edits) == records(r#"{"a":2,"b":1}"#));
    client.finish();
}
