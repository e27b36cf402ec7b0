//! Iterating over the items of a container of any size.
//!
//! A small container lies in one block, and is read from that block's tape. A large container spans
//! several blocks. It is processed one page (a group of consecutive blocks) at a time, and each
//! page one block at a time. The aggregate of each page and block is stored in the [`ResultCache`],
//! so after an edit only the changed block and the blocks around it are evaluated again.
//!
//! After several cache misses in one container, the cache for its remaining blocks is filled in
//! parallel. The sequential pass then continues and finds those results, so findings stay in order.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::evaluator::{Evaluator, Items, NodeRef, ValueTape};
use super::outcome::{Aggregate, Mode};
use super::result_cache::{CacheKey, ResultCache};
use super::task::ItemTask;
use crate::limits::parallel;

/// After this many cache misses, the rest of a container is probably not cached either, so it is
/// evaluated in parallel.
const MISSES_BEFORE_THREADS: usize = 4;
/// The minimum number of blocks for each thread.
const THREAD_BLOCKS: usize = 12;
/// How many blocks a thread takes at a time.
const BATCH_BLOCKS: usize = 3;

/// A large container, or the document's top level, that is being iterated over.
struct LargeContainer<'a, 'j> {
    task: ItemTask<'a, 'j>,
    /// A hash that identifies the task in the cache.
    name: u64,
    level: usize,
    blocks: Range<usize>,
    misses: AtomicUsize,
}

impl<'a> Evaluator<'a> {
    /// Calls `visit` with each item's first node (its key, if it has one) and its value, until
    /// `visit` returns false. Returns the number of items visited.
    #[inline]
    pub(super) fn each(
        &mut self,
        Items { tape, entries }: Items<'_>,
        mut visit: impl FnMut(&mut Self, NodeRef<'_>, NodeRef<'_>) -> bool,
    ) -> usize {
        let (mut at, mut count, mut later) = (entries.start, 0, None);
        while at < entries.end && self.fuel.pay(NodeRef { tape, at }.steps()) {
            let first = NodeRef { tape, at };
            let mut value = NodeRef { tape, at: at + usize::from(first.entry().is_key) };
            if let Some(entry) = tape.entries.get(value.at) {
                at = entry.next as usize;
            } else {
                let Some(tape) = self.next_with_entries(tape) else { break };
                (value, at) = (NodeRef { tape: later.insert(tape), at: 0 }, usize::MAX);
            }
            if value.is_large() {
                self.reader.last_block_read =
                    self.reader.last_block_read.max(self.last_block(value));
            }
            count += 1;
            if !visit(self, first, value) {
                break;
            }
        }
        count
    }

    #[cold]
    fn next_with_entries(&mut self, tape: &ValueTape) -> Option<std::rc::Rc<ValueTape>> {
        let later = tape.block + 1..self.run.blocks.len();
        later.map(|block| self.tape(block)).find(|tape| !tape.entries.is_empty())
    }

    /// Runs a task on a range of items. `index` is the index of the first of them in its container.
    #[inline]
    pub(super) fn visit_some<const FAIL_FAST: bool>(
        &mut self,
        task: ItemTask<'a, '_>,
        items: Items<'_>,
        index: usize,
    ) -> Aggregate {
        match task {
            ItemTask::Records => self.visit_records::<FAIL_FAST>(items, index),
            ItemTask::Members(id, objects) => self.visit_members::<FAIL_FAST>(id, objects, items),
            ItemTask::Names(_, objects) => self.visit_names(objects, items),
            ItemTask::Items(id, arrays) => self.visit_items::<FAIL_FAST>(id, arrays, items, index),
            ItemTask::Unevaluated(unevaluated) => {
                self.visit_unevaluated::<FAIL_FAST>(unevaluated, items, index)
            }
            ItemTask::Digest(kind) => self.digest_items(kind, items),
            ItemTask::Digests => self.collect_digests(items),
        }
    }

    /// Runs a task on all of a container's items, or on a sample of them if there is a cursor.
    #[inline]
    pub(super) fn visit<const FAIL_FAST: bool>(
        &mut self,
        task: ItemTask<'a, '_>,
        node: NodeRef<'_>,
    ) -> Aggregate {
        if let Some(cursor) = self.editing.cursor {
            self.sample::<FAIL_FAST>(task, node, cursor)
        } else if node.is_large() {
            self.visit_large::<FAIL_FAST>(task, node)
        } else {
            self.visit_some::<FAIL_FAST>(task, node.items(), 0)
        }
    }

    pub(super) fn visit_roots(&mut self, task: ItemTask<'a, '_>) {
        let container = self.begin(task, 0, 0..self.run.blocks.len());
        self.visit_blocks::<false>(&container, container.blocks.clone(), true, 0);
    }

    #[inline(never)]
    fn visit_large<const FAIL_FAST: bool>(
        &mut self,
        task: ItemTask<'a, '_>,
        node: NodeRef<'_>,
    ) -> Aggregate {
        let container = self.begin(task, node.level(), node.tape.block..self.last_block(node) + 1);
        self.visit_blocks::<FAIL_FAST>(&container, container.blocks.clone(), true, 0)
    }

    fn begin<'j>(
        &mut self,
        task: ItemTask<'a, 'j>,
        level: usize,
        blocks: Range<usize>,
    ) -> LargeContainer<'a, 'j> {
        let (hasher, kind) = (&self.set.hasher, std::mem::discriminant(&task));
        let name = match task {
            ItemTask::Members(id, _) | ItemTask::Names(id, _) | ItemTask::Items(id, _) => {
                hasher.hash_one((kind, id))
            }
            ItemTask::Unevaluated(unevaluated) => hasher.hash_one((kind, unevaluated)),
            ItemTask::Records | ItemTask::Digest(_) | ItemTask::Digests => hasher.hash_one(kind),
        };
        LargeContainer { task, name, level, blocks, misses: AtomicUsize::new(0) }
    }

    pub(super) fn join(
        &self,
        task: ItemTask<'a, '_>,
        aggregate: &mut Aggregate,
        later: &Aggregate,
    ) {
        let bits = match task {
            ItemTask::Digest(kind) => self.set.join(kind, aggregate.bits, later.bits, later.count),
            _ => aggregate.bits | later.bits,
        };
        aggregate.add(later, bits);
    }

    /// Computes the aggregate of the items that start in `blocks`. It advances by pages if
    /// `in_pages` is set, and otherwise by single blocks.
    fn visit_blocks<const FAIL_FAST: bool>(
        &mut self,
        container: &LargeContainer<'a, '_>,
        mut blocks: Range<usize>,
        in_pages: bool,
        index: usize,
    ) -> Aggregate {
        let (pages, mut aggregate) = (&self.run.blocks, Aggregate::default());
        while let Some((first, _)) = pages.reaching(blocks.clone(), container.level).next() {
            blocks.start = if in_pages { pages.page_end(first).min(blocks.end) } else { first + 1 };
            let (part, index) = (
                first..blocks.start,
                (index + aggregate.count).min(container.task.positional_items()),
            );
            // Try fail-fast first. If that shows nothing to report, its aggregate is complete.
            let is_reporting = !FAIL_FAST && self.mode != Mode::Score;
            let quick = is_reporting.then(|| self.part::<true>(container, part.clone(), index));
            let later = match quick.filter(|quick| !self.needs_full_evaluation(quick.outcome)) {
                Some(quick) => quick,
                None if is_reporting && part.len() > 1 => {
                    self.visit_blocks::<false>(container, part, false, index)
                }
                None => self.part::<FAIL_FAST>(container, part, index),
            };
            self.join(container.task, &mut aggregate, &later);
            if !self.fuel.pay(4) || self.is_settled::<FAIL_FAST>(aggregate.outcome) {
                break;
            }
        }
        aggregate
    }

    /// Returns the aggregate of the items that start in one block or page, from the cache if
    /// possible.
    fn part<const FAIL_FAST: bool>(
        &mut self,
        container: &LargeContainer<'a, '_>,
        blocks: Range<usize>,
        index: usize,
    ) -> Aggregate {
        let (first, mode) = (blocks.start, self.mode::<FAIL_FAST>());
        let opens = first == container.blocks.start && container.level > 0;
        let key = CacheKey {
            task: container.name,
            level: container.level,
            opens,
            mode,
            is_page: blocks.len() > 1,
            index,
        };
        let cache = ResultCache::at(self.run, blocks.clone(), key);
        if let Some((aggregate, found, last)) = cache.get() {
            self.reader.last_block_read = self.reader.last_block_read.max(last);
            found.into_iter().for_each(|finding| self.add(finding));
            return aggregate;
        }
        let (found, gaps) = (self.report.found.len(), self.skipped.count);
        let last_block_read = std::mem::replace(&mut self.reader.last_block_read, blocks.end - 1);
        let aggregate = if key.is_page {
            self.visit_blocks::<FAIL_FAST>(container, blocks, false, index)
        } else {
            let is_cold = matches!(mode, Mode::FailFast | Mode::Score)
                && index == container.task.positional_items()
                && container.misses.fetch_add(1, Relaxed) == MISSES_BEFORE_THREADS;
            if is_cold && self.reader.may_split {
                self.fill::<FAIL_FAST>(container, first + 1);
                self.reader.last_block_read = first;
            }
            // A cache entry must hold all of the block's findings, even those that this run has
            // already reported, so start with an empty `reported` set.
            let (tape, reported) = (self.tape(first), std::mem::take(&mut self.report.reported));
            let aggregate = self.visit_some::<FAIL_FAST>(
                container.task,
                tape.share(container.level, opens),
                index,
            );
            self.report.reported = reported;
            aggregate
        };
        if self.fuel.halt.is_none() && self.skipped.count == gaps {
            cache.put(&aggregate, &self.report.found[found..], self.reader.last_block_read);
        }
        self.reader.last_block_read = self.reader.last_block_read.max(last_block_read);
        aggregate
    }

    /// Fills the cache for a container's blocks from `first` onwards, in parallel.
    #[inline(never)]
    fn fill<const FAIL_FAST: bool>(&mut self, container: &LargeContainer<'a, '_>, first: usize) {
        let blocks = self.run.blocks.reaching(first..container.blocks.end, container.level);
        let blocks: Vec<usize> = blocks.map(|(at, _)| at).collect();
        let threads = parallel::threads_for(blocks.len() / THREAD_BLOCKS);
        if threads < 2 {
            return;
        }
        let (run, taken) = (self.run, AtomicUsize::new(0));
        let work = |mut evaluator: Evaluator<'a>| {
            // Stop at the first skipped value. Results that depend on one are not cached, so the
            // sequential pass would have to repeat the work.
            while let Some(batch) = blocks.chunks(BATCH_BLOCKS).nth(taken.fetch_add(1, Relaxed))
                && evaluator.fuel.halt.is_none()
                && evaluator.skipped.count == 0
            {
                for &block in batch {
                    evaluator.part::<FAIL_FAST>(
                        container,
                        block..block + 1,
                        container.task.positional_items(),
                    );
                }
            }
        };
        let (caller, stack) = (std::thread::current().id(), self.fuel.stack);
        let set = self.set;
        parallel::map(vec![(); threads], |()| {
            let mut evaluator = Evaluator { set, ..Evaluator::new(run) };
            if std::thread::current().id() == caller {
                evaluator.fuel.stack = stack;
            }
            work(evaluator);
        });
    }
}
