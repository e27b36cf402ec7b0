//! Speculative parsing, which scores a way to recover from an error by how well the following text
//! then parses.

use super::parser::{LOOKAHEAD, Parser, Sink};
use crate::text::Span;
use crate::values::{Role, TokenSink};

/// The score of a speculative parse that met no error, and whose depths agree with the indentation.
pub const PERFECT_SCORE: usize = usize::MAX;

/// The sink of a speculative parse. It checks that lines are indented in proportion to their depth.
/// That distinguishes a correct repair from one that is off by a bracket, and would fail only
/// beyond the lookahead.
pub struct IndentationCheck<'a> {
    bytes: &'a [u8],
    token_end: usize,
    /// The indentation and the depth of the first line.
    first: Option<(usize, usize)>,
    matches_indentation: bool,
}

impl TokenSink for IndentationCheck<'_> {
    fn token(&mut self, _: Role, span: Span, depth: usize, _: bool) {
        if span.is_empty() {
            return;
        }
        let gap = &self.bytes[std::mem::replace(&mut self.token_end, span.end)..span.start];
        if let Some(indent) = gap.iter().rev().position(|byte| matches!(byte, b'\n' | b'\r')) {
            let (first_indent, first_depth) = *self.first.get_or_insert((indent, depth));
            self.matches_indentation &= indent * first_depth == first_indent * depth;
        }
    }
}

impl Sink for IndentationCheck<'_> {}

impl<'a, S: Sink> Parser<'a, S> {
    /// A copy of this parser that sees only `LOOKAHEAD` bytes from `from`, and may make at most
    /// `repairs` repairs.
    pub(super) fn speculation(&self, from: usize, repairs: u8) -> Parser<'a, IndentationCheck<'a>> {
        let bytes = &self.bytes[..self.bytes.len().min(from + LOOKAHEAD)];
        Parser {
            sink: IndentationCheck {
                bytes,
                token_end: self.at,
                first: None,
                matches_indentation: true,
            },
            bytes,
            state: self.state.clone(),
            speculation: Some(repairs),
            at: self.at,
            options: self.options,
            token_end: self.token_end,
            has_ended: false,
        }
    }
}

impl Parser<'_, IndentationCheck<'_>> {
    /// Runs a speculative parse that began at `from`. The further it gets, the higher its score.
    pub(super) fn score(mut self, from: usize) -> usize {
        if self.at < self.bytes.len() {
            self.run(usize::MAX);
        }
        let (len, token_end) = (self.bytes.len(), self.token_end.max(0) as usize);
        let sees_the_end = len < from + LOOKAHEAD;
        // A comment that swallows the rest of the lookahead is not progress.
        let is_through =
            if sees_the_end { self.state.depth() == 0 } else { token_end + LOOKAHEAD / 4 >= len };
        match (self.at >= len, is_through) {
            (true, true) => {
                PERFECT_SCORE - usize::from(!self.sink.matches_indentation && !sees_the_end)
            }
            (true, false) => token_end.max(from) + 1,
            (false, _) => self.at + 1,
        }
    }
}
