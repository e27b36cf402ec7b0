//! The limits on one evaluation: a budget of steps ("fuel"), and the stack depth of each thread.
//!
//! All threads share the budget. Each draws steps from it in batches and counts them locally, so
//! paying for a step rarely needs an atomic operation.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::limits::{Cancel, STACK_BYTES};

/// How many steps an evaluator draws from the shared budget at a time. It checks for cancellation
/// at each draw.
const DRAW: usize = 4096;

/// How much of a worker's stack the evaluator may use. The rest is left for its callers and for
/// pattern matching.
const EVAL_STACK_BYTES: usize = STACK_BYTES / 4 * 3;

/// The approximate address of the top of the stack. Depth is measured in bytes and not in levels of
/// recursion, because frame sizes differ too much between builds.
#[inline(always)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Why an evaluation stopped early. Any result computed after that is meaningless.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Cancelled,
    /// The limit on findings was reached.
    TooManyFindings,
    OutOfFuel,
}

pub struct SharedFuel<'a> {
    steps: AtomicUsize,
    cancel: &'a Cancel,
}

impl<'a> SharedFuel<'a> {
    pub fn new(steps: usize, cancel: &'a Cancel) -> Self {
        SharedFuel { steps: AtomicUsize::new(steps), cancel }
    }
}

/// One thread's count of the steps that it has drawn and spent.
pub struct Fuel<'a> {
    shared: &'a SharedFuel<'a>,
    pub spent: usize,
    drawn: usize,
    /// The part of `spent` that was used to compute results which were then cached.
    pub cached: usize,
    /// The stack address when the evaluation began.
    pub stack: usize,
    pub halt: Option<Halt>,
}

impl<'a> Fuel<'a> {
    pub fn new(shared: &'a SharedFuel<'a>) -> Self {
        Fuel { shared, spent: 0, drawn: 0, cached: 0, stack: stack_address(), halt: None }
    }

    /// Spends `steps`, and returns whether the evaluation may continue.
    #[inline(always)]
    pub fn pay(&mut self, steps: usize) -> bool {
        self.spent = self.spent.saturating_add(steps);
        self.spent < self.drawn || self.draw()
    }

    /// Like `pay`, for work that can be skipped. It refuses large work that would take a quarter or
    /// more of the remaining budget, so that one value cannot leave all the others unchecked.
    pub fn afford(&mut self, steps: usize) -> bool {
        (steps < DRAW || steps < self.shared.steps.load(Relaxed) / 4) && self.pay(steps)
    }

    #[inline(always)]
    pub fn is_too_deep(&self) -> bool {
        self.stack.abs_diff(stack_address()) > EVAL_STACK_BYTES
    }

    #[cold]
    fn draw(&mut self) -> bool {
        if self.halt.is_none() {
            let (shared, wanted) = (self.shared, (self.spent - self.drawn).saturating_add(DRAW));
            let take = |steps: usize| Some(steps.saturating_sub(wanted));
            self.drawn +=
                shared.steps.fetch_update(Relaxed, Relaxed, take).unwrap_or(0).min(wanted);
            if shared.cancel.check().is_err() {
                self.stop(Halt::Cancelled);
            } else if self.spent > self.drawn {
                self.stop(Halt::OutOfFuel);
            }
        }
        self.halt.is_none()
    }

    pub fn stop(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
        self.drawn = 0;
    }
}
