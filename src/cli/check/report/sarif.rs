//! The report as a SARIF 2.1.0 log, for code scanning.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::reporter::{Reporter, Summary};
use super::stream::JsonStream;
use crate::cli::escape;
use crate::cli::run::{console::Console, finding::Finding, inputs::Input};
use crate::lang::Severity;
use crate::text::Uri;

const OPENING: &str = concat!(
    r#"{"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","#,
    r#""runs":[{"columnKind":"unicodeCodePoints","results":["#
);
/// The rule of a diagnostic that has no code. Code scanning refuses a result without one.
const DEFAULT_RULE: &str = "schema";

pub struct SarifReporter {
    stream: JsonStream,
    rules: BTreeSet<String>,
}

impl SarifReporter {
    pub fn new() -> Self {
        SarifReporter { stream: JsonStream::new(OPENING.into()), rules: BTreeSet::new() }
    }
}

/// A file's location. It is relative, unless the file is outside any repository and was given by an
/// absolute path.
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

impl Reporter for SarifReporter {
    fn finding(&mut self, input: &Input, finding: &Finding, out: &mut Console) -> io::Result<()> {
        let Finding { start, end, .. } = finding;
        let mut location = location(input);
        location["physicalLocation"]["region"] = json!({
            "startLine": start.line, "startColumn": start.column,
            "endLine": end.line, "endColumn": end.column,
        });
        let level = match finding.severity {
            Severity::Error | Severity::Warning => finding.severity_name(),
            _ => "note",
        };
        let rule = finding.code_name().unwrap_or(DEFAULT_RULE.into());
        let result = json!({
            "ruleId": rule, "level": level, "message": message(&finding.message), "locations": [location],
        });
        self.rules.insert(rule);
        self.stream.item(&result, out)
    }

    fn unchecked(&mut self, input: &Input, reason: &str, _: &mut Console) -> io::Result<()> {
        let locations = [location(input)];
        self.stream
            .unchecked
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
