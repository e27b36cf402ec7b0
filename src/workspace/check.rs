//! Checking a file as it was saved: a language's diagnostics, and what only its bytes show.

use super::names;
use super::schemas::Loader;
use super::source::Charset;
use crate::lang::{Context, Diagnostic, DiagnosticCode, Document, Language, Result, Severity};
use crate::limits::Capped;
use crate::text::{Span, Text};
use crate::{json::Json, schema};

/// How much of a JSON document could be checked.
#[derive(Clone)]
pub enum Coverage {
    Full,
    SyntaxOnly,
    /// The catalog might have given it a schema, and could not be had for this reason.
    Unknown(String),
}

impl Coverage {
    /// That of a document whose schemas `loader` has looked for.
    pub fn of(has_schema: bool, loader: &Loader) -> Self {
        let failure = || loader.catalog_failure().map(|it| Coverage::Unknown(it.message));
        if has_schema { Coverage::Full } else { failure().unwrap_or(Coverage::SyntaxOnly) }
    }
}

/// A document's diagnostics in order, and whether there were more than the limit lets through.
///
/// # Errors
/// If the work is cancelled.
pub fn diagnose(
    language: &dyn Language,
    doc: &Document,
    charset: Charset,
    cx: &Context,
) -> Result<(Vec<Diagnostic>, bool)> {
    let (text, most) = (&doc.text, cx.limits.max_diagnostics.max(1));
    let mut found = Capped::new(most);
    language.diagnostics(doc, cx, &mut found)?;
    let is_cut = found.is_cut();
    let mut found = found.into_vec();
    // An editor needs a warning to strike it through, but it fails no check.
    found.iter_mut().filter(|it| it.is_deprecated).for_each(|it| it.severity = Severity::Hint);
    if text.first_replaced(0..text.len()).is_some() {
        // A fault that starts with such bytes is only their echo.
        found.retain(|it| text.first_replaced(it.span.start..it.span.start + 1).is_none());
        found.extend(undecodable(text, charset).take(most.saturating_add(1)));
        found.sort_by_key(|it| it.span.start);
    } else if *doc.language_id == *names::GWDK {
        let is_broken = found.iter().any(|it| it.severity == Severity::Error);
        if let Some(cause) = is_broken.then(|| lone_returns(text)).flatten() {
            return Ok((vec![cause], false));
        }
    } else if doc.schema.is_some() && Json::default().lacks_value(doc, cx)? {
        // An editor leaves a new, empty file in peace. But output that never came must not pass a schema.
        let message = "Expected a value to check, but the file has none.";
        found.insert(0, error(0..0, "empty_document", message));
    }
    Ok((found, is_cut))
}

fn error(span: Span, code: &'static str, message: &str) -> Diagnostic {
    Diagnostic {
        code: Some(DiagnosticCode::Name(code)),
        ..Diagnostic::new(span, Severity::Error, message)
    }
}

/// An error for the first bytes on each line that could not be decoded.
pub(super) fn undecodable(text: &Text, charset: Charset) -> impl Iterator<Item = Diagnostic> {
    let message = match charset {
        Charset::Utf8 | Charset::Utf8Bom => {
            "This is not UTF-8. The file may be in Windows-1252 or another old encoding: save it as UTF-8."
        }
        Charset::Utf16Le | Charset::Utf16Be => {
            "This is not UTF-16, which the file's byte-order mark announces."
        }
    };
    let from = |start| text.first_replaced(start..text.len());
    let places = std::iter::successors(from(0), move |&at| from(text.line(text.line_of(at)).end));
    let width = char::REPLACEMENT_CHARACTER.len_utf8();
    places.map(move |at| error(at..at + width, "invalid_encoding", message))
}

/// The cause of a `.gwdk` file's faults, if its lines end with CR alone.
pub(super) fn lone_returns(text: &Text) -> Option<Diagnostic> {
    let message = "The lines end with CR alone, which GOWDK does not take for a line ending. \
                   Save the file with LF or CRLF.";
    let end = text.line(0).end;
    (text.line_ending() == Some("\r")).then(|| error(end..end + 1, "lone_carriage_return", message))
}

/// Whether a diagnostic says that a limit or a schema kept something from being checked.
pub fn is_gap(code: DiagnosticCode) -> bool {
    matches!(code, DiagnosticCode::Name(DiagnosticCode::TOO_DEEP | DiagnosticCode::LIMIT))
        || schema::is_unchecked(code)
}

/// A severity as reports name it.
pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Information => "info",
        Severity::Hint => "hint",
    }
}

/// A code as reports name it.
pub fn code_name(code: DiagnosticCode) -> String {
    match code {
        DiagnosticCode::Number(number) => number.to_string(),
        DiagnosticCode::Name(name) => name.into(),
    }
}
