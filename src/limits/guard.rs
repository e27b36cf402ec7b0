//! The limits that only the guard has.

use std::time::Duration;

use super::{KIB, MIB, limits};

limits! {
    /// The limits on a guarded server, besides the [`Limits`](super::Limits) on its messages.
    pub struct GuardLimits;

    /// The resident memory of the server's whole process tree; 0 sets no ceiling.
    max_memory: u64 = 0, Bytes, "max-memory";
    /// The time for the server to answer a request or report progress on it; 0 sets no limit.
    request_timeout: Duration = Duration::ZERO, Time, "request-timeout";
    /// The time that the server gets to end by itself, and then to end when it is asked to.
    grace: Duration = Duration::from_secs(1), Time, "grace";
    /// At the end, the time that the client may leave the last messages unread.
    flush_timeout: Duration = Duration::from_secs(5), Time, "flush-timeout";
    /// With --strict, one message of the server's, up to and including its first response.
    strict_start_bytes: usize = 64 * KIB, Bytes, "strict-start-bytes";
    /// With --strict, one message of the server's after its first response.
    strict_message_bytes: usize = 4 * MIB, Bytes, "strict-message-bytes";
    /// With --url, requests in progress over HTTP; more wait their turn.
    max_http_requests: usize = 64, Count, "max-http-requests";
    /// With --url, the time to connect, and for the server to accept a notification or answer the bridge itself.
    connect_timeout: Duration = Duration::from_secs(30), Time, "connect-timeout";
}
