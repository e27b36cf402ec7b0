//! Colours: strings such as `"#ff8800"` whose schema has the format `color` or `color-hex`.

use super::search;
use crate::lang::json::schema::{Schema, Schemas};
use crate::lang::json::syntax::Type;
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Color, Context};
use crate::limits::Capped;
use crate::text::Span;

/// For each colour that there is room for, how many look-alikes may be turned down.
const CANDIDATES_PER_COLOR: usize = 4;

pub fn colors(
    tree: &Tree<'_>,
    schemas: &Schemas,
    cx: &Context,
    out: &mut Capped<(Span, Color)>,
) -> Answer<()> {
    // Editors ask after every change, and nearly no schema has colours.
    if !schemas.has_colors() {
        return Ok(());
    }
    let mut candidates = out.room().saturating_add(1).saturating_mul(CANDIDATES_PER_COLOR);
    search::strings(tree, "\"#", cx, |node| {
        let Some(color) = parse(&node.content()).filter(|_| node.kind() == Type::String) else {
            return true;
        };
        let mut found = Schema::expand_all(schemas.roots());
        for item in tree.path(node.token_span().start).iter().skip(1) {
            let own = found.iter().flat_map(|schema| match &item.key {
                Some(key) => schema.for_key(&key.content()),
                None => schema.for_index(tree.position(item)).into_iter().collect(),
            });
            found = Schema::expand_all(own);
        }
        candidates -= 1;
        if candidates == 0 {
            out.cut();
            return false;
        }
        !found.into_iter().any(Schema::is_color) || out.push((node.token_span(), color))
    })
}

/// `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
fn parse(text: &str) -> Option<Color> {
    let digits = text.strip_prefix('#').filter(|digits| matches!(digits.len(), 3 | 4 | 6 | 8))?;
    let digits: Vec<u32> = digits.chars().map(|c| c.to_digit(16)).collect::<Option<_>>()?;
    let mut color = [u8::MAX; 4];
    for (channel, digits) in
        color.iter_mut().zip(digits.chunks(if digits.len() > 4 { 2 } else { 1 }))
    {
        *channel = (digits[0] << 4 | digits[digits.len() - 1]) as u8;
    }
    Some(color)
}

/// A colour as a JSON string.
pub fn written([red, green, blue, alpha]: Color) -> String {
    let alpha = if alpha == u8::MAX { String::new() } else { format!("{alpha:02x}") };
    format!("\"#{red:02x}{green:02x}{blue:02x}{alpha}\"")
}
