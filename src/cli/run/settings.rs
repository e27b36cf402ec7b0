//! The file of `--settings`: an editor's settings, as they are sent or as VS Code saves them.

use serde_json::{Map, Value};

use super::error::RunError;
use crate::service::parse_settings;
use crate::text::{Encoding, Text};
use crate::workspace::source::Charset;

/// The most dot-separated parts in a setting's name.
const MAX_PARTS: usize = 8;

/// These settings are ignored when they turn checking or formatting off. Otherwise a command would
/// report success for files that it never examined.
const IGNORED_SETTINGS: [&str; 4] =
    ["validate/enable", "format/enable", "validate/schemaRequest", "validate/schemaValidation"];

/// Parses settings that may have comments, and expands dotted keys such as `json.schemas` into
/// nested objects.
pub fn parse(text: Text, charset: Charset) -> Result<Value, RunError> {
    let parsed = parse_settings(&text, charset).map_err(|offset| {
        let at = text.position(offset, Encoding::Utf32);
        RunError(format!("It is not JSON at line {}, column {}.", at.line + 1, at.column + 1))
    })?;
    let Value::Object(written) = parsed else {
        return Err(RunError("It is not a JSON object.".into()));
    };
    let mut settings = Value::Null;
    // Keys are in order, so an object comes before the dotted keys that add to it.
    for (key, value) in written {
        // VS Code's client sends this one to its server under another name.
        let key = if key == "json.format.keepLines" { "json.keepLines.enable" } else { &key };
        *key.splitn(MAX_PARTS, '.').fold(&mut settings, member) = value;
    }
    for name in IGNORED_SETTINGS {
        let switch = settings.pointer_mut(&format!("/json/{name}"));
        switch.filter(|value| **value == false || **value == "ignore").map(Value::take);
    }
    Ok(settings)
}

fn member<'a>(outer: &'a mut Value, key: &str) -> &'a mut Value {
    if !outer.is_object() {
        *outer = Map::new().into();
    }
    &mut outer[key]
}
