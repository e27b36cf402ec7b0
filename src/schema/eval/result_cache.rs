//! The aggregates that are kept with a block, for as long as versions of the document share it.
//!
//! A aggregate may rest on later blocks too, where its last item runs on into them. It holds for as long
//! as the fingerprint of all the blocks that it read is the same.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use super::duplicates::Duplicates;
use super::evaluator::Evaluation;
use super::verdict::{Aggregate, Mode};
use crate::schema::report::Finding;

/// The most aggregates that one block keeps. The oldest gives way.
const MAX_ENTRIES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CacheKey {
    pub task: u64,
    pub level: usize,
    /// Whether the container opens in the block.
    pub opens: bool,
    pub mode: Mode,
    pub is_page: bool,
    /// The first item's place.
    pub index: usize,
}

struct CachedResult {
    key: CacheKey,
    /// How many blocks its items start in, and how many it read.
    blocks: usize,
    read: usize,
    fingerprint: u64,
    aggregate: Aggregate,
    /// Placed from the block's start.
    found: Box<[Finding]>,
}

/// All that one block keeps.
#[derive(Default)]
pub struct BlockResults {
    /// Stands for the schemas and settings that the rest was made under.
    epoch: u64,
    entries: Vec<CachedResult>,
    /// For the arrays that start or end here, by their level and whether they start.
    pub repeats: Vec<((usize, bool), Arc<Duplicates>)>,
}

impl BlockResults {
    pub(super) fn of<'a>(run: &Evaluation<'a>, block: usize) -> MutexGuard<'a, BlockResults> {
        let notes = run.blocks.attachment::<Mutex<BlockResults>>(block);
        let mut notes = crate::limits::lock(notes);
        let records = run.set.records.as_ref().map(|records| records.epoch);
        let epoch = run.set.hasher.hash_one((run.asserts_formats, records));
        if notes.epoch != epoch {
            *notes = BlockResults { epoch, ..BlockResults::default() };
        }
        notes
    }
}

/// The place of one aggregate.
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

    /// The aggregate, what was found on the way, and the last block that was read.
    pub fn get(&self) -> Option<(Aggregate, Vec<Finding>, usize)> {
        let (pages, first) = (&self.run.blocks, self.blocks.start);
        let notes = BlockResults::of(self.run, first);
        let entry = notes.entries.iter().find(|entry| entry.key == self.key)?;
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
