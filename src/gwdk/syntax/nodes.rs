//! Parsed markup: a flat list of nodes in source order, each before its descendants.

use std::ops::Range;

use super::words::trim;
use crate::gwdk::span::Span32;
use crate::gwdk::steps;
use crate::gwdk::vocabulary::directives::Directive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Element,
    Call,
    Text,
    Await,
    /// The `{:then}` or `{:catch}` part of an await block.
    Branch,
}

pub struct Node {
    pub kind: NodeKind,
    /// All of it.
    pub at: Span32,
    /// The opening tag or marker.
    pub opening: Span32,
    /// A tag's name, an await block's expression, or a branch's binding.
    pub name: Span32,
    /// The name in the closing tag, if there is one.
    pub closing: Span32,
    /// Whether the opening tag lacks its `>`.
    pub is_unfinished: bool,
    pub depth: u32,
    /// The index of the first node after its descendants.
    pub next: u32,
    pub(super) attributes: Range<u32>,
}

#[derive(Default)]
pub struct Markup {
    pub nodes: Vec<Node>,
    pub attributes: Vec<Attribute>,
    /// Whether it has no syntax error, so that the nodes are just what was meant.
    pub is_valid: bool,
    /// Whether reading stopped at the depth limit.
    pub is_partial: bool,
}

impl Markup {
    pub fn attributes(&self, node: &Node) -> &[Attribute] {
        steps::take(1 + node.attributes.len() / 8);
        &self.attributes[node.attributes.start as usize..node.attributes.end as usize]
    }

    pub fn directive(&self, node: &Node, directive: Directive) -> Option<&Attribute> {
        self.attributes(node).iter().find(|attribute| attribute.directive == Some(directive))
    }

    pub fn attribute(&self, source: &str, node: &Node, key: &str) -> Option<&Attribute> {
        self.attributes(node).iter().find(|attribute| attribute.key(source) == key)
    }

    /// The elements and calls, with their indexes.
    pub fn tags(&self) -> impl Iterator<Item = (usize, &Node)> {
        let is_tag = |node: &Node| matches!(node.kind, NodeKind::Element | NodeKind::Call);
        self.nodes.iter().enumerate().filter(move |(_, node)| is_tag(node))
    }

    /// The nodes that start before `offset`.
    pub fn before(&self, offset: usize) -> &[Node] {
        &self.nodes[..self.nodes.partition_point(|node| node.at.start() < offset)]
    }
}

/// How an attribute is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Flag,
    Quoted,
    Braced,
    /// `.name`
    Class,
    /// `#name`
    Id,
    /// `{...props}`
    Spread,
    /// With a value whose error has been reported.
    Broken,
}

pub struct Attribute {
    pub at: Span32,
    /// Empty for a shorthand or a spread.
    pub name: Span32,
    /// Without its quotes, braces or mark.
    pub value: Span32,
    pub form: Form,
    pub directive: Option<Directive>,
}

impl Attribute {
    /// A directive's value as a word, which braces may hold bare or in quotes.
    pub fn word<'a>(&self, source: &'a str) -> &'a str {
        let value = trim(&source[self.value]);
        let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inner.filter(|inner| self.form == Form::Braced && !inner.contains('"')).unwrap_or(value)
    }

    /// Its name, or the one that a shorthand stands for.
    pub fn key<'a>(&self, source: &'a str) -> &'a str {
        steps::step();
        match self.form {
            Form::Class => "class",
            Form::Id => "id",
            _ => &source[self.name],
        }
    }

    /// Its value, if no data can change that.
    pub fn literal<'a>(&self, source: &'a str) -> Option<&'a str> {
        let is_text = matches!(self.form, Form::Flag | Form::Quoted | Form::Class | Form::Id);
        Some(&source[self.value]).filter(|value| is_text && !value.contains('{'))
    }
}
