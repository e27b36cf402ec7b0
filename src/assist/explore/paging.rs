//! Returns a long list one page at a time.

use serde::Serialize;

/// Which of a list's items to return.
#[derive(Clone, Copy, Debug)]
pub struct PageRequest {
    /// How many items to skip.
    pub offset: usize,
    /// The most items to return. Without it, each kind of list has its own default.
    pub limit: Option<usize>,
    /// About how many bytes they may take as JSON.
    pub room: usize,
}

impl PageRequest {
    /// As many of `items` as fit, and at least one. The caller must already have skipped `offset`
    /// items. `usual` is the default limit.
    pub fn fill<T: Serialize>(&self, usual: usize, items: impl Iterator<Item = T>) -> Vec<T> {
        let mut used = 0;
        let fits = |item: &T| {
            let is_first = used == 0;
            used += json_len(item) + 1;
            is_first || used <= self.room
        };
        items.take(self.limit.unwrap_or(usual)).take_while(fits).collect()
    }

    /// The offset of the next page after `given` items were returned, or `None` if this page
    /// reached `total`.
    pub fn next(&self, given: usize, total: usize) -> Option<usize> {
        Some(self.offset.saturating_add(given)).filter(|&next| next < total)
    }
}

pub fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
