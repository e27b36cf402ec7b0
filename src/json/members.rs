//! Adding members to an object.

use serde_json::Value;

use crate::text::{Edit, Text};
use crate::values::{Node, Role, Tree};

const MAX_INDENT_BYTES: usize = 4096;

/// The indentation before `offset`, if nothing else is before it on its line.
fn indentation(text: &Text, offset: usize) -> Option<String> {
    let start = text.line(text.line_of(offset)).start;
    let before = text.slice(start..offset.min(start + MAX_INDENT_BYTES));
    (start + before.len() == offset && before.trim_matches([' ', '\t']).is_empty())
        .then(|| before.into())
}

/// The edits that append members to an object, in the same layout as its existing members.
pub fn append(tree: &Tree, object: &Node, members: &[(String, String)]) -> Option<Vec<Edit>> {
    let (text, close) = (&tree.text, tree.last(object));
    let close_start = close.token_span().start;
    let last =
        tree.token_at(close_start.checked_sub(1)?).filter(|_| !close.token_span().is_empty())?;
    let item = tree.item_of(&last).filter(|_| last.depth() > object.depth());
    let indent = match &item {
        Some(item) => indentation(text, item.first().token_span().start),
        None => None,
    };
    let indent = indent.or_else(|| {
        let outer = indentation(text, close_start)?;
        Some(format!("{outer}{}", if outer.starts_with('\t') { "\t" } else { "  " }))
    });
    let is_tight = indent.is_none()
        && item
            .as_ref()
            .is_some_and(|item| text.byte(item.value.token_span().start - 1) == Some(b':'));
    let space = if is_tight { "" } else { " " };
    let gap = indent
        .as_ref()
        .map_or(space.into(), |indent| format!("{}{indent}", text.line_ending().unwrap_or("\n")));
    let members: Vec<_> = members
        .iter()
        .map(|(key, value)| format!("{}:{space}{value}", Value::from(&**key)))
        .collect();
    let lead = if item.is_none() && indent.is_none() { "" } else { &gap };
    let added = format!("{lead}{}", members.join(&format!(",{gap}")));
    let insert = |at: usize, text: String| Edit { span: at..at, text };

    // New members go after any comments, and the comma that they need goes before those.
    let end = last.token_span().end;
    let Some(value_end) = item.map(|item| tree.span(&item.value).end) else {
        return Some(vec![insert(end, added)]);
    };
    let mut token = last;
    while token.role().is_comment() {
        token = tree.token_at(token.token_span().start.checked_sub(1)?)?;
    }
    Some(match token.role() {
        Role::Comma => vec![insert(end, added + ",")],
        _ if end == value_end => vec![insert(end, format!(",{added}"))],
        _ => vec![insert(value_end, ",".into()), insert(end, added)],
    })
}
