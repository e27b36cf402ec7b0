//! Keeping the client's diagnostics up to date.
//!
//! A client that pulls diagnostics is asked to pull again when something other than its own edit
//! changes them. Any other client gets them pushed. A newer edit cancels the push in progress, so
//! only the newest diagnostics are computed.

use std::sync::Arc;

use serde::Serialize;

use crate::lang::{self, Severity};
use crate::lsp::features::diagnostics::{Diagnostic, compute};
use crate::lsp::request::Snapshot;
use crate::lsp::state::{State, jobs::JobKey, lifecycle::Phase};
use crate::rpc::{Outgoing, ResponseError};
use crate::text::Uri;

const PUBLISH: &str = "textDocument/publishDiagnostics";
/// Queued input is handled before diagnostics start, because it may hold further edits. This is the
/// most messages that can go first.
const MAX_DELAY: usize = 256;

#[derive(Serialize)]
struct PublishParams<'a> {
    uri: &'a Uri,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<i64>,
    diagnostics: Vec<Diagnostic>,
}

/// Notes that a document has new text. Its diagnostics are pushed even if they are the same.
pub fn schedule(state: &mut State, uri: &Uri) {
    state.diagnostics.hashes.remove(uri);
    mark_outdated(state, uri);
}

fn mark_outdated(state: &mut State, uri: &Uri) {
    if !state.client.pulls_diagnostics {
        state.jobs.cancel(&JobKey::Publish(uri.clone()));
        state.diagnostics.outdated.insert(uri.clone());
    }
}

/// Pushes a document's diagnostics, unless they are the same as the last ones pushed.
pub fn send(state: &mut State, uri: Uri, message: Outgoing, hash: u64) {
    if state.diagnostics.hashes.insert(uri, hash) != Some(hash) {
        state.outbox.send(message);
    }
}

/// Clears a document's pushed diagnostics, and cancels any that are being computed.
pub fn clear(state: &mut State, uri: &Uri) {
    if !state.client.pulls_diagnostics {
        state.jobs.cancel(&JobKey::Publish(uri.clone()));
        state.diagnostics.outdated.remove(uri);
        state.diagnostics.hashes.remove(uri);
        state.outbox.notify(PUBLISH, PublishParams { uri, version: None, diagnostics: Vec::new() });
    }
}

/// Asks a client that pulls diagnostics to pull again, after a change that it does not know of.
pub fn ask_to_pull(state: &mut State) {
    if state.client.pulls_diagnostics {
        state.outbox.request("workspace/diagnostic/refresh", None::<()>);
    }
}

/// Refreshes the diagnostics of the languages that asked for it.
pub fn refresh(state: &mut State) {
    let asked = state.languages.take_refreshes();
    let is_asked = |language| asked.iter().any(|asked| Arc::ptr_eq(asked, language));
    let affected =
        state.store.iter().filter(|stored| state.languages.of(&stored.doc).is_some_and(is_asked));
    let uris: Vec<_> = affected.map(|stored| stored.doc.uri.clone()).collect();
    if !uris.is_empty() && state.lifecycle.phase == Phase::Running {
        uris.iter().for_each(|uri| mark_outdated(state, uri));
        ask_to_pull(state);
    }
}

/// Starts a job for each outdated document, as far as there is room.
pub fn start_jobs(state: &mut State, has_input: bool) {
    if has_input && state.diagnostics.delayed < MAX_DELAY {
        state.diagnostics.delayed += 1;
        return;
    }
    state.diagnostics.delayed = 0;
    while state.jobs.has_room(state.store.budget().bytes()) {
        let Some(uri) = state.diagnostics.outdated.pop_first() else { break };
        let Some(snapshot) = Snapshot::current(state, &uri) else { continue };
        snapshot.spawn(state, JobKey::Publish(uri), |snapshot| {
            let Snapshot { doc, version, cx, .. } = snapshot;
            let params =
                PublishParams { uri: &doc.uri, version: *version, diagnostics: compute(snapshot)? };
            Outgoing::call(None, PUBLISH, Some(params), cx.limits.max_reply_bytes)
        });
    }
}

/// Shows why a document's diagnostics could not be sent, so that it does not look clean.
pub fn send_failure(state: &mut State, uri: &Uri, error: &ResponseError) {
    let Some(snapshot) = Snapshot::current(state, uri) else { return };
    state.diagnostics.hashes.remove(uri);
    error.refusal_code().into_iter().for_each(|code| state.count_refusal(code));
    let message = format!("This file's problems cannot be shown. {}", error.message);
    let failure = lang::Diagnostic::new(0..0, Severity::Warning, message);
    let diagnostics = vec![Diagnostic::new(failure, &snapshot, &mut snapshot.ranges())];
    let params = PublishParams { uri: &snapshot.doc.uri, version: snapshot.version, diagnostics };
    state.outbox.notify(PUBLISH, params);
}
