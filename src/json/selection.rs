//! Selection ranges: the spans that an expanding selection goes through.

use crate::text::Span;
use crate::values::{Tree, Type};

/// The spans at `offset`, innermost first: the inside of a value, the value, its member, the member
/// with its comma, and then the same for each enclosing container.
pub fn spans(tree: &Tree, offset: usize) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut grow = |span: Span| {
        let inner = spans.last().cloned().unwrap_or(offset..offset);
        if span.start <= inner.start && inner.end <= span.end && span != inner {
            spans.push(span);
        }
    };
    for item in tree.path(offset).iter().rev() {
        let value = tree.span(&item.value);
        let key = item.key.as_ref().map(|key| (key.token_span(), true));
        let is_wrapped = item.value.kind() == Type::String || item.value.role().opens();
        for (span, is_wrapped) in key.into_iter().chain([(value.clone(), is_wrapped)]) {
            if is_wrapped && span.len() > 2 {
                let is_closed = matches!(tree.text.byte(span.end - 1), Some(b'"' | b']' | b'}'));
                grow(tree.text.floor(span.start + 1)..span.end - usize::from(is_closed));
            }
            grow(span);
        }
        let start = item.first().token_span().start;
        grow(start..value.end);
        // Check the byte and not the token. A token lookup would search backwards through any text
        // that has no tokens, and would do so again at every level.
        if tree.text.byte(value.end) == Some(b',') {
            grow(start..value.end + 1);
        }
    }
    spans
}
