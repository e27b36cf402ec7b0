//! What is at a place: a hover, or the path to it.

use lsp_types::{Hover, HoverContents};

use super::At;
use crate::lsp::convert::markup;
use crate::lsp::snapshot::{Handled, Snapshot};

pub fn hover(snapshot: &Snapshot, At { position }: At) -> Handled<Option<Hover>> {
    let mut ranges = snapshot.ranges();
    let hover = snapshot.language.hover(&snapshot.doc, ranges.offset(position), &snapshot.cx)?;
    Ok(hover.map(|hover| Hover {
        contents: HoverContents::Markup(markup(&hover.contents, snapshot.client.hovers_markdown)),
        range: Some(ranges.range(&hover.span)),
    }))
}

pub fn path(snapshot: &Snapshot, At { position }: At) -> Handled<Option<String>> {
    Ok(snapshot.language.path(&snapshot.doc, snapshot.ranges().offset(position), &snapshot.cx)?)
}
