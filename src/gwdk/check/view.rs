//! A view or a fragment, as the checks of markup see it.

use crate::gwdk::problem::PARSE;
use crate::gwdk::syntax::{Attribute, Block, File, Markup, Node};

/// A view or a fragment, with the file that it is in.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub file: &'a File,
    pub source: &'a str,
    pub block: &'a Block,
    pub markup: &'a Markup,
}

impl<'a> View<'a> {
    /// The code of a syntax error in it.
    pub fn code(self) -> &'static str {
        if self.block.kind() == "view" { PARSE } else { "view_parse_error" }
    }

    pub fn tag(self, node: &Node) -> &'a str {
        &self.source[node.name]
    }

    pub fn attribute(self, node: &Node, key: &str) -> Option<&'a Attribute> {
        self.markup.attribute(self.source, node, key)
    }

    /// An attribute's value, if it has one that no data can change.
    pub fn literal(self, node: &Node, key: &str) -> Option<&'a str> {
        self.attribute(node, key)?.literal(self.source)
    }
}
