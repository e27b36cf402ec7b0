//! A Streamable HTTP server for a client that speaks only stdio, in both of the protocol's eras.
//!
//! The client's messages pass the same relay as for a child process. `dispatch` then gives each a
//! thread and a connection, `exchange` reads what comes back, `session` keeps what the era of
//! `initialize` needs, and `mirror` and `tools` make the headers of the era after it.

mod alias;
mod call;
mod dispatch;
mod endpoint;
mod exchange;
mod failure;
mod intake;
mod mirror;
mod session;
mod sse;
mod tools;

use std::sync::Arc;

pub use endpoint::{Endpoint, EndpointError};

use self::session::Session;
use self::tools::Tools;
use super::link::Link;
use super::stdio::{self, Ending, Host};
use super::{Options, Protocol};

/// What the threads of a bridge share.
struct Bridge {
    link: Arc<Link>,
    endpoint: Endpoint,
    session: Session,
    tools: Tools,
}

/// Connects the MCP client on standard input and output to an HTTP server, until the client is gone.
///
/// A failure over HTTP costs only the request that met it. The process should exit afterwards, as a
/// thread may be left waiting for the client or for a connection.
pub fn bridge(endpoint: Endpoint, options: &Options, host: &Host) -> Ending {
    let options = Options { protocol: Protocol::Mcp, is_strict: false, ..options.clone() };
    stdio::attend(&options, host, |client| {
        dispatch::start(endpoint, &options, client, host.release_memory)
    })
}
