//! Long lists of branches and conditions, which are looked up by their constants.

use serde_json::{Value, json};

use crate::checker::{Checker, compile, is_fault};
use crate::generate::{DRAFTS, seeds};

/// Checks `items` with 4 steps for each byte, which is too few to try every branch.
fn check_cheaply(item_schema: &Value, items: Vec<Value>) -> Vec<String> {
    let mut checker = Checker::of(&json!({"items": item_schema}).to_string());
    checker.cx.limits = plimsoll::Limits { max_schema_steps: 4, ..Default::default() }.into();
    checker.check(&Value::from(items).to_string()).into_iter().map(|it| it.message).collect()
}

#[test]
fn a_code_costs_the_same_however_many_constants_there_are() {
    let codes =
        Value::from_iter((0..250).map(|at| json!({"const": format!("C{at}"), "title": "A"})));
    let items = (0..200_000).map(|at| json!(format!("C{}", at % 250))).chain([json!("none")]);
    let found = check_cheaply(&json!({"oneOf": codes}), items.collect());
    assert!(matches!(&found[..], [only] if only.contains("C0")), "{found:?}");
}

#[test]
fn an_event_costs_the_same_however_many_conditions_there_are() {
    let rule = |at| {
        let test = json!({"properties": {"type": {"const": at}}, "required": ["type"]});
        json!({"if": test, "then": {"required": [format!("k{at}")]}})
    };
    let event = |at: usize| json!({"type": at % 300, format!("k{}", at % 300): 0});
    let events = (0..50_000).map(event).chain([json!({"type": 7})]);
    let rules = Value::from_iter((0..300).map(rule));
    let found = check_cheaply(&json!({"allOf": rules}), events.collect());
    assert!(matches!(&found[..], [only] if only.contains("k7")), "{found:?}");
}

fn constant(rng: &mut fastrand::Rng) -> Value {
    let others = [json!(null), json!(true), json!(1.0), json!([1]), json!({}), json!("1")];
    match rng.u8(..3) {
        0 => rng.choice(others).unwrap(),
        1 => json!(rng.u8(..12)),
        _ => json!(format!("s{}", rng.u8(..12))),
    }
}

fn listing(rng: &mut fastrand::Rng) -> Value {
    match rng.u8(..12) {
        0 => json!({"type": "string"}),
        1 => json!({"allOf": [{"const": constant(rng)}]}),
        2 | 3 => json!({"enum": Value::from_iter((0..rng.u8(1..12)).map(|_| constant(rng)))}),
        _ => json!({"const": constant(rng)}),
    }
}

fn member(rng: &mut fastrand::Rng, keyword: &str, is_keyed: bool) -> Value {
    let mut test = listing(rng);
    if is_keyed {
        test = json!({"properties": {if rng.u8(..8) > 0 { "a" } else { "b" }: test}});
    }
    match (keyword, rng.u8(..20)) {
        ("allOf", 0) => json!({"if": test, "else": {"required": ["a"]}}),
        ("allOf", 1) => json!({"if": test, "then": true, "required": ["b"]}),
        ("allOf", 2) => json!({"if": test, "then": true, "not": {"required": ["b"]}}),
        ("allOf", _) => json!({"if": test, "then": rng.u8(..3) > 0}),
        _ => test,
    }
}

#[test]
fn results_equal_those_of_the_jsonschema_crate() {
    let mut counts = [0, 0];
    for (seed, mut rng) in seeds(300) {
        let keyword = ["oneOf", "anyOf", "allOf"][seed as usize % 3];
        let is_keyed = keyword == "allOf" || rng.bool();
        let members = (0..rng.u8(6..20)).map(|_| member(&mut rng, keyword, is_keyed));
        let schema = json!({"$schema": DRAFTS[4], keyword: Value::from_iter(members)});
        let oracle = jsonschema::validator_for(&schema).unwrap();
        let checker = Checker::new(&compile(&schema.to_string()), usize::MAX);
        for _ in 0..40 {
            let value = match rng.u8(..4) {
                0 => constant(&mut rng),
                1 => json!({"a": constant(&mut rng)}),
                _ => json!({"a": constant(&mut rng), "b": constant(&mut rng)}),
            };
            let is_valid = !checker.check(&value.to_string()).iter().any(is_fault);
            assert_eq!(is_valid, oracle.is_valid(&value), "seed {seed}\n{schema}\n{value}");
            counts[usize::from(is_valid)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 2000), "invalid and valid: {counts:?}");
}
