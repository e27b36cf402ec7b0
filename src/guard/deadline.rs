//! Timeouts that take into account which side is holding things up.

use std::time::{Duration, Instant};

use super::error::Side;
use super::relay::Relay;

/// Detects that one side has stopped reading.
pub struct StallDetector<'a> {
    relay: &'a Relay,
    side: Side,
    /// The sink's progress when it last changed, or `None` if nothing was waiting to be written.
    progress: Option<u64>,
    since: Instant,
}

impl<'a> StallDetector<'a> {
    pub fn new(relay: &'a Relay, side: Side) -> Self {
        StallDetector { relay, side, progress: relay.progress(side), since: Instant::now() }
    }

    /// Whether a message has been waiting for `time`, during which the side has read nothing.
    pub fn is_stalled_for(&mut self, time: Duration) -> bool {
        if self.progress.is_none() || self.relay.progress(self.side) != self.progress {
            *self = StallDetector::new(self.relay, self.side);
        }
        self.progress.is_some() && self.since.elapsed() >= time
    }
}

/// Time that the server is given. It pauses while the server's output waits for a slow client.
pub struct PausableDeadline<'a> {
    client: StallDetector<'a>,
    left: Duration,
    began: Instant,
    checked_at: Instant,
}

impl<'a> PausableDeadline<'a> {
    pub fn new(relay: &'a Relay, left: Duration) -> Self {
        let client = StallDetector::new(relay, Side::Client);
        PausableDeadline { client, left, began: Instant::now(), checked_at: Instant::now() }
    }

    /// Whether the time is used up. Call it often: if the deadline is paused now, it counts as having
    /// been paused since the last call.
    pub fn has_expired(&mut self) -> bool {
        let relay = self.client.relay;
        let limit = relay.options().guard.flush_timeout;
        let is_reading = !self.client.is_stalled_for(limit) && self.client.progress.is_some();
        // A server that owes no answer could otherwise stay for ever by flooding a slow client.
        let is_paused = is_reading && (relay.filter.has_pending() || self.began.elapsed() < limit);
        let passed = std::mem::replace(&mut self.checked_at, Instant::now()).elapsed();
        if !is_paused {
            self.left = self.left.saturating_sub(passed);
        }
        self.left.is_zero()
    }
}
