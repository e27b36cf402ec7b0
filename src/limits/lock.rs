//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic fails one request and leaves nothing half-written, so a poisoned lock is as good as any.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
