//! `outline`: the shape of a JSON value, or the declarations of a `.gwdk` file.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::call::{Call, Failed, Reply, more};
use super::inputs::Language;
use super::spec::Tool;
use crate::gwdk::Gwdk;
use crate::json::explore::{self, Entry, Shape};
use crate::lang::{Document, Language as _, Symbol};
use crate::limits::Capped;
use crate::text::clip;
use crate::workspace::names;

const USUAL_DEPTH: usize = 2;
const USUAL_DECLARATIONS: usize = 200;
const NAME_CHARS: usize = 120;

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
        Show the shape of a JSON, JSONC or JSON Lines file without loading it: the JSON Pointer, type, \
        item count, size and line of each key, and of the first few items of each array. Start here \
        with a large or unknown file, then `read` what you need. JSON Lines counts as an array. For a \
        .gwdk file, it lists the declarations.";
    type Output = explore::Outline;

    fn run(self, call: &Call<'_>) -> Result<Reply, Failed> {
        let (loan, depth) =
            (call.file(&self.path, self.language)?, self.depth.unwrap_or(USUAL_DEPTH));
        let (doc, pointer) = (&loan.doc, self.pointer.as_deref().unwrap_or_default());
        if *doc.language_id == *names::GWDK {
            return self.declarations(doc, depth, call);
        }
        let doubt = call.doubt(doc)?;
        call.paged((self.offset, self.limit), |window| {
            let outline = call.tools.json.outline(doc, pointer, depth, window, &call.cx)?;
            let things = if outline.shape.kind == "object" { "keys" } else { "items" };
            let deeper = outline.is_partial.then(|| {
                "Not all that lies deeper is listed: for the rest of an entry, outline its pointer.".into()
            });
            let notes = [more(things, outline.next_offset), deeper, doubt.clone()];
            call.reply(outline, &notes)
        })
    }
}

impl Outline {
    fn declarations(&self, doc: &Document, depth: usize, call: &Call<'_>) -> Result<Reply, Failed> {
        if self.pointer.as_ref().is_some_and(|pointer| !pointer.is_empty()) {
            return Err(Failed("`pointer` is for JSON. Leave it out for a .gwdk file.".into()));
        }
        let mut found = Capped::new(call.cx.limits.max_results);
        Gwdk::default().symbols(doc, &call.cx, &mut found)?;
        let cut = found.is_cut().then(|| "The list stops at its limit (--max-results).".to_owned());
        let symbols = found.items();
        let level = |symbol: &Symbol| {
            std::iter::successors(symbol.parent, |&at| symbols[at].parent).count()
        };
        let mut shown = Vec::from_iter(symbols.iter().filter(|symbol| level(symbol) < depth));
        shown.sort_by_key(|symbol| symbol.span.start);
        let entry = |symbol: &&Symbol| {
            let (line, bytes) = (doc.text.line_of(symbol.span.start) + 1, symbol.span.len());
            let name = [&symbol.name, symbol.detail.as_deref().unwrap_or_default()].join(" ");
            Entry {
                pointer: None,
                shape: Shape { kind: "declaration", count: None, bytes, line },
                preview: Some(clip(name.trim_end(), NAME_CHARS)),
                unlisted: None,
            }
        };
        call.paged((self.offset, self.limit), |window| {
            let entries =
                window.fill(USUAL_DECLARATIONS, shown.iter().skip(window.offset).map(entry));
            let next_offset = window.next(entries.len(), shown.len());
            let shape = Shape {
                kind: names::GWDK,
                count: Some(shown.len()),
                bytes: doc.text.len(),
                line: 1,
            };
            let outline = explore::Outline { shape, entries, next_offset, is_partial: false };
            call.reply(outline, &[more("declarations", next_offset), cut.clone()])
        })
    }
}
