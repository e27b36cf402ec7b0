//! Joining the pieces' findings into each file's, and those into a summary and an exit status.

use std::io;

use super::Checked;
use super::report::{Report, Summary};
use super::selection::Selection;
use crate::cli::run::console::{Console, counted};
use crate::cli::run::finding::Finding;
use crate::cli::run::pieces::Place;
use crate::cli::run::{Refusal, Sink, Status};
use crate::lang::Severity;
use crate::schema;
use crate::workspace::check::{self, Coverage};

/// How many files in a row are named for one reason, such as a catalog that could not be had.
const MAX_REPEATS: usize = 10;

/// What is known of the file whose pieces are arriving.
#[derive(Default)]
struct File {
    line_endings: usize,
    selection: Selection,
    is_faulty: bool,
    is_syntax_only: bool,
    /// Why it was not wholly checked. Every batch repeats a schema's failure.
    reasons: Vec<String>,
}

pub struct Tally {
    report: Box<dyn Report>,
    /// The least severity that fails.
    least: Severity,
    max_findings: usize,
    file: File,
    summary: Summary,
    status: Status,
    /// The last reason for not checking a file, and for how many in a row it held.
    repeated: (String, usize),
}

impl Tally {
    pub fn new(report: Box<dyn Report>, least: Severity, max_findings: usize) -> Self {
        let (file, summary, repeated) = Default::default();
        Tally { report, least, max_findings, file, summary, status: Status::Clean, repeated }
    }

    fn show(&mut self, place: &Place, finding: &Finding, out: &mut Console) -> io::Result<()> {
        *match finding.severity {
            Severity::Error => &mut self.summary.errors,
            Severity::Warning => &mut self.summary.warnings,
            _ => &mut self.summary.hints,
        } += 1;
        self.report.finding(&place.input, finding, out)
    }

    /// Records that something was not checked. Returns whether that is news.
    fn miss(&mut self, at: &str, reason: &str, console: &mut Console) -> bool {
        self.status = Status::Incomplete;
        let known = &self.file.reasons;
        let is_news = known.len() < self.max_findings && !known.iter().any(|it| it == reason);
        if is_news {
            self.file.reasons.push(reason.into());
            if self.repeated.0 != reason {
                self.end_repeats(console);
                self.repeated.0 = reason.into();
            }
            self.repeated.1 += 1;
            if self.repeated.1 <= MAX_REPEATS {
                console.refuse(at, "not checked", reason);
            }
        }
        is_news
    }

    fn end_repeats(&mut self, console: &mut Console) {
        let untold = std::mem::take(&mut self.repeated.1).saturating_sub(MAX_REPEATS);
        if untold > 0 {
            console.note(format_args!("The same goes for {}.", counted(untold, "more file")));
        }
    }

    /// As [`Tally::miss`], for a reason that no diagnostic gives.
    fn refuse(
        &mut self,
        place: &Place,
        at: &str,
        reason: &str,
        out: &mut Console,
    ) -> io::Result<()> {
        if self.miss(at, reason, out) {
            self.report.refusal(&place.input, reason, out)
        } else {
            Ok(())
        }
    }

    fn add(&mut self, place: &Place, checked: Checked, out: &mut Console) -> io::Result<()> {
        match &checked.coverage {
            Coverage::Full => {}
            Coverage::SyntaxOnly => self.file.is_syntax_only = true,
            Coverage::Unknown(reason) => self.refuse(place, &place.input.name(), reason, out)?,
        }
        for mut finding in checked.findings {
            finding.rebase(0, self.file.line_endings);
            finding.advise_for(&place.input);
            if let Some(code) = finding.code.filter(|&code| check::is_gap(code)) {
                let is_news = self.miss(&place.input.name(), &finding.message, out);
                if !is_news && !place.is_first && schema::is_unchecked(code) {
                    continue;
                }
            } else if finding.severity <= self.least {
                self.file.is_faulty = true;
                self.status = self.status.max(Status::Faulty);
            }
            let is_live = place.input.size().is_none();
            if let Some(finding) = self.file.selection.offer(finding, self.max_findings, is_live) {
                self.show(place, &finding, out)?;
            }
        }
        self.file.selection.is_cut |= checked.is_cut;
        self.file.line_endings += checked.line_endings;
        if self.file.selection.is_final() {
            place.abandon();
        }
        Ok(())
    }

    fn end_file(&mut self, place: &Place, out: &mut Console) -> io::Result<()> {
        let selection = std::mem::take(&mut self.file.selection);
        let (is_cut, rest) = (selection.is_cut, selection.finish());
        rest.iter().try_for_each(|finding| self.show(place, finding, out))?;
        // The faults that would have failed it may be among those that were left out.
        if let Some(notice) = rest.last().filter(|_| is_cut && !self.file.is_faulty) {
            self.miss(&place.input.name(), &notice.message, out);
        }
        let file = std::mem::take(&mut self.file);
        self.summary.files += 1;
        self.summary.unchecked += usize::from(!file.reasons.is_empty());
        self.summary.syntax_only += usize::from(file.is_syntax_only);
        Ok(())
    }
}

impl Sink<Checked> for Tally {
    fn deliver(
        &mut self,
        place: &Place,
        outcome: Result<Checked, Refusal>,
        out: &mut Console,
    ) -> io::Result<()> {
        match outcome {
            // How many batches were under way at the cut depends on timing, so none of them counts.
            _ if self.file.selection.is_final() => {}
            Ok(checked) => self.add(place, checked, out)?,
            Err(Refusal(reason)) => {
                self.refuse(place, &Refusal::place(place, self.file.line_endings), &reason, out)?;
            }
        }
        if place.is_last { self.end_file(place, out) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut Console) -> io::Result<()> {
        self.end_repeats(out);
        self.report.finish(&self.summary, out)
    }

    fn status(&self, is_cut_off: bool) -> Status {
        if is_cut_off && self.status == Status::Clean { Status::Incomplete } else { self.status }
    }
}
