//! What can be wrong with JSON text.

use super::Container;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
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
    Stray(Wanted),
    AfterEnd,
    /// So much junk follows the value that the rest is not read.
    Abandoned,
    TooDeep,
    Comment,
    TrailingComma,
    DuplicateKey,
}

/// What the parser was ready for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Key,
    Colon,
    Value,
    CommaOrClose(Container),
}

/// Faults that a dialect or a setting treats alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The text is not JSON in any dialect, so it gets no edit.
    Error,
    Comment,
    TrailingComma,
    DuplicateKey,
}

impl Class {
    /// Gravest first.
    pub const ALL: [Class; 4] =
        [Class::Error, Class::DuplicateKey, Class::TrailingComma, Class::Comment];

    /// This class as a member of a set.
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl Flaw {
    pub fn class(self) -> Class {
        match self {
            Flaw::Comment => Class::Comment,
            Flaw::TrailingComma => Class::TrailingComma,
            Flaw::DuplicateKey => Class::DuplicateKey,
            _ => Class::Error,
        }
    }
}

/// A fault, placed from the start of the text that the parser was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub flaw: Flaw,
    /// Negative when it is on a token from before the parser last stopped.
    pub start: isize,
    pub len: usize,
}
