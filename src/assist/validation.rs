//! What a document's schemas have to say of it, as diagnostics.

use std::cell::LazyCell;

use crate::lang::{Context, Diagnostic, DiagnosticCode, Result, Severity};
use crate::limits::Capped;
use crate::schema::{Draft, FailureKind, Finding, INCOMPLETE, SchemaChoice, SchemaFile, Schemas};
use crate::text::{Span, clip};
use crate::values::{Tree, Type, Value};

/// How the user wants documents checked against schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValidationSettings {
    /// The severity of a violation, unless those are ignored.
    pub violations: Option<Severity>,
    /// The same for a schema that does not load.
    pub loading: Option<Severity>,
    /// Whether `format` is checked. By default the schema's draft decides.
    pub asserts_formats: Option<bool>,
}

/// A document's own `$schema`, and where that is written.
pub fn declared_schema(tree: &Tree) -> Option<(String, Span)> {
    let value = tree.root_member("$schema").filter(|_| !tree.has_records())?.value;
    (value.kind() == Type::String).then(|| (value.content().into_owned(), value.token_span()))
}

/// Calls `find` with `choice`, or with the document's own `$schema` if that is automatic.
pub fn with_choice<T>(
    tree: &Tree,
    choice: SchemaChoice<'_>,
    find: impl FnOnce(SchemaChoice<'_>) -> T,
) -> T {
    match (choice == SchemaChoice::Automatic).then(|| declared_schema(tree)).flatten() {
        Some((url, _)) if !url.is_empty() => find(SchemaChoice::Declared(&url)),
        _ => find(choice),
    }
}

/// Adds the schemas that did not load, and the violations of the others.
pub fn validate(
    tree: &Tree,
    schemas: &Schemas,
    settings: ValidationSettings,
    cx: &Context,
    out: &mut Capped<Diagnostic>,
) -> Result<()> {
    // What concerns the whole document is reported at its `$schema`, or else at its first value.
    let whole = LazyCell::new(|| {
        let first = || Some(tree.items(None).next()?.value.token_span());
        declared_schema(tree).map(|(_, span)| span).or_else(first).unwrap_or_default()
    });
    let coded = |span: Option<Span>, code, severity, message: &str| Diagnostic {
        code: Some(code),
        ..Diagnostic::new(span.unwrap_or_else(|| whole.clone()), severity, message)
    };
    let failures = schemas.failures().iter().filter(|failure| failure.kind != FailureKind::Pending);
    out.extend(failures.filter_map(|failure| {
        let code = DiagnosticCode::Number(failure.kind as i32);
        Some(coded(None, code, settings.loading?, &failure.message))
    }));
    let Some(severity) = settings.violations.filter(|_| schemas.has_roots()) else { return Ok(()) };
    let mut outcome = schemas.check(tree, settings.asserts_formats, out.room(), cx)?;
    if let Some((span, reason)) = outcome.skipped {
        out.push(coded(span, INCOMPLETE, severity, &reason.message()));
    }
    outcome.found.sort_by_key(Finding::is_hint);
    out.extend(outcome.found.iter().map(|finding| finding.diagnostic(severity)));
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
