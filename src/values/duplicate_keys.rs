//! Finds duplicate keys across the blocks of a large object.
//!
//! Each block stores the hashes of its keys. Keys with equal hashes are compared in the text, so
//! the result is exact. Every occurrence after the first is marked in [`Block::repeats`]. After an
//! edit, only the hashes that were added or removed are checked again, so the rest of the object is
//! not parsed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::block::Block;
use super::blocks::Blocks;
use super::keys::{KeyRange, LargeContainer};
use crate::limits::{Cancel, Cancelled};

/// With more changed hashes than this, it is quicker to check the whole object again.
const MANY_HASHES: usize = 4096;
/// About how many keys are compared in one batch, which bounds the memory used.
const BATCH_KEYS: usize = 128 * 1024;
/// Up to this many keys, sorting them all is cheaper than filtering them first.
const FEW_KEYS: usize = 8;

/// A range of old blocks, and the range of new blocks that replaced it.
pub struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Gives the decoded key that starts at an offset.
pub type KeyAt<'a> = dyn Fn(usize) -> Cow<'a, str> + 'a;

/// The hashes to check again, or `None` for all of them.
type Hashes = Option<Vec<u32>>;

fn spans(object: &LargeContainer, blocks: &Range<usize>) -> bool {
    object.blocks.start < blocks.start && blocks.end < object.blocks.end
}

/// Updates [`Block::repeats`] in `new`, which is `old` with `regions` replaced.
pub fn update<'a>(
    old: &Blocks,
    new: &mut Blocks,
    regions: &[Region],
    key_at: &KeyAt<'a>,
    cancel: &Cancel,
) -> Result<(), Cancelled> {
    let (revised, candidates) = Default::default();
    let mut finder = DuplicateFinder { pages: new, key_at, cancel, revised, candidates };
    // The hashes to check again for each object that extends beyond a region, keyed by the object's
    // first block and its level.
    let mut pending: BTreeMap<(usize, usize), Hashes> = BTreeMap::new();
    for region in regions {
        let mut doubt = |finder: &mut DuplicateFinder<'_, '_>,
                         object: LargeContainer,
                         before: LargeContainer| {
            let changed = (spans(&before, &region.old) == spans(&object, &region.new))
                .then(|| finder.changed_hashes((old, &before), &object, region));
            let hashes =
                pending.entry((object.blocks.start, object.level)).or_insert(Some(Vec::new()));
            *hashes = hashes.take().zip(changed).map(|(some, more)| [some, more].concat());
        };
        let low = |pages: &Blocks, blocks: &Range<usize>| {
            blocks.clone().map(|at| pages.get(at).low).min()
        };
        let low = low(old, &region.old).min(low(new, &region.new)).unwrap_or(0);
        for level in low.max(1)..=new.get(region.new.start).entry_depth {
            let before = LargeContainer::around(old, region.old.start, level);
            doubt(&mut finder, LargeContainer::around(new, region.new.start, level), before);
        }
        for at in region.new.clone() {
            cancel.check()?;
            for level in new.get(at).low + 1..=new.get(at).exit_depth() {
                let object = LargeContainer::opened(new, at, level);
                if object.blocks.end > region.new.end {
                    doubt(&mut finder, object, LargeContainer::around(old, region.old.end, level));
                } else {
                    finder.recheck(&object, None)?;
                }
            }
        }
    }
    for ((first, level), hashes) in pending {
        finder.recheck(&LargeContainer::opened(new, first, level), hashes)?;
    }
    for (at, repeats) in finder.revised {
        let repeats = if repeats.iter().all(|&word| word == 0) { Box::default() } else { repeats };
        if repeats != new.get(at).repeats {
            new.splice(at..at + 1, vec![Block { repeats, ..new.get(at).clone() }]);
        }
    }
    Ok(())
}

struct DuplicateFinder<'a, 'k> {
    pages: &'a Blocks,
    key_at: &'a KeyAt<'k>,
    cancel: &'a Cancel,
    /// By block, the new value of [`Block::repeats`].
    revised: BTreeMap<usize, Box<[u64]>>,
    /// The keys whose hash may occur twice. Each is its hash, the index of its [`KeyRange`], and
    /// its index in the block.
    candidates: Vec<(u32, u32, u16)>,
}

impl DuplicateFinder<'_, '_> {
    fn mark(&mut self, (at, block, places): KeyRange<'_>, are_repeats: bool) {
        if !are_repeats && block.repeats.is_empty() && !self.revised.contains_key(&at) {
            return;
        }
        let words = self.revised.entry(at).or_insert_with(|| match &*block.repeats {
            [] => vec![0; block.hashes.len().div_ceil(64)].into(),
            words => words.into(),
        });
        for place in places {
            let (word, bit) = (&mut words[place / 64], 1 << (place % 64));
            *word = if are_repeats { *word | bit } else { *word & !bit };
        }
    }

    /// The hashes in a region whose keys may have become duplicates, or may no longer be
    /// duplicates.
    ///
    /// Keys that are certain to still be duplicates are marked here, and their hashes are not
    /// returned.
    fn changed_hashes(
        &mut self,
        old: (&Blocks, &LargeContainer),
        new: &LargeContainer,
        region: &Region,
    ) -> Vec<u32> {
        let hashes = |(pages, object): (&Blocks, &LargeContainer), blocks| {
            let shares = object.keys(pages, blocks, None).map(|(_, block, all)| &block.hashes[all]);
            let mut hashes = Vec::from_iter(shares).concat();
            hashes.sort();
            hashes
        };
        let (before, after) = (hashes(old, &region.old), hashes((self.pages, new), &region.new));
        // New blocks start with no keys marked. A key that was a duplicate still is one if it is
        // the only key with its hash in the region, both before and after the edit.
        let is_alone = |all: &[u32], hash| {
            all[all.partition_point(|&other| other < hash)..]
                .iter()
                .take_while(|&&other| other == hash)
                .count()
                == 1
        };
        let repeats = old.1.keys(old.0, &region.old, None);
        let repeats =
            repeats.flat_map(|(_, block, all)| block.repeats(all).map(|at| block.hashes[at]));
        let (mut kept, mut changed): (Vec<u32>, Vec<u32>) =
            repeats.partition(|&hash| is_alone(&before, hash) && is_alone(&after, hash));
        kept.sort_unstable();
        for (at, block, all) in new.keys(self.pages, &region.new, None).filter(|_| !kept.is_empty())
        {
            for place in all.filter(|&place| kept.binary_search(&block.hashes[place]).is_ok()) {
                self.mark((at, block, place..place + 1), true);
            }
        }
        let (mut before, mut after) = (&before[..], &after[..]);
        loop {
            (before, after) = match (before, after) {
                ([a, before @ ..], [b, after @ ..]) if a == b => (before, after),
                ([a, rest @ ..], [b, ..]) if a < b => {
                    changed.push(*a);
                    (rest, after)
                }
                ([_, ..], [b, rest @ ..]) => {
                    changed.push(*b);
                    (before, rest)
                }
                _ => return [&changed[..], before, after].concat(),
            };
        }
    }

    /// Recomputes which of an object's keys with these hashes are duplicates.
    fn recheck(&mut self, object: &LargeContainer, hashes: Hashes) -> Result<(), Cancelled> {
        let pages = self.pages;
        let runs = |hash| Vec::from_iter(object.keys(pages, &object.blocks, hash));
        if let Some(mut hashes) = hashes.filter(|hashes| hashes.len() <= MANY_HASHES) {
            hashes.sort_unstable();
            hashes.dedup();
            return hashes.into_iter().try_for_each(|hash| self.mark_duplicates(&runs(Some(hash))));
        }
        let mut rests = runs(None);
        let batches = rests.iter().map(|run| run.2.len()).sum::<usize>().div_ceil(BATCH_KEYS);
        for batch in 1..batches as u64 {
            let last = ((batch << 32) / batches as u64 - 1) as u32;
            let runs = rests.iter_mut().map(|(at, block, rest)| {
                let places = block.up_to(rest.clone(), last);
                rest.start = places.end;
                (*at, *block, places)
            });
            self.mark_duplicates(&Vec::from_iter(runs))?;
        }
        self.mark_duplicates(&rests)
    }

    /// Marks the duplicates in `runs`. For any hash in them, `runs` must hold all of the object's
    /// keys with that hash.
    fn mark_duplicates(&mut self, runs: &[KeyRange<'_>]) -> Result<(), Cancelled> {
        runs.iter().for_each(|run| self.mark(run.clone(), false));
        let mut candidates = std::mem::take(&mut self.candidates);
        filter_candidates(runs, &mut candidates);
        let (pages, key_at) = (self.pages, self.key_at);
        let key_of = |&(_, run, place): &(u32, u32, u16)| {
            let (at, block, _) = runs[run as usize];
            key_at(pages.start(at) + usize::from(block.offsets[usize::from(place)]))
        };
        for alike in candidates.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
            self.cancel.check()?;
            let (first, mut others) = (key_of(&alike[0]), Vec::new());
            for suspect in &alike[1..] {
                let (key, (at, block, _)) = (key_of(suspect), &runs[suspect.1 as usize]);
                if [&first].into_iter().chain(&others).any(|it| *it == key) {
                    self.mark((*at, block, suspect.2.into()..usize::from(suspect.2) + 1), true);
                } else {
                    others.push(key);
                }
            }
        }
        self.candidates = candidates;
        Ok(())
    }
}

/// Fills `candidates` with the keys whose hash may occur twice, sorted by hash and then by position.
fn filter_candidates(runs: &[KeyRange<'_>], candidates: &mut Vec<(u32, u32, u16)>) {
    let count: usize = runs.iter().map(|(_, _, places)| places.len()).sum();
    // Each word has 32 slots for hashes. A slot's bit in the low half means "seen", and its bit in
    // the high half means "seen again".
    let mut seen = vec![0u64; if count > FEW_KEYS { (count / 2).next_power_of_two() } else { 0 }];
    let mask = seen.len().saturating_sub(1);
    let slot = |hash: u32| ((hash >> 5) as usize & mask, 1u64 << (hash & 31));
    for (_, block, places) in runs {
        for (word, bit) in block.hashes[places.clone()].iter().copied().map(slot) {
            seen.get_mut(word).into_iter().for_each(|word| *word |= (*word & bit) << 32 | bit);
        }
    }
    candidates.clear();
    for (run, (_, block, places)) in runs.iter().enumerate() {
        for (at, &hash) in places.clone().zip(&block.hashes[places.clone()]) {
            let (word, bit) = slot(hash);
            if seen.get(word).is_none_or(|word| word >> 32 & bit != 0) {
                candidates.push((hash, run as u32, at as u16));
            }
        }
    }
    candidates.sort_unstable();
}
