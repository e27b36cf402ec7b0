//! The report as a SARIF 2.1.0 log, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Console, Finding, Input, Report, Stream, Summary};
use crate::cli::escape;
use crate::lang::Severity;
use crate::text::Uri;

const OPENING: &str = concat!(
    r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","#,
    r#""runs":[{"columnKind":"unicodeCodePoints","results":["#
);
/// The rule of a diagnostic that has no code. Code scanning refuses a result without one.
const DEFAULT_RULE: &str = "schema";

pub struct Sarif {
    stream: Stream,
    rules: BTreeSet<String>,
}

impl Sarif {
    pub fn new() -> Self {
        Sarif { stream: Stream::new(OPENING.into()), rules: BTreeSet::new() }
    }
}

/// A file's place: a relative reference, unless it is outside any repository and was named in full.
fn location(input: &Input) -> Value {
    let path = input.repository_path();
    let uri = Uri::from_file_path(path);
    let relative = uri.as_str().strip_prefix("file:///").filter(|_| path.is_relative());
    json!({"physicalLocation": {"artifactLocation": {"uri": relative.unwrap_or(uri.as_str())}}})
}

/// In a message, square brackets would make a link. Braces matter only where there are arguments.
fn message(text: &str) -> Value {
    let text = if text.contains("](") {
        text.replace('[', r"\[").replace(']', r"\]")
    } else {
        text.into()
    };
    json!({"text": text})
}

impl Report for Sarif {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()> {
        let Finding { start, end, .. } = finding;
        let mut place = location(input);
        place["physicalLocation"]["region"] = json!({
            "startLine": start.line, "startColumn": start.column,
            "endLine": end.line, "endColumn": end.column,
        });
        let level = match finding.severity {
            Severity::Error | Severity::Warning => finding.severity_name(),
            _ => "note",
        };
        let rule = finding.code_name().unwrap_or(DEFAULT_RULE.into());
        let result = json!({
            "ruleId": rule, "level": level, "message": message(&finding.message), "locations": [place],
        });
        self.rules.insert(rule);
        self.stream.item(&result, out)
    }

    fn refusal(&mut self, input: &Input, reason: &str, _: &mut Console) -> io::Result<()> {
        let locations = [location(input)];
        self.stream
            .refusals
            .push(json!({"level": "error", "message": message(reason), "locations": locations}));
        Ok(())
    }

    fn finish(&mut self, summary: &Summary, out: &mut Console) -> io::Result<()> {
        let invocation = json!({
            "executionSuccessful": summary.unchecked == 0,
            "toolExecutionNotifications": self.stream.close(out)?,
            "properties": summary,
        });
        let invocation = escape::json(&invocation)?;
        let driver = json!({
            "name": env!("CARGO_PKG_NAME"),
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Vec::from_iter(self.rules.iter().map(|id| json!({"id": id}))),
        });
        writeln!(out, r#","tool":{{"driver":{driver}}},"invocations":[{invocation}]}}]}}"#)
    }
}
