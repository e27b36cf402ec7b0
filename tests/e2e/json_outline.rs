//! Finding one's way in JSON: the outline, folds, selection ranges and the path at the cursor.

use serde_json::{Value, json};
use support::Client;

/// Asks for `feature` at the `‸` in `marked`, if there is one, and checks how `show` puts the answer.
#[track_caller]
fn check(name: &str, marked: &str, feature: &str, show: Show, expected: &str) {
    let mut client = Client::start(&[]);
    let buffer = client.open(name, marked.replace('‸', ""));
    let position = buffer.position(marked.find('‸').unwrap_or(0));
    let answer =
        client.ask(feature, &buffer, json!({"position": position, "positions": [position]}));
    assert_eq!(show(&answer, &|range| buffer.text[buffer.span(range)].into()), expected);
    client.finish();
}

/// Puts an answer in words, given a way to get the text of a range.
type Show = fn(&Value, &dyn Fn(&Value) -> String) -> String;

fn each(list: &Value, show: impl Fn(&Value) -> String) -> String {
    Vec::from_iter(list.as_array().unwrap().iter().map(show)).join(" ")
}

fn names(symbols: &Value, text: &dyn Fn(&Value) -> String) -> String {
    each(symbols, |symbol| {
        assert!(text(&symbol["range"]).contains(&text(&symbol["selectionRange"])));
        let children = symbol.get("children").map(|it| format!("({})", names(it, text)));
        symbol["name"].as_str().unwrap().to_owned() + &children.unwrap_or_default()
    })
}

fn lines(folds: &Value, _: &dyn Fn(&Value) -> String) -> String {
    each(folds, |fold| format!("{}-{}", fold["startLine"], fold["endLine"]))
}

fn chain(selections: &Value, text: &dyn Fn(&Value) -> String) -> String {
    let links = std::iter::successors(selections.get(0), |link| link.get("parent"));
    Vec::from_iter(links.map(|link| text(&link["range"]))).join(" | ")
}

fn contents(hover: &Value, _: &dyn Fn(&Value) -> String) -> String {
    hover["contents"]["value"].as_str().unwrap().into()
}

#[test]
fn the_outline_nests_keys_and_items() {
    let text = r#"{"ship": {"crew": [1, {"é": 2}]}, "port": null}"#;
    check("a.json", text, "documentSymbol", names, "ship(crew(0 1(é))) port");
}

#[test]
fn the_outline_survives_faults() {
    check("a.json", r#"{"a": {"b": } "c": [1"#, "documentSymbol", names, "a(b) c(0)");
}

#[test]
fn a_cut_outline_keeps_the_top_levels() {
    let mut client = Client::start(&["--max-results", "4"]);
    let buffer = client.open("a.json", r#"{"a": {"b": {"c": 1}, "d": 2}, "e": 3, "f": 4}"#);
    let outline = client.ask("documentSymbol", &buffer, json!({}));
    assert_eq!(names(&outline, &|_| String::new()), "a(b) e f");
    assert!(client.expect("window/logMessage")["message"].to_string().contains("cut short"));
    client.finish();
}

#[test]
fn a_client_that_cannot_nest_gets_a_flat_outline() {
    let mut params = support::pulling();
    params["capabilities"]["textDocument"]["documentSymbol"].take();
    let mut client = Client::start_as(&[], params);
    let buffer = client.open("a.json", r#"{"a": {"b": 1}}"#);
    let inner = &client.ask("documentSymbol", &buffer, json!({}))[1];
    assert_eq!([&inner["name"], &inner["containerName"]], ["b", "a"]);
    assert_eq!(inner["location"], json!({"uri": buffer.uri, "range": buffer.range(7..13)}));
    client.finish();
}

#[test]
fn folds_leave_the_closing_bracket_in_view() {
    let text = "{\n  /* a\n  b */\n  \"a\": [\n    1\n  ],\n  \"b\": [1]\n}";
    check("a.jsonc", text, "foldingRange", lines, "0-6 1-2 3-4");
}

#[test]
fn a_selection_grows_through_the_enclosing_values() {
    let expected =
        r#"keel | "keel" | 1, "keel" | [1, "keel"] | "a": [1, "keel"] | {"a": [1, "keel"]}"#;
    check("a.json", r#"{"a": [1, "ke‸el"]}"#, "selectionRange", chain, expected);
}

#[test]
fn a_selection_is_answered_deep_in_brackets_that_never_close() {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.json", "[".repeat(1_000_000));
    let positions = json!({"positions": [buffer.position(500)]});
    let range = &client.ask("selectionRange", &buffer, positions)[0]["range"];
    assert_eq!(buffer.span(range).start, 500);
    client.finish();
}

#[test]
fn a_hover_shows_the_path_and_a_container_s_size() {
    check("a.json", r#"{"ships": [0, {"na‸me": 1}]}"#, "hover", contents, "$.ships[1].name");
    check(
        "a.json",
        r#"{"shi‸ps": [0, 1, 2]}"#,
        "hover",
        contents,
        "$.ships\n\nArray of 3 items, 9 bytes",
    );
}
