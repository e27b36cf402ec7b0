//! `read`: the value at a pointer, or a page of it.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::call::{Call, Failed, Reply, more};
use super::inputs::Language;
use super::spec::Tool;
use crate::json::explore::Page;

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
        Read the value at a JSON Pointer in a JSON, JSONC or JSON Lines file, without loading the \
        rest. A large array, object or string comes a page at a time, and any page is as quick as the \
        first. JSON Lines counts as an array, so \"/0\" is its first record.";
    type Output = Output<'static, Value>;

    fn run(self, call: &Call<'_>) -> Result<Reply, Failed> {
        let loan = call.json_file(&self.path, self.language)?;
        let (pointer, doubt) = (self.pointer.unwrap_or_default(), call.doubt(&loan.doc)?);
        call.paged((self.offset, self.limit), |window| {
            let (page, data) = call.tools.json.page(&loan.doc, &pointer, window, &call.cx)?;
            let things = match page.shape.kind {
                "object" => "keys",
                "array" => "items",
                _ => "characters",
            };
            let elided = (!page.elided.is_empty())
                .then(|| "The values in `elided` did not fit: read each by its pointer.".into());
            let notes = [more(things, page.next_offset), elided, doubt.clone()];
            // The text keeps the order of keys and the digits of numbers, which parsed data cannot.
            let (page, written) = (&page, RawValue::from_string(data.json)?);
            let text = serde_json::to_string(&call.noted(Output { page, value: written }, &notes))?;
            let mut structured =
                serde_json::to_value(call.noted(Output { page, value: () }, &notes))?;
            structured["value"] = data.value;
            Ok(Reply { blocks: vec![text], structured })
        })
    }
}
