//! Keeps tables of weakly held entries from growing without bound.

use std::collections::HashMap;
use std::hash::Hash;

/// If the next insertion would grow the table, first removes the entries that are no longer used.
pub fn prune_if_full<K: Eq + Hash, V>(table: &mut HashMap<K, V>, is_used: impl Fn(&V) -> bool) {
    if table.len() == table.capacity() {
        table.retain(|_, value| is_used(value));
        table.reserve(table.len().max(64));
    }
}
