//! The output formats of `check`. Each writes findings as they come.

mod github;
mod human;
mod json;
mod sarif;

use std::io::{self, Write};

use clap::{Arg, ArgMatches};
use serde::Serialize;

use crate::cli::escape;
use crate::cli::run::console::{Console, counted};
use crate::cli::run::finding::Finding;
use crate::cli::run::inputs::Input;
use crate::limits::Capped;

const FLAG: &str = "output-format";
/// The most refusals that are held for the end of a report. The summary counts them all.
const MAX_REFUSALS: usize = 10_000;

pub fn arg() -> Arg {
    Arg::new(FLAG)
        .long(FLAG)
        .value_name("FORMAT")
        .value_parser(["human", "json", "github", "sarif"])
        .default_value("human")
        .help("How to report")
}

pub fn chosen(matches: &ArgMatches) -> Box<dyn Report> {
    match matches.get_one::<String>(FLAG).map(String::as_str) {
        Some("json") => Box::new(json::Json::new()),
        Some("github") => Box::new(github::GitHub),
        Some("sarif") => Box::new(sarif::Sarif::new()),
        _ => Box::new(human::Human),
    }
}

pub trait Report: Send {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()>;

    /// Takes a reason for not checking a file, which no finding gives. It is on standard error too.
    fn refusal(&mut self, input: &Input, reason: &str, out: &mut Console) -> io::Result<()>;

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()>;
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub files: usize,
    pub errors: usize,
    pub warnings: usize,
    /// With information and deprecations.
    pub hints: usize,
    pub syntax_only: usize,
    pub unchecked: usize,
}

impl Summary {
    fn sentence(&self) -> String {
        if self.files == 0 {
            return "There are no files to check.".into();
        }
        let kinds = [(self.errors, "error"), (self.warnings, "warning"), (self.hints, "hint")];
        let found =
            kinds.iter().filter(|kind| kind.0 > 0).map(|&(count, noun)| counted(count, noun));
        let mut sentence = match found.reduce(|all, next| all + ", " + &next) {
            Some(found) => format!("{found} in {}.", counted(self.files, "file")),
            None => format!("No problems in {}.", counted(self.files - self.unchecked, "file")),
        };
        if self.syntax_only > 0 {
            sentence += &format!(" {} checked for syntax only (no schema).", self.syntax_only);
        }
        if self.unchecked > 0 {
            sentence += &format!(" {} could not be checked.", self.unchecked);
        }
        sentence
    }
}

/// A JSON text whose first array is written an item at a time, and whose refusals follow that.
struct Stream {
    /// The text up to the array's first item, until it is written.
    opening: Option<String>,
    refusals: Capped<serde_json::Value>,
}

impl Stream {
    fn new(opening: String) -> Self {
        Stream { opening: Some(opening), refusals: Capped::new(MAX_REFUSALS) }
    }

    fn item(&mut self, item: &impl Serialize, out: &mut Console) -> io::Result<()> {
        writeln!(out, "{}", self.opening.take().as_deref().unwrap_or(","))?;
        out.write_all(escape::json(item)?.as_bytes())
    }

    /// Ends the array, and returns the refusals.
    fn close(&mut self, out: &mut Console) -> io::Result<serde_json::Value> {
        write!(out, "{}]", self.opening.take().as_deref().unwrap_or("\n"))?;
        Ok(self.refusals.items().into())
    }
}
