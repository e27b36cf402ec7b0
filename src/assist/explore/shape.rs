//! What a value is, without its content.

use serde::Serialize;

use crate::assist::pointer::Target;
use crate::values::{Node, Tree, Type};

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
    pub(super) fn of(tree: &Tree, node: &Node) -> Shape {
        let span = tree.place(tree.span(node)).unwrap_or_default();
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
            line: tree.source().line_of(span.start) + 1,
        }
    }

    pub(super) fn of_target(tree: &Tree, target: &Target) -> Shape {
        let records = || Shape {
            kind: "array",
            count: Some(target.len(tree)),
            bytes: tree.source().len(),
            line: 1,
        };
        target.node().map_or_else(records, |node| Shape::of(tree, node))
    }
}
