//! Where the messages for one side are written.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::frame::WireMessage;
use super::options::Options;
use super::pipe::{PIPE_BYTES, Pipe};

use crate::limits::{Charge, Meter};
use crate::rpc::{Outgoing, Protocol, Writer};

pub trait Sink: Send + Sync {
    /// Takes a message, and waits while its receiver is behind. It may be held until [`Sink::flush`].
    fn write(&self, wire: &WireMessage) -> io::Result<()>;

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    /// Queues a message of the guard's own, and waits only if the queue is full.
    fn enqueue(&self, message: Outgoing);

    /// A count that grows as the receiver reads, or `None` if no message is waiting for it.
    fn progress(&self) -> Option<u64> {
        None
    }

    /// Called when the connection ends. The server's remaining output is still written afterwards.
    fn on_error(&self) {}

    /// Takes the last messages.
    fn finish(&self, _last: &mut dyn Iterator<Item = WireMessage>) {}
}

/// The input of a server that is not running.
pub struct NullSink;

impl Sink for NullSink {
    fn write(&self, _: &WireMessage) -> io::Result<()> {
        Ok(())
    }

    fn enqueue(&self, _: Outgoing) {}
}

/// A pipe that messages are written to.
///
/// A relayed message is written by the thread that read it, since a hand-over would cost more than
/// all else that the guard does to it. Only the guard's own answers wait in a queue.
pub struct PipeSink {
    output: Arc<Output>,
    writer: Mutex<Option<Writer<(WireMessage, Charge)>>>,
    meter: Meter,
    protocol: Protocol,
}

struct Output {
    pipe: Mutex<Option<BufWriter<Pipe>>>,
    written: AtomicU64,
}

impl Output {
    fn write(&self, bytes: &[u8], must_flush: bool) -> io::Result<()> {
        let mut pipe = self.pipe.lock();
        let pipe = pipe.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        for piece in bytes.chunks(PIPE_BYTES) {
            pipe.write_all(piece)?;
            self.written.fetch_add(piece.len() as u64, Relaxed);
        }
        if must_flush { pipe.flush() } else { Ok(()) }
    }
}

impl PipeSink {
    pub fn spawn(pipe: Pipe, options: &Options) -> io::Result<Self> {
        let pipe = Mutex::new(Some(BufWriter::with_capacity(16 * 1024, pipe)));
        let output = Arc::new(Output { pipe, written: AtomicU64::new(0) });
        let shared = output.clone();
        let writer = Writer::spawn(move |(wire, _): &(WireMessage, Charge), is_last| {
            // The relay reports a broken pipe. This thread must go on emptying the queue.
            let _ = shared.write(&wire.bytes, is_last);
            Ok(())
        })?;
        let meter = Meter::new(options.limits.max_queue_bytes);
        Ok(PipeSink { output, writer: Mutex::new(Some(writer)), meter, protocol: options.protocol })
    }

    /// Takes no more queued messages, and gives the thread that is writing the last of them.
    pub fn seal(&self) -> Option<Writer<(WireMessage, Charge)>> {
        let mut writer = self.writer.lock().take()?;
        writer.close();
        Some(writer)
    }

    /// Closes the pipe, unless a write to it is under way. Returns whether it is closed.
    pub fn try_close(&self) -> bool {
        let pipe = self.output.pipe.try_lock().map(|mut pipe| pipe.take());
        pipe.map(|pipe| pipe.map(BufWriter::into_parts)).is_some()
    }

    /// Closes the pipe, which must have been stopped, and ends the thread.
    pub fn close(&self) {
        self.seal().map(Writer::join);
        self.output.pipe.lock().take();
    }
}

impl Sink for PipeSink {
    fn write(&self, wire: &WireMessage) -> io::Result<()> {
        self.output.write(&wire.bytes, false)
    }

    fn flush(&self) -> io::Result<()> {
        self.output.write(&[], true)
    }

    fn enqueue(&self, message: Outgoing) {
        if let Some(writer) = &*self.writer.lock() {
            let wire = WireMessage::new(self.protocol, &message.to_vec());
            writer.send((wire, self.meter.charge(message.size())));
        }
        self.meter.wait_for_room();
    }

    fn progress(&self) -> Option<u64> {
        self.output.pipe.is_locked().then(|| self.output.written.load(Relaxed))
    }

    fn finish(&self, mut last: &mut dyn Iterator<Item = WireMessage>) {
        let _ = (&mut last).try_for_each(|wire| self.write(&wire)).and_then(|()| self.flush());
    }
}
