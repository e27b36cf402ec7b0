//! The bounds on one check: the steps that its threads share, and the stack of each.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::limits::{Cancel, STACK_BYTES};

/// The steps that a evaluator draws at a time. It looks for cancellation as often.
const DRAW: usize = 4096;

/// The part of a worker's stack that the walk may take. The rest is for callers and for patterns.
const WALK_STACK_BYTES: usize = STACK_BYTES / 4 * 3;

/// About where the top of the stack is. Frames differ too much between builds for levels to be counted.
#[inline(always)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Why a walk ended early. Verdicts mean nothing from then on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Cancelled,
    /// There is no room for more findings.
    Full,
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

/// One thread's account of steps.
pub struct Fuel<'a> {
    shared: &'a SharedFuel<'a>,
    pub spent: usize,
    drawn: usize,
    /// The part of `spent` that went on verdicts which were cached.
    pub cached: usize,
    /// Where the stack stood when the evaluation began.
    pub stack: usize,
    pub halt: Option<Halt>,
}

impl<'a> Fuel<'a> {
    pub fn new(shared: &'a SharedFuel<'a>) -> Self {
        Fuel { shared, spent: 0, drawn: 0, cached: 0, stack: stack_address(), halt: None }
    }

    /// Counts steps, and says whether the walk goes on.
    #[inline(always)]
    pub fn pay(&mut self, steps: usize) -> bool {
        self.spent = self.spent.saturating_add(steps);
        self.spent < self.drawn || self.draw()
    }

    /// The same for work that can be left out. What would take much of the rest is refused, so that
    /// one value does not cost all the others their checks.
    pub fn afford(&mut self, steps: usize) -> bool {
        (steps < DRAW || steps < self.shared.steps.load(Relaxed) / 4) && self.pay(steps)
    }

    #[inline(always)]
    pub fn is_too_deep(&self) -> bool {
        self.stack.abs_diff(stack_address()) > WALK_STACK_BYTES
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
