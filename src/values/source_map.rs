//! Maps positions back to the user's text, for a format whose values are read from a translation.
//!
//! An alias, as in YAML, copies a value, so that value has two positions in the source. Its *place*
//! is the alias that uses it, and its *origin* is the anchor where it is written. For any other
//! value the two are the same.

use std::sync::Arc;

use crate::text::{Span, Text};

/// Where some of a tree's text is written in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub span: Span,
    /// The alias that copied it to its place in the tree, if one did.
    pub alias: Option<Span>,
}

/// Maps between a tree's text and its source. Text that has no place in the source maps to `None`.
pub trait SourceMap {
    fn source(&self) -> &Text;

    /// The place in the source of a span of the tree's text. For a copied value, this is its alias.
    fn place(&self, span: Span) -> Option<Origin>;

    /// Where a span of the tree's text is written in the source. For a copied value, this is its
    /// anchor.
    fn origin(&self, span: Span) -> Option<Origin> {
        self.place(span)
    }

    /// The start, in the tree's text, of the token at an offset of the source.
    fn token_at(&self, offset: usize) -> Option<usize>;

    /// The start, in the tree's text, of the first token that starts at or after an offset of the
    /// source.
    fn token_after(&self, offset: usize) -> Option<usize>;
}

impl<T: SourceMap> SourceMap for Arc<T> {
    fn source(&self) -> &Text {
        T::source(self)
    }

    fn place(&self, span: Span) -> Option<Origin> {
        T::place(self, span)
    }

    fn origin(&self, span: Span) -> Option<Origin> {
        T::origin(self, span)
    }

    fn token_at(&self, offset: usize) -> Option<usize> {
        T::token_at(self, offset)
    }

    fn token_after(&self, offset: usize) -> Option<usize> {
        T::token_after(self, offset)
    }
}
