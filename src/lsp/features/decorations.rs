//! What editors draw over the text: colours and links.

use lsp_types::{ColorInformation, ColorPresentation};
use serde::{Deserialize, Serialize};

use crate::lsp::request::{HandlerResult, NoParams, Snapshot};
use crate::store::sync::ClientRange;

const CHANNEL_MAX: f32 = u8::MAX as f32;

pub fn colors(snapshot: &Snapshot, _: NoParams) -> HandlerResult<Vec<ColorInformation>> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    let found = snapshot.list("colours", |out| language.colors(doc, cx, out))?;
    let mut ranges = snapshot.ranges();
    let colors = found.into_vec().into_iter().map(|(span, color)| {
        let [red, green, blue, alpha] = color.map(|channel| f32::from(channel) / CHANNEL_MAX);
        let color = lsp_types::Color { red, green, blue, alpha };
        ColorInformation { range: ranges.range(&span), color }
    });
    Ok(colors.collect())
}

#[derive(Deserialize)]
pub struct PresentationParams {
    color: lsp_types::Color,
    range: ClientRange,
}

pub fn presentations(
    snapshot: &Snapshot,
    params: PresentationParams,
) -> HandlerResult<Vec<ColorPresentation>> {
    let lsp_types::Color { red, green, blue, alpha } = params.color;
    let color = [red, green, blue, alpha].map(|channel| (channel * CHANNEL_MAX).round() as u8);
    let Some(text) = snapshot.language.color_text(color) else { return Ok(Vec::new()) };
    // Given a presentation with no edit, the editor would write its label there.
    let Ok(span) = snapshot.ranges().span_to_edit(params.range) else { return Ok(Vec::new()) };
    let text_edit = snapshot.edits(|out| Ok(out.replace(span, &text)?))?.pop();
    let label = text.trim_matches('"').into();
    Ok(vec![ColorPresentation { label, text_edit, additional_text_edits: None }])
}

#[derive(Serialize)]
pub struct Link {
    range: lsp_types::Range,
    target: String,
}

pub fn links(snapshot: &Snapshot, _: NoParams) -> HandlerResult<Vec<Link>> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    let found = snapshot.list("links", |out| language.links(doc, cx, out))?;
    let mut ranges = snapshot.ranges();
    let links = found.into_vec().into_iter().map(|link| {
        // Editors read a fragment as a line and a column, counted from 1.
        let at = link.offset.map(|offset| ranges.position(offset));
        let fragment =
            at.map(|at| format!("#{},{}", at.line + 1, at.character + 1)).unwrap_or_default();
        Link { range: ranges.range(&link.span), target: format!("{}{fragment}", link.uri.as_str()) }
    });
    Ok(links.collect())
}
