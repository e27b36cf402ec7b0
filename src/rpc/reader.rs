//! The thread that reads messages, and stops reading while too many wait.

use std::io::{self, Read};
use std::time::Instant;

use crossbeam_channel::{Receiver, SendError, Sender};

use super::{FrameError, Message, MessageDecoder};
use crate::limits::{Charge, Limits, Meter};

/// Large enough that a big document takes few reads, and small enough to stay in the cache.
const READ_BYTES: usize = 128 * 1024;

/// What the reader reports, in order.
#[derive(Debug)]
pub enum Input {
    /// A frame began at this time, and the rest of it has not arrived. Reading never pauses within
    /// a frame, so the time until its message is all the sender's.
    Waiting(Instant),
    /// A message, which counts against the queue's limit until the charge is dropped.
    Message(Box<Message>, Charge),
    /// The input ended between frames.
    Ended,
    /// The frames are broken. Nothing follows.
    Broken(FrameError),
    /// Reading failed. Nothing follows.
    Failed(io::Error),
}

/// Reads `input` on a new thread, until it ends or the receiver is dropped.
///
/// # Errors
/// When no thread can be started.
pub fn spawn_reader(
    input: impl Read + Send + 'static,
    limits: &Limits,
) -> io::Result<Receiver<Input>> {
    // The meter bounds it, in bytes and so in count.
    let (sender, receiver) = crossbeam_channel::unbounded();
    let (decoder, meter) = (MessageDecoder::new(limits), Meter::new(limits.max_queue_bytes));
    std::thread::Builder::new().name("reader".into()).spawn(move || {
        read(input, decoder, &meter, &sender).and_then(|last| sender.send(last)).is_ok()
    })?;
    Ok(receiver)
}

fn read(
    mut input: impl Read,
    mut decoder: MessageDecoder,
    meter: &Meter,
    sender: &Sender<Input>,
) -> Result<Input, SendError<Input>> {
    let mut buffer = vec![0; READ_BYTES];
    let mut is_waiting = false;
    loop {
        let mut bytes = match input.read(&mut buffer) {
            Ok(0) => return Ok(decoder.finish().map_or_else(Input::Broken, |()| Input::Ended)),
            Ok(len) => &buffer[..len],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Ok(Input::Failed(error)),
        };
        while let Some(message) = decoder.feed(&mut bytes).transpose() {
            let message = match message {
                Ok(message) => Box::new(message),
                Err(error) => return Ok(Input::Broken(error)),
            };
            let charge = meter.charge(usize::try_from(message.size).unwrap_or(usize::MAX / 2));
            sender.send(Input::Message(message, charge))?;
            is_waiting = false;
            meter.wait_for_room();
        }
        if !is_waiting && decoder.finish().is_err() {
            is_waiting = true;
            sender.send(Input::Waiting(Instant::now()))?;
        }
    }
}
