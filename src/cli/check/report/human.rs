//! The report for a terminal.

use std::io::{self, Write};

use super::{Console, Finding, Input, Report, Summary};

pub struct Human;

impl Report for Human {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()> {
        writeln!(out, "{}\n", finding.show(&input.name(), out.palette))
    }

    fn refusal(&mut self, _: &Input, _: &str, _: &mut Console) -> io::Result<()> {
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()> {
        writeln!(out, "{}", summary.sentence())
    }
}
