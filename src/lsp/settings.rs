//! The user's settings, which editors give in three ways: as initialization options, pushed in
//! `workspace/didChangeConfiguration`, and in answer to `workspace/configuration`.
//!
//! Each top-level section is taken from the push or the answer, whichever is newer and has it. The
//! initialization options then fill in whatever is still missing, at any depth.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::State;
use crate::lang::Event;
use crate::rpc::{Id, Params, Refusal};

/// How long work waits for an answer, so that it does not run, and perhaps start a download, under
/// settings that the user has overruled. A later answer still counts.
const ANSWER_WAIT: Duration = Duration::from_millis(500);

/// Sections by name. They are kept as JSON text, which is several times smaller than a `Value`.
type Sections = BTreeMap<String, String>;

#[derive(Default)]
pub struct Settings {
    options: Value,
    pushed: Sections,
    answered: Sections,
    /// The latest request, until it is answered. Answers to earlier ones are out of date.
    request: Option<Request>,
}

struct Request {
    id: Id,
    /// Whether settings have been pushed since. Some editors push a form that is made for JSON
    /// servers and answer with their raw settings, so the push wins.
    is_overtaken: bool,
}

impl Settings {
    pub fn awaits(&self, id: &Id) -> bool {
        self.request.as_ref().is_some_and(|request| request.id == *id)
    }
}

/// Takes in the initialization options. Helix sends its settings this way.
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
    let unanswered = state.settings.request.replace(Request { id, is_overtaken: false });
    // A client that never answers is waited for only once.
    if unanswered.is_none() {
        state.jobs.pause(Instant::now() + ANSWER_WAIT);
    }
}

/// Takes in the answer to the latest request, or `None` if that failed.
pub fn answer(state: &mut State, result: Option<Params>) {
    let is_overtaken = state.settings.request.take().is_some_and(|request| request.is_overtaken);
    if let Some(Value::Array(values)) = result.and_then(|result| result.value().ok()) {
        let names = state.languages.sections().into_iter().map(String::from);
        let Settings { pushed, answered, .. } = &mut state.settings;
        let wanted =
            names.zip(values).filter(|(name, _)| !(is_overtaken && pushed.contains_key(name)));
        let new = sections(wanted);
        if new != *answered {
            *answered = new;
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
    // Null, or an object with nothing for us, only says that some setting has changed.
    let Value::Object(pushed) = params.parse::<Changed>()?.settings else {
        ask(state);
        return Ok(());
    };
    let settings = &mut state.settings;
    settings.pushed = sections(pushed);
    if state.languages.sections().iter().any(|name| settings.pushed.contains_key(*name)) {
        settings.answered.clear();
        settings.request.iter_mut().for_each(|request| request.is_overtaken = true);
        apply(state);
        state.jobs.unpause();
    } else {
        apply(state);
        ask(state);
    }
    Ok(())
}

/// The sections that hold anything. Editors write an absent one as `null`, `{}` or `[]`.
fn sections(all: impl IntoIterator<Item = (String, Value)>) -> Sections {
    let texts = all.into_iter().map(|(name, value)| (name, value.to_string()));
    texts.filter(|(_, text)| !["null", "{}", "[]"].contains(&text.as_str())).collect()
}

/// Tells the languages of the settings that are now in force.
fn apply(state: &State) {
    let Settings { options, pushed, answered, .. } = &state.settings;
    let mut all = json!({});
    for (name, text) in pushed.iter().chain(answered) {
        all[name] = serde_json::from_str(text).unwrap_or_default();
    }
    fill(&mut all, options);
    state.languages.notice(Event::Settings(&all));
}

/// Gives `settings` the members of `defaults` that it lacks, at every depth.
fn fill(settings: &mut Value, defaults: &Value) {
    // Lua and Elisp write an empty table in these ways too.
    if settings.is_null() || (defaults.is_object() && *settings == json!([])) {
        return defaults.clone_into(settings);
    }
    let Some((own, defaults)) = settings.as_object_mut().zip(defaults.as_object()) else { return };
    for (key, default) in defaults {
        fill(own.entry(key).or_insert(Value::Null), default);
    }
}
