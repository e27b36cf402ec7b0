//! The index of a JSON document. Its size depends on the number of blocks, not of values.
//!
//! The text is cut into blocks of about 16 KiB. Each block records the parser's state at its start
//! and a summary of its contents, so a query parses only the blocks that it needs. After an edit,
//! parsing restarts just before the change, and stops at the first old block boundary that it
//! reaches in the state recorded there. The blocks from that boundary on are reused. After any
//! sequence of edits, the index gives the same answers as a fresh parse.

mod block_builder;
mod long_strings;
mod options;
mod parallel;
mod parse_cache;
mod scan;

use std::borrow::Cow;
use std::sync::Arc;

use self::block_builder::{BlockBuilder, BlockSyntax};
pub use self::options::BLOCK_BYTES;
use self::options::IndexOptions;
pub use self::parse_cache::ParseCache;
use self::scan::Scanner;
use super::syntax::{
    ErrorClass, ParseOptions, Parser, REACH, Sink, State, SyntaxError, SyntaxErrorKind,
    string_content, written_key,
};
use crate::limits::{Cancel, Cancelled};
use crate::text::{ChangeSet, Span, Splice, Text};
use crate::values::duplicate_keys::{self, Region};
use crate::values::{BlockIndex, BlockText, Blocks, Decode, KeyHasher, Tokens, ValueTapeBuilder};

/// How many consecutive old boundaries the parser may reach in a changed state before it starts to
/// take longer strides.
const MAX_MISSES: usize = 16;

#[derive(Clone)]
pub struct Index {
    pub blocks: Blocks,
    options: IndexOptions,
    cache: ParseCache,
}

/// The start of an old block that lies outside the changed text, where reparsing may stop.
#[derive(Clone, Copy)]
struct Boundary {
    block: usize,
    /// Its offset in the new text.
    offset: usize,
    /// How many splices lie before it.
    splices: usize,
}

impl Index {
    pub fn build(
        text: &Text,
        parsing: ParseOptions,
        block_bytes: usize,
        cache: ParseCache,
        cancel: &Cancel,
    ) -> Result<Index, Cancelled> {
        let block_bytes = block_bytes.clamp(1, BLOCK_BYTES);
        let options = IndexOptions { parsing, block_bytes, hasher: KeyHasher::default() };
        let all =
            parallel::blocks(&mut Scanner::new(&options, text, 0, State::default()), None, cancel)?;
        let region = Region { old: 0..0, new: 0..all.len() };
        let mut blocks = Blocks::default();
        blocks.splice(0..0, all);
        duplicate_keys::update(
            &Blocks::default(),
            &mut blocks,
            &[region],
            &|at| key_at(text, at),
            cancel,
        )?;
        Ok(Index { blocks, options, cache })
    }

    pub fn parsing(&self) -> ParseOptions {
        self.options.parsing
    }

    /// The parser's state at the start of a block.
    fn entry(&self, block: usize) -> &State {
        &BlockSyntax::of(self.blocks.get(block)).entry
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
            let mut scanner = Scanner::new(&self.options, text, start, self.entry(first).clone());
            scanner.valid_ranges = self.valid_ranges(first, splices);
            let (mut blocks, mut misses) = (Vec::new(), 0);
            settled = loop {
                // Skip a boundary that would leave a very small block. After many misses the edit
                // has probably changed the state for the rest of the text, so take ever longer
                // strides, which can be parsed in parallel.
                let stride = if misses < MAX_MISSES { 0 } else { 8 * (scanner.offset() - start) };
                let least = scanner.offset() + self.options.block_bytes.div_ceil(4) + stride;
                misses += 1;
                let goal = self.boundary(least, splices, settled.splices + 1);
                blocks.extend(parallel::blocks(
                    &mut scanner,
                    goal.map(|goal| goal.offset),
                    cancel,
                )?);
                let is_back = |goal: &Boundary| scanner.is_at(goal.offset, self.entry(goal.block));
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
        duplicate_keys::update(old, &mut index.blocks, &regions, &|at| key_at(text, at), cancel)?;
        Ok(index)
    }

    /// The parts of long strings that `splices` leave unchanged, and that are therefore still
    /// valid. Only the first few blocks from `first` on are looked at.
    fn valid_ranges(&self, first: usize, splices: &[Splice]) -> Vec<Span> {
        let mut stretches = Vec::new();
        for at in first..self.blocks.len().min(first + 3) {
            let Some(skipped) = &self.blocks.get(at).skipped else { continue };
            let [from, to] = [skipped.start, skipped.end].map(|it| self.blocks.start(at) + it);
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

    /// Whether the document has an error of this class.
    pub fn has(&self, class: ErrorClass) -> bool {
        self.blocks.with_errors(class.bit()).next().is_some()
    }

    /// The errors of one class, in order. Nesting that is too deep is reported only the first time.
    pub fn errors<'a>(
        &'a self,
        text: &'a Text,
        class: ErrorClass,
    ) -> impl Iterator<Item = (SyntaxErrorKind, Span)> + 'a {
        let mut was_too_deep = false;
        let is_reported = move |(problem, _): &(SyntaxErrorKind, Span)| {
            *problem != SyntaxErrorKind::TooDeep || !std::mem::replace(&mut was_too_deep, true)
        };
        let all = self.blocks.with_errors(class.bit()).flat_map(move |at| {
            let (block, start) = (self.blocks.get(at), self.blocks.start(at));
            let syntax = BlockSyntax::of(block);
            let is_cut = syntax.cut_classes & class.bit() != 0;
            let all = is_cut.then(|| self.cached(at, || self.all_errors(text, at)));
            let all = all.as_deref().unwrap_or(&syntax.errors).iter().copied();
            let mut errors = Vec::from_iter(all.filter(|error| error.kind.class() == class));
            if class == ErrorClass::DuplicateKey {
                errors.extend(block.repeated_keys().map(|offset| SyntaxError {
                    kind: SyntaxErrorKind::DuplicateKey,
                    start: offset as isize,
                    len: written_key(text, start + offset).len(),
                }));
            }
            errors.sort_by_key(|error| error.start);
            errors.into_iter().map(move |error| {
                let start = start.saturating_add_signed(error.start);
                (error.kind, start..start + error.len)
            })
        });
        all.filter(is_reported)
    }

    /// Parses a block again to get all of its errors, apart from duplicates of keys in other
    /// blocks.
    fn all_errors(&self, text: &Text, at: usize) -> Vec<SyntaxError> {
        let window = self.block_text(text, at);
        let builder =
            BlockBuilder::new(window.head(), self.entry(at).depth(), self.hasher(), usize::MAX);
        BlockSyntax::of(&self.replay(at, &window, builder).finish(0, State::default()))
            .errors
            .clone()
    }

    /// The result of `parse` for a block, from the cache if possible.
    fn cached<T: Send + Sync + 'static>(&self, at: usize, parse: impl FnOnce() -> T) -> Arc<T> {
        // Small files bypass the cache. The threads of a command each go through many of them, and
        // would only evict one another's entries.
        if self.blocks.len() == 1 {
            parse().into()
        } else {
            self.cache.get(self.blocks.id(at), parse)
        }
    }

    pub fn block_text(&self, text: &Text, at: usize) -> BlockText {
        BlockText::new(&self.blocks, text, at, REACH)
    }

    /// Parses a block again, for a sink that wants more than the block's summary has.
    pub fn replay<S: Sink>(&self, at: usize, window: &BlockText, mut sink: S) -> S {
        let block = self.blocks.get(at);
        if let Some(skipped) = &block.skipped {
            let start = (self.blocks.start(at), self.entry(at));
            long_strings::parse_around(&self.options, window.text(), start, skipped, &mut sink);
            return sink;
        }
        let mut parser = Parser::new(window.head(), self.entry(at).clone(), self.parsing(), sink);
        parser.run(if at + 1 == self.blocks.len() { usize::MAX } else { block.len });
        parser.sink
    }
}

impl BlockIndex for Index {
    fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    fn hasher(&self) -> &KeyHasher {
        &self.options.hasher
    }

    fn block_bytes(&self) -> usize {
        self.options.block_bytes
    }

    fn has_records(&self) -> bool {
        self.parsing().lines
    }

    fn decoder(&self) -> Decode {
        string_content
    }

    fn tokens(&self, text: &Text, at: usize) -> (BlockText, Arc<Tokens>) {
        let window = self.block_text(text, at);
        let parse = || self.replay(at, &window, Tokens::for_block(self.blocks.get(at).len));
        let tokens = self.cached(at, parse);
        (window, tokens)
    }

    fn values(&self, text: &Text, at: usize) -> (BlockText, ValueTapeBuilder) {
        let window = self.block_text(text, at);
        let values = self.replay(at, &window, ValueTapeBuilder::for_block(self.blocks.get(at).len));
        (window, values)
    }
}

/// The decoded key that starts at an offset.
fn key_at(text: &Text, start: usize) -> Cow<'_, str> {
    match written_key(text, start) {
        Cow::Borrowed(written) => string_content(written),
        Cow::Owned(written) => string_content(&written).into_owned().into(),
    }
}

/// Converts an offset in the text after these splices to an offset in the text before them.
fn to_old(offset: usize, splices: &[Splice]) -> usize {
    splices.iter().fold(offset, |at, s| at.wrapping_sub(s.inserted).wrapping_add(s.removed))
}

fn to_new(offset: usize, splices: &[Splice]) -> usize {
    splices.iter().fold(offset, |at, s| at.wrapping_sub(s.removed).wrapping_add(s.inserted))
}
