//! A contiguous copy of a block's text, for a parser to read.

use std::cell::OnceCell;

use super::blocks::Blocks;
use crate::text::{Span, Text};

/// The text of a block, and the text after it that can affect how it is parsed.
pub struct BlockText {
    /// All of that text or, if the block has a long string, the part before the string's skipped
    /// middle.
    head: String,
    whole: OnceCell<String>,
    text: Text,
    block: Span,
}

impl BlockText {
    /// Copies a block, and the `lookahead` bytes after it that its parser may read.
    pub fn new(blocks: &Blocks, text: &Text, block: usize, lookahead: usize) -> BlockText {
        let (start, block) = (blocks.start(block), blocks.get(block));
        // Take a few extra bytes, because the end is moved back to a character boundary.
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

    /// The text that has been copied: everything but the middle of a long string and what follows
    /// it.
    #[inline(always)]
    pub fn head(&self) -> &str {
        &self.head
    }

    /// Any part of the block. A span that reaches into a long string makes a copy of the whole
    /// block.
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
