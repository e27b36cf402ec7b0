//! Sorting every object's keys. Comments travel with their key, and the layout stays.
//!
//! The text is copied token by token, and each object's members are rearranged in the copy as it closes.

mod members;
mod order;

use self::members::Object;
use super::format;
use crate::lang::json::index::{BLOCK_BYTES, Index};
use crate::lang::json::syntax::{Role, Type};
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Context, FormatOptions};
use crate::limits::Limits;
use crate::text::{EditError, Edits, Text};

/// Sorts a document that has no errors, and with `options` formats the result.
pub fn sort(
    tree: &Tree<'_>,
    options: Option<&FormatOptions>,
    cx: &Context,
    out: &mut Edits<'_>,
) -> Answer<()> {
    let text = tree.text;
    let Some(mut sorted) = sorted(tree, cx)? else {
        return options.map_or(Ok(()), |options| format::format(tree, None, options, cx, out));
    };
    // Two such characters look alike, so that moving them would not even show as a difference.
    if let Some(at) = text.first_replaced(0..text.len()) {
        return Err(EditError::Undecodable { line: text.line_of(at) + 1 }.into());
    }
    if let Some(options) = options {
        let unformatted = Text::from(&*sorted);
        let index = Index::build(&unformatted, tree.index.rules, BLOCK_BYTES, &cx.cancel)?;
        let mut edits =
            Edits::new(&unformatted, &Limits { max_edits: 1, ..Limits::clone(&cx.limits) });
        format::format(&Tree::new(&index, &unformatted), None, options, cx, &mut edits)?;
        for edit in edits.into_vec() {
            sorted.replace_range(edit.span, &edit.text);
        }
    }
    Ok(out.rewrite(&sorted)?)
}

/// The text with its keys in order, unless they already are.
fn sorted(tree: &Tree<'_>, cx: &Context) -> Answer<Option<String>> {
    let line_ending = tree.text.line_ending().unwrap_or("\n");
    let mut copy = String::with_capacity(tree.text.len());
    // The open containers, of which arrays need nothing kept.
    let mut open: Vec<Option<Object>> = Vec::new();
    let mut has_moved = false;
    for block in 0..tree.index.blocks.len() {
        let tape = tree.tape(block);
        let mut copied = 0;
        for token in &tape.tokens {
            let local = token.local_span();
            copy.push_str(&tape.text[copied..local.start]);
            copied = local.end;
            if token.role == Role::Close
                && let Some(Some(object)) = open.pop()
            {
                cx.cancel.check()?;
                has_moved |= object.sort(&mut copy, line_ending);
            }
            let start = copy.len();
            copy.push_str(&tape.text[local]);
            if let Some(Some(object)) = open.last_mut() {
                object.push(token.role, start..copy.len(), &copy);
            }
            if let Role::Value(kind @ (Type::Object | Type::Array)) = token.role {
                open.push((kind == Type::Object).then(|| Object::new(copy.len())));
            }
        }
        copy.push_str(&tape.text[copied..]);
    }
    Ok(has_moved.then_some(copy))
}
