//! One message's way to the server, and the requests that take up a stream from it.

mod reply;

use std::sync::Arc;
use std::time::Duration;

use ureq::Body;
use ureq::http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};

use super::Bridge;
use super::alias::Alias;
use super::call::{Call, Stage};
use super::failure::Failure;
use super::mirror::Message;
use super::session::{INITIALIZE, INITIALIZED, SESSION_ID};
use super::sse::Resumption;
use crate::rpc::Id;

const EVENTS: &str = "text/event-stream";

/// The tries in a row at resuming a request's stream that may fail. An empty stream is no failure.
const MAX_RESUMPTIONS: u32 = 3;
/// The wait before a stream is taken up: the least, the usual, and the most that failures make it.
const DELAYS: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_secs(1), Duration::from_secs(60)];

pub struct Exchange<'a> {
    bridge: &'a Arc<Bridge>,
    call: &'a Call,
    message: Option<&'a Message>,
    awaited: Vec<Id>,
    /// The number of the session that it belongs to, once it has joined one.
    session: Option<u64>,
    time_limit: Option<Duration>,
    /// For a request of the bridge's own, the answer, which is not the client's to see.
    own_answer: Option<Vec<u8>>,
    /// Whether the reply has the status of an error.
    is_refused: bool,
    /// Whether the message is being sent for the second and last time.
    is_retry: bool,
    /// Whether the server has accepted the message, and so may have run it.
    is_accepted: bool,
    /// How many streams the server has opened in answer to a GET.
    streams: u64,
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
            session: None,
            time_limit: None,
            own_answer: None,
            is_refused: false,
            is_retry: false,
            is_accepted: false,
            streams: 0,
            resumption,
        }
    }

    /// Sends a message of the client's, and sees that every request in it is answered.
    ///
    /// A request is sent a second time only if the server has said that it did not run the first.
    pub fn relay(mut self, message: &'a Message) {
        let mut sent = self.post_in_session(message);
        let has_not_run = matches!(sent, Err(Failure::SessionEnded | Failure::HeaderMismatch))
            && !self.is_accepted
            && !message.ids.is_empty();
        if has_not_run && !self.call.is_stopped() {
            self = Exchange { is_retry: true, ..Exchange::new(self.bridge, self.call) };
            sent = self.post_in_session(message);
        }
        let Some(failure) = sent.err().filter(|_| !self.call.is_stopped()) else { return };
        let link = &self.bridge.link;
        link.relay.notes.warn(|| failure.note());
        link.fail(&self.awaited, message.is_batch(), &(&failure).into());
    }

    /// Posts a message, after starting a new session if it needs one.
    fn post_in_session(&mut self, message: &'a Message) -> Result<(), Failure> {
        self.awaited.clone_from(&message.ids);
        if message.version.is_none() && !message.ids.is_empty() && !message.is(INITIALIZE) {
            self.bridge.renew_session(self.call)?;
        }
        self.post(message)
    }

    /// Makes a request of the bridge's own, and gives the answer if that comes in `time`.
    pub fn ask(mut self, message: &'a Message, time: Duration) -> Result<Vec<u8>, Failure> {
        (self.own_answer, self.time_limit) = (Some(Vec::new()), Some(time));
        self.post(message).map(|()| self.own_answer.unwrap_or_default())
    }

    pub fn post(&mut self, message: &'a Message) -> Result<(), Failure> {
        let Bridge { session, tools, .. } = &**self.bridge;
        (self.message, self.awaited) = (Some(message), message.ids.clone());
        let mut headers = message.headers(tools);
        if message.version.is_none() && !message.is(INITIALIZE) {
            headers.extend(session.headers(&mut self.session)?);
        }
        let alias = self.alias().filter(|_| message.method.is_none());
        let restored = alias.map(|alias| alias.undo(&message.body)).transpose()?;
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        let response =
            self.send(Method::POST, headers, restored.as_deref().unwrap_or(&message.body))?;
        let status = response.status();
        self.is_refused = !status.is_success();
        self.is_accepted = !self.is_refused;
        if message.is(INITIALIZE) && !self.is_refused {
            self.session =
                Some(session.begin(message, response.headers().get(SESSION_ID).cloned()));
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
                self.is_accepted = true;
                self.resume()
            }
            Ok(()) | Err(Failure::Invalid(_)) if self.is_refused => Err(Failure::Status(status)),
            read => read.and(Err(Failure::NoAnswer)),
        }
    }

    fn alias(&self) -> Option<Alias> {
        self.session.and_then(Alias::of)
    }

    fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: impl ureq::AsSendBody + Copy,
    ) -> Result<Response<Body>, Failure> {
        let Bridge { link, endpoint, session, .. } = &**self.bridge;
        // Some servers answer 404 to any GET, so it ends a session only once a stream has worked.
        let is_route_known = self.message.is_some() || self.streams > 0;
        let session_id = headers.get(SESSION_ID).cloned().filter(|_| is_route_known);
        // A request takes as long as its client will wait, but nobody would cancel a notification.
        let limit = link.options().guard.connect_timeout;
        let is_notice = self.message.is_some_and(|message| message.ids.is_empty());
        let in_all = self.time_limit.or(is_notice.then_some(limit));
        let response = endpoint.send(&self.call.agent, (method, headers, body), (limit, in_all))?;
        self.call.advance(Stage::Received);
        if let Some(id) = session_id.filter(|_| response.status() == StatusCode::NOT_FOUND) {
            session.expire(&id);
            return Err(Failure::SessionEnded);
        }
        Ok(response)
    }

    /// Polls for the rest of a request's stream, for as long as the client waits for its answer.
    fn resume(&mut self) -> Result<(), Failure> {
        let mut failures = 0;
        while !self.awaited.is_empty() {
            let can_resume = self.resumption.last_id.is_some() && failures < MAX_RESUMPTIONS;
            if !can_resume || !self.pause(failures) {
                return Err(Failure::NoAnswer);
            }
            let streams = self.streams;
            match self.get() {
                Err(failure) if !failure.is_transient() && !self.awaited.is_empty() => {
                    let is_status = matches!(failure, Failure::Status(_));
                    return Err(if is_status { Failure::NoAnswer } else { failure });
                }
                _ => failures = if self.streams == streams { failures + 1 } else { 0 },
            }
        }
        Ok(())
    }

    /// Reads the server's own stream, and opens it again whenever it ends.
    pub fn listen(mut self) {
        let mut failures = 0;
        loop {
            failures = match self.get() {
                Ok(()) => 0,
                Err(Failure::SessionEnded) => return self.renew_session(0),
                Err(Failure::Status(StatusCode::NOT_FOUND)) if self.ping_finds_no_session() => {
                    // Without a pause, a server that ends every session at once would be flooded.
                    return self.renew_session(1);
                }
                Err(failure @ (Failure::Status(_) | Failure::Redirect))
                    if !failure.is_transient() =>
                {
                    return;
                }
                Err(_) => failures + 1,
            };
            if !self.pause(failures) {
                return;
            }
        }
    }

    /// Tells a session that has ended from a server that has no route for GET.
    fn ping_finds_no_session(&self) -> bool {
        let ping = Message::own(Some("plimsoll-ping"), "ping", None::<()>);
        let time = self.bridge.link.options().guard.connect_timeout;
        self.bridge.session.has_id()
            && Exchange::new(self.bridge, self.call).ask(&ping, time) == Err(Failure::SessionEnded)
    }

    /// Starts a new session, which has a listener of its own, so that a client that only listens goes
    /// on hearing from the server. The first try is at once if `tries` is zero.
    fn renew_session(&self, mut tries: u32) {
        while (tries == 0 || self.pause(tries - 1))
            && self.bridge.renew_session(self.call).is_err_and(|it| it != Failure::OtherVersion)
        {
            tries = tries.saturating_add(1);
        }
    }

    /// Waits as long as the server asked, and longer after failures. Returns `false` if stopped.
    fn pause(&self, failures: u32) -> bool {
        self.call.wait_for(Stage::Finished, delay(self.resumption.delay, failures))
    }

    fn get(&mut self) -> Result<(), Failure> {
        let mut headers = self.bridge.session.headers(&mut self.session)?;
        headers.insert(header::ACCEPT, HeaderValue::from_static(EVENTS));
        if let Some(Ok(id)) = self.resumption.last_id.as_deref().map(HeaderValue::from_bytes) {
            headers.insert("last-event-id", id);
        }
        match self.send(Method::GET, headers, ())? {
            response if has_events(&response) && response.status().is_success() => {
                self.streams += 1;
                self.read_events(response)
            }
            response => Err(Failure::Status(response.status())),
        }
    }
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
    fn only_the_wait_that_failures_add_is_capped() {
        for (asked, failures, waited) in
            [(2, 1, 4), (2, 99, 60), (90, 0, 90), (u64::MAX, 9, u64::MAX)]
        {
            assert_eq!(delay(Some(Duration::from_secs(asked)), failures).as_secs(), waited);
        }
    }
}
