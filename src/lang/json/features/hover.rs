//! The path to the place under the pointer, with a container's size.

use std::fmt::Write;

use crate::lang::json::syntax::Type;
use crate::lang::json::tree::{Item, Tree};
use crate::lang::{Hover, Markup};
use crate::limits::Size;
use crate::text::clip;

const KEY_CHARS: usize = 200;

pub fn hover(tree: &Tree<'_>, offset: usize) -> Option<Hover> {
    let token = tree.token_at(offset).filter(|token| !token.role().is_comment())?;
    let path = tree.path(offset);
    let Item { key, value } = path.last()?;
    let value_span = tree.span(value);
    // A hover over all of a large container would cover the screen, and not move with the pointer.
    let mut places = key.iter().chain([value, &token]).map(|node| node.token_span());
    let span = places.find(|span| (span.start..=span.end).contains(&offset))?;

    let mut contents = Markup::default().code(&json_path(tree, &path));
    if value.role().opens() {
        let name = if value.kind() == Type::Object { "Object" } else { "Array" };
        let count = super::count(value.kind(), tree.len(value));
        contents = contents
            .paragraph()
            .text(&format!("{name} of {count}, {}", Size::of(value_span.len())));
    }
    Some(Hover { span, contents })
}

pub fn path(tree: &Tree<'_>, offset: usize) -> Option<String> {
    Some(tree.path(offset)).filter(|path| !path.is_empty()).map(|path| json_path(tree, &path))
}

/// The path in JSONPath's notation. JSON Lines counts as an array of its records.
fn json_path(tree: &Tree<'_>, path: &[Item]) -> String {
    let mut written = String::from("$");
    for item in &path[usize::from(!tree.index.rules.lines)..] {
        let key = item.key.as_ref().map(|key| key.content());
        let is_name = |key: &str| {
            key.starts_with(|c: char| !c.is_numeric())
                && key.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        let _ = match key {
            None => write!(written, "[{}]", tree.position(item)),
            Some(key) if is_name(&key) => write!(written, ".{}", clip(&key, KEY_CHARS)),
            Some(key) => {
                let quoted = key.replace('\\', r"\\").replace('"', "\\\"");
                write!(written, "[\"{}\"]", clip(&quoted, KEY_CHARS))
            }
        };
    }
    written
}
