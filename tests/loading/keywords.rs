//! A keyword whose value has the wrong shape checks nothing, and the user is told.

use serde_json::json;

use crate::scene::{Scene, says};

#[track_caller]
fn check(cases: &[(&str, &[&str])]) {
    let scene = Scene::new(&[]);
    let mut client = scene.start(&["--offline"]);
    for (number, (schema, words)) in cases.iter().enumerate() {
        scene.files.write(&format!("{number}.json"), schema);
        let doc = scene.open_naming(&client, "doc.json", &format!("{number}.json"));
        says(&mut client, &doc, words);
        assert!(client.diagnostics(&doc).iter().all(|found| found["code"] == json!(65545)));
    }
    client.finish();
}

#[test]
fn each_is_reported_with_its_line_and_what_it_should_be() {
    check(&[
        (
            "{\n\"type\": \"strng\"}",
            &["\"type\" on line 2 has \"strng\" in the place of the name of a type, so that is \
               not checked. Did you mean \"string\"?"],
        ),
        (r#"{"type": ["object", 5]}"#, &["has 5 in the place of the name"]),
        (r#"{"required": "b"}"#, &["has \"b\" in the place of a list of keys"]),
        (r#"{"properties": {"a": {"required": true}}}"#, &["a list of keys"]),
        (r#"{"properties": {"a": "string"}}"#, &["has \"string\" in the place of a schema"]),
        (r#"{"properties": [], "enum": "a"}"#, &["an object", "a list"]),
        (r#"{"minimum": "1", "maxItems": -1, "multipleOf": 0}"#, &["minimum", "maxItems", "above"]),
        (r#"{"anyOf": {}, "oneOf": [], "allOf": [1]}"#, &["anyOf", "oneOf", "allOf"]),
        (r#"{"additionalProperties": "false", "uniqueItems": "true"}"#, &["additional", "unique"]),
        (r#"{"$ref": {}, "pattern": 1, "dependencies": {"a": "b"}}"#, &["$ref", "pattern", "keys"]),
    ]);
}

#[test]
fn what_counts_for_nothing_anyway_is_not() {
    check(&[
        (r#"{"type": "any", "required": false, "exclusiveMinimum": true, "items": []}"#, &[]),
        (r#"{"properties": {"type": {}, "enum": true}, "default": {"type": 5}, "title": 5}"#, &[]),
        (r##"{"$ref": "#/$defs/a", "type": 5, "$defs": {"a": {}, "unused": {"type": 5}}}"##, &[]),
        (
            r#"{"$schema": "http://json-schema.org/draft-04/schema#", "minContains": "a", "prefixItems": 5}"#,
            &[],
        ),
    ]);
}
