//! Logs on standard error. They hold methods, codes, sizes, counts and URIs, and never content.

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use log::LevelFilter;

use super::escape;

pub fn level_parser() -> impl TypedValueParser<Value = LevelFilter> {
    let levels = PossibleValuesParser::new(["off", "error", "warn", "info", "debug", "trace"]);
    levels.try_map(|level| level.parse::<LevelFilter>().map_err(|error| error.to_string()))
}

pub fn start(level: LevelFilter) {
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
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        log::error!("a bug: panicked at {location}");
    }));
}
