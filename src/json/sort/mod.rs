//! Sorts the keys of every object. Comments move with their key, and the layout is kept.
//!
//! The text is copied token by token, and each object's members are rearranged in the copy when the
//! object closes. Inner objects are therefore sorted before the objects that contain them.

mod members;
mod order;
mod stash;

use self::members::{Object, Scratch};
pub use self::order::compare as compare_keys;
use self::stash::Stash;
use super::format;
use super::index::{BLOCK_BYTES, Index};
use super::tree::JsonTree;
use crate::lang::{Context, FormatOptions, Result};
use crate::limits::Limits;
use crate::text::{EditError, Edits, Text, Uri};
use crate::values::{Role, Type};

/// Keys whose values are never sorted. In these settings of Jest, TypeScript, and the module
/// resolvers of Babel and the bundlers, the first matching key wins, so sorting would change the
/// meaning. Such settings can be in files of any name.
const ORDERED: [&str; 4] = ["moduleNameMapper", "transform", "typesVersions", "alias"];
/// The keys of Node's conditional exports and imports, where order also matters. Other files use
/// these keys for plain maps, so outside `package.json` an object under them keeps its order only
/// if it has one of the [`CONDITIONS`].
const CONDITIONAL: [&str; 2] = ["exports", "imports"];
#[rustfmt::skip]
const CONDITIONS: [&str; 12] = [
    "default", "import", "require", "types", "node", "browser", "module", "deno", "bun", "worker",
    "development", "production",
];

/// Sorts a document that has no errors, and with `options` formats the result.
pub fn sort(
    tree: &JsonTree,
    uri: &Uri,
    options: Option<&FormatOptions>,
    cx: &Context,
    out: &mut Edits<'_>,
) -> Result<()> {
    let text = &tree.text;
    let is_package = uri.file_name().eq_ignore_ascii_case("package.json");
    let Some(sorted) = sorted(tree, is_package, cx)? else {
        return options.map_or(Ok(()), |options| format::format(tree, None, options, cx, out));
    };
    // Undecodable bytes have all become the same replacement character, so an edit that moved them
    // would not even show them as changed. Refuse to sort such a file.
    if let Some(at) = text.first_replaced(0..text.len()) {
        return Err(EditError::Undecodable { line: text.line_of(at) + 1 }.into());
    }
    let Some(options) = options else { return Ok(out.rewrite(&sorted)?) };
    let index =
        Index::build(&sorted, tree.index.parsing(), BLOCK_BYTES, Default::default(), &cx.cancel)?;
    let mut edits = Edits::new(&sorted, &Limits { max_edits: 1, ..Limits::clone(&cx.limits) });
    format::format(&JsonTree::new(index.into(), &sorted), None, options, cx, &mut edits)?;
    Ok(out.rewrite(&edits.applied())?)
}

/// The text with its keys sorted, or `None` if they are already in order.
fn sorted(tree: &JsonTree, is_package: bool, cx: &Context) -> Result<Option<Text>> {
    let line_ending = tree.text.line_ending().unwrap_or("\n");
    let (mut copy, mut stash) = (String::with_capacity(tree.text.len()), Stash::default());
    // The open containers. Arrays, and objects that keep their order, are `None`.
    let mut open: Vec<Option<Object>> = Vec::new();
    let (mut scratch, mut has_moved) = (Scratch::default(), false);
    // The depths of the enclosing key whose value keeps its order, and of the enclosing
    // `CONDITIONAL` key, if there are any.
    let (mut kept_at, mut conditional_at) = (None, None);
    for block in 0..tree.index.blocks.len() {
        cx.cancel.check()?;
        let tape = tree.tape(block);
        let (text, mut copied) = (tape.window.get(0..tree.index.blocks.get(block).len), 0);
        for token in &tape.tokens {
            // Text is copied in runs, and only when the copy is about to be read or changed.
            let (role, local) = (token.role, token.local_span());
            if role == Role::Close
                && let Some(Some(object)) = open.pop()
            {
                copy.push_str(&text[std::mem::replace(&mut copied, local.start)..local.start]);
                let start = object.start;
                let is_conditional = conditional_at.is_some_and(|depth| depth <= token.depth());
                if !is_conditional || !object.has_any_key(&CONDITIONS, &copy) {
                    has_moved |= object.sort(&mut copy, line_ending, &mut scratch);
                }
                if !open.is_empty() {
                    stash.set_aside(&mut copy, start);
                }
            }
            let start = copy.len() + local.start - copied;
            let mut end = start + local.len();
            if role.is_comment() {
                copy.push_str(&text[std::mem::replace(&mut copied, local.end)..local.start]);
                Stash::push_comment(&mut copy, &text[local]);
                end = copy.len();
            }
            if let Some(Some(object)) = open.last_mut() {
                if object.reads_gap(role) {
                    let until = token.local_span().end;
                    copy.push_str(&text[std::mem::replace(&mut copied, until)..until]);
                }
                object.push(role, start..end, &copy);
            }
            if token.starts_item {
                let key = (role == Role::Key).then(|| tape.content(token));
                let is_among =
                    |keys: &[&str]| key.as_deref().is_some_and(|key| keys.contains(&key));
                let track = |within: &mut Option<usize>, enters: bool| {
                    if within.is_none_or(|depth| token.depth() <= depth) {
                        *within = enters.then(|| token.depth());
                    }
                };
                track(&mut kept_at, is_among(&ORDERED) || (is_package && is_among(&CONDITIONAL)));
                track(&mut conditional_at, is_among(&CONDITIONAL));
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
    Ok(has_moved.then(|| stash.restore(&copy)))
}
