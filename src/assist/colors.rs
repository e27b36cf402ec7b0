//! Colours: strings such as `"#ff8800"` whose schema has the format `color` or `color-hex`.

use super::search;
use crate::lang::{Color, Context, Result};
use crate::limits::Capped;
use crate::schema::{LookupBudget, Schema, Schemas};
use crate::text::Span;
use crate::values::{Tree, Type, hex_color};

/// How many strings that look like colours are examined for each colour that fits in the result.
const CANDIDATES_PER_COLOR: usize = 4;

pub fn colors(
    tree: &Tree,
    schemas: &Schemas,
    cx: &Context,
    out: &mut Capped<(Span, Color)>,
) -> Result<()> {
    // Editors ask after every change and few schemas have colours, so return early if possible.
    if !schemas.has_colors() {
        return Ok(());
    }
    let mut candidates = out.room().saturating_add(1).saturating_mul(CANDIDATES_PER_COLOR);
    let budget = LookupBudget::new(cx);
    search::strings(tree, "\"#", cx, |node| {
        let Some(color) = hex_color::parse(&node.preview()).filter(|_| node.kind() == Type::String)
        else {
            return true;
        };
        let found = schemas.possible_at(tree, &tree.path(node.token_span().start), &budget);
        candidates -= 1;
        if candidates == 0 || budget.is_spent() {
            out.cut();
            return false;
        }
        let is_color = found.into_iter().any(Schema::is_color) && tree.is_written(&node);
        tree.place(node.token_span())
            .filter(|_| is_color)
            .is_none_or(|span| out.push((span, color)))
    })
}
