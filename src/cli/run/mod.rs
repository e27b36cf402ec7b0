//! The pipeline that `check` and `fmt` share.
//!
//! The arguments name inputs, and each input is split into segments: a whole file, or batches of a
//! long JSON Lines file. A [`Processor`] works on segments in parallel, and a [`ResultSink`]
//! receives the results in input order, so the output does not depend on timing.

pub mod console;
pub mod error;
pub mod finding;
mod ignores;
pub mod inputs;
mod ordered;
pub mod segments;
mod settings;
mod walk;

use std::io::{self, ErrorKind, Write};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ColorChoice};
use parking_lot::Mutex;
use serde_json::Value;

use self::console::Console;
use self::error::RunError;
use self::inputs::{InputArgs, Inputs, STDIN};
use self::segments::{Segment, SegmentInfo};
use crate::lang::Context;
use crate::limits::Limits;
use crate::text::Uri;
use crate::workspace::source::{self, ReadError};

/// The minimum number of workers for a processor that syncs files, so that several syncs overlap.
const SYNCING_WORKERS: usize = 8;
/// At most one segment of this size is in progress for each core, however many workers there are.
const LARGE_PIECE_BYTES: u64 = 1 << 20;

// The flags that `check` and `fmt` share.
#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    inputs: InputArgs,
    /// Editor settings, such as VS Code's settings.json; - is standard input
    #[arg(long, value_name = "PATH")]
    settings: Option<PathBuf>,
    /// When to use colour; auto respects NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

/// A command's exit status. The highest one that applies is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunStatus {
    Clean = 0,
    Problems = 1,
    Incomplete = 2,
}

/// The work that a command does on each segment.
pub trait Processor: Sync {
    /// The result for a segment that was processed successfully.
    type Outcome: Send;
    /// Input that depends on earlier segments, and so is computed in order before processing.
    type Prepared: Send;

    /// The label of the progress line.
    const ACTIVITY: &str;

    /// Whether the work spends much of its time waiting for files to be synced.
    fn syncs_files(&self) -> bool {
        false
    }

    /// Processes one segment, on any worker thread.
    fn process(
        &self,
        segment: Segment,
        prepared: Self::Prepared,
    ) -> Result<Self::Outcome, RunError>;
}

/// Takes the outcomes of a [`Processor`], in order.
pub trait ResultSink<T>: Send {
    fn deliver(
        &mut self,
        info: &SegmentInfo,
        outcome: Result<T, RunError>,
        console: &mut Console,
    ) -> io::Result<()>;

    /// Writes what follows the last file.
    fn finish(&mut self, console: &mut Console) -> io::Result<()>;

    /// The exit status so far. `is_pipe_closed` means that the reader closed the output before the
    /// end.
    fn status(&self, is_pipe_closed: bool) -> RunStatus;
}

/// What a command was asked to work on, and under which limits and settings.
pub struct Run {
    pub inputs: Inputs,
    pub cx: Context,
    pub settings: Value,
}

impl Run {
    /// Runs `command`, and prints any error that prevents it from starting or from writing its
    /// output.
    pub fn main(
        args: RunArgs,
        limits: Limits,
        command: impl FnOnce(&Run, &mut Console) -> Result<RunStatus, RunError>,
    ) -> ExitCode {
        let mut console = Console::new(args.color);
        let status = Run::new(args, limits).and_then(|run| command(&run, &mut console));
        let status = status.unwrap_or_else(|RunError(reason)| {
            console.error(env!("CARGO_PKG_NAME"), "error", &reason);
            RunStatus::Incomplete
        });
        ExitCode::from(status as u8)
    }

    fn new(args: RunArgs, limits: Limits) -> Result<Run, RunError> {
        let folder = std::env::current_dir()
            .map_err(|error| RunError(format!("The working folder cannot be found: {error}.")))?;
        let cx = Context { limits: limits.into(), ..Context::default() };
        let mut run = Run { inputs: Inputs::new(args.inputs, folder), cx, settings: Value::Null };
        if let Some(path) = &args.settings {
            run.settings = run.read_settings(path).map_err(|RunError(reason)| {
                RunError(format!("--settings {} cannot be used. {reason}", path.display()))
            })?;
        }
        Ok(run)
    }

    fn read_settings(&self, path: &Path) -> Result<Value, RunError> {
        let limit = self.cx.limits.max_document_bytes.max(self.cx.limits.max_schema_bytes);
        let (text, charset) = match path == STDIN {
            true if self.inputs.has_stdin() => {
                return Err(RunError("Standard input is already a file to read.".into()));
            }
            true => source::read(io::stdin(), None, limit)?,
            false => {
                source::read(std::fs::File::open(path).map_err(ReadError::from)?, None, limit)?
            }
        };
        settings::parse(text, charset)
    }

    /// Runs `processor` on every input, and passes the results to `sink` in order.
    ///
    /// Files that are found in folders are skipped unless `accepts` returns true. `prepare` is
    /// called on every segment in order, before the segment is processed.
    pub fn process_all<P: Processor>(
        &self,
        accepts: fn(&Uri) -> bool,
        mut prepare: impl FnMut(&Segment) -> P::Prepared + Send,
        processor: &P,
        sink: &mut impl ResultSink<P::Outcome>,
        console: &mut Console,
    ) -> Result<RunStatus, RunError> {
        let limits = &*self.cx.limits;
        let segments = self.inputs.iter(accepts).flat_map(|input| Segment::all(input, limits));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers = if processor.syncs_files() { cores.max(SYNCING_WORKERS) } else { cores };
        let weight = |segment: &Segment| {
            let is_large = workers > cores && segment.info.bytes >= LARGE_PIECE_BYTES;
            segment.weight(limits).max(if is_large { ordered::MAX_WEIGHT / cores } else { 0 })
        };
        let tasks = segments.map(|segment| (weight(&segment), (prepare(&segment), segment)));
        let work = |(prepared, segment): (_, Segment)| {
            let on_panic = |_| Err(RunError("This failed because of a bug in plimsoll.".into()));
            let info = segment.info.clone();
            (
                info,
                catch_unwind(AssertUnwindSafe(|| processor.process(segment, prepared)))
                    .unwrap_or_else(on_panic),
            )
        };
        let shared = Mutex::new(&mut *console);
        let mut written = Ok(());
        let deliver = |(info, outcome)| {
            let console = &mut shared.lock();
            console.advance(&info);
            written = sink.deliver(&info, outcome, console);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        ordered::map(tasks, workers, work, deliver, || shared.lock().tick(P::ACTIVITY))
            .map_err(|error| RunError(format!("The work stopped: {error}.")))?;

        let is_pipe_closed = written.is_err();
        match written.and_then(|()| sink.finish(console)).and_then(|()| console.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(RunError(format!("The output cannot be written: {error}.")))
            }
            _ => Ok(sink.status(is_pipe_closed)),
        }
    }
}
