//! Counts the steps of `.gwdk` work, and stops that work when it is cancelled.
//!
//! Parsing and checking consist of hundreds of small loops that cannot fail, so they do not return a
//! `Result`. Instead, the functions that read a token, a line, a node or an index entry call
//! [`step`]. Every [`CHECK_INTERVAL`] steps, that looks at the thread's [`Cancel`], and if it is set,
//! unwinds to the enclosing [`run`]. rust-analyzer cancels its queries in the same way. It is not a
//! panic: no hook runs and nothing is logged.
//!
//! Code that takes steps while it changes shared state must leave that state usable at every step.
//! The tests use the count of steps as a measure of cost that does not depend on the machine.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use crate::lang::Result;
use crate::limits::{Cancel, Cancelled};

/// How many steps are taken between two checks for cancellation. It is a power of two.
pub const CHECK_INTERVAL: usize = 1024;
/// Scanning this many bytes counts as one step.
pub const BYTES_PER_STEP: usize = 32;

thread_local! {
    static COUNT: Cell<usize> = const { Cell::new(0) };
    static CANCEL: RefCell<Option<Cancel>> = const { RefCell::new(None) };
    /// The count from which a test has the current work cancelled.
    #[cfg(test)]
    pub static CANCEL_AT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Counts one step, and may stop the work.
#[inline]
pub fn step() {
    take(1);
}

/// Counts several steps, and may stop the work.
#[inline]
pub fn take(steps: usize) {
    let before = COUNT.get();
    let after = before.wrapping_add(steps);
    COUNT.set(after);
    if before ^ after >= CHECK_INTERVAL {
        stop_if_cancelled();
    }
}

#[cold]
fn stop_if_cancelled() {
    let Some(cancel) = current() else { return };
    #[cfg(test)]
    if count() >= CANCEL_AT.get() {
        cancel.cancel();
    }
    // A program that is built to abort on a panic cannot unwind, so there the work runs to its end.
    if cfg!(panic = "unwind") && cancel.check().is_err() {
        resume_unwind(Box::new(Cancelled));
    }
}

/// The steps that this thread has taken.
#[cfg(test)]
pub fn count() -> usize {
    COUNT.get()
}

/// What cancels this thread's work, to pass to [`under`] on another thread.
pub fn current() -> Option<Cancel> {
    CANCEL.with_borrow(Clone::clone)
}

/// Runs `work`, and fails if `cancel` stops it.
pub fn run<T>(cancel: &Cancel, work: impl FnOnce() -> Result<T>) -> Result<T> {
    cancel.check()?;
    let work = AssertUnwindSafe(|| under(Some(cancel), work));
    catch_unwind(work).unwrap_or_else(|payload| match payload.downcast::<Cancelled>() {
        Ok(cancelled) => Err((*cancelled).into()),
        Err(panic) => resume_unwind(panic),
    })
}

/// Runs a part of some work that is inside [`run`]. With `None`, that part cannot be stopped.
pub fn under<T>(cancel: Option<&Cancel>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Cancel>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CANCEL.set(self.0.take());
        }
    }
    let _restore = Restore(CANCEL.replace(cancel.cloned()));
    work()
}

/// Waits for another thread by calling `attempt` until it succeeds. Unlike a wait for a lock, this
/// can be stopped.
pub fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut failures = 0_u64;
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        stop_if_cancelled();
        failures += 1;
        // Most waits are very short, and a sleep would take longer than they do.
        match failures {
            ..100 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(200)),
        }
    }
}

/// A stable sort that can be stopped. A short list is sorted in one go, which is faster.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    if items.len() <= 1 << 17 {
        take(items.len());
        return items.sort_by_key(key);
    }
    items.sort_by(|a, b| {
        step();
        key(a).cmp(&key(b))
    });
}
