//! Hovers, which show a value's schema documentation, its path and, for a container, its size.

use std::fmt::Write;

use super::documentation::{self, ListedValue};
use crate::lang::{Context, Hover, Markup, Result};
use crate::limits::Size;
use crate::schema::{LookupBudget, Schema, Schemas};
use crate::text::clip;
use crate::values::{Item, Tree, Type, Value, count_items};

const KEY_CHARS: usize = 200;
const MAX_EXAMPLES: usize = 5;

/// The hover at `offset`, which is an offset in the tree's text.
pub fn hover(
    tree: &Tree,
    schemas: Option<&Schemas>,
    offset: usize,
    cx: &Context,
) -> Result<Option<Hover>> {
    let path = tree.path(offset);
    let token = tree.token_at(offset).filter(|token| !token.role().is_comment());
    let (Some(token), Some(item @ Item { key, value })) = (token, path.last()) else {
        return Ok(None);
    };
    // The hover covers one token. If it covered a large container, it would fill the screen and not
    // follow the pointer.
    let mut places = key.iter().chain([value, &token]).map(|node| node.token_span());
    let span = places.find(|span| (span.start..=span.end).contains(&offset));
    let Some(span) = span.and_then(|span| tree.place(span)) else {
        return Ok(None);
    };

    let applied =
        schemas.map(|schemas| schemas.at(tree, &path, None, &LookupBudget::new(cx))).transpose()?;
    let mut contents =
        about(item, &applied.unwrap_or_default()).paragraph().code(&json_path(tree, &path));
    if value.role().opens() {
        let name = if value.kind() == Type::Object { "Object" } else { "Array" };
        let count = count_items(value.kind(), tree.len(value));
        contents = contents.paragraph().text(&format!(
            "{name} of {count}, {}",
            Size::of(tree.place(tree.span(value)).unwrap_or_default().len())
        ));
    }
    Ok(Some(Hover { span, contents }))
}

/// The title, the description, the documentation of this particular value, and the annotations.
fn about(item: &Item, schemas: &[Schema<'_>]) -> Markup {
    // A title after the first description belongs to another schema's description, so it is
    // ignored. If there is no description, `documentation` already uses the title instead.
    let described =
        schemas.iter().position(|schema| documentation::description(schema.json()).is_some());
    let titled = described.map_or(&[][..], |at| &schemas[..=at]);
    let title = titled.iter().find_map(|schema| schema.text("title"));
    let mut about = Markup::default().text(&clip(title.unwrap_or_default(), KEY_CHARS));
    about = about.then(documentation::documentation(schemas).unwrap_or_default());

    let (value, content) = (&item.value, std::cell::LazyCell::new(|| item.value.content()));
    let is_this = |listed: &ListedValue<'_>| match listed.value.as_str() {
        Some(text) => value.kind() == Type::String && *content == text,
        None => listed.value.to_json(KEY_CHARS) == value.written(),
    };
    let mut listed_values =
        schemas.iter().copied().flat_map(documentation::listed_values).filter(is_this);
    // A branch that is a single value describes that value.
    let descriptions = listed_values.find_map(|listed| {
        let whole = || {
            documentation::description(listed.schema.json())
                .filter(|text| !about.plain().contains(text.plain()))
        };
        listed.own_documentation().or_else(whole)
    });
    if let Some(descriptions) = descriptions {
        about = about
            .paragraph()
            .code(&clip(value.written(), KEY_CHARS))
            .text(": ")
            .append(descriptions);
    }
    about.then(annotations(schemas))
}

/// The default, some examples, and whether the value is read-only or write-only.
fn annotations(schemas: &[Schema<'_>]) -> Markup {
    let first = |keyword| schemas.iter().find_map(|schema| schema.get(keyword));
    let shown = |value: Value<'_>| clip(&value.to_json(KEY_CHARS), KEY_CHARS);
    let mut markup = Markup::default();
    if let Some(default) = first("default") {
        markup = markup.text("Default: ").code(&shown(default));
    }
    for (at, example) in
        first("examples").iter().flat_map(|list| list.items()).take(MAX_EXAMPLES).enumerate()
    {
        markup = if at == 0 { markup.paragraph().text("Examples: ") } else { markup.text(", ") };
        markup = markup.code(&shown(example));
    }
    for (keyword, words) in [("readOnly", "Read-only."), ("writeOnly", "Write-only.")] {
        if first(keyword).and_then(Value::as_bool) == Some(true) {
            markup = markup.paragraph().text(words);
        }
    }
    markup
}

pub fn path(tree: &Tree, offset: usize) -> Option<String> {
    Some(tree.source_path(offset))
        .filter(|path| !path.is_empty())
        .map(|path| json_path(tree, &path))
}

/// The path in JSONPath's notation. JSON Lines counts as an array of its records.
fn json_path(tree: &Tree, path: &[Item]) -> String {
    let mut written = String::from("$");
    for item in &path[usize::from(!tree.has_records())..] {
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
