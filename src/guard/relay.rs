//! Moving messages between the client and the server, until one error ends both directions.
//!
//! Each direction has a thread in [`Relay::pump`], which reads, filters and writes. Neither waits for the
//! other, so a side that stops reading holds up only the messages that go to it. What they cannot handle
//! they report as an [`Event`] to the thread that owns the server, which chooses the terminal error.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use log::Level;

use super::error::{Error, FramingError, Side};
use super::filter::Filter;
use super::frame::{Frame, WireMessage};
use super::framer::Framer;
use super::interception::Interception;
use super::logger::Logger;
use super::options::Options;
use super::pipe::{PIPE_BYTES, Pipe};
use super::sink::Sink;
use crate::limits::lock;
use crate::rpc::{FrameError, Id, Outgoing, ResponseError};

/// How often the things that send no event are polled.
pub const TICK: Duration = Duration::from_millis(100);
/// How long a stream is silent before the memory that its messages needed is freed.
const IDLE: Duration = Duration::from_millis(250);

/// Why a connection must end.
pub enum Event {
    /// It ends at once.
    Fail(Error),
    /// The server's input is closed, and it ends if the server is still there after this long.
    Close(Error, Duration),
    /// The server's input cannot be written to.
    InputBroke,
    /// The server's output has been read to its end.
    OutputEnded(Result<(), Error>),
}

pub struct Relay {
    pub filter: Filter,
    client: Arc<dyn Sink>,
    server: Arc<dyn Sink>,
    events: Sender<Event>,
    /// For each side, when its unfinished message began.
    unfinished: [Mutex<Option<Instant>>; 2],
    /// For each side, set once a write to it has failed.
    broken: [OnceLock<()>; 2],
    error: OnceLock<Error>,
    /// Gets a message once there is an error, since a `OnceLock` cannot be waited for with a timeout.
    error_signal: (Sender<()>, Receiver<()>),
}

impl Relay {
    pub fn new(
        options: &Options,
        client: Arc<dyn Sink>,
        server: Arc<dyn Sink>,
    ) -> io::Result<(Arc<Relay>, Receiver<Event>)> {
        // Each kind of event is reported a few times at most.
        let (events, reported) = crossbeam_channel::unbounded();
        let filter = Filter::new(options, Logger::spawn()?);
        let (unfinished, broken, error) = Default::default();
        let error_signal = crossbeam_channel::bounded(1);
        let relay =
            Relay { filter, client, server, events, unfinished, broken, error, error_signal };
        Ok((Arc::new(relay), reported))
    }

    pub fn options(&self) -> &Options {
        &self.filter.options
    }

    pub fn sink(&self, side: Side) -> &dyn Sink {
        if side == Side::Client { &*self.client } else { &*self.server }
    }

    pub fn report(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Reports that the client has gone. The server then has its grace period to exit.
    pub fn report_client_closed(&self) {
        self.report(Event::Close(Error::ClientClosed, self.options().guard.grace));
    }

    fn framing_error(&self, side: Side, cause: FramingError) -> Error {
        Error::Framing { protocol: self.options().protocol, side, cause }
    }

    /// Forwards one message from `side`, or whatever is sent in its place. Returns whether it passed.
    pub fn forward(&self, side: Side, frame: &Frame) -> Result<bool, Error> {
        let decision =
            self.filter.decide(side, frame).map_err(|it| self.framing_error(side, it))?;
        let write = |wire: &WireMessage| {
            self.check_write(side.other(), self.sink(side.other()).write(wire))
        };
        let Err(Interception { to_receiver, to_sender, parts, then_passes }) = decision else {
            frame.wire.iter().for_each(write);
            return Ok(true);
        };
        let protocol = self.options().protocol;
        to_receiver
            .iter()
            .for_each(|message| write(&WireMessage::new(protocol, &message.to_vec())));
        frame.wire.iter().filter(|_| then_passes).for_each(write);
        to_sender.into_iter().for_each(|message| self.sink(side).enqueue(message));
        parts.iter().try_fold(then_passes, |_, part| self.forward(side, part))
    }

    /// Answers with `error` those of the client's requests that still wait.
    pub fn fail(&self, ids: &[Id], is_batch: bool, error: &ResponseError) {
        let waiting = ids.iter().filter(|id| self.filter.forget(id)).map(Some);
        if is_batch {
            Outgoing::errors(waiting, error).into_iter().for_each(|all| self.client.enqueue(all));
        } else {
            waiting.for_each(|id| self.client.enqueue(Outgoing::error(id, error)));
        }
    }

    /// Sends on all that has been forwarded from `side`.
    pub fn flush(&self, side: Side) {
        self.check_write(side.other(), self.sink(side.other()).flush());
    }

    /// Reports the first failed write to `side`. Reading goes on, so that requests are still answered.
    fn check_write(&self, side: Side, written: io::Result<()>) {
        if written.is_err() && self.broken[side as usize].set(()).is_ok() {
            match side {
                Side::Client => self.report_client_closed(),
                Side::Server => self.report(Event::InputBroke),
            }
        }
    }

    pub fn is_broken(&self, side: Side) -> bool {
        self.broken[side as usize].get().is_some()
    }

    /// Forwards the messages of `side` until its output ends. `on_idle` is called after each burst.
    pub fn pump(&self, side: Side, mut input: Pipe, on_idle: fn()) -> Result<(), Error> {
        let (mut framer, mut buffer) = (Framer::new(self.options(), side), vec![0; PIPE_BYTES]);
        let unfinished = &self.unfinished[side as usize];
        loop {
            if !framer.is_within_message() && input.is_quiet_for(IDLE) {
                framer.shrink();
                on_idle();
            }
            let len = match input.read(&mut buffer) {
                Ok(0) => break,
                Ok(len) => len,
                Err(error) => match error.kind() {
                    io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock => continue,
                    // This is how a socket ends if its other end left something unread.
                    io::ErrorKind::ConnectionReset => break,
                    _ => return Err(error.into()),
                },
            };
            // Time spent writing to the other side does not count against this side's frame timeout.
            let began = lock(unfinished).take();
            let forwarded = self.forward_all(side, &mut framer, &buffer[..len]);
            self.flush(side);
            let began = began.filter(|_| forwarded == Ok(0));
            forwarded?;
            *lock(unfinished) =
                framer.is_within_message().then(|| began.unwrap_or_else(Instant::now));
        }
        lock(unfinished).take();
        match framer.finish() {
            Ok(last) => {
                last.iter().try_for_each(|last| self.forward(side, last).map(|_| self.flush(side)))
            }
            Err(_) if input.is_stopped() => Ok(()),
            Err(cause) => Err(self.framing_error(side, cause)),
        }
    }

    /// Forwards the messages that `bytes` complete, and counts them.
    fn forward_all(
        &self,
        side: Side,
        framer: &mut Framer,
        mut bytes: &[u8],
    ) -> Result<usize, Error> {
        let mut count = 0;
        while let Some(frame) =
            framer.feed(&mut bytes).map_err(|it| self.framing_error(side, it))?
        {
            self.forward(side, &frame)?;
            frame.wire.into_iter().for_each(|wire| framer.recycle(wire));
            count += 1;
        }
        Ok(count)
    }

    /// Checks that neither side has been in the middle of one message for too long.
    pub fn check_stalls(&self) -> Result<(), Error> {
        let limit = self.options().limits.frame_timeout;
        [Side::Client, Side::Server].into_iter().try_for_each(|side| {
            match *lock(&self.unfinished[side as usize]) {
                Some(began) if began.elapsed() > limit => {
                    Err(self.framing_error(side, FrameError::Stalled { limit }.into()))
                }
                _ => Ok(()),
            }
        })
    }

    /// Makes `error` the terminal one, unless there is one already.
    pub fn end(&self, error: Error) {
        let (level, advice) = match error {
            Error::ClientClosed if self.filter.has_pending() => {
                (Level::Warn, " To wait longer for its answers, start plimsoll with --grace.")
            }
            _ => (if error.is_orderly() { Level::Info } else { Level::Error }, ""),
        };
        let text = format!("{}: {error}{advice}", error.code());
        self.error.get_or_init(|| {
            self.filter.logger.log(level, text);
            error
        });
        let _ = self.error_signal.0.try_send(());
        self.client.on_error();
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.get()
    }

    pub fn wait_for_error(&self) -> &Error {
        self.error.wait()
    }

    /// Waits a while for the terminal error. Only one thread is woken by it.
    pub fn wait_for_error_until(&self, time: Duration) -> Option<&Error> {
        let _ = self.error_signal.1.recv_timeout(time);
        self.error()
    }

    /// Waits for the terminal error, and answers every pending request with it.
    ///
    /// Call it once the server's last message has been forwarded.
    pub fn finish(&self) {
        let (last, protocol) = (self.filter.end(self.wait_for_error()), self.options().protocol);
        self.client.finish(&mut last.map(|message| WireMessage::new(protocol, &message.to_vec())));
        self.filter.logger.close();
    }
}
