//! The outline of a value: its contents, listed level by level until the size limit is reached.

use std::collections::VecDeque;

use serde::Serialize;

use super::paging::{PageRequest, json_len};
use super::shape::Shape;
use crate::assist::pointer::{self, Target};
use crate::lang::{Context, Result};
use crate::text::clip;
use crate::values::{Item, NodeId, Tree, Type};

/// How many items are listed for the target itself, and for each container inside it. An array's
/// first few items are a fair sample, but an object's keys all differ, so `KEYS` is higher.
const ITEMS: [usize; 2] = [5, 2];
const KEYS: [usize; 2] = [200, 40];
const PREVIEW_CHARS: usize = 60;

/// A value and what lies in it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    /// The value itself.
    #[serde(flatten)]
    pub shape: Shape,
    /// The values in it, in the file's order, each before those that it holds.
    pub entries: Vec<Entry>,
    /// The offset of its next key or item. Absent after the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// Whether something within the depth was left out of an entry.
    #[serde(skip)]
    pub is_partial: bool,
}

/// One value in an outline.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Entry {
    /// Its JSON Pointer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// What it is.
    #[serde(flatten)]
    pub shape: Shape,
    /// How a value with nothing in it starts, or a declaration's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    /// How many of its keys or items are not listed, if some are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<usize>,
}

/// An entry, its node, and its offset, by which entries are sorted into document order.
struct Listed(Entry, NodeId, usize);

impl Serialize for Listed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

fn listed(tree: &Tree, outer: &str, item: &Item, position: usize) -> Listed {
    let value = &item.value;
    let entry = Entry {
        pointer: Some(pointer::join(outer, item, || position)),
        shape: Shape::of(tree, value),
        preview: (!value.kind().is_container()).then(|| clip(&tree.shown(value), PREVIEW_CHARS)),
        unlisted: None,
    };
    Listed(entry, value.id(), value.token_span().start)
}

fn usual(kind: Type) -> [usize; 2] {
    if kind == Type::Object { KEYS } else { ITEMS }
}

/// The values down to `depth` levels below `pointer`. Paging applies to the first level.
pub fn outline(
    tree: &Tree,
    pointer: &str,
    depth: usize,
    request: PageRequest,
    cx: &Context,
) -> Result<Outline> {
    let target = &Target::find(tree, &pointer::steps(pointer)?, cx)?;
    let (shape, outer) = (Shape::of_target(tree, target), target.pointer(tree));
    if depth == 0 {
        return Ok(Outline { shape, entries: Vec::new(), next_offset: None, is_partial: false });
    }
    let own = tree.items_from(target.node(), request.offset).enumerate();
    let own = own.map(|(at, item)| listed(tree, &outer, &item, request.offset + at));
    // A caller who pages past an array's first items wants more than a sample.
    let most = if request.offset > 0 { KEYS[0] } else { usual(target.kind(tree))[0] };
    let mut all = request.fill(most, own);
    let next_offset = request.next(all.len(), shape.count.unwrap_or(0));

    let mut room = request.room.saturating_sub(json_len(&all));
    let mut waiting = VecDeque::from_iter((0..all.len()).map(|at| (at, 1)));
    while let Some((at, level)) = waiting.pop_front().filter(|it| it.1 < depth) {
        cx.cancel.check()?;
        let Listed(entry, place, _) = &all[at];
        let Some(count) = entry.shape.count.filter(|_| room > 0) else { continue };
        let (node, outer) = (tree.node(*place), entry.pointer.as_deref().unwrap_or_default());
        let inner = tree.items(Some(&node)).take(usual(node.kind())[1]).enumerate();
        let inner = inner.map(|(at, item)| listed(tree, outer, &item, at));
        let fits = |listed: &Listed| {
            room = room.saturating_sub(json_len(listed) + 1);
            room > 0
        };
        let inner = Vec::from_iter(inner.take_while(fits));
        all[at].0.unlisted = Some(count - inner.len()).filter(|&rest| rest > 0 && rest < count);
        waiting.extend((all.len()..all.len() + inner.len()).map(|at| (at, level + 1)));
        all.extend(inner);
    }
    all.sort_by_key(|listed| listed.2);
    let is_partial = room == 0 || all.iter().any(|listed| listed.0.unlisted.is_some());
    Ok(Outline {
        shape,
        entries: all.into_iter().map(|listed| listed.0).collect(),
        next_offset,
        is_partial,
    })
}
