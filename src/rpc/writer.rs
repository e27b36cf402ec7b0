//! The thread that writes messages, so that a client that does not read blocks nothing else.

use std::io::{self, BufWriter, Write};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender};

use super::Outgoing;
use crate::limits::{Charge, Meter};

/// A message that counts against the outgoing queue's limit until it is written or dropped.
pub struct Queued {
    message: Outgoing,
    _charge: Charge,
}

impl Queued {
    /// Counts `message` on `meter`.
    pub fn new(message: Outgoing, meter: &Meter) -> Self {
        Queued { _charge: meter.charge(message.as_bytes().len()), message }
    }

    /// The length of its body.
    pub fn size(&self) -> usize {
        self.message.as_bytes().len()
    }
}

/// Writes frames in the order that they are sent.
pub struct Writer {
    queue: Option<Sender<Queued>>,
    progress: Receiver<()>,
    ended: Receiver<()>,
    thread: JoinHandle<io::Result<()>>,
}

impl Writer {
    /// Starts the thread.
    ///
    /// # Errors
    /// When no thread can be started.
    pub fn spawn(output: impl Write + Send + 'static) -> io::Result<Self> {
        let mut output = BufWriter::with_capacity(64 * 1024, output);
        Writer::spawn_with(move |message, is_last| {
            write!(output, "Content-Length: {}\r\n\r\n", message.as_bytes().len())?;
            output.write_all(message.as_bytes())?;
            if is_last { output.flush() } else { Ok(()) }
        })
    }

    /// Starts a thread that frames messages its own way. `write` is told if none waits behind one.
    ///
    /// # Errors
    /// When no thread can be started.
    pub fn spawn_with(
        mut write: impl FnMut(&Outgoing, bool) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        // The meter that each entry is charged to bounds it.
        let (queue, queued) = crossbeam_channel::unbounded::<Queued>();
        let (wrote, progress) = crossbeam_channel::bounded(1);
        let (running, ended) = crossbeam_channel::bounded(0);
        let write = move || {
            let _running = running;
            for entry in &queued {
                write(&entry.message, queued.is_empty())?;
                drop(entry);
                let _ = wrote.try_send(());
            }
            Ok(())
        };
        let thread = std::thread::Builder::new().name("writer".into()).spawn(write)?;
        Ok(Writer { queue: Some(queue), progress, ended, thread })
    }

    /// Queues a message. It is dropped if the output has failed.
    pub fn send(&self, message: Queued) {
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
