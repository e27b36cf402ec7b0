//! `outline`: the shape of a JSON value, or the declarations of a `.gwdk` file.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::call::{Reply, ToolCall, ToolError, more};
use super::inputs::{Language, broken_note};
use super::spec::Tool;
use crate::service;

const USUAL_DEPTH: usize = 2;

#[derive(Deserialize, JsonSchema)]
pub struct Outline {
    /// The file's path.
    path: String,
    /// The JSON Pointer of the value to outline, such as "/users/0". Default: "", the whole document.
    pointer: Option<String>,
    /// How many levels to go down. Default: 2.
    depth: Option<usize>,
    /// How many of the value's own keys or items to pass over.
    offset: Option<usize>,
    /// The most of them to list. Default: 200, but only 5 from the start of an array.
    limit: Option<NonZeroUsize>,
    /// The file's language, if its name misleads.
    language: Option<Language>,
}

impl Tool for Outline {
    const NAME: &str = "outline";
    const TITLE: &str = "Outline a file";
    const ABOUT: &str = "\
        Show the shape of a JSON, JSON Lines, YAML or TOML file without loading it: the JSON Pointer, type, \
        item count, size and line of each key, and of the first few items of each array. Start here \
        with a large or unknown file, then `read` what you need. JSON Lines counts as an array. For a \
        .gwdk file, it lists the declarations.";
    type Output = service::Outline;

    fn run(self, call: &ToolCall<'_>) -> Result<Reply, ToolError> {
        let file = call.file(&self.path, self.language)?;
        let depth = self.depth.unwrap_or(USUAL_DEPTH);
        let pointer = self.pointer.unwrap_or_default();
        let service = &call.tools.service;
        let Some(values) = service.values(&file.doc, &call.cx)? else {
            if !pointer.is_empty() {
                let id = file.doc.file_type.id();
                return Err(ToolError(format!(
                    "`pointer` is for JSON, YAML and TOML. Leave it out for a .{id} file."
                )));
            }
            return call.paged((self.offset, self.limit), |page_request| {
                let (outline, is_truncated) =
                    service.declarations(&file.doc, depth, page_request, &call.cx)?;
                let limit =
                    is_truncated.then(|| "The list stops at its limit (--max-results).".to_owned());
                let notes = [more("declarations", outline.next_offset), limit];
                call.reply(outline, &notes)
            });
        };
        call.paged((self.offset, self.limit), |page_request| {
            let outline = values.outline(&pointer, depth, page_request)?;
            let things = if outline.shape.kind == "object" { "keys" } else { "items" };
            let deeper = outline.is_partial.then(|| {
                "Not all that lies deeper is listed: for the rest of an entry, outline its pointer.".into()
            });
            let notes = [more(things, outline.next_offset), deeper, broken_note(&values)];
            call.reply(outline, &notes)
        })
    }
}
