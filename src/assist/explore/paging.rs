//! Giving a long list a page at a time.

use serde::Serialize;

/// Which of a list's items to give.
#[derive(Clone, Copy, Debug)]
pub struct PageRequest {
    /// How many to pass over.
    pub offset: usize,
    /// The most to give. Without it, that is as many as suit the list.
    pub limit: Option<usize>,
    /// About how many bytes they may take as JSON.
    pub room: usize,
}

impl PageRequest {
    /// The first of `items` that fit, and at least one. They have been passed over already.
    pub fn fill<T: Serialize>(&self, usual: usize, items: impl Iterator<Item = T>) -> Vec<T> {
        let mut used = 0;
        let fits = |item: &T| {
            let is_first = used == 0;
            used += json_len(item) + 1;
            is_first || used <= self.room
        };
        items.take(self.limit.unwrap_or(usual)).take_while(fits).collect()
    }

    /// Where to go on after `given` of `total` items, unless that was all.
    pub fn next(&self, given: usize, total: usize) -> Option<usize> {
        Some(self.offset.saturating_add(given)).filter(|&next| next < total)
    }
}

pub fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
