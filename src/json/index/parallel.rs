//! Parses a long range of text in parallel.
//!
//! Large files are usually lists of similar records. So a later position that looks like the gap
//! between two early records is probably such a gap too, with the same parser state. Each thread
//! starts from a guess of this kind. Its blocks are used only if the parse of the preceding text
//! really arrives at that position in that state. Otherwise its part is parsed again, so a wrong
//! guess costs time but never changes the result.

use super::scan::Scanner;
use crate::json::syntax::ErrorClass;
use crate::limits::{Cancel, Cancelled, parallel};
use crate::values::Block;

/// The fewest blocks that are worth a thread.
const PART_BLOCKS: usize = 24;
/// How many blocks of text are searched for a gap, and how many of the matches are tried.
const SEARCH_BLOCKS: usize = 8;
const MAX_TRIES: usize = 16;
/// The most bytes after a gap that are compared.
const LOOK_BYTES: usize = 64;

struct Part<'a> {
    scanner: Scanner<'a>,
    blocks: Vec<Block>,
}

impl Part<'_> {
    fn is_before(&self, end: Option<usize>) -> bool {
        !self.scanner.has_ended() && end.is_none_or(|end| self.scanner.offset() < end)
    }

    /// Parses up to `end`, or else to the end of the text.
    fn run(&mut self, end: Option<usize>, cancel: &Cancel) -> Result<(), Cancelled> {
        while self.is_before(end) {
            cancel.check()?;
            self.blocks.push(self.scanner.block(end));
        }
        Ok(())
    }
}

/// The blocks from where `scanner` stands up to `until`, or else to the end of the text.
pub fn blocks(
    scanner: &mut Scanner<'_>,
    until: Option<usize>,
    cancel: &Cancel,
) -> Result<Vec<Block>, Cancelled> {
    let from = scanner.offset();
    let len = until.unwrap_or(scanner.text.len()) - from;
    let mut whole = Part { scanner: scanner.clone(), blocks: Vec::new() };
    let parts = parallel::threads_for(len / scanner.options.block_bytes / PART_BLOCKS);
    if parts > 1 {
        // The first block may end in a header, and the second is likelier to end among the records.
        while whole.blocks.len() < 2 && whole.is_before(until) {
            whole.blocks.push(whole.scanner.block(until));
        }
    }
    let guess = |part| guess(&whole.scanner, from + len / parts * part);
    let starts: Vec<_> = (1..parts).filter_map(guess).collect();
    let ends = starts.iter().map(|start| Some(start.offset())).chain([until]);
    let guessed = starts.iter().map(|start| Part { scanner: start.clone(), blocks: Vec::new() });
    let mut parts = Vec::from_iter(guessed);
    let tasks = Vec::from_iter([&mut whole].into_iter().chain(&mut parts).zip(ends));
    parallel::map(tasks, |(part, end)| part.run(end, cancel))
        .into_iter()
        .collect::<Result<(), _>>()?;

    for (start, part) in starts.iter().zip(parts) {
        whole.run(Some(start.offset()), cancel)?;
        if !whole.scanner.has_ended() && whole.scanner.is_at(start.offset(), start.state()) {
            whole.scanner = part.scanner;
            whole.blocks.extend(part.blocks);
        }
    }
    whole.run(until, cancel)?;
    *scanner = whole.scanner;
    Ok(whole.blocks)
}

/// A scanner at a gap after `from` that looks like the one where `model` stands.
fn guess<'a>(model: &Scanner<'a>, from: usize) -> Option<Scanner<'a>> {
    let (options, text) = (model.options, model.text);
    let (at, from) = (model.offset(), text.floor(from));
    // Gaps are matched by the byte before them and the text after them, up to and including the
    // first letter of a key, or up to a number.
    let (before, after) = (text.slice(at.checked_sub(1)?..at), text.slice(at..at + LOOK_BYTES));
    let alike = after.find(|c: char| c.is_alphanumeric() || c == '-').unwrap_or(after.len());
    let alike = alike + usize::from(after[alike..].starts_with(|c: char| c.is_ascii_alphabetic()));
    let look = [&before, &after[..alike]].concat();

    let haystack = text.slice(from..from + SEARCH_BLOCKS * options.block_bytes);
    let found = haystack.match_indices(&look).map(|(found, _)| from + found + before.len());
    let scanners =
        found.take(MAX_TRIES).map(|at| Scanner::new(options, text, at, model.state().clone()));
    scanners.filter(|start| start.offset() > at).find(|start| {
        // After a wrong guess, the parser soon meets an error or leaves the container.
        let block = start.clone().block(None);
        let is_like = block.error_classes() & ErrorClass::Error.bit() == 0
            || start.state().has_error_streak();
        block.low == start.state().depth() && is_like
    })
}
