//! The flags that say where schemas may come from.

use std::convert::Infallible;
use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use crate::json::Json;
use crate::workspace::schemas::{self, Loader, Options, TrustedHost};

const OFFLINE: &str = "offline";
const TRUST_HOST: &str = "trust-host";
const CATALOG: &str = "catalog";
const CACHE_DIR: &str = "cache-dir";

pub fn args() -> impl Iterator<Item = Arg> {
    let flag = |name| Arg::new(name).long(name).global(true).help_heading("Schemas");
    let catalog = |text: &str| Ok::<_, Infallible>((text != "none").then(|| schemas::locate(text)));
    [
        flag(OFFLINE)
            .env("PLIMSOLL_OFFLINE")
            .action(ArgAction::SetTrue)
            .value_parser(FalseyValueParser::new())
            .help("Open no connection, and use what is in the cache"),
        flag(TRUST_HOST)
            .value_name("HOST")
            .action(ArgAction::Append)
            .value_delimiter(',')
            .value_parser(value_parser!(TrustedHost))
            .help("Also download from this host, such as example.com or localhost:8080"),
        flag(CATALOG)
            .value_name("URL|PATH")
            .value_parser(catalog)
            .help("The catalog that gives files their schemas, or `none` [default: SchemaStore's]"),
        flag(CACHE_DIR)
            .env("PLIMSOLL_CACHE_DIR")
            .value_name("FOLDER")
            .value_parser(value_parser!(PathBuf))
            .help("Where downloads are kept [default: plimsoll/schemas in the user's cache]"),
    ]
    .into_iter()
}

pub fn options(matches: &ArgMatches) -> Options {
    let usual = Options::default();
    Options {
        offline: matches.get_flag(OFFLINE),
        trusted_hosts: matches.get_many(TRUST_HOST).into_iter().flatten().cloned().collect(),
        catalog: matches.get_one(CATALOG).cloned().unwrap_or(usual.catalog),
        cache_folder: matches.get_one(CACHE_DIR).cloned().or(usual.cache_folder),
        ..usual
    }
}

/// A loader that waits for downloads, for a command that soon ends.
pub fn loader_for_command(matches: &ArgMatches) -> Loader {
    Loader::new(Options { waits: true, looks_once: true, ..options(matches) })
}

/// The JSON language for an editor.
pub fn json(matches: &ArgMatches) -> Json {
    Json::new(Loader::new(options(matches)))
}
