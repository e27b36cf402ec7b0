//! What the protocol's versions with `initialize` keep between requests: the session, and the stream
//! on which the server speaks first.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method};

use super::Bridge;
use super::call::{Call, Stage};
use super::exchange::Exchange;
use super::failure::Failure;
use super::mirror::{Message, VERSION};
use crate::guard::shape;
use crate::limits::lock;

pub const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";

/// How long a message waits for one that should reach the server first, on another connection.
pub const HEAD_START: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Session {
    state: Mutex<State>,
    /// Held while a session is renewed, so that the requests that wait for it share one.
    renewal: Mutex<()>,
}

#[derive(Default)]
struct State {
    id: Option<HeaderValue>,
    version: Option<HeaderValue>,
    /// The parameters of the client's `initialize`, to start another session with.
    introduction: Option<Box<RawValue>>,
    has_ended: bool,
    listener: Option<Arc<Call>>,
}

impl Session {
    /// What names the session. Nothing is sent between its end and the start of the next.
    pub fn headers(&self) -> Result<HeaderMap, Failure> {
        let state = lock(&self.state);
        if state.has_ended && state.id.is_none() {
            return Err(Failure::SessionEnded);
        }
        let both = [(SESSION_ID, &state.id), (VERSION, &state.version)];
        Ok(both.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect())
    }

    /// Records the server's first word on `initialize`. It may ask things of the client before it answers.
    pub fn begin(&self, initialize: &Message, id: Option<HeaderValue>) {
        let mut state = lock(&self.state);
        (state.id, state.version, state.introduction) = (id, None, shape::params(&initialize.body));
    }

    /// Records the answer to `initialize`.
    pub fn agree(&self, answer: &[u8]) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Agreed {
            protocol_version: String,
        }
        if let Some(Agreed { protocol_version }) = shape::result(answer) {
            let mut state = lock(&self.state);
            (state.version, state.has_ended) = (protocol_version.try_into().ok(), false);
        }
    }

    /// Records that the server no longer knows the session `id`.
    pub fn expire(&self, id: &HeaderValue) {
        let mut state = lock(&self.state);
        state.has_ended |= state.id.take_if(|held| held == id).is_some();
    }

    fn replace_listener(&self, listener: Option<Arc<Call>>) {
        if let Some(old) = std::mem::replace(&mut lock(&self.state).listener, listener) {
            old.stop();
        }
    }
}

impl Bridge {
    /// Starts a new session if the server has ended the last. A stdio client knows of none, so it never would.
    pub(super) fn renew_session(self: &Arc<Self>, call: &Call) -> Result<(), Failure> {
        let _turn = lock(&self.session.renewal);
        let state = lock(&self.session.state);
        let Some(introduction) = state.has_ended.then(|| state.introduction.clone()) else {
            return Ok(());
        };
        drop(state);
        let initialize = Message::own(Some("plimsoll-initialize"), INITIALIZE, introduction);
        let renewed = Exchange::new(self, call).ask(&initialize).and_then(|_| {
            if lock(&self.session.state).has_ended {
                return Err(Failure::NotRenewed);
            }
            Exchange::new(self, call).post(&Message::own(None, INITIALIZED, None::<()>))
        });
        // Half a handshake is no session, so the next request begins again.
        renewed.inspect_err(|_| {
            let mut state = lock(&self.session.state);
            (state.id, state.has_ended) = (None, true);
        })
    }

    /// Opens the stream for the server's own messages, and keeps it open for as long as it is offered.
    pub(super) fn listen(self: &Arc<Self>) {
        let call = Arc::new(Call::new(self.endpoint.agent(), None));
        self.session.replace_listener(Some(call.clone()));
        let (bridge, listener) = (self.clone(), call.clone());
        let _ = std::thread::Builder::new().name("listener".into()).spawn(move || {
            Exchange::new(&bridge, &listener).listen();
            listener.advance(Stage::Finished);
        });
        // What the server says while no stream is open is lost.
        call.wait_for(Stage::Received, HEAD_START);
    }

    pub(super) fn stop_listening(&self) {
        self.session.replace_listener(None);
    }

    /// Tells the server that it can forget the session.
    pub(super) fn end_session(&self) {
        let grace = self.link.options().guard.grace;
        if let Some(headers) = self.session.headers().ok().filter(|it| it.contains_key(SESSION_ID))
        {
            let request = (Method::DELETE, headers, ());
            let _ = self.endpoint.send(&self.endpoint.agent(), request, (grace, Some(grace)));
        }
    }
}
