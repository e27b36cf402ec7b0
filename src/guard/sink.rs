//! Where one side's messages go.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::framer::Wire;
use super::pipe::{PIPE_BYTES, Pipe};
use super::{Options, Protocol};
use crate::limits::{Charge, Meter, lock};
use crate::rpc::{Outgoing, Writer};

pub trait Sink: Send + Sync {
    /// Takes a message, and waits while its receiver is behind. It may be held until [`Sink::flush`].
    fn put(&self, wire: &Wire) -> io::Result<()>;

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }

    /// Takes a message from the thread of the other direction, which must not wait for this one's.
    fn post(&self, message: Outgoing);

    /// While a message waits for the receiver, a count that grows as that reads.
    fn progress(&self) -> Option<u64> {
        None
    }

    /// Learns that the connection has ended, and that little more will come.
    fn hurry(&self) {}

    /// Takes the last messages.
    fn conclude(&self, _last: &mut dyn Iterator<Item = Wire>) {}
}

/// The input of a server that never started.
pub struct Nowhere;

impl Sink for Nowhere {
    fn put(&self, _: &Wire) -> io::Result<()> {
        Ok(())
    }

    fn post(&self, _: Outgoing) {}
}

/// A pipe that messages are written to.
///
/// A relayed message is written by the thread that read it, since a hand-over would cost more than
/// all else that the guard does to it. Only the guard's own answers wait in a queue.
pub struct Stream {
    output: Arc<Output>,
    writer: Mutex<Option<Writer<(Wire, Charge)>>>,
    meter: Meter,
    protocol: Protocol,
}

struct Output {
    pipe: Mutex<Option<BufWriter<Pipe>>>,
    written: AtomicU64,
}

impl Output {
    fn write(&self, bytes: &[u8], must_flush: bool) -> io::Result<()> {
        let mut pipe = lock(&self.pipe);
        let pipe = pipe.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        for piece in bytes.chunks(PIPE_BYTES) {
            pipe.write_all(piece)?;
            self.written.fetch_add(piece.len() as u64, Relaxed);
        }
        if must_flush { pipe.flush() } else { Ok(()) }
    }
}

impl Stream {
    pub fn spawn(pipe: Pipe, options: &Options) -> io::Result<Self> {
        let pipe = Mutex::new(Some(BufWriter::with_capacity(16 * 1024, pipe)));
        let output = Arc::new(Output { pipe, written: AtomicU64::new(0) });
        let shared = output.clone();
        let writer = Writer::spawn(move |(wire, _): &(Wire, Charge), is_last| {
            // A broken pipe shows where messages are relayed. Here the queue must go on emptying.
            let _ = shared.write(wire.bytes(), is_last);
            Ok(())
        })?;
        let meter = Meter::new(options.limits.max_queue_bytes);
        Ok(Stream { output, writer: Mutex::new(Some(writer)), meter, protocol: options.protocol })
    }

    /// Takes no more posts, and gives the thread that is writing the last of them.
    pub fn seal(&self) -> Option<Writer<(Wire, Charge)>> {
        let mut writer = lock(&self.writer).take()?;
        writer.close();
        Some(writer)
    }

    /// Closes the pipe, unless a write to it is under way. Returns whether it is closed.
    pub fn try_close(&self) -> bool {
        let pipe = self.output.pipe.try_lock().map(|mut pipe| pipe.take());
        pipe.map(|pipe| pipe.map(BufWriter::into_parts)).is_ok()
    }

    /// Closes the pipe, which must have been stopped, and ends the thread.
    pub fn close(&self) {
        self.seal().map(Writer::join);
        lock(&self.output.pipe).take();
    }
}

impl Sink for Stream {
    fn put(&self, wire: &Wire) -> io::Result<()> {
        self.output.write(wire.bytes(), false)
    }

    fn flush(&self) -> io::Result<()> {
        self.output.write(&[], true)
    }

    fn post(&self, message: Outgoing) {
        if let Some(writer) = &*lock(&self.writer) {
            let wire = Wire::new(self.protocol, &message.to_vec());
            writer.send((wire, self.meter.charge(message.size())));
        }
        self.meter.wait_for_room();
    }

    fn progress(&self) -> Option<u64> {
        self.output.pipe.try_lock().is_err().then(|| self.output.written.load(Relaxed))
    }

    fn conclude(&self, mut last: &mut dyn Iterator<Item = Wire>) {
        let _ = (&mut last).try_for_each(|wire| self.put(&wire)).and_then(|()| self.flush());
    }
}
