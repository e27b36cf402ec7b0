//! Repeating a measurement, and reducing its runs to one figure.

use std::time::{Duration, Instant};

/// A measurement is repeated for about this long.
const BUDGET: Duration = Duration::from_secs(1);

/// Counts `least` rounds, and on towards `most` while time remains.
pub fn rounds(least: usize, most: usize) -> impl Iterator<Item = usize> {
    let began = Instant::now();
    (0..most).take_while(move |&round| round < least || began.elapsed() < BUDGET)
}

/// The middle time, or the mean of the middle two. There must be at least one.
pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    (times[times.len() / 2] + times[(times.len() - 1) / 2]) / 2.0
}

/// The median of the times that `runs` calls of `run` return, in milliseconds.
pub fn median_millis(runs: usize, mut run: impl FnMut() -> Duration) -> f64 {
    median((0..runs).map(|_| run().as_secs_f64() * 1e3).collect())
}
