//! Folding ranges for containers, block comments and `// #region` markers.
//!
//! Containers are visited breadth first, so a list that is truncated keeps the outer levels.

use std::collections::VecDeque;

use super::syntax::ErrorClass;
use super::tree::JsonTree;
use crate::lang::{Context, Fold, FoldKind, Result};
use crate::limits::Capped;
use crate::values::{Node, Role};

/// The most containers that may wait in the queue. The limit on folds does not bound the queue,
/// because a container can be queued without adding a fold of its own.
const MAX_WAITING: usize = 1 << 20;

pub fn folds(tree: &JsonTree, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
    if tree.has_records() {
        return Ok(());
    }
    let mut queue = VecDeque::from([None]);
    while let Some(container) = queue.pop_front() {
        let container = container.map(|place| tree.node(place));
        for item in tree.items(container.as_ref()) {
            cx.cancel.check()?;
            let Some((first_line, closing_line)) = lines(tree, &item.value) else { continue };
            // The closing bracket stays visible.
            let fold = Fold { first_line, last_line: closing_line - 1, kind: None };
            if first_line < fold.last_line {
                // An editor shows one fold per line, so a container that starts on the same line as
                // its parent gets none.
                let is_shadowed = container
                    .as_ref()
                    .is_some_and(|outer| tree.text.line_of(outer.token_span().start) == first_line);
                if (!is_shadowed && !out.push(fold)) || queue.len() > MAX_WAITING {
                    out.cut();
                    return Ok(());
                }
                // For folding, such a container is on its parent's level, so it is visited next.
                // Its block is then also still cached.
                let push = if is_shadowed { VecDeque::push_front } else { VecDeque::push_back };
                push(&mut queue, Some(item.value.id()));
            }
        }
    }
    comments(tree, cx, out)
}

/// The lines of a container's brackets, if they differ.
fn lines(tree: &JsonTree, node: &Node) -> Option<(usize, usize)> {
    let is_one_line = |text: &str| memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_none();
    if !node.role().opens() || node.written_whole().is_some_and(is_one_line) {
        return None;
    }
    let span = tree.span(node);
    Some((tree.text.line_of(span.start), tree.text.line_of(span.end)))
        .filter(|(first, last)| first < last)
}

fn comments(tree: &JsonTree, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
    let mut regions = Vec::new();
    for block in tree.index.blocks.with_errors(ErrorClass::Comment.bit()) {
        cx.cancel.check()?;
        let tape = tree.tape(block);
        for token in tape.tokens.iter().filter(|token| token.role.is_comment()) {
            let (written, span) = (tape.written(token), tape.span(token));
            let line = |offset| tree.text.line_of(offset);
            let marker = written.trim_start_matches(['/', ' ', '\t']);
            let (first_line, kind) = match token.role {
                Role::BlockComment if written.ends_with("*/") && written.contains(['\n', '\r']) => {
                    (Some(line(span.start)), FoldKind::Comment)
                }
                Role::LineComment if marker.starts_with("#endregion") => {
                    (regions.pop(), FoldKind::Region)
                }
                Role::LineComment
                    if marker.starts_with("#region") && regions.len() < out.room() =>
                {
                    regions.push(line(span.start));
                    continue;
                }
                _ => continue,
            };
            let fold = first_line.map(|first_line| Fold {
                first_line,
                last_line: line(span.end),
                kind: Some(kind),
            });
            if fold.is_some_and(|fold| !out.push(fold)) {
                return Ok(());
            }
        }
    }
    Ok(())
}
