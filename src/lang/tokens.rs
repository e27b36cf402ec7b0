//! Spans that an editor colours by their meaning.

use crate::text::Span;

/// What a token means. Its value is its place in [`TokenKind::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum TokenKind {
    Decorator,
    Variable,
    String,
    Operator,
    Keyword,
    Comment,
    Number,
    Namespace,
    Type,
    Class,
    Function,
    Property,
}

impl TokenKind {
    /// The protocol's name for each kind.
    pub const NAMES: &[&str] = &[
        "decorator",
        "variable",
        "string",
        "operator",
        "keyword",
        "comment",
        "number",
        "namespace",
        "type",
        "class",
        "function",
        "property",
    ];
}

/// A span to colour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Where it is, on one line.
    pub span: Span,
    /// What it means.
    pub kind: TokenKind,
}
