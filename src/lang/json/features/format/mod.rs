//! Formatting. Only the whitespace between tokens changes.

mod layout;
mod one_line;

use std::borrow::Cow;

use self::layout::Layout;
use self::one_line::OneLine;
use crate::lang::json::tape::Tape;
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Context, FormatOptions};
use crate::text::{EditError, Edits, Span, Text};

/// Formats the document, or only the whitespace that `range` touches. The text must have no errors.
pub fn format(
    tree: &Tree<'_>,
    range: Option<Span>,
    options: &FormatOptions,
    cx: &Context,
    out: &mut Edits<'_>,
) -> Answer<()> {
    let text = tree.text;
    let lines = range.clone().map_or(0..text.len(), |range| {
        text.line(text.line_of(range.start)).start..text.line(text.line_of(range.end)).end
    });
    let mut layout = Layout::new(tree, options, &lines);
    let is_free_form = !options.keep_lines && !tree.index.rules.lines;
    let mut one_line = options.line_width.filter(|_| is_free_form).map(OneLine::new);
    // Whitespace never includes a byte-order mark.
    let mut end = lines.start.max(if text.slice(0..3) == "\u{FEFF}" { 3 } else { 0 });

    let blocks = &tree.index.blocks;
    for block in blocks.index_at(lines.start)..=blocks.index_at(lines.end) {
        cx.cancel.check()?;
        let tape = tree.tape(block);
        for (at, token) in tape.tokens.iter().enumerate() {
            let span = tape.span(token);
            if span.start < lines.start || lines.end < span.end {
                continue;
            }
            let gap = std::mem::replace(&mut end, span.end)..span.start;
            let old = written(text, &tape, &gap);
            let new = layout.gap(&old, Some(token.role));
            let within_line = one_line.as_ref().and_then(|one_line| one_line.gap(&tape, token));
            change(gap, &old, within_line.or(new), range.as_ref(), out)?;
            if let Some(one_line) = &mut one_line {
                one_line.pass(tree, &tape, at, layout.column());
            }
        }
    }
    let gap = end..lines.end.max(end);
    let old = text.slice(gap.clone());
    Ok(change(gap, &old, layout.gap(&old, None), range.as_ref(), out)?)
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
