//! The step budget for the schema lookups of one request.
//!
//! A request may look up schemas for thousands of keys or positions, and each lookup can pass
//! through thousands of branches or an expensive pattern.

use std::cell::Cell;

use crate::lang::Context;

/// The budget of one request, which amounts to a few tenths of a second.
const STEPS: usize = 1 << 25;
/// The steps that a request has left. Once they are spent or the request is cancelled, lookups find
/// nothing.
pub struct LookupBudget<'a> {
    pub cx: &'a Context,
    steps: Cell<usize>,
}

impl<'a> LookupBudget<'a> {
    pub fn new(cx: &'a Context) -> Self {
        LookupBudget { cx, steps: Cell::new(STEPS) }
    }

    /// Spends `steps`, and returns whether the work may continue.
    pub fn pay(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() == 0 || self.cx.cancel.check().is_err()
    }
}
