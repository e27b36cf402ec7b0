//! Finds the opening bracket that was left unclosed.
//!
//! When a closing bracket is left out, each later one closes the wrong container, and the parser
//! only notices at the end. Indentation shows where the mismatch began.

use crate::text::{Span, Text};
use crate::values::{Node, Role, Tree};

/// Indentation is compared up to this width.
const MAX_INDENT: usize = 1024;

/// The opening bracket that is most likely the unclosed one, given the span of the error.
pub fn opener(tree: &Tree, error: &Span) -> Option<Span> {
    let error_token = tree.token_at(error.start)?;
    let is_at_end = tree.token_at(usize::MAX)?.token_span().end == error.end;
    let before = if is_at_end || tree.has_records() {
        error_token
    } else {
        tree.token_at(error.start.checked_sub(1)?)?
    };
    let mut suspect = if before.role().opens() { before.clone() } else { tree.parent(&before)? };

    // If the last closing bracket is indented like the culprit, and not like the container that it
    // closed, then it was meant for the culprit, and that inner container is the better suspect.
    let mut last = Some(before).filter(|node| node.role() == Role::Close);
    while let Some(close) = last {
        let closed = tree.item_of(&close)?.value;
        let own = indent(&tree.text, &close);
        if own != indent(&tree.text, &suspect) || own == indent(&tree.text, &closed) {
            break;
        }
        suspect = closed;
        last = tree
            .token_at(close.token_span().start.checked_sub(1)?)
            .filter(|node| node.role() == Role::Close);
    }
    Some(suspect.token_span())
}

fn indent(text: &Text, node: &Node) -> usize {
    let line = text.line(text.line_of(node.token_span().start));
    let start = text.slice(line.start..line.end.min(line.start + MAX_INDENT));
    start.len() - start.trim_ascii_start().len()
}
