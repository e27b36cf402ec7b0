//! The notifications that keep our documents in step with the editor's.

use super::state::State;
use super::{diagnostics, refusals};
use crate::lang::{Document, Event};
use crate::rpc::{Params, Refusal};
use crate::store::sync::{self, Opened};
pub use crate::store::sync::{DID_CHANGE, DID_OPEN, DID_SAVE, Named};
use crate::store::{Change, Store, Update};
use crate::text::Uri;

/// However small a change is, a snapshot keeps its own copy of the rope's nodes around it.
const BYTES_PER_CHANGE: usize = 4096;

pub fn open(state: &mut State, params: Params) -> Result<(), Refusal> {
    let Opened { named: Named { uri, version }, language_id, text } = sync::opened(params)?;
    let replaced = held_bytes(state, &uri);
    let update = update(state, &uri, |store| store.open(&uri, &language_id, version, text));
    conclude(state, &uri, update, replaced, |doc| Event::Opened(doc));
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
        if !state.store.is_out_of_step(&uri) {
            diagnostics::ask_to_pull(state);
        }
    }
    state.languages.notice(Event::Saved(&uri));
    Ok(())
}

pub fn close(state: &mut State, params: Params) -> Result<(), Refusal> {
    let uri = sync::closed(&params)?;
    refusals::settle(state, &uri);
    if let Some(held) = state.store.close(&uri) {
        diagnostics::clear(state, &held.doc.uri);
        state.jobs.pin(&uri, held.doc.text.len());
        held.doc.retire(None);
    }
    state.languages.notice(Event::Closed(&uri));
    Ok(())
}

fn update(state: &mut State, uri: &Uri, make: impl FnOnce(&mut Store) -> Update) -> Update {
    let before = state.store.get(uri).map(|held| held.doc.clone());
    let update = make(&mut state.store);
    before.inspect(|doc| doc.retire(state.store.get(uri).map(|held| &held.doc)));
    update
}

fn held_bytes(state: &State, uri: &Uri) -> usize {
    state.store.get(uri).map_or(0, |held| held.doc.text.len())
}

fn apply(state: &mut State, Named { uri, version }: Named, changes: Vec<Change>) {
    let added = changes.iter().flat_map(|change| &change.text).map(|text| text.len());
    let most = held_bytes(state, &uri) + added.sum::<usize>();
    let copied = changes.len().saturating_mul(BYTES_PER_CHANGE).min(held_bytes(state, &uri));
    let encoding = state.client.encoding;
    let update = update(state, &uri, |store| store.change(&uri, version, changes, encoding));
    let replaced = most.saturating_sub(held_bytes(state, &uri)).max(copied);
    conclude(state, &uri, update, replaced, |doc| Event::Changed(doc));
}

/// Follows up an update, which if it applied took `replaced` bytes out of the store.
fn conclude(
    state: &mut State,
    uri: &Uri,
    update: Update,
    replaced: usize,
    event: fn(&Document) -> Event<'_>,
) {
    match update {
        Update::Applied => {
            state.jobs.pin(uri, replaced);
            if state.store.needs_full_text(uri) {
                refusals::ask_for_text_on_save(state, uri);
            } else {
                refusals::settle(state, uri);
            }
            diagnostics::schedule(state, uri);
            if let Some(held) = state.store.get(uri) {
                log::trace!("holding {uri} ({} bytes)", held.doc.text.len());
                state.languages.notice(event(&held.doc));
            }
        }
        Update::Ignored => log::debug!("ignored an update to {uri}"),
        Update::Refused { cause, is_news } => refusals::update(state, uri, cause, is_news),
    }
}
