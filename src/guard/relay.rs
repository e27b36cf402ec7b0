//! Moving messages between the client and the server, until one error ends both directions.
//!
//! Each direction has a thread in [`Relay::pump`], which reads, filters and writes. Neither waits for the
//! other, so a side that stops reading holds up only the messages that go to it. What they cannot handle
//! they report as an [`Event`] to the thread that owns the server, which chooses the terminal error.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use log::Level;
use parking_lot::{Mutex, MutexGuard};

use super::backlog::Backlog;
use super::error::{Error, FramingError, Side};
use super::filter::Filter;
use super::frame::{Frame, WireMessage};
use super::framer::Framer;

use super::interception::Interception;
use super::logger::Logger;
use super::options::Options;
use super::pipe::{PIPE_BYTES, Pipe};
use super::restart::Restart;
use super::sink::{NullSink, Sink};
use crate::rpc::{Envelope, FrameError, Id, Outgoing, ResponseError};

/// How often the things that send no event are polled.
pub const TICK: Duration = Duration::from_millis(100);
/// How long a stream is silent before the memory that its messages needed is freed.
const IDLE: Duration = Duration::from_millis(250);

/// What the thread that owns the server is told.
pub enum Event {
    /// The connection ends at once, unless the server is at fault and is restarted.
    Fail(Error),
    /// The server's input is closed, and it ends if the server is still there after this long.
    Close(Error, Duration),
    /// The server's input cannot be written to.
    InputBroke,
    /// The server's output has been read to its end.
    OutputEnded(Result<(), Error>),
    /// The client has been cleared of the failed server's traces, so the next can start.
    CleanedUp,
    /// The restarted server cannot take the old one's place.
    Incompatible,
}

/// What became of a message that was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// It was written to the server as it is.
    Passed,
    /// It was held back, as for a limit. If it is a request, its error is there to be received.
    Withheld,
    /// It waits for the server to be restarted.
    Queued,
}

pub struct Relay {
    pub filter: Filter,
    /// With `--restart`.
    pub backlog: Option<Backlog>,
    /// For each side, its sink, and whether a write to that has failed.
    sinks: [Mutex<(Arc<dyn Sink>, bool)>; 2],
    events: Sender<Event>,
    /// For each side, when its unfinished message began.
    unfinished: [Mutex<Option<Instant>>; 2],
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
        let backlog = options.restarts().then(|| Backlog::new(options.limits.max_queue_bytes));
        let sinks = [client, server].map(|sink| Mutex::new((sink, false)));
        let (unfinished, error) = Default::default();
        let error_signal = crossbeam_channel::bounded(1);
        let relay = Relay { filter, backlog, sinks, events, unfinished, error, error_signal };
        Ok((Arc::new(relay), reported))
    }

    pub fn options(&self) -> &Options {
        &self.filter.options
    }

    pub fn sink(&self, side: Side) -> Arc<dyn Sink> {
        self.sinks[side as usize].lock().0.clone()
    }

    /// A count that grows as `side` reads, or `None` if no message is waiting for it.
    pub fn progress(&self, side: Side) -> Option<u64> {
        let is_full = |backlog: &Backlog| side == Side::Server && backlog.meter.is_over();
        self.sink(side).progress().or(self.backlog.as_ref().is_some_and(is_full).then_some(0))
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

    /// Forwards one message from `side`, or whatever is sent in its place.
    pub fn forward(&self, side: Side, frame: &Frame) -> Result<Delivery, Error> {
        let Some(backlog) = self.backlog.as_ref().filter(|_| side == Side::Client) else {
            return self.filter_and_write(side, frame);
        };
        let turn = backlog.turn.lock();
        // A new server may need an answer before it can finish starting.
        if frame.envelope.is_response() || !backlog.hold(frame) {
            return self.filter_and_write(side, frame);
        }
        drop(turn);
        backlog.meter.wait_for_room();
        Ok(Delivery::Queued)
    }

    fn filter_and_write(&self, side: Side, frame: &Frame) -> Result<Delivery, Error> {
        let decision =
            self.filter.decide(side, frame).map_err(|it| self.framing_error(side, it))?;
        let write = |wire: &WireMessage| self.write(side.other(), &frame.envelope, wire);
        let Err(Interception { to_receiver, to_sender, parts, then_passes }) = decision else {
            frame.wire.iter().for_each(write);
            return Ok(Delivery::Passed);
        };
        for message in to_receiver {
            write(&WireMessage::new(self.options().protocol, &message.to_vec()));
        }
        frame.wire.iter().filter(|_| then_passes).for_each(write);
        to_sender.into_iter().for_each(|message| self.sink(side).enqueue(message));
        let delivery = if then_passes { Delivery::Passed } else { Delivery::Withheld };
        parts.iter().try_fold(delivery, |_, part| self.filter_and_write(side, part))
    }

    /// Writes a message to `side`. After a restart, the ids that the server chose are translated.
    fn write(&self, side: Side, envelope: &Envelope, wire: &WireMessage) {
        let protocol = self.options().protocol;
        let prefix = self.filter.restart.as_ref().and_then(Restart::id_prefix);
        match prefix.map(|prefix| prefix.translate(protocol, side, envelope, wire.body())) {
            None | Some(Some(Cow::Borrowed(_))) => self.with_sink(side, |sink| sink.write(wire)),
            Some(Some(body)) => {
                self.with_sink(side, |sink| sink.write(&WireMessage::new(protocol, &body)))
            }
            Some(None) => {}
        }
    }

    /// Writes messages of the guard's own to `side`, ahead of whatever this thread writes next.
    pub fn send(&self, side: Side, bodies: impl IntoIterator<Item = Vec<u8>>) {
        for body in bodies {
            self.with_sink(side, |sink| {
                sink.write(&WireMessage::new(self.options().protocol, &body))
            });
        }
        self.flush(side.other());
    }

    /// With `--restart`, holds the client's messages from now on, since the server seems to have failed.
    pub fn suspend(&self) {
        self.backlog.iter().for_each(Backlog::open);
        self.filter.restart.iter().for_each(|restart| restart.set_down(true));
    }

    pub fn is_restarting(&self) -> bool {
        self.backlog.as_ref().is_some_and(Backlog::is_open)
    }

    /// Stops writing to a server that has failed. No message of the client's is filtered until the
    /// result is dropped.
    pub fn detach_server(&self) -> Option<MutexGuard<'_, ()>> {
        self.suspend();
        *self.sinks[Side::Server as usize].lock() = (Arc::new(NullSink), false);
        self.backlog.as_ref().map(|backlog| backlog.turn.lock())
    }

    pub fn attach_server(&self, input: Arc<dyn Sink>) {
        *self.sinks[Side::Server as usize].lock() = (input, false);
        self.filter.restart.iter().for_each(|restart| restart.set_down(false));
    }

    /// Forwards the messages in the backlog, for as long as `should_go_on` says so.
    pub fn release_backlog(&self, should_go_on: impl Fn() -> bool) {
        let Some(backlog) = &self.backlog else { return };
        while should_go_on() {
            let _turn = backlog.turn.lock();
            let Some(frame) = backlog.pop() else { break };
            // Only the server's messages can end the connection here.
            let _ = self.filter_and_write(Side::Client, &frame);
            self.flush(Side::Client);
        }
    }

    /// Answers with `error` those of the client's requests that still wait.
    pub fn fail(&self, ids: &[Id], is_batch: bool, error: &ResponseError) {
        let waiting = ids.iter().filter(|id| self.filter.forget(id)).map(Some);
        if is_batch {
            Outgoing::errors(waiting, error)
                .into_iter()
                .for_each(|all| self.sink(Side::Client).enqueue(all));
        } else {
            waiting.for_each(|id| self.sink(Side::Client).enqueue(Outgoing::error(id, error)));
        }
    }

    /// Sends on all that has been forwarded from `side`.
    pub fn flush(&self, side: Side) {
        self.with_sink(side.other(), |sink| sink.flush());
    }

    /// Writes to `side`, and reports the first failure. Reading goes on, so that requests are still answered.
    fn with_sink(&self, side: Side, write: impl FnOnce(&dyn Sink) -> io::Result<()>) {
        let sink = self.sink(side);
        if write(&*sink).is_ok() {
            return;
        }
        let (current, is_broken) = &mut *self.sinks[side as usize].lock();
        // The server that it was written to may have been replaced by now.
        if Arc::ptr_eq(current, &sink) && !std::mem::replace(is_broken, true) {
            match side {
                Side::Client => self.report_client_closed(),
                Side::Server => {
                    self.suspend();
                    self.report(Event::InputBroke);
                }
            }
        }
    }

    pub fn is_broken(&self, side: Side) -> bool {
        self.sinks[side as usize].lock().1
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
            let began = unfinished.lock().take();
            let forwarded = self.forward_all(side, &mut framer, &buffer[..len]);
            self.flush(side);
            let began = began.filter(|_| forwarded == Ok(0));
            forwarded?;
            *unfinished.lock() =
                framer.is_within_message().then(|| began.unwrap_or_else(Instant::now));
        }
        unfinished.lock().take();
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
            match *self.unfinished[side as usize].lock() {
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
        self.sink(Side::Client).on_error();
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
        self.sink(Side::Client)
            .finish(&mut last.map(|message| WireMessage::new(protocol, &message.to_vec())));
        // The requests that waited for a new server now get the same error.
        self.release_backlog(|| true);
        self.filter.logger.close();
    }
}
