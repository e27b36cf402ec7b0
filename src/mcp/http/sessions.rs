//! The sessions of the protocol versions that start with `initialize`.
//!
//! The SDK's session manager has no cap, and can end a session during a request. Here a session with a
//! request in progress never ends. An idle one ends after its timeout, or when a new one needs its room.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage as Incoming, ServerJsonRpcMessage as Outgoing};
use rmcp::transport::streamable_http_server::session::{
    ServerSseMessage, SessionId, SessionManager,
};
use tokio::sync::oneshot;

use super::access::random_token;
use crate::limits::mcp::McpLimits;
use crate::mcp::transport::{self, ClientHandle, SdkTransport};

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error("the session has ended")]
    Gone,
    #[error("there are too many sessions")]
    Full,
    #[error("the system gave no random bytes")]
    NoRandomness,
    #[error("the server opens no stream of its own")]
    NoStream,
}

/// When a session was last in use. It is in use for as long as anybody else holds this.
type LastUse = Arc<Mutex<Instant>>;

/// Keeps a session from being idle.
pub struct InUse(LastUse);

impl Drop for InUse {
    fn drop(&mut self) {
        *self.0.lock() = Instant::now();
    }
}

struct Session {
    client: ClientHandle,
    last_use: LastUse,
}

impl Session {
    /// When its last request ended, unless one is in progress.
    fn idle_since(&self) -> Option<Instant> {
        (Arc::strong_count(&self.last_use) == 1).then(|| *self.last_use.lock())
    }
}

pub struct Sessions {
    all: Mutex<HashMap<SessionId, Session>>,
    max_sessions: usize,
    max_idle: Duration,
}

impl Sessions {
    pub fn new(limits: &McpLimits) -> Self {
        let (max_sessions, max_idle) = (limits.max_sessions, limits.session_idle_timeout);
        Sessions { all: Mutex::default(), max_sessions, max_idle }
    }

    fn is_live(&self, session: &Session) -> bool {
        session.idle_since().is_none_or(|since| since.elapsed() <= self.max_idle)
    }

    /// Ends the sessions that have been idle for too long.
    pub fn reap(&self) {
        self.all.lock().retain(|_, session| self.is_live(session));
    }

    /// Whether another session can start, if need be in the place of an idle one.
    pub fn has_room(&self) -> bool {
        let all = self.all.lock();
        all.len() < self.max_sessions || all.values().any(|it| it.idle_since().is_some())
    }

    /// Starts to use a session, unless it has ended.
    pub fn hold(&self, id: &str) -> Option<(ClientHandle, InUse)> {
        let all = self.all.lock();
        let session = all.get(id).filter(|session| self.is_live(session))?;
        Some((session.client.clone(), InUse(session.last_use.clone())))
    }

    /// Passes a message to a session. The receiver gets the answer, or is closed if there is none.
    async fn deliver(
        &self,
        id: &str,
        message: Incoming,
    ) -> Result<oneshot::Receiver<Outgoing>, SessionError> {
        let (client, in_use) = self.hold(id).ok_or(SessionError::Gone)?;
        let (sender, answer) = oneshot::channel();
        // In these versions a lost connection does not cancel a request, so it keeps the session in use.
        let respond = move |message| {
            drop(sender.send(message));
            drop(in_use);
        };
        client.deliver(message, Box::new(respond)).await;
        Ok(answer)
    }
}

type NoEvents = stream::Empty<ServerSseMessage>;

impl SessionManager for Sessions {
    type Error = SessionError;
    type Transport = SdkTransport;

    async fn create_session(&self) -> Result<(SessionId, SdkTransport), SessionError> {
        let id = SessionId::from(random_token().map_err(|_| SessionError::NoRandomness)?);
        let mut all = self.all.lock();
        if all.len() >= self.max_sessions {
            let idle = all.iter().filter_map(|(id, it)| Some((it.idle_since()?, id.clone())));
            let (_, longest_idle) = idle.min().ok_or(SessionError::Full)?;
            all.remove(&longest_idle);
        }
        let (client, transport) = transport::channel();
        all.insert(id.clone(), Session { client, last_use: Arc::new(Instant::now().into()) });
        Ok((id, transport))
    }

    async fn initialize_session(
        &self,
        id: &SessionId,
        message: Incoming,
    ) -> Result<Outgoing, SessionError> {
        self.deliver(id, message).await?.await.map_err(|_| SessionError::Gone)
    }

    async fn has_session(&self, id: &SessionId) -> Result<bool, SessionError> {
        Ok(self.hold(id).is_some())
    }

    fn is_session_gone(&self, error: &SessionError) -> bool {
        matches!(error, SessionError::Gone)
    }

    async fn close_session(&self, id: &SessionId) -> Result<(), SessionError> {
        self.all.lock().remove(id).inspect(|session| session.client.abandon());
        Ok(())
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        message: Incoming,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static, SessionError> {
        let answer = stream::once(self.deliver(id, message).await?);
        Ok(answer.filter_map(|it| std::future::ready(it.ok().map(ServerSseMessage::from_message))))
    }

    async fn accept_message(&self, id: &SessionId, message: Incoming) -> Result<(), SessionError> {
        self.deliver(id, message).await.map(drop)
    }

    async fn create_standalone_stream(
        &self,
        _: &SessionId,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static, SessionError> {
        Err::<NoEvents, _>(SessionError::NoStream)
    }

    async fn resume(
        &self,
        _: &SessionId,
        _: String,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static, SessionError> {
        Err::<NoEvents, _>(SessionError::NoStream)
    }
}
