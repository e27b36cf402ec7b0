//! Sorts the keys of every mapping. Each entry moves with its comments, and the text between entries
//! stays where it is.
//!
//! An alias must follow its anchor, so entries that hold an anchor come first, in their old order.

use std::cmp::Ordering;

use super::digest::{have_same_data, parse};
use super::reorder::{Ending, Entry, Mapping, Reordered};
use super::syntax::{
    BlockLayout, Bounds, Chomping, Collection, Properties, Scalar, Sink, Style, SyntaxError, Token,
    decode,
};
use crate::lang::{Failure, Result};
use crate::limits::Cancel;
use crate::text::Span;
use crate::text::scan::line_ending;

/// Returns the sorted text, if it differs. `order` compares keys. It declines if sorting would change
/// the data, or would separate a comment from its key.
pub fn sort(
    text: &str,
    order: &dyn Fn(&str, &str) -> Ordering,
    bounds: Bounds,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let line_break = line_ending(text.as_bytes()).unwrap_or("\n");
    let sorter = Sorter {
        text,
        order,
        cancel,
        sorted: Reordered::new(text, line_break),
        open: Vec::new(),
        node_start: None,
        end: 0,
        ending: Ending::Value,
        final_block_scalar: None,
        unmovable: None,
        has_error: false,
    };
    let sorter = parse(text, bounds, sorter, cancel)?;
    cancel.check()?;
    let decline =
        |reason: &str| Err(Failure::Declined(format!("The keys were not sorted: {reason}")));
    if sorter.has_error {
        return Ok(None);
    } else if let Some(at) = sorter.unmovable {
        let line = text[..at].matches('\n').count() + 1;
        return decline(&format!(
            "a comment in the mapping on line {line} cannot move with its key. \
             Put each comma at the end of its line."
        ));
    }
    let Some(mut sorted) = sorter.sorted.finish() else { return Ok(None) };
    // Parsers disagree about a block scalar whose last line is blank and has no line break.
    let ends_blank = |text: &str| text.ends_with([' ', '\t']);
    if matches!(sorter.ending, Ending::BlockScalar(_)) && ends_blank(&sorted) && !ends_blank(text) {
        sorted += line_break;
    }
    if have_same_data(text, &sorted, bounds, cancel)? {
        return Ok(Some(sorted));
    } else if !text.ends_with(['\n', '\r']) {
        // A block scalar has moved to or from the end of the text, where there is no line break.
        let mut ended = format!("{text}{line_break}");
        if let Some((header, layout)) = sorter.final_block_scalar {
            strip_final_break(&mut ended, header, layout);
        }
        if have_same_data(text, &ended, bounds, cancel)? {
            return sort(&ended, order, bounds, cancel);
        }
    }
    decline(
        "the new order would change the data, as when an alias moves past an anchor of its name.",
    )
}

/// Gives the block scalar at `header` the `-` indicator, so that its value ends with no line break.
fn strip_final_break(text: &mut String, header: usize, layout: BlockLayout) {
    let len = usize::from(layout.has_indent_digit) + usize::from(layout.chomping != Chomping::Clip);
    let indicators = header + 1..header + 1 + len;
    let digit = text[indicators.clone()].replace(['+', '-'], "");
    text.replace_range(indicators, &format!("{digit}-"));
}

struct Key {
    name: String,
    /// Whether there is an anchor anywhere in its entry.
    has_anchor: bool,
}

struct OpenNode {
    collection: Collection,
    /// The column of the innermost block collection.
    column: usize,
    entries: Vec<Entry>,
    keys: Vec<Key>,
    expects_key: bool,
    has_anchor: bool,
}

struct Sorter<'a> {
    text: &'a str,
    order: &'a dyn Fn(&str, &str) -> Ordering,
    cancel: &'a Cancel,
    sorted: Reordered<'a>,
    open: Vec<OpenNode>,
    /// Where the next key's `?` or properties start.
    node_start: Option<usize>,
    /// The end of the last token that was not a comment.
    end: usize,
    ending: Ending,
    /// The start and layout of a block scalar whose last line ends the text.
    final_block_scalar: Option<(usize, BlockLayout)>,
    /// The start of a mapping whose entries could not be moved.
    unmovable: Option<usize>,
    has_error: bool,
}

impl Sorter<'_> {
    fn begin_node(&mut self, start: usize, key: impl FnOnce() -> String) {
        let start = self.node_start.take().unwrap_or(start);
        let parent = self.open.last_mut();
        if let Some(parent) = parent.filter(|it| it.collection.is_mapping() && it.expects_key) {
            let entry = Entry { span: start..start, previous_end: self.end, ending: Ending::Value };
            parent.entries.push(entry);
            parent.keys.push(Key { name: key(), has_anchor: false });
        }
    }

    fn end_node(&mut self, end: usize, has_anchor: bool) {
        self.end = self.end.max(end);
        let Some(parent) = self.open.last_mut() else { return };
        parent.has_anchor |= has_anchor;
        parent.expects_key = !parent.expects_key;
        if let Some((entry, key)) = parent.entries.last_mut().zip(parent.keys.last_mut()) {
            key.has_anchor |= has_anchor;
            entry.span.end = self.end.max(entry.span.start);
            entry.ending = self.ending;
        }
    }

    /// The end of the last line that is part of a block scalar's value, which may be a blank one.
    fn block_scalar_end(&self, layout: BlockLayout) -> usize {
        let lines = self.text[layout.body_start..layout.body_end].split_inclusive('\n');
        let mut start = layout.body_end;
        for line in lines.rev() {
            start -= line.len();
            let len = line.trim_end_matches(['\n', '\r']).len();
            if len > layout.indent || layout.chomping == Chomping::Keep {
                return start + len;
            }
        }
        0
    }

    fn reorder(&mut self, node: &OpenNode, brace: Option<usize>) {
        let rank = |key: &Key| (!key.has_anchor, !key.has_anchor && key.name != "<<");
        let compare = |a: &Key, b: &Key| match (rank(a), rank(b)) {
            ((_, true), (_, true)) => (self.order)(&a.name, &b.name),
            (a, b) => a.cmp(&b),
        };
        if self.has_error || node.keys.is_sorted_by(|a, b| compare(a, b).is_le()) {
            return;
        }
        let mut order = Vec::from_iter(0..node.keys.len());
        order.sort_by(|&a, &b| compare(&node.keys[a], &node.keys[b]));
        let is_root = self.open.is_empty();
        let mapping = Mapping { entries: &node.entries, column: node.column, brace, is_root };
        match self.sorted.reorder(&mapping, &order) {
            Some((end, ending)) => (self.end, self.ending) = (end, ending),
            None => self.unmovable = Some(node.entries[0].span.start),
        }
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
        let column = if collection.is_block() {
            let line = self.text[..span.start].rsplit(['\n', '\r']).next().unwrap_or_default();
            line.trim_start_matches('\u{FEFF}').len()
        } else {
            self.open.last().map_or(0, |parent| parent.column)
        };
        self.open.push(OpenNode {
            collection,
            column,
            entries: Vec::new(),
            keys: Vec::new(),
            expects_key: true,
            has_anchor,
        });
    }

    fn close(&mut self, span: Span) {
        let Some(node) = self.open.pop() else { return };
        let bracket = (!span.is_empty()).then_some(span.start);
        // Many nested mappings can end at once, and each may be long.
        if self.cancel.check().is_ok() {
            self.reorder(&node, bracket);
        }
        if bracket.is_some() {
            self.ending = Ending::Value;
        }
        self.node_start = None;
        self.end_node(span.end, node.has_anchor);
    }

    fn scalar(&mut self, scalar: &Scalar, properties: &Properties) {
        let text = self.text;
        self.begin_node(scalar.span.start, || decode(text, scalar, &mut String::new()).into());
        let mut end = scalar.span.end;
        if let Style::Block(layout) = scalar.style {
            if end == text.len() {
                self.final_block_scalar = Some((scalar.span.start, layout));
            }
            end = end.max(self.block_scalar_end(layout));
            self.ending = Ending::BlockScalar(layout.chomping);
        } else if !scalar.span.is_empty() {
            self.ending = Ending::Value;
        }
        self.end_node(end, !properties.anchor.is_empty());
    }

    fn alias(&mut self, span: Span) {
        let text = self.text;
        self.begin_node(span.start, || text[span.clone()].into());
        self.ending = Ending::Value;
        self.end_node(span.end, false);
    }

    fn token(&mut self, token: Token, span: Span) {
        match token {
            Token::Comment => return,
            Token::Property => _ = self.node_start.get_or_insert(span.start),
            Token::Indicator if self.text[span.clone()] == *"?" => {
                _ = self.node_start.get_or_insert(span.start)
            }
            _ => (self.node_start, self.end) = (None, span.end),
        }
        self.ending = Ending::NoValue;
    }

    fn error(&mut self, _: SyntaxError) {
        self.has_error = true;
    }
}
