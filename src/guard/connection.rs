//! A guarded server, for a Rust program that is its client.

use std::collections::VecDeque;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use super::framer::{Framer, Wire};
use super::link::{Event, Link};
use super::sink::Sink;
use super::supervisor::{Fate, Session};
use super::tree::Orphans;
use super::{Error, Options, Side};
use crate::limits::{Charge, Meter, lock};
use crate::rpc::Outgoing;

/// A server's process tree, and the messages to and from it. Any thread may use it.
///
/// The first failure ends the tree and every thread of the connection, without waiting for
/// [`Connection::close`]. From then on every call gets that same [`Error`]. Dropping it closes it.
///
/// On Linux the server gets one more environment variable, `PLIMSOLL_TREE_...`, by which a descendant
/// is known after it has left both its parent and its process group.
pub struct Connection {
    link: Arc<Link>,
    inbox: Arc<Inbox>,
    process_id: u32,
    /// Held while a message is sent, so that the server gets them in the order that they were judged.
    sending: Mutex<()>,
    life: Mutex<Life>,
}

struct Life {
    threads: Option<(JoinHandle<Fate>, JoinHandle<()>)>,
    status: Option<ExitStatus>,
}

/// What became of a message that was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// It was written to the server as it is.
    Passed,
    /// It was held back, as for a limit. If it is a request, its error is there to be received.
    Withheld,
}

impl Connection {
    /// Starts a server, with its standard input and output as the connection.
    ///
    /// # Errors
    /// When the command cannot be started. Nothing is then left running.
    pub fn spawn(command: Command, options: &Options) -> Result<Connection, Error> {
        let meter = Meter::new(options.limits.max_queue_bytes);
        let inbox = Arc::new(Inbox { meter, queue: Mutex::default(), changed: Condvar::new() });
        let Session { link, process_id, supervisor, reader } =
            Session::spawn(command, options, inbox.clone(), Orphans::Marked, || {})?;
        let life = Mutex::new(Life { threads: Some((supervisor, reader)), status: None });
        Ok(Connection { link, inbox, process_id, sending: Mutex::new(()), life })
    }

    /// The id of the server's first process.
    pub fn process_id(&self) -> u32 {
        self.process_id
    }

    /// Sends one message, given as JSON text. It waits while the server is not reading.
    ///
    /// A server stops reading when its own output is not taken, so receive on another thread if more
    /// than the queue's limit can arrive meanwhile.
    ///
    /// # Errors
    /// The terminal error, once there is one.
    pub fn send(&self, message: impl AsRef<[u8]>) -> Result<Delivery, Error> {
        let (link, _turn) = (&self.link, lock(&self.sending));
        self.check()?;
        let frame = Framer::whole(link.options(), Side::Client, message.as_ref());
        let has_passed = link.carry(Side::Client, &frame)?;
        link.flush(Side::Client);
        if link.is_broken(Side::Server) {
            return Err(link.wait_for_error().clone());
        }
        if has_passed { Ok(Delivery::Passed) } else { self.check().map(|()| Delivery::Withheld) }
    }

    /// Waits for the next message, and gives its JSON text.
    ///
    /// # Errors
    /// The terminal error, once every message from before it has been taken. It stands for the answer
    /// to every request that is still pending.
    pub fn receive(&self) -> Result<Vec<u8>, Error> {
        loop {
            if let Some(message) = self.receive_timeout(Duration::from_secs(3600))? {
                return Ok(message);
            }
        }
    }

    /// As [`Connection::receive`], but gives `None` if nothing arrives in `time`.
    ///
    /// # Errors
    /// The terminal error, once every message from before it has been taken.
    pub fn receive_timeout(&self, time: Duration) -> Result<Option<Vec<u8>>, Error> {
        let Inbox { queue, changed, .. } = &*self.inbox;
        let is_empty = |queue: &mut Queue| queue.messages.is_empty() && queue.phase < Phase::Over;
        let waited = changed.wait_timeout_while(lock(queue), time, is_empty);
        let (mut queue, _) = waited.unwrap_or_else(PoisonError::into_inner);
        let message = queue.messages.pop_front().map(|(message, _charge)| message);
        changed.notify_all();
        if message.is_none() && queue.phase >= Phase::Over {
            self.check()?;
        }
        Ok(message)
    }

    /// Checks that the connection is still open.
    ///
    /// # Errors
    /// The terminal error, once there is one.
    pub fn check(&self) -> Result<(), Error> {
        self.link.error().cloned().map_or(Ok(()), Err)
    }

    /// Closes the server's input, ends its tree if it does not end by itself, and waits for that.
    ///
    /// Gives the status of the server's first process, if it could be collected. Messages that have
    /// not been received are dropped. Closing again is harmless, and gives the same.
    pub fn close(&self) -> Option<ExitStatus> {
        let mut life = lock(&self.life);
        if let Some((supervisor, reader)) = life.threads.take() {
            self.link.end(Error::Closed);
            self.inbox.advance(Phase::Closed);
            self.link.report(Event::Close(Error::Closed, self.link.options().guard.grace));
            life.status = supervisor.join().ok().and_then(|fate| fate.status);
            let _ = reader.join();
        }
        life.status
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Connection(process {}, {:?})", self.process_id, self.check())
    }
}

/// The messages that the program has yet to receive.
struct Inbox {
    meter: Meter,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<(Vec<u8>, Charge)>,
    phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Open,
    /// What is left in the pipe is taken without waiting for room, so that the reader can end.
    Draining,
    Over,
    Closed,
}

impl Inbox {
    fn push(&self, message: &[u8]) {
        let is_full = |queue: &mut Queue| queue.phase == Phase::Open && self.meter.is_over();
        let waited = self.changed.wait_while(lock(&self.queue), is_full);
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        if queue.phase < Phase::Over {
            queue.messages.push_back((message.into(), self.meter.charge(message.len())));
            self.changed.notify_all();
        }
    }

    fn advance(&self, phase: Phase) {
        let mut queue = lock(&self.queue);
        queue.phase = queue.phase.max(phase);
        if phase == Phase::Closed {
            queue.messages = VecDeque::new();
        }
        self.changed.notify_all();
    }
}

impl Sink for Inbox {
    fn put(&self, wire: &Wire) -> io::Result<()> {
        self.push(wire.body());
        Ok(())
    }

    fn post(&self, message: Outgoing) {
        self.push(&message.to_vec());
    }

    fn hurry(&self) {
        self.advance(Phase::Draining);
    }

    fn conclude(&self, _: &mut dyn Iterator<Item = Wire>) {
        self.advance(Phase::Over);
    }
}
