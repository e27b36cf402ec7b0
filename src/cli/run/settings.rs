//! The file of `--settings`: an editor's settings, as they are sent or as VS Code saves them.

use serde_json::{Map, Value};

use super::Refusal;
use super::finding::Finding;
use crate::json::Json;
use crate::lang::{Context, Document, Severity};
use crate::schema::SchemaFile;
use crate::text::{Text, Uri};
use crate::workspace::check::diagnose;
use crate::workspace::source::Charset;

/// No setting's name has more parts.
const MAX_PARTS: usize = 8;

/// These only quieten an editor. Here they would pass files that nothing had looked at.
const SWITCHES: [&str; 4] =
    ["validate/enable", "format/enable", "validate/schemaRequest", "validate/schemaValidation"];

/// The settings in a text that may have comments, with a key such as `json.schemas` nested.
pub fn parse(text: Text, charset: Charset) -> Result<Value, Refusal> {
    let doc = Document::new(Uri::new("untitled:settings"), "jsonc", text);
    let (found, _) = diagnose(&Json::default(), &doc, charset, &Context::default())?;
    if let Some(fault) = found.into_iter().find(|it| it.severity == Severity::Error) {
        let at = Finding::new(&doc.text, fault).start;
        return Err(Refusal(format!("It is not JSON at line {}, column {}.", at.line, at.column)));
    }
    let Some(Value::Object(written)) = SchemaFile::parse(doc.uri, doc.text).root().to_value()
    else {
        return Err(Refusal("It is not a JSON object.".into()));
    };
    let mut settings = Value::Null;
    // Keys are in order, so an object comes before the dotted keys that add to it.
    for (key, value) in written {
        // VS Code's client sends this one to its server under another name.
        let key = if key == "json.format.keepLines" { "json.keepLines.enable" } else { &key };
        *key.splitn(MAX_PARTS, '.').fold(&mut settings, member) = value;
    }
    for name in SWITCHES {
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
