//! How soon, and how often, a failed server is restarted.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Only the restarts within this past period count towards the delay and the limit.
pub const WINDOW: Duration = Duration::from_secs(180);
/// The wait before a restart, indexed by the number of earlier restarts within [`WINDOW`].
const DELAYS_MS: [u64; 5] = [0, 200, 400, 800, 1600];

/// The times of the recent restarts.
#[derive(Default)]
pub struct Backoff(VecDeque<Instant>);

impl Backoff {
    /// Records a restart and returns the time to wait before it. Returns `None` if there have been
    /// too many recent restarts, and the supervisor then stops restarting the server.
    pub fn next(&mut self, now: Instant) -> Option<Duration> {
        self.0.retain(|&restart| now - restart < WINDOW);
        let delay = Duration::from_millis(*DELAYS_MS.get(self.0.len())?);
        self.0.push_back(now);
        Some(delay)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_three_minutes_count() {
        let (mut backoff, start) = (Backoff::default(), Instant::now());
        let delays = [0, 1, 100, 101, 102, 179, 181, 999].map(|seconds| {
            backoff.next(start + Duration::from_secs(seconds)).map(|delay| delay.as_millis())
        });
        assert_eq!(
            delays,
            [Some(0), Some(200), Some(400), Some(800), Some(1600), None, Some(800), Some(0)]
        );
    }
}
