//! The `describe` tool.

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Ask, Piped};

fn describe(text: &str, schema: &Value, pointers: &[&str]) -> Vec<Value> {
    let folder = Workspace::new(&[("a.json", text)]);
    let mut server = Piped::start(&folder, "");
    let at = |pointer| {
        server.tool("describe", json!({"path": "a.json", "pointer": pointer, "schema": schema}))
    };
    pointers.iter().map(at).collect()
}

#[test]
fn it_tells_of_keys_and_values_that_are_not_written_yet() {
    let schema = json!({
        "type": "object", "additionalProperties": false, "required": ["name"],
        "properties": {
            "level": {"$ref": "#/$defs/level"},
            "name": {"type": "string", "minLength": 1, "examples": ["shop"]},
            "hosts": {"type": "array", "items": {"properties": {"port": {"type": "integer", "maximum": 9}}}},
            "old": {"deprecated": true},
        },
        "$defs": {"level": {"description": "How loud.", "enum": [1, 2], "default": 1, "enumDescriptions": ["Quiet."]}},
    });
    let pointers = ["", "/level", "/name", "/hosts/-/port", "/nope", "/hosts/0/nope"];
    for text in [r#"{"level": "wrong"}"#, "{}", ""] {
        let [root, level, name, port, nope, unknown] = &describe(text, &schema, &pointers)[..]
        else {
            panic!()
        };
        assert_eq!(root["keys"][0], json!({"name": "name", "required": true, "types": ["string"]}));
        assert_eq!(root["keys"][2]["present"] == true, text.contains("level"));
        assert_eq!(
            (&root["keys"][3]["deprecated"], &root["otherKeysAllowed"]),
            (&json!(true), &json!(false))
        );
        assert_eq!((&level["values"], &level["default"]), (&json!([1, 2]), &json!(1)));
        assert_eq!(
            (&level["description"], &level["valueDescriptions"]["1"]),
            (&json!("How loud."), &json!("Quiet."))
        );
        assert_eq!((&name["exists"], &name["examples"]), (&json!(false), &json!(["shop"])));
        assert_eq!(port["constraints"], json!([{"maximum": 9}]));
        assert_eq!((&nope["forbidden"], &unknown["known"]), (&json!(true), &json!(false)));
    }
}

#[test]
fn alternatives_stay_apart_until_the_document_chooses() {
    let kind = |name: &str, key: &str| json!({"properties": {"kind": {"const": name}, key: {"type": "number"}}, "required": [key]});
    let schema = json!({"items": {"oneOf": [kind("disc", "radius"), kind("box", "side")]}});
    let names = |it: &Value| {
        let keys = it["keys"].as_array().unwrap().iter();
        Vec::from_iter(keys.map(|key| {
            format!(
                "{}{}",
                key["name"].as_str().unwrap(),
                if key["required"] == true { "!" } else { "" }
            )
        }))
        .join(" ")
    };
    let found = describe(r#"[{"kind": "box"}]"#, &schema, &["/0", "/1", "/0/kind"]);
    assert_eq!([names(&found[0]), names(&found[1])], ["side! kind", "kind radius side"]);
    assert_eq!(found[1]["alternatives"], json!([{"required": ["radius"]}, {"required": ["side"]}]));
    assert_eq!(
        found[2]["values"],
        json!(["disc", "box"]),
        "a value does not rule out its own rivals"
    );
}

#[test]
fn nothing_is_called_forbidden_or_required_that_only_may_be() {
    let closed = json!({"additionalProperties": false});
    let cases = [
        (json!({"anyOf": [closed, {"type": "object"}]}), false),
        (
            json!({"if": {"required": ["mode"]}, "then": {"additionalProperties": false, "required": ["b"]}}),
            false,
        ),
        (json!({"anyOf": [closed, {"type": "string"}, closed]}), true),
        (json!({"unevaluatedProperties": false}), true),
    ];
    for (schema, is_forbidden) in cases {
        for text in ["{}", ""] {
            let found = describe(text, &schema, &["/a", ""]);
            assert_eq!(found[0]["forbidden"] == true, is_forbidden, "{schema}");
            assert_eq!(found[1]["keys"], Value::Null);
        }
    }
}

#[test]
fn schemas_that_all_hold_narrow_one_another() {
    let cases = [
        (
            json!({"allOf": [{"enum": ["a", "b", 1.0]}, {"enum": [1, "a"]}]}),
            json!([["string", "integer"], ["a", 1.0], null]),
        ),
        (
            json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#/$defs/a", "const": "a", "$defs": {"a": {"enum": ["a", "b"]}}}),
            json!([["string"], ["a"], null]),
        ),
        (
            json!({"type": ["number", "string"], "allOf": [{"type": "integer"}]}),
            json!([["integer"], null, null]),
        ),
        (json!({"anyOf": [{"const": "a"}, {"type": "string"}]}), json!([["string"], ["a"], true])),
    ];
    for (schema, expected) in cases {
        let found = &describe("0", &schema, &[""])[0];
        assert_eq!(
            json!([found["types"], found["values"], found["otherValuesAllowed"]]),
            expected,
            "{schema}"
        );
    }
}

#[test]
fn a_condition_counts_once_the_document_meets_it() {
    let schema = json!({
        "properties": {"a": {"type": "string"}},
        "if": {"required": ["k"]},
        "then": {"properties": {"a": {"enum": ["x"]}}, "required": ["b"]},
    });
    for (text, is_met) in [(r#"{"a": "y"}"#, false), (r#"{"a": "y", "k": 0}"#, true)] {
        let found = describe(text, &schema, &["/a", ""]);
        assert_eq!(
            (&found[0]["values"], found[0]["otherValuesAllowed"] != true),
            (&json!(["x"]), is_met)
        );
        assert_eq!(found[1]["keys"][0] == json!({"name": "b", "required": true}), is_met);
    }
    let when = |kind| json!({"if": {"properties": {"kind": {"const": kind}}}, "then": {"properties": {"kind": {"const": kind}}}});
    for text in ["{}", r#"{"kind": "a"}"#] {
        let found = &describe(text, &json!({"allOf": [when("a"), when("b")]}), &["/kind"])[0];
        assert_eq!(
            (&found["values"], &found["otherValuesAllowed"]),
            (&json!(["a", "b"]), &json!(true))
        );
    }
}

#[test]
fn the_next_item_of_a_tuple_depends_on_those_that_are_there() {
    let schema = json!({"prefixItems": [{"type": "string"}], "items": false});
    let found = describe("[]", &schema, &["/-", ""]);
    assert_eq!(
        (&found[0]["types"], &found[1]["firstItems"]),
        (&json!(["string"]), &json!([{"types": ["string"]}]))
    );
    assert_eq!(describe(r#"["x"]"#, &schema, &["/-"])[0]["forbidden"], true);
}

#[test]
fn many_values_come_in_small_pages() {
    let values = Vec::from_iter((0..300).map(|at| format!("{at:0900}")));
    let folder =
        Workspace::new(&[("a.json", "0"), ("s.json", &json!({"enum": values}).to_string())]);
    let (mut server, mut read, mut offset) = (Piped::start(&folder, ""), Vec::new(), json!(0));
    while !offset.is_null() {
        let page = server
            .tool("describe", json!({"path": "a.json", "schema": "s.json", "offset": offset}));
        assert!(page.to_string().len() < 20_000);
        read.extend(page["values"].as_array().unwrap().clone());
        offset = page["nextOffset"].clone();
    }
    assert!(read == values);
}

#[test]
fn json_lines_is_an_array_of_what_the_schema_describes() {
    let folder = Workspace::new(&[("a.jsonl", "{\"a\": 1}\n")]);
    let mut server = Piped::start(&folder, "");
    let schema = json!({"type": "object", "properties": {"a": {"type": "number"}}});
    for (pointer, name) in [("", "array"), ("/0", "object"), ("/0/a", "number"), ("/7/a", "number")]
    {
        let found = server
            .tool("describe", json!({"path": "a.jsonl", "pointer": pointer, "schema": schema}));
        assert_eq!(found["types"], json!([name]));
    }
    server.fails(
        "describe",
        json!({"path": "a.jsonl", "pointer": "/a", "schema": schema}),
        "a record",
    );
    server.fails("describe", json!({"path": "a.jsonl"}), "No schema applies");
}

#[test]
fn a_file_need_not_exist_if_its_name_has_a_schema() {
    let settings =
        r#"{"json.schemas": [{"fileMatch": ["app.json"], "schema": {"required": ["a"]}}]}"#;
    let folder = Workspace::new(&[(".vscode/settings.json", settings)]);
    let mut server = Piped::start(&folder, "");
    let found = server.tool("describe", json!({"path": "app.json"}));
    assert_eq!(
        (&found["keys"][0]["name"], &found["note"]),
        (&json!("a"), &json!("There is no such file yet."))
    );
    server.fails("describe", json!({"path": "other.json"}), "no such file");
}

#[test]
fn many_keys_come_in_pages() {
    let keys = Value::from_iter((0..300).map(|at| (format!("k{at:03}"), json!({}))));
    let folder = Workspace::new(&[
        ("a.json", r#"{"$schema": "s.json"}"#),
        ("s.json", &json!({"properties": keys}).to_string()),
    ]);
    let mut server = Piped::start(&folder, "");
    assert_eq!(server.tool("describe", json!({"path": "a.json"}))["nextOffset"], 200);
    let rest = server.tool("describe", json!({"path": "a.json", "offset": 200}));
    assert_eq!((&rest["keys"][99]["name"], &rest["nextOffset"]), (&json!("k299"), &Value::Null));
}

#[test]
fn equal_values_are_one_however_they_are_written() {
    let schema = json!({"allOf": [{"enum": [[1], 2]}, {"enum": [[1.0], 3]}]});
    assert_eq!(describe("", &schema, &[""])[0]["values"], json!([[1]]));
}

#[test]
fn a_long_list_that_many_branches_share_is_not_gathered_for_each() {
    let listed = json!({"enum": Vec::from_iter(0..20_000)});
    let schema = json!({"$defs": {"d": listed}, "anyOf": vec![json!({"$ref": "#/$defs/d"}); 9000]});
    let folder = Workspace::new(&[("a.json", ""), ("s.json", &schema.to_string())]);
    let arguments = json!({"path": "a.json", "schema": "s.json", "limit": 2});
    let found = Piped::start(&folder, "").tool("describe", arguments);
    assert_eq!((&found["values"], &found["moreValues"]), (&json!([0, 1]), &json!(19_998)));
    assert_eq!(found["otherValuesAllowed"], true, "what is given up on allows anything");
}

#[test]
fn a_costly_pattern_is_not_tried_without_end() {
    let refer = |level: usize| json!({"$ref": format!("#/$defs/{level}")});
    let mut levels: Value = (0..13)
        .map(|at| (at.to_string(), json!({"anyOf": [refer(at + 1), refer(at + 1)]})))
        .collect();
    levels["13"] = json!({"patternProperties": {"(a+)+\\1b": {}}});
    let schema = json!({"$defs": levels, "$ref": "#/$defs/0"});
    let folder = Workspace::new(&[("a.json", "{}"), ("s.json", &schema.to_string())]);
    let arguments =
        json!({"path": "a.json", "schema": "s.json", "pointer": format!("/{}", "a".repeat(40))});
    Piped::start(&folder, "").fails("describe", arguments, "too many alternatives");
}
