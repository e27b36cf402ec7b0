//! The document outline.
//!
//! The text is traversed once, depth first, but symbols are collected by depth and returned level
//! by level. A truncated outline therefore keeps its top levels.

use crate::lang::{Context, Result, Symbol, SymbolKind};
use crate::limits::Capped;
use crate::text::clip;
use crate::values::{Item, Node, Tree, Type, count_items};

const NAME_CHARS: usize = 200;
const DETAIL_CHARS: usize = 60;

/// The symbols at one depth.
#[derive(Default)]
struct Level {
    /// Each symbol's `parent` is an index into the level above.
    symbols: Vec<Symbol>,
    /// How many items this level has in the containers seen so far, whether or not they were
    /// listed.
    count: usize,
}

struct Outline<'a> {
    tree: &'a Tree,
    cx: &'a Context,
    levels: Vec<Level>,
    wanted: usize,
}

pub fn symbols(tree: &Tree, cx: &Context, out: &mut Capped<Symbol>) -> Result<()> {
    // Collect one more symbol than fits, so that `out` records the truncation.
    let mut outline =
        Outline { tree, cx, levels: Vec::new(), wanted: out.room().saturating_add(1) };
    if tree.has_records() {
        outline.list(None, tree.roots(), 0, None)?;
    } else if let Some(root) = tree.items(None).next().filter(|root| root.value.role().opens()) {
        outline.list(Some(&root.value), tree.len(&root.value), 0, None)?;
    }
    let mut above = 0;
    for level in outline.levels {
        let first_parent = std::mem::replace(&mut above, out.items().len());
        let place = |it: Symbol| Symbol { parent: it.parent.map(|at| first_parent + at), ..it };
        out.extend(level.symbols.into_iter().map(place));
    }
    Ok(())
}

impl Outline<'_> {
    /// Lists a container's `len` items, and recursively their items, in document order.
    fn list(
        &mut self,
        container: Option<&Node>,
        len: usize,
        depth: usize,
        parent: Option<usize>,
    ) -> Result<()> {
        self.levels.resize_with(self.levels.len().max(depth + 1), Level::default);
        self.levels[depth].count += len;
        let ahead: usize = self.levels[..depth].iter().map(|level| level.count).sum();
        let room = self.wanted.saturating_sub(ahead + self.levels[depth].symbols.len());
        for (position, item) in self.tree.items(container).take(room).enumerate() {
            self.cx.cancel.check()?;
            // A member that a merge brought in is listed where it is written.
            if item.key.as_ref().is_some_and(|key| !self.tree.is_written(key)) {
                continue;
            }
            let (value, place) = (&item.value, self.levels[depth].symbols.len());
            let len = if value.role().opens() { self.tree.len(value) } else { 0 };
            self.levels[depth].symbols.push(symbol(self.tree, &item, len, position, parent));
            if len > 0 && value.depth() < Symbol::MAX_DEPTH && self.tree.is_written(value) {
                self.list(Some(value), len, depth + 1, Some(place))?;
            }
        }
        Ok(())
    }
}

fn symbol(tree: &Tree, item: &Item, len: usize, position: usize, parent: Option<usize>) -> Symbol {
    let (value, value_span) = (&item.value, tree.span(&item.value));
    let name = item.key.as_ref().map_or_else(
        || position.to_string(),
        |key| {
            let name = clip(&key.content(), NAME_CHARS);
            if name.trim().is_empty() { format!("\"{name}\"") } else { name }
        },
    );
    let (kind, detail) = match value.kind() {
        Type::Object => (SymbolKind::Module, count_items(Type::Object, len)),
        Type::Array => (SymbolKind::Array, count_items(Type::Array, len)),
        Type::String => (SymbolKind::String, clip(&value.preview(), DETAIL_CHARS)),
        Type::Number => (SymbolKind::Number, clip(value.written(), DETAIL_CHARS)),
        Type::True | Type::False => (SymbolKind::Boolean, value.written().into()),
        Type::Null | Type::Invalid | Type::Missing => {
            (SymbolKind::Variable, clip(&tree.shown(value), DETAIL_CHARS))
        }
    };
    let place = |span| tree.place(span).unwrap_or_default();
    let span = place(item.first().token_span().start..value_span.end);
    Symbol {
        name,
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        kind,
        name_span: item.key.as_ref().map_or(span.clone(), |key| place(key.token_span())),
        span,
        parent,
    }
}
