//! Limits around another LSP or MCP server. It is a bound on failure, and not a sandbox.
//!
//! A [`Connection`] starts a server and exchanges messages with it. [`serve`] does the same for a
//! client on this process's standard streams, and [`bridge()`] gives that client a server over HTTP.
//! Either way, a sound message passes byte for byte, one
//! that is over a limit costs only itself, and every way to fail ends in one [`Error`] and takes the
//! server's whole process tree with it.
//!
//! ```
//! # #[cfg(unix)] {
//! use std::process::Command;
//!
//! use plimsoll::guard::{Connection, Options, Protocol};
//!
//! let mut server = Command::new("sh");
//! server.args(["-c", r#"read request; echo '{"jsonrpc":"2.0","id":1,"result":{}}'"#]);
//! let connection = Connection::spawn(server, &Options::new(Protocol::Mcp))?;
//!
//! connection.send(r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#)?;
//! assert_eq!(connection.receive()?, br#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
//! assert_eq!(connection.receive().unwrap_err().code(), "guard_child_exited");
//! # }
//! # Ok::<(), plimsoll::guard::Error>(())
//! ```

mod bridge;
mod connection;
#[cfg(target_os = "linux")]
mod delegate;
mod documents;
mod edits;
mod error;
mod framer;
mod link;
mod notes;
mod patience;
mod pending;
mod pipe;
mod relay;
mod shape;
mod sink;
mod stdio;
mod supervisor;
mod tree;

pub use bridge::{Endpoint, EndpointError, bridge};
pub use connection::{Connection, Delivery};
#[cfg(target_os = "linux")]
pub use delegate::delegate;
pub use error::{Error, Fault, Side};
pub use stdio::{Ending, Host, serve};

use crate::limits::Limits;
pub use crate::limits::guard::GuardLimits;
pub use crate::rpc::Protocol;

/// How a server is guarded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// What it speaks.
    pub protocol: Protocol,
    /// The limits on messages and documents.
    pub limits: Limits,
    /// The limits on its processes, and the rest.
    pub guard: GuardLimits,
    /// Whether any fault in the server's output is terminal.
    pub is_strict: bool,
}

impl Options {
    /// The defaults for a protocol.
    pub fn new(protocol: Protocol) -> Self {
        // An id costs little to remember, and a sound server may have many requests in progress.
        let limits = Limits { max_pending_requests: 1 << 16, ..Limits::default() };
        let limits = match protocol {
            Protocol::Lsp => limits,
            Protocol::Mcp => limits.with_message_bytes(32 << 20),
        };
        Options { protocol, limits, guard: GuardLimits::default(), is_strict: false }
    }
}
