//! What a guarded connection is configured with.

use std::time::Duration;

use crate::limits::Limits;
use crate::limits::guard::GuardLimits;
use crate::rpc::Protocol;

/// How a server is guarded. Start from [`Options::new`], and set the fields that should differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The protocol that it speaks.
    pub protocol: Protocol,
    /// The limits on messages and documents.
    pub limits: Limits,
    /// The limits on its memory and time.
    pub guard: GuardLimits,
    /// Whether any malformed or oversized message of the server's ends the connection.
    pub is_strict: bool,
    /// Whether a server that fails is started again. It has no effect with `is_strict`.
    pub restart: bool,
}

impl Options {
    /// The defaults for a protocol.
    pub fn new(protocol: Protocol) -> Self {
        // An id costs little to remember, and a healthy server may have many requests in progress.
        let limits = Limits { max_pending_requests: 1 << 16, ..Limits::default() };
        let limits = match protocol {
            Protocol::Lsp => limits,
            Protocol::Mcp => limits.with_message_bytes(32 << 20),
        };
        Options {
            protocol,
            limits,
            guard: GuardLimits::default(),
            is_strict: false,
            restart: false,
        }
    }

    pub(super) fn restarts(&self) -> bool {
        self.restart && !self.is_strict
    }

    pub(super) fn request_timeout(&self) -> Option<Duration> {
        Some(self.guard.request_timeout).filter(|time| !time.is_zero() && !self.is_strict)
    }
}
