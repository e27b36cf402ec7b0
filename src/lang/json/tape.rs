//! One block's tokens, parsed on demand.

use super::index::{Index, Window};
use super::syntax::{Fault, Role, Sink};
use crate::text::{Span, Text};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub role: Role,
    /// Whether it is a key, or a value in an array or at the root.
    pub starts_item: bool,
    /// The containers around it. Brackets count as outside their own.
    depth: u32,
    /// For an opening bracket, the index of its closing one, or 0 if that is in a later block.
    close: u32,
    /// Offsets in the block. A token starts near the block's start, but may be of any length.
    start: u32,
    end: usize,
}

impl Token {
    pub fn depth(&self) -> usize {
        self.depth as usize
    }

    /// The index of the bracket that closes this one, if it is in the same block.
    pub fn close(&self) -> Option<usize> {
        (self.close > 0).then_some(self.close as usize)
    }

    /// Where it is in its block.
    pub fn local_span(&self) -> Span {
        self.start as usize..self.end
    }
}

pub struct Tape {
    pub block: usize,
    /// Where the block starts in the document.
    pub start: usize,
    pub window: Window,
    pub tokens: Vec<Token>,
}

impl Tape {
    pub fn parse(index: &Index, text: &Text, block: usize) -> Tape {
        let window = Window::new(index, text, block);
        let len = index.blocks.get(block).len;
        let recorder =
            Recorder { tokens: Vec::with_capacity(len.min(1 << 15) / 3), open: Vec::new() };
        let tokens = index.replay(block, &window, recorder).tokens;
        Tape { block, start: index.blocks.start(block), window, tokens }
    }

    /// Where a token is in the document.
    pub fn span(&self, token: &Token) -> Span {
        self.start + token.start as usize..self.start + token.end
    }

    /// A token as written.
    pub fn written(&self, token: &Token) -> &str {
        self.window.get(token.local_span())
    }

    /// The same, less all but the first kilobytes of a long string.
    pub fn beginning(&self, token: &Token) -> &str {
        let head = self.window.head();
        head.get(token.start as usize..token.end.min(head.len())).unwrap_or_default()
    }
}

struct Recorder {
    tokens: Vec<Token>,
    open: Vec<usize>,
}

impl Sink for Recorder {
    #[inline(always)]
    fn token(&mut self, role: Role, span: Span, depth: usize, starts_item: bool) {
        let at = self.tokens.len();
        if role.opens() {
            self.open.push(at);
        } else if role == Role::Close
            && let Some(open) = self.open.pop()
        {
            self.tokens[open].close = at as u32;
        }
        let (depth, start) = (depth as u32, span.start as u32);
        self.tokens.push(Token { role, starts_item, depth, close: 0, start, end: span.end });
    }

    fn fault(&mut self, _: Fault) {}
}
