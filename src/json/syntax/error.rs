//! What can be wrong with JSON text.

use super::grammar::{Container, Expected};

/// A kind of fault.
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
    /// A token that fits nowhere, where this other fault's token was expected.
    Stray(Expected),
    AfterEnd,
    /// So much junk follows the value that the rest is not read.
    Abandoned,
    TooDeep,
    Comment,
    TrailingComma,
    DuplicateKey,
}

/// Faults that a dialect or a setting treats alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    /// First, since the blocks reserve the lowest bit for it.
    DuplicateKey,
    /// The text is not JSON in any dialect, so it gets no edit.
    Error,
    Comment,
    TrailingComma,
}

const _: () = assert!(ErrorClass::DuplicateKey.bit() == crate::values::DUPLICATE_KEYS);

impl ErrorClass {
    /// Gravest first.
    pub const ALL: [ErrorClass; 4] = [
        ErrorClass::Error,
        ErrorClass::DuplicateKey,
        ErrorClass::TrailingComma,
        ErrorClass::Comment,
    ];

    /// This class as a member of a set.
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

/// A fault, placed from the start of the text that the parser was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: SyntaxErrorKind,
    /// Negative when it is on a token from before the parser last stopped.
    pub start: isize,
    pub len: usize,
}
