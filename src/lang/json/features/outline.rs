//! The outline, a level at a time, so that one that is cut short keeps the top levels.

use std::collections::VecDeque;

use crate::lang::json::syntax::Type;
use crate::lang::json::tree::{Item, Place, Tree};
use crate::lang::{Answer, Context, Symbol, SymbolKind};
use crate::limits::Capped;
use crate::text::clip;

const NAME_CHARS: usize = 200;
const DETAIL_CHARS: usize = 60;

pub fn symbols(tree: &Tree<'_>, cx: &Context, out: &mut Capped<Symbol>) -> Answer<()> {
    // Containers whose items are yet to be listed, with their symbol. `None` lists the root values.
    let mut queue: VecDeque<(Option<Place>, Option<usize>)> = VecDeque::new();
    if tree.index.rules.lines {
        queue.push_back((None, None));
    } else {
        queue.extend(tree.items(None).next().map(|root| (Some(root.value.place()), None)));
    }
    while let Some((container, parent)) = queue.pop_front() {
        let container = container.map(|place| tree.node(place));
        for (position, item) in tree.items(container.as_ref()).enumerate() {
            cx.cancel.check()?;
            if item.value.role().opens() && item.value.depth() < Symbol::MAX_DEPTH {
                queue.push_back((Some(item.value.place()), Some(out.items().len())));
            }
            if !out.push(symbol(tree, &item, position, parent)) {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn symbol(tree: &Tree<'_>, item: &Item, position: usize, parent: Option<usize>) -> Symbol {
    let (value, value_span) = (&item.value, tree.span(&item.value));
    let name = item.key.as_ref().map_or_else(
        || position.to_string(),
        |key| {
            let name = clip(&key.content(), NAME_CHARS);
            if name.trim().is_empty() { format!("\"{name}\"") } else { name }
        },
    );
    let (kind, detail) = match value.kind() {
        Type::Object => (SymbolKind::Module, super::count(Type::Object, tree.len(value))),
        Type::Array => (SymbolKind::Array, super::count(Type::Array, tree.len(value))),
        Type::String => (SymbolKind::String, clip(&value.content(), DETAIL_CHARS)),
        Type::Number => (SymbolKind::Number, clip(value.written(), DETAIL_CHARS)),
        Type::True | Type::False => (SymbolKind::Boolean, value.written().into()),
        Type::Null | Type::Invalid | Type::Missing => {
            (SymbolKind::Variable, clip(value.written(), DETAIL_CHARS))
        }
    };
    Symbol {
        name,
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        kind,
        span: item.first().token_span().start..value_span.end,
        name_span: item.key.as_ref().map_or(value_span, |key| key.token_span()),
        parent,
    }
}
