//! The notifications that keep the server's documents in sync with the editor's.

use super::{desync, publish};
use crate::lang::{Document, Event};
use crate::lsp::state::State;
use crate::rpc::{Params, Refusal};
use crate::store::sync::{self, DidOpen, DocumentId};
use crate::store::{Change, Store, Update};
use crate::text::Uri;

/// However small a change is, a snapshot keeps its own copy of the rope's nodes around it.
const BYTES_PER_CHANGE: usize = 4096;

pub fn open(state: &mut State, params: Params) -> Result<(), Refusal> {
    let DidOpen { named: DocumentId { uri, version }, language_id, text } = sync::opened(params)?;
    let open = |store: &mut Store| store.open(&uri, &language_id, version, text);
    update(state, &uri, open, |old, _| old, |doc| Event::Opened(doc));
    Ok(())
}

pub fn change(state: &mut State, params: Params) -> Result<(), Refusal> {
    let (named, changes) = sync::changed(params)?;
    apply(state, named, changes);
    Ok(())
}

pub fn save(state: &mut State, params: Params) -> Result<(), Refusal> {
    let (named, text) = sync::saved(params)?;
    let uri = named.uri.clone();
    if let Some(text) = text.filter(|_| state.store.needs_full_text(&uri)) {
        apply(state, named, vec![text]);
        if !state.store.is_desynced(&uri) {
            publish::ask_to_pull(state);
        }
    }
    state.languages.notice(Event::Saved(&uri));
    Ok(())
}

pub fn close(state: &mut State, params: Params) -> Result<(), Refusal> {
    let uri = sync::closed(&params)?;
    desync::stop_awaiting_save(state, &uri);
    if let Some(stored) = state.store.close(&uri) {
        publish::clear(state, &stored.doc.uri);
        state.jobs.pin(&uri, stored.doc.text.len());
        stored.doc.retire(None);
    }
    state.languages.notice(Event::Closed(&uri));
    Ok(())
}

fn apply(state: &mut State, DocumentId { uri, version }: DocumentId, changes: Vec<Change>) {
    let added: usize = changes.iter().flat_map(|change| &change.text).map(|text| text.len()).sum();
    let copied = changes.len().saturating_mul(BYTES_PER_CHANGE);
    let released = |old: usize, new| (old + added).saturating_sub(new).max(copied.min(old));
    let encoding = state.client.encoding;
    let change = |store: &mut Store| store.change(&uri, version, changes, encoding);
    update(state, &uri, change, released, |doc| Event::Changed(doc));
}

/// Updates the store with `make`, and reacts to the result. Given the document's old and new length,
/// `released` returns how many bytes only the old snapshots still hold.
fn update(
    state: &mut State,
    uri: &Uri,
    make: impl FnOnce(&mut Store) -> Update,
    released: impl FnOnce(usize, usize) -> usize,
    event: fn(&Document) -> Event<'_>,
) {
    let old = state.store.get(uri).map(|stored| stored.doc.clone());
    let update = make(&mut state.store);
    let new = state.store.get(uri).map(|stored| &stored.doc);
    let [old_len, new_len] = [old.as_ref(), new].map(|doc| doc.map_or(0, |doc| doc.text.len()));
    old.inspect(|old| old.retire(new));
    match update {
        Update::Applied => {
            state.jobs.pin(uri, released(old_len, new_len));
            if state.store.needs_full_text(uri) {
                desync::ask_for_text_on_save(state, uri);
            } else {
                desync::stop_awaiting_save(state, uri);
            }
            publish::schedule(state, uri);
            if let Some(stored) = state.store.get(uri) {
                log::trace!("holding {uri} ({} bytes)", stored.doc.text.len());
                state.languages.notice(event(&stored.doc));
            }
        }
        Update::Ignored => log::debug!("ignored an update to {uri}"),
        Update::Refused { cause, was_in_sync } => {
            desync::update_refused(state, uri, cause, was_in_sync)
        }
    }
}
