//! Formatting, of a document or a range.

use serde::Deserialize;

use crate::lang::FormatOptions;
use crate::lsp::convert::Range;
use crate::lsp::snapshot::{Handled, Rewrite, Snapshot};
use crate::text::Span;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    tab_size: Option<usize>,
    insert_spaces: Option<bool>,
    insert_final_newline: Option<bool>,
    keep_lines: Option<bool>,
}

impl From<Options> for FormatOptions {
    fn from(options: Options) -> Self {
        let default = FormatOptions::default();
        FormatOptions {
            tab_size: options
                .tab_size
                .map_or(default.tab_size, |size| size.min(Self::MAX_TAB_SIZE)),
            insert_spaces: options.insert_spaces.unwrap_or(default.insert_spaces),
            insert_final_newline: options.insert_final_newline == Some(true),
            keep_lines: options.keep_lines == Some(true),
            ..default
        }
    }
}

#[derive(Deserialize)]
pub struct Whole {
    options: Options,
}

#[derive(Deserialize)]
pub struct Part {
    options: Options,
    range: Range,
}

pub fn document(snapshot: &Snapshot, Whole { options }: Whole) -> Handled<Rewrite> {
    format(snapshot, None, options)
}

pub fn range(snapshot: &Snapshot, Part { options, range }: Part) -> Handled<Rewrite> {
    format(snapshot, Some(snapshot.ranges().span_to_edit(range)?), options)
}

fn format(snapshot: &Snapshot, span: Option<Span>, options: Options) -> Handled<Rewrite> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    snapshot.edits(|out| language.format(doc, span, &options.into(), cx, out)).map(Rewrite)
}
