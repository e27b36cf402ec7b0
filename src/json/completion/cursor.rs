//! Finds what belongs at the cursor: a key, a member's value, an array item or the root value. The
//! text at the cursor is usually unfinished, so the decision is based on the token before it.

use crate::assist::{Cursor, Slot};
use crate::json::syntax::string_end;
use crate::text::Span;
use crate::values::{Node, Role, Tree, Type};

/// The most consecutive comments that are skipped when looking for a neighbouring token.
const MAX_COMMENTS: usize = 1000;
/// A longer word is data, such as an image, which nobody means to replace with a suggestion.
const MAX_WORD_BYTES: usize = 64 * 1024;

/// The text around a cursor, which decides how a completion is written.
pub struct Surroundings {
    /// What a completion replaces.
    pub span: Span,
    /// The key that starts at the cursor.
    pub next_key: Option<Node>,
    /// Where to insert a comma, if the previous item lacks one.
    pub comma_at: Option<usize>,
    pub is_quoted: bool,
    pub has_colon: bool,
    /// Whether another item follows with no comma before it.
    pub needs_comma: bool,
}

fn is_word(node: &Node) -> bool {
    match node.role() {
        Role::Key => true,
        Role::Value(kind) => !kind.is_container(),
        Role::Stray => !node.written().starts_with(['{', '}', '[', ']', ',', ':']),
        _ => false,
    }
}

/// The part of a word that is being typed. An unclosed string also covers the text that follows it,
/// which a completion must not replace.
fn typed_span(tree: &Tree, word: &Node, offset: usize) -> Span {
    let (span, written) = (word.token_span(), word.written());
    let is_closed = string_end(written.as_bytes(), 0) == (written.len(), None)
        && !tree.text.byte(span.end).is_some_and(|next| next.is_ascii_alphanumeric());
    if is_closed || !written.starts_with('"') {
        return span;
    }
    let rest = written.get(offset - span.start..).unwrap_or_default();
    span.start
        ..span.end
            - rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_-$".contains(c)).len()
}

/// The last token before `offset` that is neither a comment nor stray text.
fn before(tree: &Tree, offset: usize) -> Option<Node> {
    let earlier = |offset: usize| tree.token_at(offset.checked_sub(1)?);
    let tokens = std::iter::successors(earlier(offset), |node| earlier(node.token_span().start));
    tokens.take(MAX_COMMENTS).find(|node| !node.role().is_comment() && node.role() != Role::Stray)
}

/// The first byte from `offset` on that is not in whitespace or a comment.
fn next_byte(tree: &Tree, mut offset: usize) -> Option<u8> {
    let is_space = |byte: &u8| {
        matches!(byte, b' ' | b'\t') || (!tree.has_records() && byte.is_ascii_whitespace())
    };
    for _ in 0..MAX_COMMENTS {
        offset += tree
            .text
            .chunks(offset..tree.text.len())
            .flat_map(str::bytes)
            .take_while(is_space)
            .count();
        match tree.token_at(offset).filter(|node| node.role().is_comment()) {
            Some(comment) if offset < comment.token_span().end => offset = comment.token_span().end,
            _ => break,
        }
    }
    tree.text.byte(offset)
}

impl Surroundings {
    pub fn at(tree: &Tree, offset: usize) -> Option<(Cursor, Surroundings)> {
        let touching = [offset.checked_sub(1), Some(offset)].into_iter().flatten();
        let mut touching = touching
            .filter_map(|at| tree.token_at(at))
            .filter(|node| offset <= node.token_span().end);
        let is_in_comment = |node: &Node| match node.role() {
            Role::LineComment => node.token_span().start < offset,
            Role::Unread => true,
            Role::BlockComment => {
                (node.token_span().start + 1..node.token_span().end).contains(&offset)
            }
            _ => false,
        };
        let mut word = touching.find(|node| is_word(node) || is_in_comment(node));
        let is_data = |node: &Node| node.token_span().len() > MAX_WORD_BYTES;
        if word.as_ref().is_some_and(|word| is_in_comment(word) || is_data(word)) {
            return None;
        }
        let touched = word.clone().filter(|word| word.role() != Role::Stray);
        // With the cursor in front of a key, the user is adding a new key, not changing that one.
        let next_key =
            word.take_if(|word| word.role() == Role::Key && word.token_span().start == offset);
        let is_quoted = word.as_ref().is_some_and(|word| word.written().starts_with('"'));
        let span = word.map_or(offset..offset, |word| typed_span(tree, &word, offset));

        let last = before(tree, span.start);
        let is_same_line =
            |node: &Node| tree.text.line_of(node.token_span().start) == tree.text.line_of(offset);
        let last = last.filter(|node| !tree.has_records() || is_same_line(node));
        let (slot, container) = match &last {
            None => (Slot::Root, None),
            Some(last) => {
                let container = if last.role().opens() { last.clone() } else { tree.parent(last)? };
                let slot = match (container.kind(), last.role()) {
                    (_, Role::Key) => return None,
                    (_, Role::Colon) => Slot::Member(tree.item_of(last)?.key?.content().into()),
                    (Type::Object, _) => Slot::Key,
                    (_, role) if role.opens() => Slot::Item(0),
                    _ => Slot::Item(tree.item_of(last).map_or(0, |item| tree.position(&item) + 1)),
                };
                (slot, Some(container))
            }
        };
        let ends_value = |last: &&Node| {
            last.role() == Role::Close || (is_word(last) && last.role() != Role::Key)
        };
        let comma_at = last.as_ref().filter(ends_value).map(|last| last.token_span().end);
        let on = if matches!(slot, Slot::Member(_)) { last } else { touched };
        let next = next_byte(tree, span.end);
        let needs_comma = !matches!(slot, Slot::Root)
            && !matches!(next, None | Some(b',' | b':' | b'}' | b']' | b'\n' | b'\r'));
        let cursor = Cursor {
            slot,
            path: container.map(|node| tree.path(node.token_span().start)).unwrap_or_default(),
            typed: on.and_then(|node| tree.item_of(&node)),
        };
        let has_colon = next == Some(b':');
        Some((cursor, Surroundings { span, next_key, comma_at, is_quoted, has_colon, needs_comma }))
    }
}
