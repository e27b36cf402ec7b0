//! Tree navigation over the block index. Blocks are parsed on demand, so no tree is stored.
//!
//! A [`Node`] is a token on a block's [`Tape`]. To find a parent, a sibling or a closing bracket,
//! the tree scans that tape, and then uses the block summaries to skip every block that is nested
//! too deeply to hold the answer. The most recently parsed tapes are cached.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use super::block_text::BlockText;
use super::blocks::Blocks;
use super::keys::KeyHasher;
use super::source_map::{Origin, SourceMap};
use super::tape::{Tape, Token, Tokens};
use super::token::{Decode, Role, Type};
use super::value_tape::{ValueTape, ValueTapeBuilder};
use crate::text::{Span, Text};

const CACHED_TAPES: usize = 8;

/// A token in the tree. An opening bracket represents its whole container.
#[derive(Clone)]
pub struct Node {
    tape: Rc<Tape>,
    at: usize,
}

/// The position of a [`Node`]. Unlike a node, it does not keep its block's tape in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId {
    block: usize,
    at: usize,
}

impl Node {
    fn token(&self) -> &Token {
        &self.tape.tokens[self.at]
    }

    pub fn role(&self) -> Role {
        self.token().role
    }

    /// The type of the value. A token that is not a value counts as invalid.
    pub fn kind(&self) -> Type {
        if let Role::Value(kind) = self.role() { kind } else { Type::Invalid }
    }

    pub fn depth(&self) -> usize {
        self.token().depth()
    }

    /// The token alone. [`Tree::span`] gives a whole container.
    pub fn token_span(&self) -> Span {
        self.tape.span(self.token())
    }

    pub fn written(&self) -> &str {
        self.tape.written(self.token())
    }

    /// The decoded content of a string or a key.
    pub fn content(&self) -> Cow<'_, str> {
        self.tape.content(self.token())
    }

    /// The decoded start of a string, for display. It is cheap however long the string is.
    pub fn preview(&self) -> Cow<'_, str> {
        const BYTES: usize = 1024;
        let written = self.tape.beginning(self.token());
        (self.tape.decode)(&written[..written.floor_char_boundary(BYTES)])
    }

    /// All of a container as written, if it lies in one block.
    pub fn written_whole(&self) -> Option<&str> {
        let close = &self.tape.tokens[self.token().close()?];
        self.tape.window.head().get(self.token().local_span().start..close.local_span().end)
    }

    /// The block that it is in.
    pub fn block(&self) -> usize {
        self.tape.block
    }

    pub fn id(&self) -> NodeId {
        NodeId { block: self.tape.block, at: self.at }
    }
}

/// A member of an object, an element of an array, or a root value.
#[derive(Clone)]
pub struct Item {
    pub key: Option<Node>,
    pub value: Node,
}

impl Item {
    pub fn first(&self) -> &Node {
        self.key.as_ref().unwrap_or(&self.value)
    }
}

/// A format's index of one version of a document.
pub trait BlockIndex: Send + Sync {
    fn blocks(&self) -> &Blocks;

    /// The hasher that was used for the keys in the blocks.
    fn hasher(&self) -> &KeyHasher;

    /// The usual size of its blocks.
    fn block_bytes(&self) -> usize;

    /// Whether every root value is a record of its own, as in JSON Lines.
    fn has_records(&self) -> bool;

    fn decoder(&self) -> Decode;

    /// Parses a block for all of its tokens.
    fn tokens(&self, text: &Text, block: usize) -> (BlockText, Arc<Tokens>);

    /// Parses a block for only its keys and values.
    fn values(&self, text: &Text, block: usize) -> (BlockText, ValueTapeBuilder);
}

impl dyn BlockIndex {
    pub fn value_tape<C: Default>(&self, text: &Text, block: usize) -> ValueTape<C> {
        let (window, values) = self.values(text, block);
        ValueTape::new(self.blocks(), block, window, values, self.decoder())
    }
}

pub struct Tree {
    pub index: Arc<dyn BlockIndex>,
    /// The text that the nodes' spans refer to. With a source map, it is not the user's text.
    pub text: Text,
    map: Option<Rc<dyn SourceMap>>,
    has_records: bool,
    /// The cached tapes, most recently parsed first.
    tapes: RefCell<VecDeque<Rc<Tape>>>,
}

/// The indices of the tokens before `end` whose depth is at most `depth`, in reverse order.
fn within(tape: &Tape, end: usize, depth: usize) -> impl Iterator<Item = usize> {
    let places = std::iter::successors(end.checked_sub(1), move |&at| tape.previous(at, depth));
    places.filter(move |&at| tape.tokens[at].depth() <= depth)
}

impl Tree {
    pub fn new(index: Arc<dyn BlockIndex>, text: Text) -> Self {
        Tree { has_records: index.has_records(), index, text, map: None, tapes: RefCell::default() }
    }

    /// A tree over a translation of the user's text.
    pub fn with_map(self, map: Rc<dyn SourceMap>, has_records: bool) -> Self {
        Tree { map: Some(map), has_records, ..self }
    }

    /// Whether its text is a translation of the user's.
    pub fn is_translated(&self) -> bool {
        self.map.is_some()
    }

    /// The user's text.
    pub fn source(&self) -> &Text {
        self.map.as_ref().map_or(&self.text, |map| map.source())
    }

    /// The place of a span in the user's text. For a copied value, this is its alias.
    pub fn place(&self, span: Span) -> Option<Span> {
        let Some(map) = &self.map else { return Some(span) };
        map.place(span).map(|place| place.span)
    }

    /// Where a span is written in the user's text. A copied value is written at its anchor.
    pub fn origin(&self, span: Span) -> Option<Origin> {
        let Some(map) = &self.map else { return Some(Origin { span, alias: None }) };
        map.origin(span)
    }

    /// Whether a token is written in its place, and was not copied there by an alias.
    pub fn is_written(&self, node: &Node) -> bool {
        let is_own = |place: Origin| place.alias.is_none();
        self.map.as_ref().is_none_or(|map| map.place(node.token_span()).is_some_and(is_own))
    }

    /// A scalar's text for display. In a translated tree, an invalid value is shown as its source
    /// text.
    pub fn shown<'a>(&'a self, node: &'a Node) -> Cow<'a, str> {
        const BYTES: usize = 1024;
        let has_source = self.is_translated() && node.kind() == Type::Invalid;
        match has_source.then(|| self.place(node.token_span())).flatten() {
            Some(span) => self.source().slice(span.start..span.end.min(span.start + BYTES)),
            None => node.written().into(),
        }
    }

    /// Converts an offset in the user's text to one in the tree's text. With a source map, an
    /// offset between tokens gives `None`.
    pub fn offset_at(&self, offset: usize) -> Option<usize> {
        self.map.as_ref().map_or(Some(offset), |map| map.token_at(offset))
    }

    /// Like [`Tree::offset_at`], but an offset between tokens gives the start of the next token.
    pub fn offset_near(&self, offset: usize) -> Option<usize> {
        self.offset_at(offset).or_else(|| self.map.as_ref()?.token_after(offset))
    }

    /// The [`Tree::path`] at an offset of the user's text.
    pub fn source_path(&self, offset: usize) -> Vec<Item> {
        self.offset_at(offset).map(|offset| self.path(offset)).unwrap_or_default()
    }

    pub fn blocks(&self) -> &Blocks {
        self.index.blocks()
    }

    /// Whether every root value is a record of its own. The records then count as an array.
    pub fn has_records(&self) -> bool {
        self.has_records
    }

    pub fn tape(&self, block: usize) -> Rc<Tape> {
        let mut tapes = self.tapes.borrow_mut();
        if let Some(tape) = tapes.iter().find(|tape| tape.block == block) {
            return tape.clone();
        }
        let (window, parsed) = self.index.tokens(&self.text, block);
        let (start, decode) = (self.blocks().start(block), self.index.decoder());
        let tape = Rc::new(Tape { block, start, window, parsed, decode });
        tapes.truncate(CACHED_TAPES - 1);
        tapes.push_front(tape.clone());
        tape
    }

    pub fn node(&self, place: NodeId) -> Node {
        Node { tape: self.tape(place.block), at: place.at }
    }

    /// The first token, from index `at` of `tape` on, that has at most this `depth` and is
    /// `wanted`. The search continues into later blocks.
    fn forward(
        &self,
        tape: &Rc<Tape>,
        at: usize,
        depth: usize,
        wanted: impl Fn(&Token) -> bool,
    ) -> Option<Node> {
        let (mut tape, mut at) = (tape.clone(), at);
        loop {
            while let Some(token) = tape.tokens.get(at) {
                if token.depth() <= depth && wanted(token) {
                    return Some(Node { tape, at });
                }
                at = tape.next(at, depth);
            }
            let later = tape.block + 1..self.blocks().len();
            tape = self.tape(self.blocks().reaching(later, depth).next()?.0);
            at = tape.first_within(depth);
        }
    }

    /// The last token, before index `at` of `tape`, that has at most this `depth` and is `wanted`.
    /// The search continues into earlier blocks.
    fn backward(
        &self,
        tape: &Rc<Tape>,
        at: usize,
        depth: usize,
        wanted: impl Fn(&Token) -> bool,
    ) -> Option<Node> {
        let (mut tape, mut at) = (tape.clone(), at);
        loop {
            let found = within(&tape, at, depth).find(|&at| wanted(&tape.tokens[at]));
            if let Some(at) = found {
                return Some(Node { tape, at });
            }
            tape = self.tape(self.blocks().reaching(0..tape.block, depth).next_back()?.0);
            at = tape.end_within(depth);
        }
    }

    /// A value's last token: a container's closing bracket, or else itself.
    pub fn last(&self, node: &Node) -> Node {
        let close = || match node.token().close() {
            Some(at) => Some(Node { tape: node.tape.clone(), at }),
            None => self.forward(&node.tape, node.tape.tokens.len(), node.depth(), |_| true),
        };
        node.role().opens().then(close).flatten().unwrap_or_else(|| node.clone())
    }

    /// The span of a whole value.
    pub fn span(&self, node: &Node) -> Span {
        node.token_span().start..self.last(node).token_span().end
    }

    /// The container that holds a token.
    pub fn parent(&self, node: &Node) -> Option<Node> {
        self.backward(&node.tape, node.at, node.depth().checked_sub(1)?, |_| true)
    }

    /// The item that starts with this token.
    fn item(&self, first: Node) -> Option<Item> {
        if first.role() != Role::Key {
            return Some(Item { key: None, value: first });
        }
        let is_value = |token: &Token| matches!(token.role, Role::Value(_));
        let value = self.forward(&first.tape, first.at + 1, first.depth(), is_value)?;
        Some(Item { key: Some(first), value })
    }

    /// The item that a token belongs to, or else the last one before it in the same container.
    pub fn item_of(&self, node: &Node) -> Option<Item> {
        self.last_item(&node.tape, node.at + 1, node.depth())
    }

    fn last_item(&self, tape: &Rc<Tape>, end: usize, depth: usize) -> Option<Item> {
        let first = self.backward(tape, end, depth, |it| it.starts_item || it.depth() < depth);
        self.item(first.filter(|first| first.depth() == depth)?)
    }

    /// A container's items, or the root values if `container` is `None`.
    pub fn items(&self, container: Option<&Node>) -> impl Iterator<Item = Item> + use<'_> {
        self.items_from(container, 0)
    }

    /// Like [`Tree::items`], but without the first `skipped` items. Blocks that hold only skipped
    /// items are counted from their summaries, and are not parsed.
    pub fn items_from(
        &self,
        container: Option<&Node>,
        mut skipped: usize,
    ) -> impl Iterator<Item = Item> + use<'_> {
        let (mut tape, mut at, depth) = match container {
            Some(node) => (node.tape.clone(), node.at + 1, node.depth() + 1),
            None => (self.tape(0), 0, 0),
        };
        let is_scalar = container.is_some_and(|node| !node.role().opens());
        if skipped > 0 && !is_scalar && container.is_none_or(|node| node.token().close().is_none())
        {
            let (first, blocks) = (tape.block, self.blocks());
            for (index, block) in blocks.reaching(first..blocks.len(), depth) {
                let ends = (index > first && block.low < depth) || index + 1 == blocks.len();
                if ends || block.last_items(depth) > skipped {
                    (tape, at) = (self.tape(index), if index == first { at } else { 0 });
                    break;
                }
                skipped -= block.last_items(depth);
            }
        }
        std::iter::from_fn(move || {
            let item = if is_scalar { None } else { self.next_item(&tape, at, depth) }?;
            (tape, at) = (item.value.tape.clone(), item.value.tape.next(item.value.at, depth));
            Some(item)
        })
        .skip(skipped)
    }

    fn next_item(&self, tape: &Rc<Tape>, at: usize, depth: usize) -> Option<Item> {
        let first = self.forward(tape, at, depth, |it| it.starts_item || it.depth() < depth);
        self.item(first.filter(|first| first.depth() == depth)?)
    }

    /// The next item in the same container.
    pub fn item_after(&self, Item { value, .. }: &Item) -> Option<Item> {
        self.next_item(&value.tape, value.tape.next(value.at, value.depth()), value.depth())
    }

    /// The previous item in the same container.
    pub fn item_before(&self, item: &Item) -> Option<Item> {
        self.last_item(&item.first().tape, item.first().at, item.first().depth())
    }

    /// The offsets of the keys that have the same hash as `key`, in about the first `bytes` of a
    /// large object. The object is given by its first block and its level. Returns `None` for a key
    /// that has no hash.
    fn offsets_of_key(
        &self,
        object: (usize, usize),
        key: &str,
        bytes: usize,
    ) -> Option<impl Iterator<Item = usize>> {
        let hash = self.index.hasher().hash(key.as_bytes())?;
        Some(self.blocks().offsets_of_key(object, hash, bytes / self.index.block_bytes()))
    }

    /// An object's member. If the key occurs several times, the last one counts, as in most
    /// parsers.
    pub fn member(&self, object: &Node, key: &str) -> Option<Item> {
        let last = self.last(object);
        let level = object.depth() + 1;
        let inside = object.token_span().end..last.token_span().start;
        let all = object.block()..last.block() + 1;
        let offsets =
            (all.len() > 1).then(|| self.offsets_of_key((all.start, level), key, usize::MAX));
        let blocks: Vec<_> = match offsets.flatten() {
            Some(offsets) => offsets.map(|offset| self.blocks().index_at(offset)).collect(),
            None => all.collect(),
        };
        let start = blocks.into_iter().rev().find_map(|block| {
            let tape = self.tape(block);
            let keys = tape.tokens.iter().filter(|it| it.role == Role::Key && it.depth() == level);
            let mut keys = keys.filter(|it| inside.contains(&tape.span(it).start));
            let found = keys.rfind(|it| !it.local_span().is_empty() && tape.content(it) == key);
            found.map(|token| tape.span(token).start)
        })?;
        self.item_of(&self.token_at(start)?)
    }

    /// The offsets where the root object may have this key. Only its first members are searched, so
    /// that the cost does not grow with its size.
    fn root_keys(&self, block: usize, key: &str) -> impl Iterator<Item = usize> {
        const SEARCH_BYTES: usize = 2 << 20;
        self.offsets_of_key((block, 1), key, SEARCH_BYTES).into_iter().flatten()
    }

    /// Whether the first root value may have this key. It rules most keys out without parsing.
    fn may_have_root_key(&self, key: &str) -> bool {
        let (blocks, first) = (self.blocks(), self.blocks().get(0));
        if blocks.len() == 1 {
            let text = self.text.slice(0..first.len);
            let has = |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
            return has(key) || has("\\");
        }
        let is_open = first.exit_depth() > 0 && first.last_items(0) == 1;
        !is_open || self.root_keys(0, key).next().is_some()
    }

    /// The first member with this key in the first root value, if that is an object.
    pub fn root_member(&self, key: &str) -> Option<Item> {
        if !self.may_have_root_key(key) {
            return None;
        }
        let root = self.items(None).next().filter(|root| root.value.kind() == Type::Object)?.value;
        let has_key = |item: &Item| item.first().content() == key;
        if root.written_whole().is_some() {
            return self.items(Some(&root)).find(has_key);
        }
        let offsets = self.root_keys(root.block(), key);
        offsets.filter_map(|offset| self.item_of(&self.token_at(offset)?)).find(has_key)
    }

    /// An item's index in its container.
    pub fn position(&self, item: &Item) -> usize {
        let (node, depth, mut count) = (item.first(), item.first().depth(), 0);
        for token in within(&node.tape, node.at, depth).map(|at| &node.tape.tokens[at]) {
            if token.depth() < depth {
                return count;
            }
            count += usize::from(token.starts_item);
        }
        for (_, block) in self.blocks().reaching(0..node.tape.block, depth).rev() {
            count += block.last_items(depth);
            if block.low < depth {
                break;
            }
        }
        count
    }

    /// How many items a container has.
    pub fn len(&self, container: &Node) -> usize {
        let Some(close) = container.token().close() else {
            return self.blocks().item_count(container.block(), container.depth() + 1);
        };
        let (mut at, mut count) = (container.at + 1, 0);
        while let Some(token) = container.tape.tokens[..close].get(at) {
            count += usize::from(token.starts_item);
            at = token.close().unwrap_or(at) + 1;
        }
        count
    }

    /// How many root values there are.
    pub fn roots(&self) -> usize {
        let blocks = self.blocks();
        blocks.reaching(0..blocks.len(), 0).map(|(_, block)| block.last_items(0)).sum()
    }

    /// The last token with text that starts at or before `offset`.
    pub fn token_at(&self, offset: usize) -> Option<Node> {
        let tape = self.tape(self.blocks().index_at(offset));
        let after = tape.tokens.partition_point(|token| tape.span(token).start <= offset);
        self.backward(&tape, after, usize::MAX, |token| !token.local_span().is_empty())
    }

    /// The items that hold `offset` or end at it, outermost first.
    pub fn path(&self, offset: usize) -> Vec<Item> {
        let mut path = Vec::new();
        let mut node = self.token_at(offset).filter(|node| node.role() != Role::Unread);
        while let Some(inner) = node {
            let item = self.item_of(&inner);
            path.extend(
                item.filter(|item| !path.is_empty() || offset <= self.span(&item.value).end),
            );
            node = self.parent(&inner);
        }
        path.reverse();
        path
    }
}
