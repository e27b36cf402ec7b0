//! Which arguments of each tool are mirrored into headers, as the server's lists of tools say.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use ureq::http::HeaderName;

use crate::guard::inspect;
use crate::guard::logger::Logger;
use crate::rpc::raw::span_of;
use crate::text::clip;

const ANNOTATION: &str = "x-mcp-header";
const MAX_HEADERS: usize = 64;
/// The most of one annotated tool's definition, which is decoded whole.
const MAX_TOOL_BYTES: usize = 1 << 20;
/// The most that is remembered of all tools.
const MAX_BYTES: usize = 4 << 20;

/// Each header, with the keys that lead to its argument.
pub type Mirrored = Vec<(HeaderName, Vec<String>)>;

#[derive(Default)]
pub struct ToolHeaders(Mutex<Table>);

#[derive(Default)]
struct Table {
    tools: HashMap<String, Mirrored>,
    bytes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tool<'a> {
    name: String,
    #[serde(borrow)]
    input_schema: Option<&'a RawValue>,
}

impl ToolHeaders {
    pub fn mirrored(&self, tool: &str) -> Mirrored {
        self.0.lock().tools.get(tool).cloned().unwrap_or_default()
    }

    /// Learns from an answer to `tools/list`. If some tools must be left out, gives it without them.
    pub fn learn(&self, answer: &[u8], logger: &Logger) -> Option<Vec<u8>> {
        let list = inspect::get::<&RawValue>(answer, &["result", "tools"])?;
        let mut tools = inspect::items(list.get().as_bytes(), |item| {
            serde_json::from_slice::<Tool<'_>>(item).is_ok()
        })?;
        let (count, mut table) = (tools.len(), self.0.lock());
        tools.retain(|tool| {
            let Ok(Tool { name, input_schema }) = serde_json::from_slice(tool) else { return true };
            let learned = table.learn(&name, input_schema.map_or("", RawValue::get));
            let warn = |why: &&str| {
                logger.warn(|| format!("the tool {} is left out: {why}", clip(&name, 100)))
            };
            learned.inspect_err(warn).is_ok()
        });
        let span = span_of(list, answer);
        let (before, after) = (&answer[..span.start], &answer[span.end..]);
        (tools.len() < count).then(|| [before, b"[", &tools.join(&b","[..]), b"]", after].concat())
    }
}

impl Table {
    fn learn(&mut self, name: &str, schema: &str) -> Result<(), &'static str> {
        self.bytes -= self.tools.remove(name).map_or(0, |old| bytes_of(name, &old));
        if !schema.contains(ANNOTATION) {
            return Ok(());
        }
        let schema = Some(schema).filter(|schema| schema.len() <= MAX_TOOL_BYTES);
        let schema = schema.and_then(|schema| serde_json::from_str(schema).ok());
        let mut mirrored = Mirrored::new();
        walk(&schema.ok_or("its schema is too large or too deep")?, Some(&[]), &mut mirrored)?;
        let bytes = self.bytes + bytes_of(name, &mirrored);
        if bytes > MAX_BYTES {
            return Err("too many tools have mirrored arguments");
        }
        self.bytes = bytes;
        self.tools.insert(name.into(), mirrored);
        Ok(())
    }
}

fn bytes_of(name: &str, mirrored: &Mirrored) -> usize {
    let of_header = |(header, path): &(HeaderName, Vec<String>)| {
        header.as_str().len()
            + path.iter().map(|key| key.len() + size_of::<String>()).sum::<usize>()
    };
    size_of::<(String, Mirrored)>() + name.len() + mirrored.iter().map(of_header).sum::<usize>()
}

/// Finds the annotations in a schema. It has a `path` if it is reached through `properties` alone.
///
/// The decoder's limit on nesting bounds the recursion.
fn walk(schema: &Value, path: Option<&[&str]>, found: &mut Mirrored) -> Result<(), &'static str> {
    if let Value::Array(schemas) = schema {
        return schemas.iter().try_for_each(|schema| walk(schema, None, found));
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            ANNOTATION => annotate(schema, path, found)?,
            // These hold data, where the annotation's name means nothing.
            "const" | "default" | "enum" | "examples" => {}
            "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
                for (key, schema) in value.as_object().into_iter().flatten() {
                    let path = path
                        .filter(|_| keyword == "properties")
                        .map(|path| [path, &[key]].concat());
                    walk(schema, path.as_deref(), found)?;
                }
            }
            _ => walk(value, None, found)?,
        }
    }
    Ok(())
}

fn annotate(
    schema: &Value,
    path: Option<&[&str]>,
    found: &mut Mirrored,
) -> Result<(), &'static str> {
    let path =
        path.filter(|path| !path.is_empty()).ok_or("x-mcp-header is not on a plain property")?;
    let name = schema[ANNOTATION].as_str().filter(|name| !name.is_empty());
    let header = name.and_then(|name| HeaderName::try_from(format!("mcp-param-{name}")).ok());
    let header = header.ok_or("x-mcp-header is not a header's name")?;
    let types =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let mut types = types.iter().filter(|kind| *kind != "null").peekable();
    if types.peek().is_none()
        || !types.all(|kind| ["string", "integer", "boolean"].iter().any(|it| kind == it))
    {
        return Err("x-mcp-header is not on a string, an integer or a boolean");
    }
    if found.len() == MAX_HEADERS || found.iter().any(|(other, _)| *other == header) {
        return Err("x-mcp-header names one header twice, or too many");
    }
    found.push((header, path.iter().map(|&key| key.into()).collect()));
    Ok(())
}
