//! The limits that only the MCP server has, and its own defaults for the others.

use std::time::Duration;

use super::{Limits, MIB, limits};

limits! {
    /// The limits on MCP's calls, connections and sessions.
    pub struct McpLimits;

    /// Calls in progress; past it, standard input waits and HTTP answers 429.
    max_concurrent_calls: usize = 64, Count, "max-concurrent-calls";
    /// The time for one tool call.
    call_timeout: Duration = Duration::from_secs(120), Time, "call-timeout";
    /// HTTP connections open at once.
    max_connections: usize = 256, Count, "max-connections";
    /// HTTP sessions open at once; past it, the one that has been idle longest ends.
    max_sessions: usize = 256, Count, "max-sessions";
    /// The time from a session's last answer until it ends.
    session_idle_timeout: Duration = Duration::from_secs(24 * 60 * 60), Time, "session-idle-timeout";
}

impl Limits {
    /// The defaults for MCP, whose messages go into a model's context and whose diagnostics are paged.
    pub fn for_mcp() -> Limits {
        Limits {
            frame_timeout: Duration::from_secs(30),
            max_diagnostics: 10_000,
            ..Limits::default().with_message_bytes(MIB)
        }
    }
}
