//! `read`: the value at a pointer, or a page of it.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::call::{Reply, ToolCall, ToolError, more};
use super::inputs::{Language, broken_note};
use super::spec::Tool;
use crate::service::Page;

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// The file's path.
    path: String,
    /// The JSON Pointer of the value, such as "/users/0/name". Default: "", the whole document.
    pointer: Option<String>,
    /// How many of its items, keys or characters to pass over.
    offset: Option<usize>,
    /// The most of them to give. Without it a page is about 16 KiB; with it, up to about 400 KiB.
    limit: Option<NonZeroUsize>,
    /// The file's language, if its name misleads.
    language: Option<Language>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output<'a, V> {
    #[serde(flatten)]
    page: &'a Page,
    /// The value or the page of it. A number that a double cannot hold is a string of its digits.
    value: V,
}

impl Tool for Read {
    const NAME: &str = "read";
    const TITLE: &str = "Read a value";
    const ABOUT: &str = "\
        Read the value at a JSON Pointer in a JSON, JSON Lines, YAML or TOML file, without loading the \
        rest. A large array, object or string comes a page at a time, and any page is as quick as the \
        first. JSON Lines and YAML with several documents count as arrays, so \"/0\" is the first.";
    type Output = Output<'static, Value>;

    fn run(self, call: &ToolCall<'_>) -> Result<Reply, ToolError> {
        let file = call.file(&self.path, self.language)?;
        let values = call.values(&file.doc, &self.path)?;
        let pointer = self.pointer.unwrap_or_default();
        call.paged((self.offset, self.limit), |page_request| {
            let (page, data) = values.read(&pointer, page_request)?;
            let things = match page.shape.kind {
                "object" => "keys",
                "array" => "items",
                _ => "characters",
            };
            let elided = (!page.elided.is_empty())
                .then(|| "The values in `elided` did not fit: read each by its pointer.".into());
            let notes = [more(things, page.next_offset), elided, broken_note(&values)];
            // The text keeps the order of keys and the digits of numbers, which parsed data cannot.
            let (page, written) = (&page, RawValue::from_string(data.json)?);
            let text =
                serde_json::to_string(&call.with_note(Output { page, value: written }, &notes))?;
            let mut structured =
                serde_json::to_value(call.with_note(Output { page, value: () }, &notes))?;
            structured["value"] = data.value;
            Ok(Reply { blocks: vec![text], structured })
        })
    }
}
