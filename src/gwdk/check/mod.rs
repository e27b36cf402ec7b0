//! The checks that one parsed file can answer alone, apart from those of names and types.

mod access;
mod attributes;
mod directives;
mod lanes;
mod metadata;
mod routes;
mod structure;

pub(super) use routes::routes;

use super::fault::{Faults, PARSE};
use super::syntax::{Attribute, Block, File, FileKind, Markup, Node};
use crate::limits::Limits;

/// All but [`routes`] and [`accessibility`].
pub(super) fn file(file: &File, limits: &Limits, faults: &mut Faults<'_>) {
    if file.kind == FileKind::Asset {
        return;
    }
    structure::check(file, faults);
    metadata::check(file, faults);
    let server = lanes::ServerData::of(file, limits);
    server.check(file, faults);
    let mut contracts = directives::Contracts::of(file);
    for (block, markup) in file.markups() {
        let view = View { file, source: &file.source, block, markup };
        attributes::check(view, faults);
        directives::check(view, &mut contracts, faults);
        lanes::check(view, &server, faults);
    }
    contracts.finish(faults);
}

pub(super) fn accessibility(file: &File, faults: &mut Faults<'_>) {
    for (block, markup) in file.markups().filter(|(block, _)| block.kind() == "view") {
        access::check(View { file, source: &file.source, block, markup }, faults);
    }
}

/// A view or a fragment, with the file that it is in.
#[derive(Clone, Copy)]
struct View<'a> {
    file: &'a File,
    source: &'a str,
    block: &'a Block,
    markup: &'a Markup,
}

impl<'a> View<'a> {
    /// The code of a syntax fault in it.
    fn code(self) -> &'static str {
        if self.block.kind() == "view" { PARSE } else { "view_parse_error" }
    }

    fn tag(self, node: &Node) -> &'a str {
        &self.source[node.name]
    }

    fn attribute(self, node: &Node, key: &str) -> Option<&'a Attribute> {
        self.markup.attribute(self.source, node, key)
    }

    /// An attribute's value, if it has one that no data can change.
    fn literal(self, node: &Node, key: &str) -> Option<&'a str> {
        self.attribute(node, key)?.literal(self.source)
    }
}
