//! Reconsiders a lexeme that looks wrong: a string may really end elsewhere, or the text may be
//! junk.
//!
//! Each alternative reading is scored by a speculative parse of the text that follows. Without
//! this, one missing quote in a minified file would swap the inside and outside of every later
//! string.

use super::error::SyntaxErrorKind;
use super::grammar::Expected;
use super::lexer::{Kind, Lexeme, is_delimiter};
use super::parser::{LOOKAHEAD, Parser, Sink};
use crate::values::Type;

/// How far past its start a string's end is looked for.
const QUOTE_RANGE: usize = 256;
/// The most bytes after a token that can change what the parser makes of it.
pub const REACH: usize = LOOKAHEAD + QUOTE_RANGE;

impl<S: Sink> Parser<'_, S> {
    /// The reading of a lexeme after which the text parses best.
    pub(super) fn relex(&self, lexeme: Lexeme) -> Lexeme {
        let Lexeme { kind, start, end, problem } = lexeme;
        let (bytes, is_string) = (self.bytes, kind == Kind::Scalar(Type::String));
        let ends_well = |end: usize| bytes.get(end).is_none_or(|&byte| is_delimiter(byte));
        let is_suspect = match (kind, problem) {
            (Kind::Word | Kind::Close(_), _) | (_, Some((SyntaxErrorKind::UnclosedString, _))) => {
                true
            }
            (Kind::Scalar(_), _) => !ends_well(end),
            _ => false,
        };
        let range_end = bytes.len().min(start + QUOTE_RANGE);
        if !is_suspect || end > range_end {
            return lexeme;
        }

        let string = |end, problem| Lexeme {
            kind: Kind::Scalar(Type::String),
            start,
            end,
            problem: Some(problem),
        };
        let line = (end..range_end).take_while(|&at| !matches!(bytes[at], b'\n' | b'\r'));
        let quotes = line.filter(|&at| bytes[at] == b'"' && bytes[at - 1] != b'\\');
        let charged_to = if is_string {
            (SyntaxErrorKind::UnescapedQuote, end - 1)
        } else {
            (SyntaxErrorKind::UnopenedString, start)
        };
        let reach = match kind {
            Kind::Close(_) => 0,
            _ if is_string => 4,
            _ => 1,
        };
        let longer = quotes.take(reach).filter(|at| ends_well(at + 1));
        let breaks = (start + 1..end).rev().filter(|&at| is_string && b",:]}".contains(&bytes[at]));
        let shorter =
            breaks.take(8).map(|end| string(end, (SyntaxErrorKind::UnclosedString, start)));
        let stray =
            Lexeme { kind: Kind::Stray, end: if is_string { start + 1 } else { end }, ..lexeme };
        // A word where a key is expected is a key that is being typed, so it is never junk.
        let is_key = kind == Kind::Word && self.state.wanted() == Expected::Key;
        let stray = (is_string || !(is_key || matches!(kind, Kind::Scalar(_)))).then_some(stray);

        let score = |lexeme, repairs| {
            let mut speculation = self.speculation(start, repairs);
            speculation.take_or_repair(lexeme);
            speculation.score(start)
        };
        // The original string or bracket may be correct and only lack a comma after it, so its
        // speculative parse is allowed one repair.
        let may_be_fine =
            kind != Kind::Word && !(matches!(kind, Kind::Close(_)) && self.is_between_items());
        // `max_by_key` returns the last of equal scores, so a tie goes to the shortest string.
        let others = longer.map(|at| string(at + 1, charged_to)).chain(stray).chain(shorter);
        let scored = others.map(|other| (score(other, 0), other));
        match scored.filter(|(score, other)| *score > other.end + 1).max_by_key(|(score, _)| *score)
        {
            Some((best, other)) if best > score(lexeme, may_be_fine.into()) => other,
            _ => lexeme,
        }
    }
}
