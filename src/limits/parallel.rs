//! The shared thread pool that large jobs are split over.
//!
//! The calling thread does part of the work itself, and uses only those of the pool's threads that
//! are idle. So a job never waits behind another, and the number of threads is bounded however many
//! jobs run.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::STACK_BYTES;

const MAX_THREADS: usize = 8;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
/// The pool, or `None` if its threads cannot start. Every job then runs on the calling thread.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().num_threads(*THREADS - 1).stack_size(STACK_BYTES);
    pool.thread_name(|_| "pool".into()).build().ok()
});
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// A claim on one of the pool's threads.
struct Claim;

impl Claim {
    fn take() -> Option<Claim> {
        BUSY.fetch_update(SeqCst, SeqCst, |busy| (busy + 1 < *THREADS).then_some(busy + 1)).ok()?;
        Some(Claim)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        BUSY.fetch_sub(1, SeqCst);
    }
}

/// How many threads share a job that is worth splitting into at most `parts`.
pub fn threads_for(parts: usize) -> usize {
    if parts > 1 { parts.min(*THREADS) } else { 1 }
}

/// Runs `work` on each task, in parallel if threads are idle, and returns the results in order.
pub fn map<T: Send, R: Send>(tasks: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let claims = Vec::from_iter((1..tasks.len()).map_while(|_| Claim::take()));
    let Some(pool) = claims.first().and_then(|_| POOL.as_ref()) else {
        return tasks.into_iter().map(work).collect();
    };
    let mut results = Vec::from_iter(tasks.iter().map(|_| None));
    let queue = Mutex::new(tasks.into_iter().zip(&mut results));
    let next = || queue.lock().next();
    let drain = || std::iter::from_fn(next).for_each(|(task, result)| *result = Some(work(task)));
    pool.in_place_scope(|scope| {
        for claim in claims {
            scope.spawn(|_| {
                drain();
                drop(claim);
            });
        }
        drain();
    });
    drop(queue);
    results.into_iter().flatten().collect()
}

/// Runs two jobs, in parallel if a thread is idle.
pub fn join<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    let Some((_claim, Some(pool))) = Claim::take().map(|claim| (claim, POOL.as_ref())) else {
        return (first(), second());
    };
    let mut later = None;
    let earlier = pool.in_place_scope(|scope| {
        scope.spawn(|_| later = Some(second()));
        first()
    });
    (earlier, later.expect("the scope has waited for it"))
}
