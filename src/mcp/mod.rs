//! The Model Context Protocol server: the editor's analysis, as tools for coding agents.
//!
//! `tools` does the work and knows no protocol. `handler` gives the tools to rmcp, the official SDK, which
//! speaks the protocol versions with and without `initialize`. `stdio` and `http` apply the limits to each
//! message before the SDK sees it, and pass it on through a `transport`.

mod handler;
mod http;
mod message;
mod stdio;
mod tools;
mod transport;

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use self::handler::Handler;
pub use self::http::Access;
pub(crate) use self::http::random_token;
use self::tools::Tools;
use crate::limits::mcp::McpLimits;
use crate::limits::{Limits, STACK_BYTES};
use crate::workspace::Root;
use crate::workspace::schemas::Options;

/// A server for the files in one folder. It starts an async runtime of its own when it serves.
///
/// ```
/// use std::io::{pipe, read_to_string};
///
/// use plimsoll::limits::{Limits, mcp::McpLimits};
/// use plimsoll::mcp::Server;
/// use plimsoll::workspace::{Root, schemas::Options};
///
/// let schemas = Options { offline: true, cache_folder: None, ..Options::default() };
/// let server = Server::new(Root::new(".".as_ref())?, schemas, Limits::for_mcp(), McpLimits::default());
/// let (replies, output) = pipe()?;
/// server.serve(&br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#[..], output)?;
/// assert_eq!(read_to_string(replies)?, "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Server {
    handler: Handler,
    limits: Arc<Limits>,
    mcp_limits: McpLimits,
}

impl Server {
    /// A server that reads nothing outside `root`, whatever `schemas` says.
    pub fn new(root: Root, schemas: Options, limits: Limits, mcp_limits: McpLimits) -> Self {
        let limits = Arc::new(limits);
        let tools = Tools::new(root, schemas, &limits);
        Server { handler: Handler::new(tools, &limits, &mcp_limits), limits, mcp_limits }
    }

    /// Serves one client, a message to a line, until the input ends or the output is closed.
    ///
    /// # Errors
    /// If a thread cannot start, or the input or output fails in another way.
    pub fn serve(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<()> {
        run(stdio::serve(self.handler, &self.limits, &self.mcp_limits, input, output))
    }

    /// Serves Streamable HTTP at `/mcp`, for as long as the process lives.
    ///
    /// # Errors
    /// If the listener cannot be used.
    pub fn serve_http(self, listener: TcpListener, access: Access) -> io::Result<()> {
        run(http::serve(
            http::Service::new(self.handler, self.limits, self.mcp_limits, access),
            listener,
        ))
    }
}

/// One thread is enough for the protocol, since tools run on others.
fn run(serving: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime =
        builder.enable_all().thread_name("tool").thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(serving);
    runtime.shutdown_background();
    outcome
}
