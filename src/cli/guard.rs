//! `plimsoll guard`, which puts limits around another server.

use std::error::Error;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use signal_hook::consts::signal;

use super::{limit_flags, lsp, schema_flags, system};
use crate::guard::{self, Endpoint, EndpointError, GuardLimits, Host, Options, Protocol};
use crate::limits::Limits;

const COMMAND: &str = "COMMAND";
const URL: &str = "url";
const HEADER: &str = "header";
const CA_FILE: &str = "ca-file";
const STRICT: &str = "strict";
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
  plimsoll guard lsp --max-memory 4GiB -- rust-analyzer
  plimsoll guard mcp -- npx -y @modelcontextprotocol/server-everything
  plimsoll guard mcp --url https://example.com/mcp --header 'Authorization: Bearer ${TOKEN}'

It bounds a server's failures. It is not a sandbox.";

pub fn command() -> Command {
    // Every other command would pay at its start for making so many flags.
    Command::new("guard").about("Put limits around another LSP or MCP server").defer(subcommands)
}

fn subcommands(guard: Command) -> Command {
    super::showing(guard, &[])
        .after_help(EXAMPLES)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(subcommand("lsp", Protocol::Lsp).about("Guard a language server"))
        .subcommand(
            subcommand("mcp", Protocol::Mcp)
                .about("Guard an MCP server, or bridge to one over HTTP")
                .args(bridge_args()),
        )
}

fn bridge_args() -> [Arg; 3] {
    // Neither has a parser, whose complaint would repeat a secret.
    let url = Arg::new(URL).long(URL).value_name("URL").conflicts_with_all([
        COMMAND,
        STRICT,
        "max-memory",
    ]);
    let header = Arg::new(HEADER).long(HEADER).value_name("NAME: VALUE").action(ArgAction::Append);
    [
        url.help("Connect to this Streamable HTTP server, in the place of a command"),
        header
            .requires(URL)
            .conflicts_with(COMMAND)
            .help("Send this header to it; ${NAME} in the value is that environment variable"),
        Arg::new(CA_FILE)
            .long(CA_FILE)
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .requires(URL)
            .conflicts_with(COMMAND)
            .help("Trust only the PEM certificates in this file"),
    ]
}

fn endpoint(url: &str, matches: &ArgMatches) -> Result<Endpoint, Box<dyn Error>> {
    let read = |path: &PathBuf| std::fs::read(path).map_err(|e| format!("{}: {e}", path.display()));
    let authorities = matches.get_one(CA_FILE).map(read).transpose()?;
    let mut endpoint = Endpoint::new(url, authorities.as_deref())?;
    for header in matches.get_many::<String>(HEADER).into_iter().flatten() {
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

fn subcommand(name: &'static str, protocol: Protocol) -> Command {
    let (Options { limits, guard, .. }, is_lsp) =
        (Options::new(protocol), protocol == Protocol::Lsp);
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
    // Unlike a timeout, a grace period makes sense at zero.
    let own = limit_flags::args(GuardLimits::ALL, &guard).map(|arg| {
        if arg.get_id() == "grace" { arg.value_parser(limit_flags::millis) } else { arg }
    });
    let server = Arg::new(COMMAND);
    let server = if is_lsp { server.required(true) } else { server.required_unless_present(URL) };
    Command::new(name)
        .after_help(EXAMPLES)
        .arg(
            server
                .num_args(1..)
                .trailing_var_arg(true)
                .value_parser(value_parser!(OsString))
                .help("The server's command and its arguments, best after --"),
        )
        .arg(
            Arg::new(STRICT)
                .long(STRICT)
                .action(ArgAction::SetTrue)
                .help("End the connection at the first fault in the server's output"),
        )
        .args(own.filter(|arg| !is_lsp || !is_among(arg, &HTTP_FLAGS)))
        .args(shared)
        // The language server's own flags reach every command, and mean nothing to this one.
        .args(lsp::args().chain(schema_flags::args()).map(|arg| arg.hide(true)))
}

fn options(protocol: Protocol, matches: &ArgMatches) -> Options {
    let mut options = Options::new(protocol);
    if protocol == Protocol::Lsp {
        let given = limit_flags::given(matches, Limits::ALL, options.limits.clone());
        options.limits = options.limits.with_document_bytes(given.max_document_bytes);
    }
    let applies = |flag| protocol == Protocol::Mcp || !HTTP_FLAGS.contains(&flag);
    let table =
        Vec::from_iter(GuardLimits::ALL.iter().filter(|limit| applies(limit.flag)).cloned());
    Options {
        limits: limit_flags::limits_over(matches, options.limits),
        guard: limit_flags::given(matches, &table, options.guard),
        is_strict: matches.get_flag(STRICT),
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
    let host = Host { signal: Arc::default(), release_memory: system::release_memory_and_code };
    for signal in signals {
        signal_hook::flag::register_usize(signal, host.signal.clone(), signal as usize)?;
    }
    // If whoever started us ignores this signal we do too, and would never learn the server's status.
    #[cfg(unix)]
    signal_hook::flag::register(signal::SIGCHLD, Arc::default())?;
    Ok(host)
}

pub fn main(matches: &ArgMatches) -> ExitCode {
    let Some((name, matches)) = matches.subcommand() else { return ExitCode::FAILURE };
    let options = options(if name == "lsp" { Protocol::Lsp } else { Protocol::Mcp }, matches);
    system::tune_for_relay();
    let host = match host() {
        Ok(host) => host,
        Err(error) => {
            log::error!("signals cannot be handled: {error}");
            return ExitCode::FAILURE;
        }
    };
    let url = matches.try_get_one::<String>(URL).ok().flatten();
    let status = match url.map(|url| endpoint(url, matches)) {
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
            let mut words = matches.get_many::<OsString>(COMMAND).into_iter().flatten();
            let mut command = std::process::Command::new(words.next().cloned().unwrap_or_default());
            command.args(words);
            guard::serve(command, &options, &host)
        }
    };
    // On Windows a status has more bits than an `ExitCode`.
    std::process::exit(status)
}
