//! What schemas add to editing: completion, hover, navigation and colours.

use std::sync::Arc;

use super::*;
use crate::assist::Format;
use crate::json::parse_schema;
use crate::lang::{Completion, Location};
use crate::schema::Schemas;

const SCHEMA: &str = r##"{
    "required": ["name"],
    "properties": {
        "name": {"type": "string", "description": "Own *text*.", "$ref": "#/$defs/word"},
        "mode": {"enum": ["on", "$off"], "enumDescriptions": ["Lit.", "Dark."], "default": "on"},
        "list": {"type": "array", "uniqueItems": true, "items": {"enum": [1, 2]}},
        "size": {"default": 12},
        "tint": {"format": "color-hex", "doNotSuggest": true},
        "task": {"defaultSnippets": [{"label": "Task", "body": {"run": "${1:make}", "n": "^${2|3,4|}"}}]},
        "gone": false
    },
    "$defs": {"word": {"description": "Shared text."}}
}"##;

/// The answer to a question about the place marked `|`, under `schema`.
#[track_caller]
fn at<T: PartialEq + std::fmt::Debug>(
    schema: &str,
    marked: &str,
    question: impl Fn(&Json, &Document, usize) -> T,
) -> T {
    let uri = Uri::new("file:///schema.json");
    let file = Arc::new(parse_schema(uri.clone(), schema.into()));
    let roots = Vec::from_iter((!schema.is_empty()).then_some(uri));
    let schemas = Arc::new(
        Schemas::compile(&roots, |_| vec![Ok(file.clone())], parse_schema, &Context::default())
            .unwrap(),
    );
    ask("a.jsonc", &marked.replace('|', ""), |json, doc| {
        let json = Json::with_block_bytes(json.format.block_bytes.unwrap_or(usize::MAX))
            .with_source(schemas.clone());
        question(&json, doc, marked.find('|').unwrap_or(0))
    })
}

fn completions(schema: &str, marked: &str) -> Vec<Completion> {
    at(schema, marked, |json, doc, offset| {
        list(99, |cx, out| json.completions(doc, offset, cx, out))
    })
}

#[track_caller]
fn check_labels(schema: &str, marked: &str, expected: &str) {
    let labels: Vec<_> = completions(schema, marked).into_iter().map(|item| item.label).collect();
    assert_eq!(labels.join(" "), expected);
}

/// Checks the text after choosing a completion, in a client with snippets and in one without.
#[track_caller]
fn check_insert(marked: &str, label: &str, expected: [&str; 2]) {
    let item = completions(SCHEMA, marked).into_iter().find(|item| item.label == label).unwrap();
    let plain = item.text.unwrap();
    let results = [item.snippet.as_ref().unwrap_or(&plain), &plain].map(|new| {
        let mut text = marked.replace('|', "");
        text.replace_range(item.span.clone(), new);
        item.also.iter().for_each(|edit| text.replace_range(edit.span.clone(), &edit.text));
        text
    });
    assert_eq!(results, expected);
}

fn targets(found: Vec<Location>) -> Vec<String> {
    found
        .iter()
        .map(|at| format!("{} {}", at.uri.file_name(), at.text.slice(at.span.clone())))
        .collect()
}

#[test]
fn keys_are_offered_however_little_has_been_typed() {
    for typed in ["|", "\"|", "\"|\"", "\"li|\"", "li|", "/* c */ |", "\"li|\": 1"] {
        for after in ["}", "\n\"x\": 1}", ""] {
            check_labels(
                SCHEMA,
                &format!("{{\"name\": 1, \"size\": 2, {typed}{after}"),
                "mode list task",
            );
        }
    }
    check_labels(SCHEMA, "{\"name\": 1, \"size\": 2\n\"|\"}", "mode list task");
    check_labels(SCHEMA, "{ // |\n}", "");
    check_labels(SCHEMA, "{} |", "");
}

#[test]
fn values_come_from_enums_defaults_and_types() {
    check_labels(SCHEMA, "{\"mode\": |\n\"size\": 1}", r#""on" "$off""#);
    check_labels(SCHEMA, r#"{"list": |}"#, "[]");
    check_labels(SCHEMA, r#"{"list": [1, |]}"#, "2");
    check_labels(
        r#"{"prefixItems": [{}, {"type": ["boolean", "null"]}]}"#,
        "[0, t|]",
        "true false null",
    );
    check_labels(r#"{"propertyNames": {"enum": ["a"]}, "required": ["b"]}"#, "{|}", "a b");
    check_labels(SCHEMA, &format!(r#"{{"mode": "|{}"}}"#, "data".repeat(20_000)), "");
}

#[test]
fn a_list_whose_items_repeat_a_long_text_is_cut_short() {
    let keys = (0..90).map(|at| format!(r##""k{at}": {{"$ref": "#/$defs/d"}}"##));
    let (keys, long) = (Vec::from_iter(keys).join(","), "x".repeat(50_000));
    let shared = format!(r#"{{"default": "{long}", "completionDetail": "{long}"}}"#);
    let schema = format!(r#"{{"properties": {{{keys}}}, "$defs": {{"d": {shared}}}}}"#);
    let found = completions(&schema, "{|}");
    assert_eq!((found.len(), found[0].detail.as_ref().unwrap().chars().count()), (9, 201));
}

#[test]
fn the_search_for_colours_ends_when_its_schemas_cost_too_much() {
    let schema =
        r#"{"patternProperties": {"(a+)+\\1b": {}}, "additionalProperties": {"format": "color"}}"#;
    let members = (0..99).map(|at| format!(r##""{}{at}": "#fff""##, "a".repeat(40)));
    let text = format!("{{{}}}", Vec::from_iter(members).join(","));
    let found =
        at(schema, &text, |json, doc, _| list(99, |cx, out| json.colors(doc, cx, out)).len());
    assert!((1..99).contains(&found), "{found}");
}

#[test]
fn a_key_brings_the_start_of_its_value() {
    check_insert(r#"{"|"}"#, "name", [r#"{"name": "$1"}"#, r#"{"name": ""}"#]);
    check_insert(
        "{si|\n\"x\": 1}",
        "size",
        ["{\"size\": ${1:12},\n\"x\": 1}", "{\"size\": 12,\n\"x\": 1}"],
    );
    check_insert(r#"{"s|": 1}"#, "size", [r#"{"size": 1}"#; 2]);
    check_insert(r#"{"mode": "o|}"#, r#""$off""#, [r#"{"mode": "$off"}"#; 2]);
    let task = |run, n| format!("{{\"task\": {{\n\t\"run\": \"{run}\",\n\t\"n\": {n}\n}}}}");
    check_insert(r#"{"task": |}"#, "Task", [&task("${1:make}", "${2|3,4|}"), &task("make", "3")]);
}

#[test]
fn a_completion_leaves_its_neighbours_whole_and_apart() {
    let check = |marked, label, expected| check_insert(marked, label, [expected; 2]);
    check(r#"{"mode": |, "size":1}"#, r#""on""#, r#"{"mode": "on", "size":1}"#);
    check("{\"mode\": \"o|f\n}", r#""on""#, "{\"mode\": \"on\"\n}");
    check(r#"{|"size":1}"#, "size", r#"{"size":1}"#);
    check(r#"{"list": [1|]}"#, "2", r#"{"list": [2]}"#);
    check("{\"list\": [1\n|]}", "2", "{\"list\": [1,\n2]}");
    let check =
        |marked, text: &str| check_insert(marked, "list", [&text.replace("[]", "[$1]"), text]);
    check(r#"{"l|, "size":1}"#, r#"{"list": [], "size":1}"#);
    check(r#"{|"size":1}"#, r#"{"list": [],"size":1}"#);
    check(r#"{"x":{}|}"#, r#"{"x":{},"list": []}"#);
}

#[test]
fn one_branch_does_not_choose_a_keys_value() {
    let schema =
        r#"{"oneOf": [{"properties": {"k": {"const": 1}}}, {"properties": {"k": {"const": 2}}}]}"#;
    assert_eq!(completions(schema, "{|}")[0].snippet.as_deref(), Some(r#""k": $1"#));
}

#[test]
fn a_snippets_backslash_survives() {
    let item = completions(r#"{"defaultSnippets": [{"body": "C:\\d \\$x"}]}"#, "|").remove(0);
    assert_eq!(
        (&*item.snippet.unwrap(), &*item.text.unwrap()),
        (r#""C:\\\\d \$x""#, r#""C:\\d $x""#)
    );
}

#[test]
fn names_stay_text_in_snippets() {
    let item = completions(r#"{"properties": {"${1}\\": {"default": "$HOME}"}}}"#, "{|}").remove(0);
    assert_eq!(item.snippet.unwrap(), r#""\${1\}\\\\": "${1:\$HOME\}}""#);
    assert_eq!(item.text.unwrap(), r#""${1}\\": "$HOME}""#);
}

#[test]
fn with_no_schema_the_neighbours_are_offered() {
    check_labels("", r#"[{"a": 1, "b": true}, {"a": 2, |}]"#, "b");
    check_labels("", r#"{"x": {"b": "v"}, "y": {"b": |}}"#, r#""v""#);
    check_labels("", "{|}", "$schema");
    let far = format!(r#"[{{"far": 1}}, {}{{"near": 1}}, {{|}}]"#, "{}, ".repeat(300));
    check_labels("", &far, "near");
}

#[test]
fn hover_starts_with_the_propertys_own_description() {
    let hover = |marked| {
        at(SCHEMA, marked, |json, doc, offset| json.hover(doc, offset, &Context::default()))
    };
    let markdown = |marked| hover(marked).unwrap().unwrap().contents.markdown().to_owned();
    assert_eq!(markdown(r#"{"na|me": ""}"#), "Own \\*text\\*.\n\n`$.name`");
    assert_eq!(
        markdown(r#"{"mode": "$o|ff"}"#),
        "`\"$off\"`: Dark.\n\nDefault: `\"on\"`\n\n`$.mode`"
    );
}

#[test]
fn definitions_lead_to_the_schema_and_along_references() {
    let definitions = |marked| {
        at(SCHEMA, marked, |json, doc, offset| {
            targets(list(9, |cx, out| json.definitions(doc, offset, cx, out)))
        })
    };
    assert_eq!(definitions(r#"{"mo|de": 1}"#), [r#"schema.json "mode""#]);
    assert_eq!(definitions(r##"{"a/b": {}, "x": {"$ref": "#/a~|1b"}}"##), [r#"a.jsonc "a/b""#]);
    assert_eq!(
        definitions(r#"{"x": {"$ref": "schema.json#/$defs/w|ord"}}"#),
        [r#"schema.json "word""#]
    );
}

#[test]
fn references_and_links_follow_pointers_and_anchors() {
    let text = r##"{"$defs": {"|a": {"$anchor": "n"}}, "allOf": [
        {"$ref": "#/$defs/a"}, {"$ref": "#n"}, {"$ref": "b.json"}, {"$ref": "command:x"}, {"$ref": "#/no"}]}"##;
    let found = at("", text, |json, doc, offset| {
        targets(list(9, |cx, out| json.references(doc, offset, false, cx, out)))
    });
    assert_eq!(found, [r##"a.jsonc "#/$defs/a""##, r##"a.jsonc "#n""##]);
    let links = at("", text, |json, doc, _| list(9, |cx, out| json.links(doc, cx, out)));
    let links: Vec<_> = links.iter().map(|link| (link.uri.as_str(), link.offset)).collect();
    assert_eq!(
        links,
        [("file:///a.jsonc", Some(11)), ("file:///a.jsonc", Some(11)), ("file:///b.json", None)]
    );
}

#[test]
fn only_strings_that_the_schema_calls_colours_are() {
    let text = r##"{"name": "#123", "tint": "#f008"}"##;
    let found = at(SCHEMA, text, |json, doc, _| list(9, |cx, out| json.colors(doc, cx, out)));
    assert_eq!(found, [(25..32, [0xFF, 0, 0, 0x88])]);
    assert_eq!(Json::default().color_text(found[0].1).unwrap(), r##""#ff000088""##);
}

#[test]
fn only_the_first_root_declares_a_schema() {
    for text in [r#"x{},"$schema":"a"}"#, r#"{ },"$schema":"a"}"#] {
        let declared = |json: &Json, doc: &Document| {
            json.format
                .parse(doc, &Context::default())
                .map(|it| it.tree().root_member("$schema").map(|_| ()))
        };
        assert_eq!(ask("a.json", text, declared), Ok(None));
        let smallest = |bytes| declared(&Json::with_block_bytes(bytes), &document("a.json", text));
        assert!((2..7).all(|bytes| smallest(bytes) == Ok(None)));
    }
}
