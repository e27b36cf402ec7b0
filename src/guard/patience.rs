//! How long one side is waited for, when the other may be what holds it up.

use std::time::{Duration, Instant};

use super::link::Link;
use super::sink::Sink;

/// Watches whether a receiver is still reading.
pub struct Progress<'a> {
    sink: &'a dyn Sink,
    seen: Option<u64>,
    since: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(sink: &'a dyn Sink) -> Self {
        Progress { sink, seen: sink.progress(), since: Instant::now() }
    }

    /// Whether the receiver has left a message waiting for this long, and read nothing.
    pub fn has_stood_for(&mut self, time: Duration) -> bool {
        if self.seen.is_none() || self.sink.progress() != self.seen {
            *self = Progress::new(self.sink);
        }
        self.seen.is_some() && self.since.elapsed() >= time
    }
}

/// Time that the server is given. It stands still while the server's output waits for the client.
pub struct Patience<'a> {
    link: &'a Link,
    client: Progress<'a>,
    left: Duration,
    began: Instant,
    looked_at: Instant,
}

impl<'a> Patience<'a> {
    pub fn new(link: &'a Link, left: Duration) -> Self {
        let (client, now) = (Progress::new(&*link.client), Instant::now());
        Patience { link, client, left, began: now, looked_at: now }
    }

    /// Whether the time is used up. Ask often: the client's state now stands for all since the last call.
    pub fn is_spent(&mut self) -> bool {
        let limit = self.link.options().guard.flush_timeout;
        let is_reading = !self.client.has_stood_for(limit) && self.client.seen.is_some();
        // A server that owes no answer could otherwise stay for ever by flooding a slow client.
        let is_held = is_reading && (self.link.relay.is_awaiting() || self.began.elapsed() < limit);
        let passed = std::mem::replace(&mut self.looked_at, Instant::now()).elapsed();
        if !is_held {
            self.left = self.left.saturating_sub(passed);
        }
        self.left.is_zero()
    }
}
