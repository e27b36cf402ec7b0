//! The tokens of the client language and of expressions.

use super::quotes::string_end;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Name,
    Number,
    String,
    Comment,
    /// An operator, a bracket, or a character that has no meaning.
    Punctuation,
    Newline,
    End,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    /// The source up to the end of what is to be read.
    text: &'a str,
    at: usize,
}

/// Nearly every name is ASCII, which needs no decoding.
fn name_length(text: &str) -> usize {
    let ascii = text.bytes().take_while(|&b| b.is_ascii_alphanumeric() || b == b'_').count();
    match text.as_bytes().get(ascii) {
        Some(0x80..) => text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()),
        _ => ascii,
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, part: Span32) -> Self {
        Lexer { text: &source[Span32::new(0, part.end())], at: part.start() }
    }

    pub fn next(&mut self) -> (Lexeme, Span32) {
        step();
        let rest = self.text.get(self.at..).unwrap_or_default();
        let blanks = rest.bytes().take_while(|&b| b != b'\n' && b.is_ascii_whitespace()).count();
        let (start, rest) = (self.at + blanks, &rest[blanks..]);
        let until = |skip: usize, end: &str| {
            rest[skip..].find(end).map_or(rest.len(), |at| skip + at + end.len())
        };
        let (lexeme, length) = match (rest.chars().next(), rest.as_bytes()) {
            (None, _) => (Lexeme::End, 0),
            (Some('\n'), _) => (Lexeme::Newline, 1),
            (Some('0'..='9'), _) => (
                Lexeme::Number,
                rest.bytes().take_while(|&b| b.is_ascii_alphanumeric() || b == b'.').count(),
            ),
            (Some(c), _) if c.is_alphabetic() || c == '_' => (Lexeme::Name, name_length(rest)),
            (Some('"' | '\''), bytes) => {
                (Lexeme::String, string_end(bytes, 0).unwrap_or_else(|end| end))
            }
            (Some('`'), _) => (Lexeme::String, until(1, "`")),
            (_, [b'/', b'/', ..]) => (Lexeme::Comment, rest.find('\n').unwrap_or(rest.len())),
            (_, [b'/', b'*', ..]) => (Lexeme::Comment, until(2, "*/")),
            (_, [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..]) => {
                (Lexeme::Punctuation, 2)
            }
            (_, [a @ (b'&' | b'|' | b'+' | b'-'), b, ..]) if a == b => (Lexeme::Punctuation, 2),
            (Some(c), _) => (Lexeme::Punctuation, c.len_utf8()),
        };
        self.at = start + length;
        (lexeme, Span32::new(start, self.at))
    }
}
