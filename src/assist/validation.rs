//! Validates a document against its schemas, and reports the results as diagnostics.

use foldhash::HashSet;

use super::findings::locate;
use super::format::ParsedDocument;
use super::settings::ValidationSettings;
use crate::lang::{Context, Diagnostic, DiagnosticCode, Result, Severity};
use crate::limits::Capped;
use crate::schema::{Draft, FailureKind, INCOMPLETE, SchemaFile, Schemas};
use crate::text::{Span, clip};
use crate::values::{Tree, Type, Value};

/// A document's own `$schema`, and where that is written.
pub fn declared_schema(tree: &Tree) -> Option<(String, Span)> {
    let value = tree.root_member("$schema").filter(|_| !tree.has_records())?.value;
    (value.kind() == Type::String).then(|| (value.content().into_owned(), value.token_span()))
}

/// Adds diagnostics for the schemas that failed to load, and for the violations of the others.
pub fn validate(
    parsed: &dyn ParsedDocument,
    schemas: &Schemas,
    settings: ValidationSettings,
    cx: &Context,
    out: &mut Capped<Diagnostic>,
) -> Result<()> {
    let tree = parsed.tree();
    // A problem with a whole set of schemas is reported where the set is chosen, or else at the
    // first value.
    let whole = |index: usize| {
        let first = || Some(tree.items(None).next()?.value.token_span());
        let in_tree = || tree.place(declared_schema(tree).map(|(_, span)| span).or_else(first)?);
        parsed.declaration(index).or_else(in_tree).unwrap_or_default()
    };
    let coded = |span, code, severity, message: &str| {
        parsed.revise(Diagnostic { code: Some(code), ..Diagnostic::new(span, severity, message) })
    };
    let mut reported = HashSet::default();
    for (index, set) in [(0, schemas)].into_iter().chain(schemas.parts()) {
        let failures = set.failures().iter().filter(|failure| failure.kind != FailureKind::Pending);
        out.extend(failures.filter(|&failure| reported.insert(failure)).filter_map(|failure| {
            let code = DiagnosticCode::Number(failure.kind as i32);
            coded(whole(index), code, settings.loading?, &failure.message)
        }));
    }
    let Some(severity) = settings.violations.filter(|_| schemas.has_roots()) else { return Ok(()) };
    let outcome = schemas.check(tree, settings.asserts_formats, out.room(), cx)?;
    if let Some((span, reason)) = outcome.skipped {
        let span = span.and_then(|span| tree.place(span)).unwrap_or_else(|| whole(0));
        out.extend(coded(span, INCOMPLETE, severity, &reason.message()));
    }
    let mut found = locate(tree, outcome.found);
    found.sort_by_key(|located| located.finding.is_hint());
    out.extend(found.iter().filter_map(|located| parsed.revise(located.diagnostic(severity))));
    if outcome.is_cut {
        out.cut();
    }
    Ok(())
}

/// If the document is itself a schema, adds its references to parts of it that do not exist. No
/// meta-schema can express that check.
pub fn check_references(
    tree: &Tree,
    as_schema: impl FnOnce() -> Option<SchemaFile>,
    severity: Severity,
    out: &mut Capped<Diagnostic>,
) {
    let is_schema = declared_schema(tree).is_some_and(|(url, _)| Draft::named(&url).is_some());
    let Some(file) = is_schema.then(as_schema).flatten().filter(SchemaFile::is_valid) else {
        return;
    };
    out.extend(file.dangling_references().map(|reference: Value<'_>| {
        let written = clip(reference.as_str().unwrap_or_default(), 200);
        let message = format!("The reference {written} leads to no schema.");
        Diagnostic::new(reference.span(), severity, message)
    }));
}
