//! Formatting, of a document or a range.

use serde::Deserialize;

use crate::lang::FormatOptions;
use crate::lsp::request::{EditsResponse, HandlerResult, Snapshot};
use crate::store::sync::ClientRange;
use crate::text::Span;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClientFormatOptions {
    tab_size: Option<usize>,
    insert_spaces: Option<bool>,
    insert_final_newline: Option<bool>,
    keep_lines: Option<bool>,
}

impl From<ClientFormatOptions> for FormatOptions {
    fn from(options: ClientFormatOptions) -> Self {
        let default = FormatOptions::default();
        FormatOptions {
            tab_size: options.tab_size.unwrap_or(default.tab_size).min(Self::MAX_TAB_SIZE),
            insert_spaces: options.insert_spaces.unwrap_or(default.insert_spaces),
            insert_final_newline: options.insert_final_newline == Some(true),
            keep_lines: options.keep_lines == Some(true),
            ..default
        }
    }
}

#[derive(Deserialize)]
pub struct FormatParams {
    options: ClientFormatOptions,
}

#[derive(Deserialize)]
pub struct RangeFormatParams {
    options: ClientFormatOptions,
    range: ClientRange,
}

pub fn document(snapshot: &Snapshot, params: FormatParams) -> HandlerResult<EditsResponse> {
    format(snapshot, None, params.options)
}

pub fn range(snapshot: &Snapshot, params: RangeFormatParams) -> HandlerResult<EditsResponse> {
    format(snapshot, Some(snapshot.ranges().span_to_edit(params.range)?), params.options)
}

fn format(
    snapshot: &Snapshot,
    span: Option<Span>,
    options: ClientFormatOptions,
) -> HandlerResult<EditsResponse> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    snapshot.edits(|out| language.format(doc, span, &options.into(), cx, out)).map(EditsResponse)
}
