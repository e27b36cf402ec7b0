//! The command line.

mod check;
mod escape;
mod fmt;
mod guard;
mod limit_flags;
mod logging;
mod lsp;
mod mcp;
mod run;
mod schema_flags;
mod system;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use crate::limits::Limits;

const SHELL: &str = "SHELL";
const EXAMPLES: &str = "\
Examples:
  plimsoll check                                Check every file under this folder
  plimsoll fmt --check config                   List the files that are not formatted
  plimsoll --stdio                              Serve an editor
  plimsoll --stdio --max-document-bytes 256MiB  Serve an editor, with larger files

Sizes are written as 4096, 64KiB or 8MiB, and times in seconds.";

/// Parts of the names of the shared flags that bear on any command that reads files, and on `check`.
const FILE_FLAGS: &[&str] = &[
    "document-bytes",
    "document-depth",
    "reply",
    "gwdk-bytes",
    "offline",
    "trust-host",
    "catalog",
    "cache-dir",
];
const CHECK_FLAGS: &[&str] = &["diagnostics", "schema", "index"];

/// Every command takes the shared flags, so that one list will do for all. Its help shows only these.
fn showing(command: Command, parts: &[&str]) -> Command {
    command.mut_args(|arg| {
        let is_named = |part: &&str| arg.get_id().as_str().contains(part);
        let is_idle = arg.is_global_set() && !parts.iter().chain(&["log-level"]).any(is_named);
        if is_idle { arg.hide(true) } else { arg }
    })
}

fn command() -> Command {
    Command::new(env!("CARGO_PKG_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "A bounded language server, checker and formatter for JSON, JSONC, JSON Lines and .gwdk. \
             With no command, it serves an editor on standard input.",
        )
        .after_help(EXAMPLES)
        .args(lsp::args())
        .arg(logging::arg())
        .args(schema_flags::args())
        .args(limit_flags::args(Limits::ALL, &Limits::default()))
        .subcommand(check::command().defer(|it| showing(it, &[FILE_FLAGS, CHECK_FLAGS].concat())))
        .subcommand(fmt::command().defer(|it| showing(it, FILE_FLAGS)))
        .subcommand(mcp::command())
        .subcommand(guard::command())
        .subcommand(Command::new("lsp").about("Serve an editor, as with no command"))
        .subcommand(
            Command::new("completions")
                .about("Print a shell's completion script")
                .arg(Arg::new(SHELL).required(true).value_parser(value_parser!(Shell)))
.defer(|it| showing(it, &[])),
        )
}

fn completions(matches: &ArgMatches) -> ExitCode {
    // The generator panics if it cannot write, as when a pipe is closed.
    let mut script = Vec::new();
    if let Some(&shell) = matches.get_one::<Shell>(SHELL) {
        clap_complete::generate(shell, &mut command(), env!("CARGO_PKG_NAME"), &mut script);
    }
    std::io::stdout().write_all(&script).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    if std::env::args_os().len() == 1 && std::io::stdin().is_terminal() {
        return command().print_help().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let matches = command().try_get_matches().unwrap_or_else(|error| {
        // The error quotes an argument, which may be a file's name that a shell's `*` supplied.
        let safe = std::env::args_os().map(|it| escape::harmless(&it.to_string_lossy()));
        command().try_get_matches_from(safe).err().unwrap_or(error).exit()
    });
    logging::start(&matches);
    // A guarded server would inherit it.
    if matches.subcommand_name() != Some("guard") {
        system::survive_file_limit();
    }
    match matches.subcommand() {
        Some(("check", matches)) => check::main(matches),
        Some(("fmt", matches)) => fmt::main(matches),
        Some(("mcp", matches)) => mcp::main(matches),
        Some(("guard", matches)) => guard::main(matches),
        Some(("completions", matches)) => completions(matches),
        _ => lsp::run(&matches),
    }
}
