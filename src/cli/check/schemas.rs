//! The schemas of `check`, and whether a document had one.

use std::sync::Arc;

use clap::ArgMatches;

use crate::cli::schema_flags;
use crate::lang::Document;
use crate::lang::json::Json;

/// How much of a document could be checked.
#[derive(Clone)]
pub enum Coverage {
    Full,
    SyntaxOnly,
}

pub fn locate(_: &str) -> Result<Arc<str>, &'static str> {
    Err("this build cannot load schemas")
}

pub fn json(matches: &ArgMatches) -> Json {
    schema_flags::json(matches)
}

pub fn coverage(_: &Document) -> Coverage {
    Coverage::SyntaxOnly
}
