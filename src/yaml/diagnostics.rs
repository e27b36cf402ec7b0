//! Turns syntax errors into diagnostics, and filters and positions the diagnostics from schemas.

use super::parsed::Parsed;
use super::syntax::{ErrorKind, SyntaxError};
use crate::lang::{Context, Diagnostic, DiagnosticCode, Findings, Result, Severity};
use crate::text::{Span, clip};
use crate::values::SourceMap;

const QUOTED_CHARS: usize = 40;
/// How much of a line is read to look for a comment or a dash.
const LINE_BYTES: usize = 1024;
const SUPPRESSIONS: [&str; 2] = ["yaml-language-server-disable", "plimsoll-disable"];

fn written(parsed: &Parsed, span: &Span) -> String {
    clip(&parsed.text.slice(span.start..span.end.min(span.start + 8 * QUOTED_CHARS)), QUOTED_CHARS)
}

pub fn describe(parsed: &Parsed, SyntaxError { kind, span }: SyntaxError) -> Diagnostic {
    let (code, severity) = match kind {
        ErrorKind::TooDeep => (DiagnosticCode::TOO_DEEP, Severity::Error),
        ErrorKind::NotExpanded => (DiagnosticCode::LIMIT, Severity::Information),
        ErrorKind::FlowMappingForbidden => ("flowMap", Severity::Error),
        ErrorKind::FlowSequenceForbidden => ("flowSeq", Severity::Error),
        ErrorKind::KeyOutOfOrder => ("mapKeyOrder", Severity::Error),
        ErrorKind::Conflict => ("merge-conflict", Severity::Error),
        ErrorKind::NotMergeable => ("merge-key", Severity::Error),
        ErrorKind::UnknownAlias => ("unknown-alias", Severity::Error),
        _ => ("syntax", Severity::Error),
    };
    let max_depth = parsed.analysis.lowered.options.bounds.max_depth;
    let text = match kind {
        // The message gives its code point, so it must not be escaped first.
        ErrorKind::ControlCharacter => parsed.text.slice(span.clone()).into_owned(),
        _ => written(parsed, &span),
    };
    let message = kind.message(&text, max_depth);
    Diagnostic::named(span, severity, code, message)
}

fn duplicate_key(parsed: &Parsed, json: Span) -> Option<Diagnostic> {
    // A duplicate that an alias copies is reported only at the anchor.
    let span = parsed.lookup.origin(json).filter(|origin| origin.alias.is_none())?.span;
    // Keys that differ only in bytes that could not be decoded look equal here, but are not. A
    // duplicate on a line with a syntax error is probably caused by that error.
    if parsed.text.first_replaced(span.clone()).is_some()
        || parsed.lookup.has_error_in(parsed.line_at(span.start))
    {
        return None;
    }
    let message = match span.is_empty() {
        true => "Duplicate key: this mapping already has an empty key.".into(),
        false => format!("Duplicate key: this mapping already has {}.", written(parsed, &span)),
    };
    Some(Diagnostic::named(span, Severity::Error, "duplicate-key", message))
}

pub fn report(
    parsed: &Parsed,
    has_schemas: bool,
    cx: &Context,
    found: &mut Findings,
) -> Result<()> {
    let json = &parsed.analysis.lowered.json;
    // With no schema, an alias that is not expanded leaves nothing unchecked.
    let matters = |error: &SyntaxError| has_schemas || error.kind != ErrorKind::NotExpanded;
    let errors = parsed.lookup.errors().filter(matters).map(|error| Some(describe(parsed, error)));
    let duplicates =
        parsed.analysis.index.duplicate_keys(json).map(|span| duplicate_key(parsed, span));
    found.add(Severity::Error, |out| {
        for diagnostic in errors.chain(duplicates) {
            cx.cancel.check()?;
            if diagnostic.filter(|it| !is_suppressed(parsed, it)).is_some_and(|it| !out.push(it)) {
                break;
            }
        }
        Ok(())
    })
}

/// The text after the first word of a comment that hides the next line's diagnostics.
fn suppressed_words(comment: &str) -> Option<&str> {
    let content = comment.trim_start().strip_prefix('#')?.trim_start();
    let rest = SUPPRESSIONS.iter().find_map(|name| content.strip_prefix(name))?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then_some(rest)
}

/// Whether a comment hides diagnostics on the next line.
pub fn is_suppression(comment: &str) -> bool {
    suppressed_words(comment).is_some()
}

/// Whether a comment on the line above hides a diagnostic. It may list words of the messages to hide.
fn is_suppressed(parsed: &Parsed, diagnostic: &Diagnostic) -> bool {
    let Some(above) = parsed.text.line_of(diagnostic.span.start).checked_sub(1) else {
        return false;
    };
    let span = parsed.text.line(above);
    let line = parsed.text.slice(span.start..span.end.min(span.start + LINE_BYTES));
    let Some(words) = suppressed_words(&line) else { return false };
    if parsed.lookup.is_in_scalar(span.start + line.len() - line.trim_start().len()) {
        return false;
    }
    let words = words.trim().to_lowercase();
    let message = diagnostic.message.to_lowercase();
    let mut listed = words.split(',').map(str::trim).filter(|word| !word.is_empty());
    words.is_empty() || listed.any(|word| message.contains(word))
}

/// A span that an editor can show. A block mapping's start and a value that is left out have no text,
/// and a collection can be pages long, so each is shown by its first line.
pub fn visible(parsed: &Parsed, span: Span) -> Span {
    let line = parsed.line_at(span.start);
    if !span.is_empty() {
        return span.start..span.end.min(line.end);
    }
    let from = line.start.max(span.start.saturating_sub(LINE_BYTES));
    let before = parsed.text.slice(from..span.start);
    let after = parsed.text.slice(span.start..line.end.min(span.start + LINE_BYTES));
    let is_start = after.starts_with(|first: char| !" \t,]}".contains(first));
    let start = match is_start {
        true => before.trim_end().strip_suffix('-').map_or(before.len(), str::len),
        false => before
            .rfind([',', '{', '['])
            .map_or(before.len() - before.trim_start().len(), |at| at + 1),
    };
    let rest = after.split(" #").next().filter(|_| is_start).unwrap_or_default();
    parsed.text.floor(from) + start..span.start + rest.trim_end().len()
}

/// Drops a schema's diagnostic if it only follows from a syntax error or is suppressed.
pub fn revise(parsed: &Parsed, diagnostic: Diagnostic) -> Option<Diagnostic> {
    let follows_from_error = parsed.lookup.has_error_in(parsed.line_at(diagnostic.span.start));
    let span = visible(parsed, diagnostic.span.clone());
    (!follows_from_error && !is_suppressed(parsed, &diagnostic))
        .then_some(Diagnostic { span, ..diagnostic })
}
