//! A block's text in one piece, for a parser.

use std::cell::OnceCell;

use super::blocks::Blocks;
use crate::text::{Span, Text};

/// The text of a block, and all after it that can bear on it.
pub struct BlockText {
    /// All of that, or else the part in front of the block's omission.
    head: String,
    whole: OnceCell<String>,
    text: Text,
    block: Span,
}

impl BlockText {
    /// Copies a block, and the `lookahead` bytes after it that its parser may read.
    pub fn new(blocks: &Blocks, text: &Text, block: usize, lookahead: usize) -> BlockText {
        let (start, block) = (blocks.start(block), blocks.get(block));
        // A few bytes more, since the end is moved back to a character's start.
        let len = block.skipped.as_ref().map_or(block.len + lookahead + 4, |it| it.start);
        let head = text.slice(start..start + len).into_owned();
        BlockText {
            head,
            whole: OnceCell::new(),
            text: text.clone(),
            block: start..start + block.len,
        }
    }

    /// The document that it is part of.
    pub fn text(&self) -> &Text {
        &self.text
    }

    /// The text that is at hand, which is all but the rest of a long string.
    #[inline(always)]
    pub fn head(&self) -> &str {
        &self.head
    }

    /// Any part of the block. One that reaches into a long string costs a copy of that.
    #[inline(always)]
    pub fn get(&self, span: Span) -> &str {
        self.head.get(span.clone()).unwrap_or_else(|| self.get_beyond(span))
    }

    #[cold]
    fn get_beyond(&self, span: Span) -> &str {
        let whole = self.whole.get_or_init(|| self.text.slice(self.block.clone()).into_owned());
        whole.get(span).unwrap_or_default()
    }
}
