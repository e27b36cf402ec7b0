//! `uniqueItems`. The violation is reported on the first item that repeats an earlier one.
//!
//! Items are compared by digest. A small array is scanned directly. For a large one, `duplicates`
//! finds the block that holds the first duplicate, and only that block is scanned to locate it.

use std::sync::Arc;

use foldhash::HashSet;

use super::duplicates::{Duplicate, Duplicates};
use super::evaluator::{Evaluator, Items, NodeRef};
use super::result_cache::BlockResults;
use super::task::ItemTask;
use super::verdict::{Aggregate, Mode, Verdict};
use crate::schema::report::Violation;
use crate::schema::rules::Id;

/// Up to this many items, a linear search is cheaper than a hash set.
const FEW_ITEMS: usize = 16;

impl Evaluator<'_> {
    pub(super) fn unique<const FAIL_FAST: bool>(&mut self, id: Id, node: NodeRef<'_>) -> Verdict {
        if !node.is_large() {
            return self.first_duplicate::<FAIL_FAST>(id, node.items(), HashSet::default());
        }
        let mut aggregate = self.visit::<true>(ItemTask::Digests, node);
        if self.fuel.halt.is_some() {
            return Verdict::FAIL;
        }
        let (blocks, level) = (node.tape.block..self.last_block(node) + 1, node.level());
        let runs = std::mem::take(&mut aggregate.extra().digests);
        let repeats = self.repeats(runs, [(blocks.start, true), (blocks.end - 1, false)], level);
        let Some(&Duplicate { second, .. }) = repeats.found.first() else {
            return aggregate.verdict;
        };
        let block = self.run.blocks.reaching(blocks, level).nth(second);
        let Some((block, _)) = block.filter(|_| self.mode::<FAIL_FAST>() == Mode::Violations)
        else {
            return Verdict::FAIL;
        };
        let here = repeats.found.iter().take_while(|one| one.second == second);
        let earlier = here.filter(|one| one.first < second).map(|one| one.digest).collect();
        let tape = self.tape(block);
        self.first_duplicate::<FAIL_FAST>(id, tape.share(level, second == 0), earlier)
    }

    /// Finds a large array's duplicates, incrementally if an earlier result is cached. The result
    /// is cached with both the array's first block and its last, because an edit rarely replaces
    /// both.
    fn repeats(
        &mut self,
        runs: Vec<Arc<[u64]>>,
        ends: [(usize, bool); 2],
        level: usize,
    ) -> Arc<Duplicates> {
        let known = ends.iter().find_map(|&(block, opens)| {
            let notes = BlockResults::of(self.run, block);
            Some(notes.repeats.iter().find(|one| one.0 == (level, opens))?.1.clone())
        });
        self.fuel.pay(runs.len());
        let repeats = Arc::new(match known.and_then(|known| known.revised(&runs)) {
            Some(found) => Duplicates { runs, found },
            None => {
                self.fuel.pay(runs.iter().map(|run| run.len()).sum());
                Duplicates::find(runs)
            }
        });
        for (block, opens) in ends {
            let kept = &mut BlockResults::of(self.run, block).repeats;
            kept.retain(|one| one.0 != (level, opens));
            kept.push(((level, opens), repeats.clone()));
        }
        repeats
    }

    /// Fails on the first of `items` whose digest is in `seen` or equals that of an earlier item.
    fn first_duplicate<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        items: Items<'_>,
        mut seen: HashSet<u64>,
    ) -> Verdict {
        let (mut few, mut count, mut verdict) = ([0; FEW_ITEMS], 0, Verdict::PASS);
        self.each(items, |this, _, item| {
            let Some(digest) = this.digest(item) else {
                verdict |= Verdict::UNCERTAIN;
                return true;
            };
            if few[..count].contains(&digest) || (!seen.is_empty() && seen.contains(&digest)) {
                verdict = this.fail::<FAIL_FAST>(id, item, Violation::Duplicate);
            } else if count < FEW_ITEMS {
                (few[count], count) = (digest, count + 1);
            } else {
                seen.insert(digest);
            }
            !verdict.fails()
        });
        verdict
    }

    pub(super) fn collect_digests(&mut self, items: Items<'_>) -> Aggregate {
        let (mut aggregate, mut digests) = (Aggregate::default(), Vec::new());
        self.each(items, |this, _, item| {
            match this.digest(item) {
                Some(digest) => digests.push(digest),
                None => aggregate.verdict |= Verdict::UNCERTAIN,
            }
            true
        });
        digests.sort_unstable();
        aggregate.extra().digests = vec![digests.into()];
        aggregate
    }
}
