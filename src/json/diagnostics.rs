//! Turns syntax errors into diagnostics, with the same codes as vscode-json-language-server.

use super::settings::Leniency;
use super::syntax::{Container, ErrorClass, Expected, SyntaxErrorKind};
use super::tree::JsonTree;
use crate::lang::{Context, Diagnostic, DiagnosticCode, Findings, Result, Severity};
use crate::text::{Span, clip};

const QUOTED_CHARS: usize = 40;

fn severity(class: ErrorClass, leniency: impl Fn() -> Leniency) -> Option<Severity> {
    match class {
        ErrorClass::Error => Some(Severity::Error),
        ErrorClass::Comment => leniency().comments,
        ErrorClass::TrailingComma => leniency().trailing_commas,
        ErrorClass::DuplicateKey => Some(Severity::Warning),
    }
}

pub fn first_error(tree: &JsonTree, leniency: impl Fn() -> Leniency) -> Option<Diagnostic> {
    let is_error = |&class: &ErrorClass| {
        tree.index.has(class) && severity(class, &leniency) == Some(Severity::Error)
    };
    let firsts = ErrorClass::ALL
        .into_iter()
        .filter(is_error)
        .filter_map(|class| tree.index.errors(&tree.text, class).next());
    let (problem, span) = firsts.min_by_key(|(_, span)| span.start)?;
    Some(describe(tree, problem, span, Severity::Error))
}

pub fn report(
    tree: &JsonTree,
    leniency: impl Fn() -> Leniency,
    cx: &Context,
    found: &mut Findings,
) -> Result<()> {
    for class in ErrorClass::ALL.into_iter().filter(|&class| tree.index.has(class)) {
        let Some(severity) = severity(class, &leniency) else { continue };
        found.add(severity, |out| {
            for (problem, span) in tree.index.errors(&tree.text, class) {
                cx.cancel.check()?;
                // Keys that differ only in undecodable bytes look equal after decoding, but they
                // are not duplicates.
                let is_misread = class == ErrorClass::DuplicateKey
                    && tree.text.first_replaced(span.clone()).is_some();
                if !is_misread && !out.push(describe(tree, problem, span, severity)) {
                    break;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn describe(
    tree: &JsonTree,
    problem: SyntaxErrorKind,
    span: Span,
    severity: Severity,
) -> Diagnostic {
    let text = &tree.text;
    // The parser counts in bytes, so an error may cover only part of a character.
    let end = (span.end..span.end + 4).find(|&end| text.floor(end) >= span.end).unwrap_or(span.end);
    let span = text.floor(span.start)..text.floor(end);
    let written =
        clip(&text.slice(span.start..span.end.min(span.start + 8 * QUOTED_CHARS)), QUOTED_CHARS);
    let (code, message) =
        explain(problem, &written, tree.has_records(), tree.index.parsing().max_depth);
    let related = match problem {
        SyntaxErrorKind::Unclosed(_) | SyntaxErrorKind::WrongBracket(_) => {
            super::unclosed::opener(tree, &span)
                .map(|at| (at, "This is the bracket to close.".into()))
        }
        _ => None,
    };
    Diagnostic { code: Some(code), related, ..Diagnostic::new(span, severity, message) }
}

/// A container's name, its brackets, and the diagnostic code for a missing closing bracket.
fn about(container: Container) -> (&'static str, char, char, i32) {
    match container {
        Container::Array => ("array", '[', ']', 517),
        Container::Object => ("object", '{', '}', 518),
    }
}

fn explain(
    problem: SyntaxErrorKind,
    written: &str,
    lines: bool,
    max_depth: usize,
) -> (DiagnosticCode, String) {
    let (code, message) = match problem {
        SyntaxErrorKind::UnclosedComment => (257, "This comment is not closed: end it with */.".into()),
        SyntaxErrorKind::UnclosedString => (258, "This string has no closing quote.".into()),
        SyntaxErrorKind::UnopenedString => (516, "This string has no opening quote.".into()),
        SyntaxErrorKind::UnescapedQuote => (514, r#"A quote inside a string must be written \"."#.into()),
        SyntaxErrorKind::BadNumber => (259, format!("{written} is not a JSON number, such as 12, -0.5 or 1e9.")),
        SyntaxErrorKind::BadUnicodeEscape => (260, r"\u must be followed by four hexadecimal digits.".into()),
        SyntaxErrorKind::BadEscape => (261, format!(r"{written} is not an escape. A backslash is written \\.")),
        SyntaxErrorKind::ControlCharacter => (262, r"A control character in a string must be an escape, such as \t or \u0000.".into()),
        SyntaxErrorKind::MissingKey => (513, "Expected a key in double quotes before this.".into()),
        SyntaxErrorKind::MissingComma => (514, "Expected a comma before this.".into()),
        SyntaxErrorKind::MissingColon => (515, "Expected a colon after the key.".into()),
        SyntaxErrorKind::MissingValue => (516, "Expected a value.".into()),
        SyntaxErrorKind::BadValue => (516, format!("Expected a value, {}", hint(written))),
        SyntaxErrorKind::UnquotedKey => (528, format!("A key must be in double quotes, {}", found(written))),
        SyntaxErrorKind::Unclosed(container) => {
            let (name, _, close, code) = about(container);
            let place = if lines { " on this line" } else { "" };
            (code, format!("An {name} is not closed: expected {close}{place}."))
        }
        SyntaxErrorKind::WrongBracket(container) => {
            let (name, _, close, code) = about(container);
            (code, format!("Expected {close} to close the {name}, {}", found(written)))
        }
        SyntaxErrorKind::Unopened(container) => {
            let (name, open, ..) = about(container);
            (516, format!("An {name} is not opened: expected {open} before this."))
        }
        SyntaxErrorKind::Stray(Expected::CommaOrClose(container)) if written.starts_with(about(container).2) => {
            (514, format!("This {written} closes the {} too early.", about(container).0))
        }
        SyntaxErrorKind::Stray(wanted) => {
            let (code, wanted) = match wanted {
                Expected::Key => (513, "a key in double quotes".into()),
                Expected::Colon => (515, "a colon".into()),
                Expected::Value => (516, "a value".into()),
                Expected::CommaOrClose(container) => (514, format!("a comma or {}", about(container).2)),
            };
            (code, format!("Expected {wanted}, {}", found(written)))
        }
        SyntaxErrorKind::AfterEnd if lines => (0, "Expected the end of the line, which holds one value.".into()),
        SyntaxErrorKind::AfterEnd if written == "{" || written == "[" => {
            (0, "Expected the end of the file, which holds one value. For a value on each line, name it .jsonl.".into())
        }
        SyntaxErrorKind::AfterEnd => (0, format!("Expected the end of the file, {}", found(written))),
        SyntaxErrorKind::Abandoned => (0, "This file does not look like JSON, so the rest of it is not read.".into()),
        SyntaxErrorKind::TrailingComma => (519, "Trailing comma: no item follows it.".into()),
        SyntaxErrorKind::DuplicateKey => (520, format!("Duplicate key: this object already has {written}.")),
        SyntaxErrorKind::Comment if lines => (521, "Comments are not allowed in JSON Lines.".into()),
        SyntaxErrorKind::Comment => (521, "Comments are not allowed in JSON. If this file's reader takes them, name it .jsonc or set its language to jsonc.".into()),
        SyntaxErrorKind::TooDeep => {
            let message = format!(
                "Nesting goes past the limit of {max_depth} levels here, so the deeper part is not \
                 analysed. To raise the limit, start plimsoll with --max-document-depth."
            );
            return (DiagnosticCode::Name(DiagnosticCode::TOO_DEEP), message);
        }
    };
    (DiagnosticCode::Number(code), message)
}

/// The "but found" part of a message. A character that may be invisible, or may look like another,
/// is named by its code point.
fn found(written: &str) -> String {
    match written.chars().next().filter(|c| !c.is_ascii() && !c.is_alphanumeric()) {
        Some('\u{FFFD}') => "but found bytes that are not UTF-8.".into(),
        Some(c) => format!("but found the character U+{:04X}.", u32::from(c)),
        None => format!("but found {written}"),
    }
}

fn hint(written: &str) -> String {
    match &*written.to_ascii_lowercase() {
        word @ ("true" | "false" | "null") => format!("but found {written}. Write {word}."),
        "none" | "nil" | "undefined" => format!("but found {written}. Write null."),
        "nan" | "infinity" | "-infinity" => format!("but JSON has no {written}."),
        word if word.starts_with('\'') => "but strings take double quotes, not single.".into(),
        _ => found(written),
    }
}
