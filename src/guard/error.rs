//! The one error that ends a guarded connection, whatever the cause.

use std::fmt;
use std::io::ErrorKind;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::json;

use crate::limits::Size;
use crate::rpc::{FrameError, Protocol, Refusal, ResponseError};

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The editor, the agent, or the program that holds the connection.
    Client,
    /// The guarded server.
    Server,
}

impl Side {
    pub(super) fn other(self) -> Side {
        if self == Side::Client { Side::Server } else { Side::Client }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Side::Client { "client" } else { "server" })
    }
}

/// What was wrong with a stream of messages. No variant holds any of the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
#[non_exhaustive]
pub enum FramingError {
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error("it ended within a line")]
    UnfinishedLine,
    #[error("a message is over the {limit} limit, and --strict skips none")]
    TooLarge { limit: Size },
    #[error("a message {0}, and --strict skips none")]
    Invalid(Refusal),
    #[error("a line is blank, and --strict skips none")]
    BlankLine,
}

impl FramingError {
    fn code(&self) -> &'static str {
        match self {
            FramingError::Frame(error) => error.code(),
            FramingError::UnfinishedLine => "mcp_unexpected_eof",
            &FramingError::TooLarge { limit } => Refusal::TooLarge { size: limit, limit }.code(),
            FramingError::Invalid(refusal) => refusal.code(),
            FramingError::BlankLine => "mcp_blank_line",
        }
    }
}

/// Why a connection ended. A connection has one, and every later call gets it again.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
#[non_exhaustive]
pub enum Error {
    #[error("The command {program} could not be started: {reason}.")]
    NotStarted { program: String, kind: ErrorKind, reason: String },
    #[error("The server exited ({0}).")]
    Exited(ExitStatus),
    #[error("The server closed its output without exiting.")]
    OutputEnded,
    #[error("The server closed its input without exiting.")]
    BrokenPipe,
    #[error("The {side}'s output cannot be read any further: {cause}.")]
    Framing { protocol: Protocol, side: Side, cause: FramingError },
    #[error(
        "The server's processes held {} of memory, over the {limit} ceiling, so they were ended. \
         To raise the ceiling, start plimsoll with a larger --max-memory.",
        resident.beside(*limit)
    )]
    Memory { resident: Size, limit: Size },
    #[error("The server answered nothing for {0:?}, not even a ping (--request-timeout).")]
    Unresponsive(Duration),
    #[error("The guard was stopped by signal {0}.")]
    Signal(i32),
    #[error("The client closed the connection.")]
    ClientClosed,
    #[error("The connection was closed.")]
    Closed,
    #[error("The system refused the guard a pipe, a thread or a read: {0}.")]
    Io(ErrorKind),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Error::Io(error.kind())
    }
}

impl Error {
    /// The stable name of this kind of error.
    pub fn code(&self) -> String {
        String::from(match self {
            Error::NotStarted { .. } => "guard_spawn_failed",
            Error::Exited(_) => "guard_child_exited",
            Error::OutputEnded => "guard_unexpected_eof",
            Error::BrokenPipe => "guard_broken_pipe",
            Error::Framing { protocol, cause, .. } => return protocol.code(cause.code()),
            Error::Memory { .. } => "guard_memory_limit",
            Error::Unresponsive(_) => "guard_unresponsive",
            Error::Signal(_) => "guard_signal",
            Error::ClientClosed => "guard_client_closed",
            Error::Closed => "guard_closed",
            Error::Io(_) => "guard_io_error",
        })
    }

    /// Whether a stream ended within a message, as it does when its writer crashes.
    pub(super) fn is_truncation(&self) -> bool {
        use FrameError::{TruncatedBody, TruncatedHeaders};
        let Error::Framing { cause, .. } = self else { return false };
        matches!(
            cause,
            FramingError::UnfinishedLine
                | FramingError::Frame(TruncatedHeaders | TruncatedBody { .. })
        )
    }

    /// Whether the server is at fault, so that a new one may do better.
    pub(super) fn is_server_failure(&self) -> bool {
        use Error::{BrokenPipe, Exited, Framing, Memory, OutputEnded, Unresponsive};
        matches!(self, Exited(_) | OutputEnded | BrokenPipe | Memory { .. } | Unresponsive(_))
            || matches!(self, Framing { side: Side::Server, .. })
    }

    /// Whether the server got SIGHUP, SIGINT, SIGKILL or SIGTERM, which come from outside it.
    pub(super) fn is_kill(&self) -> bool {
        matches!(self, Error::Exited(status) if matches!(shell_status(*status), 129 | 130 | 137 | 143))
    }

    /// Whether this is how a connection ends when nothing is wrong.
    pub fn is_orderly(&self) -> bool {
        match self {
            Error::Exited(status) => status.success(),
            _ => matches!(self, Error::ClientClosed | Error::Closed),
        }
    }
}

impl From<&Error> for ResponseError {
    fn from(error: &Error) -> Self {
        let details = match error {
            Error::Exited(status) => json!({ "status": shell_status(*status) }),
            Error::Framing { cause: FramingError::TooLarge { limit }, .. } => {
                json!({ "limit": limit.0 })
            }
            Error::Memory { resident, limit } => json!({ "size": resident.0, "limit": limit.0 }),
            Error::Signal(signal) => json!({ "signal": signal }),
            _ => json!({}),
        };
        ResponseError::internal(&error.code(), error.to_string(), details)
    }
}

/// A status as a shell gives it: the exit code, or 128 and the number of the fatal signal.
pub(super) fn shell_status(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
