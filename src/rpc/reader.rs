//! The thread that reads messages, and stops reading while too many wait.
//!
//! It decodes the long ones as they arrive. A run of short ones is handed over as bytes and decoded
//! by the receiver, since passing each between threads would cost more than all else about it.

use std::io::{self, Read};
use std::time::Instant;

use crossbeam_channel::{Receiver, SendError, Sender};

use super::decoder::MessageDecoder;
use super::error::FrameError;
use super::header::HeaderParser;
use super::message::Message;
use crate::limits::{Charge, Limits, Meter};

/// Large enough that a big document takes few reads, and small enough to stay in the cache.
const READ_BYTES: usize = 128 * 1024;
/// The longest body that counts as short.
pub const SHORT_BYTES: u64 = 1024;

/// What the reader reports, in order.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly all are messages")]
pub enum Input {
    /// A frame began at this time, and the rest of it has not arrived. Reading never pauses within
    /// a frame, so the time until its message is all the sender's.
    Waiting(Instant),
    Message(Message),
    /// The input ended between frames.
    Ended,
    /// The frames are broken. Nothing follows.
    Broken(FrameError),
    /// Reading failed. Nothing follows.
    Failed(io::Error),
}

/// What passes from the thread to the [`Inbox`]. It counts against the queue's limit.
pub struct FrameBatch(Content, Charge);

enum Content {
    Input(Box<Input>),
    ShortFrames(Vec<u8>),
}

/// The receiving end.
pub struct Inbox {
    batches: Receiver<FrameBatch>,
    decoder: MessageDecoder,
    /// The run of short frames that is being decoded, and how many of its bytes have been.
    frames: Vec<u8>,
    taken: usize,
    charge: Option<Charge>,
}

impl Inbox {
    /// Reads `input` on a new thread, until it ends or the inbox is dropped.
    pub fn spawn(input: impl Read + Send + 'static, limits: &Limits) -> io::Result<Inbox> {
        // The meter bounds it, in bytes and so in count.
        let (sender, batches) = crossbeam_channel::unbounded();
        let reader =
            Reader { limits: limits.clone(), meter: Meter::new(limits.max_queue_bytes), sender };
        std::thread::Builder::new().name("reader".into()).spawn(move || {
            reader.read(input).and_then(|last| reader.send(Content::Input(last.into()), 0)).is_ok()
        })?;
        let decoder = MessageDecoder::new(limits);
        Ok(Inbox { batches, decoder, frames: Vec::new(), taken: 0, charge: None })
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty() && self.batches.is_empty()
    }

    /// The next input, if there is one without waiting.
    pub fn ready(&mut self) -> Option<Input> {
        if self.frames.is_empty() {
            return self.batches.try_recv().ok().map(|batch| self.open(batch));
        }
        Some(self.decode())
    }

    /// The channel to wait on, or `None` while the last batch has messages left. Pass what it gives to
    /// [`Inbox::open`].
    pub fn batches(&self) -> Option<&Receiver<FrameBatch>> {
        self.frames.is_empty().then_some(&self.batches)
    }

    /// Says that the last input has been dealt with.
    pub fn make_room(&mut self) {
        self.charge.take_if(|_| self.frames.is_empty());
    }

    /// A batch's first input.
    pub fn open(&mut self, FrameBatch(content, charge): FrameBatch) -> Input {
        self.charge = Some(charge);
        match content {
            Content::Input(input) => *input,
            Content::ShortFrames(frames) => {
                (self.frames, self.taken) = (frames, 0);
                self.decode()
            }
        }
    }

    fn decode(&mut self) -> Input {
        let mut rest = &self.frames[self.taken..];
        let message = self.decoder.feed(&mut rest);
        self.taken = self.frames.len() - rest.len();
        if rest.is_empty() {
            self.frames = Vec::new();
        }
        match message {
            Ok(message) => Input::Message(message.expect("a run holds whole frames")),
            Err(error) => Input::Broken(error),
        }
    }
}

struct Reader {
    limits: Limits,
    meter: Meter,
    sender: Sender<FrameBatch>,
}

impl Reader {
    fn send(&self, content: Content, bytes: usize) -> Result<(), SendError<FrameBatch>> {
        self.sender.send(FrameBatch(content, self.meter.charge(bytes)))
    }

    /// Takes the whole, short frames that `bytes` starts with.
    fn short_frames<'a>(&self, bytes: &mut &'a [u8]) -> &'a [u8] {
        let (all, mut headers) = (*bytes, HeaderParser::new(&self.limits));
        loop {
            let mut rest = *bytes;
            let size = headers.feed(&mut rest).ok().flatten().filter(|&size| size <= SHORT_BYTES);
            match size.and_then(|size| rest.get(size as usize..)) {
                Some(after) => *bytes = after,
                None => return &all[..all.len() - bytes.len()],
            }
        }
    }

    fn read(&self, mut input: impl Read) -> Result<Input, SendError<FrameBatch>> {
        let (mut decoder, mut buffer) = (MessageDecoder::new(&self.limits), vec![0; READ_BYTES]);
        let mut is_waiting = false;
        loop {
            let mut bytes = match input.read(&mut buffer) {
                Ok(0) => return Ok(decoder.finish().map_or_else(Input::Broken, |()| Input::Ended)),
                Ok(len) => &buffer[..len],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Ok(Input::Failed(error)),
            };
            loop {
                let frames =
                    if decoder.finish().is_ok() { self.short_frames(&mut bytes) } else { &[] };
                if frames.is_empty() {
                    let message = match decoder.feed(&mut bytes) {
                        Ok(Some(message)) => message,
                        Ok(None) => break,
                        Err(error) => return Ok(Input::Broken(error)),
                    };
                    let size = usize::try_from(message.size).unwrap_or(usize::MAX / 2);
                    self.send(Content::Input(Input::Message(message).into()), size)?;
                } else {
                    self.send(Content::ShortFrames(frames.into()), frames.len())?;
                }
                is_waiting = false;
                self.meter.wait_for_room();
            }
            if !is_waiting && decoder.finish().is_err() {
                is_waiting = true;
                self.send(Content::Input(Input::Waiting(Instant::now()).into()), 0)?;
            }
        }
    }
}
