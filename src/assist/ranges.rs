//! Folds and selection ranges for a format that has a source map and `#` comments.

use std::collections::VecDeque;

use crate::lang::{Context, Fold, FoldKind, Result};
use crate::limits::Capped;
use crate::text::{Span, Text};
use crate::values::{Item, Tree, Type};

/// How many items are looked at for each fold that there is room for.
const ITEMS_PER_FOLD: usize = 16;
/// Comments are folded only within this many bytes of the start of the text.
const COMMENT_BYTES: usize = 1 << 20;

fn item_span(tree: &Tree, item: &Item) -> Span {
    item.first().token_span().start..tree.span(&item.value).end
}

/// Adds the folds of items that span lines, and then of comments. A list that is cut short keeps
/// the top levels.
pub fn folds(tree: &Tree, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
    let (text, room) = (tree.source(), out.room());
    let mut items_left = room.saturating_mul(ITEMS_PER_FOLD);
    let mut found = Vec::new();
    let mut containers = VecDeque::from([None]);
    while let Some(container) = containers.pop_front() {
        let container = container.map(|id| tree.node(id));
        for item in tree.items(container.as_ref()) {
            cx.cancel.check()?;
            if items_left == 0 || found.len() > room {
                out.cut();
                containers.clear();
                break;
            }
            items_left -= 1;
            let may_span_lines = item.value.role().opens()
                || matches!(item.value.kind(), Type::String | Type::Invalid);
            let Some(span) = may_span_lines.then(|| tree.place(item_span(tree, &item))).flatten()
            else {
                continue;
            };
            let (first_line, last_line) = (text.line_of(span.start), text.line_of(span.end));
            if first_line == last_line || !tree.is_written(&item.value) {
                continue;
            } else if container.is_some() || tree.has_records() {
                found.push(Fold { first_line, last_line, kind: None });
            }
            containers.extend(item.value.role().opens().then(|| Some(item.value.id())));
        }
    }
    found.truncate(room);
    found.extend(comment_folds(text).into_iter().take(room - found.len()));
    // An editor shows one fold for a line, which should be the outermost.
    found.sort_by_key(|fold| (fold.first_line, std::cmp::Reverse(fold.last_line)));
    found.dedup_by_key(|fold| fold.first_line);
    out.extend(found);
    Ok(())
}

/// Runs of comment lines, and regions from `# region` to `# endregion`.
fn comment_folds(text: &Text) -> Vec<Fold> {
    let (mut folds, mut regions, mut run_start) = (Vec::new(), Vec::new(), None);
    for (at, line) in text.slice(0..COMMENT_BYTES).lines().chain([""]).enumerate() {
        let comment = line.trim_start().strip_prefix('#');
        match comment.map(|comment| comment.split_whitespace().next()) {
            Some(Some("region")) => regions.push(at),
            Some(Some("endregion")) => {
                let fold =
                    |first_line| Fold { first_line, last_line: at, kind: Some(FoldKind::Region) };
                folds.extend(regions.pop().map(fold));
            }
            Some(_) => {
                run_start.get_or_insert(at);
                continue;
            }
            None => {}
        }
        if let Some(first_line) = run_start.take().filter(|first| first + 1 < at) {
            folds.push(Fold { first_line, last_line: at - 1, kind: Some(FoldKind::Comment) });
        }
    }
    folds
}

/// The spans that a selection at `offset` grows through, innermost first.
pub fn selection(tree: &Tree, offset: usize) -> Vec<Span> {
    let path = tree.offset_near(offset).map(|at| tree.path(at)).unwrap_or_default();
    let of_item =
        |item: &Item| [item.first().token_span(), tree.span(&item.value), item_span(tree, item)];
    let mut spans: Vec<Span> = Vec::new();
    for span in path.iter().rev().flat_map(of_item).filter_map(|span| tree.place(span)) {
        let inner = spans.last().cloned().unwrap_or(offset..offset);
        if span.start <= inner.start && inner.end <= span.end && span.len() > inner.len() {
            spans.push(span);
        }
    }
    spans
}
