//! What `check` and `fmt` share: finding files, working through them in order, and reporting.

pub mod console;
pub mod finding;
mod ignores;
pub mod inputs;
mod ordered;
pub mod pieces;
mod settings;
mod walk;

use std::io::{self, ErrorKind, Write};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::{Arg, ArgMatches, value_parser};
use serde_json::Value;

use self::console::Console;
use self::inputs::{Inputs, STDIN};

use self::pieces::{Piece, Place};
use super::limit_flags;
use crate::lang::Context;
use crate::limits::lock;
use crate::text::Uri;
use crate::workspace::source::{self, ReadError};

const SETTINGS: &str = "settings";
/// The least number of workers for a job that waits for the disk, which syncs several files at once.
const SYNCING_WORKERS: usize = 8;
/// However many workers there are, no more pieces of this size are in progress than there are cores.
const LARGE_PIECE_BYTES: u64 = 1 << 20;

pub fn args() -> impl Iterator<Item = Arg> {
    let settings = Arg::new(SETTINGS)
        .long(SETTINGS)
        .value_name("PATH")
        .value_parser(value_parser!(PathBuf))
        .help("Editor settings, such as VS Code's settings.json; - is standard input");
    inputs::args().into_iter().chain([settings, console::arg()])
}

/// How a command ends. The worst that happened decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    Faulty = 1,
    Incomplete = 2,
}

/// One command's work on each piece, and what it makes of the results.
pub trait Job: Sync {
    /// What [`Sink::deliver`] gets for a piece that could be worked on.
    type Outcome: Send;
    /// What a piece needs to know of those before it.
    type Brief: Send;

    /// The word for the work in progress.
    const ACTIVITY: &str;

    /// Whether the work spends much of its time waiting for files to be synced.
    fn syncs_files(&self) -> bool {
        false
    }

    /// Runs on any thread. An error is the reason, for the user.
    fn work(&self, piece: Piece, brief: Self::Brief) -> Result<Self::Outcome, Refusal>;
}

/// Takes the outcomes of a [`Job`], in order.
pub trait Sink<T>: Send {
    fn deliver(
        &mut self,
        place: &Place,
        outcome: Result<T, Refusal>,
        console: &mut Console,
    ) -> io::Result<()>;

    /// Writes what follows the last file.
    fn finish(&mut self, console: &mut Console) -> io::Result<()>;

    /// The status so far. `is_cut_off` says that the output's reader left before the end.
    fn status(&self, is_cut_off: bool) -> Status;
}

/// Why a piece has no outcome, for the user.
pub struct Refusal(pub String);

impl Refusal {
    /// How the reason names its place: the file, and for a later batch the line that it starts on.
    pub fn place(place: &Place, lines_before: usize) -> String {
        let name = place.input.name();
        if place.is_first { name } else { format!("{name}:{}", lines_before + 1) }
    }
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Refusal(error.to_string())
    }
}

/// What a command was asked to work on, and under which limits and settings.
pub struct Run {
    pub inputs: Inputs,
    pub cx: Context,
    pub settings: Value,
}

impl Run {
    /// Runs `command`, and reports what keeps it from starting or from writing.
    pub fn main(
        matches: &ArgMatches,
        command: impl FnOnce(&Run, &mut Console) -> Result<Status, Refusal>,
    ) -> ExitCode {
        let mut console = Console::new(matches);
        let status = Run::new(matches).and_then(|run| command(&run, &mut console));
        let status = status.unwrap_or_else(|Refusal(reason)| {
            console.refuse(env!("CARGO_PKG_NAME"), "error", &reason);
            Status::Incomplete
        });
        ExitCode::from(status as u8)
    }

    fn new(matches: &ArgMatches) -> Result<Run, Refusal> {
        let folder = std::env::current_dir()
            .map_err(|error| Refusal(format!("The working folder cannot be found: {error}.")))?;
        let cx = Context { limits: limit_flags::limits(matches).into(), ..Context::default() };
        let mut run = Run { inputs: Inputs::new(matches, folder), cx, settings: Value::Null };
        if let Some(path) = matches.get_one::<PathBuf>(SETTINGS) {
            run.settings = run.read_settings(path).map_err(|Refusal(reason)| {
                Refusal(format!("--settings {} cannot be used. {reason}", path.display()))
            })?;
        }
        Ok(run)
    }

    fn read_settings(&self, path: &PathBuf) -> Result<Value, Refusal> {
        let limit = self.cx.limits.max_document_bytes.max(self.cx.limits.max_schema_bytes);
        let (text, charset) = match path == STDIN {
            true if self.inputs.has_stdin() => {
                return Err(Refusal("Standard input is already a file to read.".into()));
            }
            true => source::read(io::stdin(), None, limit)?,
            false => {
                source::read(std::fs::File::open(path).map_err(ReadError::from)?, None, limit)?
            }
        };
        settings::parse(text, charset)
    }

    /// Does `job` on the inputs, of which those in folders are the ones that `takes` accepts.
    /// `brief` sees every piece in order, before the job does.
    pub fn through<J: Job>(
        &self,
        takes: fn(&Uri) -> bool,
        mut brief: impl FnMut(&Piece) -> J::Brief + Send,
        job: &J,
        sink: &mut impl Sink<J::Outcome>,
        console: &mut Console,
    ) -> Result<Status, Refusal> {
        let limits = &*self.cx.limits;
        let pieces = self.inputs.iter(takes).flat_map(|input| Piece::all(input, limits));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers = if job.syncs_files() { cores.max(SYNCING_WORKERS) } else { cores };
        let shares = |piece: &Piece| {
            let is_rationed = workers > cores && piece.place.bytes >= LARGE_PIECE_BYTES;
            piece.shares(limits).max(if is_rationed { ordered::SHARES / cores } else { 0 })
        };
        let tasks = pieces.map(|piece| (shares(&piece), (brief(&piece), piece)));
        let work = |(brief, piece): (_, Piece)| {
            let bug = |_| Err(Refusal("This failed because of a bug in plimsoll.".into()));
            let place = piece.place.clone();
            (place, catch_unwind(AssertUnwindSafe(|| job.work(piece, brief))).unwrap_or_else(bug))
        };
        let (shared, mut written) = (Mutex::new(&mut *console), Ok(()));
        let deliver = |(place, outcome)| {
            let console = &mut lock(&shared);
            console.advance(&place);
            written = sink.deliver(&place, outcome, console);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        ordered::map(tasks, workers, work, deliver, || lock(&shared).tick(J::ACTIVITY))
            .map_err(|error| Refusal(format!("The work stopped: {error}.")))?;

        let is_cut_off = written.is_err();
        match written.and_then(|()| sink.finish(console)).and_then(|()| console.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Refusal(format!("The output cannot be written: {error}.")))
            }
            _ => Ok(sink.status(is_cut_off)),
        }
    }
}
