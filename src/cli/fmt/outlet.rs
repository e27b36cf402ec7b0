//! Where formatted pieces go, in order: to standard output, into a long file, or into a report.

use std::io::{self, Write};

use super::{Formatted, Mode, Output, Verdict, diff};
use crate::cli::escape::{harmless, printable};
use crate::cli::run::console::{Console, counted};
use crate::cli::run::inputs::Origin;
use crate::cli::run::pieces::Place;
use crate::cli::run::{Refusal, Sink, Status};
use crate::workspace::source::{Replacement, WriteError};

/// What is known of the file whose pieces are arriving.
#[derive(Default)]
struct File {
    line_endings: usize,
    is_changed: bool,
    is_refused: bool,
    /// It is begun at the first change, so that a file with none is only read.
    replacement: Option<Replacement>,
    /// The bytes before that.
    unchanged_bytes: u64,
}

pub struct Outlet {
    mode: Mode,
    file: File,
    changed: usize,
    unchanged: usize,
    refused: usize,
    /// Whether there was an input other than standard input, whose output speaks for itself.
    has_files: bool,
    /// Whether some line of the diff was escaped.
    is_escaped: bool,
}

impl File {
    fn write(&mut self, place: &Place, output: &Output) -> Result<(), WriteError> {
        let Origin::File(about) = &place.input.origin else { return Ok(()) };
        if self.is_changed && self.replacement.is_none() {
            let replacement = Replacement::new(&place.input.path, about)?;
            self.replacement.insert(replacement).keep(self.unchanged_bytes)?;
        }
        match &mut self.replacement {
            Some(replacement) => output.write(replacement)?,
            None => self.unchanged_bytes += output.bytes(),
        }
        self.replacement.take_if(|_| place.is_last).map_or(Ok(()), Replacement::commit)
    }
}

impl Outlet {
    pub fn new(mode: Mode) -> Self {
        let (file, changed, unchanged, refused, has_files) = Default::default();
        Outlet { mode, file, changed, unchanged, refused, has_files, is_escaped: false }
    }

    fn refuse(&mut self, place: &Place, at: &str, reason: &str, out: &mut Console) {
        self.file.is_refused = true;
        place.abandon();
        out.refuse(at, "not formatted", reason);
    }

    fn add(&mut self, place: &Place, piece: Formatted, out: &mut Console) -> io::Result<()> {
        let (input, before) = (&place.input, self.file.line_endings);
        self.file.line_endings += piece.line_endings;
        let (is_changed, hunks, output) = match piece.verdict {
            Verdict::Sound { is_changed, hunks, output } => (is_changed, hunks, output),
            Verdict::Broken(mut finding) => {
                finding.rebase(0, before);
                finding.advise_for(input);
                out.note(finding.show(&input.name(), out.error_palette));
                self.refuse(place, &input.name(), "Fix the problem above first.", out);
                return Ok(());
            }
        };
        if is_changed && !std::mem::replace(&mut self.file.is_changed, true) {
            match self.mode {
                Mode::Write => {}
                Mode::List => writeln!(out, "{}", harmless(&input.name()))?,
                Mode::Diff => diff::write_header(input, out)?,
            }
        }
        self.is_escaped |= hunks.iter().any(|hunk| hunk.is_escaped);
        hunks.iter().try_for_each(|hunk| hunk.write(before, out))?;
        let Some(output) = output else { return Ok(()) };
        if matches!(input.origin, Origin::Stdin) && out.is_terminal {
            output.parts().try_for_each(|part| out.write_all(printable(part).as_bytes()))?;
        } else if matches!(input.origin, Origin::Stdin) {
            output.write(out)?;
        } else if let Err(error) = self.file.write(place, &output) {
            self.refuse(place, &input.name(), &error.to_string(), out);
        }
        Ok(())
    }

    fn summary(&self) -> String {
        let changed = if self.mode == Mode::Write { "formatted" } else { "would change" };
        let mut parts = vec![format!("{} {changed}", counted(self.changed, "file"))];
        parts.push(format!("{} already formatted", self.unchanged));
        parts
            .extend((self.refused > 0).then(|| format!("{} could not be formatted", self.refused)));
        parts.join(", ") + "."
    }
}

impl Sink<Formatted> for Outlet {
    fn deliver(
        &mut self,
        place: &Place,
        outcome: Result<Formatted, Refusal>,
        out: &mut Console,
    ) -> io::Result<()> {
        match outcome {
            _ if self.file.is_refused => {}
            Ok(piece) => self.add(place, piece, out)?,
            Err(Refusal(reason)) => {
                self.refuse(place, &Refusal::place(place, self.file.line_endings), &reason, out);
            }
        }
        if place.is_last {
            self.has_files |= !matches!(place.input.origin, Origin::Stdin);
            *match std::mem::take(&mut self.file) {
                File { is_refused: true, .. } => &mut self.refused,
                File { is_changed: true, .. } => &mut self.changed,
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
        if self.has_files || self.changed + self.unchanged + self.refused == 0 {
            out.note(self.summary());
        }
        Ok(())
    }

    fn status(&self, _: bool) -> Status {
        if self.refused > 0 {
            Status::Incomplete
        } else if self.mode != Mode::Write && (self.changed > 0 || self.file.is_changed) {
            Status::Faulty
        } else {
            Status::Clean
        }
    }
}
