//! Navigation from a key to its schema, and along `$ref` in either direction.

use super::search;
use crate::lang::{Context, Link, Location, Result};
use crate::limits::Capped;
use crate::schema::{LookupBudget, SchemaFile, Schemas, Target};
use crate::text::{Span, Uri};
use crate::values::{Item, Node, Role, Tree, Type, Value};

/// The keys whose values are references, as they are written.
const KEYS: [&str; 3] = ["\"$ref\"", "\"$dynamicRef\"", "\"$recursiveRef\""];

/// The item's string value, if the item is a reference.
fn reference(item: Item) -> Option<Node> {
    (KEYS.contains(&item.key?.written()) && item.value.kind() == Type::String).then_some(item.value)
}

/// Visits every reference and its place in the user's text, while `visit` returns `true`.
fn each_reference(
    tree: &Tree,
    cx: &Context,
    mut visit: impl FnMut(&Node, Span) -> bool,
) -> Result<()> {
    search::strings(tree, "\"$", cx, |key| {
        let item =
            Some(key).filter(|key| key.role() == Role::Key).and_then(|key| tree.item_of(&key));
        let node = item.and_then(reference).filter(|node| tree.is_written(node));
        node.is_none_or(|node| tree.place(node.token_span()).is_none_or(|span| visit(&node, span)))
    })
}

/// The place to jump to for a value: its key, or else its first character.
fn head(value: Value<'_>) -> Span {
    value.key_span().unwrap_or_else(|| value.span().start..value.span().start + 1)
}

fn location(value: Value<'_>) -> Location {
    Location {
        uri: value.file().uri().clone(),
        text: value.file().text().clone(),
        span: head(value),
    }
}

/// Where the reference at `offset` leads, if there is one. `load` gives the schemas at another URI.
pub fn follow(
    tree: &Tree,
    as_schema: impl FnOnce() -> Option<SchemaFile>,
    offset: usize,
    load: impl FnOnce(&Uri) -> Result<Option<std::sync::Arc<Schemas>>>,
) -> Result<Option<Location>> {
    let Some(node) = tree.source_path(offset).pop().and_then(reference) else { return Ok(None) };
    let Some(file) = as_schema() else { return Ok(None) };
    Ok(match file.resolve(offset, &node.content()) {
        Some(Target::Here(value)) => Some(location(value)),
        Some(Target::Elsewhere(uri, fragment)) => load(&uri)?.and_then(|schemas| {
            schemas.roots().next().and_then(|root| root.file().find(&fragment)).map(location)
        }),
        None => None,
    })
}

/// The schemas that name the key at `offset`, or else the first one for the value there.
pub fn schemas_of(
    tree: &Tree,
    schemas: &Schemas,
    offset: usize,
    cx: &Context,
) -> Result<Vec<Location>> {
    let path = tree.source_path(offset);
    let Some((item, outer)) = path.split_last() else { return Ok(Vec::new()) };
    let is_declaration = outer.len() == 1 && item.first().content() == "$schema";
    let budget = &LookupBudget::new(cx);
    let own = match &item.key {
        _ if is_declaration || outer.is_empty() => schemas.roots().collect(),
        Some(key) => {
            let (around, key) = (schemas.at(tree, outer, Some(item), budget)?, key.content());
            around.iter().flat_map(|schema| schema.for_key(&key, budget)).collect()
        }
        None => Vec::from_iter(schemas.at(tree, &path, None, budget)?.first().copied()),
    };
    Ok(own.into_iter().map(|schema| location(schema.json())).collect())
}

/// The references to the schema at `offset`, or to the one that the reference there leads to.
pub fn references(
    file: &SchemaFile,
    tree: &Tree,
    offset: usize,
    declarations: bool,
    cx: &Context,
    out: &mut Capped<Location>,
) -> Result<()> {
    let Some(item) = tree.source_path(offset).pop() else {
        return Ok(());
    };
    let target = |node: &Node, start| match file.resolve(start, &node.content()) {
        Some(Target::Here(value)) => Some(head(value)),
        _ => None,
    };
    let wanted = match reference(item.clone()) {
        Some(node) => target(&node, offset),
        None => tree.place(item.first().token_span()),
    };
    let Some(wanted) = wanted else { return Ok(()) };
    let here = |span| Location { uri: file.uri().clone(), text: file.text().clone(), span };
    out.extend(declarations.then(|| here(wanted.clone())));
    each_reference(tree, cx, |node, span| {
        target(node, span.start).as_ref() != Some(&wanted) || out.push(here(span))
    })
}

pub fn links(
    tree: &Tree,
    as_schema: impl FnOnce() -> Option<SchemaFile>,
    cx: &Context,
    out: &mut Capped<Link>,
) -> Result<()> {
    if tree.text.len() > cx.limits.max_schema_bytes {
        return Ok(());
    }
    // Editors ask after every change, and most documents have no reference.
    let file = std::cell::LazyCell::new(as_schema);
    each_reference(tree, cx, |node, Span { start, end }| {
        let (uri, offset) =
            match file.as_ref().and_then(|file| file.resolve(start, &node.content())) {
                Some(Target::Here(value)) => (value.file().uri().clone(), Some(head(value).start)),
                Some(Target::Elsewhere(uri, _)) if is_safe_to_open(&uri) => (uri, None),
                _ => return true,
            };
        let is_quoted = matches!(tree.source().byte(start), Some(b'"' | b'\''));
        let span = if is_quoted { start + 1..end.max(start + 2) - 1 } else { start..end };
        out.push(Link { span, uri, offset })
    })
}

/// Whether a URI is a file or a web address. Other schemes, such as `command:`, would let a
/// document run an action when its link is clicked.
fn is_safe_to_open(uri: &Uri) -> bool {
    uri.to_file_path().is_some()
        || ["https://", "http://"].iter().any(|web| uri.as_str().starts_with(web))
}
