//! One pass of the formatter over a range of blocks. It handles each gap as the parser reports the
//! token after it.

use super::layout::Layout;
use super::one_line::OneLine;
use crate::json::syntax::Sink;
use crate::json::tree::JsonTree;
use crate::lang::{Context, Result};
use crate::text::{EditBatch, EditError, Edits, Span, Text};
use crate::values::{BlockText, Role, Tape, TokenSink};

/// The formatter's state between two tokens.
pub struct Pass<'a> {
    pub layout: Layout<'a>,
    pub one_line: Option<OneLine>,
    /// The end of the last token.
    pub end: usize,
    pub range: Option<&'a Span>,
    pub lines: Span,
}

impl<'a> Pass<'a> {
    pub fn run(
        &mut self,
        tree: &JsonTree,
        blocks: Span,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        for block in blocks {
            cx.cancel.check()?;
            if self.is_past_range() {
                break;
            }
            let start = tree.index.blocks.start(block);
            if self.one_line.is_none() && self.range.is_none() {
                let window = tree.index.block_text(&tree.text, block);
                let sink = InBlock::new(self, &tree.text, start, &window, out);
                tree.index.replay(block, &window, sink).out.finish()?;
            } else {
                let tape = tree.tape(block);
                InBlock::new(self, &tree.text, start, &tape.window, out).run(tree, &tape)?;
            }
        }
        Ok(())
    }

    pub fn is_past_range(&self) -> bool {
        self.range.is_some_and(|range| range.end <= self.end)
    }

    /// The state that the pass will have at the start of `block`. Returns `None` if the previous
    /// block has no tokens or ends in a comment, since the state then depends on earlier text.
    pub fn resumed(&self, tree: &JsonTree, block: usize) -> Option<Pass<'a>> {
        let tape = tree.tape(block - 1);
        let last = tape.tokens.last().filter(|token| !token.role.is_comment())?;
        let (layout, end) = (self.layout.after(last), tape.span(last).end);
        Some(Pass { layout, one_line: None, end, range: self.range, lines: self.lines.clone() })
    }
}

struct InBlock<'a, 'b, 'e> {
    pass: &'b mut Pass<'a>,
    text: &'b Text,
    start: usize,
    head: &'b [u8],
    out: EditBatch<'e, 'b>,
}

impl<'a, 'b, 'e> InBlock<'a, 'b, 'e> {
    fn new(
        pass: &'b mut Pass<'a>,
        text: &'b Text,
        start: usize,
        window: &'b BlockText,
        out: &'b mut Edits<'e>,
    ) -> Self {
        InBlock {
            pass,
            text,
            start,
            head: window.head().as_bytes(),
            out: EditBatch::new(out, start, window.head()),
        }
    }

    /// Formats the block from its stored tokens. This is needed to format a range, and to look
    /// ahead for containers that fit on one line.
    fn run(mut self, tree: &JsonTree, tape: &Tape) -> Result<(), EditError> {
        for (at, token) in tape.tokens.iter().enumerate() {
            let (span, lines) = (tape.span(token), &self.pass.lines);
            if span.start < lines.start || lines.end < span.end {
                continue;
            }
            let within_line = self.pass.one_line.as_ref().and_then(|it| it.gap(tape, token));
            self.take(token.role, span, within_line, self.pass.range);
            if let Some(one_line) = &mut self.pass.one_line {
                one_line.pass(tree, tape, at, self.pass.layout.column());
            }
        }
        self.out.finish()
    }

    /// Moves past a token, and formats the gap in front of it. `forced` overrides the layout's
    /// choice.
    #[inline(always)]
    fn take(&mut self, role: Role, span: Span, forced: Option<&str>, range: Option<&Span>) {
        let gap = std::mem::replace(&mut self.pass.end, span.end)..span.start;
        match self.head.get(gap.start.wrapping_sub(self.start)..gap.end - self.start) {
            Some(old) => self.lay_out(role, gap, old, forced, range),
            None => self.lay_out_from_text(role, gap, forced, range),
        }
    }

    /// For a gap that began in an earlier block, or follows a long string.
    #[cold]
    fn lay_out_from_text(
        &mut self,
        role: Role,
        gap: Span,
        forced: Option<&str>,
        range: Option<&Span>,
    ) {
        self.lay_out(role, gap.clone(), self.text.slice(gap).as_bytes(), forced, range);
    }

    #[inline(always)]
    fn lay_out(
        &mut self,
        role: Role,
        gap: Span,
        old: &[u8],
        forced: Option<&str>,
        range: Option<&Span>,
    ) {
        let new = self.pass.layout.gap(old, Some(role));
        if let Some(new) = change(&gap, old, forced.or(new), range) {
            self.out.replace(gap, new);
        }
    }
}

impl TokenSink for InBlock<'_, '_, '_> {
    #[inline(always)]
    fn token(&mut self, role: Role, span: Span, _: usize, _: bool) {
        self.take(role, self.start + span.start..self.start + span.end, None, None);
    }
}

impl Sink for InBlock<'_, '_, '_> {}

/// The replacement for a gap's `old` text: `new`, unless it equals `old` or the gap is outside
/// `range`.
#[inline(always)]
pub fn change<'n>(
    gap: &Span,
    old: &[u8],
    new: Option<&'n str>,
    range: Option<&Span>,
) -> Option<&'n str> {
    // A range that starts or ends within a comment leaves a gap that is not whitespace.
    let is_wanted = |range: &Span| {
        gap.start < range.end && range.start < gap.end && old.trim_ascii_start().is_empty()
    };
    // Most gaps are empty or one space. Those are checked first, because a general comparison would
    // cost a function call.
    let is_same = |new: &[u8]| {
        new.len() == old.len() && (old.is_empty() || (old == b" " && new == b" ") || old == new)
    };
    new.filter(|new| !is_same(new.as_bytes()) && range.is_none_or(is_wanted))
}
