//! What is reported, where, and in which words.

use plimsoll::lang::{DiagnosticCode, Severity};
use serde_json::{Value, json};

use crate::checker::{ROOT, compile, compile_from, diagnose};
use crate::generate::DRAFTS;

/// Each diagnostic as the text that it covers and its message.
#[track_caller]
fn check_file(name: &str, schema: &Value, text: &str, expected: &[&str]) {
    let found = diagnose(&compile(&schema.to_string()), &Value::Null, name, text);
    let found: Vec<_> =
        found.iter().map(|one| format!("{} {}", &text[one.span.clone()], one.message)).collect();
    assert_eq!(found, expected, "{text}");
}

#[track_caller]
fn check(schema: &Value, text: &str, expected: &[&str]) {
    check_file("a.json", schema, text, expected);
}

#[test]
fn each_message_says_what_is_allowed() {
    let cases = [
        (
            json!({"type": ["string", "null"]}),
            "[1]",
            "Wrong type: expected a string or null, but found an array.",
        ),
        (json!({"type": "integer"}), "1.5", "Wrong type: expected an integer, but found 1.5."),
        (
            json!({"type": "boolean"}),
            r#""true""#,
            "Wrong type: expected a boolean, but found a string. Did you mean true?",
        ),
        (
            json!({"enum": ["red", 2]}),
            r#""rde""#,
            r#"This value is not allowed: expected "red" or 2. Did you mean "red"?"#,
        ),
        (json!({"exclusiveMinimum": 1}), "1.0", "Expected a number above 1."),
        (json!({"multipleOf": 0.01}), "9876543210987654.003", "Expected a multiple of 0.01."),
        (
            json!({"maximum": i64::MAX}),
            "9223372036854775808",
            "Expected a number of at most 9223372036854775807.",
        ),
        (json!({"maxLength": 1}), r#""😀\n""#, "Expected at most 1 character, but found 2."),
        (json!({"pattern": "^a"}), r#""b""#, "Expected a string that matches the pattern ^a"),
        (json!({"format": "date"}), r#""2030-02-29""#, "Expected a date, such as 2030-01-31."),
        (json!({"not": {"const": 1}}), "1", "This value is not allowed: the schema rules it out."),
        (json!(false), "1", "No value is allowed here."),
        (
            json!({"pattern": "^a", "patternErrorMessage": "Start\nwith a.", "errorMessage": "No."}),
            r#""b""#,
            "Start with a.",
        ),
        (
            json!({"type": "string", "patternErrorMessage": "Start with a.", "errorMessage": "No."}),
            "1",
            "No.",
        ),
    ];
    for (schema, text, message) in cases {
        check(&schema, text, &[&format!("{text} {message}")]);
    }
}

#[test]
fn a_container_is_reported_at_its_key_or_its_bracket() {
    let schema =
        json!({"required": ["a"], "properties": {"b": {"minItems": 2, "contains": {"const": 1}}}});
    let expected = [
        r#"{ Missing required key "a"."#,
        r#""b" Expected at least 2 items, but found 0."#,
        r#""b" Expected at least 1 item equal to 1, but found 0."#,
    ];
    check(&schema, r#"{"b": []}"#, &expected);
    check(
        &json!({"dependencies": {"a": ["b"]}}),
        r#"{"a": 1}"#,
        &[r#"{ Missing required key "b", which "a" needs."#],
    );
    check(
        &json!({"not": {"required": ["a", "b"]}}),
        r#"{"a":1,"b":1}"#,
        &[r#"{ The keys "a" and "b" are not allowed together."#],
    );
    check(
        &json!({"items": [true], "additionalItems": false}),
        "[1, 2]",
        &["2 This item is not allowed: expected at most 1 item."],
    );
    let repeat = r#"{"b":2,"\u0061":1.0} Duplicate item: the items of this array must be unique."#;
    check(&json!({"uniqueItems": true}), r#"[{"a":1,"b":2}, 3, {"b":2,"\u0061":1.0}]"#, &[repeat]);
    check(
        &json!({"uniqueItems": true}),
        "[9007199254740993, 9007199254740992, [1, 2], [2, 1]]",
        &[],
    );
}

#[test]
fn a_key_that_is_not_allowed_gets_a_guess_or_the_list() {
    for closer in ["additionalProperties", "unevaluatedProperties"] {
        let schema = json!({"properties": {"name": true, "size": true}, closer: false});
        check(
            &schema,
            r#"{"nmae": 1}"#,
            &[r#""nmae" The key "nmae" is not allowed. Did you mean "name"?"#],
        );
        check(
            &schema,
            r#"{"z": 1}"#,
            &[r#""z" The key "z" is not allowed: expected "name" or "size"."#],
        );
    }
    let schema = json!({"propertyNames": {"maxLength": 1}});
    check(
        &schema,
        r#"{"ab": 1}"#,
        &[r#""ab" The key "ab" is not allowed: expected at most 1 character, but found 2."#],
    );
}

#[test]
fn a_near_miss_is_a_hint_where_extra_keys_are_allowed() {
    let schema = json!({"allOf": [{"properties": {"dependencies": true, "line1": true, "test": true}}, {"properties": {"text": true}}]});
    let found =
        diagnose(&compile(&schema.to_string()), &Value::Null, "a.json", r#"{"dependecies": 1}"#);
    let message = r#"The schema does not know the key "dependecies". Did you mean "dependencies"?"#;
    assert_eq!(
        Vec::from_iter(found.iter().map(|one| (one.severity, &*one.message))),
        [(Severity::Hint, message)]
    );
    check(&schema, r#"{"dependecies": 1, "dependencies": 1}"#, &[]);
    check(&schema, r#"{"text": 1, "line2": 1, "_test": 1, "other": 1}"#, &[]);
    check(
        &json!({"properties": {"test": true}, "additionalProperties": {"type": "number"}}),
        r#"{"tests": 1}"#,
        &[],
    );
}

#[test]
fn only_the_branch_that_was_meant_is_reported() {
    let shape = |kind: &str, size: &str| {
        let properties = json!({"kind": {"const": kind}, size: {"type": "number"}});
        json!({"type": "object", "properties": properties, "required": ["kind", size]})
    };
    let schema = json!({"oneOf": [{"enum": ["none"]}, {"type": "null"}, shape("circle", "radius"), shape("square", "side")]});
    check(&schema, r#"{"kind": "square", "radius": 1}"#, &[r#"{ Missing required key "side"."#]);
    check(&schema, r#"{"side": 1}"#, &[r#"{ Missing required key "kind"."#]);
    let tags = r#""cirle" This value is not allowed: expected "circle" or "square". Did you mean "circle"?"#;
    check(&schema, r#"{"kind": "cirle", "radius": 1}"#, &[tags]);
    check(&schema, "1", &[r#"1 This value is not allowed: expected "none", an object or null."#]);

    let schema =
        json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]});
    check(&schema, "1", &["1 Wrong type: expected an array or a string, but found a number."]);
    check(&schema, "[null]", &["null Wrong type: expected a string, but found null."]);
    let both = "1 This fits more than one of the schema's alternatives, but must fit exactly one. \
                It fits number 1 and number 2.";
    check(&json!({"oneOf": [{"minimum": 0}, {"maximum": 2}]}), "1", &[both]);
}

#[test]
fn a_deprecation_is_tagged() {
    let values = json!({"oneOf": [{"const": 1, "deprecated": true}, {"const": 2}]});
    let schema = json!({"properties": {"old": {"deprecationMessage": "Use new."}, "v": values}});
    check(&schema, r#"{"old": [], "v": 1}"#, &[r#""old" Use new."#, "1 This value is deprecated."]);
    let found =
        diagnose(&compile(&schema.to_string()), &Value::Null, "a.json", r#"{"old": 1, "v": 2}"#);
    assert!(
        matches!(&found[..], [one] if one.is_deprecated && one.code == Some(DiagnosticCode::Number(2)))
    );
}

#[test]
fn json_lines_is_checked_record_by_record() {
    let expected = [
        r#"{ Missing required key "a"."#,
        "[] Wrong type: expected an object, but found an array.",
    ];
    check_file(
        "a.jsonl",
        &json!({"type": "object", "required": ["a"]}),
        "{\"a\":1}\n{}\r\n\n[]\n",
        &expected,
    );
}

#[test]
fn a_syntax_fault_neither_stops_validation_nor_echoes_in_it() {
    let schema = json!({"additionalProperties": {"oneOf": [{"type": "string"}, {"type": "null"}], "not": {"const": 1}}});
    let found = diagnose(
        &compile(&schema.to_string()),
        &Value::Null,
        "a.json",
        r#"{"a": , "b": tru, "c": [] "d": null"#,
    );
    let faults: Vec<_> = found
        .iter()
        .filter(|one| one.severity == Severity::Warning)
        .map(|one| one.span.clone())
        .collect();
    assert_eq!((faults.len(), faults[0].clone()), (1, 23..25));
}

#[test]
fn a_sloppy_schema_degrades_locally() {
    let sloppy = json!({"$ref": "#/nowhere"});
    let properties = json!({
        "a": sloppy, "b": {"not": sloppy}, "c": {"oneOf": [sloppy, true]}, "d": {"pattern": "(", "minLength": "x"},
        "e": {"$ref": "gone.json"}, "n": {"type": "null"},
    });
    let expected = [
        &*format!(
            "{{ In the schema {ROOT}, the reference #/nowhere leads to no schema, so it is not applied."
        ),
        &format!(
            "{{ In the schema {ROOT}, \"minLength\" on line 1 has \"x\" in the place of a whole number from 0 up, so that is not checked."
        ),
        &format!("{{ In the schema {ROOT}, the pattern ( cannot be read, so it is not applied."),
        "{ https://example.invalid/gone.json is missing.",
        "1 Wrong type: expected null, but found a number.",
    ];
    check(
        &json!({"properties": properties}),
        r#"{"a":0, "b":0, "c":0, "d":"", "e":0, "n":1}"#,
        &expected,
    );
}

#[test]
fn a_schema_may_be_jsonc_and_takes_its_referrers_draft() {
    let count = |draft: &str| {
        let root =
            format!("\u{FEFF}// A comment.\r\n{{\"$schema\": \"{draft}\", \"$ref\": \"b.json\",}}");
        let other = r#"{"prefixItems": [false]}"#;
        let schemas =
            compile_from(ROOT, |url| Some(if url == ROOT { root.clone() } else { other.into() }));
        diagnose(&schemas, &Value::Null, "a.json", "[1]").len()
    };
    assert_eq!(
        [count(DRAFTS[2]), count(DRAFTS[4]), count("http://json-schema.org/schema#")],
        [0, 1, 1]
    );
}

#[test]
fn meta_schemas_are_built_in() {
    for draft in DRAFTS {
        let schemas = compile_from(draft, |_| None);
        let count = |text| diagnose(&schemas, &Value::Null, "a.json", text).len();
        assert_eq!(count(r#"{"properties": {"a": {"type": "string"}}}"#), 0, "{draft}");
        assert_eq!(count(r#"{"properties": {"a": {"type": "strnig"}}}"#), 1, "{draft}");
    }
}

#[test]
fn a_schema_can_allow_comments_and_trailing_commas() {
    let count = |name, schema: Value| {
        diagnose(&compile(&schema.to_string()), &Value::Null, name, "[1,] // a").len()
    };
    assert_eq!(count("a.json", json!({})), 2);
    assert_eq!(count("a.json", json!({"allowComments": true})), 1);
    assert_eq!(
        count("a.json", json!({"allOf": [{"allowComments": true}], "allowTrailingCommas": true})),
        0
    );
    assert_eq!(count("a.jsonc", json!({"allowComments": false})), 2);
}

#[test]
fn settings_choose_the_severities() {
    let schemas = compile(r#"{"type": "string", "allOf": [{"$ref": "gone.json"}]}"#);
    let severities = |faults, loading| {
        let settings =
            json!({"json": {"validate": {"schemaValidation": faults, "schemaRequest": loading}}});
        Vec::from_iter(
            diagnose(&schemas, &settings, "a.json", "1")
                .iter()
                .map(|one| (one.code.is_some(), one.severity)),
        )
    };
    assert_eq!(severities("", ""), [(true, Severity::Warning), (false, Severity::Warning)]);
    assert_eq!(severities("error", "ignore"), [(false, Severity::Error)]);
    assert_eq!(severities("ignore", "error"), [(true, Severity::Error)]);
}

#[test]
fn a_brace_that_starts_no_count_is_itself() {
    let schema = json!({"items": {"pattern": r"^\${\w{2}}$", "patternErrorMessage": "No."}});
    check(&schema, r#"["${ab}", "${a}"]"#, &[r#""${a}" No."#]);
}

#[test]
fn a_choice_offers_only_the_types_that_its_parent_takes() {
    let schema = json!({"type": "string", "anyOf": [{"enum": ["a"]}, {"pattern": "^b$"}]});
    let found = diagnose(&compile(&schema.to_string()), &Value::Null, "a.json", r#""zz""#);
    assert!(found.len() == 1 && !found[0].message.contains("object"), "{found:?}");
}
