//! Finding strings by how they start, without parsing the blocks that have none.

use memchr::memmem::Finder;

use crate::lang::{Context, Result};
use crate::values::{Node, Tree};

/// Visits each key and string whose written form starts with `start`, until `visit` returns
/// `false`.
pub fn strings(
    tree: &Tree,
    start: &str,
    cx: &Context,
    mut visit: impl FnMut(Node) -> bool,
) -> Result<()> {
    let (finder, blocks) = (Finder::new(start), tree.blocks());
    for block in 0..blocks.len() {
        cx.cancel.check()?;
        let from = blocks.start(block);
        let text = tree.text.slice(from..blocks.start(block + 1));
        let found = finder.find_iter(text.as_bytes()).filter_map(|at| {
            tree.token_at(from + at).filter(|node| node.token_span().start == from + at)
        });
        if !{ found }.all(&mut visit) {
            break;
        }
    }
    Ok(())
}
