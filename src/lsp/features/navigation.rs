//! Definitions, references and workspace symbols. Their locations may be in any file.

use serde::Deserialize;

use super::PositionParams;
use super::outline::SymbolInformation;
use crate::lang;
use crate::limits::Capped;
use crate::lsp::protocol::client::Client;
use crate::lsp::protocol::convert::{Location, Ranges, symbol_kind};
use crate::lsp::request::{HandlerResult, IncomingRequest, Snapshot};
use crate::lsp::state::workers::Priority;
use crate::text::Position;

fn location(found: lang::Location, client: &Client) -> Location {
    let text = found.text.with_line_ends(client.line_ends);
    Location { range: Ranges::new(&text, client.encoding).range(&found.span), uri: found.uri }
}

fn locations(found: Capped<lang::Location>, client: &Client) -> Vec<Location> {
    found.into_vec().into_iter().map(|found| location(found, client)).collect()
}

pub fn definitions(snapshot: &Snapshot, at: PositionParams) -> HandlerResult<Vec<Location>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let offset = snapshot.ranges().offset(at.position);
    let found = snapshot.list("definitions", |out| language.definitions(doc, offset, cx, out))?;
    Ok(locations(found, client))
}

#[derive(Deserialize)]
pub struct ReferenceParams {
    position: Position,
    #[serde(default)]
    context: ReferenceContext,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReferenceContext {
    include_declaration: bool,
}

pub fn references(snapshot: &Snapshot, params: ReferenceParams) -> HandlerResult<Vec<Location>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let offset = snapshot.ranges().offset(params.position);
    let declarations = params.context.include_declaration;
    let found = snapshot
        .list("references", |out| language.references(doc, offset, declarations, cx, out))?;
    Ok(locations(found, client))
}

pub fn workspace_symbols(request: IncomingRequest<'_>) -> HandlerResult<()> {
    #[derive(Deserialize)]
    struct SymbolParams {
        query: String,
    }
    let SymbolParams { query } = request.params.parse()?;
    let languages = request.state.languages.all().to_vec();
    let client = request.state.client.clone();
    request.on_worker(Priority::SmallDocument, move |_, cx| {
        let mut found = Capped::new(cx.limits.max_results);
        for language in &languages {
            language.workspace_symbols(&query, cx, &mut found)?;
        }
        let log_line = found.is_cut().then(|| {
            "More symbols match than the limit, so the list is cut short. \
             To raise the limit, start plimsoll with --max-results."
                .to_owned()
        });
        let symbols = found.into_vec().into_iter().map(|symbol| SymbolInformation {
            name: symbol.name,
            kind: symbol_kind(symbol.kind, client.knows_workspace_symbol_kinds),
            location: location(symbol.location, &client),
            container_name: symbol.container,
        });
        Ok((symbols.collect::<Vec<_>>(), log_line))
    })
}
