//! A parallel map that delivers results in order and bounds how much it holds.
//!
//! Each task has a weight. The window holds the tasks that have started and are not yet delivered,
//! and a worker waits to start a task until its weight fits. A worker that finishes the oldest task
//! delivers it, with every finished task directly after it.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::RecvTimeoutError;
use parking_lot::{Condvar, Mutex};

use crate::limits::STACK_BYTES;

/// The maximum total weight of the tasks in the window. A single task may exceed it.
pub const MAX_WEIGHT: usize = 1024;
const TICK: Duration = Duration::from_millis(100);

struct Window<R> {
    /// The weight of each undelivered task, oldest first, with its result once it has finished.
    slots: VecDeque<(usize, Option<R>)>,
    /// The sequence number of the oldest task.
    first: usize,
    weight: usize,
    has_waiter: bool,
    is_stopped: bool,
}

/// Runs `work` on each `(weight, task)`, and passes the results to `deliver` in order until it
/// returns `Break`. Meanwhile the calling thread calls `tick` periodically.
///
/// Workers fetch tasks and deliver results themselves, so a small task wakes no other thread.
pub fn map<T, R: Send>(
    tasks: impl Iterator<Item = (usize, T)> + Send,
    workers: usize,
    work: impl Fn(T) -> R + Sync,
    deliver: impl FnMut(R) -> ControlFlow<()> + Send,
    mut tick: impl FnMut(),
) -> io::Result<()> {
    let window = Window {
        slots: VecDeque::new(),
        first: 0,
        weight: 0,
        has_waiter: false,
        is_stopped: false,
    };
    let tasks = Mutex::new(tasks.fuse());
    let state = Mutex::new((window, deliver));
    let has_space = Condvar::new();
    let next_task = || {
        let mut tasks = tasks.lock();
        let (weight, task) = tasks.next()?;
        let mut state = state.lock();
        while !state.0.is_stopped && state.0.weight > 0 && state.0.weight + weight > MAX_WEIGHT {
            state.0.has_waiter = true;
            has_space.wait(&mut state);
        }
        let window = &mut state.0;
        window.weight += weight;
        window.slots.push_back((weight, None));
        (!window.is_stopped).then_some((window.first + window.slots.len() - 1, task))
    };
    let finish = |number: usize, result| {
        let (window, deliver) = &mut *state.lock();
        window.slots[number - window.first].1 = Some(result);
        while let Some(result) = window.slots.front_mut().and_then(|slot| slot.1.take()) {
            window.weight -= window.slots.pop_front().map_or(0, |slot| slot.0);
            window.first += 1;
            window.is_stopped = window.is_stopped || deliver(result).is_break();
        }
        if std::mem::take(&mut window.has_waiter) {
            has_space.notify_all();
        }
    };
    let run_worker = || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            while let Some((number, task)) = next_task() {
                finish(number, work(task));
            }
        }));
        if outcome.is_err() {
            // Otherwise the others would wait for ever for this one's result.
            state.lock().0.is_stopped = true;
            has_space.notify_all();
        }
        outcome.is_ok()
    };

    thread::scope(|scope| {
        let (alive, all_ended) = crossbeam_channel::bounded::<()>(0);
        let spawn = |_| {
            let (alive, run_worker) = (alive.clone(), &run_worker);
            let worker = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            worker.spawn_scoped(scope, move || (run_worker(), drop(alive)).0)
        };
        let workers = (0..workers).map(spawn).collect::<io::Result<Vec<_>>>()?;
        drop(alive);
        while all_ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            tick();
        }
        let all_succeeded = workers.into_iter().all(|worker| worker.join().unwrap_or(false));
        if all_succeeded { Ok(()) } else { Err(io::Error::other("a bug in plimsoll")) }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn results_come_in_order_and_few_are_held() {
        let (held, mut seen) = (AtomicUsize::new(0), Vec::new());
        let work = |number: usize| {
            assert!(held.fetch_add(1, SeqCst) < 4);
            (0..number % 7).for_each(|_| thread::yield_now());
            number
        };
        let deliver = |number| {
            held.fetch_sub(1, SeqCst);
            seen.push(number);
            if number < 99 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        map((0..).map(|number| (MAX_WEIGHT / 4, number)), 8, work, deliver, || ()).unwrap();
        assert_eq!(seen, Vec::from_iter(0..100));
    }

    #[test]
    fn a_panic_ends_the_run_with_an_error() {
        let tasks = (0..).map(|number| (MAX_WEIGHT, number));
        let work = |number: usize| assert_ne!(number, 3);
        assert!(map(tasks, 2, work, ControlFlow::Continue, || ()).is_err());
    }
}
