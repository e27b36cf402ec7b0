//! A document's structure: its symbols, its folds, and the ranges that a selection grows through.

use lsp_types::{FoldingRange, FoldingRangeKind, Range, SelectionRange};
use serde::{Deserialize, Serialize};

use crate::lang::{FoldKind, Symbol};
use crate::lsp::protocol::convert::{Location, symbol_kind, uinteger};
use crate::lsp::request::{HandlerResult, NoParams, Snapshot};
use crate::text::Position;

/// The longest chain of selection ranges. Clients refuse a reply that nests too deeply.
const MAX_SELECTION_DEPTH: usize = 100;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outline {
    Nested(Vec<DocumentSymbol>),
    Flat(Vec<SymbolInformation>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentSymbol {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    kind: u8,
    range: Range,
    selection_range: Range,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<DocumentSymbol>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SymbolInformation {
    pub name: String,
    pub kind: u8,
    pub location: Location,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_name: Option<String>,
}

pub fn symbols(snapshot: &Snapshot, _: NoParams) -> HandlerResult<Outline> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    let list = snapshot.list("symbols", |out| language.symbols(doc, cx, out))?;
    let notice =
        list.is_cut().then(|| format!("outline cut short at {} symbols", list.items().len()));
    let symbols = list.into_vec();
    if !snapshot.client.nests_symbols {
        return Ok(Outline::Flat(flat(snapshot, &symbols)));
    }
    let mut roots = nested(snapshot, symbols);
    if let (Some(last), Some(notice)) = (roots.last_mut(), notice) {
        last.detail = Some(
            last.detail.iter().fold(format!("({notice})"), |notice, d| format!("{d} {notice}")),
        );
    }
    Ok(Outline::Nested(roots))
}

fn flat(snapshot: &Snapshot, symbols: &[Symbol]) -> Vec<SymbolInformation> {
    let mut ranges = snapshot.ranges();
    let mut in_order = Vec::from_iter(symbols);
    in_order.sort_by_key(|symbol| symbol.span.start);
    let name_of = |index: Option<usize>| Some(symbols.get(index?)?.name.clone());
    let flat = in_order.into_iter().map(|symbol| SymbolInformation {
        name: symbol.name.clone(),
        kind: symbol_kind(symbol.kind, snapshot.client.knows_symbol_kinds),
        location: Location { uri: snapshot.doc.uri.clone(), range: ranges.range(&symbol.span) },
        container_name: name_of(symbol.parent),
    });
    flat.collect()
}

/// Builds the tree. Each symbol follows its parent, so going backwards completes children first.
fn nested(snapshot: &Snapshot, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    let mut ranges = snapshot.ranges();
    let mut all: Vec<(DocumentSymbol, Option<usize>, usize)> = Vec::with_capacity(symbols.len());
    for Symbol { name, detail, kind, span, name_span, parent } in symbols {
        let start = ranges.position(span.start);
        let selection_range = ranges.range(&name_span);
        let range = Range::new(start, ranges.position(span.end));
        let parent = parent.filter(|&at| at < all.len());
        let depth = parent.map_or(0, |at| all[at].2 + 1);
        let kind = symbol_kind(kind, snapshot.client.knows_symbol_kinds);
        let children = Vec::new();
        all.push((
            DocumentSymbol { name, detail, kind, range, selection_range, children },
            parent,
            depth,
        ));
    }
    let mut roots = Vec::new();
    while let Some((mut symbol, parent, depth)) = all.pop() {
        symbol.children.reverse();
        if depth < Symbol::MAX_DEPTH {
            parent.map_or(&mut roots, |at| &mut all[at].0.children).push(symbol);
        }
    }
    roots.reverse();
    roots
}

pub fn folds(snapshot: &Snapshot, _: NoParams) -> HandlerResult<Vec<FoldingRange>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let folds = snapshot.list("folds", |out| {
        out.narrow(client.max_folds);
        language.folds(doc, cx, out)
    });
    let mut folds = folds?.into_vec();
    folds.sort_by_key(|fold| fold.first_line);
    let folds = folds.into_iter().map(|fold| FoldingRange {
        start_line: uinteger(fold.first_line),
        end_line: uinteger(fold.last_line),
        kind: fold.kind.map(|kind| match kind {
            FoldKind::Comment => FoldingRangeKind::Comment,
            FoldKind::Region => FoldingRangeKind::Region,
        }),
        ..FoldingRange::default()
    });
    Ok(folds.collect())
}

#[derive(Deserialize)]
pub struct SelectionParams {
    positions: Vec<Position>,
}

pub fn selections(
    snapshot: &Snapshot,
    params: SelectionParams,
) -> HandlerResult<Vec<SelectionRange>> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    let mut ranges = snapshot.ranges();
    let offsets =
        Vec::from_iter(params.positions.into_iter().map(|position| ranges.offset(position)));
    // Every position needs an answer, so those past the limit get an empty range.
    let found =
        language.selections(doc, &offsets[..offsets.len().min(cx.limits.max_results)], cx)?;
    let found = found.into_iter().chain(std::iter::repeat(Vec::new()));
    let chains = offsets.into_iter().zip(found).map(|(offset, spans)| {
        let mut link = |parent: Option<SelectionRange>, span: &_| SelectionRange {
            range: ranges.range(span),
            parent: parent.map(Box::new),
        };
        let outermost_first = spans.iter().take(MAX_SELECTION_DEPTH).rev();
        let chain = outermost_first.fold(None, |parent, span| Some(link(parent, span)));
        chain.unwrap_or_else(|| link(None, &(offset..offset)))
    });
    Ok(chains.collect())
}
