//! An index of a document whose size follows its blocks, not its values.
//!
//! The text is cut into blocks of about 16 KiB. Each records the parser's state at its start and a
//! summary of what it holds, so a query parses only the blocks that it needs, and an edit is parsed
//! only until the state is again what it was. After any edits, answers equal those of a fresh parse.

mod block;
mod keys;
mod pages;
mod parallel;
mod recent;
mod repeats;
mod scan;
mod summary;
mod window;

pub use block::Block;
pub use pages::Pages;
pub use recent::Recent;
pub use window::Window;

use std::sync::Arc;

use self::keys::KeyHasher;
use self::repeats::Region;
use self::scan::Scanner;
use super::syntax::{Class, Fault, Flaw, Parser, REACH, Rules, Sink, State};
use crate::limits::{Cancel, Cancelled};
use crate::text::{ChangeSet, Span, Splice, Text};

/// The usual size of a block.
pub const BLOCK_BYTES: usize = 16 * 1024;

/// How many boundaries in a row are tried for the state that they had before an edit.
const PATIENCE: usize = 16;

#[derive(Clone)]
pub struct Index {
    pub blocks: Pages,
    pub rules: Rules,
    block_bytes: usize,
    hasher: KeyHasher,
    recent: Recent,
}

/// A place where an old block starts and the new text has not changed.
#[derive(Clone, Copy)]
struct Boundary {
    block: usize,
    /// In the new text.
    offset: usize,
    /// How many splices lie before it.
    splices: usize,
}

impl Index {
    pub fn build(
        text: &Text,
        rules: Rules,
        (block_bytes, recent): (usize, Recent),
        cancel: &Cancel,
    ) -> Result<Index, Cancelled> {
        let block_bytes = block_bytes.clamp(1, BLOCK_BYTES);
        let mut index = Index {
            blocks: Pages::default(),
            rules,
            block_bytes,
            hasher: KeyHasher::default(),
            recent,
        };
        let mut scanner = Scanner::new(&index, text, 0, State::default());
        let blocks = parallel::blocks(&mut scanner, None, cancel)?;
        let region = Region { old: 0..0, new: 0..blocks.len() };
        index.blocks.splice(0..0, blocks);
        repeats::update(&Pages::default(), &mut index.blocks, &[region], text, cancel)?;
        Ok(index)
    }

    /// The index of `text`, which differs from this one's by `changes`.
    pub fn updated(
        &self,
        text: &Text,
        changes: &ChangeSet,
        cancel: &Cancel,
    ) -> Result<Index, Cancelled> {
        let (splices, old) = (changes.splices(), &self.blocks);
        let mut index = self.clone();
        let mut regions: Vec<Region> = Vec::new();
        let mut settled = Boundary { block: 0, offset: 0, splices: 0 };
        while let Some(splice) = splices.get(settled.splices).filter(|_| settled.block < old.len())
        {
            let before = &splices[..settled.splices];
            let first =
                old.index_at(to_old(splice.start, before).saturating_sub(REACH)).max(settled.block);
            let start = to_new(old.start(first), before);
            let mut scanner = Scanner::new(self, text, start, old.get(first).entry.clone());
            scanner.sound = self.sound_stretches(first, splices);
            let (mut blocks, mut misses) = (Vec::new(), 0);
            settled = loop {
                // A boundary that would leave a sliver of a block is passed over. So are ever more,
                // once the change looks like one to all that follows, so that threads can share them.
                let stride = if misses < PATIENCE { 0 } else { 8 * (scanner.offset() - start) };
                let least = scanner.offset() + self.block_bytes.div_ceil(4) + stride;
                misses += 1;
                let goal = self.boundary(least, splices, settled.splices + 1);
                blocks.extend(parallel::blocks(
                    &mut scanner,
                    goal.map(|goal| goal.offset),
                    cancel,
                )?);
                let is_back =
                    |goal: &Boundary| scanner.is_at(goal.offset, &old.get(goal.block).entry);
                if scanner.has_ended() {
                    break Boundary {
                        block: old.len(),
                        offset: text.len(),
                        splices: splices.len(),
                    };
                } else if let Some(goal) = goal.filter(is_back) {
                    break goal;
                }
            };
            let at = regions.last().map_or(first, |last| last.new.end + first - last.old.end);
            regions.push(Region { old: first..settled.block, new: at..at + blocks.len() });
            index.blocks.splice(at..at + settled.block - first, blocks);
        }
        repeats::update(old, &mut index.blocks, &regions, text, cancel)?;
        Ok(index)
    }

    /// What `splices` leave of the long strings in the blocks that a parse from `first` comes to first.
    fn sound_stretches(&self, first: usize, splices: &[Splice]) -> Vec<Span> {
        let mut stretches = Vec::new();
        for at in first..self.blocks.len().min(first + 3) {
            let Some(omission) = &self.blocks.get(at).omission else { continue };
            let [from, to] = [omission.start, omission.end].map(|it| self.blocks.start(at) + it);
            for passed in 0..=splices.len() {
                let before = &splices[..passed];
                let start = to_old(before.last().map_or(0, Splice::end), before).max(from);
                let end = splices.get(passed).map_or(to, |next| to_old(next.start, before).min(to));
                stretches.extend((start < end).then(|| to_new(start, before)..to_new(end, before)));
            }
        }
        stretches
    }

    /// The first boundary at or after `least` that has at least `passed` splices before it.
    fn boundary(&self, least: usize, splices: &[Splice], passed: usize) -> Option<Boundary> {
        (passed..=splices.len()).find_map(|passed| {
            let before = &splices[..passed];
            let least = to_old(least.max(before.last().map_or(0, Splice::end)), before);
            let block = self.blocks.index_at(least);
            let block = block + usize::from(self.blocks.start(block) < least);
            let offset = to_new(self.blocks.start(block), before);
            let is_clear = splices.get(passed).is_none_or(|next| offset <= next.start);
            (block < self.blocks.len() && is_clear).then_some(Boundary {
                block,
                offset,
                splices: passed,
            })
        })
    }

    /// Whether there is a fault of this class.
    pub fn has(&self, class: Class) -> bool {
        self.blocks.with_faults(class).next().is_some()
    }

    /// The faults of one class, in order. Of the places that nest too deeply, it gives the first.
    pub fn faults<'a>(
        &'a self,
        text: &'a Text,
        class: Class,
    ) -> impl Iterator<Item = (Flaw, Span)> + 'a {
        let mut was_too_deep = false;
        let is_news = move |(flaw, _): &(Flaw, Span)| {
            *flaw != Flaw::TooDeep || !std::mem::replace(&mut was_too_deep, true)
        };
        let all = self.blocks.with_faults(class).flat_map(move |at| {
            let (block, start) = (self.blocks.get(at), self.blocks.start(at));
            let is_cut = block.cut_classes & class.bit() != 0;
            let all = is_cut.then(|| self.recall(at, || scan::all_faults(self, text, at)));
            let all = all.as_deref().unwrap_or(&block.faults).iter().copied();
            let mut faults = Vec::from_iter(all.filter(|fault| fault.flaw.class() == class));
            if class == Class::DuplicateKey {
                let repeats =
                    block.repeats(0..block.offsets.len()).map(|at| usize::from(block.offsets[at]));
                faults.extend(repeats.map(|offset| Fault {
                    flaw: Flaw::DuplicateKey,
                    start: offset as isize,
                    len: keys::written_key(text, start + offset).len(),
                }));
            }
            faults.sort_by_key(|fault| fault.start);
            faults.into_iter().map(move |fault| {
                let start = start.saturating_add_signed(fault.start);
                (fault.flaw, start..start + fault.len)
            })
        });
        all.filter(is_news)
    }

    /// What `parse` makes of a block, unless it has lately done so.
    pub fn recall<T: Send + Sync + 'static>(&self, at: usize, parse: impl FnOnce() -> T) -> Arc<T> {
        // A command's threads each go through many small files, and would only crowd one another out.
        if self.blocks.len() == 1 {
            parse().into()
        } else {
            self.recent.get(self.blocks.mark(at), parse)
        }
    }

    /// Parses a block again, for a sink that wants more than the summary kept.
    pub fn replay<S: Sink>(&self, at: usize, window: &Window, mut sink: S) -> S {
        let block = self.blocks.get(at);
        if let Some(omission) = &block.omission {
            let start = (self.blocks.start(at), &block.entry);
            window::parse_around(self, window.text(), start, omission, &mut sink);
            return sink;
        }
        let mut parser = Parser::new(window.head(), block.entry.clone(), self.rules, sink);
        parser.run(if at + 1 == self.blocks.len() { usize::MAX } else { block.len });
        parser.sink
    }
}

/// An offset after these splices, as it was before them.
fn to_old(offset: usize, splices: &[Splice]) -> usize {
    splices.iter().fold(offset, |at, s| at.wrapping_sub(s.inserted).wrapping_add(s.removed))
}

fn to_new(offset: usize, splices: &[Splice]) -> usize {
    splices.iter().fold(offset, |at, s| at.wrapping_sub(s.removed).wrapping_add(s.inserted))
}
