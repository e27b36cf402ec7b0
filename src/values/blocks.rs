//! The list of a document's blocks.
//!
//! Blocks are grouped in immutable pages, which versions of the document share, so an edit copies
//! only the pages that it touches. Each page has a summary of its lowest depth, its error classes
//! and its key hashes, which lets a search skip the whole page.

use std::any::Any;
use std::hash::{BuildHasher, RandomState};
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use super::block::Block;

const PAGE_BLOCKS: usize = 48;

/// The blocks of a document, in order.
#[derive(Clone, Default)]
pub struct Blocks {
    pages: Vec<PageInfo>,
    len: usize,
    bytes: usize,
}

/// A block with its identity and attached data, shared by all versions that contain the block.
struct StoredBlock {
    block: Block,
    /// A random number that identifies the block.
    id: u64,
    attachment: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Deref for StoredBlock {
    type Target = Block;

    fn deref(&self) -> &Block {
        &self.block
    }
}

/// A page, with its position in this version and the summary that searches use to skip it.
#[derive(Clone)]
struct PageInfo {
    first: usize,
    start: usize,
    count: usize,
    bytes: usize,
    low: usize,
    classes: u8,
    /// The wrapping sum of the ids of all blocks before this page. `ids` is the sum for the page
    /// itself.
    ids_before: u64,
    ids: u64,
    page: Arc<Page>,
}

struct Page {
    /// Each block, with its offset in the page.
    blocks: Vec<(usize, Arc<StoredBlock>)>,
    /// For each block, the wrapping sum of the ids in this page up to and including that block.
    ids: Vec<u64>,
    /// A Bloom filter of the blocks' key hashes, made when a key is first looked for.
    filter: OnceLock<Box<[u64]>>,
}

impl PageInfo {
    fn new(blocks: &[Arc<StoredBlock>]) -> Self {
        let mut bytes = 0;
        let place = |block: &Arc<StoredBlock>| {
            bytes += block.len;
            (bytes - block.len, block.clone())
        };
        let mut ids = 0_u64;
        let add_id = |block: &Arc<StoredBlock>| {
            ids = ids.wrapping_add(block.id);
            ids
        };
        let page = Page {
            blocks: blocks.iter().map(place).collect(),
            ids: blocks.iter().map(add_id).collect(),
            filter: OnceLock::new(),
        };
        let low = blocks.iter().map(|block| block.low).min().unwrap_or(0);
        let classes = blocks.iter().fold(0, |classes, block| classes | block.error_classes());
        PageInfo {
            first: 0,
            start: 0,
            count: blocks.len(),
            bytes,
            low,
            classes,
            ids_before: 0,
            ids,
            page: Arc::new(page),
        }
    }
}

impl Page {
    /// For a filter of `words` words, the index of the word that a hash belongs to, and its bits in
    /// it.
    fn filter_bits(hash: u32, words: usize) -> (usize, u64) {
        let word = ((u64::from(hash) * words as u64) >> 32) as usize;
        (word, 1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
    }

    fn may_have_key(&self, hash: u32) -> bool {
        let filter = self.filter.get_or_init(|| {
            let hashes = || self.blocks.iter().map(|(_, block)| &block.hashes);
            let words = hashes().map(|hashes| hashes.len()).sum::<usize>() / 8 + 1;
            let mut filter = vec![0; words];
            for &hash in hashes().flatten() {
                let (word, bits) = Page::filter_bits(hash, words);
                filter[word] |= bits;
            }
            filter.into()
        });
        let (word, bits) = Page::filter_bits(hash, filter.len());
        filter[word] & bits == bits
    }
}

impl Blocks {
    pub fn len(&self) -> usize {
        self.len
    }

    fn page_of(&self, block: usize) -> usize {
        self.pages.partition_point(|page_info| page_info.first <= block).saturating_sub(1)
    }

    fn stored(&self, block: usize) -> &StoredBlock {
        let page_info = &self.pages[self.page_of(block)];
        &page_info.page.blocks[block - page_info.first].1
    }

    pub fn get(&self, block: usize) -> &Block {
        self.stored(block)
    }

    /// Data that is kept with a block for as long as any version contains it. All callers must ask
    /// for the same type.
    pub fn attachment<T: Default + Send + Sync + 'static>(&self, block: usize) -> &T {
        let attachment = self.stored(block).attachment.get_or_init(|| Box::new(T::default()));
        attachment.downcast_ref().expect("attachments are all of one type")
    }

    /// A number that identifies a block in all the versions that share it.
    pub fn id(&self, block: usize) -> u64 {
        self.stored(block).id
    }

    /// A fingerprint of a range of blocks: the sum of their random ids. Two ranges, in any
    /// versions, have the same fingerprint only if they have the same blocks, barring a 64-bit
    /// collision.
    pub fn fingerprint(&self, blocks: Range<usize>) -> u64 {
        let before = |end: usize| {
            let Some(last) = end.min(self.len).checked_sub(1) else { return 0 };
            let page_info = &self.pages[self.page_of(last)];
            page_info.ids_before.wrapping_add(page_info.page.ids[last - page_info.first])
        };
        before(blocks.end).wrapping_sub(before(blocks.start))
    }

    /// The first block after the page that holds `block`.
    pub fn page_end(&self, block: usize) -> usize {
        let page_info = &self.pages[self.page_of(block)];
        page_info.first + page_info.count
    }

    /// The offset where a block starts. For the index after the last block, this is the end of the
    /// text.
    pub fn start(&self, block: usize) -> usize {
        let page_info = self.pages.get(self.page_of(block)).filter(|_| block < self.len);
        page_info.map_or(self.bytes, |page_info| {
            page_info.start + page_info.page.blocks[block - page_info.first].0
        })
    }

    /// The last block that starts at or before `offset`.
    pub fn index_at(&self, offset: usize) -> usize {
        let page_info =
            &self.pages[self.pages.partition_point(|page_info| page_info.start <= offset) - 1];
        page_info.first
            + page_info.page.blocks.partition_point(|(at, _)| page_info.start + at <= offset)
            - 1
    }

    /// The blocks of `range`, skipping the pages for which `keep` is false.
    fn among(
        &self,
        range: Range<usize>,
        keep: impl Fn(&PageInfo) -> bool,
    ) -> impl DoubleEndedIterator<Item = (usize, &Block)> {
        let pages = self.page_of(range.start)..self.pages.partition_point(|p| p.first < range.end);
        let pages = self.pages.get(pages).unwrap_or_default().iter();
        pages.filter(move |page_info| keep(page_info)).flat_map(move |page_info| {
            let blocks =
                range.start.max(page_info.first)..range.end.min(page_info.first + page_info.count);
            blocks.map(|at| (at, &page_info.page.blocks[at - page_info.first].1.block))
        })
    }

    /// The blocks of `range` in which the nesting depth is at most `depth` at some point.
    pub fn reaching(
        &self,
        range: Range<usize>,
        depth: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, &Block)> {
        self.among(range, move |page_info| page_info.low <= depth)
            .filter(move |(_, block)| block.low <= depth)
    }

    /// The blocks that have an error of one of these classes.
    pub fn with_errors(&self, classes: u8) -> impl Iterator<Item = usize> {
        let blocks = self.among(0..self.len, move |page_info| page_info.classes & classes != 0);
        blocks.filter(move |(_, block)| block.error_classes() & classes != 0).map(|(at, _)| at)
    }

    /// The blocks of `range` that may have a key at `level`, and one with this hash if one is given.
    pub(super) fn with_key(
        &self,
        range: Range<usize>,
        level: usize,
        hash: Option<u32>,
    ) -> impl Iterator<Item = (usize, &Block)> {
        self.among(range, move |page_info| {
            page_info.low <= level && hash.is_none_or(|hash| page_info.page.may_have_key(hash))
        })
    }

    /// Replaces the blocks in `range` with `new`.
    pub fn splice(&mut self, range: Range<usize>, new: Vec<Block>) {
        let pages = self.page_of(range.start)..self.pages.partition_point(|p| p.first < range.end);
        let touched = &self.pages[pages.clone()];
        let first = touched.first().map_or(0, |page_info| page_info.first);
        let mut blocks: Vec<_> =
            touched.iter().flat_map(|p| &p.page.blocks).map(|b| b.1.clone()).collect();
        let hold = |block| {
            Arc::new(StoredBlock {
                block,
                id: RandomState::new().hash_one(()),
                attachment: OnceLock::new(),
            })
        };
        blocks.splice(range.start - first..range.end - first, new.into_iter().map(hold));
        let per_page = blocks.len().div_ceil(blocks.len().div_ceil(PAGE_BLOCKS).max(1)).max(1);
        self.pages.splice(pages, blocks.chunks(per_page).map(PageInfo::new));
        (self.len, self.bytes) = (0, 0);
        let mut ids = 0_u64;
        for page_info in &mut self.pages {
            (page_info.ids_before, ids) = (ids, ids.wrapping_add(page_info.ids));
            (page_info.first, page_info.start) = (self.len, self.bytes);
            (self.len, self.bytes) = (self.len + page_info.count, self.bytes + page_info.bytes);
        }
    }
}
