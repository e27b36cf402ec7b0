//! Answering one HTTP request.
//!
//! In order, it checks the size of the headers, the host, origin and token, the path and method, the body's
//! size and shape, and the caps on sessions and calls. Only then does the SDK get the request, and check
//! the protocol's version, session and headers.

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

use super::access::Access;
use super::rejection::{Rejection, Response};
use super::sessions::Sessions;
use crate::limits::Limits;
use crate::limits::mcp::McpLimits;
use crate::mcp::handler::{Handler, semaphore};
use crate::mcp::message;
use crate::rpc::{BodyCollector, CollectedBody, Envelope, FrameError, Gate, Refusal, raw};
use crate::text::clip;

const PATH: &str = "/mcp";

pub struct Service {
    sdk: StreamableHttpService<Handler, Sessions>,
    pub sessions: Arc<Sessions>,
    calls: Arc<Semaphore>,
    access: Access,
    pub limits: Arc<Limits>,
    pub mcp_limits: McpLimits,
}

/// Reads a body to its end, so that the connection can go on, unless it is longer than `most`.
///
/// Returns its size, which is the declared one if it was not read.
async fn read(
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

/// Reads and drops the body of a rejected request, up to the message limit.
pub async fn discard(body: Incoming, limits: &Limits) {
    let _ = read(body, limits.max_message_bytes as u64, |_, _| {}, limits).await;
}

/// Truncates an error response from the SDK, since it may quote the request.
async fn shortened(response: Response) -> Response {
    let (head, body) = response.into_parts();
    let Ok(body) = body.collect().await.map(|all| all.to_bytes());
    let body = match serde_json::from_slice::<JsonRpcError>(&body) {
        Ok(mut failed) => {
            message::shorten(&mut failed.error);
            serde_json::to_string(&failed).unwrap_or_default()
        }
        Err(_) => clip(&String::from_utf8_lossy(&body), message::QUOTED_CHARS),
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
    let id = message::request_id(envelope)?;
    let method = envelope.method.as_deref().filter(|&method| method == "tools/call")?;
    let Call { params } = serde_json::from_str(text).ok()?;
    Some(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string())
}

impl Service {
    pub fn new(
        handler: Handler,
        limits: Arc<Limits>,
        mcp_limits: McpLimits,
        access: Access,
    ) -> Self {
        let mut config = StreamableHttpServerConfig::default()
            // `Access` checks the host, since it knows the address that each client connected to.
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_sse_retry(None);
        config.max_request_body_bytes = limits.max_message_bytes;
        let sessions = Arc::new(Sessions::new(&mcp_limits));
        let sdk = StreamableHttpService::new(move || Ok(handler.clone()), sessions.clone(), config);
        let calls = semaphore(mcp_limits.max_concurrent_calls);
        Service { sdk, sessions, calls, access, limits, mcp_limits }
    }

    /// `local_address` is the address that the client connected to.
    pub async fn answer(&self, request: Request<Incoming>, local_address: IpAddr) -> Response {
        let (head, body) = request.into_parts();
        if let Err(rejection) = self.check_head(&head, local_address) {
            discard(body, &self.limits).await;
            return rejection.response(None);
        }
        let session = head.headers.get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok());
        let in_use = session.and_then(|id| self.sessions.hold(id)).map(|(_, in_use)| in_use);
        let (size, CollectedBody { envelope, text, refused_text, .. }) = self.collect(body).await;
        let response = match size.and(text.map_err(Rejection::Message)) {
            Ok(text) => self.forward(head, text, &envelope).await,
            Err(Rejection::Message(refusal)) => {
                self.refuse(head, &raw::to_valid_unicode(refused_text), &envelope, refusal).await
            }
            Err(rejection) => Err(rejection),
        };
        match response {
            Ok(response) if response.status().is_client_error() => shortened(response).await,
            // The session is in use until the last of the answer has gone.
            Ok(response) => {
                response.map(|it| it.map_frame(move |frame| (frame, &in_use).0).boxed())
            }
            Err(rejection) => rejection.response(message::request_id(&envelope)),
        }
    }

    /// Hands a message that has passed the gate to the SDK.
    async fn forward(
        &self,
        mut head: Parts,
        text: Vec<u8>,
        envelope: &Envelope,
    ) -> Result<Response, Rejection> {
        message::check_envelope(envelope)?;
        let (text, plain_head) = (Bytes::from(message::normalize(text, envelope)), head.clone());
        self.admit(&mut head, envelope)?;
        let mut response =
            self.sdk.handle(Request::from_parts(head, Full::new(text.clone()))).await;
        if plain_head.method == Method::DELETE {
            // The SDK says 202, which the official Python client reports as a failure.
            if response.status().is_success() {
                *response.status_mut() = StatusCode::OK;
            }
        } else if response.status() == StatusCode::BAD_REQUEST
            && let Err(refusal) = message::decode(&String::from_utf8_lossy(&text))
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
        let is_about_arguments = message::error_data(refusal).code == ErrorCode::INVALID_PARAMS;
        let call = is_about_arguments.then(|| without_arguments(text, envelope)).flatten();
        let call = call.ok_or(refusal)?;
        head.extensions.insert(refusal);
        Ok(self.sdk.handle(Request::from_parts(head, Full::new(Bytes::from(call)))).await)
    }

    fn check_head(&self, head: &Parts, local_address: IpAddr) -> Result<(), Rejection> {
        let Limits { max_header_line_bytes, max_header_bytes, max_header_count, .. } = *self.limits;
        let lines = || {
            head.headers.iter().map(|(name, value)| name.as_str().len() + ": ".len() + value.len())
        };
        if head.headers.len() > max_header_count {
            return Err(FrameError::TooManyHeaders { limit: max_header_count }.into());
        } else if lines().any(|line| line > max_header_line_bytes) {
            return Err(FrameError::HeaderLineTooLong { limit: max_header_line_bytes }.into());
        } else if lines().map(|line| line + "\r\n".len()).sum::<usize>() > max_header_bytes {
            return Err(FrameError::HeadersTooLarge { limit: max_header_bytes }.into());
        }
        self.access.check(&head.headers, local_address)?;
        if head.uri.path().trim_end_matches('/') != PATH {
            return Err(Rejection::Path);
        }
        let is_served = matches!(head.method, Method::POST | Method::DELETE);
        if is_served { Ok(()) } else { Err(Rejection::Method) }
    }

    /// Reads a body through the gate. One that is too large is not kept, but its id is found.
    async fn collect(&self, body: Incoming) -> (Result<u64, Rejection>, CollectedBody) {
        let (limits, limit) = (&*self.limits, self.limits.max_message_bytes);
        let mut collector = BodyCollector::new(limit, Gate::for_mcp(limits));
        let take = |bytes: &[u8], size| collector.push(bytes, size);
        let size = read(body, limits.max_discard_bytes.max(limit as u64), take, limits).await;
        let collected = collector.finish(*size.as_ref().unwrap_or(&0));
        (size, collected)
    }

    /// Applies the caps on sessions and on calls in progress.
    fn admit(&self, head: &mut Parts, envelope: &Envelope) -> Result<(), Rejection> {
        let McpLimits { max_sessions, max_concurrent_calls, .. } = self.mcp_limits;
        match envelope.method.as_deref() {
            Some("initialize") if !self.sessions.has_room() => {
                Err(Rejection::Sessions(max_sessions))
            }
            Some("tools/call") => {
                let permit = self.calls.clone().try_acquire_owned();
                let permit = permit.map_err(|_| Rejection::Calls(max_concurrent_calls))?;
                // The SDK gives the head to the call, which drops it when it ends.
                head.extensions.insert(Arc::new(permit));
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
