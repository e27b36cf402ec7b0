//! Waiting for something slow, such as a download, without holding a worker thread.

use std::sync::OnceLock;
use std::time::Instant;

use parking_lot::Mutex;

use super::Failure;

/// Lets a piece of work give up its thread, and be run again later from the start.
///
/// It lasts through all the runs of that work.
#[derive(Debug, Default)]
pub struct Deferral {
    began: OnceLock<Instant>,
    until: Mutex<Option<Instant>>,
}

impl Deferral {
    /// The time when any run of the work first called this. A deadline measured from it limits the
    /// total wait over all runs.
    pub fn began(&self) -> Instant {
        *self.began.get_or_init(Instant::now)
    }

    /// Schedules the work to run again at `deadline`, or at the next
    /// [`Host::resume`](super::Host::resume) if that is sooner. The result of the current run is
    /// discarded, so it should end by returning this failure.
    pub fn defer(&self, deadline: Instant) -> Failure {
        *self.until.lock() = Some(deadline);
        Failure::Deferred
    }

    /// The deadline, if the run that has just ended was deferred.
    pub fn take_deadline(&self) -> Option<Instant> {
        self.until.lock().take()
    }
}
