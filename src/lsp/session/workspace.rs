//! The workspace's folders, and the files that the client watches for us.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::lang::{Event, Feature};
use crate::lsp::state::State;
use crate::rpc::{Params, Refusal};
use crate::text::Uri;

pub const FILES_CHANGED: &str = "workspace/didChangeWatchedFiles";

/// The most folders that are kept. Files in further folders are served as if they were in no
/// folder.
const MAX_FOLDERS: usize = 1024;

#[derive(Deserialize)]
struct WithUri {
    uri: Uri,
}

/// Stores the folders from `initialize`: its list of folders, or else its root.
pub fn start(state: &mut State, folders: &Value, root: Option<Uri>) {
    let listed = folders.as_array().into_iter().flatten();
    let listed = listed.filter_map(|folder| Uri::deserialize(&folder["uri"]).ok());
    add(state, listed.chain(root.filter(|_| folders.get(0).is_none())));
}

fn add(state: &mut State, folders: impl Iterator<Item = Uri>) {
    for folder in folders {
        if state.folders.len() < MAX_FOLDERS && !state.folders.contains(&folder) {
            state.folders.push(folder);
        }
    }
    state.languages.notice(Event::Folders(&state.folders));
}

pub fn change_folders(state: &mut State, params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct ChangeParams {
        event: FolderChange,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct FolderChange {
        added: Vec<WithUri>,
        removed: Vec<WithUri>,
    }
    let FolderChange { added, removed } = params.parse::<ChangeParams>()?.event;
    let removed = HashSet::<Uri>::from_iter(removed.into_iter().map(|folder| folder.uri));
    state.folders.retain(|folder| !removed.contains(folder));
    add(state, added.into_iter().map(|folder| folder.uri));
    Ok(())
}

/// Asks the client to watch the files that the languages care about, if it can.
pub fn watch(state: &mut State) {
    let watchers = Vec::from_iter(state.languages.features().filter_map(|feature| match feature {
        Feature::Watch(glob) => Some(json!({ "globPattern": glob })),
        _ => None,
    }));
    if state.client.watches_files && !watchers.is_empty() {
        state.outbox.register(FILES_CHANGED, FILES_CHANGED, json!({ "watchers": watchers }));
    }
}

pub fn change_files(state: &mut State, params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct ChangeParams {
        changes: Vec<WithUri>,
    }
    let changed = params.parse::<ChangeParams>()?.changes.into_iter().map(|change| change.uri);
    state.languages.notice(Event::FilesChanged(&changed.collect::<Vec<_>>()));
    Ok(())
}
