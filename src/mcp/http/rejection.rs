//! Why a request is rejected before the SDK sees it, and the response that says so.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ALLOW, CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use rmcp::model::{RequestId, ServerJsonRpcMessage};

use crate::mcp::message;
use crate::rpc::{FrameError, Refusal};

pub type Response = http::Response<BoxBody<Bytes, Infallible>>;

/// No variant holds any of the request, so it is safe to log.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("The Host header does not name this server. To allow a name, use --allow-host.")]
    Host,
    #[error("Requests from this Origin are not served. To allow its host, use --allow-host.")]
    Origin,
    #[error("Send the server's token in a header: `Authorization: Bearer TOKEN`.")]
    Token,
    #[error("The server is at /mcp.")]
    Path,
    #[error("The server takes POST, and DELETE to end a session. It opens no stream of its own.")]
    Method,
    #[error("The request is refused: {0}.")]
    Headers(#[from] FrameError),
    #[error("The body was not complete within {0:?} (--frame-timeout).")]
    Stalled(Duration),
    #[error("The body ended early, or its chunks are malformed.")]
    Truncated,
    #[error("The message {0}.")]
    Message(#[from] Refusal),
    #[error("The limit of {0} open connections is reached (--max-connections). Try again soon.")]
    Connections(usize),
    #[error("The limit of {0} sessions is reached (--max-sessions). Try again soon.")]
    Sessions(usize),
    #[error(
        "The limit of {0} calls in progress is reached (--max-concurrent-calls). Try again soon."
    )]
    Calls(usize),
}

impl Rejection {
    fn status_and_code(&self) -> (u16, &'static str) {
        match self {
            Self::Host => (403, "mcp_forbidden_host"),
            Self::Origin => (403, "mcp_forbidden_origin"),
            Self::Token => (401, "mcp_unauthorized"),
            Self::Path => (404, "mcp_wrong_path"),
            Self::Method => (405, "mcp_wrong_method"),
            Self::Headers(FrameError::TooManyHeaders { .. }) => (431, "mcp_too_many_headers"),
            Self::Headers(_) => (431, "mcp_header_too_large"),
            Self::Stalled(_) => (408, "mcp_stalled_message"),
            Self::Truncated => (400, "mcp_truncated_message"),
            Self::Connections(_) => (503, "mcp_too_many_connections"),
            Self::Sessions(_) => (503, "mcp_too_many_sessions"),
            Self::Calls(_) => (429, "mcp_too_many_calls"),
            Self::Message(Refusal::TooLarge { .. }) => (413, ""),
            Self::Message(_) => (400, ""),
        }
    }

    pub fn response(self, id: Option<RequestId>) -> Response {
        let (status, code) = self.status_and_code();
        let error = match self {
            Self::Message(refusal) => message::error_data(refusal),
            _ => message::typed_error(code, self.to_string()),
        };
        log::info!("a request is refused: {self}");
        let body = serde_json::to_vec(&ServerJsonRpcMessage::error(error, id)).unwrap_or_default();
        let mut response = Response::new(Full::from(body).boxed());
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
        let advice = match self {
            Self::Token => Some((WWW_AUTHENTICATE, "Bearer")),
            Self::Method => Some((ALLOW, "POST, DELETE")),
            Self::Stalled(_) | Self::Truncated => Some((CONNECTION, "close")),
            Self::Connections(_) | Self::Sessions(_) | Self::Calls(_) => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        for (name, value) in advice.into_iter().chain([(CONTENT_TYPE, "application/json")]) {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response
    }
}
