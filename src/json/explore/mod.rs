//! Exploring a document that is too large to read whole, by JSON Pointer.
//!
//! Counts and sizes come from the index, and only the blocks that an answer shows are parsed, so a
//! page deep in a large array costs about what the first one does. JSON Lines counts as an array.

mod allowed;
mod applied;
mod domain;
mod outline;
mod page;
mod pointer;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::Serialize;

pub use self::allowed::Description;
pub(super) use self::applied::Applied;
pub(super) use self::domain::Domain;
pub use self::outline::{Entry, Outline};
pub use self::page::{Data, Page};
pub(super) use self::pointer::Target;
use super::Json;
use super::syntax::{Class, Type};
use super::tree::{Node, Tree};
use crate::lang::{Context, Document, Result};
use crate::schema::Schemas;

/// Which of a list's items to give.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// How many to pass over.
    pub offset: usize,
    /// The most to give. Without it, that is as many as suit the list.
    pub limit: Option<usize>,
    /// About how many bytes they may take as JSON.
    pub room: usize,
}

impl Window {
    /// The first of `items` that fit, and at least one. They have been passed over already.
    pub fn fill<T: Serialize>(&self, usual: usize, items: impl Iterator<Item = T>) -> Vec<T> {
        let mut used = 0;
        let fits = |item: &T| {
            let is_first = used == 0;
            used += json_len(item) + 1;
            is_first || used <= self.room
        };
        items.take(self.limit.unwrap_or(usual)).take_while(fits).collect()
    }

    /// Where to go on after `given` of `total` items, unless that was all.
    pub fn next(&self, given: usize, total: usize) -> Option<usize> {
        Some(self.offset.saturating_add(given)).filter(|&next| next < total)
    }
}

fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// What a value is, without its content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Shape {
    /// object, array, string, number, boolean or null; invalid where the text is no JSON value.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// How many keys or items it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// Its size in the file.
    pub bytes: usize,
    /// The line that it starts on, from 1.
    pub line: usize,
}

impl Shape {
    fn of(tree: &Tree<'_>, node: &Node) -> Shape {
        let span = tree.span(node);
        Shape {
            kind: match node.kind() {
                Type::Object => "object",
                Type::Array => "array",
                Type::String => "string",
                Type::Number => "number",
                Type::True | Type::False => "boolean",
                Type::Null => "null",
                Type::Invalid | Type::Missing => "invalid",
            },
            count: node.kind().is_container().then(|| tree.len(node)),
            bytes: span.len(),
            line: tree.text.line_of(span.start) + 1,
        }
    }

    fn of_target(tree: &Tree<'_>, target: &Target) -> Shape {
        let records = || Shape {
            kind: "array",
            count: Some(target.len(tree)),
            bytes: tree.text.len(),
            line: 1,
        };
        target.node().map_or_else(records, |node| Shape::of(tree, node))
    }
}

/// Each of these fails if the work is cancelled, and declines a pointer that leads nowhere.
impl Json {
    /// The value at `pointer`, or as much of it as fits `window`.
    pub fn page(
        &self,
        doc: &Document,
        pointer: &str,
        window: Window,
        cx: &Context,
    ) -> Result<(Page, Data)> {
        let steps = pointer::steps(pointer)?;
        self.with_tree(doc, cx, |tree| {
            page::page(tree, &Target::find(tree, &steps, cx)?, window, cx)
        })
    }

    /// The values down to `depth` levels under `pointer`. The window is over the first level.
    pub fn outline(
        &self,
        doc: &Document,
        pointer: &str,
        depth: usize,
        window: Window,
        cx: &Context,
    ) -> Result<Outline> {
        let steps = pointer::steps(pointer)?;
        self.with_tree(doc, cx, |tree| {
            outline::outline(tree, &Target::find(tree, &steps, cx)?, depth, window, cx)
        })
    }

    /// What the schemas allow at `pointer`, which need not lead anywhere yet. The window is over
    /// the listed values, and then the keys.
    pub fn describe(
        &self,
        doc: &Document,
        schemas: &Schemas,
        pointer: &str,
        window: Window,
        cx: &Context,
    ) -> Result<Description> {
        let steps = pointer::steps(pointer)?;
        self.with_tree(doc, cx, |tree| allowed::describe(tree, schemas, &steps, window, cx))
    }

    /// The schemas that a document is checked against.
    pub fn schemas_for(&self, doc: &Document, cx: &Context) -> Result<Option<Arc<Schemas>>> {
        self.with_tree(doc, cx, |tree| self.schemas(doc, tree, cx))
    }

    /// Lends `work` a way to the pointer of the value that holds an offset, if any does
    /// and it is of a length to be of use.
    pub fn with_pointers<T>(
        &self,
        doc: &Document,
        cx: &Context,
        work: impl FnOnce(&dyn Fn(usize) -> Option<String>) -> T,
    ) -> Result<T> {
        const MAX_POINTER_STEPS: usize = 64;
        const MAX_POINTER_BYTES: usize = 8192;
        self.with_tree(doc, cx, |tree| {
            Ok(work(&|offset| {
                tree.token_at(offset).filter(|token| token.depth() <= MAX_POINTER_STEPS)?;
                let path = Some(tree.path(offset)).filter(|path| !path.is_empty());
                path.map(|path| Target(path).pointer(tree))
                    .filter(|it| it.len() <= MAX_POINTER_BYTES)
            }))
        })
    }

    /// Whether a document that should hold one value holds only blanks and comments.
    pub fn lacks_value(&self, doc: &Document, cx: &Context) -> Result<bool> {
        self.with_tree(doc, cx, |tree| Ok(!tree.index.rules.lines && tree.roots() == 0))
    }

    /// Whether a document has a syntax error, so that its values are only a best reading.
    pub fn is_broken(&self, doc: &Document, cx: &Context) -> Result<bool> {
        self.with_tree(doc, cx, |tree| Ok(tree.index.has(Class::Error)))
    }
}
