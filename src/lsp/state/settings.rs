//! The user's settings, which editors give in three ways: as initialization options, pushed in
//! `workspace/didChangeConfiguration`, and in answer to `workspace/configuration`.
//!
//! Each top-level section is taken from the push or the answer, whichever is newer and has it. The
//! initialization options then fill in whatever is still missing, at any depth.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::rpc::Id;

/// Sections by name. They are kept as JSON text, which is several times smaller than a `Value`.
type Sections = BTreeMap<String, String>;

#[derive(Default)]
pub struct Settings {
    pub options: Value,
    pub pushed: Sections,
    pub answered: Sections,
    /// The latest `workspace/configuration` request, until it is answered. Answers to earlier
    /// requests are out of date.
    pub request: Option<Id>,
    /// Whether settings have been pushed since that request. Some editors push a form that is made
    /// for JSON servers but answer with their raw settings, so the push wins.
    pub is_request_superseded: bool,
}

impl Settings {
    /// The settings that are in force.
    pub fn merged(&self) -> Value {
        let mut all = json!({});
        for (name, text) in self.pushed.iter().chain(&self.answered) {
            all[name] = serde_json::from_str(text).unwrap_or_default();
        }
        fill(&mut all, &self.options);
        all
    }
}

/// Keeps the sections that hold anything. Editors write an absent one as `null`, `{}` or `[]`.
pub fn sections(all: impl IntoIterator<Item = (String, Value)>) -> Sections {
    let texts = all.into_iter().map(|(name, value)| (name, value.to_string()));
    texts.filter(|(_, text)| !["null", "{}", "[]"].contains(&text.as_str())).collect()
}

/// Gives `settings` the members of `defaults` that it lacks, at every depth.
fn fill(settings: &mut Value, defaults: &Value) {
    // Lua and Elisp may write an empty table as `null` or `[]`.
    if settings.is_null() || (defaults.is_object() && *settings == json!([])) {
        return defaults.clone_into(settings);
    }
    let Some((own, defaults)) = settings.as_object_mut().zip(defaults.as_object()) else { return };
    for (key, default) in defaults {
        fill(own.entry(key).or_insert(Value::Null), default);
    }
}
