//! Requests that languages send to the client from their own threads.
//!
//! The language's thread queues a request and blocks. The loop sends the request, and later passes
//! the response back through the request's own channel.

use std::collections::VecDeque;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use serde_json::Value;

use super::outbox::Outbox;
use crate::rpc::{Id, Params};

/// The most requests that can wait for a response. One more makes the oldest fail.
const MAX_WAITING: usize = 256;

type ResponseSender = Sender<Result<Params, String>>;

pub struct ClientRequest {
    method: String,
    params: Value,
    /// A notification has none.
    reply: Option<ResponseSender>,
}

pub struct ClientRequests {
    queue: (Sender<ClientRequest>, Receiver<ClientRequest>),
    waiting: VecDeque<(Id, ResponseSender)>,
}

impl Default for ClientRequests {
    fn default() -> Self {
        ClientRequests { queue: crossbeam_channel::bounded(MAX_WAITING), waiting: VecDeque::new() }
    }
}

impl ClientRequests {
    /// Returns a function that sends a request from any thread and waits for its response.
    pub fn requester(&self) -> impl Fn(&str, Value, Duration) -> Result<Value, String> + use<> {
        let queue = self.queue.0.clone();
        move |method, params, timeout| {
            let (reply, answer) = crossbeam_channel::bounded(1);
            drop(queue.try_send(ClientRequest {
                method: method.into(),
                params,
                reply: Some(reply),
            }));
            match answer.recv_timeout(timeout) {
                Ok(result) => {
                    result?.value().map_err(|refusal| format!("the editor's reply {refusal}"))
                }
                Err(RecvTimeoutError::Timeout) => {
                    Err(format!("the editor did not answer in {timeout:?}"))
                }
                Err(RecvTimeoutError::Disconnected) => Err("the editor did not answer".into()),
            }
        }
    }

    /// Returns a function that sends a notification from any thread.
    pub fn notifier(&self) -> impl Fn(&str, Value) + use<> {
        let queue = self.queue.0.clone();
        move |method, params| {
            drop(queue.try_send(ClientRequest { method: method.into(), params, reply: None }))
        }
    }

    pub fn queue(&self) -> &Receiver<ClientRequest> {
        &self.queue.1
    }

    /// Sends a queued request to the client.
    pub fn send(
        &mut self,
        ClientRequest { method, params, reply }: ClientRequest,
        outbox: &mut Outbox,
    ) {
        let Some(reply) = reply else { return outbox.notify(&method, params) };
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back((outbox.request(&method, Some(params)), reply));
    }

    /// Passes a response on to whoever waits for it.
    pub fn answer(&mut self, id: Option<&Id>, result: Result<Params, String>) {
        let at = self.waiting.iter().position(|(waiting, _)| Some(waiting) == id);
        if let Some((_, reply)) = at.and_then(|at| self.waiting.remove(at)) {
            drop(reply.try_send(result));
        }
    }

    /// Fails every waiting request, because no more input will be read.
    pub fn abandon_all(&mut self) {
        self.waiting.clear();
    }
}
