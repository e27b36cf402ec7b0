//! `plimsoll guard`, which puts limits around another server.

use std::error::Error;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Arg, Args, Subcommand};
use signal_hook::consts::signal;

use super::global_flags::{GlobalArgs, show_only};
use super::limit_flags::{self, LimitFlags};
use super::system;
use crate::guard::{self, Endpoint, EndpointError, GuardLimits, Host, Options, Protocol};
use crate::limits::Limits;

const PENDING: &str = "max-pending-requests";
const USAGE: u8 = 2;

/// The flags of [`Limits`] that have an effect here: with either protocol, with LSP, and with MCP.
const SHARED_FLAGS: [&str; 5] =
    ["max-message-bytes", "max-discard-bytes", "frame-timeout", "max-queue-bytes", PENDING];
const LSP_FLAGS: [&str; 3] = ["max-document-bytes", "max-open-document", "max-header-"];
const MCP_FLAGS: [&str; 3] = ["max-message-depth", "max-message-values", "max-argument-"];
const HTTP_FLAGS: [&str; 2] = ["max-http-requests", "connect-timeout"];

const EXAMPLES: &str = "\
Examples:
  plimsoll guard lsp --restart --max-memory 4GiB -- rust-analyzer
  plimsoll guard mcp -- npx -y @modelcontextprotocol/server-everything
  plimsoll guard mcp --url https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'

--help lists the limits. The guard bounds a server's failures. It is not a sandbox.";

#[derive(Args)]
#[command(after_help = EXAMPLES, arg_required_else_help = true, mut_args = show_only(&[]))]
pub struct GuardArgs {
    #[command(subcommand)]
    command: GuardCommand,
}

#[derive(Subcommand)]
enum GuardCommand {
    /// Guard a language server
    #[command(args = limit_args(Protocol::Lsp), mut_arg("command", |arg| arg.required(true)))]
    Lsp(ServerArgs),
    /// Guard an MCP server, or bridge to one over HTTP
    #[command(args = limit_args(Protocol::Mcp))]
    #[command(mut_arg("command", |arg| arg.required_unless_present("url")))]
    Mcp {
        #[command(flatten)]
        server: ServerArgs,
        #[command(flatten)]
        bridge: BridgeArgs,
    },
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
struct ServerArgs {
    /// The server's command and its arguments, best after --
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Start the server again when it crashes or crosses --max-memory
    #[arg(long)]
    restart: bool,
    /// End the connection at the first error in the server's output
    #[arg(long)]
    strict: bool,
}

// The URL and the headers are plain strings, because a parser's error would print a secret.
#[derive(Args, Default)]
struct BridgeArgs {
    /// Connect to this Streamable HTTP server, in the place of a command
    #[arg(long, conflicts_with_all = ["command", "restart", "strict", "max-memory"])]
    url: Option<String>,
    /// Send this header to it; ${NAME} in the value is that environment variable
    #[arg(long, value_name = "NAME: VALUE", requires = "url", conflicts_with = "command")]
    header: Vec<String>,
    /// Trust only the PEM certificates in this file
    #[arg(long, value_name = "FILE", requires = "url", conflicts_with = "command")]
    ca_file: Option<PathBuf>,
}

fn endpoint(url: &str, args: &BridgeArgs) -> Result<Endpoint, Box<dyn Error>> {
    let read = |path: &PathBuf| std::fs::read(path).map_err(|e| format!("{}: {e}", path.display()));
    let authorities = args.ca_file.as_ref().map(read).transpose()?;
    let mut endpoint = Endpoint::new(url, authorities.as_deref())?;
    for header in &args.header {
        let (name, value) = header.split_once(':').ok_or(EndpointError::Name)?;
        endpoint = endpoint.header(name, &expand(value)?)?;
    }
    if endpoint.exposes_headers() {
        log::warn!("the headers are sent unencrypted, as the address is not https://");
    }
    Ok(endpoint)
}

/// Replaces each `${NAME}` with that variable, so that a secret need not be on a command line.
fn expand(mut value: &str) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = value.split_once("${") {
        let is_name =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let named = rest.split_once('}').filter(|(name, _)| is_name(name));
        let (name, after) =
            named.ok_or("in a header, ${ is not followed by a variable's name and }")?;
        let variable = std::env::var(name).ok().filter(|variable| !variable.is_empty());
        let variable = variable
            .ok_or_else(|| format!("a header needs the variable {name}, which is not set"))?;
        expanded.extend([before, &variable]);
        value = after;
    }
    Ok(expanded + value)
}

/// The limit flags for one protocol, with its defaults. Those that have no effect are hidden.
fn limit_args(protocol: Protocol) -> Vec<Arg> {
    let Options { limits, guard, .. } = Options::new(protocol);
    let is_lsp = protocol == Protocol::Lsp;
    let is_among =
        |arg: &Arg, flags: &[&str]| flags.iter().any(|f| arg.get_id().as_str().starts_with(f));
    let shared = limit_flags::args(Limits::ALL, &limits).map(|arg| {
        let applies = is_among(&arg, &SHARED_FLAGS)
            || is_among(&arg, if is_lsp { &LSP_FLAGS } else { &MCP_FLAGS });
        let arg = arg.hide(!applies);
        match arg.get_id().as_str() {
            PENDING => {
                limit_flags::reworded(arg, "Requests in progress; past it, more are refused")
            }
            "max-message-bytes" if !is_lsp => limit_flags::reworded(arg, "One message"),
            _ => arg,
        }
    });
    // Unlike other times, these two have a meaning at zero.
    let own = limit_flags::args(GuardLimits::ALL, &guard).map(|arg| {
        let takes_zero = is_among(&arg, &["grace", "request-timeout"]);
        if takes_zero { arg.value_parser(limit_flags::millis) } else { arg }
    });
    own.filter(|arg| !is_lsp || !is_among(arg, &HTTP_FLAGS)).chain(shared).collect()
}

fn options(protocol: Protocol, server: &ServerArgs, flags: &LimitFlags) -> Options {
    let Options { mut limits, guard, .. } = Options::new(protocol);
    if protocol == Protocol::Lsp {
        let document_bytes = flags.apply(Limits::ALL, limits.clone()).max_document_bytes;
        limits = limits.with_document_bytes(document_bytes);
    }
    let guard = flags.apply(GuardLimits::ALL, guard);
    Options {
        limits: flags.over(limits),
        guard,
        is_strict: server.strict,
        restart: server.restart,
        protocol,
    }
}

fn host() -> std::io::Result<Host> {
    #[cfg(unix)]
    let signals = [signal::SIGTERM, signal::SIGINT, signal::SIGQUIT]
        .into_iter()
        .chain((!system::ignores_hang_up()).then_some(signal::SIGHUP));
    #[cfg(windows)]
    let signals = [signal::SIGTERM, signal::SIGINT, signal::SIGBREAK];
    let host = Host { signal: Arc::default(), release_memory: system::release_memory };
    for signal in signals {
        signal_hook::flag::register_usize(signal, host.signal.clone(), signal as usize)?;
    }
    // If whoever started us ignores this signal we do too, and would never learn the server's status.
    #[cfg(unix)]
    signal_hook::flag::register(signal::SIGCHLD, Arc::default())?;
    Ok(host)
}

pub fn main(args: GuardArgs, global: &GlobalArgs) -> ExitCode {
    let (protocol, server, bridge) = match args.command {
        GuardCommand::Lsp(server) => (Protocol::Lsp, server, BridgeArgs::default()),
        GuardCommand::Mcp { server, bridge } => (Protocol::Mcp, server, bridge),
    };
    let options = options(protocol, &server, &global.limits);
    if options.is_strict && (options.restart || !options.guard.request_timeout.is_zero()) {
        log::warn!("--restart and --request-timeout have no effect with --strict");
    }
    system::tune_for_relay();
    let host = match host() {
        Ok(host) => host,
        Err(error) => {
            log::error!("signals cannot be handled: {error}");
            return ExitCode::FAILURE;
        }
    };
    let status = match bridge.url.as_ref().map(|url| endpoint(url, &bridge)) {
        Some(Ok(endpoint)) => guard::bridge(endpoint, &options, &host),
        Some(Err(error)) => {
            log::error!("{error}");
            return ExitCode::from(USAGE);
        }
        None => {
            #[cfg(target_os = "linux")]
            if let Some(status) = guard::reexec_if_has_children(&host) {
                std::process::exit(status);
            }
            let mut words = server.command.into_iter();
            let mut command = std::process::Command::new(words.next().unwrap_or_default());
            command.args(words);
            guard::serve(command, &options, &host)
        }
    };
    // On Windows a status has more bits than an `ExitCode`.
    std::process::exit(status)
}
