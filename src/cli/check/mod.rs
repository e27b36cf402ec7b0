//! `plimsoll check`: the editor's diagnostics, for files on disk.

mod report;
mod schemas;
mod tally;

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use clap::{Arg, ArgMatches, Command, ValueHint};

use self::schemas::Coverage;
use self::tally::Tally;
use super::run::finding::{self, Finding};
use super::run::pieces::Piece;
use super::run::{self, Job, Refusal, Run, names};
use crate::lang::gwdk::Gwdk;
use crate::lang::json::Json;
use crate::lang::{Context, Diagnostic, DiagnosticCode, Document, Event, Language, Severity};
use crate::limits::Capped;
use crate::limits::lock;
use crate::workspace::gwdk;
use crate::workspace::schemas::locate;

const SCHEMA: &str = "schema";
const FAIL_ON: &str = "fail-on";
const EXAMPLES: &str = "\
Examples:
  plimsoll check                                  Check every file under this folder
  plimsoll check --schema order.json orders.jsonl Check each line against a schema
  plimsoll check --output-format github           Annotate a pull request
  curl -s URL | plimsoll check --language jsonl - Check standard input

Exit status: 0 when clean, 1 for errors or warnings, 2 when something could not be checked.";

pub fn command() -> Command {
    Command::new("check")
        .about("Report the problems that an editor would show")
        .after_help(EXAMPLES)
        .arg(
            Arg::new(SCHEMA)
                .long(SCHEMA)
                .value_name("PATH|URL")
                .value_hint(ValueHint::FilePath)
                .help("Check every JSON file against this schema, and no other"),
        )
        .arg(report::arg())
        .arg(
            Arg::new(FAIL_ON)
                .long(FAIL_ON)
                .value_name("SEVERITY")
                .value_parser(["error", "warning"])
                .default_value("warning")
                .help("The least severity that gives exit status 1"),
        )
        .args(run::args())
}

pub fn main(matches: &ArgMatches) -> ExitCode {
    Run::main(matches, |run, console| {
        let (json, gwdk) = (schemas::json(matches), gwdk::language());
        let locate = |written: &String| locate(written).as_str().into();
        let schema = matches.get_one(SCHEMA).map(locate);
        json.notice(Event::Settings(&run.settings));
        let folders = run.inputs.workspace_folders();
        gwdk.notice(Event::Folders(&folders));
        // Told of no folders, the loader looks for the nearest .vscode/settings.json to each file.
        if schema.is_some() {
            json.notice(Event::Folders(&folders));
        }
        let max_findings = run.cx.limits.max_diagnostics.max(1);
        let check = Check { json, gwdk: gwdk.into(), schema, max_findings, cx: &run.cx };
        let fails_on_warnings =
            matches.get_one::<String>(FAIL_ON).is_some_and(|it| it == "warning");
        let least = if fails_on_warnings { Severity::Warning } else { Severity::Error };
        let mut tally = Tally::new(report::chosen(matches), least, max_findings);
        run.through(|_| true, |_| (), &check, &mut tally, console)
    })
}

struct Check<'a> {
    json: Json,
    /// Its index follows one file outside the workspace's folders at a time.
    gwdk: Mutex<Gwdk>,
    schema: Option<Arc<str>>,
    max_findings: usize,
    cx: &'a Context,
}

/// What was found in a piece. Lines count from the piece's start.
struct Checked {
    findings: Vec<Finding>,
    /// Whether some were left out.
    is_cut: bool,
    line_endings: usize,
    coverage: Coverage,
}

impl Job for Check<'_> {
    type Outcome = Checked;
    type Brief = ();
    const ACTIVITY: &'static str = "Checking";

    fn work(&self, piece: Piece, (): ()) -> Result<Checked, Refusal> {
        let (cx, language_id) = (self.cx, piece.place.input.language_id);
        // What only a file may start with, such as a byte-order mark, a later batch may not.
        let lead = if piece.place.is_first { "" } else { "\n" };
        let (mut doc, charset) = piece.read(lead, &cx.limits)?;
        doc.schema.clone_from(&self.schema);

        let mut found = Capped::new(self.max_findings);
        let coverage = if language_id == names::GWDK {
            lock(&self.gwdk).diagnostics(&doc, cx, &mut found)?;
            Coverage::Full
        } else {
            self.json.diagnostics(&doc, cx, &mut found)?;
            schemas::coverage(&doc)
        };
        let (text, is_cut) = (&doc.text, found.is_cut());
        let mut found = found.into_vec();
        if text.first_replaced(0..text.len()).is_some() {
            // A fault that starts with such bytes is only their echo.
            found.retain(|it| text.first_replaced(it.span.start..it.span.start + 1).is_none());
            found.extend(
                finding::undecodable(text, charset).take(self.max_findings.saturating_add(1)),
            );
            found.sort_by_key(|it| it.span.start);
        } else if ![names::GWDK, names::LINES].contains(&language_id) {
            found.extend(missing_value(&doc));
        }
        let locate = |found| {
            let mut finding = Finding::new(text, found);
            finding.rebase(lead.len(), 0);
            finding
        };
        let findings = found.into_iter().map(locate).collect();
        Ok(Checked {
            findings,
            is_cut,
            line_endings: text.line_of(text.len()) - lead.len(),
            coverage,
        })
    }
}

/// An editor leaves a new, empty file in peace. But output that never came must not pass a schema.
fn missing_value(doc: &Document) -> Option<Diagnostic> {
    let is_blank = || doc.text.chunks(0..doc.text.len()).all(|it| it.trim_ascii_start().is_empty());
    (doc.schema.is_some() && is_blank()).then(|| Diagnostic {
        code: Some(DiagnosticCode::Name("empty_document")),
        ..Diagnostic::new(
            0..0,
            Severity::Error,
            "Expected a value to check, but the file is empty.",
        )
    })
}
