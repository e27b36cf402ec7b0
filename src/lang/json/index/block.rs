//! What the index keeps of one block.

use std::ops::Range;
use std::sync::Arc;

use super::Index;
use crate::lang::json::syntax::{Class, Fault, State};
use crate::text::Span;

/// A stretch of text between two tokens.
///
/// A container's *level* is the number of containers around its items; the root's items are at 0.
#[derive(Clone)]
pub struct Block {
    pub len: usize,
    /// The parser's state at its start.
    pub entry: State,
    /// The middle of the long string that it ends with, if it does, which no parse needs to see.
    pub omission: Option<Span>,
    /// The fewest containers that are open anywhere in it.
    pub low: usize,
    /// Its share of the containers that were open at its start, from level `low` inwards.
    pub(super) entered: Vec<Share>,
    /// Its share of those that it leaves open, from level `low + 1` inwards.
    pub(super) opened: Vec<Share>,
    /// The first few faults of each class, apart from keys that repeat another block's.
    pub(super) faults: Vec<Fault>,
    /// The classes of which `faults` does not hold all.
    pub(super) cut_classes: u8,
}

/// The part of a container that lies in one block, for a container that lies in several.
#[derive(Clone, Default)]
pub struct Share {
    /// The items that start here.
    pub items: usize,
    pub keys: Option<Box<Keys>>,
}

/// A share's distinct keys, at six bytes each.
#[derive(Clone)]
pub struct Keys {
    /// In order.
    pub hashes: Arc<[u32]>,
    /// Where each of those keys starts in the block.
    pub offsets: Arc<[u16]>,
    /// The keys, by their place in `hashes`, that an earlier share of the object has too.
    pub repeats: Vec<u16>,
}

impl Index {
    /// Where a root object that opens in block `first`, and runs on, may have a key that needs no
    /// escapes. Only its first members are looked at, so that the cost does not follow its size.
    pub fn root_keys(&self, first: usize, key: &str) -> impl Iterator<Item = usize> {
        const SEARCH_BYTES: usize = 2 << 20;
        let written = format!("\"{key}\"");
        let (hash, mut bytes) = (self.hasher.hash(&written, 0..written.len()), 0);
        let blocks =
            self.blocks.reaching(first..self.blocks.len(), 1).take_while(move |(_, block)| {
                bytes += block.len.min(super::BLOCK_BYTES);
                bytes <= SEARCH_BYTES
            });
        let shares = blocks.filter_map(move |(at, block)| {
            Some((at, hash?, block.share(1, at == first)?.keys.as_deref()?))
        });
        shares.flat_map(move |(at, hash, keys)| {
            let alike = keys.hashes.partition_point(|&other| other < hash)..keys.hashes.len();
            let alike = alike.take_while(move |&place| keys.hashes[place] == hash);
            alike.map(move |place| self.blocks.start(at) + usize::from(keys.offsets[place]))
        })
    }

    /// The blocks of `range` in which an object at `level`, that lies in several, may have this key.
    pub fn blocks_with_key(&self, range: Range<usize>, level: usize, key: &str) -> Vec<usize> {
        let written = serde_json::Value::from(key).to_string();
        let hash = self.hasher.hash(&written, 0..written.len());
        let has_key = |block: &Block, opens| {
            let keys = block.share(level, opens).and_then(|share| share.keys.as_deref());
            hash.is_none_or(|hash| {
                keys.is_some_and(|keys| keys.hashes.binary_search(&hash).is_ok())
            })
        };
        let blocks = self.blocks.with_key(range, hash);
        let found = blocks.filter(|(_, block)| has_key(block, false) || has_key(block, true));
        found.map(|(at, _)| at).collect()
    }
}

impl Block {
    /// How many containers are open at its end.
    pub fn exit_depth(&self) -> usize {
        self.low + self.opened.len()
    }

    /// The items that it adds to the container at `level` that is open at its end.
    pub fn last_items(&self, level: usize) -> usize {
        self.share(level, level > self.low).map_or(0, |share| share.items)
    }

    /// Its share of the container at `level` that it opens, or else that is open at its start.
    pub(super) fn share(&self, level: usize, opens: bool) -> Option<&Share> {
        let shares = if opens { &self.opened } else { &self.entered };
        shares.get(level.checked_sub(self.low + usize::from(opens))?)
    }

    pub(super) fn keys_mut(&mut self, level: usize, opens: bool) -> Option<&mut Keys> {
        let shares = if opens { &mut self.opened } else { &mut self.entered };
        shares.get_mut(level.checked_sub(self.low + usize::from(opens))?)?.keys.as_deref_mut()
    }

    pub(super) fn all_keys(&self) -> impl Iterator<Item = &Keys> {
        self.entered.iter().chain(&self.opened).filter_map(|share| share.keys.as_deref())
    }

    /// The offsets of keys that repeat one from an earlier block.
    pub(super) fn repeats(&self) -> impl Iterator<Item = usize> {
        self.all_keys()
            .flat_map(|keys| keys.repeats.iter().map(|&at| keys.offsets[usize::from(at)].into()))
    }

    /// The classes of fault that it has.
    pub(super) fn classes(&self) -> u8 {
        let repeats = if self.repeats().next().is_some() { Class::DuplicateKey.bit() } else { 0 };
        self.faults.iter().fold(repeats, |classes, fault| classes | fault.flaw.class().bit())
    }
}
