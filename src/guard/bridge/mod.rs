//! The bridge: a Streamable HTTP server for an MCP client that speaks only stdio.
//!
//! The client's messages pass the same relay as for a child process, into the `queue`. `dispatch` gives
//! each a `task`, on which the `client` sends it in one `exchange`, or two if the first did not run.
//! Protocol versions up to 2025-11-25 need a `session`; later ones need the headers that `message` and
//! `tool_headers` make.

mod body;
mod client;
mod dispatch;
mod endpoint;
mod error;
mod exchange;
mod message;
mod queue;
mod session;
mod sse;
mod task;
mod tool_headers;

pub use endpoint::{Endpoint, EndpointError};

use super::options::Options;
use super::stdio::{self, Host};
use crate::rpc::Protocol;

/// Connects the MCP client on standard input and output to an HTTP server until the client is gone, and
/// gives the status to exit with.
///
/// A failure over HTTP costs only the request that met it. The process should exit afterwards, as a
/// thread may be left waiting for the client or for a connection.
pub fn bridge(endpoint: Endpoint, options: &Options, host: &Host) -> i32 {
    let options =
        Options { protocol: Protocol::Mcp, is_strict: false, restart: false, ..options.clone() };
    let start = |client| dispatch::start(endpoint, &options, client, host.release_memory);
    stdio::serve_with(&options, host, start)
}
