//! Outgoing messages, serialised within the reply limit.

use std::io;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Id, Refusal};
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

    /// The answer to an MCP message that was refused. There, one too large to read is a parse error.
    pub fn for_mcp(refusal: Refusal) -> Self {
        let mut error = ResponseError::refusing(refusal, &refusal.mcp_code());
        if let Refusal::TooLarge { .. } = refusal {
            error.code = Self::PARSE_ERROR;
        }
        error
    }

    /// The stable code, if this is a refusal.
    pub fn refusal_code(&self) -> Option<&str> {
        self.data.as_ref()?.get("code")?.as_str()
    }

    fn refusing(refusal: Refusal, code: &str) -> Self {
        let (number, data) = match refusal {
            Refusal::TooLarge { size, limit } => {
                (Self::INVALID_REQUEST, json!({ "code": code, "size": size.0, "limit": limit.0 }))
            }
            Refusal::TooDeep { limit } | Refusal::TooWide { limit } => {
                (Self::INVALID_REQUEST, json!({ "code": code, "limit": limit }))
            }
            Refusal::ArgumentsTooDeep { limit }
            | Refusal::TooManyKeys { limit }
            | Refusal::StringTooLong { limit } => {
                (Self::INVALID_PARAMS, json!({ "code": code, "limit": limit }))
            }
            Refusal::NotJson | Refusal::NotUtf8 => (Self::PARSE_ERROR, json!({ "code": code })),
            Refusal::NotRpc => (Self::INVALID_REQUEST, json!({ "code": code })),
            Refusal::WrongParams | Refusal::ArgumentsNotObject => {
                (Self::INVALID_PARAMS, json!({ "code": code }))
            }
        };
        let remedy =
            refusal.flag().map(|f| format!(" To raise the limit, start plimsoll with {f}."));
        let message = format!("The message {refusal}.{}", remedy.unwrap_or_default());
        ResponseError { code: number, message, data: Some(data) }
    }
}

impl From<Refusal> for ResponseError {
    fn from(refusal: Refusal) -> Self {
        ResponseError::refusing(refusal, refusal.code())
    }
}

/// The body of a message to send.
pub struct Outgoing(Vec<u8>);

#[derive(Serialize)]
struct Versioned<T> {
    jsonrpc: &'static str,
    #[serde(flatten)]
    members: T,
}

impl Outgoing {
    fn new(members: impl Serialize, limit: usize) -> Result<Self, ResponseError> {
        let mut body = Bounded { bytes: Vec::with_capacity(256), limit };
        match serde_json::to_writer(&mut body, &Versioned { jsonrpc: "2.0", members }) {
            Ok(()) => Ok(Outgoing(body.bytes)),
            Err(_) => Err(ResponseError::reply_too_large(Size::of(limit))),
        }
    }

    /// A successful response.
    ///
    /// # Errors
    /// As soon as it grows past `limit`.
    pub fn result(id: &Id, result: impl Serialize, limit: usize) -> Result<Self, ResponseError> {
        #[derive(Serialize)]
        struct Members<'a, T> {
            id: &'a Id,
            result: T,
        }
        Outgoing::new(Members { id, result }, limit)
    }

    /// A request, or with no id a notification. Parameters of `None` are left out.
    ///
    /// # Errors
    /// As soon as it grows past `limit`.
    pub fn call(
        id: Option<&Id>,
        method: &str,
        params: Option<impl Serialize>,
        limit: usize,
    ) -> Result<Self, ResponseError> {
        #[derive(Serialize)]
        struct Members<'a, T> {
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<&'a Id>,
            method: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            params: Option<T>,
        }
        Outgoing::new(Members { id, method, params }, limit)
    }

    /// A failed response. It is short, and has no limit, so that a refusal can always be explained.
    pub fn error(id: Option<&Id>, error: &ResponseError) -> Self {
        #[derive(Serialize)]
        struct Members<'a> {
            id: Option<&'a Id>,
            error: &'a ResponseError,
        }
        Outgoing::new(Members { id, error }, usize::MAX).expect("an error is plain JSON")
    }

    /// The JSON text.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

struct Bounded {
    bytes: Vec<u8>,
    limit: usize,
}

impl io::Write for Bounded {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.limit - self.bytes.len() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
