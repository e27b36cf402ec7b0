//! What follows a refusal: the count, the reply, the stale document, and the word to the user.

use std::collections::{BTreeMap, VecDeque};

use serde_json::json;

use super::lifecycle::Phase;
use super::state::State;
use super::{diagnostics, dispatch};
use crate::lang::Event;
use crate::limits::Limits;
use crate::rpc::{Envelope, Refusal};
use crate::store::sync::{DID_OPEN, DID_SAVE};
use crate::store::{Cause, Loss, Store};
use crate::text::Uri;

#[derive(Default)]
pub struct Refusals {
    pub counts: BTreeMap<String, u64>,
    /// The documents whose text the client has been asked to send on their next save.
    awaited: VecDeque<Uri>,
}

impl Refusals {
    pub fn count(&mut self, code: &str) {
        *self.counts.entry(code.into()).or_default() += 1;
    }
}

/// Deals with a message that was dropped, which held a document's text of `text_bytes` if that is known.
pub fn message(
    state: &mut State,
    envelope: &Envelope,
    refusal: Refusal,
    text_bytes: Option<usize>,
) {
    let method = envelope.method.as_deref();
    log::warn!("{}: a message {refusal}", refusal.code());
    // Broken JSON may have lost its id, so only a method that never has one marks a notification.
    let is_notification = envelope.is_notification()
        && (refusal != Refusal::NotJson
            || method
                .is_some_and(|it| it.starts_with("$/") || dispatch::notification(it).is_some()));
    // An error with the id of one of our requests would pass for the answer to one of the client's.
    let is_ours = refusal == Refusal::NotRpc
        && envelope.answered_id().is_some_and(|id| state.outbox.has_issued(id));
    let is_response = envelope.is_response() || is_ours;
    if is_response {
        let reason = format!("the editor's reply {refusal}");
        dispatch::response(state, envelope.id.as_ref(), Err(reason));
    }
    if is_notification || is_response {
        state.refusals.count(refusal.code());
    } else {
        dispatch::fail(state, envelope.id.as_ref(), &refusal.into());
    }
    if envelope.has_long_uri && method == Some(DID_OPEN) {
        state.outbox.warn(&Loss::explain_long_uri("it is not analysed"));
    }
    let loss = text_bytes.and_then(|bytes| text_too_large(state, envelope, bytes));
    lose(state, envelope, Some(refusal), &loss.unwrap_or_else(|| refusal.into()));
}

/// Blames the document limit for a skipped message, if its text is over that limit and the message limit
/// only follows from it. The user chose the one and may never have heard of the other.
fn text_too_large(state: &State, envelope: &Envelope, bytes: usize) -> Option<Loss> {
    let Limits { max_document_bytes, max_message_bytes, .. } = *state.limits;
    let derived = Limits::default().with_document_bytes(max_document_bytes).max_message_bytes;
    let over =
        state.store.budget().check_size(bytes).err().filter(|_| max_message_bytes == derived)?;
    let mut loss = Loss::from(Cause::OverBudget(over));
    if envelope.has_changes {
        loss.why = format!("has new text that {}", loss.why);
    }
    Some(loss)
}

/// Deals with a notification whose handler panicked.
pub fn panicked(state: &mut State, envelope: &Envelope) {
    let why = "could not be updated, because of a bug in plimsoll".into();
    lose(state, envelope, None, &Loss { code: "lsp_internal_error", why, flag: None });
}

/// Marks the document of a dropped message as stale, if the message was an update.
fn lose(state: &mut State, envelope: &Envelope, refusal: Option<Refusal>, loss: &Loss) {
    if state.lifecycle.phase == Phase::Running {
        let lost = state.store.lose_message(envelope, refusal);
        lost.iter().for_each(|uri| announce(state, uri, loss));
    }
}

/// Deals with an update that the store refused.
pub fn update(state: &mut State, uri: &Uri, cause: Cause, is_news: bool) {
    let loss = Loss::from(cause);
    state.refusals.count(loss.code);
    if is_news {
        log::warn!("{}: {uri} {}", loss.code, loss.why);
        announce(state, uri, &loss);
    }
}

/// Tells everyone, once, that a document has fallen out of step.
fn announce(state: &mut State, uri: &Uri, loss: &Loss) {
    let heal = if state.client.registers_saves { "Save or reopen" } else { "Reopen" };
    state.outbox.warn(&loss.explain(uri, "it is not analysed", heal));
    if let Some(held) = state.store.get(uri) {
        diagnostics::clear(state, &held.doc.uri.clone());
        diagnostics::ask_to_pull(state);
    }
    state.languages.notice(Event::Stale(uri));
    ask_for_text_on_save(state, uri);
}

/// Incremental clients never resend a document's text by themselves.
pub fn ask_for_text_on_save(state: &mut State, uri: &Uri) {
    if !state.client.registers_saves || state.refusals.awaited.contains(uri) {
        return;
    }
    if state.refusals.awaited.len() == Store::MAX_REFUSED {
        settle(state, &state.refusals.awaited[0].clone());
    }
    state.refusals.awaited.push_back(uri.clone());
    // Clients escape globs differently, and `?` matches the character in all of them.
    let name = uri.file_name().replace(['[', ']', '{', '}', '*'], "?");
    let options =
        json!({ "documentSelector": [{ "pattern": format!("**/{name}") }], "includeText": true });
    let registration = json!({ "id": uri, "method": DID_SAVE, "registerOptions": options });
    state
        .outbox
        .request("client/registerCapability", Some(json!({ "registrations": [registration] })));
}

/// Ends the wait for a document's text, because it has come or the document is closed.
pub fn settle(state: &mut State, uri: &Uri) {
    let awaited = &mut state.refusals.awaited;
    if let Some(uri) =
        awaited.iter().position(|other| other == uri).and_then(|at| awaited.remove(at))
    {
        // The specification itself has this spelling.
        let params = json!({ "unregisterations": [{ "id": uri, "method": DID_SAVE }] });
        state.outbox.request("client/unregisterCapability", Some(params));
    }
}
