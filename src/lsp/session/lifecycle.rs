//! `initialize`, `initialized` and `shutdown`.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{settings, workspace};
use crate::lang::Event;
use crate::lsp::protocol::{capabilities::capabilities, client::Client};
use crate::lsp::request::{HandlerResult, IncomingRequest};
use crate::lsp::state::{State, lifecycle::Phase};
use crate::rpc::{Params, Refusal};
use crate::text::Uri;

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
        "capabilities": capabilities(&Vec::from_iter(state.languages.features()), &state.client, formats),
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

/// The loop sends the response, once every earlier request has been answered.
pub fn shutdown(IncomingRequest { state, id, .. }: IncomingRequest<'_>) -> HandlerResult<()> {
    state.lifecycle.phase = Phase::ShutDown;
    state.lifecycle.shutdown = Some(id);
    Ok(())
}
