//! No schema and document together panic or outgrow their memory, and the answers after an edit, in
//! tiny blocks, are those of a fresh check.
//!
//! After a setting the input is a schema, a document and what is typed into that. The byte 2
//! separates them, and a byte from 0x80 on stands for a keyword.

#![no_main]

use std::sync::Arc;

use plimsoll::json::{Json, parse_schema};
use plimsoll::lang::{Context, Diagnostic, Document, Language};
use plimsoll::limits::{Capped, Limits};
use plimsoll::schema::{FileRequest, INCOMPLETE, Schemas};
use plimsoll::text::{ChangeSet, Splice, Uri};
use plimsoll_fuzz::within;

const KEYWORDS: &str = "$schema $id $ref $defs $anchor $dynamicAnchor $dynamicRef $recursiveAnchor \
    $recursiveRef $vocabulary type enum const minimum maximum exclusiveMinimum multipleOf minLength \
    maxLength pattern format minItems maxItems uniqueItems minProperties required dependentRequired \
    allOf anyOf oneOf not if then else items prefixItems additionalItems contains minContains \
    properties patternProperties additionalProperties propertyNames dependencies unevaluatedItems \
    unevaluatedProperties deprecated errorMessage default a name names";
const CAP: usize = 10_000;

fn spell(bytes: &[u8]) -> String {
    let keywords: Vec<&str> = KEYWORDS.split(' ').collect();
    let spell =
        |&byte: &u8| match byte.checked_sub(0x80).and_then(|at| keywords.get(usize::from(at))) {
            Some(keyword) => format!("\"{keyword}\":"),
            None => char::from(byte).into(),
        };
    bytes.iter().map(spell).collect()
}

fn diagnostics(json: &Json, doc: &Document, cx: &Context) -> Vec<Diagnostic> {
    let mut found = Capped::new(CAP);
    json.diagnostics(doc, cx, &mut found).unwrap();
    found.into_vec()
}

fn run(knob: u8, schema: &str, text: &str, typed: &str) {
    let limits = Limits { max_schema_steps: 1, max_document_depth: 64, ..Limits::default() };
    let cx = Context { limits: limits.into(), ..Context::default() };
    // Every reference leads to the same text.
    let file = |wanted: &FileRequest| Ok(Arc::new(parse_schema(wanted.uri.clone(), schema.into())));
    let mut budget = 8_usize;
    let fetch = |wanted: &[FileRequest]| {
        budget = budget.saturating_sub(wanted.len());
        wanted.iter().take(budget).map(file).collect()
    };
    let schemas = Arc::new(
        Schemas::compile(&[Uri::new("file:///s.json")], fetch, parse_schema, &cx).unwrap(),
    );
    let tiny = Json::with_block_bytes(usize::from(knob % 32)).with_source(schemas.clone());
    let uri = Uri::new(if knob & 32 == 0 { "file:///a.json" } else { "file:///a.jsonl" });

    let first = Document::new(uri.clone(), "json", text.into());
    diagnostics(&tiny, &first, &cx);
    let start = first.text.floor(text.len() * usize::from(knob) / 255);
    let text = [&text[..start], typed, &text[start..]].concat();
    let changes = ChangeSet::from_iter([Splice { start, removed: 0, inserted: typed.len() }]);
    let doc = first.edited(text.as_str().into(), &changes);
    let kept = diagnostics(&tiny, &doc, &cx);
    let fresh =
        diagnostics(&Json::new(schemas), &Document::new(uri, "json", doc.text.clone()), &cx);
    // What was kept costs no fuel, so one may run out where the other does not.
    if !kept.iter().chain(&fresh).any(|one| one.code == Some(INCOMPLETE)) {
        assert_eq!(kept, fresh);
    }
    assert!(kept.iter().all(|one| text.get(one.span.clone()).is_some()));

    let mut fixes = Capped::new(CAP);
    tiny.actions(&doc, 0..text.len(), &cx, &mut fixes).unwrap();
    let edits = fixes.items().iter().flat_map(|fix| fix.edits.iter().flatten());
    edits.for_each(|edit| assert!(text.get(edit.span.clone()).is_some()));
    tiny.completions(&doc, start, &cx, &mut Capped::new(CAP)).unwrap();
    tiny.hover(&doc, start, &cx).unwrap();
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&knob, rest)) = input.split_first() else { return };
    let mut parts = rest.splitn(3, |&byte| byte == 2).map(spell);
    let [schema, text, typed] = [(); 3].map(|()| parts.next().unwrap_or_default());
    within(256 << 20, || run(knob, &schema, &text, &typed));
});
