//! The bound on looking schemas up for one request.
//!
//! A request may do that for thousands of keys or places, and each can lead through thousands of
//! branches or a costly pattern.

use std::cell::Cell;

use super::Schema;
use crate::lang::Context;

/// Some tenths of a second.
const STEPS: usize = 1 << 25;
/// What a schema that is found costs, with the look that its finder takes at it.
const SCHEMA_STEPS: usize = 8;

/// What a request has left. Once that is spent, or the request cancelled, look-ups find nothing.
pub struct Effort<'a> {
    pub cx: &'a Context,
    steps: Cell<usize>,
}

impl<'a> Effort<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Effort { cx, steps: Cell::new(STEPS) }
    }

    /// Counts steps, and says whether the work goes on.
    pub fn pay(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.steps.get() == 0 || self.cx.cancel.check().is_err()
    }

    /// [`Schema::expand_all`], paid for.
    pub fn expand<'s>(&self, schemas: impl IntoIterator<Item = Schema<'s>>) -> Vec<Schema<'s>> {
        let found = if self.is_spent() { Vec::new() } else { Schema::expand_all(schemas) };
        self.pay(SCHEMA_STEPS * found.len());
        found
    }
}
