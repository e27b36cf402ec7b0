//! The tokens that a format's parser reports. Everything in this layer is built from them.

use std::borrow::Cow;

use crate::text::Span;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Object,
    Array,
    String,
    Number,
    True,
    False,
    Null,
    /// Text that stands where a value should, or a container that is too deep to analyse.
    Invalid,
    /// No text at all, where a value should be.
    Missing,
}

impl Type {
    pub fn is_container(self) -> bool {
        matches!(self, Type::Object | Type::Array)
    }
}

/// A token's role in the grammar. A token that error recovery inserted has an empty span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Key,
    /// A scalar, or the bracket that opens a container.
    Value(Type),
    Close,
    Comma,
    Colon,
    LineComment,
    BlockComment,
    /// Text that error recovery skipped.
    Stray,
    /// Part of the remainder of a file that the parser abandoned, because the file is not in its
    /// format. It counts as a comment.
    Unread,
}

impl Role {
    pub fn is_comment(self) -> bool {
        matches!(self, Role::LineComment | Role::BlockComment | Role::Unread)
    }

    pub fn opens(self) -> bool {
        matches!(self, Role::Value(kind) if kind.is_container())
    }
}

/// Decodes a string or a key, given its text with the quotes.
pub type Decode = fn(&str) -> Cow<'_, str>;

/// Receives a parser's tokens, in order.
pub trait TokenSink {
    /// Takes a token inside `depth` containers. A bracket counts as outside its own container.
    ///
    /// `starts_item` marks a key, or a value in an array or at the root. A key is always followed by
    /// a value, and an opening bracket by a closing one, with empty spans if the text lacks them.
    fn token(&mut self, role: Role, span: Span, depth: usize, starts_item: bool);
}

/// How many items a container has, in words.
pub fn count_items(kind: Type, items: usize) -> String {
    let noun = if kind == Type::Object { "key" } else { "item" };
    format!("{items} {noun}{}", if items == 1 { "" } else { "s" })
}
