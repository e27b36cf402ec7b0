//! The two directions of a connection, and the one error that ends them both.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use log::Level;

use super::framer::{Frame, Framer, Wire};
use super::notes::Notes;
use super::pipe::{PIPE_BYTES, Pipe};
use super::relay::{Instead, Relay};
use super::sink::Sink;
use super::{Error, Fault, Options, Side};
use crate::limits::lock;
use crate::rpc::{FrameError, Id, Outgoing, ResponseError};

/// How long a stream is silent before the memory that its messages needed is given back.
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

pub struct Link {
    pub relay: Relay,
    pub client: Arc<dyn Sink>,
    pub server: Arc<dyn Sink>,
    events: Sender<Event>,
    /// For each side, when its unfinished message began.
    unfinished: [Mutex<Option<Instant>>; 2],
    /// For each side, set once a write to it has failed.
    broken: [OnceLock<()>; 2],
    error: OnceLock<Error>,
    /// Has a message once there is an error, since waiting for that can have no time limit.
    ending: (Sender<()>, Receiver<()>),
}

impl Link {
    pub fn new(
        options: &Options,
        client: Arc<dyn Sink>,
        server: Arc<dyn Sink>,
    ) -> io::Result<(Arc<Link>, Receiver<Event>)> {
        // Each kind of event is reported a few times at most.
        let (events, reported) = crossbeam_channel::unbounded();
        let (relay, (unfinished, broken, error)) =
            (Relay::new(options, Notes::spawn()?), Default::default());
        let ending = crossbeam_channel::bounded(1);
        let link = Link { relay, client, server, events, unfinished, broken, error, ending };
        Ok((Arc::new(link), reported))
    }

    pub fn options(&self) -> &Options {
        &self.relay.options
    }

    fn sink(&self, side: Side) -> &dyn Sink {
        if side == Side::Client { &*self.client } else { &*self.server }
    }

    pub fn report(&self, event: Event) {
        let _ = self.events.send(event);
    }

    /// Reports that the client has gone, which leaves the server its grace to follow.
    pub fn report_client_closed(&self) {
        self.report(Event::Close(Error::ClientClosed, self.options().guard.grace));
    }

    pub fn fault(&self, side: Side, fault: Fault) -> Error {
        Error::Framing { protocol: self.options().protocol, side, fault }
    }

    /// Carries one message from `side`, or whatever is sent in its place. Returns whether it passed.
    pub fn carry(&self, side: Side, frame: &Frame) -> Result<bool, Error> {
        let verdict = self.relay.judge(side, frame).map_err(|fault| self.fault(side, fault))?;
        let put = |wire: &Wire| self.check(side.other(), self.sink(side.other()).put(wire));
        let Err(Instead { onward, back, parts, then_passes }) = verdict else {
            frame.wire.iter().for_each(put);
            return Ok(true);
        };
        let protocol = self.options().protocol;
        onward.iter().for_each(|message| put(&Wire::new(protocol, &message.to_vec())));
        frame.wire.iter().filter(|_| then_passes).for_each(put);
        back.into_iter().for_each(|message| self.sink(side).post(message));
        parts.iter().try_fold(then_passes, |_, part| self.carry(side, part))
    }

    /// Answers with `error` those of the client's requests that still wait.
    pub fn fail(&self, ids: &[Id], is_batch: bool, error: &ResponseError) {
        let waiting = ids.iter().filter(|id| self.relay.forget(id)).map(Some);
        if is_batch {
            Outgoing::errors(waiting, error).into_iter().for_each(|all| self.client.post(all));
        } else {
            waiting.for_each(|id| self.client.post(Outgoing::error(id, error)));
        }
    }

    /// Sends on all that has been carried from `side`.
    pub fn flush(&self, side: Side) {
        self.check(side.other(), self.sink(side.other()).flush());
    }

    /// Reading goes on after a failed write, so that the other side can still finish or be answered.
    fn check(&self, side: Side, written: io::Result<()>) {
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

    /// Carries the messages of `side` until its output ends. `on_idle` is called after each burst.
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
            // The time for which writing holds us up is not the sender's.
            let began = lock(unfinished).take();
            let carried = self.carry_all(side, &mut framer, &buffer[..len]);
            self.flush(side);
            let began = began.filter(|_| carried == Ok(0));
            carried?;
            *lock(unfinished) =
                framer.is_within_message().then(|| began.unwrap_or_else(Instant::now));
        }
        lock(unfinished).take();
        match framer.finish() {
            Ok(last) => {
                last.iter().try_for_each(|last| self.carry(side, last).map(|_| self.flush(side)))
            }
            Err(_) if input.is_stopped() => Ok(()),
            Err(fault) => Err(self.fault(side, fault)),
        }
    }

    /// Carries the messages that `bytes` complete, and counts them.
    fn carry_all(&self, side: Side, framer: &mut Framer, mut bytes: &[u8]) -> Result<usize, Error> {
        let mut count = 0;
        while let Some(frame) = framer.feed(&mut bytes).map_err(|fault| self.fault(side, fault))? {
            self.carry(side, &frame)?;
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
                    Err(self.fault(side, FrameError::Stalled { limit }.into()))
                }
                _ => Ok(()),
            }
        })
    }

    /// Makes `error` the terminal one, unless there is one already.
    pub fn end(&self, error: Error) {
        let (level, advice) = match error {
            Error::ClientClosed if self.relay.is_awaiting() => {
                (Level::Warn, " To wait longer for its answers, start plimsoll with --grace.")
            }
            _ => (if error.is_orderly() { Level::Info } else { Level::Error }, ""),
        };
        let text = format!("{}: {error}{advice}", error.code());
        self.error.get_or_init(|| {
            self.relay.notes.log(level, text);
            error
        });
        let _ = self.ending.0.try_send(());
        self.client.hurry();
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.get()
    }

    pub fn wait_for_error(&self) -> &Error {
        self.error.wait()
    }

    /// Waits a while for the terminal error. Only one thread is woken by it.
    pub fn wait_for_error_until(&self, time: Duration) -> Option<&Error> {
        let _ = self.ending.1.recv_timeout(time);
        self.error()
    }

    /// Waits for the terminal error, and answers every pending request with it.
    ///
    /// Call it once the server's last message has been carried.
    pub fn conclude(&self) {
        let (last, protocol) = (self.relay.end(self.wait_for_error()), self.options().protocol);
        self.client.conclude(&mut last.map(|message| Wire::new(protocol, &message.to_vec())));
        self.relay.notes.close();
    }
}
