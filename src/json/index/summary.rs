//! The sink that boils a block's tokens down to a [`Block`], and finds the keys repeated within it.

use super::block::{Block, Share};
use super::keys::KeyHasher;
use crate::json::syntax::{Class, Fault, Flaw, Role, Sink, State, string_content, string_end};
use crate::text::Span;

/// The faults of each class that a block keeps. One with more is parsed again to report them.
pub const KEPT_FAULTS: usize = 32;
/// Up to this many keys, a look through them is cheaper than sorting them.
const FEW_KEYS: usize = 24;

/// An open container.
#[derive(Clone, Copy, Default)]
struct Frame {
    items: usize,
    /// Where its keys start in [`Summary::keys`].
    first_key: usize,
    /// A bit for each key's hash, which shows most keys to be new at once.
    seen: u64,
    may_repeat: bool,
}

pub struct Summary<'a> {
    window: &'a str,
    hasher: &'a KeyHasher,
    /// The containers that opened here, after the one that they are in. It is never empty.
    frames: Vec<Frame>,
    /// The open objects' keys: a hash above an offset, so that they sort by both.
    keys: Vec<u64>,
    low: usize,
    /// The same as `low`, since the caller last set it.
    pub recent_low: usize,
    /// The shares of containers that were open at the start and have closed, innermost first.
    closed: Vec<Share>,
    /// The keys of the shares so far, in the form of `keys`.
    shared_keys: Vec<u64>,
    pub faults: Vec<Fault>,
    counts: [usize; Class::ALL.len()],
    kept_faults: usize,
}

impl<'a> Summary<'a> {
    pub fn new(window: &'a str, depth: usize, hasher: &'a KeyHasher, kept_faults: usize) -> Self {
        let mut summary = Summary {
            window,
            hasher,
            frames: Vec::with_capacity(16),
            keys: Vec::with_capacity(64),
            low: depth,
            recent_low: depth,
            closed: Vec::new(),
            shared_keys: Vec::new(),
            faults: Vec::new(),
            counts: Default::default(),
            kept_faults,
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

    #[inline(always)]
    fn key(&mut self, span: Span) {
        let (Ok(offset), Some(hash)) =
            (u16::try_from(span.start), self.hasher.hash(self.window, span))
        else {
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
            self.fault(Fault {
                flaw: Flaw::DuplicateKey,
                start: span.start as isize,
                len: span.len(),
            });
        }
    }

    /// Ends the innermost container as one that lies partly in another block.
    fn share(&mut self) -> Share {
        self.drop_repeats();
        let Frame { items, first_key, .. } = *self.frame();
        let start = self.shared_keys.len() as u16;
        self.shared_keys.extend_from_slice(&self.keys[first_key..]);
        self.leave();
        if self.frames.is_empty() {
            self.enter();
        }
        // A key takes two bytes or more, and its offset fits in sixteen bits.
        Share { items: items as u32, keys: start..self.shared_keys.len() as u16 }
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
        let is_cut = |class: &&Class| self.counts[**class as usize] > self.kept_faults;
        let cut_classes = Class::ALL.iter().filter(is_cut).map(|class| class.bit()).sum();
        Block {
            len,
            entry,
            omission: None,
            low: self.low,
            entered: self.closed.into(),
            opened: opened.into(),
            hashes: self.shared_keys.iter().map(|key| (key >> 16) as u32).collect(),
            offsets: self.shared_keys.iter().map(|&key| key as u16).collect(),
            repeats: Box::default(),
            faults: self.faults,
            cut_classes,
        }
    }
}

impl Sink for Summary<'_> {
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

    fn fault(&mut self, fault: Fault) {
        let count = &mut self.counts[fault.flaw.class() as usize];
        *count += 1;
        if *count <= self.kept_faults {
            self.faults.push(fault);
        }
    }
}
