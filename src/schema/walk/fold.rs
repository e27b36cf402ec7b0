//! Going through a container's items, whatever its size.
//!
//! A large container is taken a page and then a block at a time. Their tallies are kept in the
//! [`Ledger`], so after an edit only the block that changed and the blocks around it are gone through.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::ledger::{Key, Ledger};
use super::sheet::{Items, Sheet, Spot};
use super::unevaluated::Leftovers;
use super::verdict::Tally;
use super::{Mode, Verdict, Walker};
use crate::json::syntax::Type;
use crate::limits::STACK_BYTES;
use crate::schema::rules::{Arrays, Id, Objects};

/// After so many blocks with no kept tally, the rest of a container is likely to have none either.
const MISSES_BEFORE_THREADS: usize = 4;
/// The fewest blocks that are worth a thread, and how many it takes at a time.
const THREAD_BLOCKS: usize = 12;
const BATCH_BLOCKS: usize = 3;

/// What is done with each item.
#[derive(Clone, Copy)]
pub enum Job<'a, 'j> {
    Records,
    Members(Id, &'a Objects),
    Names(Id, &'a Objects),
    Items(Id, &'a Arrays),
    Leftovers(&'j Leftovers),
    Digest(Type),
    /// The digest of each item.
    Digests,
}

impl Job<'_, '_> {
    /// Past this many items, their places make no difference.
    fn horizon(self) -> usize {
        match self {
            Job::Items(_, arrays) => arrays.prefix.len(),
            Job::Leftovers(leftovers) => leftovers.prefix,
            Job::Records => 1,
            _ => 0,
        }
    }
}

/// A large container, or the root, that is being gone through.
struct Fold<'a, 'j> {
    job: Job<'a, 'j>,
    /// The job's name in the ledger.
    task: u64,
    level: usize,
    blocks: Range<usize>,
    misses: AtomicUsize,
}

impl<'a> Walker<'a> {
    /// Visits items, as their first node and their value, until `visit` says no. It counts them.
    #[inline]
    pub(super) fn each(
        &mut self,
        Items { sheet, nodes }: Items<'_>,
        mut visit: impl FnMut(&mut Self, Spot<'_>, Spot<'_>) -> bool,
    ) -> usize {
        let (mut at, mut count, mut later) = (nodes.start, 0, None);
        while at < nodes.end && self.pay(Spot { sheet, at }.steps()) {
            let first = Spot { sheet, at };
            let mut value = Spot { sheet, at: at + usize::from(first.node().is_key) };
            if let Some(node) = sheet.nodes.get(value.at) {
                at = node.next as usize;
            } else {
                let Some(sheet) = self.next_with_nodes(sheet) else { break };
                (value, at) = (Spot { sheet: later.insert(sheet), at: 0 }, usize::MAX);
            }
            if value.is_large() {
                self.reach = self.reach.max(self.last_block(value));
            }
            count += 1;
            if !visit(self, first, value) {
                break;
            }
        }
        count
    }

    #[cold]
    fn next_with_nodes(&mut self, sheet: &Sheet) -> Option<std::rc::Rc<Sheet>> {
        let later = sheet.block + 1..self.run.index.blocks.len();
        later.map(|block| self.sheet(block)).find(|sheet| !sheet.nodes.is_empty())
    }

    /// Does a job on some items, the first of which has the place `index`.
    #[inline]
    fn tally<const QUICK: bool>(
        &mut self,
        job: Job<'a, '_>,
        items: Items<'_>,
        index: usize,
    ) -> Tally {
        match job {
            Job::Records => self.tally_records::<QUICK>(items, index),
            Job::Members(id, objects) => self.tally_members::<QUICK>(id, objects, items),
            Job::Names(_, objects) => self.tally_names(objects, items),
            Job::Items(id, arrays) => self.tally_items::<QUICK>(id, arrays, items, index),
            Job::Leftovers(leftovers) => self.tally_leftovers::<QUICK>(leftovers, items, index),
            Job::Digest(kind) => self.tally_digest(kind, items),
            Job::Digests => self.tally_digests(items),
        }
    }

    /// Does a job on all of a container's items.
    #[inline]
    pub(super) fn fold<const QUICK: bool>(&mut self, job: Job<'a, '_>, spot: Spot<'_>) -> Tally {
        if let Some(unfinished) = self.draft {
            self.sample::<QUICK>(job, spot, unfinished.cursor)
        } else if spot.is_large() {
            self.fold_large::<QUICK>(job, spot)
        } else {
            self.tally::<QUICK>(job, spot.items(), 0)
        }
    }

    pub(super) fn fold_roots(&mut self, job: Job<'a, '_>) {
        let fold = self.begin(job, 0, 0..self.run.index.blocks.len());
        self.stretch::<false>(&fold, fold.blocks.clone(), true, 0);
    }

    #[inline(never)]
    fn fold_large<const QUICK: bool>(&mut self, job: Job<'a, '_>, spot: Spot<'_>) -> Tally {
        let fold = self.begin(job, spot.level(), spot.sheet.block..self.last_block(spot) + 1);
        self.stretch::<QUICK>(&fold, fold.blocks.clone(), true, 0)
    }

    fn begin<'j>(&mut self, job: Job<'a, 'j>, level: usize, blocks: Range<usize>) -> Fold<'a, 'j> {
        let (hasher, kind) = (&self.set.hasher, std::mem::discriminant(&job));
        let task = match job {
            Job::Members(id, _) | Job::Names(id, _) | Job::Items(id, _) => {
                hasher.hash_one((kind, id))
            }
            Job::Leftovers(leftovers) => hasher.hash_one((kind, leftovers)),
            Job::Records | Job::Digest(_) | Job::Digests => hasher.hash_one(kind),
        };
        Fold { job, task, level, blocks, misses: AtomicUsize::new(0) }
    }

    fn join(&self, job: Job<'a, '_>, tally: &mut Tally, later: &Tally) {
        let word = match job {
            Job::Digest(kind) => self.set.join(kind, tally.word, later.word, later.count),
            _ => tally.word | later.word,
        };
        tally.add(later, word);
    }

    /// The tally of the items that start in `blocks`, taken in pages or else in single blocks.
    fn stretch<const QUICK: bool>(
        &mut self,
        fold: &Fold<'a, '_>,
        mut blocks: Range<usize>,
        in_pages: bool,
        index: usize,
    ) -> Tally {
        let (pages, mut tally) = (&self.run.index.blocks, Tally::default());
        while let Some((first, _)) = pages.reaching(blocks.clone(), fold.level).next() {
            blocks.start = if in_pages { pages.page_end(first).min(blocks.end) } else { first + 1 };
            let (part, index) =
                (first..blocks.start, (index + tally.count).min(fold.job.horizon()));
            // Where there is nothing to report, the quick tally is the whole of it.
            let is_reporting = !QUICK && self.mode != Mode::Score;
            let quick = is_reporting.then(|| self.part::<true>(fold, part.clone(), index));
            let later = match quick.filter(|quick| !self.is_worth_a_look(quick.verdict)) {
                Some(quick) => quick,
                None if is_reporting && part.len() > 1 => {
                    self.stretch::<false>(fold, part, false, index)
                }
                None => self.part::<QUICK>(fold, part, index),
            };
            self.join(fold.job, &mut tally, &later);
            if !self.pay(4) || self.is_settled::<QUICK>(tally.verdict) {
                break;
            }
        }
        tally
    }

    /// The tally of the items that start in a block or a page, from the ledger if it is there.
    fn part<const QUICK: bool>(
        &mut self,
        fold: &Fold<'a, '_>,
        blocks: Range<usize>,
        index: usize,
    ) -> Tally {
        let (first, mode) = (blocks.start, self.mode::<QUICK>());
        let opens = first == fold.blocks.start && fold.level > 0;
        let key = Key {
            task: fold.task,
            level: fold.level,
            opens,
            mode,
            is_page: blocks.len() > 1,
            index,
        };
        let ledger = Ledger::at(self.run, blocks.clone(), key);
        if let Some((tally, found, last)) = ledger.get() {
            self.reach = self.reach.max(last);
            found.into_iter().for_each(|finding| self.add(finding));
            return tally;
        }
        let (found, gaps) = (self.found.len(), self.gaps);
        let reach = std::mem::replace(&mut self.reach, blocks.end - 1);
        let tally = if key.is_page {
            self.stretch::<QUICK>(fold, blocks, false, index)
        } else {
            let is_cold = matches!(mode, Mode::Quick | Mode::Score)
                && index == fold.job.horizon()
                && fold.misses.fetch_add(1, Relaxed) == MISSES_BEFORE_THREADS;
            if is_cold && self.may_spawn {
                self.fill::<QUICK>(fold, first + 1);
                self.reach = first;
            }
            // What is kept must be whole, whatever else has been reported in this run.
            let (sheet, reported) = (self.sheet(first), std::mem::take(&mut self.reported));
            let tally = self.tally::<QUICK>(fold.job, sheet.share(fold.level, opens), index);
            self.reported = reported;
            tally
        };
        if self.halt.is_none() && self.gaps == gaps {
            ledger.put(&tally, &self.found[found..], self.reach);
        }
        self.reach = self.reach.max(reach);
        tally
    }

    /// Fills the ledger for a container's blocks from `first` on, using every core.
    #[inline(never)]
    fn fill<const QUICK: bool>(&mut self, fold: &Fold<'a, '_>, first: usize) {
        let blocks = self.run.index.blocks.reaching(first..fold.blocks.end, fold.level);
        let blocks: Vec<usize> = blocks.map(|(at, _)| at).collect();
        let threads = crate::limits::threads_for(blocks.len() / THREAD_BLOCKS);
        if threads < 2 {
            return;
        }
        let (run, taken) = (self.run, AtomicUsize::new(0));
        let work = |mut walker: Walker<'a>| {
            // Nothing that met a gap is kept, so from the first on the work would be done twice.
            while let Some(batch) = blocks.chunks(BATCH_BLOCKS).nth(taken.fetch_add(1, Relaxed))
                && walker.halt.is_none()
                && walker.gaps == 0
            {
                for &block in batch {
                    walker.part::<QUICK>(fold, block..block + 1, fold.job.horizon());
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // The blocks that a thread which could not start would have taken go to the others.
                let thread =
                    std::thread::Builder::new().name("checker".into()).stack_size(STACK_BYTES);
                drop(thread.spawn_scoped(scope, || work(Walker::new(run))));
            }
            work(Walker { stack: self.stack, ..Walker::new(run) });
        });
    }

    /// The tally of the items that start near the cursor, near the container's start, or near an
    /// object's end, since the key that tells branches apart mostly comes first or last.
    ///
    /// Nearness is measured in bytes. Where blocks end depends on past edits, and must not show.
    #[inline(never)]
    fn sample<const QUICK: bool>(
        &mut self,
        job: Job<'a, '_>,
        spot: Spot<'_>,
        cursor: usize,
    ) -> Tally {
        const NEAR_BYTES: usize = 16 * 1024;
        let span = self.span(spot);
        let end = Some(span.end).filter(|_| spot.kind() == Type::Object);
        let cursor = Some(cursor).filter(|cursor| span.contains(cursor));
        let (mut tally, mut covered) = (Tally::default(), span.start);
        for centre in [Some(span.start), cursor, end].into_iter().flatten() {
            let near = centre.saturating_sub(NEAR_BYTES).max(covered)..centre + NEAR_BYTES;
            if covered > span.end {
                break;
            } else if near.start > covered {
                tally.verdict |= Verdict::DOUBT;
                // Past a gap the items' places are not known.
                if tally.count < job.horizon() {
                    break;
                }
            }
            covered = near.end;
            self.tally_range::<QUICK>(job, spot, near, &mut tally);
        }
        tally.verdict |= if covered <= span.end { Verdict::DOUBT } else { Verdict::PASS };
        tally
    }

    /// Adds the items of a container that start in a range of the document.
    fn tally_range<const QUICK: bool>(
        &mut self,
        job: Job<'a, '_>,
        spot: Spot<'_>,
        range: Range<usize>,
        tally: &mut Tally,
    ) {
        let mut add = |this: &mut Self, items: Items<'_>| {
            if !this.is_settled::<QUICK>(tally.verdict) {
                let later = this.tally::<QUICK>(job, items.starting_in(&range), tally.count);
                this.join(job, tally, &later);
            }
        };
        add(self, spot.items());
        if spot.is_large() {
            let blocks = &self.run.index.blocks;
            // A token that a repair supplied is empty, and may lie at the very end of its block.
            let first = blocks.index_at(range.start.saturating_sub(1)).max(spot.sheet.block + 1);
            let end = blocks.index_at(range.end).min(self.last_block(spot)) + 1;
            for (block, _) in blocks.reaching(first.min(end)..end, spot.level()) {
                let sheet = self.sheet(block);
                add(self, sheet.share(spot.level(), false));
            }
        }
    }
}
