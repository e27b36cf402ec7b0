//! Working on several threads, and delivering the results in order, with a bound on what is held.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::RecvTimeoutError;

use crate::limits::STACK_BYTES;
use crate::limits::lock;

/// The shares of the tasks that are started and not yet delivered add up to this at most, unless
/// there is only one.
pub const SHARES: usize = 1024;
const TICK: Duration = Duration::from_millis(100);

struct Window<R> {
    /// The undelivered tasks, oldest first: each one's shares, and its result once it has one.
    slots: VecDeque<(usize, Option<R>)>,
    /// The number of the oldest.
    first: usize,
    shares: usize,
    is_awaited: bool,
    is_stopped: bool,
}

/// Runs `work` on each task, which comes with its shares, and gives `deliver` the results in order
/// until it breaks. Meanwhile the calling thread calls `tick` now and then.
///
/// Workers draw and deliver for themselves, so a small task costs no thread a wake-up.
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
        shares: 0,
        is_awaited: false,
        is_stopped: false,
    };
    let (tasks, state, room) =
        (Mutex::new(tasks.fuse()), Mutex::new((window, deliver)), Condvar::new());
    let draw = || {
        let mut tasks = lock(&tasks);
        let (shares, task) = tasks.next()?;
        let mut state = lock(&state);
        while !state.0.is_stopped && state.0.shares > 0 && state.0.shares + shares > SHARES {
            state.0.is_awaited = true;
            state = room.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        let window = &mut state.0;
        window.shares += shares;
        window.slots.push_back((shares, None));
        (!window.is_stopped).then_some((window.first + window.slots.len() - 1, task))
    };
    let finish = |number: usize, result| {
        let (window, deliver) = &mut *lock(&state);
        window.slots[number - window.first].1 = Some(result);
        while let Some(result) = window.slots.front_mut().and_then(|slot| slot.1.take()) {
            window.shares -= window.slots.pop_front().map_or(0, |slot| slot.0);
            window.first += 1;
            window.is_stopped = window.is_stopped || deliver(result).is_break();
        }
        if std::mem::take(&mut window.is_awaited) {
            room.notify_all();
        }
    };
    let serve = || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            while let Some((number, task)) = draw() {
                finish(number, work(task));
            }
        }));
        if outcome.is_err() {
            // Otherwise the others would wait for ever for this one's result.
            lock(&state).0.is_stopped = true;
            room.notify_all();
        }
        outcome.is_ok()
    };

    thread::scope(|scope| {
        let (alive, all_ended) = crossbeam_channel::bounded::<()>(0);
        let spawn = |_| {
            let (alive, serve) = (alive.clone(), &serve);
            let worker = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            worker.spawn_scoped(scope, move || (serve(), drop(alive)).0)
        };
        let workers = (0..workers).map(spawn).collect::<io::Result<Vec<_>>>()?;
        drop(alive);
        while all_ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            tick();
        }
        let is_sound = workers.into_iter().all(|worker| worker.join().unwrap_or(false));
        if is_sound { Ok(()) } else { Err(io::Error::other("a bug in plimsoll")) }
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
        map((0..).map(|number| (SHARES / 4, number)), 8, work, deliver, || ()).unwrap();
        assert_eq!(seen, Vec::from_iter(0..100));
    }

    #[test]
    fn a_panic_ends_the_run_with_an_error() {
        let tasks = (0..).map(|number| (SHARES, number));
        let work = |number: usize| assert_ne!(number, 3);
        assert!(map(tasks, 2, work, ControlFlow::Continue, || ()).is_err());
    }
}
