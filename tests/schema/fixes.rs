//! Quick fixes.

use serde_json::json;

use crate::checker::Checker;

/// The one fix at the text's first diagnostic must give `expected`, which has none.
#[track_caller]
fn check(schema: &str, text: &str, expected: &str) {
    let checker = Checker::of(schema)
        .with(&json!({"json": {"validate": {"comments": "ignore", "trailingCommas": "ignore"}}}));
    let diagnostic = checker.check(text).remove(0);
    let [fix] = &checker.fixes(text, diagnostic.span.start..diagnostic.span.start)[..] else {
        panic!("not one fix")
    };
    let mut fixed = text.to_owned();
    fix.edits
        .iter()
        .flatten()
        .rev()
        .for_each(|edit| fixed.replace_range(edit.span.clone(), &edit.text));
    assert_eq!((&*fixed, fix.fixes.as_ref()), (expected, Some(&diagnostic)));
    assert_eq!(checker.check(&fixed), []);
}

#[test]
fn a_misspelling_is_mended() {
    check(
        r#"{"properties": {"say \"hi\"": true}}"#,
        r#"{"say \"ho\"": 1}"#,
        r#"{"say \"hi\"": 1}"#,
    );
    check(
        r#"{"properties": {"name": true}, "additionalProperties": false}"#,
        r#"{"Name": 1}"#,
        r#"{"name": 1}"#,
    );
    check(
        r#"{"items": {"anyOf": [{"const": "left"}, {"enum": ["right"]}]}}"#,
        r#"["rigth"]"#,
        r#"["right"]"#,
    );
    check(r#"{"items": {"type": "integer"}}"#, r#"["80"]"#, "[80]");
}

#[test]
fn no_fix_makes_a_duplicate_key() {
    let checker = Checker::of(r#"{"properties": {"name": true}, "additionalProperties": false}"#);
    assert_eq!(checker.fixes(r#"{"nmae": 1, "name": 2}"#, 2..2), []);
}

#[test]
fn missing_keys_are_added_in_the_objects_own_layout() {
    let schema = r#"{"required": ["a", "b"], "properties": {"a": {"type": "string"}, "b": {"default": [1]}}}"#;
    check(schema, "{}", r#"{"a": "", "b": [1]}"#);
    check(schema, r#"{"z":{}}"#, r#"{"z":{},"a":"","b":[1]}"#);
    check(schema, r#"{ "a": "" }"#, r#"{ "a": "", "b": [1] }"#);
    check(schema, "{\n}", "{\n  \"a\": \"\",\n  \"b\": [1]\n}");
    check(schema, "{\r\n\t\"a\": \"\" // c\r\n}", "{\r\n\t\"a\": \"\", // c\r\n\t\"b\": [1]\r\n}");
    check(schema, "{\n    \"a\": \"\",\n}", "{\n    \"a\": \"\",\n    \"b\": [1],\n}");
    check(
        r#"{"additionalProperties": {"required": ["a"]}}"#,
        r#"{"x": {}}"#,
        r#"{"x": {"a": null}}"#,
    );
}

#[test]
fn a_very_long_key_is_reported_but_not_kept_for_a_fix() {
    for (len, fixes) in [(1024, 1), (1025, 0)] {
        let checker = Checker::of(&json!({"required": ["k".repeat(len)]}).to_string());
        assert_eq!((checker.check("{}").len(), checker.fixes("{}", 0..0).len()), (1, fixes));
    }
}
