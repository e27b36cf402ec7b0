//! What the evaluator finds, and the diagnostics that it becomes.

use std::sync::Arc;

use super::words::{KEY_CHARS, quoted};
use crate::lang::{Diagnostic, DiagnosticCode, Severity};
use crate::text::{Span, clip};
use crate::values::Type;

/// Something to tell the user about a place in the document.
#[derive(Clone)]
pub struct Finding {
    pub span: Span,
    /// How many values lie around and at the one that it is about.
    pub depth: usize,
    pub explanation: Arc<Explanation>,
}

#[derive(Clone)]
pub struct Explanation {
    pub(super) kind: Kind,
    pub(super) message: String,
    pub fix: Option<Fix>,
    /// Whether it is a number or a boolean where a string is allowed.
    pub would_fit_as_string: bool,
    /// For a member's value that is not among those listed: its key, its type and its text.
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
    /// The value, in JSON notation, to put in the value's place.
    Value(Box<str>),
    /// A key to add to the object that starts so far into the finding.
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
        format!("Checking against the schema is incomplete, so there may be more faults: {reason}")
    }
}

impl Explanation {
    pub(super) fn new(kind: Kind, message: String) -> Explanation {
        Explanation { kind, message, fix: None, would_fit_as_string: false, member: None }
    }

    /// The message, with any guess at what was meant.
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
    /// Whether it is a deprecation or a likely typo, and so breaks no rule.
    pub fn is_hint(&self) -> bool {
        matches!(self.explanation.kind, Kind::Deprecation | Kind::Typo)
    }

    /// `violations` is the severity that the user wants for those.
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

/// Puts findings in order, and drops those that add nothing to another at the same place.
pub fn deduplicate(found: &mut Vec<Finding>) {
    found.sort_by_key(|finding| (finding.span.start, finding.span.end));
    let mut kept: Vec<Finding> = Vec::with_capacity(found.len());
    for finding in found.drain(..) {
        let mut here = kept.iter().rev().take_while(|other| other.span == finding.span);
        let (kind, message) = (finding.explanation.kind, &finding.explanation.message);
        let is_echo = |other: &Finding| {
            kind == Kind::Typo
                || (kind == Kind::Deprecation && other.explanation.kind == kind)
                || other.explanation.message == *message
        };
        if !here.any(is_echo) {
            kept.push(finding);
        }
    }
    *found = kept;
}
