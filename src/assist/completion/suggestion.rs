//! Describes a cursor and the suggestions for it, independently of any format's syntax.

use crate::values::{Item, Tree, Type, Value};

/// How many of a container's items are examined, to avoid suggesting what it already has.
const MAX_SIBLINGS: usize = 20_000;
/// A schema's value that is longer than this is not offered.
const MAX_VALUE_BYTES: usize = 64 * 1024;

/// What belongs at a cursor.
pub enum Slot {
    Root,
    Key,
    /// The value of this key.
    Member(String),
    /// The item of an array at this index.
    Item(usize),
}

/// Where a cursor is among the values.
pub struct Cursor {
    pub slot: Slot,
    /// The items from a root value down to the container that the cursor is in.
    pub path: Vec<Item>,
    /// The item that the cursor is on.
    pub typed: Option<Item>,
}

impl Cursor {
    /// The container's other items.
    pub fn siblings<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = Item> + 'a {
        let typed = self.typed.as_ref().map(|item| item.first().id());
        let items =
            self.path.last().into_iter().flat_map(|container| tree.items(Some(&container.value)));
        items.take(MAX_SIBLINGS).filter(move |item| Some(item.first().id()) != typed)
    }
}

pub enum Suggestion<'a> {
    /// A key, and the start of its value.
    Key(&'a str, Template<'a>),
    Value(Template<'a>),
}

/// A value to insert.
pub enum Template<'a> {
    Literal(&'a str),
    /// A value that is selected, so that typing replaces it.
    Placeholder(String),
    /// An empty container with the cursor inside.
    Empty(Type),
    /// An entry of a schema's `defaultSnippets`.
    Snippet(Value<'a>),
    /// No value. The user chooses one from the completion list that opens next.
    Choice,
}

/// A schema's value in JSON notation, unless it is very long.
pub fn literal(value: Value<'_>) -> Option<String> {
    Some(value.to_json(MAX_VALUE_BYTES)).filter(|json| json.len() <= MAX_VALUE_BYTES)
}
