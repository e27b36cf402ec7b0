//! The report as GitHub Actions' workflow commands, which become annotations.

use std::io::{self, Write};

use super::reporter::{Reporter, Summary};
use crate::cli::escape;
use crate::cli::run::{
    console::Console,
    finding::Finding,
    inputs::{Input, with_slashes},
};
use crate::lang::Severity;

pub struct GitHubReporter;

fn data(text: &str) -> String {
    escape::inline(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

impl Reporter for GitHubReporter {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()> {
        let Finding { start, end, .. } = finding;
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Information | Severity::Hint => "notice",
        };
        write!(
            out,
            "::{level} file={},line={}",
            property(&with_slashes(input.repository_path())),
            start.line
        )?;
        // GitHub takes columns only within one line.
        if start.line == end.line {
            write!(out, ",col={},endColumn={}", start.column, end.column)?;
        }
        let code = finding.code_name().map(|code| format!(" ({code})")).unwrap_or_default();
        writeln!(out, ",endLine={},title=plimsoll{code}::{}", end.line, data(&finding.message))
    }

    fn unchecked(&mut self, input: &Input, reason: &str, out: &mut Console) -> io::Result<()> {
        let file = property(&with_slashes(input.repository_path()));
        writeln!(out, "::error file={file},title=plimsoll (not checked)::{}", data(reason))
    }

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()> {
        out.note(summary.sentence());
        Ok(())
    }
}
