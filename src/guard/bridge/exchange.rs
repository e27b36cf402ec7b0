//! One POST or GET, and what becomes of each message in its reply.
//!
//! An exchange never sends its message twice. If a request's stream breaks, it asks for the rest by the
//! last event's id, with a GET.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use ureq::Body;
use ureq::http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};

use super::body;
use super::endpoint::Endpoint;
use super::error::HttpError;
use super::message::{ClientMessage, TOOLS_CALL, TOOLS_LIST};
use super::session::{SESSION_ID, Session};
use super::sse::{EventParser, Resumption};
use super::task::{Stage, Task};
use super::tool_headers::ToolHeaders;
use crate::guard::error::Side;
use crate::guard::frame::{Frame, WireMessage};
use crate::guard::framer::frame_of;
use crate::guard::handshake::INITIALIZE;
use crate::guard::id_prefix::IdPrefix;
use crate::guard::inspect;
use crate::guard::relay::Relay;
use crate::rpc::{Envelope, Id, Protocol, Refusal};

const EVENTS: &str = "text/event-stream";
const ACCEPTED: &str = "application/json, text/event-stream";
const HEADER_MISMATCH: i64 = -32020;
/// A longer answer is not searched for that error.
const MAX_ERROR_BYTES: usize = 64 * 1024;

/// How many tries in a row at resuming a request's stream may fail. An empty stream is no failure.
const MAX_RESUME_FAILURES: u32 = 3;
/// The wait before a stream is resumed: the least, the default, and the most that failures make it.
const DELAYS: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_secs(1), Duration::from_secs(60)];

/// What all exchanges with one server share.
pub struct Remote {
    pub relay: Arc<Relay>,
    pub endpoint: Endpoint,
    pub session: Mutex<Session>,
    pub tools: ToolHeaders,
}

pub struct Exchange<'a> {
    remote: &'a Remote,
    task: &'a Task,
    /// What is posted, or `None` for the stream of the server's own messages.
    message: Option<&'a ClientMessage>,
    /// For a request of the bridge's own, its time limit. The client does not see its answer.
    own_timeout: Option<Duration>,
    pub state: ExchangeState,
}

#[derive(Default)]
pub struct ExchangeState {
    /// The ids that have no answer yet.
    unanswered: Vec<Id>,
    /// The number of the session that the exchange belongs to, once it has joined one.
    session: Option<u64>,
    /// Whether the server has accepted the message, and so may have run it.
    pub is_accepted: bool,
    /// An answer that was not passed on: to the bridge's own request, or a header mismatch.
    pub held_answer: Option<Frame>,
    /// How many streams the server has opened in answer to a GET.
    streams: u64,
    resumption: Resumption,
}

impl Remote {
    /// Gives the client a message of the server's.
    pub fn forward(&self, frame: &Frame) {
        // Only a strict relay can fail here, and the bridge's is never strict.
        let _ = self.relay.forward(Side::Server, frame);
        self.relay.flush(Side::Server);
    }
}

impl<'a> Exchange<'a> {
    pub fn new(remote: &'a Remote, task: &'a Task) -> Self {
        Exchange { remote, task, message: None, own_timeout: None, state: Default::default() }
    }

    /// Makes a request of the bridge's own, and gives the answer if that comes in `time`.
    pub fn ask(mut self, message: &'a ClientMessage, time: Duration) -> Result<Vec<u8>, HttpError> {
        self.own_timeout = Some(time);
        self.post(message)?;
        let answer = self.state.held_answer.and_then(|frame| frame.wire.ok());
        answer.map(|wire| wire.body().into()).ok_or(HttpError::NoAnswer)
    }

    /// Sends a message, and reads the reply until every request in it is answered.
    pub fn post(&mut self, message: &'a ClientMessage) -> Result<(), HttpError> {
        let Remote { session, tools, relay, .. } = self.remote;
        self.message = Some(message);
        self.state.unanswered.clone_from(&message.ids);
        let mut headers = message.headers(tools);
        if message.version.is_none() && !message.is(INITIALIZE) {
            headers.extend(session.lock().headers(&mut self.state.session)?);
        }
        let prefix = self.id_prefix().filter(|_| message.method.is_none());
        let stripped = prefix.map(|it| it.strip(&message.body).ok_or(HttpError::LateAnswer));
        let stripped = stripped.transpose()?;
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(header::ACCEPT, HeaderValue::from_static(ACCEPTED));
        let body = stripped.as_deref().unwrap_or(&message.body);
        let response = self.send(Method::POST, headers, body)?;
        let status = response.status();
        self.state.is_accepted = status.is_success();
        if message.is(INITIALIZE) && status.is_success() {
            let id = response.headers().get(SESSION_ID).cloned();
            self.state.session = Some(session.lock().begin(message, id));
        }
        if message.ids.is_empty() {
            return if status.is_success() { Ok(()) } else { Err(HttpError::Status(status)) };
        }
        let read = if has_events(&response) {
            self.read_events(response)
        } else {
            body::read_json(response.into_body(), relay.options().limits.max_message_bytes)
                .and_then(|frame| frame.map_or(Ok(()), |frame| self.on_message(frame)))
        };
        let can_resume = message.version.is_none() && self.state.resumption.last_id.is_some();
        match read {
            _ if self.state.unanswered.is_empty() => Ok(()),
            Ok(()) | Err(HttpError::Connection(_)) if can_resume => self.resume(),
            Ok(()) | Err(HttpError::Invalid(_)) if !status.is_success() => {
                Err(HttpError::Status(status))
            }
            read => read.and(Err(HttpError::NoAnswer)),
        }
    }

    fn id_prefix(&self) -> Option<IdPrefix> {
        self.state.session.and_then(IdPrefix::of)
    }

    fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: impl ureq::AsSendBody + Copy,
    ) -> Result<Response<Body>, HttpError> {
        let Remote { relay, endpoint, session, .. } = self.remote;
        // Some servers answer 404 to any GET, so it ends a session only once a stream has worked.
        let is_route_known = self.message.is_some() || self.state.streams > 0;
        let session_id = headers.get(SESSION_ID).cloned().filter(|_| is_route_known);
        // A request takes as long as its client will wait, but nobody would cancel a notification.
        let limit = relay.options().guard.connect_timeout;
        let is_one_way = self.message.is_some_and(|message| message.ids.is_empty());
        let total = self.own_timeout.or(is_one_way.then_some(limit));
        let response = endpoint.send(&self.task.agent, (method, headers, body), (limit, total))?;
        self.task.advance(Stage::Received);
        if let Some(id) = session_id.filter(|_| response.status() == StatusCode::NOT_FOUND) {
            session.lock().expire(&id);
            return Err(HttpError::SessionEnded);
        }
        Ok(response)
    }

    /// Polls for the rest of a request's stream, for as long as the client waits for its answer.
    fn resume(&mut self) -> Result<(), HttpError> {
        self.state.is_accepted = true;
        let mut failures = 0;
        while !self.state.unanswered.is_empty() {
            let has_id = self.state.resumption.last_id.is_some();
            if !has_id || failures == MAX_RESUME_FAILURES || !self.pause(failures) {
                return Err(HttpError::NoAnswer);
            }
            let streams = self.state.streams;
            match self.get() {
                Err(error) if !error.is_transient() && !self.state.unanswered.is_empty() => {
                    let is_status = matches!(error, HttpError::Status(_));
                    return Err(if is_status { HttpError::NoAnswer } else { error });
                }
                _ => failures = if self.state.streams == streams { failures + 1 } else { 0 },
            }
        }
        Ok(())
    }

    /// Waits as long as the server asked, and longer after failures. Returns `false` if stopped.
    pub fn pause(&self, failures: u32) -> bool {
        self.task.wait_for(Stage::Finished, delay(self.state.resumption.delay, failures))
    }

    /// Opens a stream, after the last event if there was one, and reads it to its end.
    pub fn get(&mut self) -> Result<(), HttpError> {
        let mut headers = self.remote.session.lock().headers(&mut self.state.session)?;
        headers.insert(header::ACCEPT, HeaderValue::from_static(EVENTS));
        let last_id = self.state.resumption.last_id.as_deref();
        if let Some(Ok(id)) = last_id.map(HeaderValue::from_bytes) {
            headers.insert("last-event-id", id);
        }
        let response = self.send(Method::GET, headers, ())?;
        if !has_events(&response) || !response.status().is_success() {
            return Err(HttpError::Status(response.status()));
        }
        self.state.streams += 1;
        self.state.is_accepted = true;
        self.read_events(response)
    }

    fn read_events(&mut self, response: Response<Body>) -> Result<(), HttpError> {
        let limits = &self.remote.relay.options().limits;
        // On the server's own stream there is no request to fail, so an oversized event is skipped.
        let discard_limit = if self.message.is_some() { 0 } else { limits.max_discard_bytes };
        let limits = (limits.max_message_bytes, discard_limit);
        let mut events = EventParser::new(self.state.resumption.clone());
        let read = body::read_events(response.into_body(), &mut events, limits, |frame| {
            let is_answer = self.is_answer(&frame.envelope);
            match self.on_message(frame) {
                // Any other event that is no message is as harmless as a stray line.
                Err(error) if !is_answer => {
                    self.remote.relay.filter.logger.warn(|| error.log_text())
                }
                result => result?,
            }
            // Whoever wants a held answer cannot wait for the server to close the stream.
            if self.state.held_answer.is_some() { Err(HttpError::NoAnswer) } else { Ok(()) }
        });
        self.state.resumption = events.resumption;
        read
    }

    fn on_message(&mut self, mut frame: Frame) -> Result<(), HttpError> {
        let body = match &frame.wire {
            Ok(wire) => wire.body(),
            Err(Refusal::TooLarge { .. }) => {
                // The relay answers an oversized request as the client would, so by the client's id for it.
                if let (Some(prefix), Some(id)) = (self.id_prefix(), frame.envelope.request_id()) {
                    frame.envelope.id = Some(prefix.prefixed(&json!(id).to_string()));
                }
                self.remote.forward(&frame);
                return Ok(());
            }
            Err(refusal) => return Err(HttpError::Invalid(*refusal)),
        };
        // The relay would copy what is no message to standard error, and it may repeat a header's value.
        let envelopes = match inspect::check(body, &frame.envelope) {
            Ok(()) => vec![frame.envelope.clone()],
            Err(_) if inspect::batch(body).is_some() => inspect::envelopes(body),
            Err(refusal) => return Err(HttpError::Invalid(refusal)),
        };
        let Envelope { id, has_result_or_error, .. } = &frame.envelope;
        let lacks_id =
            (id.is_none() || !self.state.is_accepted) && !self.is_answer(&frame.envelope);
        if let Some(id) = self.state.unanswered.first().filter(|_| *has_result_or_error && lacks_id)
        {
            let error = error_with_id(body, id).ok_or(HttpError::Invalid(Refusal::NotRpc))?;
            return self.on_message(frame_of(self.remote.relay.options(), Side::Server, &error));
        }
        // The body of an HTTP error is often a gateway's, and only looks like a message.
        if !self.state.is_accepted {
            inspect::validate(Protocol::Mcp, body).map_err(HttpError::Invalid)?;
        }
        let is_answer = envelopes.iter().any(|envelope| self.is_answer(envelope));
        for id in envelopes.iter().filter_map(Envelope::answered_id) {
            self.state.unanswered.retain(|other| *other != *id.canonical());
        }
        let is_held = is_answer && (self.own_timeout.is_some() || self.is_header_mismatch(body));
        let prefix = self.id_prefix().filter(|_| envelopes.iter().any(|it| it.has_method));
        let changed = is_answer.then(|| self.on_answer(body)).flatten();
        if let Some(changed) =
            changed.or_else(|| prefix.map(|prefix| prefix.add(Protocol::Mcp, body)))
        {
            frame.wire = Ok(WireMessage::new(Protocol::Mcp, &changed));
        }
        if is_held {
            self.state.held_answer = Some(frame);
        } else if !self.task.is_stopped() {
            if is_answer && self.state.unanswered.is_empty() {
                self.task.advance(Stage::Answered);
            }
            self.remote.forward(&frame);
        }
        Ok(())
    }

    fn is_answer(&self, envelope: &Envelope) -> bool {
        envelope.answered_id().is_some_and(|id| self.state.unanswered.contains(&id.canonical()))
    }

    /// Records what later requests need from an answer, and gives another if it cannot pass as it is.
    fn on_answer(&self, answer: &[u8]) -> Option<Vec<u8>> {
        let Remote { relay, session, tools, .. } = self.remote;
        let message = self.message?;
        if message.is(INITIALIZE) {
            session.lock().on_answer(answer, self.own_timeout.is_some());
        }
        let is_list = message.is(TOOLS_LIST) && message.version.is_some();
        is_list.then(|| tools.learn(answer, &relay.filter.logger)).flatten()
    }

    fn is_header_mismatch(&self, answer: &[u8]) -> bool {
        self.message.is_some_and(|it| it.is(TOOLS_CALL) && it.version.is_some())
            && answer.len() < MAX_ERROR_BYTES
            && inspect::get(answer, &["error", "code"]) == Some(HEADER_MISMATCH)
    }
}

/// A server that refuses a request before reading it cannot give its id. This puts the id in its error.
fn error_with_id(body: &[u8], id: &Id) -> Option<Vec<u8>> {
    let error = inspect::decode(body).ok()?.error?;
    let answer = format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, json!(id)).into_bytes();
    inspect::validate(Protocol::Mcp, &answer).is_ok().then_some(answer)
}

fn delay(asked: Option<Duration>, failures: u32) -> Duration {
    let [least, usual, most] = DELAYS;
    let asked = asked.unwrap_or(usual).max(least);
    asked.saturating_mul(1 << failures.min(10)).min(most).max(asked)
}

fn has_events(response: &Response<Body>) -> bool {
    response.body().mime_type().is_some_and(|mime| mime.trim().eq_ignore_ascii_case(EVENTS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_wait_that_add_is_capped() {
        for (asked, failures, waited) in
            [(2, 1, 4), (2, 99, 60), (90, 0, 90), (u64::MAX, 9, u64::MAX)]
        {
            assert_eq!(delay(Some(Duration::from_secs(asked)), failures).as_secs(), waited);
        }
    }
}
