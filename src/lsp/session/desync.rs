//! What happens when an update is lost, so that the server's text no longer matches the editor's.
//!
//! The document becomes stale, its diagnostics are cleared, and the user is told once. If the client
//! supports it, it is asked to send the full text on the next save, which restores the document.

use serde_json::json;

use super::publish;
use crate::lang::Event;
use crate::limits::Limits;
use crate::lsp::state::{State, lifecycle::Phase};
use crate::rpc::{Envelope, Refusal};
use crate::store::sync::{DID_OPEN, DID_SAVE};
use crate::store::{DesyncReason, Store, UpdateError};
use crate::text::Uri;

/// Handles a message that was dropped. `text_bytes` is the size of the document text in it, if known.
pub fn message_dropped(
    state: &mut State,
    envelope: &Envelope,
    refusal: Refusal,
    text_bytes: Option<usize>,
) {
    if envelope.has_long_uri && envelope.method.as_deref() == Some(DID_OPEN) {
        state.outbox.warn(&DesyncReason::explain_long_uri("it is not analysed"));
    }
    let reason = text_bytes.and_then(|bytes| text_too_large(state, envelope, bytes));
    mark_stale(state, envelope, Some(refusal), &reason.unwrap_or_else(|| refusal.into()));
}

/// Reports a skipped message as a violation of the document limit, if its text is over that limit
/// and the message limit was only derived from it. The user set the document limit, and may not
/// know of the other.
fn text_too_large(state: &State, envelope: &Envelope, bytes: usize) -> Option<DesyncReason> {
    let Limits { max_document_bytes, max_message_bytes, .. } = *state.limits;
    let derived = Limits::default().with_document_bytes(max_document_bytes).max_message_bytes;
    let over =
        state.store.budget().check_size(bytes).err().filter(|_| max_message_bytes == derived)?;
    let mut reason = DesyncReason::from(UpdateError::OverBudget(over));
    if envelope.has_changes {
        reason.why = format!("has new text that {}", reason.why);
    }
    Some(reason)
}

/// Handles a notification whose handler panicked.
pub fn handler_panicked(state: &mut State, envelope: &Envelope) {
    let why = "could not be updated, because of a bug in plimsoll".into();
    let reason = DesyncReason { code: "lsp_internal_error", why, flag: None };
    mark_stale(state, envelope, None, &reason);
}

/// Marks the document of a dropped message as stale, if the message was an update.
fn mark_stale(
    state: &mut State,
    envelope: &Envelope,
    refusal: Option<Refusal>,
    reason: &DesyncReason,
) {
    if state.lifecycle.phase == Phase::Running {
        let stale = state.store.record_dropped_message(envelope, refusal);
        stale.iter().for_each(|uri| announce(state, uri, reason));
    }
}

/// Handles an update that the store refused.
pub fn update_refused(state: &mut State, uri: &Uri, cause: UpdateError, was_in_sync: bool) {
    let reason = DesyncReason::from(cause);
    state.count_refusal(reason.code);
    if was_in_sync {
        log::warn!("{}: {uri} {}", reason.code, reason.why);
        announce(state, uri, &reason);
    }
}

/// Tells the user and the languages that a document has just become stale.
fn announce(state: &mut State, uri: &Uri, reason: &DesyncReason) {
    let action = if state.client.registers_saves { "Save or reopen" } else { "Reopen" };
    state.outbox.warn(&reason.explain(uri, "it is not analysed", action));
    if let Some(stored) = state.store.get(uri) {
        publish::clear(state, &stored.doc.uri.clone());
        publish::ask_to_pull(state);
    }
    state.languages.notice(Event::Stale(uri));
    ask_for_text_on_save(state, uri);
}

/// Asks the client to include a document's text when it next saves it. Clients that sync
/// incrementally never resend the text unless asked.
pub fn ask_for_text_on_save(state: &mut State, uri: &Uri) {
    if !state.client.registers_saves || state.awaiting_save.contains(uri) {
        return;
    }
    if state.awaiting_save.len() == Store::MAX_REFUSED {
        stop_awaiting_save(state, &state.awaiting_save[0].clone());
    }
    state.awaiting_save.push_back(uri.clone());
    // Clients escape globs differently, and `?` matches the character in all of them.
    let name = uri.file_name().replace(['[', ']', '{', '}', '*'], "?");
    let options =
        json!({ "documentSelector": [{ "pattern": format!("**/{name}") }], "includeText": true });
    state.outbox.register(uri.as_str(), DID_SAVE, options);
}

/// Withdraws [`ask_for_text_on_save`], because the text has arrived or the document is closed.
pub fn stop_awaiting_save(state: &mut State, uri: &Uri) {
    let awaited = &mut state.awaiting_save;
    let index = awaited.iter().position(|other| other == uri);
    if let Some(uri) = index.and_then(|index| awaited.remove(index)) {
        // The specification itself has this spelling.
        let params = json!({ "unregisterations": [{ "id": uri, "method": DID_SAVE }] });
        state.outbox.request("client/unregisterCapability", Some(params));
    }
}
