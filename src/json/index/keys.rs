//! Finding a key in a large object, by the hashes that its blocks keep.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use super::{Block, Index, Pages};
use crate::json::syntax::{string_content, string_end};
use crate::text::scan::next_string_stop;
use crate::text::{Span, Text};

/// Seeded at random, so that no file can be made to collide.
#[derive(Clone, Default)]
pub struct KeyHasher(foldhash::fast::RandomState);

impl KeyHasher {
    /// The hash of what the key at `span` says, unless it is not a well-formed string, or is
    /// `"//"`, which files such as `package.json` repeat as a comment.
    #[inline(always)]
    pub fn hash(&self, text: &str, span: Span) -> Option<u32> {
        let bytes = text.as_bytes();
        let [b'"', inner @ .., b'"'] = bytes.get(span.clone())? else { return None };
        let mut hasher = self.0.build_hasher();
        if inner == b"//" {
            return None;
        } else if next_string_stop(bytes, span.start + 1) + 1 == span.end {
            hasher.write(inner);
        } else if string_end(bytes, span.start) == (span.end, None) {
            hasher.write(string_content(&text[span]).as_bytes());
        } else {
            return None;
        }
        Some((hasher.finish() >> 32) as u32)
    }
}

/// The key that starts at `start`, with its quotes.
pub fn written_key(text: &Text, start: usize) -> Cow<'_, str> {
    let mut window = Cow::Borrowed(text.chunk_from(start));
    loop {
        window = match (string_end(window.as_bytes(), 0), window) {
            ((end, None), Cow::Borrowed(window)) => return window[..end].into(),
            ((end, None), window) => return window[..end].to_owned().into(),
            (_, window) if start + window.len() >= text.len() => return window,
            (_, window) => text.slice(start..start + 64 + 4 * window.len()),
        }
    }
}

/// Some of one block's keys: the block's number, the block, and their places in it.
pub type Run<'a> = (usize, &'a Block, Range<usize>);

/// A container that lies in several blocks.
pub struct Object {
    pub level: usize,
    /// From the block that opens it to the one that closes it.
    pub blocks: Range<usize>,
}

impl Object {
    /// The container at `level` that `block` opens and leaves open.
    pub fn opened(pages: &Pages, block: usize, level: usize) -> Object {
        let last = pages.reaching(block + 1..pages.len(), level - 1).next();
        Object { level, blocks: block..last.map_or(pages.len(), |(at, _)| at + 1) }
    }

    /// The container at `level` that is open where `block` starts.
    pub fn around(pages: &Pages, block: usize, level: usize) -> Object {
        let first = pages.reaching(0..block, level - 1).next_back().map_or(0, |(at, _)| at);
        Object::opened(pages, first, level)
    }

    /// Its keys in the blocks of `within`: all of them, or those that have `hash`.
    pub fn keys<'a>(
        &self,
        pages: &'a Pages,
        within: &Range<usize>,
        hash: Option<u32>,
    ) -> impl Iterator<Item = Run<'a>> + use<'a> {
        let (level, first) = (self.level, self.blocks.start);
        let blocks = first.max(within.start)..self.blocks.end.min(within.end);
        pages.with_key(blocks, level, hash).filter_map(move |(at, block)| {
            let all = block.keys(level, at == first);
            let places = hash.map_or(all.clone(), |hash| block.with_hash(all, hash));
            (!places.is_empty()).then_some((at, block, places))
        })
    }
}

impl Index {
    /// Where the object at `level`, that block `first` opens and leaves open, may have this key among
    /// about `bytes` of its first members. It is `None` for a key that has no hash.
    pub fn places_of_key(
        &self,
        (first, level): (usize, usize),
        key: &str,
        bytes: usize,
    ) -> Option<impl Iterator<Item = usize>> {
        let written = serde_json::Value::from(key).to_string();
        let hash = self.hasher.hash(&written, 0..written.len())?;
        let object = Object::opened(&self.blocks, first, level);
        let runs = object.keys(&self.blocks, &object.blocks, None).take(bytes / self.block_bytes);
        Some(runs.flat_map(move |(at, block, all)| {
            let offsets = block.offsets[block.with_hash(all, hash)].iter();
            offsets.map(move |&offset| self.blocks.start(at) + usize::from(offset))
        }))
    }

    /// How many items the container at `level` has, that block `first` opens and leaves open.
    pub fn len(&self, first: usize, level: usize) -> usize {
        let blocks = self.blocks.reaching(Object::opened(&self.blocks, first, level).blocks, level);
        blocks.map(|(at, block)| block.items(level, at == first)).sum()
    }
}
