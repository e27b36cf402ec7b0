//! `plimsoll check`: the editor's diagnostics, for files on disk.

mod report;
mod selection;
mod sink;

use std::process::ExitCode;

use clap::{Args, ValueEnum, ValueHint};

use self::report::OutputFormat;
use self::sink::{CheckedSegment, ReportSink};
use super::global_flags::{FILE_FLAGS, GlobalArgs, show_only};
use super::run::error::RunError;
use super::run::finding::Finding;
use super::run::segments::Segment;
use super::run::{Processor, Run, RunArgs};
use crate::lang::{Context, Severity};
use crate::service::{CheckReport, SchemaChoice, Service};
use crate::workspace::schemas::locate;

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
    /// Check every data file against this schema, and no other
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
        let service = global.schemas.command_service();
        service.configure(&run.settings);
        service.set_project_folders(&run.inputs.project_folders());
        let address = args.schema.map(|written| locate(&written));
        let schema = address
            .as_ref()
            .map_or(SchemaChoice::Automatic, |it| SchemaChoice::Address(it.as_str()));
        let max_findings = run.cx.limits.max_diagnostics.max(1);
        let check = CheckProcessor { service, schema, cx: &run.cx };
        let fail_on = match args.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
        };
        let mut sink = ReportSink::new(args.output_format.reporter(), fail_on, max_findings);
        run.process_all(|_| true, |_| (), &check, &mut sink, console)
    })
}

struct CheckProcessor<'a> {
    service: Service,
    schema: SchemaChoice<'a>,
    cx: &'a Context,
}

impl Processor for CheckProcessor<'_> {
    type Outcome = CheckedSegment;
    type Prepared = ();
    const ACTIVITY: &'static str = "Checking";

    fn process(&self, segment: Segment, (): ()) -> Result<CheckedSegment, RunError> {
        let cx = self.cx;
        // The prefix stops a later batch from accepting what is valid only at the start of a file,
        // such as a byte-order mark.
        let prefix = if segment.info.is_first { "" } else { "\n" };
        let (doc, charset) = segment.read(prefix, &cx.limits)?;
        let CheckReport { diagnostics, is_truncated, coverage } =
            self.service.check(&doc, charset, self.schema, cx)?;
        let text = &doc.text;
        let locate = |found| {
            let mut finding = Finding::new(text, found);
            finding.rebase(prefix.len(), 0);
            finding
        };
        let findings = diagnostics.into_iter().map(locate).collect();
        Ok(CheckedSegment {
            findings,
            is_truncated,
            line_endings: text.line_of(text.len()) - prefix.len(),
            coverage,
        })
    }
}
