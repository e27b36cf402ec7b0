//! The sink that summarises a block's tokens as a [`Block`], and finds the duplicate keys within
//! it.
//!
//! A container that opens and closes in the block is checked for duplicates and then forgotten. For
//! a container that also lies in other blocks, the summary keeps a [`ContainerPart`] with the item
//! count and the key hashes, so that it can later be searched and checked without parsing.

use std::sync::Arc;

use crate::json::syntax::{
    ErrorClass, Sink, State, SyntaxError, SyntaxErrorKind, string_content, string_end,
};
use crate::text::Span;
use crate::text::scan::next_string_stop;
use crate::values::{Block, ContainerPart, KeyHasher, Role, TokenSink};

/// How many errors of each class a block stores. A block with more is parsed again to report them.
pub const KEPT_ERRORS: usize = 32;
/// Up to this many keys, a linear search is cheaper than sorting them.
const FEW_KEYS: usize = 24;

/// The JSON-specific part of a [`Block`].
pub struct BlockSyntax {
    /// The parser's state at the start of the block.
    pub entry: State,
    /// The first few errors of each class. Keys that duplicate a key in another block are not
    /// included.
    pub errors: Vec<SyntaxError>,
    /// A bit for each class that has more errors than `errors` holds.
    pub cut_classes: u8,
}

impl BlockSyntax {
    pub fn of(block: &Block) -> &BlockSyntax {
        block.syntax.downcast_ref().expect("a JSON index holds only JSON blocks")
    }
}

/// An open container.
#[derive(Clone, Copy, Default)]
struct Frame {
    items: usize,
    /// Where its keys start in [`BlockBuilder::keys`].
    first_key: usize,
    /// A 64-bit filter of the key hashes so far. A key whose bit is not set cannot be a duplicate.
    seen: u64,
    may_repeat: bool,
}

pub struct BlockBuilder<'a> {
    window: &'a str,
    hasher: &'a KeyHasher,
    /// The open containers: the innermost one that began before this block, and then those that
    /// were opened in it. It is never empty.
    frames: Vec<Frame>,
    /// The keys of the open objects. Each is a hash in the high bits and an offset in the low 16
    /// bits, so they sort by hash and then by offset.
    keys: Vec<u64>,
    low: usize,
    /// The lowest nesting depth reached since the caller last set this field.
    pub recent_low: usize,
    /// The parts of the containers that were open at the start and have closed, innermost first.
    closed: Vec<ContainerPart>,
    /// The keys of the container parts so far, encoded as in `keys`.
    shared_keys: Vec<u64>,
    pub errors: Vec<SyntaxError>,
    counts: [usize; ErrorClass::ALL.len()],
    kept_errors: usize,
}

impl<'a> BlockBuilder<'a> {
    pub fn new(window: &'a str, depth: usize, hasher: &'a KeyHasher, kept_errors: usize) -> Self {
        let mut summary = BlockBuilder {
            window,
            hasher,
            frames: Vec::with_capacity(16),
            keys: Vec::with_capacity(64),
            low: depth,
            recent_low: depth,
            closed: Vec::new(),
            shared_keys: Vec::new(),
            errors: Vec::new(),
            counts: Default::default(),
            kept_errors,
        };
        summary.enter();
        summary
    }

    #[inline(always)]
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("there is always a frame")
    }

    #[inline(always)]
    fn enter(&mut self) {
        self.frames.push(Frame { first_key: self.keys.len(), ..Frame::default() });
    }

    /// The hash of the key at `span`, unless that is not a well-formed string.
    #[inline(always)]
    fn hash(&self, span: Span) -> Option<u32> {
        let bytes = self.window.as_bytes();
        let [b'"', inner @ .., b'"'] = bytes.get(span.clone())? else { return None };
        if next_string_stop(bytes, span.start + 1) + 1 == span.end {
            return self.hasher.hash(inner);
        }
        let is_well_formed = string_end(bytes, span.start) == (span.end, None);
        is_well_formed.then(|| self.hasher.hash(string_content(&self.window[span]).as_bytes()))?
    }

    #[inline(always)]
    fn key(&mut self, span: Span) {
        let (Ok(offset), Some(hash)) = (u16::try_from(span.start), self.hash(span)) else {
            return;
        };
        let bit = 1 << (hash & 63);
        let Some(frame) = self.frames.last_mut() else { return };
        if frame.seen & bit != 0 && !frame.may_repeat {
            let keys = &self.keys[frame.first_key..];
            frame.may_repeat =
                keys.len() > FEW_KEYS || keys.iter().any(|key| (key >> 16) as u32 == hash);
        }
        frame.seen |= bit;
        self.keys.push(u64::from(hash) << 16 | u64::from(offset));
    }

    /// Sorts the innermost container's keys, and reports and drops those that repeat.
    fn drop_repeats(&mut self) {
        let (window, first) = (self.window, self.frame().first_key);
        if self.keys.len() - first < 2 {
            return;
        }
        let written = |key: u64| {
            let start = usize::from(key as u16);
            start..string_end(window.as_bytes(), start).0
        };
        let content = |key: u64| string_content(&window[written(key)]);
        self.keys[first..].sort_unstable();
        let (mut kept, mut repeats) = (first, Vec::new());
        for at in first..self.keys.len() {
            let key = self.keys[at];
            let mut alike =
                self.keys[first..kept].iter().rev().take_while(|other| *other >> 16 == key >> 16);
            if alike.any(|&other| content(other) == content(key)) {
                repeats.push(key);
            } else {
                self.keys[kept] = key;
                kept += 1;
            }
        }
        self.keys.truncate(kept);
        for span in repeats.into_iter().map(written) {
            self.error(SyntaxError {
                kind: SyntaxErrorKind::DuplicateKey,
                start: span.start as isize,
                len: span.len(),
            });
        }
    }

    /// Ends the innermost container, which also lies in another block, and returns this block's
    /// part of it.
    fn share(&mut self) -> ContainerPart {
        self.drop_repeats();
        let Frame { items, first_key, .. } = *self.frame();
        let start = self.shared_keys.len() as u16;
        self.shared_keys.extend_from_slice(&self.keys[first_key..]);
        self.leave();
        if self.frames.is_empty() {
            self.enter();
        }
        // The number of keys fits in 16 bits, because their offsets do and each key takes at least
        // two bytes.
        ContainerPart { items: items as u32, keys: start..self.shared_keys.len() as u16 }
    }

    #[inline(always)]
    fn leave(&mut self) {
        let first_key = self.frames.pop().map_or(0, |frame| frame.first_key);
        self.keys.truncate(first_key);
    }

    pub fn finish(mut self, len: usize, entry: State) -> Block {
        let mut opened: Vec<_> = (1..self.frames.len()).map(|_| self.share()).collect();
        let through = self.share();
        self.closed.push(through);
        self.closed.reverse();
        opened.reverse();
        let is_cut = |class: &&ErrorClass| self.counts[**class as usize] > self.kept_errors;
        let cut_classes = ErrorClass::ALL.iter().filter(is_cut).map(|class| class.bit()).sum();
        Block {
            len,
            entry_depth: entry.depth(),
            skipped: None,
            low: self.low,
            entered: self.closed.into(),
            opened: opened.into(),
            hashes: self.shared_keys.iter().map(|key| (key >> 16) as u32).collect(),
            offsets: self.shared_keys.iter().map(|&key| key as u16).collect(),
            repeats: Box::default(),
            own_error_classes: self
                .errors
                .iter()
                .fold(0, |all, error| all | error.kind.class().bit()),
            syntax: Arc::new(BlockSyntax { entry, errors: self.errors, cut_classes }),
        }
    }
}

impl TokenSink for BlockBuilder<'_> {
    #[inline(always)]
    fn token(&mut self, role: Role, span: Span, depth: usize, starts_item: bool) {
        if starts_item {
            self.frame().items += 1;
        }
        match role {
            Role::Key => self.key(span),
            Role::Close => {
                self.recent_low = self.recent_low.min(depth);
                if depth < self.low {
                    self.low = depth;
                    let share = self.share();
                    self.closed.push(share);
                } else {
                    if self.frame().may_repeat {
                        self.drop_repeats();
                    }
                    self.leave();
                }
            }
            _ if role.opens() => self.enter(),
            _ => {}
        }
    }
}

impl Sink for BlockBuilder<'_> {
    fn error(&mut self, error: SyntaxError) {
        let count = &mut self.counts[error.kind.class() as usize];
        *count += 1;
        if *count <= self.kept_errors {
            self.errors.push(error);
        }
    }
}
