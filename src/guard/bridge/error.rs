//! Why one message got no answer over HTTP.

use std::io::ErrorKind;

use serde_json::json;
use ureq::http::StatusCode;

use crate::http;
use crate::limits::Size;
use crate::rpc::{Protocol, Refusal, ResponseError};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HttpError {
    #[error("The server answered {0}.{hint}", hint = hint(*.0))]
    Status(StatusCode),
    #[error(
        "The server redirected the request to another origin, to another method, or too often. \
         Give --url the address that it ends at."
    )]
    Redirect,
    #[error("The server could not be reached, because {0}.")]
    Unreachable(http::RequestError),
    #[error("The request failed, because {0}. It is not sent again, as the server may have it.")]
    Connection(http::RequestError),
    #[error("The server's reply ended with no answer to the request. It is not sent again.")]
    NoAnswer,
    #[error("The server has ended the session. The next request starts a new one.")]
    SessionEnded,
    #[error("The server has ended the session and refused a new one. The next request asks again.")]
    NotRenewed,
    #[error(
        "The server has ended the session, and no longer speaks the protocol version that the \
         client agreed on. Connect the client again."
    )]
    OtherVersion,
    #[error("An answer is dropped, because the session that asked for it has ended.")]
    LateAnswer,
    #[error(
        "The server's reply is over the {0} limit for one message. \
         To raise the limit, start plimsoll with --max-message-bytes."
    )]
    TooLarge(Size),
    #[error("The server's reply {0}.")]
    Invalid(Refusal),
}

fn hint(status: StatusCode) -> &'static str {
    match status {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => " Credentials are given with --header.",
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            " Check that --url is a Streamable HTTP endpoint."
        }
        _ => "",
    }
}

impl From<std::io::Error> for HttpError {
    fn from(error: std::io::Error) -> Self {
        HttpError::Connection(ureq::Error::from(error).into())
    }
}

impl From<ureq::Error> for HttpError {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable};
        use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Timeout};
        let is_unsent = match &error {
            Io(error) => match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(_)) => true,
                _ => {
                    matches!(error.kind(), ConnectionRefused | HostUnreachable | NetworkUnreachable)
                }
            },
            Timeout(step) => matches!(step, ureq::Timeout::Resolve | ureq::Timeout::Connect),
            other => matches!(other, HostNotFound | ConnectionFailed | ConnectProxyFailed(_)),
        };
        if is_unsent {
            HttpError::Unreachable(error.into())
        } else {
            HttpError::Connection(error.into())
        }
    }
}

impl HttpError {
    pub fn code(&self) -> String {
        Protocol::Mcp.code(match *self {
            HttpError::Status(_) => "guard_http_status",
            HttpError::Redirect => "guard_http_redirect",
            HttpError::Unreachable(_) => "guard_http_unreachable",
            HttpError::Connection(_) => "guard_http_failed",
            HttpError::NoAnswer => "guard_http_no_answer",
            HttpError::SessionEnded
            | HttpError::NotRenewed
            | HttpError::OtherVersion
            | HttpError::LateAnswer => "guard_session_ended",
            HttpError::TooLarge(limit) => Refusal::TooLarge { size: limit, limit }.code(),
            HttpError::Invalid(refusal) => refusal.code(),
        })
    }

    /// Whether the same request may well work later.
    pub fn is_transient(&self) -> bool {
        match self {
            HttpError::Status(status) => {
                status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429)
            }
            _ => matches!(self, HttpError::Unreachable(_) | HttpError::Connection(_)),
        }
    }

    /// What may be logged of it. The reason why a connection failed can quote the server.
    pub fn log_text(&self) -> String {
        match self {
            HttpError::Unreachable(_) | HttpError::Connection(_) => {
                format!("{}: The connection failed.", self.code())
            }
            _ => format!("{}: {self}", self.code()),
        }
    }
}

impl From<&HttpError> for ResponseError {
    fn from(error: &HttpError) -> Self {
        let details = match error {
            HttpError::Status(status) => json!({ "status": status.as_u16() }),
            HttpError::TooLarge(limit) => json!({ "limit": limit.0 }),
            _ => json!({}),
        };
        ResponseError::internal(&error.code(), error.to_string(), details)
    }
}
