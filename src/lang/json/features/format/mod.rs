//! Formatting. Only the whitespace between tokens changes.

mod layout;
mod one_line;

use std::borrow::Cow;

use self::layout::Layout;
use self::one_line::OneLine;
use crate::lang::json::tape::Tape;
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Context, FormatOptions};
use crate::limits::threads_for;
use crate::text::{EditError, Edits, Span, Text};

/// The blocks that one thread formats at a time.
const STRETCH_BLOCKS: usize = 64;

/// Formats the document, or only the whitespace that `range` touches. The text must have no errors.
pub fn format(
    tree: &Tree<'_>,
    range: Option<Span>,
    options: &FormatOptions,
    cx: &Context,
    out: &mut Edits<'_>,
) -> Answer<()> {
    let (index, text) = (tree.index, tree.text);
    let lines = range.clone().map_or(0..text.len(), |range| {
        text.line(text.line_of(range.start)).start..text.line(text.line_of(range.end)).end
    });
    let is_free_form = !options.keep_lines && !index.rules.lines;
    let mut pass = Pass {
        layout: Layout::new(tree, options, &lines),
        one_line: options.line_width.filter(|_| is_free_form).map(OneLine::new),
        // Whitespace never includes a byte-order mark.
        end: lines.start.max(if text.slice(0..3) == "\u{FEFF}" { 3 } else { 0 }),
        range: range.as_ref(),
        lines: &lines,
    };

    let (mut next, last) =
        (index.blocks.index_at(lines.start), index.blocks.index_at(lines.end) + 1);
    let can_split = range.is_none() && pass.one_line.is_none();
    let threads = if can_split { threads_for((last - next) / STRETCH_BLOCKS) } else { 1 };
    while next < last {
        // Each further thread takes a stretch whose start it can work out from the block before.
        let starts =
            (1..threads).map(|thread| next + thread * STRETCH_BLOCKS).filter(|&start| start < last);
        let helpers: Vec<_> =
            starts.filter_map(|start| Some((start, pass.resumed(tree, start)?))).collect();
        let ends = helpers
            .iter()
            .map(|helper| helper.0)
            .chain([last.min(next + threads * STRETCH_BLOCKS)]);
        let ends: Vec<_> = ends.collect();
        std::thread::scope(|scope| -> Answer<()> {
            let spawn = |(helper, &end): (_, &usize)| {
                let (start, mut pass): (usize, Pass<'_>) = helper;
                let mut edits = out.sibling();
                let work = move || {
                    pass.run(&Tree::new(index, text), start..end, cx, &mut edits)
                        .map(|()| (pass, edits))
                };
                (
                    end,
                    std::thread::Builder::new().name("formatter".into()).spawn_scoped(scope, work),
                )
            };
            let helpers: Vec<_> = helpers.into_iter().zip(&ends[1..]).map(spawn).collect();
            pass.run(tree, std::mem::replace(&mut next, ends[0])..ends[0], cx, out)?;
            for (end, helper) in helpers {
                let stretch = std::mem::replace(&mut next, end)..end;
                match helper.ok().and_then(|helper| helper.join().ok()).transpose()? {
                    Some((done, edits)) => {
                        edits
                            .into_vec()
                            .into_iter()
                            .try_for_each(|edit| out.replace(edit.span, &edit.text))?;
                        pass = done;
                    }
                    None => pass.run(tree, stretch, cx, out)?,
                }
            }
            Ok(())
        })?;
    }
    let gap = pass.end..lines.end.max(pass.end);
    let old = text.slice(gap.clone());
    Ok(change(gap, &old, pass.layout.gap(&old, None), pass.range, out)?)
}

/// The formatter between two tokens.
struct Pass<'a> {
    layout: Layout<'a>,
    one_line: Option<OneLine>,
    /// The end of the last token.
    end: usize,
    range: Option<&'a Span>,
    lines: &'a Span,
}

impl<'a> Pass<'a> {
    fn run(
        &mut self,
        tree: &Tree<'_>,
        blocks: Span,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Answer<()> {
        for block in blocks {
            cx.cancel.check()?;
            let tape = tree.tape(block);
            for (at, token) in tape.tokens.iter().enumerate() {
                let span = tape.span(token);
                if span.start < self.lines.start || self.lines.end < span.end {
                    continue;
                }
                let gap = std::mem::replace(&mut self.end, span.end)..span.start;
                let old = written(tree.text, &tape, &gap);
                let new = self.layout.gap(&old, Some(token.role));
                let within_line =
                    self.one_line.as_ref().and_then(|one_line| one_line.gap(&tape, token));
                change(gap, &old, within_line.or(new), self.range, out)?;
                if let Some(one_line) = &mut self.one_line {
                    one_line.pass(tree, &tape, at, self.layout.column());
                }
            }
        }
        Ok(())
    }

    /// The pass over a whole document as it will be at `block`, if the token before that tells.
    fn resumed(&self, tree: &Tree<'_>, block: usize) -> Option<Pass<'a>> {
        let tape = tree.tape(block - 1);
        let last = tape.tokens.last().filter(|token| !token.role.is_comment())?;
        Some(Pass {
            layout: self.layout.after(last),
            one_line: None,
            end: tape.span(last).end,
            ..*self
        })
    }
}

/// The text of a gap, which may have begun in an earlier block.
#[inline(always)]
fn written<'a>(text: &'a Text, tape: &'a Tape, gap: &Span) -> Cow<'a, str> {
    let local = gap.start.wrapping_sub(tape.start)..gap.end.wrapping_sub(tape.start);
    tape.text.get(local).map_or_else(|| text.slice(gap.clone()), Cow::Borrowed)
}

#[inline(always)]
fn change(
    gap: Span,
    old: &str,
    new: Option<&str>,
    range: Option<&Span>,
    out: &mut Edits<'_>,
) -> Result<(), EditError> {
    // A range that starts or ends within a comment leaves a gap that is not whitespace.
    let is_wanted = |range: &Span| {
        gap.start < range.end && range.start < gap.end && old.trim_ascii_start().is_empty()
    };
    // Most gaps are empty or a space, for which a call to compare them would be the whole cost.
    let is_same = |new: &str| {
        new.len() == old.len() && (old.is_empty() || (old == " " && new == " ") || old == new)
    };
    match new {
        Some(new) if !is_same(new) && range.is_none_or(is_wanted) => out.replace(gap, new),
        _ => Ok(()),
    }
}
