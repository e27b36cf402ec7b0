//! The errors that requests are answered with.

use serde::Serialize;
use serde_json::{Value, json};

use super::error::Refusal;
use super::protocol::Protocol;
use crate::limits::Size;

/// The `error` member of a response. It never quotes the request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ResponseError {
    /// The JSON-RPC code.
    pub code: i64,
    /// What happened, and what to do.
    pub message: String,
    /// Our own code and the numbers involved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

#[allow(missing_docs, reason = "the codes have JSON-RPC's names")]
impl ResponseError {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;

    /// An error with no data.
    pub fn new(code: i64, message: impl Into<String>) -> Self {
        ResponseError { code, message: message.into(), data: None }
    }

    /// An error that is not the request's fault. Its data is the object `details`, and the stable `code`.
    pub fn internal(code: &str, message: String, mut details: Value) -> Self {
        details["code"] = code.into();
        ResponseError { code: Self::INTERNAL_ERROR, message, data: Some(details) }
    }

    /// The request failed whole, because its reply would be over `limit`.
    pub fn reply_too_large(limit: Size) -> Self {
        ResponseError {
            code: lsp_types::error_codes::REQUEST_FAILED,
            message: format!(
                "The reply would be over the {limit} limit for one reply, so none of it is sent. \
                 To raise the limit, start plimsoll with --max-reply-bytes."
            ),
            data: Some(json!({ "code": "lsp_reply_too_large", "limit": limit.0 })),
        }
    }

    /// The stable code, if this is a refusal.
    pub fn refusal_code(&self) -> Option<&str> {
        self.data.as_ref()?.get("code")?.as_str()
    }

    /// The answer to a message that was refused. In MCP, one too large to read is a parse error.
    pub fn refusing(refusal: Refusal, protocol: Protocol) -> Self {
        use Refusal::*;
        let code = match refusal {
            TooLarge { .. } if protocol == Protocol::Mcp => Self::PARSE_ERROR,
            NotJson | NotUtf8 => Self::PARSE_ERROR,
            TooLarge { .. } | TooDeep { .. } | TooWide { .. } | NotRpc => Self::INVALID_REQUEST,
            _ => Self::INVALID_PARAMS,
        };
        let details = match refusal {
            TooLarge { size, limit } => json!({ "size": size.0, "limit": limit.0 }),
            TooDeep { limit }
            | TooWide { limit }
            | ArgumentsTooDeep { limit }
            | TooManyKeys { limit }
            | StringTooLong { limit } => json!({ "limit": limit }),
            _ => json!({}),
        };
        let remedy =
            refusal.flag().map(|f| format!(" To raise the limit, start plimsoll with {f}."));
        let message = format!("The message {refusal}.{}", remedy.unwrap_or_default());
        ResponseError { code, ..Self::internal(&protocol.code(refusal.code()), message, details) }
    }
}

impl From<Refusal> for ResponseError {
    fn from(refusal: Refusal) -> Self {
        ResponseError::refusing(refusal, Protocol::Lsp)
    }
}
