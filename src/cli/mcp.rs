//! `plimsoll mcp`: the tools for coding agents, on standard input or over HTTP.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};

use super::{limit_flags, schema_flags, system};
use crate::limits::Limits;
use crate::limits::mcp::McpLimits;
use crate::mcp::{Access, Server, random_token};
use crate::workspace::Root;

const ROOT: &str = "root";
const HTTP: &str = "http";
const NO_AUTH: &str = "no-auth";
const ALLOW_HOST: &str = "allow-host";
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

pub fn command() -> Command {
    // Every other command would pay at its start for making so many flags.
    Command::new("mcp").about("Serve coding agents by the Model Context Protocol").defer(flags)
}

fn flags(mcp: Command) -> Command {
    // The shared limits are there by now, with an editor's defaults in their help.
    let replace = |mcp: Command, arg: Arg| mcp.mut_arg(arg.get_id().clone(), |_| reword(arg));
    limit_flags::args(Limits::ALL, &Limits::for_mcp())
        .fold(mcp, replace)
        .after_help(EXAMPLES)
        .arg(
            Arg::new(ROOT)
                .long(ROOT)
                .value_name("FOLDER")
                .value_parser(value_parser!(PathBuf))
                .value_hint(ValueHint::DirPath)
                .default_value(".")
                .help("Read no file outside this folder"),
        )
        .arg(
            Arg::new(HTTP)
                .long(HTTP)
                .value_name("ADDRESS:PORT")
                .value_parser(address)
                .help("Serve Streamable HTTP at /mcp; port 0 takes any free one"),
        )
        .arg(
            Arg::new(NO_AUTH)
                .long(NO_AUTH)
                .action(ArgAction::SetTrue)
                .requires(HTTP)
                .help("Ask for no token; allowed on loopback only"),
        )
        .arg(
            Arg::new(ALLOW_HOST)
                .long(ALLOW_HOST)
                .value_name("NAME")
                .action(ArgAction::Append)
                .value_delimiter(',')
                .requires(HTTP)
                .help("Also accept this name, with any port, in Host and Origin"),
        )
        .args(limit_flags::args(McpLimits::ALL, &McpLimits::default()))
}

pub fn main(matches: &ArgMatches) -> ExitCode {
    system::tune();
    serve(matches).map_or_else(
        |reason| {
            let _ = writeln!(io::stderr(), "plimsoll: error: {reason}");
            ExitCode::from(USAGE_ERROR)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn serve(matches: &ArgMatches) -> Result<(), String> {
    // A declared conflict would miss a `--stdio` that comes before the command's name.
    if matches.contains_id(HTTP) && matches!(matches.try_get_one("stdio"), Ok(Some(true))) {
        return Err("--stdio cannot be used with --http.".into());
    }
    let folder = matches.get_one::<PathBuf>(ROOT).cloned().unwrap_or_default();
    let root = Root::new(&folder).map_err(|error| {
        format!("--root {} cannot be used: {}.", folder.display(), error.kind())
    })?;
    // What a client may send has no bearing on what a model should be sent.
    let max_reply_bytes =
        limit_flags::given(matches, Limits::ALL, Limits::for_mcp()).max_reply_bytes;
    let limits = Limits { max_reply_bytes, ..limit_flags::limits_over(matches, Limits::for_mcp()) };
    let own_limits = limit_flags::given(matches, McpLimits::ALL, McpLimits::default());
    let server = Server::new(root, schema_flags::options(matches), limits, own_limits);
    let served = match matches.get_one::<SocketAddr>(HTTP) {
        Some(&address) => {
            let (listener, access) = listen(address, matches)?;
            server.serve_http(listener, access)
        }
        None => system::unbuffered_stdout().and_then(|output| server.serve(io::stdin(), output)),
    };
    served.map_err(|error| format!("The server stopped: {error}."))
}

/// Binds the address, and tells the user how to connect.
fn listen(address: SocketAddr, matches: &ArgMatches) -> Result<(TcpListener, Access), String> {
    let given = std::env::var_os(TOKEN).map(|it| it.to_string_lossy().trim().to_owned());
    let given = given.filter(|token| !token.is_empty());
    let token = match &given {
        _ if matches.get_flag(NO_AUTH) && address.ip().is_loopback() => None,
        _ if matches.get_flag(NO_AUTH) => {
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
    let hosts = matches.get_many(ALLOW_HOST).into_iter().flatten().cloned().collect();
    Ok((listener, Access { token, hosts }))
}
