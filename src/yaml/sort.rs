//! Sorts the keys of every mapping. Each entry moves with its comments, and the text between entries
//! stays where it is.
//!
//! An alias must follow its anchor, so entries that hold an anchor come first, in their old order.

use std::cmp::Ordering;

use super::digest::{have_same_data, parse};
use super::syntax::{Bounds, Collection, Properties, Scalar, Sink, SyntaxError, Token, decode};
use crate::limits::{Cancel, Cancelled};
use crate::text::Span;

/// Returns the sorted text, if it differs and holds the same data. `order` compares keys.
pub fn sort(
    text: &str,
    order: &dyn Fn(&str, &str) -> Ordering,
    bounds: Bounds,
    cancel: &Cancel,
) -> Result<Option<String>, Cancelled> {
    let sorter = Sorter {
        text,
        order,
        cancel,
        sorted: text.into(),
        open: Vec::new(),
        node_start: None,
        comments: 0..0,
        end: 0,
        has_error: false,
    };
    let Sorter { sorted, has_error, .. } = parse(text, bounds, sorter, cancel)?;
    cancel.check()?;
    let Some(sorted) = String::from_utf8(sorted).ok().filter(|sorted| !has_error && sorted != text)
    else {
        return Ok(None);
    };
    Ok(have_same_data(text, &sorted, bounds, cancel)?.then_some(sorted))
}

struct Member {
    span: Span,
    key: String,
    has_anchor: bool,
}

struct OpenNode {
    collection: Collection,
    members: Vec<Member>,
    expects_key: bool,
    has_anchor: bool,
}

struct Sorter<'a> {
    text: &'a str,
    order: &'a dyn Fn(&str, &str) -> Ordering,
    cancel: &'a Cancel,
    /// Sorting keeps each mapping's length, so it is done in place, from the inside out.
    sorted: Vec<u8>,
    open: Vec<OpenNode>,
    /// Where the next key's `?` or properties start.
    node_start: Option<usize>,
    /// The last run of comments on consecutive lines in one column.
    comments: Span,
    /// The end of the last token that was not a comment.
    end: usize,
    has_error: bool,
}

impl Sorter<'_> {
    /// Whether `start` is the first text of the line after `end`, in the column of `above`.
    fn is_directly_below(&self, above: &Span, start: usize) -> bool {
        let Some(gap) = self.text.get(above.end..start).filter(|_| !above.is_empty()) else {
            return false;
        };
        let indent = gap.trim_start_matches([' ', '\t']).trim_start_matches('\r');
        let Some(indent) =
            indent.strip_prefix('\n').filter(|indent| indent.bytes().all(|byte| byte == b' '))
        else {
            return false;
        };
        let before = self.text[..above.start].strip_suffix(indent);
        before.is_some_and(|before| before.is_empty() || before.ends_with('\n'))
    }

    fn begin_node(&mut self, start: usize, key: impl FnOnce() -> String) {
        let mut start = self.node_start.take().unwrap_or(start);
        let has_comments = self.is_directly_below(&self.comments, start);
        let is_root = self.open.len() == 1;
        let Some(parent) = self.open.last_mut().filter(|parent| parent.collection.is_mapping())
        else {
            return;
        };
        if parent.expects_key {
            // Comments above a document's first key are about the whole document.
            let is_header = is_root && parent.members.is_empty();
            if has_comments && parent.collection.is_block() && !is_header {
                start = self.comments.start;
            }
            parent.members.push(Member { span: start..start, key: key(), has_anchor: false });
        }
    }

    fn end_node(&mut self, end: usize, has_anchor: bool) {
        self.end = self.end.max(end);
        let Some(parent) = self.open.last_mut() else { return };
        parent.has_anchor |= has_anchor;
        parent.expects_key = !parent.expects_key;
        let Some(member) = parent.members.last_mut() else { return };
        member.has_anchor |= has_anchor;
        member.span.end = self.end.max(member.span.start);
        if parent.collection.is_block() && parent.expects_key {
            let rest = &self.text.as_bytes()[member.span.end..];
            member.span.end += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        }
    }

    fn reorder(&mut self, mut members: Vec<Member>) {
        let slots: Vec<Span> = members.iter().map(|member| member.span.clone()).collect();
        let rank = |member: &Member| (!member.has_anchor, !member.has_anchor && member.key != "<<");
        members.sort_by(|a, b| match (rank(a), rank(b)) {
            ((_, true), (_, true)) => (self.order)(&a.key, &b.key),
            (a, b) => a.cmp(&b),
        });
        let is_sorted = members.iter().map(|member| &member.span).eq(&slots);
        if is_sorted || self.has_error || slots.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return;
        }
        let mut text = Vec::new();
        for (at, member) in members.iter().enumerate() {
            text.extend(&self.sorted[member.span.clone()]);
            text.extend(
                slots.get(at + 1).map_or(&[][..], |next| &self.sorted[slots[at].end..next.start]),
            );
        }
        self.sorted[slots[0].start..][..text.len()].copy_from_slice(&text);
    }
}

impl Sink for Sorter<'_> {
    fn open(&mut self, collection: Collection, span: Span, properties: &Properties) {
        // Properties that start where a block mapping does belong to its first key.
        let is_of_first_key = |start: &usize| span.is_empty() && *start >= span.start;
        let of_first_key = self.node_start.take_if(|start| is_of_first_key(start));
        self.begin_node(span.start, String::new);
        self.node_start =
            of_first_key.or((collection.is_mapping() && span.is_empty()).then_some(span.start));
        let has_anchor = !properties.anchor.is_empty();
        self.open.push(OpenNode { collection, members: Vec::new(), expects_key: true, has_anchor });
    }

    fn close(&mut self, span: Span) {
        let Some(node) = self.open.pop() else { return };
        // Many nested mappings can end at once, and each may be long.
        if self.cancel.check().is_ok() {
            self.reorder(node.members);
        }
        self.node_start = None;
        self.end_node(span.end, node.has_anchor);
    }

    fn scalar(&mut self, scalar: &Scalar, properties: &Properties) {
        let text = self.text;
        self.begin_node(scalar.span.start, || decode(text, scalar, &mut String::new()).into());
        self.end_node(scalar.span.end, !properties.anchor.is_empty());
    }

    fn alias(&mut self, span: Span) {
        let text = self.text;
        self.begin_node(span.start, || text[span.clone()].into());
        self.end_node(span.end, false);
    }

    fn token(&mut self, token: Token, span: Span) {
        match token {
            Token::Comment if self.is_directly_below(&self.comments, span.start) => {
                self.comments.end = span.end
            }
            Token::Comment => self.comments = span,
            Token::Property => _ = self.node_start.get_or_insert(span.start),
            Token::Indicator if self.text[span.clone()] == *"?" => {
                _ = self.node_start.get_or_insert(span.start)
            }
            _ => (self.node_start, self.end) = (None, span.end),
        }
    }

    fn error(&mut self, _: SyntaxError) {
        self.has_error = true;
    }
}
