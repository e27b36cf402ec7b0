//! Completion without a schema, from the keys and values of neighbouring objects.

use super::candidates::Candidates;
use super::suggestion::{Cursor, Slot};
use super::{keys, values};
use crate::values::{Item, Tree, Type};

/// The most neighbours that are examined on each side. The search also stops after the first one
/// that is more than `NEAR_BYTES` away.
const MAX_NEIGHBOURS: usize = 100;
const NEAR_BYTES: usize = 16 * 1024;
/// The most members that are examined in all neighbours together.
const MAX_MEMBERS: usize = 5000;
const MAX_VALUE_BYTES: usize = 1024;

/// The items near this one in its container, in order.
fn neighbours(tree: &Tree, item: &Item) -> Vec<Item> {
    let start = |item: &Item| item.first().token_span().start;
    let side = |step: fn(&Tree, &Item) -> Option<Item>| {
        let next = |last: &Item| {
            (start(last).abs_diff(start(item)) <= NEAR_BYTES).then(|| step(tree, last)).flatten()
        };
        Vec::from_iter(std::iter::successors(step(tree, item), next).take(MAX_NEIGHBOURS))
    };
    side(Tree::item_before).into_iter().rev().chain(side(Tree::item_after)).collect()
}

pub fn offer(tree: &Tree, cursor: &Cursor, candidates: &mut Candidates<'_>) {
    let Some((object, outer)) = cursor.path.split_last() else { return };
    let neighbours =
        neighbours(tree, object).into_iter().filter(|it| it.value.kind() == Type::Object);
    let members = neighbours.flat_map(|item| tree.items(Some(&item.value))).take(MAX_MEMBERS);
    let members = members.filter_map(|item| Some((item.key?, item.value)));
    match &cursor.slot {
        Slot::Key => {
            for (key, _) in
                members.filter(|(key, _)| (2..=MAX_VALUE_BYTES).contains(&key.written().len()))
            {
                keys::add(&key.content(), &[], candidates);
            }
            if outer.is_empty() && !tree.index.has_records() {
                keys::add("$schema", &[], candidates);
            }
        }
        Slot::Member(name) => {
            for (_, value) in members.filter(|(key, _)| key.content() == **name) {
                let offered: &[&str] = match value.kind() {
                    Type::True | Type::False => &["true", "false"],
                    Type::Object => &["{}"],
                    Type::Array => &["[]"],
                    Type::Invalid | Type::Missing => &[],
                    Type::String | Type::Number | Type::Null => &[value.written()],
                };
                for json in offered.iter().filter(|json| json.len() <= MAX_VALUE_BYTES) {
                    values::add(json, candidates);
                }
            }
        }
        Slot::Item(_) | Slot::Root => {}
    }
}
