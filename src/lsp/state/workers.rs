//! The worker threads. Each priority has its own queue and threads, so that quick work never waits
//! behind long work. Threads are started on demand.

use crossbeam_channel::{Receiver, Sender};

use crate::lang::Document;
use crate::limits::STACK_BYTES;

/// The most threads for one priority.
const MAX_WORKERS: usize = 4;
/// A document of up to this size is read in a few milliseconds.
const SMALL_BYTES: usize = 256 * 1024;

/// How long a job is likely to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// It looks at one position, and does not have to analyse a large document first.
    LatencySensitive,
    /// It reads a small document, or none.
    SmallDocument,
    /// It may read all of a large document.
    LargeDocument,
}

impl Priority {
    pub fn of(doc: &Document, is_local: bool) -> Priority {
        let is_small = doc.text.len() <= SMALL_BYTES;
        match (is_local && (is_small || doc.has_been_analysed()), is_small) {
            (true, _) => Priority::LatencySensitive,
            (false, true) => Priority::SmallDocument,
            (false, false) => Priority::LargeDocument,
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

/// Runs tasks that return a `T`. The caller limits the number of tasks, which bounds every channel
/// here.
pub struct Workers<T> {
    queues: [Queue<T>; 3],
    done: (Sender<T>, Receiver<T>),
}

impl<T: Send + 'static> Workers<T> {
    pub fn new() -> Self {
        let queue = |_| Queue { tasks: crossbeam_channel::unbounded(), threads: 0, unfinished: 0 };
        Workers { queues: std::array::from_fn(queue), done: crossbeam_channel::unbounded() }
    }

    /// The results of the tasks. Call [`Workers::finish`] after receiving each one.
    pub fn done(&self) -> &Receiver<T> {
        &self.done.1
    }

    /// Queues a task. If no thread can be started for it, its result is `failed()`.
    pub fn run(&mut self, priority: Priority, task: Task<T>, failed: impl FnOnce() -> T) {
        let queue = &mut self.queues[priority as usize];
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

    pub fn finish(&mut self, priority: Priority) {
        self.queues[priority as usize].unfinished -= 1;
    }
}
