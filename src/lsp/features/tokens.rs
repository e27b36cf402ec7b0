//! Semantic tokens, of a document or a range.

use serde::{Deserialize, Serialize};

use crate::lang::Feature;
use crate::lsp::request::{HandlerResult, Snapshot};
use crate::store::sync::ClientRange;

#[derive(Deserialize)]
pub struct TokenParams {
    range: Option<ClientRange>,
}

#[derive(Serialize)]
pub struct Tokens {
    data: Vec<u32>,
}

pub fn tokens(snapshot: &Snapshot, params: TokenParams) -> HandlerResult<Option<Tokens>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    if !language.features().contains(&Feature::Tokens) {
        return Ok(None);
    }
    let mut ranges = snapshot.ranges();
    let span = params.range.map_or(0..doc.text.len(), |range| ranges.span(range));
    let limit = (cx.limits.max_tokens, "--max-tokens");
    let found = snapshot
        .list_with_limit("semantic tokens", limit, |out| language.tokens(doc, span, cx, out))?;
    let mut data = Vec::with_capacity(5 * found.items().len());
    let mut last = lsp_types::Position::default();
    for token in found.items().iter().filter(|token| !client.lacks_token[token.kind as usize]) {
        let lsp_types::Range { start, end } = ranges.range(&token.span);
        if start.line == end.line && start >= last {
            let column = start.character - if start.line == last.line { last.character } else { 0 };
            let length = end.character.saturating_sub(start.character);
            data.extend([start.line - last.line, column, length, token.kind as u32, 0]);
            last = start;
        }
    }
    Ok(Some(Tokens { data }))
}
