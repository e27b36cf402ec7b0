//! Sorting every object's keys. Comments travel with their key, and the layout stays.
//!
//! The text is copied, and each object's members are rearranged in the copy as it closes.

mod members;
mod order;
mod shelf;

use self::members::{Object, Scratch};
use self::shelf::Shelf;
use super::format;
use crate::lang::json::index::{BLOCK_BYTES, Index};
use crate::lang::json::syntax::{Role, Type, string_content};
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Context, FormatOptions};
use crate::limits::Limits;
use crate::text::{EditError, Edits, Text, Uri};

/// In `package.json` the first key that matches wins within these, so their order is their meaning.
const ORDERED: [&str; 5] = ["exports", "imports", "typesVersions", "moduleNameMapper", "transform"];

/// Sorts a document that has no errors, and with `options` formats the result.
pub fn sort(
    tree: &Tree<'_>,
    uri: &Uri,
    options: Option<&FormatOptions>,
    cx: &Context,
    out: &mut Edits<'_>,
) -> Answer<()> {
    let text = tree.text;
    let ordered: &[&str] =
        if uri.file_name().eq_ignore_ascii_case("package.json") { &ORDERED } else { &[] };
    let Some(sorted) = sorted(tree, ordered, cx)? else {
        return options.map_or(Ok(()), |options| format::format(tree, None, options, cx, out));
    };
    // Two such characters look alike, so that moving them would not even show as a difference.
    if let Some(at) = text.first_replaced(0..text.len()) {
        return Err(EditError::Undecodable { line: text.line_of(at) + 1 }.into());
    }
    let Some(options) = options else { return Ok(out.rewrite(&sorted)?) };
    let index =
        Index::build(&sorted, tree.index.rules, (BLOCK_BYTES, Default::default()), &cx.cancel)?;
    let mut edits = Edits::new(&sorted, &Limits { max_edits: 1, ..Limits::clone(&cx.limits) });
    format::format(&Tree::new(&index, &sorted), None, options, cx, &mut edits)?;
    Ok(out.rewrite(&edits.applied())?)
}

/// The text with its keys in order, unless they already are. The values of `ordered` keys stay.
fn sorted(tree: &Tree<'_>, ordered: &[&str], cx: &Context) -> Answer<Option<Text>> {
    let line_ending = tree.text.line_ending().unwrap_or("\n");
    let (mut copy, mut shelf) = (String::with_capacity(tree.text.len()), Shelf::default());
    // The open containers, of which arrays need nothing kept.
    let mut open: Vec<Option<Object>> = Vec::new();
    let (mut scratch, mut has_moved) = (Scratch::default(), false);
    // The depth of the ordered key whose value is being copied.
    let mut kept_at = None;
    for block in 0..tree.index.blocks.len() {
        cx.cancel.check()?;
        let tape = tree.tape(block);
        let (text, mut copied) = (tape.window.get(0..tree.index.blocks.get(block).len), 0);
        for token in &tape.tokens {
            // The text is copied in stretches, each up to a place where the copy may change.
            let (role, local) = (token.role, token.local_span());
            if role == Role::Close
                && let Some(Some(object)) = open.pop()
            {
                copy.push_str(&text[std::mem::replace(&mut copied, local.start)..local.start]);
                let start = object.start;
                has_moved |= object.sort(&mut copy, line_ending, &mut scratch);
                if !open.is_empty() {
                    shelf.set_aside(&mut copy, start);
                }
            }
            let start = copy.len() + local.start - copied;
            let mut end = start + local.len();
            if role.is_comment() {
                copy.push_str(&text[std::mem::replace(&mut copied, local.end)..local.start]);
                Shelf::push_comment(&mut copy, &text[local]);
                end = copy.len();
            }
            if let Some(Some(object)) = open.last_mut() {
                if object.reads_gap(role) {
                    let until = token.local_span().end;
                    copy.push_str(&text[std::mem::replace(&mut copied, until)..until]);
                }
                object.push(role, start..end, &copy);
            }
            if !ordered.is_empty()
                && token.starts_item
                && kept_at.is_none_or(|depth| token.depth() <= depth)
            {
                let is_ordered =
                    role == Role::Key && ordered.contains(&&*string_content(tape.written(token)));
                kept_at = is_ordered.then(|| token.depth());
            }
            if let Role::Value(kind @ (Type::Object | Type::Array)) = role {
                open.push(
                    (kind == Type::Object && kept_at.is_none())
                        .then(|| Object::new(end, &mut scratch)),
                );
            }
        }
        copy.push_str(&text[copied..]);
    }
    Ok(has_moved.then(|| shelf.restore(&copy)))
}
