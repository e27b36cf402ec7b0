//! `uniqueItems`. The violation is reported on the first item that repeats an earlier one.
//!
//! Items are compared by digest. A small array is scanned directly. For a large one, `duplicates`
//! finds the block that holds the first duplicate, and only that block is scanned to locate it.

use std::sync::Arc;

use foldhash::HashSet;

use super::duplicates::{Duplicate, Duplicates};
use super::evaluator::{Evaluator, Items, NodeRef};
use super::outcome::{Aggregate, MatchResult, Mode};
use super::result_cache::BlockResults;
use super::task::ItemTask;
use crate::schema::report::Violation;
use crate::schema::rules::Id;

/// Up to this many items, a linear search is cheaper than a hash set.
const FEW_ITEMS: usize = 16;

impl Evaluator<'_> {
    pub(super) fn unique<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        node: NodeRef<'_>,
    ) -> MatchResult {
        if !node.is_large() {
            return self.first_duplicate::<FAIL_FAST>(id, node.items(), HashSet::default());
        }
        let mut aggregate = self.visit::<true>(ItemTask::Digests, node);
        if self.fuel.halt.is_some() {
            return MatchResult::FAIL;
        }
        let (blocks, level) = (node.tape.block..self.last_block(node) + 1, node.level());
        let runs = std::mem::take(&mut aggregate.extra().digests);
        let duplicate_items =
            self.duplicate_items(runs, [(blocks.start, true), (blocks.end - 1, false)], level);
        let Some(&Duplicate { second, .. }) = duplicate_items.found.first() else {
            return aggregate.outcome;
        };
        let block = self.run.blocks.reaching(blocks, level).nth(second);
        let Some((block, _)) = block.filter(|_| self.mode::<FAIL_FAST>() == Mode::Violations)
        else {
            return MatchResult::FAIL;
        };
        let here = duplicate_items.found.iter().take_while(|one| one.second == second);
        let earlier = here.filter(|one| one.first < second).map(|one| one.digest).collect();
        let tape = self.tape(block);
        self.first_duplicate::<FAIL_FAST>(id, tape.share(level, second == 0), earlier)
    }

    /// Finds a large array's duplicates, incrementally if an earlier result is cached. The result
    /// is cached with both the array's first block and its last, because an edit rarely replaces
    /// both.
    fn duplicate_items(
        &mut self,
        runs: Vec<Arc<[u64]>>,
        ends: [(usize, bool); 2],
        level: usize,
    ) -> Arc<Duplicates> {
        let known = ends.iter().find_map(|&(block, opens)| {
            let results = BlockResults::of(self.run, block);
            Some(results.duplicate_items.iter().find(|one| one.0 == (level, opens))?.1.clone())
        });
        self.fuel.pay(runs.len());
        let duplicate_items = Arc::new(match known.and_then(|known| known.updated(&runs)) {
            Some(found) => Duplicates { runs, found },
            None => {
                self.fuel.pay(runs.iter().map(|run| run.len()).sum());
                Duplicates::find(runs)
            }
        });
        for (block, opens) in ends {
            let kept = &mut BlockResults::of(self.run, block).duplicate_items;
            kept.retain(|one| one.0 != (level, opens));
            kept.push(((level, opens), duplicate_items.clone()));
        }
        duplicate_items
    }

    /// Fails on the first of `items` whose digest is in `seen` or equals that of an earlier item.
    fn first_duplicate<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        items: Items<'_>,
        mut seen: HashSet<u64>,
    ) -> MatchResult {
        let (mut few, mut count, mut outcome) = ([0; FEW_ITEMS], 0, MatchResult::PASS);
        self.each(items, |this, _, item| {
            let Some(digest) = this.digest(item) else {
                outcome |= MatchResult::UNCERTAIN;
                return true;
            };
            if few[..count].contains(&digest) || (!seen.is_empty() && seen.contains(&digest)) {
                outcome = this.fail::<FAIL_FAST>(id, item, Violation::Duplicate);
            } else if count < FEW_ITEMS {
                (few[count], count) = (digest, count + 1);
            } else {
                seen.insert(digest);
            }
            !outcome.fails()
        });
        outcome
    }

    pub(super) fn collect_digests(&mut self, items: Items<'_>) -> Aggregate {
        let (mut aggregate, mut digests) = (Aggregate::default(), Vec::new());
        self.each(items, |this, _, item| {
            match this.digest(item) {
                Some(digest) => digests.push(digest),
                None => aggregate.outcome |= MatchResult::UNCERTAIN,
            }
            true
        });
        digests.sort_unstable();
        aggregate.extra().digests = vec![digests.into()];
        aggregate
    }
}
