//! The tokens of the client language and of expressions.

use super::quotes::string_end;
use crate::lang::gwdk::at::At;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Name,
    Number,
    String,
    Comment,
    /// An operator, a bracket, or a character that has no meaning.
    Mark,
    Newline,
    End,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    /// The source up to the end of what is to be read.
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, part: At) -> Self {
        Lexer { text: &source[At::new(0, part.end())], at: part.start() }
    }

    pub fn next(&mut self) -> (Lexeme, At) {
        let rest = self.text.get(self.at..).unwrap_or_default();
        let blanks = rest.bytes().take_while(|&b| b != b'\n' && b.is_ascii_whitespace()).count();
        let (start, rest) = (self.at + blanks, &rest[blanks..]);
        let run = |fits: fn(char) -> bool| rest.find(|c| !fits(c)).unwrap_or(rest.len());
        let until = |skip: usize, end: &str| {
            rest[skip..].find(end).map_or(rest.len(), |at| skip + at + end.len())
        };
        let (lexeme, length) = match (rest.chars().next(), rest.as_bytes()) {
            (None, _) => (Lexeme::End, 0),
            (Some('\n'), _) => (Lexeme::Newline, 1),
            (Some('0'..='9'), _) => {
                (Lexeme::Number, run(|c| c.is_ascii_alphanumeric() || c == '.'))
            }
            (Some(c), _) if c.is_alphabetic() || c == '_' => {
                (Lexeme::Name, run(|c| c.is_alphanumeric() || c == '_'))
            }
            (Some('"' | '\''), bytes) => {
                (Lexeme::String, string_end(bytes, 0).unwrap_or_else(|end| end))
            }
            (Some('`'), _) => (Lexeme::String, until(1, "`")),
            (_, [b'/', b'/', ..]) => (Lexeme::Comment, run(|c| c != '\n')),
            (_, [b'/', b'*', ..]) => (Lexeme::Comment, until(2, "*/")),
            (_, [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..]) => (Lexeme::Mark, 2),
            (_, [a @ (b'&' | b'|' | b'+' | b'-'), b, ..]) if a == b => (Lexeme::Mark, 2),
            (Some(c), _) => (Lexeme::Mark, c.len_utf8()),
        };
        self.at = start + length;
        (lexeme, At::new(start, self.at))
    }
}
