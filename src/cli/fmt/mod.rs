//! `plimsoll fmt`: the editor's formatter, for files on disk.

mod diff;
mod output;
mod sink;
mod style;

use std::process::ExitCode;

use clap::Args;

use self::diff::Differ;
use self::output::FormattedText;
use self::sink::{FmtMode, FormatOutcome, FormattedSegment, OutputSink};
use self::style::{SegmentStyle, StyleArgs, StyleResolver};
use super::global_flags::{FILE_FLAGS, GlobalArgs, show_only};
use super::run::error::RunError;
use super::run::finding::Finding;
use super::run::inputs::InputSource;
use super::run::segments::Segment;
use super::run::{Processor, Run, RunArgs};
use crate::lang::FileType;
use crate::lang::{Context, Failure};
use crate::limits::Limits;
use crate::service::Service;
use crate::text::EditError;
use crate::workspace::names;
use crate::workspace::source::{Replacement, WriteError};

const EXAMPLES: &str = "\
Examples:
  plimsoll fmt                           Format every file under this folder
  plimsoll fmt --check --diff            Show what would change, and fail if anything would
  plimsoll fmt --line-width 100 a.json   Keep short arrays and objects on one line
  plimsoll fmt --sort-keys - < a.json    Format standard input to standard output

Exit status: 0 when done, 1 when --check or --diff finds a difference, 2 when a file was left alone.";

#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = show_only(&[FILE_FLAGS]))]
pub struct FmtArgs {
    /// Write nothing, and list the files that would change
    #[arg(long)]
    check: bool,
    /// Write nothing, and print the changes as a unified diff
    #[arg(long)]
    diff: bool,
    /// Sort the keys of every object
    #[arg(long)]
    sort_keys: bool,
    #[command(flatten)]
    style: StyleArgs,
    #[command(flatten)]
    run: RunArgs,
}

pub fn main(args: FmtArgs, global: &GlobalArgs) -> ExitCode {
    Run::main(args.run, global.limits.for_documents(), |run, console| {
        let mode = match (args.diff, args.check) {
            (true, _) => FmtMode::Diff,
            (false, true) => FmtMode::List,
            (false, false) => FmtMode::Write,
        };
        // `--check` needs no new text. With a reply limit of zero, the first edit fails with
        // `TooLarge`, which shows that the file would change.
        let limits = Limits { max_reply_bytes: 0, ..Limits::clone(&run.cx.limits) };
        let listing = Context { limits: limits.into(), ..run.cx.clone() };
        let service = global.schemas.command_service();
        service.configure(&run.settings);
        let format = FormatProcessor {
            service,
            mode,
            sorts_keys: args.sort_keys,
            differ: Differ::new(console),
            cx: if mode == FmtMode::List { &listing } else { &run.cx },
        };
        let mut styles = StyleResolver::new(args.style);
        let accepts = |uri: &_| {
            !names::is_generated(uri)
                && FileType::from_name(uri).is_some_and(FileType::has_formatter)
        };
        run.process_all(
            accepts,
            |segment| styles.of(segment),
            &format,
            &mut OutputSink::new(mode),
            console,
        )
    })
}

struct FormatProcessor<'a> {
    service: Service,
    mode: FmtMode,
    sorts_keys: bool,
    differ: Differ,
    cx: &'a Context,
}

impl Processor for FormatProcessor<'_> {
    type Outcome = FormattedSegment;
    type Prepared = Result<SegmentStyle, RunError>;
    const ACTIVITY: &'static str = "Formatting";

    fn syncs_files(&self) -> bool {
        self.mode == FmtMode::Write
    }

    fn process(
        &self,
        segment: Segment,
        style: Self::Prepared,
    ) -> Result<FormattedSegment, RunError> {
        let style = style?;
        let info = segment.info.clone();
        let (doc, charset) = segment.read(&style.prefix, &self.cx.limits)?;
        let text = &doc.text;
        let start = style.prefix.len();
        let prefix_lines = usize::from(start > 0);
        let line_endings = text.line_of(text.len()).saturating_sub(prefix_lines);
        let formatted =
            self.service.format(&doc, charset, &style.options, self.sorts_keys, self.cx);
        if let (FmtMode::List, Err(Failure::Edit(EditError::TooLarge { .. }))) =
            (self.mode, &formatted)
        {
            let outcome =
                FormatOutcome::Valid { is_changed: true, hunks: Vec::new(), output: None };
            return Ok(FormattedSegment { line_endings, outcome });
        }
        let edits = match formatted? {
            Ok(edits) => edits,
            Err(error) => {
                let mut finding = Box::new(Finding::new(text, error));
                finding.rebase(prefix_lines, 0);
                return Ok(FormattedSegment {
                    line_endings,
                    outcome: FormatOutcome::SyntaxError(finding),
                });
            }
        };
        let is_changed = !edits.is_empty();
        let output =
            FormattedText { text: doc.text, start, edits, charset, is_first: info.is_first };
        let is_whole = info.is_first && info.is_last;
        let (hunks, output) = match (self.mode, &info.input.source) {
            (FmtMode::Diff, _) if is_changed => (self.differ.hunks(&output, is_whole), None),
            (FmtMode::Diff | FmtMode::List, _) => (Vec::new(), None),
            (FmtMode::Write, InputSource::File(metadata)) if is_whole => {
                if is_changed {
                    let mut file = Replacement::new(&info.input.path, metadata)?;
                    output.write(&mut file).map_err(WriteError::from)?;
                    file.commit()?;
                }
                (Vec::new(), None)
            }
            (FmtMode::Write, _) => (Vec::new(), Some(output)),
        };
        Ok(FormattedSegment {
            line_endings,
            outcome: FormatOutcome::Valid { is_changed, hunks, output },
        })
    }
}
