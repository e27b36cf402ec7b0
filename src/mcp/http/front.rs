//! What a request passes before the SDK sees it: the limits on headers, access, the gate and the caps.

use std::net::IpAddr;
use std::sync::Arc;

use bytes::Bytes;
use http::request::Parts;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use rmcp::model::{ErrorCode, JsonRpcError};
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;

use super::Access;
use super::rejection::{Rejection, Response};
use super::sessions::Sessions;
use crate::limits::Limits;
use crate::limits::mcp::McpLimits;
use crate::mcp::handler::Handler;
use crate::mcp::{Server, link, semaphore};
use crate::rpc::{Envelope, FrameError, Gate, Gathered, Gatherer, Refusal, scrub};
use crate::text::clip;

const PATH: &str = "/mcp";

pub struct Front {
    sdk: StreamableHttpService<Handler, Sessions>,
    pub sessions: Arc<Sessions>,
    calls: Arc<Semaphore>,
    access: Access,
    pub limits: Arc<Limits>,
    pub own_limits: McpLimits,
}

/// Reads a body to its end, so that the connection can go on, unless it is longer than `most`.
///
/// Returns its size, which is the declared one if it was not read.
pub async fn read(
    mut body: Incoming,
    most: u64,
    mut take: impl FnMut(&[u8], u64),
    limits: &Limits,
) -> Result<u64, Rejection> {
    let reading = async {
        let mut size = 0_u64;
        while size.saturating_add(body.size_hint().lower()) <= most {
            let Some(frame) = body.frame().await else { break };
            if let Some(bytes) = frame.map_err(|_| Rejection::Truncated)?.data_ref() {
                size += bytes.len() as u64;
                take(bytes, size);
            }
        }
        Ok(size.saturating_add(body.size_hint().lower()))
    };
    let limit = limits.frame_timeout;
    tokio::time::timeout(limit, reading).await.unwrap_or(Err(Rejection::Stalled(limit)))
}

/// A refusal of the SDK's, which is an error or plain text, with what it quotes cut short.
async fn shortened(response: Response) -> Response {
    let (head, body) = response.into_parts();
    let Ok(body) = body.collect().await.map(|all| all.to_bytes());
    let body = match serde_json::from_slice::<JsonRpcError>(&body) {
        Ok(mut failed) => {
            link::shorten(&mut failed.error);
            serde_json::to_string(&failed).unwrap_or_default()
        }
        Err(_) => clip(&String::from_utf8_lossy(&body), link::QUOTED_CHARS),
    };
    Response::from_parts(head, Full::from(body).boxed())
}

/// A `tools/call` request, with only the parameters that its headers are checked against.
fn without_arguments(text: &str, envelope: &Envelope) -> Option<String> {
    #[derive(Deserialize)]
    struct Call {
        params: Params,
    }
    #[derive(Deserialize, Serialize)]
    struct Params {
        #[serde(default)]
        name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        _meta: Option<Map<String, Value>>,
    }
    let id = link::request_id(envelope)?;
    let method = envelope.method.as_deref().filter(|&method| method == "tools/call")?;
    let Call { params } = serde_json::from_str(text).ok()?;
    Some(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string())
}

impl Front {
    pub fn new(Server { handler, limits, own_limits }: Server, access: Access) -> Self {
        let mut config = StreamableHttpServerConfig::default()
            // `access` has seen to these, for each connection's own address and before the token.
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_sse_retry(None);
        config.max_request_body_bytes = limits.max_message_bytes;
        let sessions = Arc::new(Sessions::new(&own_limits));
        let sdk = StreamableHttpService::new(move || Ok(handler.clone()), sessions.clone(), config);
        let calls = semaphore(own_limits.max_concurrent_calls);
        Front { sdk, sessions, calls, access, limits, own_limits }
    }

    /// `own` is the address that the client connected to.
    pub async fn answer(&self, request: Request<Incoming>, own: IpAddr) -> Response {
        let (head, body) = request.into_parts();
        if let Err(rejection) = self.check_head(&head, own) {
            // A stranger's body is read only so far as an honest client's would go.
            let _ = read(body, self.limits.max_message_bytes as u64, |_, _| {}, &self.limits).await;
            return rejection.response(None);
        }
        let session = head.headers.get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok());
        let busy = session.and_then(|id| self.sessions.hold(id)).map(|(_, busy)| busy);
        let (size, Gathered { envelope, text, refused_text, .. }) = self.gather(body).await;
        let response = match size.and(text.map_err(Rejection::Message)) {
            Ok(text) => self.forward(head, text, &envelope).await,
            Err(Rejection::Message(refusal)) => {
                self.refuse(head, &scrub(refused_text), &envelope, refusal).await
            }
            Err(rejection) => Err(rejection),
        };
        match response {
            Ok(response) if response.status().is_client_error() => shortened(response).await,
            // The session is in use until the last of the answer has gone.
            Ok(response) => response.map(|it| it.map_frame(move |frame| (frame, &busy).0).boxed()),
            Err(rejection) => rejection.response(link::request_id(&envelope)),
        }
    }

    /// Hands a message that has passed the gate to the SDK.
    async fn forward(
        &self,
        mut head: Parts,
        text: Vec<u8>,
        envelope: &Envelope,
    ) -> Result<Response, Rejection> {
        link::check_envelope(envelope).map_err(Rejection::Message)?;
        let (text, plain_head) = (Bytes::from(link::normalize(text, envelope)), head.clone());
        self.admit(&mut head, envelope)?;
        let mut response =
            self.sdk.handle(Request::from_parts(head, Full::new(text.clone()))).await;
        if plain_head.method == Method::DELETE {
            // The SDK says 202, which the official Python client reports as a failure.
            if response.status().is_success() {
                *response.status_mut() = StatusCode::OK;
            }
        } else if response.status() == StatusCode::BAD_REQUEST
            && let Err(refusal) = link::decode(&text)
        {
            // The SDK's own error for a body that it cannot decode has no id, and quotes the input.
            let text = String::from_utf8_lossy(&text);
            return self.refuse(plain_head, &text, envelope, refusal).await;
        }
        Ok(response)
    }

    /// Refuses a message.
    ///
    /// Bad arguments are an ordinary answer to a call, since a client shows only those to its model.
    /// But a wrong version, session or mirrored header must get its own status first. So the call goes
    /// through the SDK's checks without its arguments, and the handler answers with `refusal`.
    async fn refuse(
        &self,
        mut head: Parts,
        text: &str,
        envelope: &Envelope,
        refusal: Refusal,
    ) -> Result<Response, Rejection> {
        let is_about_arguments = link::error_data(refusal).code == ErrorCode::INVALID_PARAMS;
        let call = is_about_arguments.then(|| without_arguments(text, envelope)).flatten();
        let call = call.ok_or(Rejection::Message(refusal))?;
        head.extensions.insert(refusal);
        Ok(self.sdk.handle(Request::from_parts(head, Full::new(Bytes::from(call)))).await)
    }

    fn check_head(&self, head: &Parts, own: IpAddr) -> Result<(), Rejection> {
        let Limits { max_header_line_bytes, max_header_bytes, max_header_count, .. } = *self.limits;
        let lines = || {
            head.headers.iter().map(|(name, value)| name.as_str().len() + ": ".len() + value.len())
        };
        let excess = if head.headers.len() > max_header_count {
            Some(FrameError::TooManyHeaders { limit: max_header_count })
        } else if lines().any(|line| line > max_header_line_bytes) {
            Some(FrameError::HeaderLineTooLong { limit: max_header_line_bytes })
        } else {
            let bytes: usize = lines().map(|line| line + "\r\n".len()).sum();
            (bytes > max_header_bytes)
                .then_some(FrameError::HeadersTooLarge { limit: max_header_bytes })
        };
        excess.map_or(Ok(()), |excess| Err(Rejection::Headers(excess)))?;
        self.access.check(&head.headers, own)?;
        if head.uri.path().trim_end_matches('/') != PATH {
            return Err(Rejection::Path);
        }
        if matches!(head.method, Method::POST | Method::DELETE) {
            Ok(())
        } else {
            Err(Rejection::Method)
        }
    }

    /// Reads a body through the gate. One that is too large is not kept, but its id is found.
    async fn gather(&self, body: Incoming) -> (Result<u64, Rejection>, Gathered) {
        let (limits, limit) = (&*self.limits, self.limits.max_message_bytes);
        let mut gatherer = Gatherer::new(limit, Gate::for_mcp(limits));
        let take = |bytes: &[u8], size| gatherer.push(bytes, size);
        let size = read(body, limits.max_discard_bytes.max(limit as u64), take, limits).await;
        let gathered = gatherer.finish(*size.as_ref().unwrap_or(&0));
        (size, gathered)
    }

    fn admit(&self, head: &mut Parts, envelope: &Envelope) -> Result<(), Rejection> {
        let McpLimits { max_sessions, max_concurrent_calls, .. } = self.own_limits;
        match envelope.method.as_deref() {
            Some("initialize") if !self.sessions.has_room() => {
                Err(Rejection::Sessions(max_sessions))
            }
            Some("tools/call") => {
                let place = self.calls.clone().try_acquire_owned();
                let place = place.map_err(|_| Rejection::Calls(max_concurrent_calls))?;
                // The SDK gives the head to the call, which drops it when it ends.
                head.extensions.insert(Arc::new(place));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
