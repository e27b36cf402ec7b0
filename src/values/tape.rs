//! A tape: one block's tokens in a flat list, parsed on demand.
//!
//! Each bracket stores the index of its partner, so a container that lies in the block can be
//! skipped in one step.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use super::block_text::BlockText;
use super::token::{Decode, Role, TokenSink};
use crate::text::Span;

const NO_PARTNER: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub role: Role,
    /// Whether it is a key, or a value in an array or at the root.
    pub starts_item: bool,
    /// The number of containers around it. A bracket counts as outside its own container.
    depth: u32,
    /// For a bracket, the index of its partner, or [`NO_PARTNER`] if that is in another block.
    partner: u32,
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
        (self.role.opens() && self.partner != NO_PARTNER).then_some(self.partner as usize)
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
    pub window: BlockText,
    pub parsed: Arc<Tokens>,
    pub decode: Decode,
}

impl Deref for Tape {
    type Target = Tokens;

    fn deref(&self) -> &Tokens {
        &self.parsed
    }
}

impl Tape {
    /// Where a token is in the document.
    pub fn span(&self, token: &Token) -> Span {
        self.start + token.start as usize..self.start + token.end
    }

    /// A token as written.
    pub fn written(&self, token: &Token) -> &str {
        self.window.get(token.local_span())
    }

    /// The decoded content of a string or a key.
    pub fn content(&self, token: &Token) -> Cow<'_, str> {
        (self.decode)(self.written(token))
    }

    /// A token as written, but only the first few kilobytes of a long string.
    pub fn beginning(&self, token: &Token) -> &str {
        let head = self.window.head();
        head.get(token.start as usize..token.end.min(head.len())).unwrap_or_default()
    }
}

/// The part of a tape that does not depend on where its block is.
pub struct Tokens {
    pub tokens: Vec<Token>,
    /// The indices, in order, of the closing brackets whose partners are in earlier blocks. `opens`
    /// has those of the opening brackets whose partners are in later blocks.
    closes: Vec<usize>,
    opens: Vec<usize>,
}

impl Tokens {
    /// An empty list, with capacity for the tokens of a block of this size.
    pub fn for_block(bytes: usize) -> Self {
        Tokens {
            tokens: Vec::with_capacity(bytes.min(1 << 15) / 3),
            closes: Vec::new(),
            opens: Vec::new(),
        }
    }

    /// Where to start a forward search for a token at `depth` or less. It skips the rest of a
    /// deeper container that began in an earlier block.
    pub fn first_within(&self, depth: usize) -> usize {
        let at = self.closes.partition_point(|&at| self.tokens[at].depth() > depth);
        self.closes.get(at).copied().filter(|&at| self.tokens[at].depth() == depth).unwrap_or(0)
    }

    /// Where to start a backward search for a token at `depth` or less. It skips the start of a
    /// deeper container that ends in a later block.
    pub fn end_within(&self, depth: usize) -> usize {
        let at = self.opens.partition_point(|&at| self.tokens[at].depth() < depth);
        let open = self.opens.get(at).filter(|&&at| self.tokens[at].depth() == depth);
        open.map_or(self.tokens.len(), |at| at + 1)
    }

    /// The index of the next token. If this one opens a container whose contents are deeper than
    /// `depth`, those contents are skipped.
    pub fn next(&self, at: usize, depth: usize) -> usize {
        let token = &self.tokens[at];
        let holds_deeper = token.role.opens() && token.depth() >= depth;
        if holds_deeper { self.tokens.len().min(token.partner as usize) } else { at + 1 }
    }

    /// The index of the previous token, skipping the contents of a container as [`Tokens::next`]
    /// does.
    pub fn previous(&self, at: usize, depth: usize) -> Option<usize> {
        let token = &self.tokens[at];
        if token.role == Role::Close && token.depth() >= depth {
            return (token.partner != NO_PARTNER).then_some(token.partner as usize);
        }
        at.checked_sub(1)
    }
}

impl TokenSink for Tokens {
    #[inline(always)]
    fn token(&mut self, role: Role, span: Span, depth: usize, starts_item: bool) {
        let (at, mut partner) = (self.tokens.len(), NO_PARTNER);
        if role.opens() {
            self.opens.push(at);
        } else if role == Role::Close {
            match self.opens.pop() {
                Some(open) => (self.tokens[open].partner, partner) = (at as u32, open as u32),
                None => self.closes.push(at),
            }
        }
        let (depth, start) = (depth as u32, span.start as u32);
        self.tokens.push(Token { role, starts_item, depth, partner, start, end: span.end });
    }
}
