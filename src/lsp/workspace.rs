//! The workspace's folders, and the files that the client watches for us.

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::State;
use crate::lang::{Event, Feature};
use crate::rpc::{Params, Refusal};
use crate::text::Uri;

pub const FILES_CHANGED: &str = "workspace/didChangeWatchedFiles";

/// The most folders kept. The files of any others are served as if they lay in none.
const MAX_FOLDERS: usize = 1024;

#[derive(Deserialize)]
struct Named {
    uri: Uri,
}

/// Takes the folders of `initialize`: its list of them, or else its one root.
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
    struct Changed {
        event: Change,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Change {
        added: Vec<Named>,
        removed: Vec<Named>,
    }
    let Change { added, removed } = params.parse::<Changed>()?.event;
    let removed: std::collections::HashSet<Uri> =
        removed.into_iter().map(|folder| folder.uri).collect();
    state.folders.retain(|folder| !removed.contains(folder));
    add(state, added.into_iter().map(|folder| folder.uri));
    Ok(())
}

/// Asks the client to watch the files that the languages care about, if it can.
pub fn watch(state: &mut State) {
    let watchers: Vec<Value> = state
        .languages
        .features()
        .filter_map(|feature| match feature {
            Feature::Watch(glob) => Some(json!({ "globPattern": glob })),
            _ => None,
        })
        .collect();
    if state.client.watches_files && !watchers.is_empty() {
        let options = json!({ "watchers": watchers });
        let registration =
            json!({ "id": FILES_CHANGED, "method": FILES_CHANGED, "registerOptions": options });
        state
            .outbox
            .request("client/registerCapability", Some(json!({ "registrations": [registration] })));
    }
}

pub fn change_files(state: &mut State, params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Changed {
        changes: Vec<Named>,
    }
    let changed = params.parse::<Changed>()?.changes.into_iter().map(|change| change.uri);
    state.languages.notice(Event::FilesChanged(&changed.collect::<Vec<_>>()));
    Ok(())
}
