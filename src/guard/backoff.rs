//! How soon, and how often, a failed server is restarted.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The time within which restarts count together.
pub const WINDOW: Duration = Duration::from_secs(180);
/// The wait before each restart within that time. After the last there are no more.
const DELAYS_MS: [u64; 5] = [0, 200, 400, 800, 1600];

/// The times of the recent restarts.
#[derive(Default)]
pub struct Backoff(VecDeque<Instant>);

impl Backoff {
    /// Counts a restart, and gives the time to wait before it. `None` if there have been too many.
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
