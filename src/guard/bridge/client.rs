//! Sending the client's messages, and recovering where a stdio client cannot.
//!
//! A stdio client knows nothing of sessions or headers. So the bridge starts a new session when the
//! server ends one, keeps the server's own stream open, and fetches the tools after a header mismatch.
//! A request is sent a second time only if the server has said that it did not run the first.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::value::{RawValue, to_raw_value};
use ureq::Agent;
use ureq::http::{Method, StatusCode};

use super::endpoint::Endpoint;
use super::error::HttpError;
use super::exchange::{Exchange, Remote};
use super::message::{ClientMessage, TOOLS_LIST};
use super::session::{SESSION_ID, Session};
use super::task::{Stage, Task};
use crate::guard::handshake::{INITIALIZE, INITIALIZED, RawObject};
use crate::guard::inspect;
use crate::guard::relay::{Relay, TICK};

/// How long a message waits for one that should reach the server first, on another connection.
pub const HEAD_START: Duration = Duration::from_millis(250);
const MAX_TOOL_PAGES: usize = 100;

pub struct HttpClient {
    pub remote: Remote,
    /// Held while a session is renewed, so that the requests that wait for it share one.
    renewal: Mutex<()>,
    listener: Mutex<Option<Arc<Task>>>,
}

impl HttpClient {
    pub fn new(relay: Arc<Relay>, endpoint: Endpoint) -> Arc<Self> {
        let (session, tools, renewal, listener) = Default::default();
        let remote = Remote { relay, endpoint, session, tools };
        Arc::new(HttpClient { remote, renewal, listener })
    }

    pub fn agent(&self) -> Agent {
        self.remote.endpoint.agent()
    }

    pub fn is_initialized(&self) -> bool {
        self.remote.session.lock().handshake.version.is_some()
    }

    fn timeout(&self) -> Duration {
        self.remote.relay.options().guard.connect_timeout
    }

    /// Sends a message of the client's, and sees that every request in it is answered.
    pub fn send(self: &Arc<Self>, message: &ClientMessage, task: &Task) {
        for may_retry in [!message.ids.is_empty(), false] {
            let mut exchange = Exchange::new(&self.remote, task);
            let renewed = if message.needs_session() { self.renew_session(task) } else { Ok(()) };
            let sent = renewed.and_then(|()| exchange.post(message));
            let mismatch = exchange.state.held_answer;
            let is_mended = sent == Err(HttpError::SessionEnded)
                || (may_retry && mismatch.is_some() && self.list_tools(message, task));
            match (sent, mismatch) {
                _ if task.is_stopped() => {}
                _ if may_retry && is_mended && !exchange.state.is_accepted => continue,
                (_, Some(mismatch)) => self.remote.forward(&mismatch),
                (Ok(()), _) if message.is(INITIALIZED) => self.start_listening(),
                (Ok(()), _) => {}
                (Err(error), _) => {
                    self.remote.relay.filter.logger.warn(|| error.log_text());
                    self.remote.relay.fail(&message.ids, message.is_batch(), &(&error).into());
                }
            }
            return;
        }
    }

    /// Fetches the tools' definitions, for the headers of a call that was refused. Returns whether it could.
    fn list_tools(&self, refused: &ClientMessage, task: &Task) -> bool {
        let mut meta: RawObject =
            inspect::get(&refused.body, &["params", "_meta"]).unwrap_or_default();
        // The client would take the listing's progress for its call's.
        meta.remove("progressToken");
        let mut params = RawObject::from_iter(to_raw_value(&meta).map(|it| ("_meta".into(), it)));
        let start = Instant::now();
        for _ in 0..MAX_TOOL_PAGES {
            let Some(left) = self.timeout().checked_sub(start.elapsed()) else { return false };
            let list = ClientMessage::own(Some("plimsoll-tools"), TOOLS_LIST, Some(&params));
            let answer = Exchange::new(&self.remote, task).ask(&list, left).unwrap_or_default();
            match inspect::get::<Option<_>>(&answer, &["result", "nextCursor"]).flatten() {
                Some(cursor) => params.insert("cursor".into(), cursor),
                None => return inspect::get::<&RawValue>(&answer, &["result"]).is_some(),
            };
        }
        true
    }

    /// Starts a new session if the server has ended the last.
    fn renew_session(self: &Arc<Self>, task: &Task) -> Result<(), HttpError> {
        let _renewal = self.renewal.lock();
        let params = match &*self.remote.session.lock() {
            Session { has_ended: false, .. } => return Ok(()),
            session => session.handshake.params_to_repeat(),
        };
        let initialize = ClientMessage::own(Some("plimsoll-initialize"), INITIALIZE, params);
        let initialized = ClientMessage::own(None, INITIALIZED, None::<()>);
        let answer = Exchange::new(&self.remote, task).ask(&initialize, self.timeout());
        let agreed = answer.and_then(|_| match &*self.remote.session.lock() {
            Session { has_ended: false, .. } => Ok(()),
            Session { version: None, .. } => Err(HttpError::NotRenewed),
            _ => Err(HttpError::OtherVersion),
        });
        let renewed = agreed.and_then(|()| Exchange::new(&self.remote, task).post(&initialized));
        // After half a handshake, the next request must begin again.
        renewed.map(|()| self.start_listening()).inspect_err(|_| {
            self.end_session();
            let mut session = self.remote.session.lock();
            (session.id, session.has_ended) = (None, true);
        })
    }

    /// Opens the stream for the server's own messages, in the place of any earlier one.
    fn start_listening(self: &Arc<Self>) {
        let task = Arc::new(Task::new(self.agent(), None));
        self.listener.lock().replace(task.clone()).inspect(|old| old.stop());
        let (client, listener) = (self.clone(), task.clone());
        let _ = std::thread::Builder::new().name("listener".into()).spawn(move || {
            client.listen(&listener);
            listener.advance(Stage::Finished);
        });
        // What the server says while no stream is open is lost.
        task.wait_for(Stage::Received, HEAD_START);
    }

    pub fn stop_listening(&self) {
        self.listener.lock().take().inspect(|old| old.stop());
    }

    /// Reads the server's own stream, and opens it again whenever it ends.
    fn listen(self: &Arc<Self>, task: &Task) {
        let mut stream = Exchange::new(&self.remote, task);
        let mut failures = 0;
        let mut tries = loop {
            failures = match stream.get() {
                Ok(()) => 0,
                Err(HttpError::SessionEnded) => break 0,
                // This counts as a try, or a server that ends every session at once would be flooded.
                Err(HttpError::Status(StatusCode::NOT_FOUND)) if self.has_lost_session(task) => {
                    break 1;
                }
                Err(it @ (HttpError::Status(_) | HttpError::Redirect)) if !it.is_transient() => {
                    return;
                }
                Err(_) => failures + 1,
            };
            if !stream.pause(failures) {
                return;
            }
        };
        // A client that only listens would make no request to start the next session.
        while (tries == 0 || stream.pause(tries - 1))
            && self.renew_session(task).is_err_and(|error| error != HttpError::OtherVersion)
        {
            tries = tries.saturating_add(1);
        }
    }

    /// Pings the server, to tell a session that has ended from a server with no route for GET.
    fn has_lost_session(&self, task: &Task) -> bool {
        let ping = ClientMessage::own(Some("plimsoll-ping"), "ping", None::<()>);
        let has_id = self.remote.session.lock().id.is_some();
        let ask = || Exchange::new(&self.remote, task).ask(&ping, self.timeout());
        has_id && ask() == Err(HttpError::SessionEnded)
    }

    /// Tells the server that it can forget the session.
    pub fn end_session(&self) {
        let grace = self.remote.relay.options().guard.grace.max(TICK);
        let headers = self.remote.session.lock().headers(&mut None);
        if let Some(headers) = headers.ok().filter(|it| it.contains_key(SESSION_ID)) {
            let request = (Method::DELETE, headers, ());
            let _ = self.remote.endpoint.send(&self.agent(), request, (grace, Some(grace)));
        }
    }
}
