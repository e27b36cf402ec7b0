//! Deciding whether each message passes, and who is told if it does not. It does no I/O.
//!
//! The invariant is that every request of the client's gets exactly one answer, unless it is cancelled. A
//! request is recorded as pending when it passes, and whoever removes it from there must answer it: the
//! server's reply, an error because that reply was dropped, or the error that ends the connection.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lsp_types::MessageType;
use parking_lot::Mutex;

use super::documents::{self, Documents};
use super::error::{Error, FramingError, Side};
use super::frame::{Frame, WireMessage};
use super::framer::{frame_of, gate};
use super::inspect::{self, CANCELLED, CANCELLED_ID};
use super::interception::{Decision, Interception, own_request, show_message};
use super::logger::Logger;
use super::options::Options;
use super::pending::{Pending, Timer};
use super::restart::Restart;
use crate::rpc::{Envelope, Id, Outgoing, Protocol, Refusal, ResponseError};

pub struct Filter {
    pub options: Options,
    pub logger: Arc<Logger>,
    pub pending: Mutex<Pending>,
    /// For LSP.
    pub documents: Option<Mutex<Documents>>,
    /// With `--restart`.
    pub restart: Option<Restart>,
    /// How many responses and reports of progress the server has sent, which show that it is working.
    pub signs_of_life: AtomicU64,
}

impl Filter {
    pub fn new(options: &Options, logger: Logger) -> Self {
        let logger = Arc::new(logger);
        let is_lsp = options.protocol == Protocol::Lsp;
        let documents = is_lsp.then(|| Mutex::new(Documents::new(&options.limits, logger.clone())));
        let pending = Mutex::new(Pending::new(&options.limits));
        let restart = options.restarts().then(|| Restart::new(options));
        let signs_of_life = AtomicU64::new(0);
        Filter { options: options.clone(), logger, pending, documents, restart, signs_of_life }
    }

    /// Decides on a message that `side` sent.
    pub fn decide(&self, side: Side, frame: &Frame) -> Result<Decision, FramingError> {
        let Frame { envelope, wire, stray } = frame;
        let is_strict = self.options.is_strict && side == Side::Server;
        let is_mcp = self.options.protocol == Protocol::Mcp;
        let wire = match wire {
            Ok(wire) => wire,
            Err(refusal) if is_strict => return Err(FramingError::Invalid(*refusal)),
            Err(refusal) => {
                if let (Some(line), Side::Server) = (stray, side) {
                    self.logger.stray(line);
                }
                return Ok(Err(self.refuse(side, envelope, *refusal)));
            }
        };
        let body = wire.body();
        match is_mcp && body.trim_ascii_start().is_empty() {
            true if is_strict => return Err(FramingError::BlankLine),
            true => return Ok(Err(Interception::default())),
            false => {}
        }
        if is_strict {
            inspect::validate(self.options.protocol, body).map_err(FramingError::Invalid)?;
        } else if is_mcp && let Err(refusal) = inspect::check(body, envelope) {
            return Ok(self.decide_non_message(side, envelope, body, refusal));
        }
        Ok(match side {
            Side::Client if is_mcp && envelope.has_unusable_id() => {
                Err(self.refuse(side, envelope, Refusal::NotRpc))
            }
            Side::Client => self.on_client_message(envelope, wire),
            Side::Server => self.on_server_message(envelope, body),
        })
    }

    /// Decides on an MCP line that is not one message.
    fn decide_non_message(
        &self,
        side: Side,
        envelope: &Envelope,
        body: &[u8],
        why: Refusal,
    ) -> Decision {
        if let Some(batch) = inspect::batch(body) {
            return self.decide_batch(side, &batch);
        }
        let split = || inspect::split_after_stray_output(body).filter(|_| side == Side::Server);
        let parts =
            inspect::strip_bom(body).map(|rest| vec![rest]).or_else(|| split().map(Vec::from));
        if let Some(parts) = parts {
            let parts = parts.iter().map(|part| frame_of(&self.options, side, part)).collect();
            return Err(Interception { parts, ..Interception::default() });
        }
        if side == Side::Server {
            self.logger.stray(body);
            if !envelope.has_jsonrpc {
                return Err(Interception::default());
            }
        }
        Err(self.refuse(side, envelope, why))
    }

    /// A batch passes whole or not at all.
    fn decide_batch(&self, side: Side, batch: &[&[u8]]) -> Decision {
        let scan = |body: &&[u8]| gate(&self.options, side).scan(body);
        if side == Side::Server {
            let on_time = batch.iter().filter(|body| !self.is_late(&scan(body).0));
            let on_time = Vec::from_iter(on_time.copied());
            if on_time.len() == batch.len() {
                return batch
                    .iter()
                    .try_for_each(|body| self.on_server_message(&scan(body).0, body));
            }
            // Only the late answers are taken out.
            let rest = [b"[", &on_time.join(&b","[..])[..], b"]"].concat();
            let parts =
                Vec::from_iter(on_time.first().map(|_| frame_of(&self.options, side, &rest)));
            return Err(Interception { parts, ..Interception::default() });
        }
        let mut timers = Vec::new();
        let (mut ids, mut decision) = (Vec::new(), Ok(()));
        for body in batch {
            let (envelope, shape) = scan(body);
            timers.extend(envelope.request_id().map(|_| self.timer(&envelope, body)));
            decision =
                decision.and(if envelope.has_unusable_id() { Err(Refusal::NotRpc) } else { shape });
            ids.extend((envelope.has_method && envelope.has_id).then_some(envelope.id));
        }
        let mut pending = self.pending.lock();
        let added = decision.map_err(|refusal| self.refusal_error(refusal)).and_then(|()| {
            ids.iter().flatten().zip(timers).try_for_each(|(id, it)| pending.add(id, it))
        });
        added.map_err(|error| {
            ids.iter().flatten().for_each(|id| _ = pending.remove(id));
            Interception::reply(Outgoing::errors(ids.iter().map(Option::as_ref), &error))
        })
    }

    /// Decides on a valid message of the client's.
    fn on_client_message(&self, envelope: &Envelope, wire: &WireMessage) -> Decision {
        let body = wire.body();
        if let Some(documents) = &self.documents {
            // Decoding a large text takes a while, and the other direction needs the lock too.
            let params = documents::decode_sync(envelope, wire, &self.options.limits);
            let mut documents = documents.lock();
            let decision = documents.on_client_message(envelope, body, params);
            if let (Some(restart), Some(uri)) = (&self.restart, &envelope.uri) {
                restart.lock().suspects.on_client_message(envelope, documents.is_open(uri));
            }
            decision?;
        } else if envelope.method.as_deref() == Some(CANCELLED) {
            // In MCP, a cancelled request is never answered.
            inspect::get(body, CANCELLED_ID).map(|id| self.forget(&id));
        }
        if let Some(id) = envelope.request_id() {
            let timer = self.timer(envelope, body);
            self.pending.lock().add(id, timer).map_err(|error| Interception::error(id, &error))?;
        }
        self.restart.iter().for_each(|restart| restart.on_client_message(envelope, body));
        Ok(())
    }

    fn timer(&self, envelope: &Envelope, body: &[u8]) -> Option<Timer> {
        self.options.request_timeout()?;
        Timer::start(self.options.protocol, envelope.method.as_deref().unwrap_or_default(), body)
    }

    /// Whether a message answers a request that has timed out.
    fn is_late(&self, envelope: &Envelope) -> bool {
        self.options.request_timeout().is_some()
            && envelope.answered_id().is_some_and(|id| !self.pending.lock().contains(id))
    }

    /// Decides on a valid message of the server's.
    fn on_server_message(&self, envelope: &Envelope, body: &[u8]) -> Decision {
        let has_timeout = self.options.request_timeout().is_some();
        let answered = envelope.answered_id();
        let was_pending = answered.is_some_and(|id| self.forget(id));
        if has_timeout && (answered.is_some() || self.record_progress(envelope, body)) {
            self.signs_of_life.fetch_add(1, Relaxed);
        }
        let decision = self
            .documents
            .as_ref()
            .map_or(Ok(()), |it| it.lock().on_server_message(envelope, body));
        if let Some(restart) =
            self.restart.as_ref().filter(|_| decision.is_ok() || answered.is_some())
        {
            restart.on_server_message(envelope, body);
        }
        // An answer is dropped if it is late, or is to a request of the guard's own.
        let is_own = self.restart.is_some() && answered.and_then(own_request).is_some();
        let is_dropped = answered.is_some() && !was_pending && (has_timeout || is_own);
        if is_dropped { Err(Interception::default()) } else { decision }
    }

    /// Restarts a request's clock if this message reports progress on it. Returns whether it does.
    fn record_progress(&self, envelope: &Envelope, body: &[u8]) -> bool {
        let key = match envelope.method.as_deref() {
            Some("$/progress") => "token",
            Some("notifications/progress") => "progressToken",
            _ => return false,
        };
        let token = inspect::get::<Id>(body, &["params", key]);
        token.is_some_and(|token| self.pending.lock().record_progress(&token))
    }

    /// Tells whoever waits for a message that it was dropped.
    fn refuse(&self, side: Side, envelope: &Envelope, refusal: Refusal) -> Interception {
        let code = self.options.protocol.code(refusal.code());
        self.logger.warn(|| format!("{code}: a message from the {side} {refusal}"));
        let mut interception = Interception::default();
        match (side, envelope.id.as_ref()) {
            // A line of a JSON log may have an id and a result too, while the real reply is still to come.
            (Side::Server, _)
                if self.options.protocol == Protocol::Mcp && !envelope.has_jsonrpc => {}
            (_, Some(id)) if envelope.is_response() => {
                if side == Side::Client || self.forget(id) {
                    // Whoever sent the request is told, since this was its answer.
                    let mut error = self.refusal_error(refusal);
                    error.code = ResponseError::INTERNAL_ERROR;
                    error.message =
                        error.message.replacen("message", &format!("{side}'s reply"), 1);
                    interception.to_receiver.push(Outgoing::error(Some(id), &error));
                }
            }
            _ if envelope.is_response() || envelope.is_notification() => {}
            (Side::Server, _) if envelope.request_id().is_none() => {}
            (_, id) => {
                let error = self.refusal_error(refusal);
                interception.to_sender.push(Outgoing::error_in(self.options.protocol, id, &error));
            }
        }
        if let (Some(documents), Side::Client) = (&self.documents, side) {
            documents.lock().on_dropped(envelope, refusal, &mut interception);
        }
        interception
    }

    fn refusal_error(&self, refusal: Refusal) -> ResponseError {
        ResponseError::refusing(refusal, self.options.protocol)
    }

    /// Stops waiting for the answer to a request. Returns whether it was awaited.
    pub fn forget(&self, id: &Id) -> bool {
        self.pending.lock().remove(id)
    }

    /// Whether any request of the client's awaits its answer.
    pub fn has_pending(&self) -> bool {
        !self.pending.lock().is_empty()
    }

    /// The client's last messages: any notice for the user, and an error for every pending request.
    pub fn end(&self, error: &Error) -> impl Iterator<Item = Outgoing> + use<> {
        let is_shown = self.documents.is_some() && matches!(error, Error::Memory { .. });
        let shown =
            is_shown.then(|| show_message(MessageType::ERROR, &error.to_string())).flatten();
        let error = ResponseError::from(error);
        let ids = self.pending.lock().end(error.clone());
        if let Some(documents) = &self.documents {
            *documents.lock() = Documents::new(&self.options.limits, self.logger.clone());
        }
        shown.into_iter().chain(ids.into_iter().map(move |id| Outgoing::error(Some(&id), &error)))
    }
}
