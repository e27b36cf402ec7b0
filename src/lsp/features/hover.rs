//! The hover for a position, and the path from the document's root to it.

use lsp_types::{Hover, HoverContents};

use super::PositionParams;
use crate::lsp::protocol::convert::markup;
use crate::lsp::request::{HandlerResult, Snapshot};

pub fn hover(snapshot: &Snapshot, at: PositionParams) -> HandlerResult<Option<Hover>> {
    let mut ranges = snapshot.ranges();
    let hover = snapshot.language.hover(&snapshot.doc, ranges.offset(at.position), &snapshot.cx)?;
    Ok(hover.map(|hover| Hover {
        contents: HoverContents::Markup(markup(&hover.contents, snapshot.client.hovers_markdown)),
        range: Some(ranges.range(&hover.span)),
    }))
}

pub fn path(snapshot: &Snapshot, at: PositionParams) -> HandlerResult<Option<String>> {
    Ok(snapshot.language.path(
        &snapshot.doc,
        snapshot.ranges().offset(at.position),
        &snapshot.cx,
    )?)
}
