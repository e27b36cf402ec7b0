//! The evaluator's findings, and their conversion to diagnostics.

use std::sync::Arc;

use super::words::{KEY_CHARS, quoted};
use crate::lang::{Diagnostic, DiagnosticCode, Severity};
use crate::text::{Span, clip};
use crate::values::Type;

/// A violation or a hint at a span of the document.
#[derive(Clone)]
pub struct Finding {
    pub span: Span,
    /// The nesting depth of the value that the finding is about. A root value has depth 1.
    pub depth: usize,
    pub explanation: Arc<Explanation>,
}

#[derive(Clone)]
pub struct Explanation {
    pub(super) kind: Kind,
    pub(super) message: String,
    pub fix: Option<Fix>,
    /// Whether the value is a number or a boolean in a position that allows a string.
    pub would_fit_as_string: bool,
    /// The key, type and content of a member's value that is not among the listed values. They are
    /// kept so that `widened` can rebuild the message.
    pub(super) member: Option<(Box<str>, Type, Box<str>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Violation,
    Unlisted,
    Deprecation,
    Typo,
}

#[derive(Clone)]
pub enum Fix {
    Key {
        written: Box<str>,
        meant: Box<str>,
    },
    /// Replaces the value with this one, which is in JSON notation.
    Value(Box<str>),
    /// Adds a key to the object that starts `offset` bytes into the finding's span.
    Add {
        key: Box<str>,
        offset: usize,
    },
}

/// Why a value was not fully checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipReason {
    Fuel,
    Pattern,
    Nesting,
}

impl SkipReason {
    pub fn message(self) -> String {
        let reason = match self {
            SkipReason::Fuel => {
                "it takes too many steps. To raise the limit, start plimsoll with --max-schema-steps."
            }
            SkipReason::Pattern => {
                "matching a pattern here takes too many steps. Simplify the pattern."
            }
            SkipReason::Nesting => "the document or the schema nests too deeply here.",
        };
        format!("Checking against the schema is incomplete, so there may be more errors: {reason}")
    }
}

impl Explanation {
    pub(super) fn new(kind: Kind, message: String) -> Explanation {
        Explanation { kind, message, fix: None, would_fit_as_string: false, member: None }
    }

    /// The message, followed by the suggestion if there is one.
    pub(super) fn text(&self) -> String {
        match &self.fix {
            Some(Fix::Key { meant, .. }) => {
                format!("{} Did you mean {}?", self.message, quoted(meant))
            }
            Some(Fix::Value(json)) => {
                format!("{} Did you mean {}?", self.message, clip(json, KEY_CHARS))
            }
            _ => self.message.clone(),
        }
    }

    pub fn with_fix(&self, fix: Fix) -> Explanation {
        Explanation { fix: Some(fix), ..self.clone() }
    }

    pub fn without_fix(&self) -> Explanation {
        Explanation { fix: None, ..self.clone() }
    }
}

impl Finding {
    /// Whether this is a deprecation or a likely typo, and not a violation.
    pub fn is_hint(&self) -> bool {
        matches!(self.explanation.kind, Kind::Deprecation | Kind::Typo)
    }

    /// Converts the finding to a diagnostic. `violations` is the severity that the user has
    /// configured for violations.
    pub fn diagnostic(&self, violations: Severity) -> Diagnostic {
        let (severity, code) = match self.explanation.kind {
            Kind::Violation => (violations, None),
            Kind::Unlisted => (violations, Some(1)),
            Kind::Deprecation => (Severity::Warning, Some(2)),
            Kind::Typo => (Severity::Hint, None),
        };
        Diagnostic {
            code: code.map(DiagnosticCode::Number),
            is_deprecated: self.explanation.kind == Kind::Deprecation,
            ..Diagnostic::new(self.span.clone(), severity, self.explanation.text())
        }
    }
}

/// Sorts findings by position, and drops those that add nothing to an earlier one with the same
/// span: a repeated message, a second deprecation, or a typo hint.
pub fn deduplicate(found: &mut Vec<Finding>) {
    found.sort_by_key(|finding| (finding.span.start, finding.span.end));
    let mut kept: Vec<Finding> = Vec::with_capacity(found.len());
    for finding in found.drain(..) {
        let mut here = kept.iter().rev().take_while(|other| other.span == finding.span);
        let (kind, message) = (finding.explanation.kind, &finding.explanation.message);
        let is_repeated = |other: &Finding| {
            kind == Kind::Typo
                || (kind == Kind::Deprecation && other.explanation.kind == kind)
                || other.explanation.message == *message
        };
        if !here.any(is_repeated) {
            kept.push(finding);
        }
    }
    *found = kept;
}
