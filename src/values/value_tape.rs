//! One block's keys and values, without punctuation or comments, for the schema evaluator to read.
//!
//! The entries are in document order, and each stores the index of the entry after its contents, so
//! a container can be skipped in one step. A container that ends in a later block is called
//! *large*.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;

use super::block_text::BlockText;
use super::blocks::Blocks;
use super::token::{Decode, Role, TokenSink, Type};
use crate::text::Span;

/// The `next` of a container that ends in a later block.
const CONTINUES: u32 = u32::MAX;

pub struct TapeEntry {
    /// A key counts as a string, unless it has no text.
    pub kind: Type,
    pub is_key: bool,
    starts_item: bool,
    /// Whether it has any text. A token that error recovery inserted has none.
    has_text: bool,
    /// Whether [`ValueTape::cache`] may have results for it.
    pub is_cached: Cell<bool>,
    start: u32,
    /// The end of the token or, for a container that ends in this block, of the whole container.
    end: u32,
    /// The index of the first entry after this one and its contents.
    pub next: u32,
}

/// One block's keys and values, and a cache `C` in which its reader may keep results for them.
pub struct ValueTape<C> {
    pub block: usize,
    /// Where the block starts in the document.
    pub start: usize,
    window: BlockText,
    has_escapes: bool,
    decode: Decode,
    pub entries: Vec<TapeEntry>,
    /// How many containers are open at its start.
    depth: usize,
    /// The ends of the containers that began earlier and close in this block, innermost first. Each
    /// is an index in `entries` and an offset in the block.
    closes: Vec<(usize, usize)>,
    /// The containers that it leaves open, outermost first.
    open: Vec<usize>,
    pub cache: C,
}

impl<C: Default> ValueTape<C> {
    pub(super) fn new(
        blocks: &Blocks,
        block: usize,
        window: BlockText,
        ValueTapeBuilder { entries, closes, open }: ValueTapeBuilder,
        decode: Decode,
    ) -> Self {
        let summary = blocks.get(block);
        ValueTape {
            block,
            start: blocks.start(block),
            has_escapes: summary.skipped.is_some()
                || memchr::memchr(b'\\', window.head().as_bytes()).is_some(),
            window,
            decode,
            entries,
            depth: summary.entry_depth,
            closes,
            open,
            cache: C::default(),
        }
    }
}

impl<C> ValueTape<C> {
    /// The items of a container at `level` that start in this block. If `opens` is set, that is the
    /// container which the block opens and leaves open, and otherwise the one that was open at its
    /// start.
    pub fn share(&self, level: usize, opens: bool) -> Items<'_, C> {
        let end =
            |closed: usize| self.closes.get(closed).map_or(self.entries.len(), |close| close.0);
        let entries = if opens {
            self.open[level - self.low() - 1] + 1..self.entries.len()
        } else {
            let closed = self.depth - level;
            let mut start = closed.checked_sub(1).map_or(0, end);
            // Skip a value whose key is in an earlier block.
            if let Some(value) = self.entries[start..end(closed)].first().filter(|n| !n.starts_item)
            {
                start = value.next as usize;
            }
            start..end(closed)
        };
        Items { tape: self, entries }
    }

    fn low(&self) -> usize {
        self.depth - self.closes.len()
    }

    /// Where the container at `level`, which the block enters and closes, ends in the document.
    pub fn end_of(&self, level: usize) -> usize {
        self.start + self.closes.get(self.depth - level).map_or(0, |close| close.1)
    }

    /// The value of this kind that starts at an offset in the document.
    pub fn value_at(&self, offset: usize, kind: Type) -> Option<NodeRef<'_, C>> {
        let first =
            self.entries.partition_point(|entry| self.start + (entry.start as usize) < offset);
        let nodes = (first..self.entries.len()).map(|at| NodeRef { tape: self, at });
        let mut here = nodes.take_while(|node| node.start() == offset);
        here.find(|node| !node.entry().is_key && node.kind() == kind)
    }
}

/// Some items of one container. The last may run on into later blocks.
pub struct Items<'a, C> {
    pub tape: &'a ValueTape<C>,
    pub entries: Range<usize>,
}

impl<C> Items<'_, C> {
    /// Only the items that start in this range of the document.
    pub fn starting_in(self, range: &Span) -> Self {
        let (tape, mut first) = (self.tape, self.entries.start);
        while first < self.entries.end && (NodeRef { tape, at: first }).start() < range.start {
            let value = tape.entries.get(first + usize::from(tape.entries[first].is_key));
            first = value.map_or(CONTINUES, |value| value.next) as usize;
        }
        let end =
            tape.entries.partition_point(|entry| tape.start + (entry.start as usize) < range.end);
        Items { tape, entries: first..end.min(self.entries.end) }
    }
}

/// A key or a value.
pub struct NodeRef<'a, C> {
    pub tape: &'a ValueTape<C>,
    pub at: usize,
}

impl<C> Clone for NodeRef<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for NodeRef<'_, C> {}

impl<'a, C> NodeRef<'a, C> {
    #[inline(always)]
    pub fn entry(self) -> &'a TapeEntry {
        &self.tape.entries[self.at]
    }

    #[inline(always)]
    pub fn kind(self) -> Type {
        self.entry().kind
    }

    /// Whether it is a container that ends in a later block.
    #[inline(always)]
    pub fn is_large(self) -> bool {
        self.entry().next == CONTINUES
    }

    /// The level of a large container's items.
    pub fn level(self) -> usize {
        self.tape.low() + 1 + self.tape.open.partition_point(|&at| at < self.at)
    }

    /// A container's items that start in its own block.
    #[inline(always)]
    pub fn items(self) -> Items<'a, C> {
        let end = (self.entry().next as usize).min(self.tape.entries.len());
        Items { tape: self.tape, entries: self.at + 1..end }
    }

    /// Where it starts in the document.
    #[inline(always)]
    pub fn start(self) -> usize {
        self.tape.start + self.entry().start as usize
    }

    /// The span of the whole value, or of only the opening bracket if it is a large container.
    pub fn span(self) -> Span {
        self.start()..self.tape.start + self.entry().end as usize
    }

    /// The span of a scalar, or of a container's opening bracket.
    pub fn head(self) -> Span {
        let bracket = self.start()..self.start() + usize::from(self.entry().has_text);
        if self.kind().is_container() { bracket } else { self.span() }
    }

    /// The cost, in evaluation steps, of reading its own token.
    #[inline(always)]
    pub fn steps(self) -> usize {
        let len = self.entry().end.wrapping_sub(self.entry().start) as usize;
        if self.kind().is_container() { 1 } else { 1 + len / 16 }
    }

    #[inline(always)]
    pub fn written(self) -> &'a str {
        self.tape.window.get(self.entry().start as usize..self.entry().end as usize)
    }

    /// The decoded content of a string or a key.
    #[inline(always)]
    pub fn content(self) -> Cow<'a, str> {
        let written = self.written();
        match written.as_bytes() {
            [b'"', inner @ .., b'"'] if !(self.tape.has_escapes && has_backslash(inner)) => {
                Cow::Borrowed(&written[1..written.len() - 1])
            }
            _ => (self.tape.decode)(written),
        }
    }
}

/// A plain loop, because most strings are too short for a call to `memchr` to be worthwhile.
#[inline(always)]
fn has_backslash(bytes: &[u8]) -> bool {
    bytes.iter().fold(false, |found, &byte| found | (byte == b'\\'))
}

pub struct ValueTapeBuilder {
    entries: Vec<TapeEntry>,
    closes: Vec<(usize, usize)>,
    open: Vec<usize>,
}

impl ValueTapeBuilder {
    /// An empty builder, with capacity for the values of a block of this size.
    pub fn for_block(bytes: usize) -> Self {
        let entries = Vec::with_capacity(bytes.min(1 << 15) / 4);
        ValueTapeBuilder { entries, closes: Vec::new(), open: Vec::new() }
    }
}

impl TokenSink for ValueTapeBuilder {
    #[inline(always)]
    fn token(&mut self, role: Role, span: Span, _: usize, starts_item: bool) {
        let (at, start, end) = (self.entries.len(), span.start as u32, span.end as u32);
        let entry = |kind, is_key, next| TapeEntry {
            kind,
            is_key,
            starts_item,
            has_text: start < end,
            is_cached: Cell::new(false),
            start,
            end,
            next,
        };
        match role {
            Role::Key => {
                let kind = if start == end { Type::Missing } else { Type::String };
                self.entries.push(entry(kind, true, at as u32 + 1));
            }
            Role::Value(kind) if kind.is_container() => {
                self.open.push(at);
                self.entries.push(entry(kind, false, CONTINUES));
            }
            Role::Value(kind) => self.entries.push(entry(kind, false, at as u32 + 1)),
            Role::Close => match self.open.pop() {
                Some(open) => (self.entries[open].end, self.entries[open].next) = (end, at as u32),
                None => self.closes.push((at, span.end)),
            },
            _ => {}
        }
    }
}
