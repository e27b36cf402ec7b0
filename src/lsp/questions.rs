//! Requests that languages make of the editor, from their own threads.

use std::collections::VecDeque;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use serde_json::Value;

use super::outbox::Outbox;
use crate::rpc::{Id, Params};

/// The most that wait for an answer. Past it, the oldest is given up.
const MAX_WAITING: usize = 256;

type Reply = Sender<Result<Params, String>>;

pub struct Question {
    method: String,
    params: Value,
    reply: Reply,
}

pub struct Questions {
    asked: (Sender<Question>, Receiver<Question>),
    waiting: VecDeque<(Id, Reply)>,
}

impl Default for Questions {
    fn default() -> Self {
        Questions { asked: crossbeam_channel::bounded(MAX_WAITING), waiting: VecDeque::new() }
    }
}

impl Questions {
    /// A function that asks, and waits for the answer.
    pub fn asker(&self) -> impl Fn(&str, Value, Duration) -> Result<Value, String> + use<> {
        let asked = self.asked.0.clone();
        move |method, params, timeout| {
            let (reply, answer) = crossbeam_channel::bounded(1);
            drop(asked.try_send(Question { method: method.into(), params, reply }));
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

    pub fn asked(&self) -> &Receiver<Question> {
        &self.asked.1
    }

    /// Sends a question to the editor.
    pub fn put(&mut self, Question { method, params, reply }: Question, outbox: &mut Outbox) {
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

    /// Ends every wait, because no more input will be read.
    pub fn give_up(&mut self) {
        self.waiting.clear();
    }
}
