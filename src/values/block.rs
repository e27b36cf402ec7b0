//! The summary that the index stores for one block.
//!
//! A container that lies wholly in the block leaves no trace in the summary. For a container that
//! spans several blocks, each of them stores a [`ContainerPart`] with its item count and key
//! hashes. That is enough to count items, find keys and skip containers without parsing.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use crate::text::Span;

/// The bit of [`Block::error_classes`] for duplicate keys. The other bits are the format's own.
pub const DUPLICATE_KEYS: u8 = 1;

/// The summary of a range of text that starts and ends between tokens.
///
/// A container's *level* is the number of containers around its items. Root values are at level 0.
#[derive(Clone)]
pub struct Block {
    pub len: usize,
    /// How many containers are open at its start.
    pub entry_depth: usize,
    /// If the block ends with a long string, the middle of that string, which parsing leaves out.
    pub skipped: Option<Span>,
    /// The lowest nesting depth anywhere in the block.
    pub low: usize,
    /// Its parts of the containers that were open at its start, from level `low` inwards.
    pub entered: Box<[ContainerPart]>,
    /// Its parts of the containers that it opens and leaves open, from level `low + 1` inwards.
    pub opened: Box<[ContainerPart]>,
    /// The hashes of the distinct keys of all those parts, sorted within each part.
    pub hashes: Box<[u32]>,
    /// Where each of those keys starts in the block.
    pub offsets: Box<[u16]>,
    /// A bit for each of those keys, set if an earlier block has the same key in the same object.
    /// It is empty if no bit is set.
    pub repeats: Box<[u64]>,
    /// A bit for each class of error that the block has, not counting duplicates of keys in other
    /// blocks.
    pub own_error_classes: u8,
    /// Data that only the format reads, such as the parser's state at the start of the block.
    pub syntax: Arc<dyn Any + Send + Sync>,
}

/// One block's part of a container that spans several blocks.
#[derive(Clone)]
pub struct ContainerPart {
    /// How many of the container's items start in this block.
    pub items: u32,
    /// The indices of its keys in the block's `hashes` and `offsets`.
    pub keys: Range<u16>,
}

impl Block {
    /// How many containers are open at its end.
    pub fn exit_depth(&self) -> usize {
        self.low + self.opened.len()
    }

    /// How many items the block adds to the container at `level` that is open at its end.
    pub fn last_items(&self, level: usize) -> usize {
        self.items(level, level > self.low)
    }

    /// How many items the block adds to a container at `level`. If `opens` is set, that is the one
    /// which the block opens and leaves open, and otherwise the one that was open at its start.
    pub fn items(&self, level: usize, opens: bool) -> usize {
        self.share(level, opens).map_or(0, |share| share.items as usize)
    }

    /// The indices of the keys of a container, which is chosen as for [`Block::items`].
    pub(super) fn keys(&self, level: usize, opens: bool) -> Range<usize> {
        self.share(level, opens).map_or(0..0, |it| it.keys.start.into()..it.keys.end.into())
    }

    /// Narrows `places`, which are key indices within one container part, to the keys with this
    /// hash.
    pub(super) fn with_hash(&self, places: Range<usize>, hash: u32) -> Range<usize> {
        let before = self.hashes[places.clone()].partition_point(|&other| other < hash);
        self.up_to(places.start + before..places.end, hash)
    }

    /// Narrows `places`, which are key indices within one container part, to the keys whose hash is
    /// at most `last`.
    pub(super) fn up_to(&self, places: Range<usize>, last: u32) -> Range<usize> {
        let count = self.hashes[places.clone()].iter().take_while(|&&hash| hash <= last).count();
        places.start..places.start + count
    }

    fn share(&self, level: usize, opens: bool) -> Option<&ContainerPart> {
        let shares = if opens { &self.opened } else { &self.entered };
        shares.get(level.checked_sub(self.low + usize::from(opens))?)
    }

    /// The key indices in `places` whose key duplicates one in an earlier block.
    pub(super) fn repeats(&self, places: Range<usize>) -> impl Iterator<Item = usize> {
        let places = if self.repeats.is_empty() { 0..0 } else { places };
        places.filter(|place| self.repeats[place / 64] >> (place % 64) & 1 == 1)
    }

    /// A bit for each class of error that the block has, including duplicates of keys in earlier
    /// blocks.
    pub fn error_classes(&self) -> u8 {
        self.own_error_classes | if self.repeats.is_empty() { 0 } else { DUPLICATE_KEYS }
    }

    /// The offsets, in this block, of the keys that duplicate a key in an earlier block.
    pub fn repeated_keys(&self) -> impl Iterator<Item = usize> {
        self.repeats(0..self.offsets.len()).map(|at| usize::from(self.offsets[at]))
    }
}
