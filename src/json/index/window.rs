//! A block's text in one piece, for the parser.
//!
//! An embedded image or source map can be one string of many megabytes. It is checked where it lies,
//! a piece at a time, and the parser is given its two ends.

use std::cell::OnceCell;

use super::Index;
use crate::json::syntax::{Fault, Parser, REACH, Role, Sink, State, string_end};
use crate::text::{Span, Text};

/// The text of a block, and all after it that can bear on it.
pub struct Window {
    /// All of that, or else the part in front of the block's omission.
    head: String,
    whole: OnceCell<String>,
    text: Text,
    block: Span,
}

impl Window {
    pub fn new(index: &Index, text: &Text, block: usize) -> Window {
        let (start, block) = (index.blocks.start(block), index.blocks.get(block));
        // A few bytes more, since the end is moved back to a character's start.
        let len = block.omission.as_ref().map_or(block.len + REACH + 4, |it| it.start);
        let head = text.slice(start..start + len).into_owned();
        Window { head, whole: OnceCell::new(), text: text.clone(), block: start..start + block.len }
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

/// How much of a long string is checked at a time. At least as much is left at each of its ends.
pub fn piece_bytes(index: &Index) -> usize {
    2 * REACH.max(index.block_bytes)
}

/// The middle of the string that starts at `quote`, if it is long and has no flaw there.
///
/// Stretches that are known to be `sound` are passed over, so an edit costs only the text around it.
pub fn omission(index: &Index, text: &Text, quote: usize, sound: &[Span]) -> Option<Span> {
    let (mut ends, mut piece) = (vec![quote + 1], String::new());
    while let Some(&at) = ends.last() {
        piece.clear();
        piece.extend(["\""].into_iter().chain(text.chunks(at..at + piece_bytes(index))));
        // An escape that the piece may have cut short is left for the next.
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
        let far = (ends.len() > 1).then(|| leap(text, at + len, sound, 3 * piece_bytes(index)));
        ends.push(far.flatten().unwrap_or(at + len));
    }
    match ends[..] {
        [_, first, before_last, _] => Some(first..before_last),
        _ => None,
    }
}

/// A place about `margin` before the end of the sound stretch that `at` is in, if that is further on.
fn leap(text: &Text, at: usize, sound: &[Span], margin: usize) -> Option<usize> {
    const ESCAPE_BYTES: usize = 6;
    // However the text before it is read, such a place is not within an escape.
    let is_between = |&at: &usize| {
        let is_backslash = |at| text.byte(at) == Some(b'\\');
        let reach = if is_backslash(at) { 1 } else { ESCAPE_BYTES };
        text.floor(at) == at && !(at - reach..at).any(is_backslash)
    };
    let stretch = sound.iter().find(|it| it.start + ESCAPE_BYTES <= at && at + margin < it.end)?;
    let near_end = (at..stretch.end - margin).rev().take(64).find(is_between);
    near_end.filter(|_| is_between(&at))
}

/// Parses from `start` to just after the string that `omission`, counted from there, is the middle of.
///
/// It gives the length parsed and the state after that, unless the string runs on out of sight.
pub fn parse_around(
    index: &Index,
    text: &Text,
    (start, entry): (usize, &State),
    omission: &Span,
    sink: &mut dyn Sink,
) -> Option<(usize, State)> {
    let tail = start + omission.end..start + omission.end + 3 * piece_bytes(index);
    let sees_the_end = tail.end >= text.len();
    let ends: String =
        text.chunks(start..start + omission.start).chain(text.chunks(tail)).collect();
    let mut parser = Parser::new(&ends, entry.clone(), index.rules, Widened { sink, omission });
    parser.run(omission.start);
    let len = parser.offset();
    (sees_the_end || len + REACH <= ends.len()).then(|| (len + omission.len(), parser.stop().0))
}

/// Puts the omitted bytes back into the places that a sink is told of.
struct Widened<'a> {
    sink: &'a mut dyn Sink,
    omission: &'a Span,
}

impl Widened<'_> {
    fn shift(&self, at: isize) -> usize {
        if at >= self.omission.start as isize { self.omission.len() } else { 0 }
    }
}

impl Sink for Widened<'_> {
    fn token(&mut self, role: Role, span: Span, depth: usize, starts_item: bool) {
        let [start, end] = [span.start, span.end].map(|at| at + self.shift(at as isize));
        self.sink.token(role, start..end, depth, starts_item);
    }

    fn fault(&mut self, Fault { flaw, start, len }: Fault) {
        let [before, through] = [start, start + len as isize].map(|at| self.shift(at));
        self.sink.fault(Fault {
            flaw,
            start: start + before as isize,
            len: len + through - before,
        });
    }
}
