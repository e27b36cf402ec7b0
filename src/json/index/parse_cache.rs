//! A small cache of recently parsed blocks, shared by all documents.
//!
//! An editor follows each keystroke with half a dozen requests, which mostly need the same blocks.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

/// The number of entries. Each takes at most 24 bytes per byte of its block.
const ENTRIES: usize = 8;

type Entry = (u64, Arc<dyn Any + Send + Sync>);

/// The entries, most recently used first. Clones share the same cache.
#[derive(Clone, Default)]
pub struct ParseCache(Arc<Mutex<VecDeque<Entry>>>);

impl ParseCache {
    /// The cached `T` for the block whose id is `mark`. On a miss, `make` computes it.
    pub fn get<T: Send + Sync + 'static>(&self, mark: u64, make: impl FnOnce() -> T) -> Arc<T> {
        let mut entries = self.0.lock();
        let at = entries.iter().position(|entry| entry.0 == mark && entry.1.is::<T>());
        let kept = at.and_then(|at| entries.remove(at)?.1.downcast().ok());
        drop(entries);
        let value = kept.unwrap_or_else(|| Arc::new(make()));
        let mut entries = self.0.lock();
        entries.truncate(ENTRIES - 1);
        entries.push_front((mark, value.clone()));
        value
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
