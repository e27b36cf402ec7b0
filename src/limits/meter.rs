//! Counting the bytes that a queue holds, so that whoever fills it can wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::{Condvar, Mutex};

/// What a queue entry costs besides its payload. It makes a bound in bytes a bound in count too.
const ENTRY_BYTES: usize = 256;

/// A count of bytes in use, against a limit. Clones share the count.
///
/// Charging never blocks or fails, so a message larger than the limit still gets through. The
/// producer waits for room before it makes the next one.
#[derive(Clone, Debug)]
pub struct Meter(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    limit: usize,
    used: AtomicUsize,
    lock: Mutex<()>,
    room: Condvar,
}

/// Bytes counted by a [`Meter`] until this is dropped.
#[derive(Debug)]
pub struct Charge {
    meter: Meter,
    bytes: usize,
}

impl Meter {
    /// A meter with nothing charged.
    pub fn new(limit: usize) -> Self {
        let (used, lock, room) = Default::default();
        Meter(Arc::new(Shared { limit, used, lock, room }))
    }

    /// Counts one entry of `bytes`.
    pub fn charge(&self, bytes: usize) -> Charge {
        let bytes = bytes + ENTRY_BYTES;
        self.0.used.fetch_add(bytes, SeqCst);
        Charge { meter: self.clone(), bytes }
    }

    /// Whether more than the limit is in use.
    pub fn is_over(&self) -> bool {
        self.0.used.load(SeqCst) > self.0.limit
    }

    /// Blocks while more than the limit is in use.
    pub fn wait_for_room(&self) {
        if self.is_over() {
            self.0.room.wait_while(&mut self.0.lock.lock(), |()| self.is_over());
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let shared = &self.meter.0;
        let before = shared.used.fetch_sub(self.bytes, SeqCst);
        if before > shared.limit && before - self.bytes <= shared.limit {
            // Taking the lock ensures that the notification cannot fall between a waiter's check
            // and its wait.
            drop(shared.lock.lock());
            shared.room.notify_all();
        }
    }
}
