//! The worker threads. They stand in lanes, so that quick work never waits behind long work.

use crossbeam_channel::{Receiver, Sender};

use crate::lang::Document;
use crate::limits::STACK_BYTES;

/// The threads of one lane.
const MAX_WORKERS: usize = 4;
/// A document of up to this size is read in a few milliseconds.
const SMALL_BYTES: usize = 256 * 1024;

/// How long a job is likely to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// It looks at one place, and need not read a large document first.
    Quick,
    /// It reads a small document, or none.
    Short,
    /// It may read all of a large one.
    Long,
}

impl Lane {
    pub fn of(doc: &Document, is_about_one_place: bool) -> Lane {
        let is_small = doc.text.len() <= SMALL_BYTES;
        match (is_about_one_place && (is_small || doc.has_been_analysed()), is_small) {
            (true, _) => Lane::Quick,
            (false, true) => Lane::Short,
            (false, false) => Lane::Long,
        }
    }
}

type Task<T> = Box<dyn FnOnce() -> T + Send>;

struct Queue<T> {
    tasks: (Sender<Task<T>>, Receiver<Task<T>>),
    threads: usize,
    /// The tasks that wait or run.
    unfinished: usize,
}

/// Runs tasks that give a `T`. The caller's limit on tasks bounds every channel here.
pub struct Workers<T> {
    lanes: [Queue<T>; 3],
    done: (Sender<T>, Receiver<T>),
}

impl<T: Send + 'static> Workers<T> {
    pub fn new() -> Self {
        let queue = |_| Queue { tasks: crossbeam_channel::unbounded(), threads: 0, unfinished: 0 };
        Workers { lanes: std::array::from_fn(queue), done: crossbeam_channel::unbounded() }
    }

    /// What the tasks give. Each is followed by a call of [`Workers::finish`].
    pub fn done(&self) -> &Receiver<T> {
        &self.done.1
    }

    /// Queues a task. If no thread can be had for it, it gives `failed` at once.
    pub fn run(&mut self, lane: Lane, task: Task<T>, failed: impl FnOnce() -> T) {
        let queue = &mut self.lanes[lane as usize];
        queue.unfinished += 1;
        if queue.threads < queue.unfinished.min(MAX_WORKERS) {
            let (tasks, done) = (queue.tasks.1.clone(), self.done.0.clone());
            let thread = std::thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            let spawned = thread.spawn(move || tasks.iter().all(|task| done.send(task()).is_ok()));
            queue.threads += usize::from(spawned.is_ok());
        }
        if queue.threads > 0 {
            let _ = queue.tasks.0.send(task);
        } else {
            let _ = self.done.0.send(failed());
        }
    }

    pub fn finish(&mut self, lane: Lane) {
        self.lanes[lane as usize].unfinished -= 1;
    }
}
