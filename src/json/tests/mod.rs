//! Each example runs with the usual blocks and with tiny ones, which must agree.

mod assistance;
mod editing;
mod errors;
mod exploring;
mod extremes;
mod incremental;
mod navigation;

use super::Json;
use crate::lang::{Context, Diagnostic, Document, Language, Result};
use crate::limits::Capped;
use crate::text::{Edits, Uri};

fn document(name: &str, text: &str) -> Document {
    Document::new(Uri::new(&format!("file:///{name}")), "json", text.into())
}

/// The answer to a question, checked to be the same whatever the size of the blocks.
#[track_caller]
fn ask<T: PartialEq + std::fmt::Debug>(
    name: &str,
    text: &str,
    question: impl Fn(&Json, &Document) -> T,
) -> T {
    let answer = question(&Json::default(), &document(name, text));
    for block_bytes in [1, 7] {
        assert_eq!(
            question(&Json::with_block_bytes(block_bytes), &document(name, text)),
            answer,
            "{text}"
        );
    }
    answer
}

fn list<T>(cap: usize, fill: impl FnOnce(&Context, &mut Capped<T>) -> Result<()>) -> Vec<T> {
    let mut out = Capped::new(cap);
    fill(&Context::default(), &mut out).unwrap();
    out.into_vec()
}

fn diagnostics(json: &Json, doc: &Document) -> Vec<Diagnostic> {
    list(usize::MAX, |cx, out| json.diagnostics(doc, cx, out))
}

/// The text after the edits that `fill` makes.
fn edited(doc: &Document, fill: impl FnOnce(&Context, &mut Edits<'_>) -> Result<()>) -> String {
    let cx = Context::default();
    let mut edits = Edits::new(&doc.text, &cx.limits);
    fill(&cx, &mut edits).unwrap();
    let mut text = doc.text.to_string();
    edits.into_vec().into_iter().rev().for_each(|edit| text.replace_range(edit.span, &edit.text));
    text
}

/// Random JSONC with few keys, so that some repeat. `space` gives what goes between tokens.
fn random_value(rng: &mut fastrand::Rng, depth: usize, space: &[&str], out: &mut String) {
    let pick = |rng: &mut fastrand::Rng, from: &[&str]| from[rng.usize(..from.len())].to_owned();
    if depth == 0 || rng.usize(..4) == 0 {
        return *out += &pick(
            rng,
            &["1", "-20.5e3", "true", "null", r#""text""#, r#""a, b: [é]\n""#, "\"😀\""],
        );
    }
    let is_object = rng.bool();
    out.push(if is_object { '{' } else { '[' });
    for item in 0..rng.usize(..3 * depth) {
        *out += if item > 0 { "," } else { "" };
        *out += &pick(rng, space);
        if is_object {
            *out += &format!(
                "\"{}{}\":{}",
                pick(rng, &["k", r"\u006b"]),
                rng.usize(..40),
                pick(rng, space)
            );
        }
        random_value(rng, depth - 1, space, out);
        *out += &pick(rng, space);
    }
    out.push(if is_object { '}' } else { ']' });
}
