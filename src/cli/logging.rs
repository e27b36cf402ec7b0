//! Logs on standard error. They hold methods, codes, sizes, counts and URIs, and never content.

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches};
use log::LevelFilter;

use super::escape;

const FLAG: &str = "log-level";

pub fn arg() -> Arg {
    let levels = PossibleValuesParser::new(["off", "error", "warn", "info", "debug", "trace"]);
    Arg::new(FLAG)
        .long(FLAG)
        .global(true)
        .env("PLIMSOLL_LOG")
        .value_name("LEVEL")
        .value_parser(
            levels.try_map(|level| level.parse::<LevelFilter>().map_err(|e| e.to_string())),
        )
        .default_value("warn")
        .help("What to log on standard error")
}

pub fn start(matches: &ArgMatches) {
    let level = matches.get_one(FLAG).copied().unwrap_or(LevelFilter::Warn);
    // Other crates' records could quote content, so only ours are written.
    let _ = env_logger::Builder::new()
        .filter_module(env!("CARGO_CRATE_NAME"), level)
        .format(|out, record| {
            let message = escape::inline(&record.args().to_string());
            writeln!(out, "plimsoll {}: {message}", record.level())
        })
        .try_init();
    // A panic's message can quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        log::error!("a bug: panicked at {place}");
    }));
}
