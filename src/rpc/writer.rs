//! The thread that writes messages, so that a client that does not read blocks nothing else.

use std::io;
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

/// Writes entries in the order that they are sent. Each holds a charge on a meter that bounds them.
pub struct Writer<T> {
    queue: Option<Sender<T>>,
    progress: Receiver<()>,
    ended: Receiver<()>,
    thread: JoinHandle<io::Result<()>>,
}

impl<T: Send + 'static> Writer<T> {
    /// Starts the thread. `write`'s second argument is true if the queue is now empty, so that it can flush.
    pub fn spawn(
        mut write: impl FnMut(&T, bool) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        let (queue, queued) = crossbeam_channel::unbounded::<T>();
        let (wrote, progress) = crossbeam_channel::bounded(1);
        let (running, ended) = crossbeam_channel::bounded(0);
        let write = move || {
            let _running = running;
            for entry in &queued {
                write(&entry, queued.is_empty())?;
                drop(entry);
                let _ = wrote.try_send(());
            }
            Ok(())
        };
        let thread = std::thread::Builder::new().name("writer".into()).spawn(write)?;
        Ok(Writer { queue: Some(queue), progress, ended, thread })
    }

    /// Queues a message. It is dropped if the output has failed.
    pub fn send(&self, message: T) {
        if let Some(queue) = &self.queue {
            let _ = queue.send(message);
        }
    }

    /// Ready whenever a message has left the queue, and disconnected once the thread has ended.
    pub fn progress(&self) -> &Receiver<()> {
        &self.progress
    }

    /// Whether the thread has ended, which before [`Writer::close`] means that the output failed.
    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Disconnected once the thread has ended, and until then never ready.
    pub fn ended(&self) -> &Receiver<()> {
        &self.ended
    }

    /// Lets the thread end once everything queued is written.
    pub fn close(&mut self) {
        self.queue = None;
    }

    /// Waits for the thread to end.
    ///
    /// # Errors
    /// The failure that ended it early.
    pub fn join(mut self) -> io::Result<()> {
        self.close();
        self.thread.join().unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
    }
}
