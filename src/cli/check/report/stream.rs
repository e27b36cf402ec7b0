//! Streaming output for the JSON and SARIF reports.

use std::io::{self, Write};

use serde::Serialize;

use crate::cli::escape;
use crate::cli::run::console::Console;
use crate::limits::Capped;

/// The most unchecked files that are listed at the end of a report. The summary counts them all.
const MAX_UNCHECKED: usize = 10_000;

/// Writes a JSON array of findings one item at a time, and collects the unchecked files, which are
/// written after it.
pub struct JsonStream {
    /// The text up to the array's first item, until it is written.
    opening: Option<String>,
    pub unchecked: Capped<serde_json::Value>,
}

impl JsonStream {
    pub fn new(opening: String) -> Self {
        JsonStream { opening: Some(opening), unchecked: Capped::new(MAX_UNCHECKED) }
    }

    pub fn item(&mut self, item: &impl Serialize, out: &mut Console) -> io::Result<()> {
        writeln!(out, "{}", self.opening.take().as_deref().unwrap_or(","))?;
        out.write_all(escape::json(item)?.as_bytes())
    }

    /// Ends the array, and returns the unchecked files.
    pub fn close(&mut self, out: &mut Console) -> io::Result<serde_json::Value> {
        write!(out, "{}]", self.opening.take().as_deref().unwrap_or("\n"))?;
        Ok(self.unchecked.items().into())
    }
}
