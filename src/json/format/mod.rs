//! Formatting. Only the whitespace between tokens changes.
//!
//! A pass goes through the blocks in order and makes an edit for each gap that differs from the
//! layout. When a whole large document is formatted, runs of blocks are shared among threads. That
//! works because the layout at the start of a block follows from the token before it, unless that
//! token is a comment or short containers are being kept on one line.

mod layout;
mod one_line;
mod pass;

use self::layout::Layout;
pub use self::layout::is_spaced;
use self::one_line::OneLine;
use self::pass::{Pass, change};
use super::tree::JsonTree;
use crate::lang::{Context, FormatOptions, Result};
use crate::limits::parallel::{self, threads_for};
use crate::text::{Edits, Span};

/// The fewest blocks that justify a thread, and the most that one thread formats at a time.
const BLOCKS_PER_THREAD: (usize, usize) = (8, 64);

/// Formats the document, or only the whitespace that `range` touches. The text must have no errors.
pub fn format(
    tree: &JsonTree,
    range: Option<Span>,
    options: &FormatOptions,
    cx: &Context,
    out: &mut Edits<'_>,
) -> Result<()> {
    let (index, text) = (&tree.index, &tree.text);
    let lines = range.clone().map_or(0..text.len(), |range| {
        text.line(text.line_of(range.start)).start..text.line(text.line_of(range.end)).end
    });
    let is_free_form = !options.keep_lines && !index.parsing().lines;
    let mut pass = Pass {
        layout: Layout::new(tree, options, &lines),
        one_line: options.line_width.filter(|_| is_free_form).map(OneLine::new),
        // Whitespace never includes a byte-order mark.
        end: lines.start.max(if text.slice(0..3) == "\u{FEFF}" { 3 } else { 0 }),
        range: range.as_ref(),
        lines: lines.clone(),
    };

    let (mut next, last) =
        (index.blocks.index_at(lines.start), index.blocks.index_at(lines.end) + 1);
    // A large file may be a single line, so skip ahead to the blocks near the range.
    if let Some(range) = range.as_ref().filter(|_| pass.one_line.is_none()) {
        let near = index.blocks.index_at(range.start).saturating_sub(1);
        if near > next + 1
            && let Some(resumed) = pass.resumed(tree, near)
        {
            (pass, next) = (resumed, near);
        }
    }
    let can_split = range.is_none() && pass.one_line.is_none();
    let threads = if can_split { threads_for((last - next) / BLOCKS_PER_THREAD.0) } else { 1 };
    let stride = (last - next).div_ceil(threads).min(BLOCKS_PER_THREAD.1);
    while next < last && !pass.is_past_range() {
        // Each additional thread takes a run of blocks, provided that the layout at its start can
        // be derived from the previous block.
        let starts =
            (1..threads).map(|thread| next + thread * stride).filter(|&start| start < last);
        let resumed =
            starts.filter_map(|start| Some((start, pass.resumed(tree, start)?, out.sibling())));
        let mut others = Vec::from_iter(resumed);
        let end = last.min(next + threads * stride);
        let ends = Vec::from_iter(others.iter().map(|other| other.0).chain([end]));
        let later = others.iter_mut().map(|(start, pass, edits)| (*start, pass, edits));
        let tasks = [(next, &mut pass, &mut *out)].into_iter().chain(later).zip(ends).collect();
        let run = |((start, pass, edits), end): ((usize, &mut Pass<'_>, &mut Edits<'_>), usize)| {
            pass.run(&JsonTree::new(index.clone(), text), start..end, cx, edits)
        };
        parallel::map(tasks, run).into_iter().collect::<Result<()>>()?;
        for (_, done, edits) in others {
            edits.into_vec().into_iter().try_for_each(|edit| out.replace(edit.span, &edit.text))?;
            pass = done;
        }
        next = end;
    }
    if pass.is_past_range() {
        return Ok(());
    }
    let gap = pass.end..lines.end.max(pass.end);
    let old = text.slice(gap.clone());
    let new = pass.layout.gap(old.as_bytes(), None);
    match change(&gap, old.as_bytes(), new, pass.range) {
        Some(new) => Ok(out.replace(gap, new)?),
        None => Ok(()),
    }
}
