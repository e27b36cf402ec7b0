//! From `initialize` to `exit`, with the editor's process.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::capabilities::capabilities;
use super::client::Client;
use super::state::State;
use super::{System, settings, workspace};
use crate::lang::Event;
use crate::rpc::{Id, Params, Refusal, ResponseError};
use crate::text::Uri;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    New,
    Running,
    ShutDown,
}

#[derive(Debug, Default)]
pub struct Lifecycle {
    pub phase: Phase,
    /// The `shutdown` request, until everything before it has been answered.
    pub shutdown: Option<Id>,
    /// Whether `initialized` has come.
    is_initialized: bool,
    pub has_exited: bool,
    pub editor_process: Option<u32>,
}

impl Lifecycle {
    /// A process that cannot be seen from the start is in another container, and is not watched.
    pub fn watch(&mut self, process: Option<u32>, system: &System) {
        self.editor_process = self.editor_process.or(process.filter(|id| (system.is_running)(*id)));
    }

    /// Checks that a request may be made now.
    pub fn admit(&self, method: &str) -> Result<(), ResponseError> {
        let (code, message) = match (self.phase, method == "initialize") {
            (Phase::New, true) | (Phase::Running, false) => return Ok(()),
            (Phase::New, false) => (
                lsp_types::error_codes::SERVER_NOT_INITIALIZED,
                "The first request must be initialize.",
            ),
            (Phase::Running, true) => {
                (ResponseError::INVALID_REQUEST, "The server is already initialized.")
            }
            (Phase::ShutDown, _) => (ResponseError::INVALID_REQUEST, "The server has shut down."),
        };
        Err(ResponseError::new(code, message))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InitializeParams {
    process_id: Value,
    client_info: Value,
    capabilities: Value,
    initialization_options: Value,
    workspace_folders: Value,
    root_uri: Value,
    root_path: Value,
}

pub fn initialize(state: &mut State, params: &Params) -> Result<Value, Refusal> {
    let params: InitializeParams = params.parse()?;
    state.client = Arc::new(Client::new(&params.capabilities, params.client_info["name"].as_str()));
    state.store.line_ends = state.client.line_ends;
    state.lifecycle.phase = Phase::Running;
    let process = params.process_id.as_u64().and_then(|id| id.try_into().ok());
    state.lifecycle.watch(process, &state.system);
    state.languages.notice(Event::Options(&params.initialization_options));
    let by_path = || params.root_path.as_str().map(Path::new).filter(|path| path.is_absolute());
    let root =
        Uri::deserialize(&params.root_uri).ok().or_else(|| by_path().map(Uri::from_file_path));
    workspace::start(state, &params.workspace_folders, root);
    let formats = params.initialization_options["provideFormatter"] != false;
    settings::start(state, params.initialization_options);
    Ok(json!({
        "capabilities": capabilities(&state.languages, &state.client, formats),
        "serverInfo": { "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") },
    }))
}

pub fn initialized(state: &mut State, _: Params) -> Result<(), Refusal> {
    if !std::mem::replace(&mut state.lifecycle.is_initialized, true) {
        settings::ask(state);
        workspace::watch(state);
    }
    Ok(())
}

pub fn shutdown(state: &mut State, id: Id) {
    state.lifecycle.phase = Phase::ShutDown;
    state.lifecycle.shutdown = Some(id);
}
