//! `plimsoll mcp`: the tools for coding agents, on standard input or over HTTP.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, Args, ValueHint};

use super::global_flags::GlobalArgs;
use super::{limit_flags, system};
use crate::limits::Limits;
use crate::limits::mcp::McpLimits;
use crate::mcp::{Access, Server, random_token};
use crate::workspace::Root;

const TOKEN: &str = "PLIMSOLL_MCP_TOKEN";
const USAGE_ERROR: u8 = 2;
const EXAMPLES: &str = "\
Examples:
  plimsoll mcp                         Serve this folder on standard input and output
  plimsoll mcp --root ~/shop           Serve another folder
  plimsoll mcp --http 127.0.0.1:8000   Serve at http://127.0.0.1:8000/mcp

Over HTTP, clients send the bearer token in PLIMSOLL_MCP_TOKEN, or else the one that is printed.";

/// An address with a port, where `localhost` or no address at all is IPv4's loopback.
fn address(written: &str) -> Result<SocketAddr, &'static str> {
    let port = written.strip_prefix("localhost:").unwrap_or(written).parse();
    let on_loopback = port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    on_loopback
        .or_else(|_| written.parse())
        .map_err(|_| "write an address and a port, as 127.0.0.1:8000")
}

/// A shared limit's flag, with help that is true of this command.
fn reword(arg: Arg) -> Arg {
    let about = match arg.get_id().as_str() {
        "max-message-bytes" => "One line of standard input, or one HTTP body",
        "max-reply-bytes" => "One reply",
        "max-discard-bytes" => {
            "The largest oversized HTTP body that is skipped; a larger one ends its connection"
        }
        "frame-timeout" => {
            "The time for an HTTP client to send headers, to send a body, or to take a response"
        }
        "max-pending-requests" | "max-edits" | "max-tokens" | "max-tree-nodes" => {
            return arg.hide(true);
        }
        _ => return arg,
    };
    limit_flags::reworded(arg, about)
}

/// For `Command::mut_args`: replaces each global limit flag, whose help shows an editor's default.
fn with_own_defaults() -> impl FnMut(Arg) -> Arg {
    let own = Vec::from_iter(limit_flags::args(Limits::ALL, &Limits::for_mcp()));
    move |arg| own.iter().find(|it| it.get_id() == arg.get_id()).cloned().map_or(arg, reword)
}

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = with_own_defaults())]
#[command(args = limit_flags::args(McpLimits::ALL, &McpLimits::default()))]
pub struct McpArgs {
    /// Read no file outside this folder
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath, default_value = ".")]
    root: PathBuf,
    /// Serve Streamable HTTP at /mcp; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS:PORT", value_parser = address)]
    http: Option<SocketAddr>,
    /// Ask for no token; allowed on loopback only
    #[arg(long, requires = "http")]
    no_auth: bool,
    /// Also accept this name, with any port, in Host and Origin
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "http")]
    allow_host: Vec<String>,
}

pub fn main(args: McpArgs, global: &GlobalArgs) -> ExitCode {
    system::tune();
    serve(args, global).map_or_else(
        |reason| {
            let _ = writeln!(io::stderr(), "plimsoll: error: {reason}");
            ExitCode::from(USAGE_ERROR)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn serve(args: McpArgs, global: &GlobalArgs) -> Result<(), String> {
    // A declared conflict would miss a `--stdio` that comes before the command's name.
    if args.http.is_some() && global.stdio {
        return Err("--stdio cannot be used with --http.".into());
    }
    let root = Root::new(&args.root).map_err(|error| {
        format!("--root {} cannot be used: {}.", args.root.display(), error.kind())
    })?;
    // Unlike in the language server, the reply limit does not follow the message limit: what a
    // client may send says nothing about what a model should receive.
    let max_reply_bytes = global.limits.apply(Limits::ALL, Limits::for_mcp()).max_reply_bytes;
    let limits = Limits { max_reply_bytes, ..global.limits.over(Limits::for_mcp()) };
    let own_limits = global.limits.apply(McpLimits::ALL, McpLimits::default());
    let server = Server::new(root, global.schemas.options(), limits, own_limits);
    let served = match args.http {
        Some(address) => {
            let (listener, access) = listen(address, args)?;
            server.serve_http(listener, access)
        }
        None => system::unbuffered_stdout().and_then(|output| server.serve(io::stdin(), output)),
    };
    served.map_err(|error| format!("The server stopped: {error}."))
}

/// Binds the address, and tells the user how to connect.
fn listen(address: SocketAddr, args: McpArgs) -> Result<(TcpListener, Access), String> {
    let given = std::env::var_os(TOKEN).map(|it| it.to_string_lossy().trim().to_owned());
    let given = given.filter(|token| !token.is_empty());
    let token = match &given {
        _ if args.no_auth && address.ip().is_loopback() => None,
        _ if args.no_auth => {
            return Err(
                "--no-auth is allowed only on a loopback address, such as 127.0.0.1.".into()
            );
        }
        Some(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => Some(token.clone()),
        Some(_) => return Err(format!("{TOKEN} must be printable ASCII, with no spaces.")),
        None => Some(random_token().map_err(|error| format!("No token can be made: {error}."))?),
    };
    let unusable = |error: io::Error| format!("--http {address} cannot be used: {error}.");
    let listener = TcpListener::bind(address).map_err(unusable)?;
    let mut notice = format!(
        "plimsoll: serving MCP at http://{}/mcp\n",
        listener.local_addr().map_err(unusable)?
    );
    if let Some(token) = token.as_ref().filter(|_| given.is_none()) {
        notice += &format!("plimsoll: bearer token: {token}\n");
    }
    if !address.ip().is_loopback() {
        notice +=
            "plimsoll: HTTP is not encrypted, so the network can read the token and the files.\n";
    }
    let _ = io::stderr().write_all(notice.as_bytes());
    Ok((listener, Access { token, hosts: args.allow_host }))
}
