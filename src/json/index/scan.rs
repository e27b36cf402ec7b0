//! Cutting text into blocks.

use super::summary::{KEPT_FAULTS, Summary};
use super::{Block, Index, Window, window};
use crate::json::syntax::{Fault, Parser, REACH, State};
use crate::text::{Span, Text};

/// Parses block after block from some place in a text.
#[derive(Clone)]
pub struct Scanner<'a> {
    pub index: &'a Index,
    pub text: &'a Text,
    offset: usize,
    state: State,
    has_ended: bool,
    /// A copy of the text from `offset`, in one piece.
    window: String,
    /// Stretches that are known to be the flawless content of some string.
    pub sound: Vec<Span>,
}

impl<'a> Scanner<'a> {
    pub fn new(index: &'a Index, text: &'a Text, offset: usize, state: State) -> Self {
        Scanner {
            index,
            text,
            offset,
            state,
            has_ended: false,
            window: String::new(),
            sound: Vec::new(),
        }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn is_at(&self, offset: usize, state: &State) -> bool {
        self.offset == offset && self.state == *state
    }

    /// The next block. It ends at `goal` if that is near, and else between items of a large container.
    pub fn block(&mut self, goal: Option<usize>) -> Block {
        let size = self.index.block_bytes;
        let goal = goal.map(|goal| goal - self.offset).filter(|&len| len <= 2 * size);
        let mut wanted = goal.unwrap_or(size + size / 4) + 2 * REACH;
        let mut may_omit = true;
        loop {
            let (from, to) = (self.offset + self.window.len(), self.offset.saturating_add(wanted));
            self.window.extend(self.text.chunks(from..to.max(from)));
            let sees_the_end = self.offset + self.window.len() == self.text.len();

            let summary =
                Summary::new(&self.window, self.state.depth(), &self.index.hasher, KEPT_FAULTS);
            let mut parser =
                Parser::new(&self.window, self.state.clone(), self.index.rules, summary);
            match goal {
                Some(len) => parser.run(len),
                None => run_to_a_good_end(&mut parser, size),
            }
            let len = parser.offset();
            if sees_the_end || len + REACH <= self.window.len() {
                self.has_ended = parser.has_ended();
                let (state, summary) = parser.stop();
                let block = summary.finish(len, std::mem::replace(&mut self.state, state));
                self.offset += len;
                self.window.drain(..len);
                return block;
            }
            // A token runs past the window, so what the parser made of it may be wrong.
            let is_long = |fault: &&Fault| {
                fault.len > window::piece_bytes(self.index)
                    && fault.start as usize + fault.len == self.window.len()
                    && self.window.as_bytes()[fault.start as usize] == b'"'
            };
            if let Some(quote) =
                parser.sink.faults.last().filter(is_long).map(|it| it.start as usize)
                && std::mem::take(&mut may_omit)
                && let Some(block) = self.block_with_long_string(quote)
            {
                return block;
            }
            wanted = wanted.max(self.window.len()).saturating_mul(2);
        }
    }

    /// The next block, if the string at `quote` in the window is a value whose middle can be left out.
    fn block_with_long_string(&mut self, quote: usize) -> Option<Block> {
        let (index, start) = (self.index, self.offset);
        let omission = window::omission(index, self.text, start + quote, &self.sound)?;
        let omission = omission.start - start..omission.end - start;
        let mut summary =
            Summary::new(&self.window, self.state.depth(), &index.hasher, KEPT_FAULTS);
        let (len, state) =
            window::parse_around(index, self.text, (start, &self.state), &omission, &mut summary)
                .filter(|(_, state)| !state.is_after_key())?;
        let block = summary.finish(len, std::mem::replace(&mut self.state, state));
        self.offset += len;
        self.window.clear();
        Some(Block { omission: Some(omission), ..block })
    }
}

/// Parses `size` bytes, and then on to the end of the record that is under way, unless that is far.
fn run_to_a_good_end(parser: &mut Parser<'_, Summary<'_>>, size: usize) {
    parser.run(size / 2);
    parser.sink.recent_low = parser.depth();
    parser.run(size);
    let low = parser.sink.recent_low;
    let is_good = |parser: &Parser<'_, _>| parser.depth() <= low && parser.is_between_items();
    while !(parser.has_ended() || is_good(parser) || parser.offset() >= size + size / 2) {
        parser.run(parser.offset() + 1);
    }
}

/// All the faults that a block's own text shows.
pub fn all_faults(index: &Index, text: &Text, block: usize) -> Vec<Fault> {
    let (window, entry) = (Window::new(index, text, block), &index.blocks.get(block).entry);
    let summary = Summary::new(window.head(), entry.depth(), &index.hasher, usize::MAX);
    index.replay(block, &window, summary).finish(0, entry.clone()).faults
}
