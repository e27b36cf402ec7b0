//! `plimsoll guard`.

use std::process::ExitCode;

use clap::{ArgMatches, Command};

pub fn command() -> Command {
    Command::new("guard").hide(true)
}

pub fn main(_: &ArgMatches) -> ExitCode {
    ExitCode::FAILURE
}
