//! Finding a key in a large object, by the hashes that its blocks keep.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use super::block::Block;
use super::blocks::Blocks;

/// Hashes keys. It is seeded at random, so that a file cannot be crafted to cause collisions.
#[derive(Clone, Default)]
pub struct KeyHasher(foldhash::fast::RandomState);

impl KeyHasher {
    /// The hash of a decoded key. `"//"` has none, because files such as `package.json` repeat it as
    /// a comment.
    #[inline(always)]
    pub fn hash(&self, key: &[u8]) -> Option<u32> {
        let mut hasher = self.0.build_hasher();
        hasher.write(key);
        (key != b"//").then(|| (hasher.finish() >> 32) as u32)
    }
}

/// Some of one block's keys: the block's index, the block, and the indices of the keys in it.
pub type KeyRange<'a> = (usize, &'a Block, Range<usize>);

/// A container that lies in several blocks.
pub struct LargeContainer {
    pub level: usize,
    /// From the block that opens it to the one that closes it.
    pub blocks: Range<usize>,
}

impl LargeContainer {
    /// The container at `level` that `block` opens and leaves open.
    pub fn opened(pages: &Blocks, block: usize, level: usize) -> LargeContainer {
        let last = pages.reaching(block + 1..pages.len(), level - 1).next();
        LargeContainer { level, blocks: block..last.map_or(pages.len(), |(at, _)| at + 1) }
    }

    /// The container at `level` that is open where `block` starts.
    pub fn around(pages: &Blocks, block: usize, level: usize) -> LargeContainer {
        let first = pages.reaching(0..block, level - 1).next_back().map_or(0, |(at, _)| at);
        LargeContainer::opened(pages, first, level)
    }

    /// Its keys in the blocks of `within`: all of them, or those that have `hash`.
    pub fn keys<'a>(
        &self,
        pages: &'a Blocks,
        within: &Range<usize>,
        hash: Option<u32>,
    ) -> impl Iterator<Item = KeyRange<'a>> + use<'a> {
        let (level, first) = (self.level, self.blocks.start);
        let blocks = first.max(within.start)..self.blocks.end.min(within.end);
        pages.with_key(blocks, level, hash).filter_map(move |(at, block)| {
            let all = block.keys(level, at == first);
            let places = hash.map_or(all.clone(), |hash| block.with_hash(all, hash));
            (!places.is_empty()).then_some((at, block, places))
        })
    }
}

impl Blocks {
    /// The offsets of the keys with this hash, in the object at `level` that block `first` opens and
    /// leaves open. Only its first `max_blocks` blocks with keys are searched.
    pub(super) fn offsets_of_key(
        &self,
        (first, level): (usize, usize),
        hash: u32,
        max_blocks: usize,
    ) -> impl Iterator<Item = usize> {
        let object = LargeContainer::opened(self, first, level);
        object.keys(self, &object.blocks, None).take(max_blocks).flat_map(
            move |(at, block, all)| {
                let offsets = block.offsets[block.with_hash(all, hash)].iter();
                offsets.map(move |&offset| self.start(at) + usize::from(offset))
            },
        )
    }

    /// The number of items in the container at `level` that block `first` opens and leaves open.
    pub(super) fn item_count(&self, first: usize, level: usize) -> usize {
        let blocks = self.reaching(LargeContainer::opened(self, first, level).blocks, level);
        blocks.map(|(at, block)| block.items(level, at == first)).sum()
    }
}
