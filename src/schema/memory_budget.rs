//! The memory budget of one set of schemas, shared by its compiler and its patterns.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct MemoryBudget {
    used: AtomicUsize,
    limit: usize,
}

impl MemoryBudget {
    pub fn new(limit: usize) -> Self {
        MemoryBudget { used: AtomicUsize::new(0), limit }
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Counts memory that is already allocated, even if that exceeds the limit.
    pub fn add(&self, bytes: usize) {
        self.used.fetch_add(bytes, Relaxed);
    }

    pub fn is_over(&self) -> bool {
        self.used() > self.limit
    }

    /// Counts memory that is about to be allocated. Returns false, and counts nothing, if it would
    /// exceed the limit.
    pub fn reserve(&self, bytes: usize) -> bool {
        let take = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= self.limit);
        self.used.fetch_update(Relaxed, Relaxed, take).is_ok()
    }
}
