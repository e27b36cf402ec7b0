//! `plimsoll check`: the editor's diagnostics, for files on disk.

mod report;
mod schemas;
mod selection;
mod sink;

use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use clap::{Args, ValueEnum, ValueHint};

use self::report::OutputFormat;
use self::sink::{CheckedSegment, ReportSink};
use super::global_flags::{FILE_FLAGS, GlobalArgs, show_only};
use super::run::error::RunError;
use super::run::finding::Finding;
use super::run::segments::Segment;
use super::run::{Processor, Run, RunArgs};
use crate::gwdk::Gwdk;
use crate::json::Json;
use crate::lang::{Context, Event, Language, Severity};
use crate::limits::lock;
use crate::workspace::check::{Coverage, diagnose};
use crate::workspace::schemas::locate;
use crate::workspace::{gwdk, names};

/// Parts of the names of the global flags that apply to `check` but not to `fmt`.
const CHECK_FLAGS: &[&str] = &["diagnostics", "schema", "index"];
const EXAMPLES: &str = "\
Examples:
  plimsoll check                                  Check every file under this folder
  plimsoll check --schema order.json orders.jsonl Check each line against a schema
  plimsoll check --output-format github           Annotate a pull request
  curl -s URL | plimsoll check --language jsonl - Check standard input

Exit status: 0 when clean, 1 for errors or warnings, 2 when something could not be checked.";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = show_only(&[FILE_FLAGS, CHECK_FLAGS]))]
pub struct CheckArgs {
    /// Check every JSON file against this schema, and no other
    #[arg(long, value_name = "PATH|URL", value_hint = ValueHint::FilePath)]
    schema: Option<String>,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    output_format: OutputFormat,
    /// The least severity that gives exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

pub fn main(args: CheckArgs, global: &GlobalArgs) -> ExitCode {
    Run::main(args.run, global.limits.for_documents(), |run, console| {
        let json = schemas::json(global.schemas.blocking_loader());
        let gwdk = gwdk::language();
        let schema = args.schema.map(|written| locate(&written).as_str().into());
        json.notice(Event::Settings(&run.settings));
        let folders = run.inputs.workspace_folders();
        gwdk.notice(Event::Folders(&folders));
        // Without workspace folders, the loader uses the .vscode/settings.json nearest to each
        // file.
        if schema.is_some() {
            json.notice(Event::Folders(&folders));
        }
        let max_findings = run.cx.limits.max_diagnostics.max(1);
        let check = CheckProcessor { json, gwdk: gwdk.into(), schema, cx: &run.cx };
        let fail_on = match args.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
        };
        let mut sink = ReportSink::new(args.output_format.reporter(), fail_on, max_findings);
        run.process_all(|_| true, |_| (), &check, &mut sink, console)
    })
}

struct CheckProcessor<'a> {
    json: Json,
    /// Locked because its index tracks only one file outside the workspace folders at a time.
    gwdk: Mutex<Gwdk>,
    schema: Option<Arc<str>>,
    cx: &'a Context,
}

impl Processor for CheckProcessor<'_> {
    type Outcome = CheckedSegment;
    type Prepared = ();
    const ACTIVITY: &'static str = "Checking";

    fn process(&self, segment: Segment, (): ()) -> Result<CheckedSegment, RunError> {
        let cx = self.cx;
        let language_id = segment.info.input.language_id;
        // The prefix stops a later batch from accepting what is valid only at the start of a file,
        // such as a byte-order mark.
        let prefix = if segment.info.is_first { "" } else { "\n" };
        let (mut doc, charset) = segment.read(prefix, &cx.limits)?;
        doc.schema.clone_from(&self.schema);

        let ((found, is_truncated), coverage) = if language_id == names::GWDK {
            (diagnose(&*lock(&self.gwdk), &doc, charset, cx)?, Coverage::Full)
        } else {
            (diagnose(&self.json, &doc, charset, cx)?, schemas::coverage(&doc))
        };
        let text = &doc.text;
        let locate = |found| {
            let mut finding = Finding::new(text, found);
            finding.rebase(prefix.len(), 0);
            finding
        };
        let findings = found.into_iter().map(locate).collect();
        Ok(CheckedSegment {
            findings,
            is_truncated,
            line_endings: text.line_of(text.len()) - prefix.len(),
            coverage,
        })
    }
}
