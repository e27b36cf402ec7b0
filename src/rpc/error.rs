//! The errors of incoming messages: those that end the stream, and those that cost one message.

use std::time::Duration;

use crate::limits::Size;

/// A framing error. The next frame's start is unknown, so nothing more can be read.
///
/// No variant holds any of the input, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
#[non_exhaustive]
pub enum FrameError {
    #[error("a header line is over the limit of {limit} bytes (--max-header-line-bytes)")]
    HeaderLineTooLong { limit: usize },
    #[error("the headers are over the limit of {limit} bytes (--max-header-bytes)")]
    HeadersTooLarge { limit: usize },
    #[error("there are more than {limit} headers (--max-header-count)")]
    TooManyHeaders { limit: usize },
    #[error("header line {line} is not a name, a colon and a value")]
    MalformedHeader { line: usize },
    #[error("none of the {headers} headers is Content-Length")]
    MissingContentLength { headers: usize },
    #[error("Content-Length is given as both {first} and {second}")]
    ConflictingContentLength { first: u64, second: u64 },
    #[error("Content-Length is not a decimal number that fits in 64 bits")]
    InvalidContentLength,
    #[error(
        "a message of {size} bytes is over the limit of {limit} (--max-message-bytes), \
         and over the {discard_limit} that can be skipped (--max-discard-bytes)"
    )]
    TooLargeToSkip { size: u64, limit: usize, discard_limit: u64 },
    #[error("the input ended within a message's headers")]
    TruncatedHeaders,
    #[error("the input ended after {received} of a message's {size} bytes")]
    TruncatedBody { received: u64, size: u64 },
    #[error("a message was not complete {limit:?} after its first byte (--frame-timeout)")]
    Stalled { limit: Duration },
}

const MESSAGE_TOO_LARGE: &str = "lsp_message_too_large";

impl FrameError {
    /// The stable name of this kind of failure.
    pub fn code(&self) -> &'static str {
        match self {
            Self::HeaderLineTooLong { .. } | Self::HeadersTooLarge { .. } => "lsp_header_too_large",
            Self::TooManyHeaders { .. } => "lsp_too_many_headers",
            Self::MalformedHeader { .. } => "lsp_malformed_header",
            Self::MissingContentLength { .. } => "lsp_missing_content_length",
            Self::ConflictingContentLength { .. } => "lsp_conflicting_content_length",
            Self::InvalidContentLength => "lsp_invalid_content_length",
            Self::TooLargeToSkip { .. } => MESSAGE_TOO_LARGE,
            Self::TruncatedHeaders | Self::TruncatedBody { .. } => "lsp_truncated_message",
            Self::Stalled { .. } => "lsp_stalled_message",
        }
    }
}

/// Why one message is dropped, while the stream goes on.
///
/// Its text completes a sentence that starts with "The message", and holds none of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
#[non_exhaustive]
pub enum Refusal {
    #[error("is {}, over the {limit} limit for one message", size.beside(*limit))]
    TooLarge { size: Size, limit: Size },
    #[error("nests deeper than the limit of {limit} levels")]
    TooDeep { limit: usize },
    #[error("holds more than the limit of {limit} values")]
    TooWide { limit: usize },
    #[error("is not valid JSON")]
    NotJson,
    #[error("is not a JSON-RPC 2.0 request, notification or response")]
    NotRpc,
    #[error("does not have the parameters that its method takes")]
    WrongParams,
    #[error("is not UTF-8")]
    NotUtf8,
    #[error("has tool arguments that are not an object")]
    ArgumentsNotObject,
    #[error("has tool arguments that nest deeper than the limit of {limit} levels")]
    ArgumentsTooDeep { limit: usize },
    #[error("has tool arguments with more than the limit of {limit} keys")]
    TooManyKeys { limit: usize },
    #[error(
        "has a tool name, or a string or key in its arguments, over the limit of {limit} bytes"
    )]
    StringTooLong { limit: usize },
}

impl Refusal {
    /// The stable name of this kind of refusal.
    pub fn code(&self) -> &'static str {
        match self {
            Self::TooLarge { .. } => MESSAGE_TOO_LARGE,
            Self::TooDeep { .. } => "lsp_message_too_deep",
            Self::TooWide { .. } => "lsp_too_many_values",
            Self::NotJson => "lsp_invalid_json",
            Self::NotRpc => "lsp_invalid_request",
            Self::WrongParams => "lsp_invalid_params",
            Self::NotUtf8 => "mcp_invalid_utf8",
            Self::ArgumentsNotObject => "mcp_arguments_not_object",
            Self::ArgumentsTooDeep { .. } => "mcp_arguments_too_deep",
            Self::TooManyKeys { .. } => "mcp_too_many_keys",
            Self::StringTooLong { .. } => "mcp_string_too_long",
        }
    }

    /// The flag that raises the limit, if a limit is the cause.
    pub fn flag(&self) -> Option<&'static str> {
        match self {
            Self::TooLarge { .. } => Some("--max-message-bytes"),
            Self::TooDeep { .. } => Some("--max-message-depth"),
            Self::TooWide { .. } => Some("--max-message-values"),
            Self::ArgumentsTooDeep { .. } => Some("--max-argument-depth"),
            Self::TooManyKeys { .. } => Some("--max-argument-keys"),
            Self::StringTooLong { .. } => Some("--max-argument-string-bytes"),
            _ => None,
        }
    }
}
