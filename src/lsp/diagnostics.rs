//! Diagnostics, pulled if the client can be asked to pull again, and pushed if not. Only the newest are computed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use lsp_types::{DiagnosticSeverity, DiagnosticTag, NumberOrString};
use serde::Serialize;

use super::convert::{Location, Ranges};
use super::jobs::Purpose;
use super::lifecycle::Phase;
use super::snapshot::{Handled, NoParams, Snapshot};
use super::state::State;
use crate::lang::{self, DiagnosticCode, Severity};
use crate::limits::Capped;
use crate::rpc::{Outgoing, ResponseError};
use crate::text::Uri;

const PUBLISH: &str = "textDocument/publishDiagnostics";

/// The open documents whose pushed diagnostics are out of date.
#[derive(Default)]
pub struct Due {
    documents: BTreeSet<Uri>,
    /// How many messages have been let go first.
    delayed: usize,
    /// A hash of what was last pushed for each open document, until its text changes.
    pushed: HashMap<Uri, u64>,
}

impl Due {
    /// Waiting messages go first, since they may be further edits, but only this many.
    const MAX_DELAY: usize = 256;

    pub fn is_empty(&self) -> bool {
        self.documents.is_empty()
    }
}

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
        let related =
            found.related.filter(|_| snapshot.client.shows_related).map(|(span, message)| {
                let location =
                    Location { uri: snapshot.doc.uri.clone(), range: ranges.range(&span) };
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

pub fn compute(snapshot: &Snapshot) -> Handled<Vec<Diagnostic>> {
    let mut found = Capped::new(snapshot.cx.limits.max_diagnostics);
    snapshot.language.diagnostics(&snapshot.doc, &snapshot.cx, &mut found)?;
    let mut ranges = snapshot.ranges();
    let found = lang::Diagnostic::say_if_cut(found).into_iter();
    Ok(found.map(|found| Diagnostic::new(found, snapshot, &mut ranges)).collect())
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "full")]
pub struct Report {
    items: Vec<Diagnostic>,
}

pub fn pull(snapshot: &Snapshot, _: NoParams) -> Handled<Report> {
    Ok(Report { items: compute(snapshot)? })
}

pub fn no_report() -> Report {
    Report { items: Vec::new() }
}

#[derive(Serialize)]
struct Published<'a> {
    uri: &'a Uri,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<i64>,
    diagnostics: Vec<Diagnostic>,
}

/// Notes that a document has new text. Its diagnostics are pushed even if they are the same.
pub fn schedule(state: &mut State, uri: &Uri) {
    state.due.pushed.remove(uri);
    redo(state, uri);
}

fn redo(state: &mut State, uri: &Uri) {
    if !state.client.pulls_diagnostics {
        state.jobs.cancel(&Purpose::Publish(uri.clone()));
        state.due.documents.insert(uri.clone());
    }
}

/// Pushes a document's diagnostics, unless the client has just these already.
pub fn publish(state: &mut State, uri: Uri, message: Outgoing, hash: u64) {
    if state.due.pushed.insert(uri, hash) != Some(hash) {
        state.outbox.send(message);
    }
}

/// Takes away a document's pushed diagnostics, now and in progress.
pub fn clear(state: &mut State, uri: &Uri) {
    if !state.client.pulls_diagnostics {
        state.jobs.cancel(&Purpose::Publish(uri.clone()));
        state.due.documents.remove(uri);
        state.due.pushed.remove(uri);
        state.outbox.notify(PUBLISH, Published { uri, version: None, diagnostics: Vec::new() });
    }
}

/// Asks a client that pulls to do so again, when the cause is not one that it knows of.
pub fn ask_to_pull(state: &mut State) {
    if state.client.pulls_diagnostics {
        state.outbox.request("workspace/diagnostic/refresh", None::<()>);
    }
}

/// Renews the diagnostics of the languages that asked for it.
pub fn refresh(state: &mut State) {
    let asked = state.languages.take_refreshes();
    let is_asked = |language| asked.iter().any(|asked| Arc::ptr_eq(asked, language));
    let affected =
        state.store.iter().filter(|held| state.languages.of(&held.doc).is_some_and(is_asked));
    let uris: Vec<_> = affected.map(|held| held.doc.uri.clone()).collect();
    if !uris.is_empty() && state.lifecycle.phase == Phase::Running {
        uris.iter().for_each(|uri| redo(state, uri));
        ask_to_pull(state);
    }
}

pub fn start_due(state: &mut State, has_input: bool) {
    if has_input && !state.due.is_empty() && state.due.delayed < Due::MAX_DELAY {
        state.due.delayed += 1;
        return;
    }
    state.due.delayed = 0;
    while !state.due.is_empty() && state.jobs.has_room(state.store.budget().bytes()) {
        let Some(uri) = state.due.documents.pop_first() else { break };
        let Some(snapshot) = Snapshot::current(state, &uri) else { continue };
        snapshot.spawn(state, Purpose::Publish(uri), |snapshot| {
            let Snapshot { doc, version, cx, .. } = snapshot;
            let params =
                Published { uri: &doc.uri, version: *version, diagnostics: compute(snapshot)? };
            Outgoing::call(None, PUBLISH, Some(params), cx.limits.max_reply_bytes)
        });
    }
}

/// Shows why a document's diagnostics could not be sent, so that it does not look clean.
pub fn publish_failure(state: &mut State, uri: &Uri, error: &ResponseError) {
    let Some(snapshot) = Snapshot::current(state, uri) else { return };
    state.due.pushed.remove(uri);
    error.refusal_code().into_iter().for_each(|code| state.refusals.count(code));
    let message = format!("This file's problems cannot be shown. {}", error.message);
    let failure = lang::Diagnostic::new(0..0, Severity::Warning, message);
    let diagnostics = vec![Diagnostic::new(failure, &snapshot, &mut snapshot.ranges())];
    state.outbox.notify(
        PUBLISH,
        Published { uri: &snapshot.doc.uri, version: snapshot.version, diagnostics },
    );
}
