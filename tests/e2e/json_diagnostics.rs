//! Faults in JSON, JSONC and JSON Lines: one diagnostic each, in the right place.

use serde_json::{Value, json};
use support::{Client, files_under, shared};

const ERROR: u64 = 1;
const WARNING: u64 = 2;

/// Checks each diagnostic's code and severity. A `‸` in `marked` shows where each one starts.
#[track_caller]
fn check_as(name: &str, language_id: &str, marked: &str, expected: &[(u64, u64)]) {
    let mut client = Client::start(&[]);
    let buffer = client.open_as(name, language_id, marked.replace('‸', ""));
    let diagnostics = client.diagnostics(&buffer);
    let mut shown = buffer.text.clone();
    for diagnostic in diagnostics.iter().rev() {
        shown.insert(buffer.span(&diagnostic["range"]).start, '‸');
    }
    let kinds = Vec::from_iter(diagnostics.iter().map(|it| (&it["code"], &it["severity"])));
    assert!(shown == marked && json!(kinds) == json!(expected), "{shown:.300}\n{diagnostics:#?}");
    client.finish();
}

#[track_caller]
fn check(marked: &str, code: u64) {
    check_as("a.json", "json", marked, &[(code, ERROR)]);
}

#[test]
fn structural_faults() {
    check("{\"a\": 1\n  ‸\"b\": 2}", 514);
    check("[[1] ‸[2]]", 514);
    check(r#"{"a": ‸}"#, 516);
    check("[1, ‸, 2]", 516);
    check(r#"{"a" ‸1, "b": 2}"#, 515);
    check(r#"{‸a: 1, "b": 2}"#, 528);
    check("[1‸,]", 519);
    check("[1] ‸// note", 521);
}

#[test]
fn lexical_faults() {
    check(r#"["a‸\q", 1]"#, 261);
    check(r#"["a‸\u12", 1]"#, 260);
    check("[\"a‸\t\", 1]", 262);
    check("[‸1., 2]", 259);
    check("{\"a\": ‸\"open,\n\"b\": 2}", 258);
    check_as("a.jsonc", "jsonc", "[1] ‸/* open", &[(257, ERROR)]);
}

#[test]
fn faults_do_not_hide_one_another() {
    let marked = r#"{"a": [1 ‸2], "b": ‸, ‸"a": 3}"#;
    check_as("a.json", "json", marked, &[(514, ERROR), (516, ERROR), (520, WARNING)]);
}

#[test]
fn an_empty_document_is_no_fault() {
    check_as("a.json", "json", "\u{FEFF}", &[]);
    check_as("a.json", "json", "", &[]);
    check_as("a.jsonc", "jsonc", " // soon\n", &[]);
}

#[test]
fn naming_a_meta_schema_is_no_fault() {
    let text = r#"{"$schema":"https://json-schema.org/draft/2020-12/schema","properties":{"a":{"type":"string"}}}"#;
    check_as("a.json", "json", text, &[]);
}

#[test]
fn keys_are_compared_as_decoded_and_within_their_object() {
    check_as("a.json", "json", r#"{"a": {"a": 1}, ‸"\u0061": 2}"#, &[(520, WARNING)]);
}

#[test]
fn a_duplicate_is_found_among_a_million_keys() {
    let members: String = (0..1_000_000).map(|key| format!("\"{key}\":0,")).collect();
    check_as("a.json", "json", &format!("{{{members}‸\"7\":1}}"), &[(520, WARNING)]);
}

#[test]
fn jsonc_allows_comments_and_warns_of_trailing_commas() {
    check_as("a.jsonc", "jsonc", "/* a */ [1‸,] // b", &[(519, WARNING)]);
}

#[test]
fn well_known_files_allow_comments_and_trailing_commas() {
    for name in ["bun.lock", "tsconfig.json", "tsconfig.build.json", ".vscode/settings.json"] {
        for language_id in ["json", "jsonc"] {
            check_as(name, language_id, "// note\n{\"a\":[1,],}", &[]);
        }
    }
}

#[test]
fn json_lines_is_known_by_its_name_or_its_language_id() {
    for (name, id) in
        [("x.jsonl", "jsonl"), ("x.jsonl", "json"), ("x.ndjson", "json"), ("x", "jsonl")]
    {
        check_as(name, id, "{\"a\":1}\n{\"a\":2}\n", &[]);
        check_as(name, id, "[1 ‸2]\n{\"a\":2}\n", &[(514, ERROR)]);
    }
}

#[test]
fn validation_stays_on_unless_it_is_turned_off() {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.json", r#"{"a":}"#);
    for (settings, count) in
        [(json!({"validate": {"enable": false}}), 0), (json!({"schemas": []}), 1)]
    {
        client.configure(json!({"json": settings}));
        assert_eq!(client.diagnostics(&buffer).len(), count);
    }
    client.finish();
}

#[test]
#[ignore = "needs the JSON parsing suite in ../shared"]
fn the_json_parsing_suite() {
    let mut client = Client::start(&[]);
    let files = files_under(&shared("suites/json-parsing"), "json");
    let mut wrong = Vec::new();
    for path in &files {
        let (name, bytes) =
            (path.file_name().unwrap().to_str().unwrap(), std::fs::read(path).unwrap());
        let buffer = client.open_bytes("a.json", &bytes);
        let is_error = |diagnostic: &Value| diagnostic["severity"] == ERROR;
        let is_valid = !client.diagnostics(&buffer).iter().any(is_error);
        let is_empty = bytes.trim_ascii().is_empty() || bytes == "\u{FEFF}".as_bytes();
        if !name.starts_with("i_") && is_valid != (name.starts_with("y_") || is_empty) {
            wrong.push(name);
        }
    }
    assert_eq!(wrong, [""; 0], "of {} files", files.len());
    client.finish();
}

#[test]
fn settings_are_laid_over_the_initial_options() {
    let mut params = support::pulling();
    params["initializationOptions"] = json!({"json": {"validate": {"comments": "ignore"}}});
    let mut client = Client::start_as(&[], params);
    let buffer = client.open("a.json", "[1,] // c");
    for (settings, count) in [
        (json!({}), 1),
        (json!({"json": null}), 1),
        (json!({"json": {"validate": []}}), 1),
        (json!({"json": {"validate": {"trailingCommas": "ignore"}}}), 0),
        (json!({"json": {"validate": {"comments": "error"}}}), 2),
    ] {
        client.configure(settings);
        assert_eq!(client.diagnostics(&buffer).len(), count);
    }
    client.finish();
}

#[test]
fn a_warning_and_not_an_error_gives_way_to_the_word_that_there_are_more() {
    let mut client = Client::start(&["--max-diagnostics", "3"]);
    let buffer = client.open("a.json", r#"{"a":1,"a":1,"a":1,"a":1 "b":1}"#);
    let codes = Vec::from_iter(client.diagnostics(&buffer).iter().map(|it| it["code"].clone()));
    assert_eq!(codes, [json!(520), json!(514), json!("lsp_too_many_diagnostics")]);
    client.finish();
}
