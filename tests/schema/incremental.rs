//! After any edits, a document's diagnostics, hovers and completions are those of a fresh check.

use fastrand::Rng;
use plimsoll::lang::Document;
use plimsoll::text::{ChangeSet, Splice};
use serde_json::{Value, json};

use crate::checker::{Checker, compile, document};
use crate::generate::{DRAFTS, pick, schema, seeds, value};

const TYPED: [&str; 16] = [
    "",
    "",
    "1",
    "s",
    "\"",
    ",",
    "[",
    "]",
    "{",
    "}",
    "\n",
    "1,",
    "\"a\":2,",
    "/* */",
    "[[],3],",
    "\"name\":{},",
];

/// Edits a text again and again, keeping one document and its verdicts throughout.
fn follow_edits(
    schema: &Value,
    name: &str,
    mut text: String,
    typed: &[&str],
    rng: &mut Rng,
    seed: u64,
) {
    let schemas = compile(&schema.to_string());
    let (kept, fresh) =
        (Checker::new(&schemas, rng.usize(1..60)), Checker::new(&schemas, usize::MAX));
    let mut doc: Document = document(name, &text);
    let mut undo = None;
    for _ in 0..12 {
        assert_eq!(
            kept.diagnostics(&doc),
            fresh.diagnostics(&document(name, &text)),
            "seed {seed}\n{schema}\n{text}"
        );
        for offset in [(); 3].map(|()| doc.text.floor(rng.usize(..=text.len()))) {
            assert_eq!(
                kept.assistance(&doc, offset),
                fresh.assistance(&document(name, &text), offset),
                "seed {seed} at {offset}\n{schema}\n{text:.2000}"
            );
        }
        // Most edits are taken back, so that the text stays near to valid.
        let (span, new) = undo.take().filter(|_| rng.usize(..3) > 0).unwrap_or_else(|| {
            let start = doc.text.floor(rng.usize(..=text.len()));
            (
                start..doc.text.floor(start + pick(rng, &[0, 0, 1, 2, 30])),
                pick(rng, typed).to_owned(),
            )
        });
        undo = Some((span.start..span.start + new.len(), text[span.clone()].to_owned()));
        let splice = Splice { start: span.start, removed: span.len(), inserted: new.len() };
        text.replace_range(span, &new);
        doc = doc.edited(text.as_str().into(), &ChangeSet::from_iter([splice]));
    }
}

#[test]
fn under_random_schemas() {
    for (seed, mut rng) in seeds(150) {
        let schema = schema(&mut rng, DRAFTS.len() - 1 - seed as usize % 3);
        let (name, text) = match seed % 4 {
            0 => ("a.jsonl", (0..20).map(|_| format!("{}\n", value(&mut rng, 2, 5))).collect()),
            1 => ("a.json", format!("{:#}", value(&mut rng, 4, 30))),
            _ => ("a.json", value(&mut rng, 4, 60).to_string()),
        };
        follow_edits(&schema, name, text, &TYPED, &mut rng, seed);
    }
}

#[test]
fn with_a_distant_key_that_chooses_the_branch() {
    let branch = |kind| {
        let other = json!({"description": kind, "enum": [kind, 1]});
        json!({"properties": {"kind": {"const": kind}}, "additionalProperties": other})
    };
    let schema = json!({"oneOf": [branch("a"), branch("b")]});
    for (seed, mut rng) in seeds(4) {
        let mut members = Vec::from_iter((0..700).map(|n| format!("\"{n:0100}\": 1")));
        members.insert(rng.usize(100..600), r#""kind": "b""#.into());
        let text = format!("{{{}}}", members.join(",\n"));
        follow_edits(&schema, "a.json", text, &["", " "], &mut rng, seed);
    }
}

#[test]
fn with_unique_items() {
    let schema = json!({"uniqueItems": true, "items": {"uniqueItems": true}});
    for (seed, mut rng) in seeds(100) {
        let item =
            |n: usize| if n.is_multiple_of(9) { json!([n, [1, {"a": n}], 7]) } else { json!(n) };
        let text = Value::from_iter((0..rng.usize(2..200)).map(item)).to_string();
        follow_edits(&schema, "a.json", text, &["", "1", "2,", "7,", "0"], &mut rng, seed);
    }
}

#[test]
fn with_more_faults_than_are_shown() {
    let schema = json!({"items": {"type": "string"}, "maxItems": 3});
    for (seed, mut rng) in seeds(2) {
        follow_edits(
            &schema,
            "a.json",
            json!(vec![1; 1400]).to_string(),
            &["", "1,"],
            &mut rng,
            seed,
        );
    }
}

#[test]
fn verdicts_are_not_kept_across_schemas_or_settings() {
    let doc = document("a.json", r#"["x"]"#);
    let count = |checker: Checker| checker.diagnostics(&doc).len();
    assert_eq!(count(Checker::of(r#"{"items": {"type": "string"}}"#)), 0);
    assert_eq!(count(Checker::of(r#"{"items": {"type": "number"}}"#)), 1);
    let dates = compile(&json!({"$schema": DRAFTS[4], "items": {"format": "date"}}).to_string());
    assert_eq!(count(Checker::new(&dates, 99)), 0);
    assert_eq!(
        count(Checker::new(&dates, 99).with(&json!({"plimsoll": {"validate": {"formats": true}}}))),
        1
    );
}

#[test]
fn an_edit_costs_far_fewer_steps_than_the_first_check() {
    let mut checker = Checker::of(
        r#"{"properties": {"all": {"items": {"anyOf": [{"type": "string"}, {"minimum": 0}]}}}}"#,
    );
    let text = json!({"all": vec![1; 400_000]}).to_string();
    let doc = document("a.json", &text);
    assert_eq!(checker.diagnostics(&doc), []);

    checker.cx.limits = plimsoll::Limits { max_schema_steps: 1, ..Default::default() }.into();
    let start = text.len() / 4 * 2;
    let text = [&text[..start], "-", &text[start..]].concat();
    let edited = doc.edited(
        text.as_str().into(),
        &ChangeSet::from_iter([Splice { start, removed: 0, inserted: 1 }]),
    );
    let messages =
        |doc| Vec::from_iter(checker.diagnostics(doc).into_iter().map(|one| one.message));
    assert_eq!(messages(&edited), ["Expected a number of at least 0."]);
    assert!(messages(&document("a.json", &text))[0].contains("incomplete"));
}
