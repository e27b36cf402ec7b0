//! A document's structure: its symbols, its folds, and the ranges that a selection grows through.

use lsp_types::{FoldingRange, FoldingRangeKind, Range, SelectionRange};
use serde::{Deserialize, Serialize};

use crate::lang::{FoldKind, Symbol};
use crate::lsp::convert::{Location, Position, symbol_kind, uinteger};
use crate::lsp::snapshot::{Handled, NoParams, Snapshot};

/// The longest chain of selection ranges. Clients refuse a reply that nests too deeply.
const MAX_SELECTION_DEPTH: usize = 100;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outline {
    Nested(Vec<Nested>),
    Flat(Vec<Flat>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Nested {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    kind: u8,
    range: Range,
    selection_range: Range,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Nested>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Flat {
    pub name: String,
    pub kind: u8,
    pub location: Location,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container_name: Option<String>,
}

pub fn symbols(snapshot: &Snapshot, _: NoParams) -> Handled<Outline> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    let list = snapshot.list("symbols", usize::MAX, |out| language.symbols(doc, cx, out))?;
    let cut = list.is_cut().then(|| format!("outline cut short at {} symbols", list.items().len()));
    let symbols = list.into_vec();
    if !snapshot.client.nests_symbols {
        return Ok(Outline::Flat(flat(snapshot, &symbols)));
    }
    let mut roots = nested(snapshot, symbols);
    if let (Some(last), Some(cut)) = (roots.last_mut(), cut) {
        last.detail =
            Some(last.detail.iter().fold(format!("({cut})"), |cut, d| format!("{d} {cut}")));
    }
    Ok(Outline::Nested(roots))
}

fn flat(snapshot: &Snapshot, symbols: &[Symbol]) -> Vec<Flat> {
    let mut ranges = snapshot.ranges();
    let mut in_order = Vec::from_iter(symbols);
    in_order.sort_by_key(|symbol| symbol.span.start);
    let flat = in_order.into_iter().map(|symbol| Flat {
        name: symbol.name.clone(),
        kind: symbol_kind(symbol.kind, snapshot.client.knows_symbol_kinds),
        location: Location { uri: snapshot.doc.uri.clone(), range: ranges.range(&symbol.span) },
        container_name: symbol
            .parent
            .and_then(|at| symbols.get(at))
            .map(|parent| parent.name.clone()),
    });
    flat.collect()
}

fn nested(snapshot: &Snapshot, symbols: Vec<Symbol>) -> Vec<Nested> {
    let mut ranges = snapshot.ranges();
    let mut all: Vec<(Nested, Option<usize>, usize)> = Vec::with_capacity(symbols.len());
    for Symbol { name, detail, kind, span, name_span, parent } in symbols {
        let start = ranges.position(span.start);
        let selection_range = ranges.range(&name_span);
        let range = Range::new(start, ranges.position(span.end));
        let parent = parent.filter(|&at| at < all.len());
        let depth = parent.map_or(0, |at| all[at].2 + 1);
        let (kind, children) = (symbol_kind(kind, snapshot.client.knows_symbol_kinds), Vec::new());
        all.push((Nested { name, detail, kind, range, selection_range, children }, parent, depth));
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

pub fn folds(snapshot: &Snapshot, _: NoParams) -> Handled<Vec<FoldingRange>> {
    let Snapshot { language, doc, cx, client, .. } = snapshot;
    let cap = client.max_folds.unwrap_or(usize::MAX);
    let mut folds = snapshot.list("folds", cap, |out| language.folds(doc, cx, out))?.into_vec();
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
pub struct Positions {
    positions: Vec<Position>,
}

pub fn selections(snapshot: &Snapshot, params: Positions) -> Handled<Vec<SelectionRange>> {
    let Snapshot { language, doc, cx, .. } = snapshot;
    let mut ranges = snapshot.ranges();
    let offsets =
        Vec::from_iter(params.positions.into_iter().map(|position| ranges.offset(position)));
    // Every position needs an answer, so those past the limit get only themselves.
    let found =
        language.selections(doc, &offsets[..offsets.len().min(cx.limits.max_results)], cx)?;
    let chains = offsets
        .into_iter()
        .zip(found.into_iter().chain(std::iter::repeat(Vec::new())))
        .map(|(offset, spans)| {
            let chain = spans.iter().take(MAX_SELECTION_DEPTH).rev().fold(None, |parent, span| {
                Some(SelectionRange { range: ranges.range(span), parent: parent.map(Box::new) })
            });
            Ok(chain.unwrap_or_else(|| SelectionRange {
                range: ranges.range(&(offset..offset)),
                parent: None,
            }))
        });
    chains.collect()
}
