//! The parser's state between two tokens: the open containers, and what it expects next.

use std::sync::Arc;

use super::error_streak::ErrorStreak;
use crate::values::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Array,
    Object,
}

impl From<Container> for Type {
    fn from(container: Container) -> Type {
        if container == Container::Object { Type::Object } else { Type::Array }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expect {
    /// The text's first byte, where a byte-order mark may stand.
    #[default]
    Start,
    Root,
    /// Nothing: the root value is complete.
    End,
    FirstItem,
    Item,
    FirstKey,
    Key,
    Colon,
    Value,
    /// A comma or a closing bracket.
    Comma,
    /// Anything, inside a container that is too deep to analyse.
    Skipped,
    /// Nothing more is read.
    Abandoned,
}

/// What the parser expected, as named in an error message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Key,
    Colon,
    Value,
    CommaOrClose(Container),
}

/// The open containers, as one bit each. It allocates only beyond 64 levels, and cloning it never
/// allocates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    depth: usize,
    innermost: u64,
    outer: Option<Arc<Vec<u64>>>,
}

impl Stack {
    #[inline(always)]
    pub fn push(&mut self, container: Container) {
        if self.depth > 0 && self.depth.is_multiple_of(64) {
            self.spill();
        }
        self.innermost = self.innermost << 1 | container as u64;
        self.depth += 1;
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.depth -= 1;
        self.innermost >>= 1;
        if self.depth > 0 && self.depth.is_multiple_of(64) {
            self.refill();
        }
    }

    #[cold]
    fn spill(&mut self) {
        Arc::make_mut(self.outer.get_or_insert_default()).push(std::mem::take(&mut self.innermost));
    }

    #[cold]
    fn refill(&mut self) {
        self.innermost =
            self.outer.as_mut().and_then(|outer| Arc::make_mut(outer).pop()).unwrap_or(0);
        self.outer.take_if(|outer| outer.is_empty());
    }

    #[inline(always)]
    pub fn top(&self) -> Option<Container> {
        let is_object = self.innermost & 1 == 1;
        (self.depth > 0).then_some(if is_object { Container::Object } else { Container::Array })
    }
}

/// All that the parser carries from one token to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub(super) expect: Expect,
    pub(super) stack: Stack,
    /// The brackets that are open past the depth limit.
    pub(super) skipped_depth: usize,
    /// Whether the last token had an error. An error on the next token is then most likely a
    /// consequence of it, and is not reported.
    pub(super) follows_error: bool,
    /// Whether text after the root value has been reported.
    pub(super) has_overrun: bool,
    pub(super) streak: ErrorStreak,
    /// A second streak, which counts only text after the root value that does not start another
    /// value.
    pub(super) junk: ErrorStreak,
    /// The bytes since the last token that was not a comment, when the parser stopped.
    pub(super) since_token: usize,
}

impl State {
    /// How many containers are open.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.stack.depth
    }

    /// Whether the next token starts an item, or ends their list.
    pub fn is_between_items(&self) -> bool {
        matches!(self.expect, Expect::Root | Expect::Item | Expect::Key | Expect::Abandoned)
    }

    /// Whether the parser is in a long streak of errors, or has abandoned the file.
    pub fn has_error_streak(&self) -> bool {
        self.streak.is_long() || self.expect == Expect::Abandoned
    }

    /// Whether the last token was a key, or its colon.
    pub fn is_after_key(&self) -> bool {
        matches!(self.expect, Expect::Colon | Expect::Value)
    }

    pub(super) fn wanted(&self) -> Expected {
        match (self.expect, self.stack.top()) {
            (Expect::FirstKey | Expect::Key, _) => Expected::Key,
            (Expect::Colon, _) => Expected::Colon,
            (Expect::Comma, Some(container)) => Expected::CommaOrClose(container),
            _ => Expected::Value,
        }
    }
}
