//! What can be wrong with JSON text.

use super::grammar::{Container, Expected};

/// A kind of syntax error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    UnclosedComment,
    UnclosedString,
    UnopenedString,
    UnescapedQuote,
    BadEscape,
    BadUnicodeEscape,
    ControlCharacter,
    BadNumber,
    BadValue,
    UnquotedKey,
    MissingKey,
    MissingColon,
    MissingComma,
    MissingValue,
    Unclosed(Container),
    Unopened(Container),
    WrongBracket(Container),
    /// A token that fits nowhere, and what was expected in its place.
    Stray(Expected),
    AfterEnd,
    /// So much junk follows the root value that the rest of the file is not read.
    Abandoned,
    TooDeep,
    Comment,
    TrailingComma,
    DuplicateKey,
}

/// A group of error kinds that dialects and settings treat alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    /// This comes first, because blocks reserve the lowest bit for duplicate keys.
    DuplicateKey,
    /// The text is not JSON in any dialect, so it is not formatted or sorted.
    Error,
    Comment,
    TrailingComma,
}

const _: () = assert!(ErrorClass::DuplicateKey.bit() == crate::values::DUPLICATE_KEYS);

impl ErrorClass {
    /// All the classes, the most serious first.
    pub const ALL: [ErrorClass; 4] = [
        ErrorClass::Error,
        ErrorClass::DuplicateKey,
        ErrorClass::TrailingComma,
        ErrorClass::Comment,
    ];

    /// The bit that stands for this class in a set of classes.
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl SyntaxErrorKind {
    pub fn class(self) -> ErrorClass {
        match self {
            SyntaxErrorKind::Comment => ErrorClass::Comment,
            SyntaxErrorKind::TrailingComma => ErrorClass::TrailingComma,
            SyntaxErrorKind::DuplicateKey => ErrorClass::DuplicateKey,
            _ => ErrorClass::Error,
        }
    }
}

/// A syntax error. Its position is relative to the start of the text that the parser was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    /// It is negative if the error is on a token from before the point where the parser resumed.
    pub start: isize,
    pub len: usize,
}
