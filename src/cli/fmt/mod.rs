//! `plimsoll fmt`: the editor's formatter, for files on disk.

mod diff;
mod outlet;
mod style;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};

use self::diff::{Differ, Hunk};
use self::outlet::Outlet;
use self::style::{Style, Styles};
use super::run::finding::Finding;
use super::run::inputs::Origin;
use super::run::pieces::Piece;
use super::run::{self, Job, Refusal, Run};
use super::schema_flags;
use crate::json::Json;
use crate::lang::{Context, Event, Failure, Language};
use crate::limits::Limits;
use crate::text::{Edit, EditError, Text};
use crate::workspace::format::Formatter;
use crate::workspace::names;
use crate::workspace::source::{Charset, Replacement, WriteError};

const CHECK: &str = "check";
const DIFF: &str = "diff";
const SORT_KEYS: &str = "sort-keys";
const EXAMPLES: &str = "\
Examples:
  plimsoll fmt                           Format every file under this folder
  plimsoll fmt --check --diff            Show what would change, and fail if anything would
  plimsoll fmt --line-width 100 a.json   Keep short arrays and objects on one line
  plimsoll fmt --sort-keys - < a.json    Format standard input to standard output

Exit status: 0 when done, 1 when --check or --diff finds a difference, 2 when a file was left alone.";

pub fn command() -> Command {
    let switch = |name, help| Arg::new(name).long(name).action(ArgAction::SetTrue).help(help);
    Command::new("fmt")
        .about("Format files in place")
        .after_help(EXAMPLES)
        .arg(switch(CHECK, "Write nothing, and list the files that would change"))
        .arg(switch(DIFF, "Write nothing, and print the changes as a unified diff"))
        .arg(switch(SORT_KEYS, "Sort the keys of every object"))
        .args(style::args())
        .args(run::args())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Write,
    List,
    Diff,
}

pub fn main(matches: &ArgMatches) -> ExitCode {
    Run::main(matches, |run, console| {
        let mode = match (matches.get_flag(DIFF), matches.get_flag(CHECK)) {
            (true, _) => Mode::Diff,
            (false, true) => Mode::List,
            (false, false) => Mode::Write,
        };
        // To know that a file would change, there is no need for room for any new text.
        let limits = Limits { max_reply_bytes: 0, ..Limits::clone(&run.cx.limits) };
        let listing = Context { limits: limits.into(), ..run.cx.clone() };
        let json = Json::new(schema_flags::loader_for_command(matches));
        json.notice(Event::Settings(&run.settings));
        let format = Format {
            formatter: Formatter::new(json),
            mode,
            sorts_keys: matches.get_flag(SORT_KEYS),
            differ: Differ::new(console),
            cx: if mode == Mode::List { &listing } else { &run.cx },
        };
        let mut styles = Styles::new(matches);
        let takes = |uri: &_| !names::is_generated(uri);
        run.through(takes, |piece| styles.of(piece), &format, &mut Outlet::new(mode), console)
    })
}

struct Format<'a> {
    formatter: Formatter,
    mode: Mode,
    sorts_keys: bool,
    differ: Differ,
    cx: &'a Context,
}

/// What became of a piece. Lines count from the piece's start.
struct Formatted {
    line_endings: usize,
    verdict: Verdict,
}

enum Verdict {
    Broken(Box<Finding>),
    Sound {
        is_changed: bool,
        hunks: Vec<Hunk>,
        /// The new text, where it has to be written in order.
        output: Option<Output>,
    },
}

/// A formatted piece, as its old text and the edits to that.
struct Output {
    text: Text,
    /// Where the piece starts in the text, after any lead.
    start: usize,
    edits: Vec<Edit>,
    charset: Charset,
    /// Whether it is the start of a file, and so of any byte-order mark.
    is_first: bool,
}

impl Output {
    fn parts(&self) -> impl Iterator<Item = &str> {
        self.text.edited(self.start, &self.edits)
    }

    /// The size of what [`Output::write`] writes.
    fn bytes(&self) -> u64 {
        let mark = if self.is_first { self.charset.mark().len() } else { 0 };
        (mark + self.parts().map(|part| self.charset.len_of(part)).sum::<usize>()) as u64
    }

    /// Writes it as the file was saved.
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(if self.is_first { self.charset.mark() } else { b"" })?;
        self.parts().try_for_each(|part| self.charset.write(part, out))
    }
}

impl Job for Format<'_> {
    type Outcome = Formatted;
    type Brief = Result<Style, Refusal>;
    const ACTIVITY: &'static str = "Formatting";

    fn syncs_files(&self) -> bool {
        self.mode == Mode::Write
    }

    fn work(&self, piece: Piece, style: Self::Brief) -> Result<Formatted, Refusal> {
        let (style, place) = (style?, piece.place.clone());
        let (doc, charset) = piece.read(&style.lead, &self.cx.limits)?;
        let (text, start, input) = (&doc.text, style.lead.len(), &place.input);
        let lead_lines = usize::from(start > 0);
        let line_endings = text.line_of(text.len()).saturating_sub(lead_lines);
        let formatted =
            self.formatter.edits((&doc, charset), style.options, self.sorts_keys, self.cx);
        if let (Mode::List, Err(Failure::Edit(EditError::TooLarge { .. }))) =
            (self.mode, &formatted)
        {
            let verdict = Verdict::Sound { is_changed: true, hunks: Vec::new(), output: None };
            return Ok(Formatted { line_endings, verdict });
        }
        let edits = match formatted? {
            Ok(edits) => edits,
            Err(fault) => {
                let mut finding = Box::new(Finding::new(text, fault));
                finding.rebase(lead_lines, 0);
                return Ok(Formatted { line_endings, verdict: Verdict::Broken(finding) });
            }
        };
        let is_changed = !edits.is_empty();
        let output = Output { text: doc.text, start, edits, charset, is_first: place.is_first };
        let is_whole = place.is_first && place.is_last;
        let (hunks, output) = match (self.mode, &input.origin) {
            (Mode::Diff, _) if is_changed => (self.differ.hunks(&output, is_whole), None),
            (Mode::Diff | Mode::List, _) => (Vec::new(), None),
            (Mode::Write, Origin::File(about)) if is_whole => {
                if is_changed {
                    let mut file = Replacement::new(&input.path, about)?;
                    output.write(&mut file).map_err(WriteError::from)?;
                    file.commit()?;
                }
                (Vec::new(), None)
            }
            (Mode::Write, _) => (Vec::new(), Some(output)),
        };
        Ok(Formatted { line_endings, verdict: Verdict::Sound { is_changed, hunks, output } })
    }
}
