//! The thread that owns the server's processes: it starts them, watches them and ends them.
//!
//! Several things can signal the same failure. A crash closes the output, breaks the input and exits the
//! process, in any order. The supervisor waits a moment after the first two, so that the terminal error
//! is the one that explains most.

use std::fs::File;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::deadline::PausableDeadline;
use super::error::{Error, Side};
use super::options::Options;
use super::pipe::{Pipe, Stopper};
use super::relay::{Event, Relay, TICK};
use super::sink::{PipeSink, Sink};
use super::tree::{OrphanTracking, Tree};
use crate::limits::Size;
use crate::text::clip;

/// How often the process is polled while it is expected to exit.
const SHORT_TICK: Duration = Duration::from_millis(2);
/// How long output is still read after the server exits, if a descendant keeps the pipe open.
const DRAIN: Duration = Duration::from_millis(100);
/// An exiting process closes its pipes first. This is how long its exit may take to follow.
const EXIT_DELAY: Duration = Duration::from_millis(500);

/// The server's side of a connection: a process tree, or the bridge.
pub struct Backend {
    pub relay: Arc<Relay>,
    /// The thread that ends when the server has.
    pub supervisor: JoinHandle<ServerExit>,
    /// The thread that ends when the client has been given its last message.
    pub reader: Option<JoinHandle<()>>,
}

/// How the server's first process ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct ServerExit {
    pub status: Option<ExitStatus>,
    /// Whether it had ended before it was signalled.
    pub exited_by_itself: bool,
}

struct Supervisor {
    relay: Arc<Relay>,
    events: Receiver<Event>,
    input: Arc<PipeSink>,
    input_stopper: Option<Stopper>,
    output_stopper: Option<Stopper>,
    /// Kept open, so that a server that logs as it shuts down is not cut short by SIGPIPE.
    _output: File,
}

/// Starts a server, and gives the id of its first process too.
pub fn spawn(
    command: Command,
    options: &Options,
    client: Arc<dyn Sink>,
    orphans: OrphanTracking,
    on_idle: fn(),
) -> Result<(Backend, u32), Error> {
    let (started, start) = crossbeam_channel::bounded(1);
    let options = options.clone();
    // On Linux a child is signalled when the thread that started it ends, so this thread starts it.
    let supervisor = thread::Builder::new().name("supervisor".into()).spawn(move || {
        let program = clip(&command.get_program().to_string_lossy(), 256);
        let (mut tree, pipes) = match Tree::spawn(command, orphans) {
            Ok(spawned) => spawned,
            Err(error) => {
                let (kind, reason) = (error.kind(), error.to_string());
                let _ = started.send(Err(Error::NotStarted { program, kind, reason }));
                return ServerExit::default();
            }
        };
        let supervisor = match Supervisor::connect(pipes, &options, client, on_idle) {
            Ok((supervisor, reader)) => {
                let _ = started.send(Ok((supervisor.relay.clone(), tree.id(), reader)));
                Some(supervisor.run(&mut tree))
            }
            Err(error) => started.send(Err(error.into())).ok().and(None),
        };
        let exited_by_itself = tree.status().is_some();
        let status = tree.end(&options.guard);
        supervisor.inspect(|it| it.input.close());
        ServerExit { status, exited_by_itself }
    })?;
    match start.recv().unwrap_or(Err(Error::Io(io::ErrorKind::Other))) {
        Ok((relay, id, reader)) => Ok((Backend { relay, supervisor, reader: Some(reader) }, id)),
        Err(error) => {
            let _ = supervisor.join();
            Err(error)
        }
    }
}

impl Supervisor {
    fn connect(
        (input, output): (io::PipeWriter, io::PipeReader),
        options: &Options,
        client: Arc<dyn Sink>,
        on_idle: fn(),
    ) -> io::Result<(Supervisor, JoinHandle<()>)> {
        let (input, input_stopper) = Pipe::new(input)?;
        let (output, output_stopper) = Pipe::new(output)?;
        input.set_nonblocking()?;
        let input = Arc::new(PipeSink::spawn(input, options)?);
        let _output = output.hold()?;
        let (relay, events) = Relay::new(options, client, input.clone())?;
        let shared = relay.clone();
        let reader = thread::Builder::new().name("server".into()).spawn(move || {
            shared.report(Event::OutputEnded(shared.pump(Side::Server, output, on_idle)));
            shared.finish();
        })?;
        let (input_stopper, output_stopper) = (Some(input_stopper), Some(output_stopper));
        Ok((Supervisor { relay, events, input, input_stopper, output_stopper, _output }, reader))
    }

    /// Ends the connection when there is cause. Keep the result until the tree has ended.
    fn run(mut self, tree: &mut Tree) -> Self {
        let error = self.watch(tree);
        self.relay.end(error);
        self.close_input();
        self.output_stopper = None;
        self
    }

    fn close_input(&mut self) {
        self.input_stopper = None;
        // Only on Windows can a write still be waiting, and there it ends with the tree.
        if cfg!(unix) {
            self.input.close();
        } else {
            self.input.try_close();
        }
    }

    /// Waits for the cause of the end.
    fn watch(&mut self, tree: &mut Tree) -> Error {
        let relay = self.relay.clone();
        // An error that ends the connection at its deadline, unless the server's exit explains it better.
        let mut due = None;
        let (mut output_end, mut exited_at) = (None, None);
        let mut polled_at = Instant::now();
        loop {
            let tick = if due.is_some() || exited_at.is_some() { SHORT_TICK } else { TICK };
            let deferred = match self.events.recv_timeout(tick) {
                Ok(Event::Fail(error)) => return error,
                Ok(Event::Close(error, time)) => {
                    self.close_input();
                    Some((time, error))
                }
                Ok(Event::InputBroke) => Some((EXIT_DELAY, Error::BrokenPipe)),
                Ok(Event::OutputEnded(end)) => match output_end.insert(end).clone() {
                    Ok(()) => Some((EXIT_DELAY, Error::OutputEnded)),
                    Err(error) if error.is_truncation() => Some((EXIT_DELAY, error)),
                    Err(error) => return error,
                },
                Err(_) => None,
            };
            due =
                due.or(deferred.map(|(time, error)| (PausableDeadline::new(&relay, time), error)));

            if let Some(status) = tree.status() {
                let is_drained = exited_at.get_or_insert_with(Instant::now).elapsed() >= DRAIN;
                match output_end.take() {
                    Some(Err(error)) => return error,
                    None if !is_drained => {}
                    _ => return Error::Exited(status),
                }
            } else if let Some((_, error)) = due.take_if(|(deadline, _)| deadline.has_expired()) {
                return error;
            }
            if polled_at.elapsed() >= TICK {
                polled_at = Instant::now();
                if let Err(error) = self.check_limits(tree) {
                    return error;
                }
            }
        }
    }

    fn check_limits(&self, tree: &mut Tree) -> Result<(), Error> {
        self.relay.check_stalls()?;
        tree.reap_orphans();
        let limit = self.relay.options().guard.max_memory;
        let over = |resident| Err(Error::Memory { resident: Size(resident), limit: Size(limit) });
        tree.resident_over(limit).map_or(Ok(()), over)
    }
}
