//! What the evaluator finds, as diagnostics and the fixes for them.

mod accepted;
mod fixes;
mod wording;

use std::cell::LazyCell;
use std::sync::Arc;

pub use self::wording::{Breach, Subject};
use super::draft::Draft;
use super::walk::Gap;
use super::{FailureKind, INCOMPLETE, SchemaFile, Schemas, Value};
use crate::json::syntax::Type;
use crate::json::tree::Tree;
use crate::lang::{Context, Diagnostic, DiagnosticCode, Result, Severity};
use crate::limits::Capped;
use crate::text::{Span, Uri, clip};

/// Something to tell the user about a place in the document.
#[derive(Clone)]
pub struct Finding {
    pub span: Span,
    /// How many values lie around and at the one that it is about.
    pub depth: usize,
    pub note: Arc<Note>,
}

#[derive(Clone)]
pub struct Note {
    kind: Kind,
    message: String,
    pub fix: Option<Fix>,
    /// For a member's value that is not among those listed: its key, its type and its text.
    member: Option<(Box<str>, Type, Box<str>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Fault,
    Unlisted,
    Deprecation,
    Slip,
}

#[derive(Clone)]
pub enum Fix {
    Key {
        written: Box<str>,
        meant: Box<str>,
    },
    /// The JSON to put in the value's place.
    Value(Box<str>),
    /// A key to add to the object that starts so far into the finding.
    Add {
        key: Box<str>,
        offset: usize,
    },
}

/// The user's wishes for checking against schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strictness {
    /// The severity of a fault in the document, unless those are ignored.
    pub faults: Option<Severity>,
    /// The same for a schema that does not load.
    pub loading: Option<Severity>,
    /// Whether `format` is checked. By default the schema's draft decides.
    pub asserts_formats: Option<bool>,
}

impl Finding {
    fn diagnostic(&self, faults: Severity) -> Diagnostic {
        let (severity, code) = match self.note.kind {
            Kind::Fault => (faults, None),
            Kind::Unlisted => (faults, Some(1)),
            Kind::Deprecation => (Severity::Warning, Some(2)),
            Kind::Slip => (Severity::Hint, None),
        };
        Diagnostic {
            code: code.map(DiagnosticCode::Number),
            is_deprecated: self.note.kind == Kind::Deprecation,
            ..Diagnostic::new(self.span.clone(), severity, self.note.text())
        }
    }
}

/// Puts findings in order, and drops those that add nothing to another at the same place.
fn tidy(found: &mut Vec<Finding>) {
    found.sort_by_key(|finding| (finding.span.start, finding.span.end));
    let mut kept: Vec<Finding> = Vec::with_capacity(found.len());
    for finding in found.drain(..) {
        let mut here = kept.iter().rev().take_while(|other| other.span == finding.span);
        let (kind, message) = (finding.note.kind, &finding.note.message);
        let is_echo = |other: &Finding| {
            kind == Kind::Slip
                || (kind == Kind::Deprecation && other.note.kind == kind)
                || other.note.message == *message
        };
        if !here.any(is_echo) {
            kept.push(finding);
        }
    }
    *found = kept;
}

impl Schemas {
    /// Adds what these schemas have to say of a document.
    pub(crate) fn report(
        &self,
        tree: &Tree<'_>,
        uri: &Uri,
        strictness: Strictness,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        let home = LazyCell::new(|| super::home(tree));
        let at_home = |code, severity, message: &str| Diagnostic {
            code: Some(code),
            ..Diagnostic::new(home.clone(), severity, message)
        };
        let failures = self.failures.iter().filter(|failure| failure.kind != FailureKind::Pending);
        out.extend(failures.filter_map(|failure| {
            Some(at_home(
                DiagnosticCode::Number(failure.kind as i32),
                strictness.loading?,
                &failure.message,
            ))
        }));
        let Some(severity) = strictness.faults.filter(|_| self.roots().next().is_some()) else {
            return Ok(());
        };
        out.extend(dangling_references(tree, uri, severity, cx));
        let mut outcome =
            self.check(tree, strictness.asserts_formats, search_room(out.room()), cx)?;
        if let Some((span, gap)) = outcome.gap {
            let diagnostic = at_home(INCOMPLETE, severity, &explain_gap(gap));
            out.push(Diagnostic { span: span.unwrap_or(diagnostic.span.clone()), ..diagnostic });
        }
        tidy(&mut outcome.found);
        outcome
            .found
            .sort_by_key(|finding| matches!(finding.note.kind, Kind::Deprecation | Kind::Slip));
        out.extend(outcome.found.iter().map(|finding| finding.diagnostic(severity)));
        if outcome.is_cut {
            out.cut();
        }
        Ok(())
    }

    /// What the root schemas say of `allowComments` or `allowTrailingCommas`, if anything.
    pub(crate) fn allows(&self, liberty: &str) -> Option<bool> {
        let rules = self.roots.iter().flat_map(|&root| self.conjuncts(root).take(MAX_ROOT_PARTS));
        rules.filter_map(|id| self.schema(id)?.get(liberty).and_then(Value::as_bool)).max()
    }
}

/// If the document is itself a schema, its references to parts of it that do not exist. No
/// meta-schema can express that check.
fn dangling_references(
    tree: &Tree<'_>,
    uri: &Uri,
    severity: Severity,
    cx: &Context,
) -> Vec<Diagnostic> {
    let is_schema = super::declared(tree).is_some_and(|(url, _)| Draft::named(&url).is_some());
    if !is_schema || tree.text.len() > cx.limits.max_schema_bytes {
        return Vec::new();
    }
    let file = SchemaFile::parse(uri.clone(), tree.text.clone());
    let diagnostic = |reference: Value<'_>| {
        let written = clip(reference.as_str().unwrap_or_default(), 200);
        let message = format!("The reference {written} leads to no schema.");
        Diagnostic::new(reference.span(), severity, message)
    };
    let dangling = file.dangling_references().filter(|_| file.is_sound());
    dangling.take(cx.limits.max_diagnostics.saturating_add(1)).map(diagnostic).collect()
}

/// How many of the schemas that a root brings in are asked what liberties it allows.
const MAX_ROOT_PARTS: usize = 64;

/// How many findings to look for, to fill `room` once those that repeat have been dropped.
fn search_room(room: usize) -> usize {
    room.saturating_add(room / 4)
}

fn explain_gap(gap: Gap) -> String {
    let remedy = "To raise the limit, start plimsoll with --max-schema-steps.";
    let reason = match gap {
        Gap::Fuel => format!("it takes too many steps. {remedy}"),
        Gap::Pattern => {
            "matching a pattern here takes too many steps. Simplify the pattern.".into()
        }
        Gap::Nesting => "the document or the schema nests too deeply here.".into(),
    };
    format!("Checking against the schema is incomplete, so there may be more faults: {reason}")
}
