//! The command line.

mod limit_flags;
mod logging;
mod lsp;
mod schema_flags;
mod system;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Command;

const EXAMPLES: &str = "\
Examples:
  plimsoll --stdio                              Serve an editor
  plimsoll --stdio --max-document-bytes 256MiB  The same, for larger files

Sizes are written as 4096, 64KiB or 8MiB, and times in seconds.";

fn command() -> Command {
    Command::new(env!("CARGO_PKG_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "A bounded language server. An editor starts it, and speaks to it on standard input.",
        )
        .after_help(EXAMPLES)
        .args(lsp::args())
        .arg(logging::arg())
        .args(schema_flags::args())
        .args(limit_flags::args())
        .subcommand(Command::new("lsp").about("Serve an editor, as with no command"))
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    if std::env::args_os().len() == 1 && std::io::stdin().is_terminal() {
        return command().print_help().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let matches = command().get_matches();
    logging::start(&matches);
    lsp::run(&matches)
}
