//! A snapshot's diagnostics in the protocol's form, and the request that pulls them.

use lsp_types::{DiagnosticSeverity, DiagnosticTag, NumberOrString};
use serde::Serialize;

use crate::lang::{self, DiagnosticCode, Severity};
use crate::limits::Capped;
use crate::lsp::protocol::convert::{Location, Ranges};
use crate::lsp::request::{HandlerResult, NoParams, Snapshot};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    range: lsp_types::Range,
    severity: DiagnosticSeverity,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<NumberOrString>,
    source: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    related_information: Option<[Related; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<[DiagnosticTag; 1]>,
}

#[derive(Serialize)]
struct Related {
    location: Location,
    message: String,
}

impl Diagnostic {
    pub fn new(found: lang::Diagnostic, snapshot: &Snapshot, ranges: &mut Ranges<'_>) -> Self {
        let range = ranges.range(&found.span);
        let related = found.related.filter(|_| snapshot.client.shows_related);
        let related = related.map(|(span, message)| {
            let location = Location { uri: snapshot.doc.uri.clone(), range: ranges.range(&span) };
            [Related { location, message }]
        });
        Diagnostic {
            range,
            severity: match found.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Information => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            },
            code: found.code.map(|code| match code {
                DiagnosticCode::Number(number) => NumberOrString::Number(number),
                DiagnosticCode::Name(name) => NumberOrString::String(name.into()),
            }),
            source: env!("CARGO_PKG_NAME"),
            message: found.message,
            related_information: related,
            tags: (found.is_deprecated && snapshot.client.tags_deprecated)
                .then_some([DiagnosticTag::DEPRECATED]),
        }
    }
}

pub fn compute(snapshot: &Snapshot) -> HandlerResult<Vec<Diagnostic>> {
    collect(snapshot, |out| snapshot.language.diagnostics(&snapshot.doc, &snapshot.cx, out))
}

/// The diagnostics that `report` finds, within the limit and in the protocol's terms.
pub fn collect(
    snapshot: &Snapshot,
    report: impl FnOnce(&mut Capped<lang::Diagnostic>) -> lang::Result<()>,
) -> HandlerResult<Vec<Diagnostic>> {
    let mut found = Capped::new(snapshot.cx.limits.max_diagnostics);
    report(&mut found)?;
    let mut ranges = snapshot.ranges();
    let found = lang::Diagnostic::say_if_cut(found).into_iter();
    Ok(found.map(|found| Diagnostic::new(found, snapshot, &mut ranges)).collect())
}

#[derive(Default, Serialize)]
#[serde(tag = "kind", rename = "full")]
pub struct FullReport {
    items: Vec<Diagnostic>,
}

pub fn pull(snapshot: &Snapshot, _: NoParams) -> HandlerResult<FullReport> {
    Ok(FullReport { items: compute(snapshot)? })
}
