//! Receives checked segments in order, passes their findings to the reporter, and computes the
//! summary and the exit status.

use std::io;

use super::report::{Reporter, Summary};
use super::selection::Selection;
use crate::cli::run::console::{Console, counted};
use crate::cli::run::error::RunError;
use crate::cli::run::finding::Finding;
use crate::cli::run::segments::SegmentInfo;
use crate::cli::run::{ResultSink, RunStatus};
use crate::lang::Severity;
use crate::service::{self, Coverage};

/// How many consecutive files are named when they fail for the same reason, such as an unavailable
/// catalog.
const MAX_REPEATS: usize = 10;

/// The result of checking one segment. Line numbers count from the segment's start.
pub struct CheckedSegment {
    pub findings: Vec<Finding>,
    /// Whether findings were dropped because of the limit.
    pub is_truncated: bool,
    pub line_endings: usize,
    pub coverage: Coverage,
}

/// The state of the file whose segments are arriving.
#[derive(Default)]
struct FileState {
    line_endings: usize,
    selection: Selection,
    has_problems: bool,
    is_syntax_only: bool,
    /// The distinct reasons why it was not fully checked. Every batch repeats a schema's load
    /// error.
    reasons: Vec<String>,
}

pub struct ReportSink {
    report: Box<dyn Reporter>,
    /// The lowest severity that makes the command fail.
    fail_on: Severity,
    max_findings: usize,
    file: FileState,
    summary: Summary,
    status: RunStatus,
    /// The last reason for not checking a file, and the number of consecutive files that had it.
    repeated: (String, usize),
}

impl ReportSink {
    pub fn new(report: Box<dyn Reporter>, fail_on: Severity, max_findings: usize) -> Self {
        let (file, summary, repeated) = Default::default();
        ReportSink {
            report,
            fail_on,
            max_findings,
            file,
            summary,
            status: RunStatus::Clean,
            repeated,
        }
    }

    fn show(&mut self, info: &SegmentInfo, finding: &Finding, out: &mut Console) -> io::Result<()> {
        *match finding.severity {
            Severity::Error => &mut self.summary.errors,
            Severity::Warning => &mut self.summary.warnings,
            _ => &mut self.summary.hints,
        } += 1;
        self.report.finding(&info.input, finding, out)
    }

    /// Records that something was not checked. Returns whether the reason is new for this file.
    fn mark_unchecked(&mut self, at: &str, reason: &str, console: &mut Console) -> bool {
        self.status = RunStatus::Incomplete;
        let known = &self.file.reasons;
        let is_new = known.len() < self.max_findings && !known.iter().any(|it| it == reason);
        if is_new {
            self.file.reasons.push(reason.into());
            if self.repeated.0 != reason {
                self.end_repeats(console);
                self.repeated.0 = reason.into();
            }
            self.repeated.1 += 1;
            if self.repeated.1 <= MAX_REPEATS {
                console.error(at, "not checked", reason);
            }
        }
        is_new
    }

    fn end_repeats(&mut self, console: &mut Console) {
        let omitted = std::mem::take(&mut self.repeated.1).saturating_sub(MAX_REPEATS);
        if omitted > 0 {
            console.note(format_args!("The same goes for {}.", counted(omitted, "more file")));
        }
    }

    /// As [`ReportSink::mark_unchecked`], for a reason that no diagnostic gives.
    fn report_unchecked(
        &mut self,
        info: &SegmentInfo,
        at: &str,
        reason: &str,
        out: &mut Console,
    ) -> io::Result<()> {
        if self.mark_unchecked(at, reason, out) {
            self.report.unchecked(&info.input, reason, out)
        } else {
            Ok(())
        }
    }

    fn add(
        &mut self,
        info: &SegmentInfo,
        checked: CheckedSegment,
        out: &mut Console,
    ) -> io::Result<()> {
        match &checked.coverage {
            Coverage::Full => {}
            Coverage::SyntaxOnly => self.file.is_syntax_only = true,
            Coverage::Unknown(reason) => {
                self.report_unchecked(info, &info.input.name(), reason, out)?
            }
        }
        for mut finding in checked.findings {
            finding.rebase(0, self.file.line_endings);
            finding.adapt_advice(&info.input);
            if let Some(code) = finding.code.filter(|&code| service::is_skip(code)) {
                let is_new = self.mark_unchecked(&info.input.name(), &finding.message, out);
                if !is_new && !info.is_first && service::is_unchecked(code) {
                    continue;
                }
            } else if finding.severity <= self.fail_on {
                self.file.has_problems = true;
                self.status = self.status.max(RunStatus::Problems);
            }
            let is_live = info.input.size().is_none();
            if let Some(finding) = self.file.selection.offer(finding, self.max_findings, is_live) {
                self.show(info, &finding, out)?;
            }
        }
        self.file.selection.is_truncated |= checked.is_truncated;
        self.file.line_endings += checked.line_endings;
        if self.file.selection.is_final() {
            info.abandon();
        }
        Ok(())
    }

    fn end_file(&mut self, info: &SegmentInfo, out: &mut Console) -> io::Result<()> {
        let selection = std::mem::take(&mut self.file.selection);
        let is_truncated = selection.is_truncated;
        let rest = selection.finish();
        rest.iter().try_for_each(|finding| self.show(info, finding, out))?;
        // The dropped findings may include ones that would fail the file, so it counts as
        // unchecked.
        if let Some(notice) = rest.last().filter(|_| is_truncated && !self.file.has_problems) {
            self.mark_unchecked(&info.input.name(), &notice.message, out);
        }
        let file = std::mem::take(&mut self.file);
        self.summary.files += 1;
        self.summary.unchecked += usize::from(!file.reasons.is_empty());
        self.summary.syntax_only += usize::from(file.is_syntax_only);
        Ok(())
    }
}

impl ResultSink<CheckedSegment> for ReportSink {
    fn deliver(
        &mut self,
        info: &SegmentInfo,
        outcome: Result<CheckedSegment, RunError>,
        out: &mut Console,
    ) -> io::Result<()> {
        match outcome {
            // The number of batches in progress when the limit was reached depends on timing, so
            // all of them are ignored.
            _ if self.file.selection.is_final() => {}
            Ok(checked) => self.add(info, checked, out)?,
            Err(RunError(reason)) => {
                self.report_unchecked(info, &info.location(self.file.line_endings), &reason, out)?;
            }
        }
        if info.is_last { self.end_file(info, out) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut Console) -> io::Result<()> {
        self.end_repeats(out);
        self.report.finish(&self.summary, out)
    }

    fn status(&self, is_pipe_closed: bool) -> RunStatus {
        if is_pipe_closed && self.status == RunStatus::Clean {
            RunStatus::Incomplete
        } else {
            self.status
        }
    }
}
