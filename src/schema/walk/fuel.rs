//! The bounds on one check: the steps that its threads share, and the stack of each.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Walker;
use super::sheet::Spot;
use crate::limits::{Cancel, STACK_BYTES};

/// The steps that a walker draws at a time. It looks for cancellation as often.
const DRAW: usize = 4096;

/// The part of a worker's stack that the walk may take. The rest is for callers and for patterns.
const WALK_STACK_BYTES: usize = STACK_BYTES / 4 * 3;

/// About where the top of the stack is. Frames differ too much between builds for levels to be counted.
#[inline(always)]
pub fn stack_address() -> usize {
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

/// Why a value was not fully checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Fuel,
    Pattern,
    Nesting,
}

pub struct Tank<'a> {
    steps: AtomicUsize,
    cancel: &'a Cancel,
}

impl<'a> Tank<'a> {
    pub fn new(steps: usize, cancel: &'a Cancel) -> Self {
        Tank { steps: AtomicUsize::new(steps), cancel }
    }
}

impl Walker<'_> {
    /// Counts steps, and says whether the walk goes on.
    #[inline(always)]
    pub(super) fn pay(&mut self, steps: usize) -> bool {
        self.spent = self.spent.saturating_add(steps);
        self.spent < self.drawn || self.draw()
    }

    /// The same for work that can be left out. What would take much of the rest is refused, so that
    /// one value does not cost all the others their checks.
    pub(super) fn afford(&mut self, steps: usize) -> bool {
        (steps < DRAW || steps < self.run.tank.steps.load(Relaxed) / 4) && self.pay(steps)
    }

    #[inline(always)]
    pub(super) fn is_too_deep(&self) -> bool {
        self.stack.abs_diff(stack_address()) > WALK_STACK_BYTES
    }

    #[cold]
    fn draw(&mut self) -> bool {
        if self.halt.is_none() {
            let (tank, wanted) = (&self.run.tank, (self.spent - self.drawn).saturating_add(DRAW));
            let take = |steps: usize| Some(steps.saturating_sub(wanted));
            self.drawn += tank.steps.fetch_update(Relaxed, Relaxed, take).unwrap_or(0).min(wanted);
            if tank.cancel.check().is_err() {
                self.stop(Halt::Cancelled);
            } else if self.spent > self.drawn {
                self.stop(Halt::OutOfFuel);
            }
        }
        self.halt.is_none()
    }

    pub(super) fn stop(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
        self.drawn = 0;
    }

    /// Leaves a value unchecked. No verdict that rests on that is kept, so it is told every time.
    #[cold]
    pub(super) fn leave_out(&mut self, spot: Spot<'_>, gap: Gap) -> super::Verdict {
        if self.halt.is_none() {
            self.gaps += 1;
            self.first_gap.get_or_insert((spot.head(), gap));
        }
        super::Verdict::DOUBT
    }
}
