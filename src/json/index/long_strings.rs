//! Parsing around a long string.
//!
//! An embedded image or source map can be one string of many megabytes. To avoid copying it, the
//! string is validated in place, a piece at a time, and the parser is given only its two ends.

use super::options::IndexOptions;
use crate::json::syntax::{Parser, REACH, Sink, State, SyntaxError, string_end};
use crate::text::{Span, Text};
use crate::values::{Role, TokenSink};

/// How much of a long string is checked at a time. At least as much is left at each of its ends.
pub fn piece_bytes(options: &IndexOptions) -> usize {
    2 * REACH.max(options.block_bytes)
}

/// The middle of the string that starts at `quote`, if the string is long and its middle is valid.
///
/// Text in `valid_ranges` is not checked again, so an edit costs only the text around it.
pub fn skipped(
    options: &IndexOptions,
    text: &Text,
    quote: usize,
    valid_ranges: &[Span],
) -> Option<Span> {
    let (mut ends, mut piece) = (vec![quote + 1], String::new());
    while let Some(&at) = ends.last() {
        piece.clear();
        piece.extend(["\""].into_iter().chain(text.chunks(at..at + piece_bytes(options))));
        // An escape that the end of this piece may have cut in two is left for the next piece.
        let bytes = piece.as_bytes();
        if let Some(last) =
            (bytes.len().saturating_sub(6)..bytes.len()).rfind(|&at| bytes[at] == b'\\')
        {
            let run = bytes[..last].iter().rev().take_while(|&&byte| byte == b'\\').count();
            piece.truncate(last - run % 2);
        }
        let len = piece.len() - 1;
        piece.push('"');
        if len < REACH || string_end(piece.as_bytes(), 0) != (piece.len(), None) {
            break;
        }
        // Only the end of the first piece and of the last two are needed.
        if ends.len() == 4 {
            ends.remove(2);
        }
        let far = (ends.len() > 1)
            .then(|| skip_valid_range(text, at + len, valid_ranges, 3 * piece_bytes(options)));
        ends.push(far.flatten().unwrap_or(at + len));
    }
    match ends[..] {
        [_, first, before_last, _] => Some(first..before_last),
        _ => None,
    }
}

/// An offset about `margin` bytes before the end of the valid range that contains `at`, if that is
/// ahead of `at`.
fn skip_valid_range(text: &Text, at: usize, valid_ranges: &[Span], margin: usize) -> Option<usize> {
    const ESCAPE_BYTES: usize = 6;
    // Whether an offset is certainly not inside an escape, however the text before it is read.
    let is_between = |&at: &usize| {
        let is_backslash = |at| text.byte(at) == Some(b'\\');
        let reach = if is_backslash(at) { 1 } else { ESCAPE_BYTES };
        text.floor(at) == at && !(at - reach..at).any(is_backslash)
    };
    let stretch =
        valid_ranges.iter().find(|it| it.start + ESCAPE_BYTES <= at && at + margin < it.end)?;
    let near_end = (at..stretch.end - margin).rev().take(64).find(is_between);
    near_end.filter(|_| is_between(&at))
}

/// Parses from `start` to just after a long string, leaving out its middle, `skipped`, which is
/// relative to `start`.
///
/// Returns the length parsed and the parser's state there, or `None` if the string and the parser's
/// lookahead do not end within the text that was copied.
pub fn parse_around(
    options: &IndexOptions,
    text: &Text,
    (start, entry): (usize, &State),
    skipped: &Span,
    sink: &mut dyn Sink,
) -> Option<(usize, State)> {
    let tail = start + skipped.end..start + skipped.end + 3 * piece_bytes(options);
    let sees_the_end = tail.end >= text.len();
    let ends: String = text.chunks(start..start + skipped.start).chain(text.chunks(tail)).collect();
    let mut parser = Parser::new(&ends, entry.clone(), options.parsing, Widened { sink, skipped });
    parser.run(skipped.start);
    let len = parser.offset();
    (sees_the_end || len + REACH <= ends.len()).then(|| (len + skipped.len(), parser.stop().0))
}

/// A sink that adds the skipped bytes back to the spans that it passes on.
struct Widened<'a> {
    sink: &'a mut dyn Sink,
    skipped: &'a Span,
}

impl Widened<'_> {
    fn shift(&self, at: isize) -> usize {
        if at >= self.skipped.start as isize { self.skipped.len() } else { 0 }
    }
}

impl TokenSink for Widened<'_> {
    fn token(&mut self, role: Role, span: Span, depth: usize, starts_item: bool) {
        let [start, end] = [span.start, span.end].map(|at| at + self.shift(at as isize));
        self.sink.token(role, start..end, depth, starts_item);
    }
}

impl Sink for Widened<'_> {
    fn error(&mut self, SyntaxError { kind: problem, start, len }: SyntaxError) {
        let [before, through] = [start, start + len as isize].map(|at| self.shift(at));
        self.sink.error(SyntaxError {
            kind: problem,
            start: start + before as isize,
            len: len + through - before,
        });
    }
}
