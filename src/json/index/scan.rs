//! Cuts text into blocks.
//!
//! The scanner copies a window of the text and parses one block from it. The result counts only if
//! the window also holds all of the parser's lookahead. If it does not, the window is doubled and
//! the block is parsed again, unless the cause is a long string whose middle can be skipped.

use super::block_builder::{BlockBuilder, KEPT_ERRORS};
use super::long_strings;
use super::options::IndexOptions;
use crate::json::syntax::{Parser, REACH, State, SyntaxError};
use crate::text::{Span, Text};
use crate::values::Block;

/// Parses block after block from some place in a text.
#[derive(Clone)]
pub struct Scanner<'a> {
    pub options: &'a IndexOptions,
    pub text: &'a Text,
    offset: usize,
    state: State,
    has_ended: bool,
    /// A copy of the text from `offset`, in one piece.
    window: String,
    /// Ranges that are known to be valid string content, and so need not be checked again.
    pub valid_ranges: Vec<Span>,
}

impl<'a> Scanner<'a> {
    pub fn new(options: &'a IndexOptions, text: &'a Text, offset: usize, state: State) -> Self {
        Scanner {
            options,
            text,
            offset,
            state,
            has_ended: false,
            window: String::new(),
            valid_ranges: Vec::new(),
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
        let size = self.options.block_bytes;
        let goal = goal.map(|goal| goal - self.offset).filter(|&len| len <= 2 * size);
        let mut wanted = goal.unwrap_or(size + size / 4) + 2 * REACH;
        let mut may_omit = true;
        loop {
            let (from, to) = (self.offset + self.window.len(), self.offset.saturating_add(wanted));
            self.window.extend(self.text.chunks(from..to.max(from)));
            let sees_the_end = self.offset + self.window.len() == self.text.len();

            let summary = BlockBuilder::new(
                &self.window,
                self.state.depth(),
                &self.options.hasher,
                KEPT_ERRORS,
            );
            let mut parser =
                Parser::new(&self.window, self.state.clone(), self.options.parsing, summary);
            match goal {
                Some(len) => parser.run(len),
                None => run_to_record_end(&mut parser, size),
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
            // A token or its lookahead runs past the window, so this parse may be wrong.
            let is_long = |error: &&SyntaxError| {
                error.len > long_strings::piece_bytes(self.options)
                    && error.start as usize + error.len == self.window.len()
                    && self.window.as_bytes()[error.start as usize] == b'"'
            };
            if let Some(quote) =
                parser.sink.errors.last().filter(is_long).map(|it| it.start as usize)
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
        let (options, start) = (self.options, self.offset);
        let skipped = long_strings::skipped(options, self.text, start + quote, &self.valid_ranges)?;
        let skipped = skipped.start - start..skipped.end - start;
        let mut summary =
            BlockBuilder::new(&self.window, self.state.depth(), &options.hasher, KEPT_ERRORS);
        let (len, state) = long_strings::parse_around(
            options,
            self.text,
            (start, &self.state),
            &skipped,
            &mut summary,
        )
        .filter(|(_, state)| !state.is_after_key())?;
        let block = summary.finish(len, std::mem::replace(&mut self.state, state));
        self.offset += len;
        self.window.clear();
        Some(Block { skipped: Some(skipped), ..block })
    }
}

/// Parses `size` bytes, and then continues to the end of the current record, unless that is more
/// than half a block further.
fn run_to_record_end(parser: &mut Parser<'_, BlockBuilder<'_>>, size: usize) {
    parser.run(size / 2);
    parser.sink.recent_low = parser.depth();
    parser.run(size);
    let low = parser.sink.recent_low;
    let is_good = |parser: &Parser<'_, _>| parser.depth() <= low && parser.is_between_items();
    while !(parser.has_ended() || is_good(parser) || parser.offset() >= size + size / 2) {
        parser.run(parser.offset() + 1);
    }
}
