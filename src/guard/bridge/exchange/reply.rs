//! Reading a reply within the message limit, and what is made of each message in it.

use std::io::Read;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use ureq::Body;
use ureq::http::Response;

use super::Exchange;
use crate::guard::bridge::Bridge;
use crate::guard::bridge::call::Stage;
use crate::guard::bridge::failure::Failure;
use crate::guard::bridge::mirror::{Members, Message, TOOLS_CALL};
use crate::guard::bridge::session::INITIALIZE;
use crate::guard::bridge::sse::{EventParser, Step};
use crate::guard::framer::{Frame, Framer, Wire, flatten};
use crate::guard::{Protocol, Side, shape};
use crate::limits::Size;
use crate::rpc::{Envelope, Gate, Gathered, Id, LineFramer, Refusal};

const TOOLS_LIST: &str = "tools/list";
const HEADER_MISMATCH: i64 = -32020;
const READ_BYTES: usize = 64 * 1024;
const MAX_TOOL_PAGES: usize = 100;

impl Exchange<'_> {
    fn lines(&self) -> (LineFramer, Failure) {
        let limit = self.bridge.link.options().limits.max_message_bytes;
        (LineFramer::new(limit, Gate::unlimited()), Failure::TooLarge(Size::of(limit)))
    }

    pub(super) fn read_json(&mut self, response: Response<Body>) -> Result<(), Failure> {
        let (mut lines, too_large) = self.lines();
        read(response, |bytes| {
            flatten(bytes);
            lines.feed(&mut &*bytes);
            if lines.is_over_limit() { Err(too_large.clone()) } else { Ok(()) }
        })?;
        lines.finish().map_or(Ok(()), |line| self.take(line.into()))
    }

    pub(super) fn read_events(&mut self, response: Response<Body>) -> Result<(), Failure> {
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
                            .finish()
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
    fn take_event(&mut self, data: Gathered) -> Result<(), Failure> {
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
                // The relay answers such a request in the client's place.
                if let (Some(alias), Some(id)) = (self.alias(), frame.envelope.request_id()) {
                    frame.envelope.id = Some(alias.name(&json!(id).to_string()));
                }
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
        let Envelope { id, has_outcome, .. } = &frame.envelope;
        let is_unnamed = *has_outcome && (id.is_none() || self.is_refused);
        if let Some(id) =
            self.awaited.first().filter(|_| is_unnamed && !self.awaits(&frame.envelope))
        {
            let named = name_error(body, id).ok_or(Failure::Invalid(Refusal::NotRpc))?;
            return self.take(Framer::whole(link.options(), Side::Server, &named));
        }
        // An error's body is often a gateway's, and only looks like a message.
        if self.is_refused {
            shape::check_strictly(Protocol::Mcp, body).map_err(Failure::Invalid)?;
        }
        if self.awaits(&frame.envelope) && self.relists_tools(body) {
            return Err(Failure::HeaderMismatch);
        }
        let count = self.awaited.len();
        let answers = |id: &Id| {
            envelopes.iter().filter_map(Envelope::answered_id).any(|it| *it.canonical() == *id)
        };
        self.awaited.retain(|id| !answers(id));
        let is_answer = self.awaited.len() < count;
        let alias = self.alias().filter(|_| envelopes.iter().any(|it| it.is_call));
        let changed = is_answer.then(|| self.learn(body)).flatten();
        if let Some(changed) = changed.or_else(|| alias.map(|alias| alias.apply(body))) {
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
        envelope.answered_id().is_some_and(|id| self.awaited.contains(&id.canonical()))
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
            (INITIALIZE, _) => session.agree(answer, self.own_answer.is_some()),
            (TOOLS_LIST, Some(_)) => return tools.learn(answer, &link.relay.notes),
            _ => {}
        }
        None
    }

    /// Fetches the tools again if `answer` says that a call's headers were wrong.
    ///
    /// Returns whether the call is to be repeated. Only an HTTP error proves that it did not run.
    fn relists_tools(&self, answer: &[u8]) -> bool {
        let call = self.message.filter(|it| it.is(TOOLS_CALL) && it.version.is_some());
        !self.is_retry
            && call.is_some_and(|it| {
                error_code(answer) == Some(HEADER_MISMATCH) && self.list_tools(it)
            })
            && self.is_refused
    }

    /// Fetches the tools' definitions, which a stdio client has no reason to. Returns whether it could.
    fn list_tools(&self, refused: &Message) -> bool {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            next_cursor: Option<String>,
        }
        #[derive(Serialize)]
        struct Params {
            _meta: Members,
            #[serde(skip_serializing_if = "Option::is_none")]
            cursor: Option<String>,
        }
        let mut params = Params { _meta: refused.meta().unwrap_or_default(), cursor: None };
        // The client would take the listing's progress for its call's.
        params._meta.remove("progressToken");
        let (start, time) = (Instant::now(), self.bridge.link.options().guard.connect_timeout);
        for _ in 0..MAX_TOOL_PAGES {
            let Some(left) = time.checked_sub(start.elapsed()) else { return false };
            let list = Message::own(Some("plimsoll-tools"), TOOLS_LIST, Some(&params));
            let answer = Exchange::new(self.bridge, self.call).ask(&list, left).unwrap_or_default();
            let Some(Page { next_cursor }) = shape::result(&answer) else { return false };
            params.cursor = next_cursor;
            if params.cursor.is_none() {
                break;
            }
        }
        true
    }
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
    let named = format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, json!(id)).into_bytes();
    shape::check_strictly(Protocol::Mcp, &named).is_ok().then_some(named)
}

fn error_code(answer: &[u8]) -> Option<i64> {
    #[derive(Deserialize)]
    struct Coded {
        code: i64,
    }
    let short = Some(answer).filter(|answer| answer.len() < READ_BYTES)?;
    serde_json::from_slice::<Failed<Coded>>(short).ok().map(|failed| failed.error.code)
}
