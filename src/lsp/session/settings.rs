//! Asking the client for its settings, and passing them on to the languages.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::lang::Event;
use crate::lsp::state::{State, settings::sections};
use crate::rpc::{Params, Refusal};

/// How long jobs wait for the client's answer. Otherwise they might run, and start a download,
/// under defaults that the user has overridden. An answer that comes later is still applied.
const ANSWER_WAIT: Duration = Duration::from_millis(500);

/// Stores the initialization options. Helix sends its settings this way.
pub fn start(state: &mut State, options: Value) {
    state.languages.notice(Event::Settings(&options));
    state.settings.options = options;
}

/// Asks the client for the sections that the languages read, if it can be asked.
pub fn ask(state: &mut State) {
    let sections = state.languages.sections();
    if !state.client.answers_configuration || sections.is_empty() {
        return;
    }
    let items = Vec::from_iter(sections.iter().map(|name| json!({ "section": name })));
    let id = state.outbox.request("workspace/configuration", Some(json!({ "items": items })));
    let unanswered = state.settings.request.replace(id);
    state.settings.is_request_superseded = false;
    // Jobs are not paused again while an earlier request is unanswered, so a client that never
    // answers delays them only once.
    if unanswered.is_none() {
        state.jobs.pause(Instant::now() + ANSWER_WAIT);
    }
}

/// Applies the answer to the latest request. `None` means that the request failed.
pub fn answer(state: &mut State, result: Option<Params>) {
    let settings = &mut state.settings;
    settings.request = None;
    if let Some(Value::Array(values)) = result.and_then(|result| result.value().ok()) {
        let names = state.languages.sections().into_iter().map(String::from);
        // If settings were pushed after the request was sent, the pushed sections take priority.
        let is_superseded =
            |name: &str| settings.is_request_superseded && settings.pushed.contains_key(name);
        let new = sections(names.zip(values).filter(|(name, _)| !is_superseded(name)));
        if new != settings.answered {
            settings.answered = new;
            apply(state);
        }
    }
    state.jobs.unpause();
}

/// Handles `workspace/didChangeConfiguration`.
pub fn change(state: &mut State, params: Params) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Changed {
        #[serde(default)]
        settings: Value,
    }
    // `null`, or an object with none of our sections, only signals that some setting has changed.
    let Value::Object(pushed) = params.parse::<Changed>()?.settings else {
        ask(state);
        return Ok(());
    };
    let settings = &mut state.settings;
    settings.pushed = sections(pushed);
    if state.languages.sections().iter().any(|name| settings.pushed.contains_key(*name)) {
        settings.answered.clear();
        settings.is_request_superseded = true;
        apply(state);
        state.jobs.unpause();
    } else {
        apply(state);
        ask(state);
    }
    Ok(())
}

/// Tells the languages which settings are now in force.
fn apply(state: &State) {
    state.languages.notice(Event::Settings(&state.settings.merged()));
}
