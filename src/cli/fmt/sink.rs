//! Receives formatted segments in order, and writes them to standard output, to a replacement file,
//! or as a list or a diff.

use std::io::{self, Write};

use super::diff::{self, Hunk};
use super::output::FormattedText;
use crate::cli::escape::{line_start, printable};
use crate::cli::run::console::{Console, counted};
use crate::cli::run::error::RunError;
use crate::cli::run::finding::Finding;
use crate::cli::run::inputs::InputSource;
use crate::cli::run::segments::SegmentInfo;
use crate::cli::run::{ResultSink, RunStatus};
use crate::workspace::source::{Replacement, WriteError};

/// What `fmt` does with a file that needs formatting.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum FmtMode {
    #[default]
    Write,
    List,
    Diff,
}

/// The result of formatting one segment. Line numbers count from the segment's start.
pub struct FormattedSegment {
    pub line_endings: usize,
    pub outcome: FormatOutcome,
}

pub enum FormatOutcome {
    SyntaxError(Box<Finding>),
    Valid {
        is_changed: bool,
        hunks: Vec<Hunk>,
        /// The new text, if the worker could not write it because segments must be written in order.
        output: Option<FormattedText>,
    },
}

/// The state of the file whose segments are arriving.
#[derive(Default)]
struct FileState {
    line_endings: usize,
    is_changed: bool,
    has_failed: bool,
    /// Created at the first change, so that an unchanged file is only read.
    replacement: Option<Replacement>,
    /// The number of bytes before the first change.
    unchanged_bytes: u64,
}

#[derive(Default)]
pub struct OutputSink {
    mode: FmtMode,
    file: FileState,
    changed: usize,
    unchanged: usize,
    failed: usize,
    /// Whether any input was a file. No summary is printed for standard input alone.
    has_files: bool,
    /// Whether some line of the diff was escaped.
    is_escaped: bool,
}

impl FileState {
    fn write(&mut self, info: &SegmentInfo, output: &FormattedText) -> Result<(), WriteError> {
        let InputSource::File(metadata) = &info.input.source else { return Ok(()) };
        if self.is_changed && self.replacement.is_none() {
            let replacement = Replacement::new(&info.input.path, metadata)?;
            self.replacement.insert(replacement).copy_original(self.unchanged_bytes)?;
        }
        match &mut self.replacement {
            Some(replacement) => output.write(replacement)?,
            None => self.unchanged_bytes += output.bytes(),
        }
        self.replacement.take_if(|_| info.is_last).map_or(Ok(()), Replacement::commit)
    }
}

impl OutputSink {
    pub fn new(mode: FmtMode) -> Self {
        OutputSink { mode, ..OutputSink::default() }
    }

    fn skip_file(&mut self, info: &SegmentInfo, at: &str, reason: &str, out: &mut Console) {
        self.file.has_failed = true;
        info.abandon();
        out.error(at, "not formatted", reason);
    }

    fn add(
        &mut self,
        info: &SegmentInfo,
        segment: FormattedSegment,
        out: &mut Console,
    ) -> io::Result<()> {
        let input = &info.input;
        let before = self.file.line_endings;
        self.file.line_endings += segment.line_endings;
        let (is_changed, hunks, output) = match segment.outcome {
            FormatOutcome::Valid { is_changed, hunks, output } => (is_changed, hunks, output),
            FormatOutcome::SyntaxError(mut finding) => {
                finding.rebase(0, before);
                finding.adapt_advice(input);
                out.note(finding.show(&input.name(), out.error_palette));
                self.skip_file(info, &input.name(), "Fix the problem above first.", out);
                return Ok(());
            }
        };
        if is_changed && !std::mem::replace(&mut self.file.is_changed, true) {
            match self.mode {
                FmtMode::Write => {}
                FmtMode::List => writeln!(out, "{}", line_start(&input.name()))?,
                FmtMode::Diff => diff::write_header(input, out)?,
            }
        }
        self.is_escaped |= hunks.iter().any(|hunk| hunk.is_escaped);
        hunks.iter().try_for_each(|hunk| hunk.write(before, out))?;
        let Some(output) = output else { return Ok(()) };
        if matches!(input.source, InputSource::Stdin) && out.is_terminal {
            output.parts().try_for_each(|part| out.write_all(printable(part).as_bytes()))?;
        } else if matches!(input.source, InputSource::Stdin) {
            output.write(out)?;
        } else if let Err(error) = self.file.write(info, &output) {
            self.skip_file(info, &input.name(), &error.to_string(), out);
        }
        Ok(())
    }

    fn summary(&self) -> String {
        let changed = if self.mode == FmtMode::Write { "formatted" } else { "would change" };
        let mut parts = vec![format!("{} {changed}", counted(self.changed, "file"))];
        parts.push(format!("{} already formatted", self.unchanged));
        parts.extend((self.failed > 0).then(|| format!("{} could not be formatted", self.failed)));
        parts.join(", ") + "."
    }
}

impl ResultSink<FormattedSegment> for OutputSink {
    fn deliver(
        &mut self,
        info: &SegmentInfo,
        outcome: Result<FormattedSegment, RunError>,
        out: &mut Console,
    ) -> io::Result<()> {
        match outcome {
            _ if self.file.has_failed => {}
            Ok(segment) => self.add(info, segment, out)?,
            Err(RunError(reason)) => {
                self.skip_file(info, &info.location(self.file.line_endings), &reason, out);
            }
        }
        if info.is_last {
            self.has_files |= !matches!(info.input.source, InputSource::Stdin);
            *match std::mem::take(&mut self.file) {
                FileState { has_failed: true, .. } => &mut self.failed,
                FileState { is_changed: true, .. } => &mut self.changed,
                _ => &mut self.unchanged,
            } += 1;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Console) -> io::Result<()> {
        if self.is_escaped {
            out.note(
                "Control characters or CI commands in this diff are escaped. \
                 For a diff that applies, redirect it to a file, without colour.",
            );
        }
        if self.has_files || self.changed + self.unchanged + self.failed == 0 {
            out.note(self.summary());
        }
        Ok(())
    }

    fn status(&self, _: bool) -> RunStatus {
        if self.failed > 0 {
            RunStatus::Incomplete
        } else if self.mode != FmtMode::Write && (self.changed > 0 || self.file.is_changed) {
            RunStatus::Problems
        } else {
            RunStatus::Clean
        }
    }
}
