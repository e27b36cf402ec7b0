//! What the protocol's versions with `initialize` keep between requests: the session, and the stream
//! on which the server speaks first.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::to_raw_value;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method};

use super::Bridge;
use super::call::{Call, Stage};
use super::exchange::Exchange;
use super::failure::Failure;
use super::mirror::{Members, Message, VERSION};
use crate::guard::shape;
use crate::guard::supervisor::TICK;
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
    /// How many sessions have begun, which is the number of this one.
    number: u64,
    id: Option<HeaderValue>,
    version: Option<HeaderValue>,
    /// The parameters of the client's `initialize`, to start another session with.
    introduction: Option<Members>,
    /// The version that the client was told, which every later session must have too.
    agreed: Option<String>,
    has_ended: bool,
    listener: Option<Arc<Call>>,
}

impl Session {
    /// What names the session. Nothing is sent between its end and the start of the next.
    ///
    /// The first call sets `number`, and later ones fail once that session has given way to another.
    pub fn headers(&self, number: &mut Option<u64>) -> Result<HeaderMap, Failure> {
        let state = lock(&self.state);
        let is_past = *number.get_or_insert(state.number) != state.number;
        if is_past || (state.has_ended && state.id.is_none()) {
            return Err(Failure::SessionEnded);
        }
        let both = [(SESSION_ID, &state.id), (VERSION, &state.version)];
        Ok(both.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect())
    }

    pub fn has_id(&self) -> bool {
        lock(&self.state).id.is_some()
    }

    pub fn is_agreed(&self) -> bool {
        lock(&self.state).agreed.is_some()
    }

    /// Records the server's first word on `initialize`, and gives the session's number.
    ///
    /// The server may ask things of the client before it answers.
    pub fn begin(&self, initialize: &Message, id: Option<HeaderValue>) -> u64 {
        let mut state = lock(&self.state);
        (state.id, state.version, state.introduction) = (id, None, shape::params(&initialize.body));
        state.number += 1;
        state.number
    }

    /// Records the answer to `initialize`.
    pub fn agree(&self, answer: &[u8], is_renewal: bool) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Agreed {
            protocol_version: String,
        }
        if let Some(Agreed { protocol_version }) = shape::result(answer) {
            let mut state = lock(&self.state);
            state.version = HeaderValue::from_str(&protocol_version).ok();
            if !is_renewal || state.agreed.as_ref().is_none_or(|it| *it == protocol_version) {
                (state.agreed, state.has_ended) = (Some(protocol_version), false);
            }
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
        let Some(mut introduction) = state.has_ended.then(|| state.introduction.clone()) else {
            return Ok(());
        };
        // A server that has since learned the version which the client first asked for would choose it.
        if let (Some(params), Some(Ok(agreed))) =
            (&mut introduction, state.agreed.as_ref().map(to_raw_value))
        {
            params.insert("protocolVersion".into(), agreed);
        }
        drop(state);
        let time = self.link.options().guard.connect_timeout;
        let initialize = Message::own(Some("plimsoll-initialize"), INITIALIZE, introduction);
        let renewed = Exchange::new(self, call).ask(&initialize, time).and_then(|_| {
            match &*lock(&self.session.state) {
                State { has_ended: false, .. } => {}
                State { version: None, .. } => return Err(Failure::NotRenewed),
                _ => return Err(Failure::OtherVersion),
            }
            Exchange::new(self, call).post(&Message::own(None, INITIALIZED, None::<()>))
        });
        // Half a handshake is no session, so the next request begins again.
        renewed.inspect_err(|_| {
            self.end_session();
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
        let grace = self.link.options().guard.grace.max(TICK);
        if let Ok(headers) = self.session.headers(&mut None)
            && headers.contains_key(SESSION_ID)
        {
            let request = (Method::DELETE, headers, ());
            let _ = self.endpoint.send(&self.endpoint.agent(), request, (grace, Some(grace)));
        }
    }
}
