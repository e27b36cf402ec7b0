//! The budget of one match.

/// How many steps are taken between two payments to the caller, who can then stop the match.
const PAYMENT_STEPS: usize = 2048;

/// The match ran out of steps or memory, or its caller stopped it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfSteps;

pub struct Steps<'a> {
    taken: usize,
    paid: usize,
    /// The count at which to pay, or to give up.
    checkpoint: usize,
    limit: usize,
    pay: &'a mut dyn FnMut(usize) -> bool,
}

impl<'a> Steps<'a> {
    pub fn new(pay: &'a mut dyn FnMut(usize) -> bool) -> Self {
        Steps { taken: 0, paid: 0, checkpoint: 0, limit: 0, pay }
    }

    /// Allows this many steps from now on.
    #[inline]
    pub fn allow(&mut self, steps: usize) {
        self.limit = self.taken.saturating_add(steps);
        self.checkpoint = self.limit.min(self.taken + PAYMENT_STEPS);
    }

    #[inline(always)]
    pub fn take(&mut self, steps: usize) -> Result<(), OutOfSteps> {
        self.taken += steps;
        if self.taken <= self.checkpoint { Ok(()) } else { self.renew() }
    }

    #[cold]
    fn renew(&mut self) -> Result<(), OutOfSteps> {
        self.checkpoint = self.limit.min(self.taken + PAYMENT_STEPS);
        if self.settle() && self.taken <= self.limit { Ok(()) } else { Err(OutOfSteps) }
    }

    /// Pays for the steps so far, and says whether the caller lets the work go on.
    #[inline]
    pub fn settle(&mut self) -> bool {
        (self.pay)(self.taken - std::mem::replace(&mut self.paid, self.taken))
    }
}
