//! The command line. This module parses the arguments into a plain struct for each command, and
//! runs the chosen one.

mod check;
mod escape;
mod fmt;
mod global_flags;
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

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use self::global_flags::{GlobalArgs, show_only};
use self::limit_flags::LimitFlags;

const EXAMPLES: &str = "\
Examples:
  plimsoll check                                Check every file under this folder
  plimsoll fmt --check config                   List the files that are not formatted
  plimsoll --stdio                              Serve an editor
  plimsoll --stdio --max-document-bytes 256MiB  Serve an editor, with larger files

--help lists the limits. Sizes are written as 4096, 64KiB or 8MiB, and times in seconds.";

#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
#[command(about = "A bounded language server, checker and formatter for JSON, JSONC, JSON Lines, \
    YAML, TOML and .gwdk. With no command, it serves an editor on standard input.")]
struct Cli {
    #[command(flatten)]
    global: GlobalArgs,
    #[command(subcommand)]
    command: Option<CliCommand>,
}

// With `defer`, only the chosen command's flags are built, which keeps start-up fast.
#[derive(Subcommand)]
#[command(defer = true)]
enum CliCommand {
    /// Report the problems that an editor would show
    Check(check::CheckArgs),
    /// Format files in place
    Fmt(fmt::FmtArgs),
    /// Serve coding agents by the Model Context Protocol
    Mcp(mcp::McpArgs),
    /// Put limits around another LSP or MCP server
    Guard(guard::GuardArgs),
    /// Serve an editor, as with no command
    Lsp,
    /// Print a shell's completion script
    Completions(CompletionsArgs),
}

#[derive(Args)]
#[command(mut_args = show_only(&[]))]
struct CompletionsArgs {
    shell: Shell,
}

fn print_completions(shell: Shell) -> ExitCode {
    // The generator panics if it cannot write, as when a pipe is closed, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    std::io::stdout().write_all(&script).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Parses the process's arguments, or prints help or an error and exits.
fn parse() -> Cli {
    let mut matches = Cli::command().try_get_matches().unwrap_or_else(|error| {
        // The error quotes an argument, which may be a file name that a shell's `*` supplied.
        // Parsing the escaped arguments gives the same error in a form that is safe to print.
        let escaped = std::env::args_os().map(|it| escape::line_start(&it.to_string_lossy()));
        Cli::command().try_get_matches_from(escaped).err().unwrap_or(error).exit()
    });
    let limits = LimitFlags::read(&matches);
    let mut cli = Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit());
    cli.global.limits = limits;
    cli
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    if std::env::args_os().len() == 1 && std::io::stdin().is_terminal() {
        return Cli::command().print_help().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let Cli { global, command } = parse();
    logging::start(global.log_level);
    // A guarded server would inherit the ignored signal.
    if !matches!(command, Some(CliCommand::Guard(_))) {
        system::ignore_file_size_signal();
    }
    match command.unwrap_or(CliCommand::Lsp) {
        CliCommand::Check(args) => check::main(args, &global),
        CliCommand::Fmt(args) => fmt::main(args, &global),
        CliCommand::Mcp(args) => mcp::main(args, &global),
        CliCommand::Guard(args) => guard::main(args, &global),
        CliCommand::Lsp => lsp::main(&global),
        CliCommand::Completions(args) => print_completions(args.shell),
    }
}
