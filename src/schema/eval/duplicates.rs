//! Finding duplicate items in a large array by comparing their digests.
//!
//! Each block caches the sorted digests of its items, which is called a run. A full search divides
//! the range of digest values into batches, and scans the matching part of every run for each
//! batch, so its hash table stays small. After an edit, only the digests that were added or removed
//! are looked up in the other runs.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

/// With more changed digests or runs than this, a full search is faster than an incremental one.
const MANY_CHANGES: usize = 64;
/// About how many digests are compared in one batch. It bounds the memory that a search uses.
const BATCH: usize = 32 * 1024;
/// The maximum number of duplicates kept. It exceeds the number of items that a block can hold.
const MAX_DUPLICATES: usize = 32 * 1024;

/// A digest that occurs more than once, with the indexes of the runs that hold its first two
/// occurrences.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duplicate {
    pub second: usize,
    pub first: usize,
    pub digest: u64,
}

/// The duplicates in a large array.
pub struct Duplicates {
    /// Each block's digests, sorted.
    pub runs: Vec<Arc<[u64]>>,
    /// The earliest duplicates, ordered by the run of their second occurrence.
    pub found: Vec<Duplicate>,
}

/// Counts a digest's occurrences in a run, up to two. Digests are uniformly distributed, so the
/// search starts at a position estimated from the digest's value.
fn occurrences(run: &[u64], digest: u64) -> usize {
    let mut at = ((u128::from(digest) * run.len() as u128) >> 64) as usize;
    at -= run[..at].iter().rev().take_while(|&&other| other >= digest).count();
    run[at..]
        .iter()
        .skip_while(|&&other| other < digest)
        .take(2)
        .filter(|&&other| other == digest)
        .count()
}

impl Duplicates {
    pub fn find(runs: Vec<Arc<[u64]>>) -> Duplicates {
        let batches = runs.iter().map(|run| run.len()).sum::<usize>().div_ceil(BATCH) as u128;
        let mut rests: Vec<&[u64]> = runs.iter().map(|run| &**run).collect();
        let (mut seen, mut found) = (HashMap::default(), Vec::new());
        for batch in 1..=batches {
            let last = ((batch << 64) / batches - 1) as u64;
            seen.clear();
            for (run, rest) in rests.iter_mut().enumerate() {
                while let Some((&digest, later)) =
                    rest.split_first().filter(|first| *first.0 <= last)
                {
                    *rest = later;
                    match seen.entry(digest) {
                        Entry::Vacant(entry) => drop(entry.insert(run as u32)),
                        Entry::Occupied(entry) if *entry.get() == u32::MAX => {}
                        Entry::Occupied(mut entry) => {
                            found.push(Duplicate {
                                second: run,
                                first: entry.insert(u32::MAX) as usize,
                                digest,
                            });
                        }
                    }
                }
            }
            found.sort();
            found.truncate(MAX_DUPLICATES);
        }
        Duplicates { runs, found }
    }

    /// Computes the duplicates in `runs` incrementally from this earlier result. Returns `None` if
    /// too much has changed, or if this result was truncated.
    pub fn updated(&self, runs: &[Arc<[u64]>]) -> Option<Vec<Duplicate>> {
        let same = |pair: &(&Arc<[u64]>, &Arc<[u64]>)| Arc::ptr_eq(pair.0, pair.1);
        let start = self.runs.iter().zip(runs).take_while(same).count();
        let (old, new) = (&self.runs[start..], &runs[start..]);
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
        if self.found.len() == MAX_DUPLICATES || old.len() + new.len() > MANY_CHANGES {
            return None;
        }
        let mut gains: HashMap<u64, isize> = HashMap::default();
        for (runs, gain) in [(old, -1), (new, 1)] {
            runs.iter()
                .flat_map(|run| run.iter())
                .for_each(|&one| *gains.entry(one).or_default() += gain);
        }
        let mut changed: HashSet<u64> =
            gains.iter().filter(|one| *one.1 > 0).map(|one| *one.0).collect();
        changed
            .extend(self.found.iter().map(|one| one.digest).filter(|one| gains.contains_key(one)));
        if changed.len() > MANY_CHANGES {
            return None;
        }
        let shift = |run: usize| if run < start { run } else { run + new.len() - old.len() };
        let kept = self.found.iter().filter(|one| !changed.contains(&one.digest));
        let recount = |&digest: &u64| {
            let places = runs.iter().enumerate();
            let mut places =
                places.flat_map(|(at, run)| std::iter::repeat_n(at, occurrences(run, digest)));
            Some(Duplicate { first: places.next()?, second: places.next()?, digest })
        };
        let kept = kept.map(|one| Duplicate {
            first: shift(one.first),
            second: shift(one.second),
            ..*one
        });
        let mut found: Vec<_> = kept.chain(changed.iter().filter_map(recount)).collect();
        found.sort();
        found.truncate(MAX_DUPLICATES);
        Some(found)
    }
}
