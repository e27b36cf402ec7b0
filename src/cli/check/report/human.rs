//! The report for a terminal.

use std::io::{self, Write};

use super::reporter::{Reporter, Summary};
use crate::cli::run::{console::Console, finding::Finding, inputs::Input};

pub struct HumanReporter;

impl Reporter for HumanReporter {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()> {
        writeln!(out, "{}\n", finding.show(&input.name(), out.palette))
    }

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()> {
        writeln!(out, "{}", summary.sentence())
    }
}
