//! Limits around another LSP or MCP server. It bounds the server's failures, and is not a sandbox.
//!
//! A [`Connection`] starts a server and exchanges messages with it. A valid message passes byte for
//! byte, and one that is over a limit costs only itself. Every way to fail ends in one [`Error`], and
//! ends the server's whole process tree. `plimsoll guard` does the same for a client on standard input
//! and output.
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

// A message goes from a `pipe` through a `framer`, the `filter` and the `relay` to a `sink`. The
// `supervisor` owns the server's process `tree`; for a server over HTTP the `bridge` takes its place.
// The client is either `stdio` or a `connection`. For `--restart`, `restart` records what `replay`
// needs, and the `backlog` holds the client's messages meanwhile.
mod backlog;
mod backoff;
mod bridge;
mod connection;
mod deadline;
mod documents;
mod edits;
mod error;
mod filter;
mod frame;
mod framer;
mod handshake;
mod id_prefix;
mod inspect;
mod interception;
mod logger;
mod options;
mod pending;
mod pipe;
mod reader;
#[cfg(target_os = "linux")]
mod reexec;
mod relay;
mod replay;
mod restart;
mod sink;
mod stdio;
mod supervisor;
mod timeouts;
mod tree;

pub(crate) use bridge::{Endpoint, EndpointError, bridge};
pub use connection::Connection;
pub use error::{Error, FramingError, Side};
pub use options::Options;
#[cfg(target_os = "linux")]
pub(crate) use reexec::reexec_if_has_children;
pub use relay::Delivery;
pub(crate) use stdio::{Host, serve};

pub use crate::limits::guard::GuardLimits;
pub use crate::rpc::Protocol;
