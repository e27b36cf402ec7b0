//! Splits bytes into lexemes. Lexing never fails: text that is not JSON becomes a [`Kind::Word`],
//! or a lexeme with an error attached.

use wide::u8x16;

use super::error::SyntaxErrorKind;
use super::grammar::Container;
use crate::text::scan::{next_string_stop, unescaped};
use crate::values::Type;

/// The longest text in single quotes that is taken as one word.
const MAX_SINGLE_QUOTED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Open(Container),
    Close(Container),
    Comma,
    Colon,
    /// A string, a number, a literal, or a value that a repair supplies.
    Scalar(Type),
    /// A string that a colon follows. The parser tells these from other strings.
    Key,
    Word,
    /// Text that the parser has decided to pass over.
    Stray,
    LineComment,
    BlockComment,
    /// A line ending, which is a lexeme only in JSON Lines.
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// The lexeme's first error, and the offset of that error.
    pub problem: Option<(SyntaxErrorKind, usize)>,
}

/// Whether a word ends in front of this byte.
#[inline(always)]
pub fn is_delimiter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b',' | b':' | b'[' | b']' | b'{' | b'}')
}

/// Skips whitespace, but not much past `limit`. With `lines`, a line ending is not whitespace.
#[inline(always)]
pub fn skip_space(bytes: &[u8], mut at: usize, limit: usize, lines: bool) -> usize {
    while let Some(&byte) = bytes.get(at) {
        if byte > b' ' || at >= limit {
            break;
        }
        match byte {
            b' ' | b'\t' => at += 1,
            b'\n' | b'\r' if !lines => {
                at += 1;
                if let Some(next) = bytes[at..].first_chunk::<16>() {
                    let spaces = u8x16::from(*next).simd_eq(u8x16::splat(b' ')).to_bitmask();
                    at += spaces.trailing_ones() as usize;
                }
            }
            _ => break,
        }
    }
    at
}

/// Calls `take` with the kind and the end of the lexeme at `start`, if that lexeme is valid JSON.
///
/// Each kind has a separate call, so that an inlined `take` is specialised for that kind.
#[inline(always)]
pub fn lex_clean<T>(bytes: &[u8], start: usize, take: impl FnOnce(Kind, usize) -> T) -> Option<T> {
    let first = *bytes.get(start)?;
    // Most lexemes are strings, and one comparison is cheaper than a jump table.
    if first == b'"' {
        let stop = next_string_stop(bytes, start + 1);
        let end = if bytes.get(stop) == Some(&b'"') { stop + 1 } else { clean_end(bytes, stop)? };
        return Some(take(Kind::Scalar(Type::String), end));
    }
    Some(match first {
        b'{' => take(Kind::Open(Container::Object), start + 1),
        b'}' => take(Kind::Close(Container::Object), start + 1),
        b'[' => take(Kind::Open(Container::Array), start + 1),
        b']' => take(Kind::Close(Container::Array), start + 1),
        b',' => take(Kind::Comma, start + 1),
        b':' => take(Kind::Colon, start + 1),
        b'-' | b'0'..=b'9' => {
            take(Kind::Scalar(Type::Number), whole_word(bytes, number_end(bytes, start)?)?)
        }
        _ => {
            let (kind, end) = match first {
                b't' => (Type::True, literal_end(bytes, start, b"true")?),
                b'f' => (Type::False, literal_end(bytes, start, b"false")?),
                b'n' => (Type::Null, literal_end(bytes, start, b"null")?),
                _ => return None,
            };
            take(Kind::Scalar(kind), end)
        }
    })
}

/// The lexeme that starts at `start`.
#[inline]
pub fn lex(bytes: &[u8], start: usize) -> Lexeme {
    let clean = |kind, end| Lexeme { kind, start, end, problem: None };
    match bytes.get(start) {
        Some(b'"') => {
            let (end, problem) = string_end(bytes, start);
            Lexeme { kind: Kind::Scalar(Type::String), start, end, problem }
        }
        Some(b'\n' | b'\r') => clean(Kind::Newline, start + 1),
        Some(_) => lex_clean(bytes, start, clean)
            .or_else(|| comment(bytes, start))
            .unwrap_or_else(|| word(bytes, start)),
        None => clean(Kind::End, start),
    }
}

/// The end of the string that starts at `start`, and its first error. A string cannot span lines.
#[inline(always)]
pub fn string_end(bytes: &[u8], start: usize) -> (usize, Option<(SyntaxErrorKind, usize)>) {
    let stop = next_string_stop(bytes, start + 1);
    if bytes.get(stop) == Some(&b'"') { (stop + 1, None) } else { escaped_end(bytes, start, stop) }
}

/// The end of a string whose first quote, backslash or control character is at `at`. Returns `None`
/// if the string has an error.
#[inline(never)]
fn clean_end(bytes: &[u8], at: usize) -> Option<usize> {
    let (end, problem) = escaped_end(bytes, at, at);
    problem.is_none().then_some(end)
}

#[inline]
fn escaped_end(
    bytes: &[u8],
    start: usize,
    mut at: usize,
) -> (usize, Option<(SyntaxErrorKind, usize)>) {
    let mut first = None;
    loop {
        let (len, problem) = match bytes[at..] {
            [b'"', ..] => return (at + 1, first),
            [] | [b'\n' | b'\r', ..] => {
                return (at, Some((SyntaxErrorKind::UnclosedString, start)));
            }
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => {
                (6, None)
            }
            [b'\\', b'u', ..] => (2, Some(SyntaxErrorKind::BadUnicodeEscape)),
            [b'\\', letter, ..] if unescaped(letter).is_some() => (2, None),
            [b'\\', ..] => (1, Some(SyntaxErrorKind::BadEscape)),
            _ => (1, Some(SyntaxErrorKind::ControlCharacter)),
        };
        first = first.or(problem.map(|problem| (problem, at)));
        at = next_string_stop(bytes, at + len);
    }
}

/// A bit mask of the bytes that are in the range `low..=high`.
#[inline(always)]
fn within(bytes: u8x16, low: u8, high: u8) -> u32 {
    let values = bytes - u8x16::splat(low);
    values.min(u8x16::splat(high - low)).simd_eq(values).to_bitmask()
}

#[inline(always)]
fn digits_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(next) = bytes[at..].first_chunk::<16>() {
        let digits = within(u8x16::from(*next), b'0', b'9').trailing_ones();
        at += digits as usize;
        if digits < 16 {
            return at;
        }
    }
    at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[inline(always)]
fn number_end(bytes: &[u8], start: usize) -> Option<usize> {
    let digits = |from| Some(digits_end(bytes, from)).filter(|&end| end > from);
    let first = start + usize::from(bytes[start] == b'-');
    let mut at = digits(first).filter(|&end| end == first + 1 || bytes[first] != b'0')?;
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = bytes.get(at) {
        at = digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

#[inline(always)]
fn ends_word(rest: &[u8]) -> bool {
    rest.first().is_none_or(|&byte| is_delimiter(byte))
        || matches!(rest, [b'"', ..] | [b'/', b'/' | b'*', ..])
}

/// Returns `end` if a word ends there, and `None` if the word continues, as in `nullable`.
#[inline(always)]
fn whole_word(bytes: &[u8], end: usize) -> Option<usize> {
    ends_word(&bytes[end..]).then_some(end)
}

#[inline(always)]
fn literal_end<const N: usize>(bytes: &[u8], start: usize, text: &[u8; N]) -> Option<usize> {
    if bytes[start..].first_chunk() == Some(text) { whole_word(bytes, start + N) } else { None }
}

#[cold]
fn word(bytes: &[u8], start: usize) -> Lexeme {
    let inner = bytes[start + 1..].iter().take(MAX_SINGLE_QUOTED);
    let mut line = inner.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
    let quoted = (bytes[start] == b'\'').then(|| line.position(|&byte| byte == b'\'')).flatten();
    let mut end = start + 1 + quoted.map_or(0, |len| len + 1);
    while !ends_word(&bytes[end..]) {
        // A stray quote can turn megabytes of base64 into one word, so letters and digits are
        // skipped 16 at a time.
        end += 1 + bytes[end + 1..].first_chunk().map_or(0, |&next| {
            let next = u8x16::from(next);
            let letters = within(next | u8x16::splat(0x20), b'a', b'z');
            (letters | within(next, b'0', b'9')).trailing_ones() as usize
        });
    }
    let is_number =
        matches!(bytes[start..], [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9' | b'.', ..]);
    let problem = if is_number { SyntaxErrorKind::BadNumber } else { SyntaxErrorKind::BadValue };
    Lexeme { kind: Kind::Word, start, end, problem: Some((problem, start)) }
}

fn comment(bytes: &[u8], start: usize) -> Option<Lexeme> {
    let (kind, len) = match &bytes[start..] {
        [b'/', b'/', rest @ ..] => {
            (Kind::LineComment, Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())))
        }
        [b'/', b'*', rest @ ..] => {
            let close = memchr::memchr_iter(b'/', rest).find(|&at| rest[..at].ends_with(b"*"));
            (Kind::BlockComment, close.map(|at| at + 1))
        }
        _ => return None,
    };
    let problem = len.is_none().then_some((SyntaxErrorKind::UnclosedComment, start));
    Some(Lexeme { kind, start, end: len.map_or(bytes.len(), |len| start + 2 + len), problem })
}
