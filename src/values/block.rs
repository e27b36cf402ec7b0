//! What the index keeps of one block.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use crate::text::Span;

/// The bit of [`Block::error_classes`] for duplicate keys. The other bits are the format's own.
pub const DUPLICATE_KEYS: u8 = 1;

/// A stretch of text between two tokens.
///
/// A container's *level* is the number of containers around its items; the root's items are at 0.
#[derive(Clone)]
pub struct Block {
    pub len: usize,
    /// How many containers are open at its start.
    pub entry_depth: usize,
    /// The middle of the long string that it ends with, if it does, which no parse needs to see.
    pub skipped: Option<Span>,
    /// The fewest containers that are open anywhere in it.
    pub low: usize,
    /// Its share of the containers that were open at its start, from level `low` inwards.
    pub entered: Box<[ContainerPart]>,
    /// Its share of those that it leaves open, from level `low + 1` inwards.
    pub opened: Box<[ContainerPart]>,
    /// The hashes of the shares' distinct keys, each share's in order.
    pub hashes: Box<[u32]>,
    /// Where each of those keys starts in the block.
    pub offsets: Box<[u16]>,
    /// A bit for each of them that an earlier share of its object has too. It is empty if none has.
    pub repeats: Box<[u64]>,
    /// A bit for each class of error that its own text shows.
    pub own_error_classes: u8,
    /// What only its format reads, such as the parser's state at its start.
    pub syntax: Arc<dyn Any + Send + Sync>,
}

/// The part of a container that lies in one block, for a container that lies in several.
#[derive(Clone)]
pub struct ContainerPart {
    /// The items that start here.
    pub items: u32,
    /// The places of its keys among the block's.
    pub keys: Range<u16>,
}

impl Block {
    /// How many containers are open at its end.
    pub fn exit_depth(&self) -> usize {
        self.low + self.opened.len()
    }

    /// The items that it adds to the container at `level` that is open at its end.
    pub fn last_items(&self, level: usize) -> usize {
        self.items(level, level > self.low)
    }

    /// The items that it adds to the container at `level` that it opens, or else enters.
    pub fn items(&self, level: usize, opens: bool) -> usize {
        self.share(level, opens).map_or(0, |share| share.items as usize)
    }

    /// The places of that container's keys.
    pub(super) fn keys(&self, level: usize, opens: bool) -> Range<usize> {
        self.share(level, opens).map_or(0..0, |it| it.keys.start.into()..it.keys.end.into())
    }

    /// Those of some places, all in one share, whose key has this hash.
    pub(super) fn with_hash(&self, places: Range<usize>, hash: u32) -> Range<usize> {
        let before = self.hashes[places.clone()].partition_point(|&other| other < hash);
        self.up_to(places.start + before..places.end, hash)
    }

    /// The same, for a hash of at most `last`.
    pub(super) fn up_to(&self, places: Range<usize>, last: u32) -> Range<usize> {
        let count = self.hashes[places.clone()].iter().take_while(|&&hash| hash <= last).count();
        places.start..places.start + count
    }

    fn share(&self, level: usize, opens: bool) -> Option<&ContainerPart> {
        let shares = if opens { &self.opened } else { &self.entered };
        shares.get(level.checked_sub(self.low + usize::from(opens))?)
    }

    /// Those of some places whose key repeats one from an earlier block.
    pub(super) fn repeats(&self, places: Range<usize>) -> impl Iterator<Item = usize> {
        let places = if self.repeats.is_empty() { 0..0 } else { places };
        places.filter(|place| self.repeats[place / 64] >> (place % 64) & 1 == 1)
    }

    /// A bit for each class of error that it has, counting keys that repeat an earlier block's.
    pub fn error_classes(&self) -> u8 {
        self.own_error_classes | if self.repeats.is_empty() { 0 } else { DUPLICATE_KEYS }
    }

    /// Where the keys that repeat an earlier block's start in this block.
    pub fn repeated_keys(&self) -> impl Iterator<Item = usize> {
        self.repeats(0..self.offsets.len()).map(|at| usize::from(self.offsets[at]))
    }
}
