//! The bound on looking schemas up for one request.
//!
//! A request may do that for thousands of keys or places, and each can lead through thousands of
//! branches or a costly pattern.

use std::cell::Cell;

use crate::lang::Context;

/// Some tenths of a second.
const STEPS: usize = 1 << 25;
/// What a request has left. Once that is spent, or the request cancelled, look-ups find nothing.
pub struct LookupBudget<'a> {
    pub cx: &'a Context,
    steps: Cell<usize>,
}

impl<'a> LookupBudget<'a> {
    pub fn new(cx: &'a Context) -> Self {
        LookupBudget { cx, steps: Cell::new(STEPS) }
    }

    /// Counts steps, and says whether the work goes on.
    pub fn pay(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() == 0 || self.cx.cancel.check().is_err()
    }
}
