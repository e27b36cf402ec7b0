//! Definitions, references and workspace symbols, whose places may lie in any file.

use serde::Deserialize;

use super::At;
use super::outline::Flat;
use crate::lang;
use crate::limits::Capped;
use crate::lsp::client::Client;
use crate::lsp::convert::{Location, Position, Ranges, symbol_kind};
use crate::lsp::dispatch::Call;
use crate::lsp::snapshot::{Handled, Snapshot};
use crate::lsp::workers::Lane;

fn location(found: lang::Location, client: &Client) -> Location {
    let text = found.text.with_line_ends(client.line_ends);
    Location { range: Ranges::new(&text, client.encoding).range(&found.span), uri: found.uri }
}

fn locations(found: Capped<lang::Location>, client: &Client) -> Vec<Location> {
    found.into_vec().into_iter().map(|found| location(found, client)).collect()
}

pub fn definitions(snapshot: &Snapshot, At { position }: At) -> Handled<Vec<Location>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let offset = snapshot.ranges().offset(position);
    let found = snapshot
        .list("definitions", usize::MAX, |out| language.definitions(doc, offset, cx, out))?;
    Ok(locations(found, client))
}

#[derive(Deserialize)]
pub struct Asked {
    position: Position,
    #[serde(default)]
    context: Wishes,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wishes {
    include_declaration: bool,
}

pub fn references(
    snapshot: &Snapshot,
    Asked { position, context }: Asked,
) -> Handled<Vec<Location>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let (offset, declarations) = (snapshot.ranges().offset(position), context.include_declaration);
    let found = snapshot.list("references", usize::MAX, |out| {
        language.references(doc, offset, declarations, cx, out)
    })?;
    Ok(locations(found, client))
}

pub fn workspace_symbols(call: Call<'_>) -> Handled<()> {
    #[derive(Deserialize)]
    struct Search {
        query: String,
    }
    let Search { query } = call.params.parse()?;
    let (languages, client) = (call.state.languages.all().to_vec(), call.state.client.clone());
    call.on_worker(Lane::Short, move |_, cx| {
        let mut found = Capped::new(cx.limits.max_results);
        for language in &languages {
            language.workspace_symbols(&query, cx, &mut found)?;
        }
        let note = found.is_cut().then(|| {
            "More symbols match than the limit, so the list is cut short. \
             To raise the limit, start plimsoll with --max-results."
                .to_owned()
        });
        let symbols = found.into_vec().into_iter().map(|symbol| Flat {
            name: symbol.name,
            kind: symbol_kind(symbol.kind, client.knows_workspace_symbol_kinds),
            location: location(symbol.location, &client),
            container_name: symbol.container,
        });
        Ok((symbols.collect::<Vec<_>>(), note))
    })
}
