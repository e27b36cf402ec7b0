//! With no schema, the keys and values of the objects beside this one.

use super::place::Slot;
use super::{Offers, keys, values};
use crate::lang::json::syntax::Type;
use crate::lang::json::tree::Tree;

/// The neighbours that are looked at, and their members in all.
const MAX_NEIGHBOURS: usize = 200;
const MAX_MEMBERS: usize = 5000;
const MAX_VALUE_BYTES: usize = 1024;

pub fn offer(tree: &Tree<'_>, offers: &mut Offers<'_>) {
    let place = offers.place;
    let Some((object, outer)) = place.path.split_last() else { return };
    let neighbours = tree.items(outer.last().map(|item| &item.value)).take(MAX_NEIGHBOURS);
    let neighbours = neighbours.filter(|item| {
        item.value.kind() == Type::Object && item.value.place() != object.value.place()
    });
    let members = neighbours.flat_map(|item| tree.items(Some(&item.value))).take(MAX_MEMBERS);
    let members = members.filter_map(|item| Some((item.key?, item.value)));
    match &place.slot {
        Slot::Key => {
            offers.leave_out(
                place.siblings(tree).filter_map(|item| Some(item.key?.content().into())),
            );
            for (key, _) in
                members.filter(|(key, _)| (2..=MAX_VALUE_BYTES).contains(&key.written().len()))
            {
                keys::add(&key.content(), &[], offers);
            }
            if outer.is_empty() && !tree.index.rules.lines {
                keys::add("$schema", &[], offers);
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
                    values::add(json, offers);
                }
            }
        }
        Slot::Item(_) | Slot::Root => {}
    }
}
