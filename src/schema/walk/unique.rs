//! `uniqueItems`. The first item that repeats an earlier one is the fault.
//!
//! Each block of a large array keeps its items' digests, and after an edit only the digests that
//! came or went are looked for in the others.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::fold::Job;
use super::ledger::Notes;
use super::sheet::{Items, Spot};
use super::verdict::Tally;
use super::{Mode, Verdict, Walker};
use crate::schema::report::Breach;
use crate::schema::rules::Id;

/// Up to this many items, a look through them is cheaper than a set.
const FEW_ITEMS: usize = 16;
/// Past this many changed digests, it is quicker to go over the whole array.
const MANY_CHANGES: usize = 64;
/// About how many digests are compared at once, which bounds the memory that it takes.
const BATCH: usize = 32 * 1024;
/// The most repeats that are kept. It is more than a block can have items.
const MAX_REPEATS: usize = 32 * 1024;

/// A digest that occurs twice, with the runs of its first two occurrences.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Repeat {
    second: usize,
    first: usize,
    digest: u64,
}

/// The repeats in a large array.
pub struct Repeats {
    /// Each block's digests, sorted.
    runs: Vec<Arc<[u64]>>,
    /// The earliest, in order.
    found: Vec<Repeat>,
}

/// How often a digest is in a run, up to twice. Digests are spread evenly, so its place can be guessed.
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

impl Repeats {
    fn find(runs: Vec<Arc<[u64]>>) -> Repeats {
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
                            found.push(Repeat {
                                second: run,
                                first: entry.insert(u32::MAX) as usize,
                                digest,
                            });
                        }
                    }
                }
            }
            found.sort();
            found.truncate(MAX_REPEATS);
        }
        Repeats { runs, found }
    }

    /// The repeats of `runs`, if they differ little from these.
    fn revised(&self, runs: &[Arc<[u64]>]) -> Option<Vec<Repeat>> {
        let same = |pair: &(&Arc<[u64]>, &Arc<[u64]>)| Arc::ptr_eq(pair.0, pair.1);
        let start = self.runs.iter().zip(runs).take_while(same).count();
        let (old, new) = (&self.runs[start..], &runs[start..]);
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(same).count();
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
        if self.found.len() == MAX_REPEATS || old.len() + new.len() > MANY_CHANGES {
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
            Some(Repeat { first: places.next()?, second: places.next()?, digest })
        };
        let kept =
            kept.map(|one| Repeat { first: shift(one.first), second: shift(one.second), ..*one });
        let mut found: Vec<_> = kept.chain(changed.iter().filter_map(recount)).collect();
        found.sort();
        found.truncate(MAX_REPEATS);
        Some(found)
    }
}

impl Walker<'_> {
    pub(super) fn unique<const QUICK: bool>(&mut self, id: Id, spot: Spot<'_>) -> Verdict {
        if !spot.is_large() {
            return self.first_repeat::<QUICK>(id, spot.items(), HashSet::default());
        }
        let mut tally = self.fold::<true>(Job::Digests, spot);
        if self.halt.is_some() {
            return Verdict::FAIL;
        }
        let (blocks, level) = (spot.sheet.block..self.last_block(spot) + 1, spot.level());
        let runs = std::mem::take(&mut tally.extra().digests);
        let repeats = self.repeats(runs, [(blocks.start, true), (blocks.end - 1, false)], level);
        let Some(&Repeat { second, .. }) = repeats.found.first() else { return tally.verdict };
        let block = self.run.index.blocks.reaching(blocks, level).nth(second);
        let Some((block, _)) = block.filter(|_| self.mode::<QUICK>() == Mode::Faults) else {
            return Verdict::FAIL;
        };
        let here = repeats.found.iter().take_while(|one| one.second == second);
        let earlier = here.filter(|one| one.first < second).map(|one| one.digest).collect();
        let sheet = self.sheet(block);
        self.first_repeat::<QUICK>(id, sheet.share(level, second == 0), earlier)
    }

    /// An array's repeats are kept with its first block and its last, since an edit seldom takes both.
    fn repeats(
        &mut self,
        runs: Vec<Arc<[u64]>>,
        ends: [(usize, bool); 2],
        level: usize,
    ) -> Arc<Repeats> {
        let known = ends.iter().find_map(|&(block, opens)| {
            let notes = Notes::of(self.run, block);
            Some(notes.repeats.iter().find(|one| one.0 == (level, opens))?.1.clone())
        });
        self.pay(runs.len());
        let repeats = Arc::new(match known.and_then(|known| known.revised(&runs)) {
            Some(found) => Repeats { runs, found },
            None => {
                self.pay(runs.iter().map(|run| run.len()).sum());
                Repeats::find(runs)
            }
        });
        for (block, opens) in ends {
            let kept = &mut Notes::of(self.run, block).repeats;
            kept.retain(|one| one.0 != (level, opens));
            kept.push(((level, opens), repeats.clone()));
        }
        repeats
    }

    /// Fails on the first of `items` that is among `seen`, or repeats one before it.
    fn first_repeat<const QUICK: bool>(
        &mut self,
        id: Id,
        items: Items<'_>,
        mut seen: HashSet<u64>,
    ) -> Verdict {
        let (mut few, mut count, mut verdict) = ([0; FEW_ITEMS], 0, Verdict::PASS);
        self.each(items, |this, _, item| {
            let Some(digest) = this.digest(item) else {
                verdict |= Verdict::DOUBT;
                return true;
            };
            if few[..count].contains(&digest) || (!seen.is_empty() && seen.contains(&digest)) {
                verdict = this.breach::<QUICK>(id, item, Breach::Repeat);
            } else if count < FEW_ITEMS {
                (few[count], count) = (digest, count + 1);
            } else {
                seen.insert(digest);
            }
            !verdict.fails()
        });
        verdict
    }

    pub(super) fn tally_digests(&mut self, items: Items<'_>) -> Tally {
        let (mut tally, mut digests) = (Tally::default(), Vec::new());
        self.each(items, |this, _, item| {
            match this.digest(item) {
                Some(digest) => digests.push(digest),
                None => tally.verdict |= Verdict::DOUBT,
            }
            true
        });
        digests.sort_unstable();
        tally.extra().digests = vec![digests.into()];
        tally
    }
}
