//! The sink for the client's messages, which hands them to the dispatcher within the queue's limit.

use std::io;
use std::sync::{OnceLock, Weak};

use crossbeam_channel::{Receiver, Sender};
use serde_json::json;

use super::message::ClientMessage;
use crate::guard::frame::WireMessage;
use crate::guard::relay::Relay;
use crate::guard::sink::Sink;
use crate::limits::{Charge, Meter};
use crate::rpc::{Outgoing, ResponseError};

/// A message with its charge on a queue's limit. `None` only waits for the dispatcher, which receives
/// it once it has started every message that it can.
pub type Incoming = Option<(ClientMessage, Charge)>;

pub struct SendQueue {
    pub relay: OnceLock<Weak<Relay>>,
    arrivals: Sender<Incoming>,
    requests: Meter,
    /// Notifications and responses have a limit of their own, so that a cancellation always has room.
    one_way: Meter,
}

impl SendQueue {
    pub fn new(limit: usize) -> (SendQueue, Receiver<Incoming>) {
        let (arrivals, arrived) = crossbeam_channel::bounded(0);
        let (requests, one_way) = (Meter::new(limit), Meter::new(limit));
        (SendQueue { relay: OnceLock::new(), arrivals, requests, one_way }, arrived)
    }

    fn queue(&self, body: &[u8]) {
        let message = ClientMessage::new(body.into());
        let is_request = !message.ids.is_empty();
        if is_request && self.is_full() {
            return self.refuse(&message);
        }
        let charge = if is_request { &self.requests } else { &self.one_way }.charge(body.len());
        // Once the bridge has ended, the relay answers for it.
        let _ = self.arrivals.send(Some((message, charge)));
        if !is_request {
            self.one_way.wait_for_room();
        }
    }

    /// A large request that is about to start does not count.
    fn is_full(&self) -> bool {
        self.requests.is_over() && self.arrivals.send(None).is_ok() && self.requests.is_over()
    }

    fn refuse(&self, message: &ClientMessage) {
        let Some(relay) = self.relay.get().and_then(Weak::upgrade) else { return };
        let text = "Too many requests are waiting their turn, so this one was not sent. To raise \
                    the limit, start plimsoll with --max-http-requests or --max-queue-bytes.";
        let details = json!({ "limit": relay.options().limits.max_queue_bytes });
        let error = ResponseError::internal("guard_too_many_requests", text.into(), details);
        relay.fail(&message.ids, message.is_batch(), &error);
    }
}

impl Sink for SendQueue {
    fn write(&self, wire: &WireMessage) -> io::Result<()> {
        self.queue(wire.body());
        Ok(())
    }

    fn enqueue(&self, message: Outgoing) {
        self.queue(&message.to_vec());
    }

    fn progress(&self) -> Option<u64> {
        self.one_way.is_over().then_some(0)
    }
}
