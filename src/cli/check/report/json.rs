//! The report as one JSON object.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::reporter::{Reporter, Summary};
use super::stream::JsonStream;
use crate::cli::escape;
use crate::cli::run::{console::Console, finding::Finding, inputs::Input};
use crate::lang::DiagnosticCode;

pub struct JsonReporter(JsonStream);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    file: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
    utf16_column: usize,
    utf16_end_column: usize,
    severity: &'static str,
    code: Option<Value>,
    message: &'a str,
}

impl JsonReporter {
    pub fn new() -> Self {
        JsonReporter(JsonStream::new(r#"{"diagnostics":["#.into()))
    }
}

impl Reporter for JsonReporter {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()> {
        let Finding { start, end, message, .. } = finding;
        let entry = Entry {
            file: input.name(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            utf16_column: start.utf16_column,
            utf16_end_column: end.utf16_column,
            severity: finding.severity_name(),
            code: finding.code.map(|code| match code {
                DiagnosticCode::Number(number) => number.into(),
                DiagnosticCode::Name(name) => name.into(),
            }),
            message,
        };
        self.0.item(&entry, out)
    }

    fn unchecked(&mut self, input: &Input, reason: &str, _: &mut Console) -> io::Result<()> {
        self.0.unchecked.push(json!({"file": input.name(), "reason": reason}));
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()> {
        let (unchecked, summary) =
            (escape::json(&self.0.close(out)?)?, serde_json::to_string(summary)?);
        writeln!(out, r#","unchecked":{unchecked},"summary":{summary}}}"#)
    }
}
