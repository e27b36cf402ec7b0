//! One block's keys and values, without its punctuation, parsed for the evaluator to run over.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::ops::Range;

use foldhash::HashMap;

use super::{Mode, Verdict};
use crate::json::index::{Index, Window};
use crate::json::syntax::{Fault, Role, Sink, Type, string_content};
use crate::schema::rules::Id;
use crate::text::{Span, Text};

/// The `next` of a container that ends in a later block.
const RUNS_ON: u32 = u32::MAX;

pub struct Node {
    /// A key counts as a string, unless it has no text.
    pub kind: Type,
    pub is_key: bool,
    starts_item: bool,
    /// A token that a repair supplied has none.
    has_text: bool,
    /// Whether [`Sheet::verdicts`] may have any for it.
    pub has_verdicts: Cell<bool>,
    start: u32,
    /// For a container that ends in this block, the end of all of it.
    end: u32,
    /// The node after it and all that it holds.
    pub next: u32,
}

pub struct Sheet {
    pub block: usize,
    /// Where the block starts in the document.
    pub start: usize,
    window: Window,
    has_escapes: bool,
    pub nodes: Vec<Node>,
    /// How many containers are open at its start.
    depth: usize,
    /// Where those that it closes end, innermost first: among the nodes, and in the text.
    closes: Vec<(usize, usize)>,
    /// The containers that it leaves open, outermost first.
    open: Vec<usize>,
    /// The verdicts on its nodes that were costly to reach.
    pub verdicts: RefCell<HashMap<(u32, Id, Mode), Verdict>>,
}

impl Sheet {
    pub fn parse(index: &Index, text: &Text, block: usize) -> Sheet {
        let (window, summary) = (Window::new(index, text, block), index.blocks.get(block));
        let nodes = Vec::with_capacity(summary.len.min(1 << 15) / 4);
        let recorder = Recorder { nodes, closes: Vec::new(), open: Vec::new() };
        let Recorder { nodes, closes, open } = index.replay(block, &window, recorder);
        Sheet {
            block,
            start: index.blocks.start(block),
            has_escapes: summary.omission.is_some()
                || memchr::memchr(b'\\', window.head().as_bytes()).is_some(),
            window,
            nodes,
            depth: summary.entry.depth(),
            closes,
            open,
            verdicts: RefCell::default(),
        }
    }

    /// The items that start here, of the container at `level` that the block opens or else enters.
    pub fn share(&self, level: usize, opens: bool) -> Items<'_> {
        let end = |closed: usize| self.closes.get(closed).map_or(self.nodes.len(), |close| close.0);
        let nodes = if opens {
            self.open[level - self.low() - 1] + 1..self.nodes.len()
        } else {
            let closed = self.depth - level;
            let mut start = closed.checked_sub(1).map_or(0, end);
            // This value's key is in an earlier block.
            if let Some(value) = self.nodes[start..end(closed)].first().filter(|n| !n.starts_item) {
                start = value.next as usize;
            }
            start..end(closed)
        };
        Items { sheet: self, nodes }
    }

    fn low(&self) -> usize {
        self.depth - self.closes.len()
    }

    /// Where the container at `level`, which the block enters and closes, ends in the document.
    pub fn end_of(&self, level: usize) -> usize {
        self.start + self.closes.get(self.depth - level).map_or(0, |close| close.1)
    }

    /// The value of this kind that starts at an offset in the document.
    pub fn value_at(&self, offset: usize, kind: Type) -> Option<Spot<'_>> {
        let first = self.nodes.partition_point(|node| self.start + (node.start as usize) < offset);
        let spots = (first..self.nodes.len()).map(|at| Spot { sheet: self, at });
        let mut here = spots.take_while(|spot| spot.start() == offset);
        here.find(|spot| !spot.node().is_key && spot.kind() == kind)
    }
}

/// Some items of one container. The last may run on into later blocks.
#[derive(Clone)]
pub struct Items<'a> {
    pub sheet: &'a Sheet,
    pub nodes: Range<usize>,
}

impl Items<'_> {
    /// Those that start in a range of the document.
    pub fn starting_in(self, range: &Span) -> Self {
        let (sheet, mut first) = (self.sheet, self.nodes.start);
        while first < self.nodes.end && (Spot { sheet, at: first }).start() < range.start {
            let value = sheet.nodes.get(first + usize::from(sheet.nodes[first].is_key));
            first = value.map_or(RUNS_ON, |value| value.next) as usize;
        }
        let end =
            sheet.nodes.partition_point(|node| sheet.start + (node.start as usize) < range.end);
        Items { sheet, nodes: first..end.min(self.nodes.end) }
    }
}

/// A key or a value.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub sheet: &'a Sheet,
    pub at: usize,
}

impl<'a> Spot<'a> {
    #[inline(always)]
    pub fn node(self) -> &'a Node {
        &self.sheet.nodes[self.at]
    }

    #[inline(always)]
    pub fn kind(self) -> Type {
        self.node().kind
    }

    /// Whether it is a container that ends in a later block.
    #[inline(always)]
    pub fn is_large(self) -> bool {
        self.node().next == RUNS_ON
    }

    /// The level of a large container's items.
    pub fn level(self) -> usize {
        self.sheet.low() + 1 + self.sheet.open.partition_point(|&at| at < self.at)
    }

    /// A container's items that start in its own block.
    #[inline(always)]
    pub fn items(self) -> Items<'a> {
        let end = (self.node().next as usize).min(self.sheet.nodes.len());
        Items { sheet: self.sheet, nodes: self.at + 1..end }
    }

    /// Where it starts in the document.
    #[inline(always)]
    pub fn start(self) -> usize {
        self.sheet.start + self.node().start as usize
    }

    /// All of it, or only the opening bracket if it is large.
    pub fn span(self) -> Span {
        self.start()..self.sheet.start + self.node().end as usize
    }

    /// All of a scalar, or a container's opening bracket.
    pub fn head(self) -> Span {
        let bracket = self.start()..self.start() + usize::from(self.node().has_text);
        if self.kind().is_container() { bracket } else { self.span() }
    }

    /// The steps that it takes to read its own token.
    #[inline(always)]
    pub fn steps(self) -> usize {
        let len = self.node().end.wrapping_sub(self.node().start) as usize;
        if self.kind().is_container() { 1 } else { 1 + len / 16 }
    }

    #[inline(always)]
    pub fn written(self) -> &'a str {
        self.sheet.window.get(self.node().start as usize..self.node().end as usize)
    }

    /// What a string or a key says.
    #[inline(always)]
    pub fn content(self) -> Cow<'a, str> {
        let written = self.written();
        match written.as_bytes() {
            [b'"', inner @ .., b'"'] if !(self.sheet.has_escapes && has_backslash(inner)) => {
                Cow::Borrowed(&written[1..written.len() - 1])
            }
            _ => string_content(written),
        }
    }
}

/// Most strings are too short for a call to `memchr` to pay.
#[inline(always)]
fn has_backslash(bytes: &[u8]) -> bool {
    bytes.iter().fold(false, |found, &byte| found | (byte == b'\\'))
}

struct Recorder {
    nodes: Vec<Node>,
    closes: Vec<(usize, usize)>,
    open: Vec<usize>,
}

impl Sink for Recorder {
    #[inline(always)]
    fn token(&mut self, role: Role, span: Span, _: usize, starts_item: bool) {
        let (at, start, end) = (self.nodes.len(), span.start as u32, span.end as u32);
        let node = |kind, is_key, next| Node {
            kind,
            is_key,
            starts_item,
            has_text: start < end,
            has_verdicts: Cell::new(false),
            start,
            end,
            next,
        };
        match role {
            Role::Key => {
                let kind = if start == end { Type::Missing } else { Type::String };
                self.nodes.push(node(kind, true, at as u32 + 1));
            }
            Role::Value(kind) if kind.is_container() => {
                self.open.push(at);
                self.nodes.push(node(kind, false, RUNS_ON));
            }
            Role::Value(kind) => self.nodes.push(node(kind, false, at as u32 + 1)),
            Role::Close => match self.open.pop() {
                Some(open) => (self.nodes[open].end, self.nodes[open].next) = (end, at as u32),
                None => self.closes.push((at, span.end)),
            },
            _ => {}
        }
    }

    fn fault(&mut self, _: Fault) {}
}
