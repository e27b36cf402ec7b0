//! `plimsoll check`: the editor's diagnostics, for files on disk.

mod report;
mod schemas;
mod selection;
mod tally;

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use clap::{Arg, ArgMatches, Command, ValueHint};

use self::tally::Tally;
use super::run::finding::Finding;
use super::run::pieces::Piece;
use super::run::{self, Job, Refusal, Run};
use crate::gwdk::Gwdk;
use crate::json::Json;
use crate::lang::{Context, Event, Language, Severity};
use crate::limits::lock;
use crate::workspace::check::{Coverage, diagnose};
use crate::workspace::schemas::locate;
use crate::workspace::{gwdk, names};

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
        let check = Check { json, gwdk: gwdk.into(), schema, cx: &run.cx };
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

        let ((found, is_cut), coverage) = if language_id == names::GWDK {
            (diagnose(&*lock(&self.gwdk), &doc, charset, cx)?, Coverage::Full)
        } else {
            (diagnose(&self.json, &doc, charset, cx)?, schemas::coverage(&doc))
        };
        let text = &doc.text;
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
