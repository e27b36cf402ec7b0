//! What becomes of each message: whether it passes, and who is told if it does not. It does no I/O.

use std::sync::Mutex;

use lsp_types::MessageType;
use serde::Deserialize;
use serde_json::json;

use super::documents::Documents;
use super::framer::{Frame, Framer, Wire, gate};
use super::notes::Notes;
use super::pending::Pending;
use super::{Error, Fault, Options, Protocol, Side, shape};
use crate::limits::lock;
use crate::rpc::{Envelope, Id, Outgoing, Refusal, ResponseError};

pub const CANCELLED: &str = "notifications/cancelled";

/// What is sent in the place of a message that does not pass.
#[derive(Default)]
pub struct Instead {
    /// To its receiver.
    pub onward: Vec<Outgoing>,
    /// To its sender.
    pub back: Vec<Outgoing>,
    /// The parts of a line that ran together, each to be judged by itself.
    pub parts: Vec<Frame>,
    /// Whether the message itself still passes, after those in `onward`.
    pub then_passes: bool,
}

impl Instead {
    pub fn answer(id: Option<&Id>, error: &ResponseError) -> Self {
        Instead { back: vec![Outgoing::error(id, error)], ..Instead::default() }
    }
}

/// `Ok` if a message passes as it is.
pub type Verdict = Result<(), Instead>;

pub struct Relay {
    pub options: Options,
    pub notes: Notes,
    pending: Mutex<Pending>,
    documents: Option<Documents>,
}

impl Relay {
    pub fn new(options: &Options, notes: Notes) -> Self {
        let documents =
            (options.protocol == Protocol::Lsp).then(|| Documents::new(&options.limits));
        let pending = Mutex::new(Pending::new(&options.limits));
        Relay { options: options.clone(), notes, pending, documents }
    }

    /// Judges a message that `side` sent.
    pub fn judge(
        &self,
        side: Side,
        Frame { envelope, wire, stray }: &Frame,
    ) -> Result<Verdict, Fault> {
        let is_strict = self.options.is_strict && side == Side::Server;
        let is_mcp = self.options.protocol == Protocol::Mcp;
        let wire = match wire {
            Ok(wire) => wire,
            Err(refusal) if is_strict => return Err(Fault::Invalid(*refusal)),
            Err(refusal) => {
                stray
                    .iter()
                    .filter(|_| side == Side::Server)
                    .for_each(|line| self.notes.stray(line));
                return Ok(Err(self.refuse(side, envelope, *refusal)));
            }
        };
        let body = wire.body();
        if is_mcp && body.trim_ascii_start().is_empty() {
            return if is_strict { Err(Fault::BlankLine) } else { Ok(Err(Instead::default())) };
        }
        if is_strict {
            shape::check_strictly(self.options.protocol, body).map_err(Fault::Invalid)?;
        } else if is_mcp && let Err(refusal) = shape::check(body, envelope) {
            return Ok(self.judge_misfit(side, envelope, body, refusal));
        }
        Ok(match side {
            Side::Client if is_mcp && envelope.has_unusable_id() => {
                Err(self.refuse(side, envelope, Refusal::NotRpc))
            }
            Side::Client => self.admit(envelope, wire),
            Side::Server => self.deliver(envelope, body),
        })
    }

    /// Judges an MCP line that is not one message.
    fn judge_misfit(&self, side: Side, envelope: &Envelope, body: &[u8], why: Refusal) -> Verdict {
        if let Some(batch) = shape::batch(body) {
            return self.judge_batch(side, &batch);
        }
        let parts = shape::after_mark(body).map(|rest| vec![rest]).or_else(|| {
            (side == Side::Server).then(|| shape::after_junk(body)).flatten().map(Vec::from)
        });
        if let Some(parts) = parts {
            let parts = parts.iter().map(|part| Framer::whole(&self.options, side, part)).collect();
            return Err(Instead { parts, ..Instead::default() });
        }
        if side == Side::Server {
            self.notes.stray(body);
            if !envelope.has_jsonrpc {
                return Err(Instead::default());
            }
        }
        Err(self.refuse(side, envelope, why))
    }

    /// A batch passes whole or not at all.
    fn judge_batch(&self, side: Side, batch: &[&[u8]]) -> Verdict {
        let scan = |body: &&[u8]| {
            let mut gate = gate(&self.options, side);
            gate.feed(body);
            gate.finish()
        };
        if side == Side::Server {
            return batch.iter().try_for_each(|body| self.deliver(&scan(body).0, body));
        }
        let (mut ids, mut verdict) = (Vec::new(), Ok(()));
        for (envelope, shape) in batch.iter().map(scan) {
            verdict =
                verdict.and(if envelope.has_unusable_id() { Err(Refusal::NotRpc) } else { shape });
            ids.extend((envelope.is_call && envelope.has_id).then_some(envelope.id));
        }
        let verdict = verdict.map_err(|refusal| self.answer_to(refusal));
        let mut pending = lock(&self.pending);
        verdict.and_then(|()| ids.iter().flatten().try_for_each(|id| pending.add(id))).map_err(
            |error| {
                ids.iter().flatten().for_each(|id| _ = pending.remove(id));
                let answer = Outgoing::errors(ids.iter().map(Option::as_ref), &error);
                Instead { back: Vec::from_iter(answer), ..Instead::default() }
            },
        )
    }

    /// Judges a sound message of the client's.
    fn admit(&self, envelope: &Envelope, wire: &Wire) -> Verdict {
        if let Some(documents) = &self.documents {
            documents.admit(envelope, wire, &self.notes)?;
        } else if envelope.method.as_deref() == Some(CANCELLED) {
            // In MCP, a cancelled request is never answered.
            cancelled_id(wire.body()).map(|id| self.forget(&id));
        }
        let Some(id) = envelope.request_id() else { return Ok(()) };
        lock(&self.pending).add(id).map_err(|error| Instead::answer(Some(id), &error))
    }

    /// Judges a sound message of the server's.
    fn deliver(&self, envelope: &Envelope, body: &[u8]) -> Verdict {
        if let Some(id) = envelope.answered_id() {
            self.forget(id);
        }
        self.documents.as_ref().map_or(Ok(()), |documents| documents.deliver(envelope, body))
    }

    /// Tells whoever waits for a message that it was dropped.
    fn refuse(&self, side: Side, envelope: &Envelope, refusal: Refusal) -> Instead {
        let code = self.options.protocol.code(refusal.code());
        self.notes.warn(|| format!("{code}: a message from the {side} {refusal}"));
        let mut instead = Instead::default();
        match (side, envelope.id.as_ref()) {
            // A line of a log may have an id and a result too, and the reply is still to come.
            (Side::Server, _)
                if self.options.protocol == Protocol::Mcp && !envelope.has_jsonrpc => {}
            (_, Some(id)) if envelope.is_response() => {
                if side == Side::Client || self.forget(id) {
                    instead.onward.push(Outgoing::error(Some(id), &self.lost_reply(side, refusal)));
                }
            }
            _ if envelope.is_response() || envelope.is_notification() => {}
            (Side::Server, _) if envelope.request_id().is_none() => {}
            (_, id) => instead.back.push(Outgoing::error_in(
                self.options.protocol,
                id,
                &self.answer_to(refusal),
            )),
        }
        if let (Some(documents), Side::Client) = (&self.documents, side) {
            documents.lose(envelope, refusal, &mut instead, &self.notes);
        }
        instead
    }

    fn answer_to(&self, refusal: Refusal) -> ResponseError {
        ResponseError::refusing(refusal, self.options.protocol)
    }

    /// The error for a request whose reply, from `side`, was dropped.
    fn lost_reply(&self, side: Side, refusal: Refusal) -> ResponseError {
        let ResponseError { message, data, .. } = self.answer_to(refusal);
        let message = message.replacen("The message", &format!("The {side}'s reply"), 1);
        ResponseError { code: ResponseError::INTERNAL_ERROR, message, data }
    }

    /// Stops waiting for the answer to a request. Returns whether it was awaited.
    pub fn forget(&self, id: &Id) -> bool {
        lock(&self.pending).remove(id)
    }

    /// Whether any request of the client's awaits its answer.
    pub fn is_awaiting(&self) -> bool {
        !lock(&self.pending).is_empty()
    }

    /// The client's last messages: the answer to every pending request, and a word to the user.
    pub fn end(&self, error: &Error) -> impl Iterator<Item = Outgoing> + use<> {
        let is_shown = self.documents.is_some() && matches!(error, Error::Memory { .. });
        let shown =
            is_shown.then(|| show_message(MessageType::ERROR, &error.to_string())).flatten();
        let error = ResponseError::from(error);
        let ids = lock(&self.pending).end(error.clone());
        self.documents.iter().for_each(Documents::clear);
        shown.into_iter().chain(ids.into_iter().map(move |id| Outgoing::error(Some(&id), &error)))
    }
}

/// The request that a [`CANCELLED`] notification names.
pub fn cancelled_id(body: &[u8]) -> Option<Id> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Cancelled {
        request_id: Id,
    }
    shape::params::<Cancelled>(body).map(|it| it.request_id.canonical().into_owned())
}

/// A notification of the guard's own. Its size follows that of something that passed a limit.
pub fn notification(method: &str, params: impl serde::Serialize) -> Option<Outgoing> {
    Outgoing::call(None, method, Some(params), usize::MAX).ok()
}

pub fn show_message(kind: MessageType, message: &str) -> Option<Outgoing> {
    notification("window/showMessage", json!({ "type": kind, "message": message }))
}
