//! The client's messages that arrive while its server is being restarted.
//!
//! They wait here unfiltered and in order, so the guard's copy of the documents stays as it was when the
//! old server failed. The new server gets that copy and then these messages, and so sees each edit once.
//! When they are over `--max-queue-bytes`, the guard stops reading from the client.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::frame::Frame;
use super::pending::is_timed;
use crate::limits::{Charge, Meter};
use crate::rpc::Id;

pub struct Backlog {
    /// Held while one of the client's messages is filtered and written, which must not be interleaved.
    pub turn: Mutex<()>,
    /// `None` while messages go straight to the server.
    frames: Mutex<Option<VecDeque<(Frame, Instant, Charge)>>>,
    pub meter: Meter,
}

impl Backlog {
    pub fn new(max_bytes: usize) -> Self {
        Backlog { turn: Mutex::default(), frames: Mutex::default(), meter: Meter::new(max_bytes) }
    }

    /// Starts to hold messages.
    pub fn open(&self) {
        self.frames.lock().get_or_insert_default();
    }

    pub fn is_open(&self) -> bool {
        self.frames.lock().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.frames.lock().as_ref().is_none_or(VecDeque::is_empty)
    }

    /// Keeps a message if the backlog is open, and returns whether it did.
    pub fn hold(&self, frame: &Frame) -> bool {
        let Some(frames) = &mut *self.frames.lock() else { return false };
        let bytes = match &frame.wire {
            Ok(wire) => wire.bytes.len(),
            // Of a skipped message only the envelope is kept, whose id and URI can be this long.
            Err(_) => 2 * crate::text::Uri::MAX_BYTES,
        };
        frames.push_back((frame.clone(), Instant::now(), self.meter.charge(bytes)));
        true
    }

    /// The oldest message. If there is none, the backlog closes.
    pub fn pop(&self) -> Option<Frame> {
        let mut frames = self.frames.lock();
        frames.take_if(|frames| frames.is_empty());
        frames.as_mut()?.pop_front().map(|(frame, ..)| frame)
    }

    /// Removes the requests that have waited for `limit`, and gives their ids.
    pub fn take_expired(&self, limit: Duration) -> Vec<Id> {
        let mut expired = Vec::new();
        if let Some(frames) = &mut *self.frames.lock() {
            frames.retain(|(Frame { envelope, .. }, since, _)| {
                let is_due =
                    since.elapsed() >= limit && envelope.method.as_deref().is_none_or(is_timed);
                let id = envelope.request_id().filter(|_| is_due);
                expired.extend(id.cloned());
                id.is_none()
            });
        }
        expired
    }
}
