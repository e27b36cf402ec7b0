//! `plimsoll lsp`, which is also what runs when no command is given.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::{limit_flags, schema_flags, system};
use crate::lsp::{Exit, Server, System};
use crate::workspace::gwdk;

const EDITOR_PROCESS: &str = "clientProcessId";
/// Clients of vscode-json-language-server may ask for these.
const OTHER_TRANSPORTS: [&str; 3] = ["node-ipc", "socket", "pipe"];
const FATAL: u8 = 3;

pub fn args() -> impl Iterator<Item = Arg> {
    let refused = OTHER_TRANSPORTS.map(|flag| {
        let refuse =
            move |_: &str| Err::<String, _>(format!("plimsoll has no --{flag}; use --stdio"));
        Arg::new(flag)
            .long(flag)
            .hide(true)
            .num_args(0..=1)
            .default_missing_value("")
            .value_parser(refuse)
    });
    let args = [
        Arg::new("stdio")
            .long("stdio")
            .action(ArgAction::SetTrue)
            .help("Serve on standard input and output"),
        Arg::new(EDITOR_PROCESS)
            .long(EDITOR_PROCESS)
            .value_name("PID")
            .value_parser(value_parser!(u32))
            .help("Exit when this process does"),
    ];
    args.into_iter().chain(refused).map(|arg| arg.global(true))
}

pub fn run(matches: &ArgMatches) -> ExitCode {
    system::tune();
    let server = Server::new(limit_flags::limits(matches))
        .language(gwdk::language())
        .language(schema_flags::json(matches))
        .system(System {
            is_running: system::is_running,
            editor_process: matches.get_one(EDITOR_PROCESS).copied(),
            release_memory: system::release_memory,
        });
    let output = system::unbuffered_stdout().map_err(Into::into);
    match output.and_then(|output| server.serve(std::io::stdin(), output)) {
        Ok(Exit::Orderly) => ExitCode::SUCCESS,
        Ok(Exit::Abrupt) => ExitCode::FAILURE,
        Err(error) => {
            log::error!("{error}");
            ExitCode::from(FATAL)
        }
    }
}
