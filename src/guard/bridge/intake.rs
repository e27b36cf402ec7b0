//! Taking the client's messages into the bridge's queues, within their limit.

use std::io;
use std::sync::{OnceLock, Weak};

use crossbeam_channel::{Receiver, Sender};
use serde_json::json;

use super::mirror::Message;
use crate::guard::error::typed;
use crate::guard::framer::Wire;
use crate::guard::link::Link;
use crate::guard::sink::Sink;
use crate::limits::{Charge, Meter};
use crate::rpc::Outgoing;

/// A message and its share of a queue, or `None`, which is taken once all that can start has started.
pub type Arrival = Option<(Message, Charge)>;

pub struct Intake {
    pub link: OnceLock<Weak<Link>>,
    arrivals: Sender<Arrival>,
    requests: Meter,
    /// All else has a queue of its own, so that waiting requests leave room for their cancellation.
    notices: Meter,
}

impl Intake {
    pub fn new(limit: usize) -> (Intake, Receiver<Arrival>) {
        let (arrivals, arrived) = crossbeam_channel::bounded(0);
        let (requests, notices) = (Meter::new(limit), Meter::new(limit));
        (Intake { link: OnceLock::new(), arrivals, requests, notices }, arrived)
    }

    fn queue(&self, body: &[u8]) {
        let message = Message::new(body.into());
        let is_request = !message.ids.is_empty();
        if is_request && self.is_full() {
            return self.refuse(&message);
        }
        let charge = if is_request { &self.requests } else { &self.notices }.charge(body.len());
        // Once the bridge has ended, the relay answers for it.
        let _ = self.arrivals.send(Some((message, charge)));
        if !is_request {
            self.notices.wait_for_room();
        }
    }

    /// A large request that is about to start does not count.
    fn is_full(&self) -> bool {
        self.requests.is_over() && self.arrivals.send(None).is_ok() && self.requests.is_over()
    }

    fn refuse(&self, message: &Message) {
        let Some(link) = self.link.get().and_then(Weak::upgrade) else { return };
        let text = "Too many requests are waiting their turn, so this one was not sent. To raise \
                    the limit, start plimsoll with --max-http-requests or --max-queue-bytes.";
        let numbers = json!({ "limit": link.options().limits.max_queue_bytes });
        let error = typed("guard_too_many_requests", text.into(), numbers);
        link.fail(&message.ids, message.is_batch(), &error);
    }
}

impl Sink for Intake {
    fn put(&self, wire: &Wire) -> io::Result<()> {
        self.queue(wire.body());
        Ok(())
    }

    fn post(&self, message: Outgoing) {
        self.queue(&message.to_vec());
    }

    fn progress(&self) -> Option<u64> {
        self.notices.is_over().then_some(0)
    }
}
