//! Schemas and documents that would hang a naive validator, or exhaust its memory or its stack.

use plimsoll::Limits;
use plimsoll::lang::{Diagnostic, DiagnosticCode};
use plimsoll::schema::INCOMPLETE;
use serde_json::{Value, json};

use crate::checker::{Checker, compile, compile_from, is_fault, on_worker};
use crate::generate::DRAFTS;

/// How many faults there are, and the codes of what could not be checked.
fn summary(found: &[Diagnostic]) -> (usize, Vec<DiagnosticCode>) {
    let unchecked = found.iter().filter(|one| !is_fault(one)).filter_map(|one| one.code);
    (found.iter().filter(|one| is_fault(one)).count(), unchecked.collect())
}

fn check(schema: &Value, text: &str) -> (usize, Vec<DiagnosticCode>) {
    on_worker(|| summary(&Checker::of(&schema.to_string()).check(text)))
}

fn nested(depth: usize, inner: &str) -> String {
    format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth))
}

/// Definitions that each refer to the next through `link`, and end in `last`.
fn chain(len: usize, link: impl Fn(Value) -> Value, last: Value) -> Value {
    let links = (0..len).map(|at| link(json!({"$ref": format!("#/$defs/{}", at + 1)})));
    let definitions: Value =
        links.chain([last]).enumerate().map(|(at, one)| (at.to_string(), one)).collect();
    json!({"$schema": DRAFTS[4], "$defs": definitions, "$ref": "#/$defs/0"})
}

const MALFORMED: DiagnosticCode = DiagnosticCode::Number(65545);

#[test]
fn a_loop_of_references_is_cut_and_the_rest_applies() {
    assert_eq!(check(&json!({"$ref": "#"}), "1"), (0, vec![MALFORMED]));
    let schema = json!({"items": {"type": "string", "allOf": [{"anyOf": [{"$ref": "#/items"}]}]}});
    assert_eq!(check(&schema, r#"[1, "a", 2]"#), (2, vec![]));
}

#[test]
fn branches_that_double_at_each_step_cost_no_more_than_their_number() {
    for keyword in ["anyOf", "oneOf", "allOf"] {
        let schema = chain(100, |next| json!({keyword: [next, next]}), json!({"minimum": 5}));
        assert_eq!(check(&schema, "1"), (1, vec![]), "{keyword}");
    }
    let closed = |next| json!({"allOf": [next, next], "unevaluatedProperties": false});
    assert_eq!(
        check(&chain(100, closed, json!({"properties": {"a": true}})), r#"{"a":1,"b":1}"#),
        (1, vec![])
    );
}

#[test]
fn the_deepest_document_is_checked_under_recursive_branches() {
    let list = |max| json!({"type": "array", "maxItems": max, "items": {"$ref": "#"}});
    let schema = json!({"anyOf": [{"type": "integer"}, list(1), list(2)], "uniqueItems": true});
    for block_bytes in [usize::MAX, 5] {
        let checker = Checker::new(&compile(&schema.to_string()), block_bytes);
        let depth = if block_bytes == 5 { 200 } else { 1024 };
        assert_eq!(on_worker(|| summary(&checker.check(&nested(depth, "1")))), (0, vec![]));
        assert_eq!(on_worker(|| summary(&checker.check(&nested(depth, "null")))), (1, vec![]));
    }
}

#[test]
fn nesting_past_the_stack_is_reported_as_incomplete() {
    let schemas = [
        json!({"items": {"$ref": "#"}, "minItems": 1}),
        json!({"unevaluatedItems": {"$ref": "#"}, "oneOf": [{"minItems": 1}]}),
        json!({"contains": {"$ref": "#"}}),
        json!({"const": [[]]}),
    ];
    for schema in schemas {
        let mut checker = Checker::of(&schema.to_string());
        checker.cx.limits = Limits { max_document_depth: 1 << 20, ..Limits::default() }.into();
        assert_eq!(
            on_worker(|| summary(&checker.check(&nested(60_000, "1")))),
            (0, vec![INCOMPLETE]),
            "{schema}"
        );
    }
}

#[test]
fn a_fault_at_the_greatest_nesting_is_reported() {
    let choice = json!({"oneOf": [{"items": {"$ref": "#"}, "type": "array"}, {"type": "array", "maxItems": 0}]});
    for (schema, depth) in
        [(json!({"items": {"$ref": "#"}, "type": "array"}), 1024), (choice, 1024)]
    {
        for block_bytes in [usize::MAX, 256] {
            let checker = Checker::new(&compile(&schema.to_string()), block_bytes);
            assert_eq!(
                on_worker(|| summary(&checker.check(&nested(depth, "1")))),
                (1, vec![]),
                "{schema}"
            );
        }
    }
}

#[test]
fn a_catastrophic_pattern_costs_only_its_own_check() {
    let text = json!(["a".repeat(60) + "!", 1]).to_string();
    let schema = |pattern| json!({"items": {"type": "string", "pattern": pattern}});
    assert_eq!(check(&schema("^(a+)+$"), &text), (2, vec![]));
    assert_eq!(check(&schema(r"^((?=a)a+)+\1$"), &text), (1, vec![INCOMPLETE]));
    assert_eq!(check(&schema("^((ab?){1000}){1000}c"), &text), (2, vec![]));
    assert_eq!(check(&schema("^((a+)+b?){100000}c"), &text), (1, vec![INCOMPLETE]));
}

#[test]
fn a_huge_enum_is_looked_up_and_only_sampled_in_the_message() {
    let values: Vec<String> = (0..50_000).map(|n| format!("value-{n}")).collect();
    let checker = Checker::of(&json!({"items": {"enum": values}}).to_string());
    assert_eq!(checker.check(&json!(values).to_string()), []);
    let found = checker.check(r#"["other"]"#);
    assert!(found[0].message.ends_with(r#""value-11" or one of 49988 other values."#), "{found:?}");
}

#[test]
fn exponents_cost_nothing() {
    let faults = |schema: &str, text| summary(&Checker::of(schema).check(text));
    assert_eq!(faults(r#"{"multipleOf": 3}"#, "1e999999999"), (1, vec![]));
    assert_eq!(faults(r#"{"multipleOf": 0.0625, "type": "integer"}"#, "1e999999999"), (0, vec![]));
    assert_eq!(faults(r#"{"multipleOf": 1e-999999999}"#, "0.3"), (0, vec![]));
    assert_eq!(faults(r#"{"exclusiveMaximum": 1e999999999}"#, "10e999999998"), (1, vec![]));
    assert_eq!(
        faults(r#"{"maxItems": 1e999999999, "uniqueItems": true}"#, "[1e999999999, 1e999999998]"),
        (0, vec![])
    );
}

#[test]
fn running_out_of_fuel_is_never_silent() {
    let branches: Vec<Value> = (0..3000).map(|n| json!({"not": {"const": -n}})).collect();
    let mut checker = Checker::of(&json!({"items": {"allOf": branches}}).to_string());
    checker.cx.limits = Limits { max_schema_steps: 1, ..Limits::default() }.into();
    let found = checker.check(&json!(vec![1; 3000]).to_string());
    assert_eq!(summary(&found), (0, vec![INCOMPLETE]));
    assert!(found[0].message.contains("--max-schema-steps"));
}

#[test]
fn dynamic_scopes_cannot_multiply_without_bound() {
    let all: Vec<Value> = (0..12).map(|n| json!({"$ref": format!("r{n}")})).collect();
    let resource =
        |n| json!({"$id": format!("r{n}"), "$dynamicAnchor": format!("a{n}"), "prefixItems": all});
    let definitions: Value = (0..12).map(|n| (n.to_string(), resource(n))).collect();
    let schema =
        json!({"$schema": DRAFTS[4], "$defs": definitions, "$ref": "r0", "type": "string"});
    assert_eq!(check(&schema, "[]"), (1, vec![DiagnosticCode::Number(65544)]));
}

#[test]
fn an_endless_chain_of_files_is_cut() {
    let next = |url: &str| {
        let number: usize = url.rsplit('/').next()?.parse().ok()?;
        Some(json!({"items": {"$ref": (number + 1).to_string()}}).to_string())
    };
    let schemas = compile_from("https://example.invalid/0", next);
    assert_eq!((schemas.files().len(), schemas.failures().len()), (4096, 1));
}
