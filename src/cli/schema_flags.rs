//! The flags that say where schemas may come from.

use clap::{Arg, ArgMatches};

use crate::lang::json::Json;

pub fn args() -> impl Iterator<Item = Arg> {
    std::iter::empty()
}

pub fn json(_: &ArgMatches) -> Json {
    Json::default()
}
