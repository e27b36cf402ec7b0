//! The guard's library API, with which a Rust program starts a server and acts as its client.

use std::collections::VecDeque;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::error::{Error, Side};
use super::frame::WireMessage;
use super::framer::frame_of;
use super::options::Options;
use super::relay::{Delivery, Event, Relay};
use super::sink::Sink;
use super::supervisor::{self, Backend};
use super::tree::OrphanTracking;
use crate::limits::{Charge, Meter};
use crate::rpc::Outgoing;

/// A server's process tree, and the messages to and from it. Any thread may use it.
///
/// Unless [`Options::restart`] is set, the first failure ends the tree
/// and every thread of the connection, without waiting for
/// [`Connection::close`]. From then on every call gets that same [`Error`]. Dropping it closes it.
///
/// On Linux the server gets one more environment variable, `PLIMSOLL_TREE_...`, by which a descendant
/// is known after it has left both its parent and its process group.
pub struct Connection {
    relay: Arc<Relay>,
    received: Arc<ReceiveQueue>,
    process_id: Arc<AtomicU32>,
    /// Held while a message is sent, so that the server gets them in the order that they were filtered.
    sending: Mutex<()>,
    /// The running server, or once it is closed its status.
    backend: Mutex<(Option<Backend>, Option<ExitStatus>)>,
}

impl Connection {
    /// Starts a server, with its standard input and output as the connection.
    ///
    /// # Errors
    /// When the command cannot be started. Nothing is then left running.
    pub fn spawn(command: Command, options: &Options) -> Result<Connection, Error> {
        let meter = Meter::new(options.limits.max_queue_bytes);
        let received =
            Arc::new(ReceiveQueue { meter, queue: Mutex::default(), changed: Condvar::new() });
        let (backend, process_id) =
            supervisor::spawn(command, options, received.clone(), OrphanTracking::Marked, || {})?;
        let relay = backend.relay.clone();
        let backend = Mutex::new((Some(backend), None));
        Ok(Connection { relay, received, process_id, sending: Mutex::new(()), backend })
    }

    /// The id of the process that the command started. It changes when the server is restarted.
    pub fn process_id(&self) -> u32 {
        self.process_id.load(Relaxed)
    }

    /// Sends one message, given as JSON text. It waits while the server is not reading.
    ///
    /// A server stops reading when its own output is not taken, so receive on another thread if more
    /// than the queue's limit can arrive meanwhile.
    ///
    /// # Errors
    /// The terminal error, once there is one.
    pub fn send(&self, message: impl AsRef<[u8]>) -> Result<Delivery, Error> {
        let relay = &self.relay;
        let _sending = self.sending.lock();
        self.check()?;
        let frame = frame_of(relay.options(), Side::Client, message.as_ref());
        let delivery = relay.forward(Side::Client, &frame)?;
        relay.flush(Side::Client);
        if relay.is_broken(Side::Server) && !relay.options().restarts() {
            return Err(relay.wait_for_error().clone());
        }
        if delivery == Delivery::Passed { Ok(delivery) } else { self.check().map(|()| delivery) }
    }

    /// Waits for the next message, and gives its JSON text.
    ///
    /// # Errors
    /// The terminal error, once every message from before it has been taken. Requests that are still
    /// pending then get no response, so treat this error as their result.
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
        let ReceiveQueue { queue, changed, .. } = &*self.received;
        let is_empty =
            |queue: &mut QueueState| queue.messages.is_empty() && queue.phase < Phase::Ended;
        let mut queue = queue.lock();
        changed.wait_while_for(&mut queue, is_empty, time);
        let message = queue.messages.pop_front().map(|(message, _charge)| message);
        changed.notify_all();
        if message.is_none() && queue.phase >= Phase::Ended {
            self.check()?;
        }
        Ok(message)
    }

    /// Checks that the connection is still open.
    ///
    /// # Errors
    /// The terminal error, once there is one.
    pub fn check(&self) -> Result<(), Error> {
        self.relay.error().cloned().map_or(Ok(()), Err)
    }

    /// Closes the server's input, ends its tree if it does not end by itself, and waits for that.
    ///
    /// Gives the exit status of the process that the command started, if it could be collected.
    /// Messages that have not been received are dropped. Closing again returns the same status.
    pub fn close(&self) -> Option<ExitStatus> {
        let (backend, status) = &mut *self.backend.lock();
        if let Some(Backend { supervisor, reader, .. }) = backend.take() {
            self.relay.end(Error::Closed);
            self.received.advance(Phase::Closed);
            self.relay.report(Event::Close(Error::Closed, self.relay.options().guard.grace));
            *status = supervisor.join().ok().and_then(|exit| exit.status);
            reader.map(|reader| reader.join());
        }
        *status
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Connection(process {}, {:?})", self.process_id(), self.check())
    }
}

/// The messages that the program has yet to receive.
struct ReceiveQueue {
    meter: Meter,
    queue: Mutex<QueueState>,
    changed: Condvar,
}

#[derive(Default)]
struct QueueState {
    messages: VecDeque<(Vec<u8>, Charge)>,
    phase: Phase,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Open,
    /// The connection has ended. The server's remaining output is queued even if the queue is
    /// full, so that the reader thread can finish.
    Draining,
    /// No more messages are queued, but those in the queue can still be received.
    Ended,
    /// The program has closed the connection, and the queued messages have been dropped.
    Closed,
}

impl ReceiveQueue {
    fn push(&self, message: &[u8]) {
        let is_full = |queue: &mut QueueState| queue.phase == Phase::Open && self.meter.is_over();
        let mut queue = self.queue.lock();
        self.changed.wait_while(&mut queue, is_full);
        if queue.phase < Phase::Ended {
            queue.messages.push_back((message.into(), self.meter.charge(message.len())));
            self.changed.notify_all();
        }
    }

    fn advance(&self, phase: Phase) {
        let mut queue = self.queue.lock();
        queue.phase = queue.phase.max(phase);
        if phase == Phase::Closed {
            queue.messages = VecDeque::new();
        }
        self.changed.notify_all();
    }
}

impl Sink for ReceiveQueue {
    fn write(&self, wire: &WireMessage) -> io::Result<()> {
        self.push(wire.body());
        Ok(())
    }

    fn enqueue(&self, message: Outgoing) {
        self.push(&message.to_vec());
    }

    fn on_error(&self) {
        self.advance(Phase::Draining);
    }

    fn finish(&self, _: &mut dyn Iterator<Item = WireMessage>) {
        self.advance(Phase::Ended);
    }
}
