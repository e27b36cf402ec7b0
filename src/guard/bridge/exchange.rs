//! One message's way to the server, and the way back of all that the server says to it.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use ureq::Body;
use ureq::http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};

use super::Bridge;
use super::call::{Call, Stage};
use super::failure::Failure;
use super::mirror::{Message, TOOLS_CALL};
use super::session::{INITIALIZE, INITIALIZED, SESSION_ID};
use super::sse::{EventParser, Resumption, Step};
use crate::guard::framer::{Frame, Framer, Wire, flatten};
use crate::guard::{Protocol, Side, shape};
use crate::limits::Size;
use crate::rpc::{Envelope, Gate, Id, Line, LineFramer, Outgoing, Refusal};

const EVENTS: &str = "text/event-stream";
const TOOLS_LIST: &str = "tools/list";
const HEADER_MISMATCH: i64 = -32020;
const READ_BYTES: usize = 64 * 1024;
const MAX_TOOL_PAGES: usize = 100;

/// The tries in a row at taking up a request's stream that may bring nothing new.
const MAX_RESUMPTIONS: u32 = 3;
/// The wait before a stream is taken up: the least, the usual, and the most.
const DELAYS: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_secs(1), Duration::from_secs(60)];

pub struct Exchange<'a> {
    bridge: &'a Arc<Bridge>,
    call: &'a Call,
    message: Option<&'a Message>,
    awaited: Vec<Id>,
    /// For a request of the bridge's own, the answer, which is not the client's to see.
    own_answer: Option<Vec<u8>>,
    /// Whether the reply has the status of an error.
    is_refused: bool,
    resumption: Resumption,
}

impl<'a> Exchange<'a> {
    pub fn new(bridge: &'a Arc<Bridge>, call: &'a Call) -> Self {
        let (awaited, resumption) = Default::default();
        Exchange {
            bridge,
            call,
            message: None,
            awaited,
            own_answer: None,
            is_refused: false,
            resumption,
        }
    }

    /// Sends a message of the client's, once, and sees that every request in it is answered.
    pub fn relay(mut self, message: &'a Message) {
        let needs_session =
            message.version.is_none() && !message.ids.is_empty() && !message.is(INITIALIZE);
        self.awaited.clone_from(&message.ids);
        let renewed = if needs_session { self.bridge.renew_session(self.call) } else { Ok(()) };
        let failure = renewed.and_then(|()| self.post(message)).err();
        let Some(failure) = failure.filter(|_| !self.call.is_stopped()) else { return };
        let link = &self.bridge.link;
        link.relay.notes.warn(|| failure.note());
        for id in self.awaited.iter().filter(|id| link.relay.forget(id)) {
            link.client.post(Outgoing::error(Some(id), &(&failure).into()));
        }
    }

    /// Makes a request of the bridge's own, and gives the answer.
    pub fn ask(mut self, message: &'a Message) -> Result<Vec<u8>, Failure> {
        self.own_answer = Some(Vec::new());
        self.post(message).map(|()| self.own_answer.unwrap_or_default())
    }

    pub fn post(&mut self, message: &'a Message) -> Result<(), Failure> {
        let Bridge { session, tools, .. } = &**self.bridge;
        (self.message, self.awaited) = (Some(message), message.ids.clone());
        let mut headers = message.headers(tools);
        if message.version.is_none() && !message.is(INITIALIZE) {
            headers.extend(session.headers());
        }
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        let response = self.send(Method::POST, headers, &message.body[..])?;
        let status = response.status();
        self.is_refused = !status.is_success();
        if message.is(INITIALIZE) && !self.is_refused {
            session.begin(message, response.headers().get(SESSION_ID).cloned());
        }
        if message.ids.is_empty() {
            if self.is_refused {
                return Err(Failure::Status(status));
            }
            if message.is(INITIALIZED) {
                self.bridge.listen();
            }
            return Ok(());
        }
        let read = if has_events(&response) {
            self.read_events(response)
        } else {
            self.read_json(response)
        };
        match read {
            _ if self.awaited.is_empty() => Ok(()),
            Ok(()) | Err(Failure::Connection(_))
                if message.version.is_none() && self.resumption.last_id.is_some() =>
            {
                self.resume()
            }
            Ok(()) | Err(Failure::Invalid(_)) if self.is_refused => Err(Failure::Status(status)),
            read => read.and(Err(Failure::NoAnswer)),
        }
    }

    fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: impl ureq::AsSendBody + Copy,
    ) -> Result<Response<Body>, Failure> {
        let Bridge { link, endpoint, session, .. } = &**self.bridge;
        let session_id = headers.get(SESSION_ID).cloned().filter(|_| self.message.is_some());
        // A request takes as long as its client will wait, but nobody would cancel a notification.
        let limit = link.options().guard.connect_timeout;
        let in_all = self.message.is_some_and(|message| message.ids.is_empty()).then_some(limit);
        let response = endpoint.send(&self.call.agent, (method, headers, body), (limit, in_all))?;
        self.call.advance(Stage::Received);
        if let Some(id) = session_id.filter(|_| response.status() == StatusCode::NOT_FOUND) {
            session.expire(&id);
            return Err(Failure::SessionEnded);
        }
        Ok(response)
    }

    /// Asks for the rest of a request's stream. That does not repeat the request.
    fn resume(&mut self) -> Result<(), Failure> {
        let mut tries = 0;
        while !self.awaited.is_empty() {
            let before = self.resumption.last_id.clone();
            if before.is_none() || tries == MAX_RESUMPTIONS || !self.pause(0) {
                return Err(Failure::NoAnswer);
            }
            match self.get() {
                Ok(()) | Err(Failure::Unreachable(_) | Failure::Connection(_)) => {}
                Err(_) if self.awaited.is_empty() => {}
                Err(Failure::Status(_)) => return Err(Failure::NoAnswer),
                Err(failure) => return Err(failure),
            }
            tries = if self.resumption.last_id == before { tries + 1 } else { 0 };
        }
        Ok(())
    }

    /// Reads the server's own stream, and takes it up again whenever it ends.
    pub fn listen(mut self) {
        let mut failures = 0;
        loop {
            failures = match self.get() {
                Ok(()) => 0,
                Err(Failure::Status(status))
                    if !status.is_server_error() && ![409, 429].contains(&status.as_u16()) =>
                {
                    return;
                }
                Err(Failure::Redirect) => return,
                Err(_) => failures + 1,
            };
            if !self.pause(failures) {
                return;
            }
        }
    }

    /// Waits as long as the server asked, and longer after failures. Returns `false` if stopped.
    fn pause(&self, failures: u32) -> bool {
        let [least, usual, most] = DELAYS;
        let delay =
            self.resumption.delay.unwrap_or(usual).clamp(least, most) * (1 << failures.min(10));
        self.call.wait_for(Stage::Finished, delay.min(most))
    }

    fn get(&mut self) -> Result<(), Failure> {
        let mut headers = self.bridge.session.headers();
        headers.insert(header::ACCEPT, HeaderValue::from_static(EVENTS));
        if let Some(Ok(id)) = self.resumption.last_id.as_deref().map(HeaderValue::from_bytes) {
            headers.insert("last-event-id", id);
        }
        match self.send(Method::GET, headers, ())? {
            response if has_events(&response) && response.status().is_success() => {
                self.read_events(response)
            }
            response => Err(Failure::Status(response.status())),
        }
    }

    fn lines(&self) -> (LineFramer, Failure) {
        let limit = self.bridge.link.options().limits.max_message_bytes;
        (LineFramer::new(limit, Gate::unlimited()), Failure::TooLarge(Size::of(limit)))
    }

    fn read_json(&mut self, response: Response<Body>) -> Result<(), Failure> {
        let (mut lines, too_large) = self.lines();
        read(response, |bytes| {
            flatten(bytes);
            lines.feed(&mut &*bytes);
            if lines.is_over_limit() { Err(too_large.clone()) } else { Ok(()) }
        })?;
        lines.finish_bytes().map_or(Ok(()), |line| self.take(line.into()))
    }

    fn read_events(&mut self, response: Response<Body>) -> Result<(), Failure> {
        let ((mut lines, too_large), limits) = (self.lines(), &self.bridge.link.options().limits);
        // On the server's own stream no request is there to fail, so an oversized event is skipped.
        let skipped = if self.message.is_some() { 0 } else { limits.max_discard_bytes };
        let most = skipped.max(limits.max_message_bytes as u64);
        let mut events = EventParser::new(self.resumption.clone());
        let read = read(response, |bytes| {
            let mut bytes = &*bytes;
            while !bytes.is_empty() {
                match events.feed(&mut bytes) {
                    Some(Step::Data(mut data)) => drop(lines.feed(&mut data)),
                    Some(Step::End { is_message }) => {
                        lines
                            .finish_bytes()
                            .filter(|_| is_message)
                            .map_or(Ok(()), |line| self.take_event(line))?;
                    }
                    None => {}
                }
                if lines.size().max(events.other_bytes as u64) > most {
                    return Err(too_large.clone());
                }
            }
            Ok(())
        });
        self.resumption = events.resumption;
        read
    }

    /// Deals with an event's data. It fails if the stream is of no more use.
    fn take_event(&mut self, data: Line<Vec<u8>>) -> Result<(), Failure> {
        let is_answer = self.awaits(&data.envelope);
        match self.take(data.into()) {
            // Any other event that is no message is as harmless as a stray line.
            Err(failure) if !is_answer => self.bridge.link.relay.notes.warn(|| failure.note()),
            taken => taken?,
        }
        let is_done = self.own_answer.is_some() && self.awaited.is_empty();
        if is_done { Err(Failure::NoAnswer) } else { Ok(()) }
    }

    /// Deals with one message of the server's.
    fn take(&mut self, mut frame: Frame) -> Result<(), Failure> {
        let link = &self.bridge.link;
        let body = match &frame.wire {
            Ok(wire) => wire.body(),
            Err(Refusal::TooLarge { .. }) => {
                self.pass_on(&frame);
                return Ok(());
            }
            Err(refusal) => return Err(Failure::Invalid(*refusal)),
        };
        // The relay would copy what is no message to standard error, and it may repeat a header's value.
        let envelopes = match shape::check(body, &frame.envelope) {
            Ok(()) => vec![frame.envelope.clone()],
            Err(_) if shape::batch(body).is_some() => shape::envelopes(body),
            Err(refusal) => return Err(Failure::Invalid(refusal)),
        };
        let is_unnamed = frame.envelope.id.is_none() || self.is_refused;
        if let Some(id) =
            self.awaited.first().filter(|_| is_unnamed && !self.awaits(&frame.envelope))
            && let Some(named) = name_error(body, id)
        {
            return self.take(Framer::whole(link.options(), Side::Server, &named));
        }
        let count = self.awaited.len();
        let answers =
            |id: &Id| envelopes.iter().any(|it| it.method.is_none() && it.id.as_ref() == Some(id));
        self.awaited.retain(|id| !answers(id));
        let is_answer = self.awaited.len() < count;
        if let Some(changed) = is_answer.then(|| self.learn(body)).flatten() {
            frame.wire = Ok(Wire::new(Protocol::Mcp, &changed));
        }
        match (&mut self.own_answer, &frame.wire) {
            (Some(own), Ok(wire)) if is_answer => *own = wire.body().into(),
            _ if self.call.is_stopped() => {}
            _ => {
                if is_answer && self.awaited.is_empty() {
                    self.call.advance(Stage::Answered);
                }
                self.pass_on(&frame);
            }
        }
        Ok(())
    }

    fn awaits(&self, envelope: &Envelope) -> bool {
        envelope.method.is_none()
            && envelope.id.as_ref().is_some_and(|id| self.awaited.contains(id))
    }

    fn pass_on(&self, frame: &Frame) {
        // Only a strict link can fail here, and a bridge is never strict.
        let _ = self.bridge.link.carry(Side::Server, frame);
        self.bridge.link.flush(Side::Server);
    }

    /// Learns what later requests need from an answer, and gives another if it cannot pass as it is.
    fn learn(&self, answer: &[u8]) -> Option<Vec<u8>> {
        let (Bridge { link, session, tools, .. }, message) = (&**self.bridge, self.message?);
        match (message.method.as_deref()?, &message.version) {
            (INITIALIZE, _) => session.agree(answer),
            (TOOLS_LIST, Some(_)) => return tools.learn(answer, &link.relay.notes),
            (TOOLS_CALL, Some(_)) if error_code(answer) == Some(HEADER_MISMATCH) => {
                self.list_tools(message)
            }
            _ => {}
        }
        None
    }

    /// Fetches the tools' definitions, which a stdio client has no reason to, so that its next try works.
    fn list_tools(&self, refused: &Message) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            next_cursor: String,
        }
        let mut params = json!({ "_meta": refused.meta() });
        for _ in 0..MAX_TOOL_PAGES {
            let list = Message::own(Some("plimsoll-tools"), TOOLS_LIST, Some(&params));
            let answer = Exchange::new(self.bridge, self.call).ask(&list).unwrap_or_default();
            let Some(Page { next_cursor }) = shape::result(&answer) else { return };
            params["cursor"] = next_cursor.into();
        }
    }
}

fn has_events(response: &Response<Body>) -> bool {
    response.body().mime_type().is_some_and(|mime| mime.trim().eq_ignore_ascii_case(EVENTS))
}

/// Gives `take` a body piece by piece, decompressed.
fn read(
    response: Response<Body>,
    mut take: impl FnMut(&mut [u8]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; READ_BYTES]);
    loop {
        match body.read(&mut buffer)? {
            0 => return Ok(()),
            len => take(&mut buffer[..len])?,
        }
    }
}

#[derive(Deserialize)]
struct Failed<T> {
    error: T,
}

/// A server that refuses a request before reading it cannot give its id. This puts that in the error.
fn name_error(body: &[u8], id: &Id) -> Option<Vec<u8>> {
    let Failed::<&RawValue> { error } = serde_json::from_slice(body).ok()?;
    Some(format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, json!(id)).into_bytes())
}

fn error_code(answer: &[u8]) -> Option<i64> {
    #[derive(Deserialize)]
    struct Coded {
        code: i64,
    }
    let short = Some(answer).filter(|answer| answer.len() < READ_BYTES)?;
    serde_json::from_slice::<Failed<Coded>>(short).ok().map(|failed| failed.error.code)
}
