//! The cache of results for each block, which makes a check after an edit incremental.
//!
//! Aggregates and findings are attached to a block, so they survive for as long as versions of the
//! document share that block. An aggregate may also depend on later blocks, when its last item
//! continues into them. Each entry therefore stores a fingerprint of all the blocks that were read
//! to compute it, and is valid only while that fingerprint is unchanged.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::duplicates::Duplicates;
use super::evaluator::Evaluation;
use super::outcome::{Aggregate, Mode};
use crate::schema::report::Finding;

/// The maximum number of entries for one block. The oldest is evicted first.
const MAX_ENTRIES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CacheKey {
    pub task: u64,
    pub level: usize,
    /// Whether the container opens in the block.
    pub opens: bool,
    pub mode: Mode,
    pub is_page: bool,
    /// The index of the first item in its container, capped at the task's `positional_items`.
    pub index: usize,
}

struct CachedResult {
    key: CacheKey,
    /// The number of blocks that the entry covers. `read` also counts the later blocks that it
    /// depends on.
    blocks: usize,
    read: usize,
    fingerprint: u64,
    aggregate: Aggregate,
    /// The findings, with spans relative to the start of the block.
    found: Box<[Finding]>,
}

/// Everything that is cached for one block.
#[derive(Default)]
pub struct BlockResults {
    /// A hash of the schemas and settings that the results were computed with. When it changes, the
    /// results are discarded.
    epoch: u64,
    entries: Vec<CachedResult>,
    /// The duplicates in the large arrays that start or end in this block, keyed by the array's
    /// nesting level and whether it starts here.
    pub duplicate_items: Vec<((usize, bool), Arc<Duplicates>)>,
}

impl BlockResults {
    pub(super) fn of<'a>(run: &Evaluation<'a>, block: usize) -> MutexGuard<'a, BlockResults> {
        let results = run.blocks.attachment::<Mutex<BlockResults>>(block);
        let mut results = results.lock();
        let records = run.set.records.as_ref().map(|records| records.epoch);
        let epoch = run.set.hasher.hash_one((run.asserts_formats, records));
        if results.epoch != epoch {
            *results = BlockResults { epoch, ..BlockResults::default() };
        }
        results
    }
}

/// A handle to the cache entry for one key and one range of blocks.
pub struct ResultCache<'a> {
    run: &'a Evaluation<'a>,
    blocks: Range<usize>,
    key: CacheKey,
}

fn moved(finding: &Finding, by: impl Fn(usize) -> usize) -> Finding {
    Finding { span: by(finding.span.start)..by(finding.span.end), ..finding.clone() }
}

impl<'a> ResultCache<'a> {
    pub(super) fn at(run: &'a Evaluation<'a>, blocks: Range<usize>, key: CacheKey) -> Self {
        ResultCache { run, blocks, key }
    }

    /// Returns the cached aggregate, its findings and the last block that it depends on, if the
    /// entry exists and is still valid.
    pub fn get(&self) -> Option<(Aggregate, Vec<Finding>, usize)> {
        let (pages, first) = (&self.run.blocks, self.blocks.start);
        let results = BlockResults::of(self.run, first);
        let entry = results.entries.iter().find(|entry| entry.key == self.key)?;
        let read = first..first + entry.read;
        if entry.blocks != self.blocks.len() || entry.fingerprint != pages.fingerprint(read.clone())
        {
            return None;
        }
        let place = |finding| moved(finding, |offset| offset.wrapping_add(pages.start(first)));
        Some((entry.aggregate.clone(), entry.found.iter().map(place).collect(), read.end - 1))
    }

    pub fn put(&self, aggregate: &Aggregate, found: &[Finding], last: usize) {
        let (pages, first) = (&self.run.blocks, self.blocks.start);
        let place = |finding| moved(finding, |offset| offset.wrapping_sub(pages.start(first)));
        let entry = CachedResult {
            key: self.key,
            blocks: self.blocks.len(),
            read: last + 1 - first,
            fingerprint: pages.fingerprint(first..last + 1),
            aggregate: aggregate.clone(),
            found: found.iter().map(place).collect(),
        };
        let entries = &mut BlockResults::of(self.run, first).entries;
        entries.retain(|entry| entry.key != self.key);
        entries.drain(..entries.len().saturating_sub(MAX_ENTRIES - 1));
        entries.reserve_exact(1);
        entries.push(entry);
    }
}
