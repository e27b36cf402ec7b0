//! The notifications that keep our documents in step with the editor's.

use serde::Deserialize;

use super::convert::Range;
use super::state::State;
use super::{diagnostics, refusals};
use crate::lang::{Document, Event};
use crate::rpc::{Params, Refusal, TextSlot};
use crate::store::{Change, Update};
use crate::text::{Uri, clip};

pub const DID_OPEN: &str = "textDocument/didOpen";
pub const DID_CHANGE: &str = "textDocument/didChange";
pub const DID_SAVE: &str = "textDocument/didSave";

const MAX_LANGUAGE_ID_CHARS: usize = 64;

#[derive(Deserialize)]
pub struct Named {
    pub uri: Uri,
    version: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct About<T> {
    text_document: T,
    text: Option<TextSlot>,
}

pub fn open(state: &mut State, mut params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Item {
        uri: Uri,
        #[serde(default)]
        language_id: String,
        version: Option<i64>,
        text: TextSlot,
    }
    let Item { uri, language_id, version, text } = params.parse::<About<_>>()?.text_document;
    let (language_id, text) = (clip(&language_id, MAX_LANGUAGE_ID_CHARS), params.take_text(text)?);
    let replaced = held_bytes(state, &uri);
    let update = state.store.open(&uri, &language_id, version, text);
    conclude(state, &uri, update, replaced, |doc| Event::Opened(doc));
    Ok(())
}

pub fn change(state: &mut State, mut params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Changed {
        text_document: Named,
        content_changes: Vec<Step>,
    }
    #[derive(Deserialize)]
    struct Step {
        range: Option<Range>,
        text: TextSlot,
    }
    let Changed { text_document, content_changes } = params.parse()?;
    let changes = content_changes.into_iter().map(|step| {
        let range = step.range.map(|range| (range.start.into(), range.end.into()));
        Ok(Change { range, text: params.take_text(step.text)? })
    });
    apply(state, text_document, changes.collect::<Result<_, _>>()?);
    Ok(())
}

pub fn save(state: &mut State, mut params: Params) -> Result<(), Refusal> {
    let About::<Named> { text_document, text } = params.parse()?;
    let uri = text_document.uri.clone();
    if let Some(text) = text.filter(|_| state.store.is_out_of_step(&uri)) {
        apply(state, text_document, vec![Change { range: None, text: params.take_text(text)? }]);
        if !state.store.is_out_of_step(&uri) {
            diagnostics::ask_to_pull(state);
        }
    }
    state.languages.notice(Event::Saved(&uri));
    Ok(())
}

pub fn close(state: &mut State, params: Params) -> Result<(), Refusal> {
    let Named { uri, .. } = params.parse::<About<_>>()?.text_document;
    refusals::settle(state, &uri);
    if let Some(held) = state.store.close(&uri) {
        diagnostics::clear(state, &held.doc.uri);
        state.jobs.pin(&uri, held.doc.text.len());
    }
    state.languages.notice(Event::Closed(&uri));
    Ok(())
}

fn held_bytes(state: &State, uri: &Uri) -> usize {
    state.store.get(uri).map_or(0, |held| held.doc.text.len())
}

fn apply(state: &mut State, Named { uri, version }: Named, changes: Vec<Change>) {
    let added = changes.iter().flat_map(|change| &change.text).map(|text| text.len());
    let most = held_bytes(state, &uri) + added.sum::<usize>();
    let update = state.store.change(&uri, version, changes, state.client.encoding);
    let replaced = most.saturating_sub(held_bytes(state, &uri));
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
            refusals::settle(state, uri);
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
