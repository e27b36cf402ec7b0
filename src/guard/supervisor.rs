//! The thread that owns the server's processes: it starts them, watches them and ends them.
//!
//! Several things can signal the same failure. A crash closes the output, breaks the input and exits the
//! process, in any order. The supervisor waits a moment after the first two, so that the terminal error
//! is the one that explains most.
//!
//! With `--restart`, it ends the failed tree, waits for the reader to clean up after it, and starts the
//! next. So two servers never run at once, and no event of the old one is taken for the new one's.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::backoff::Backoff;
use super::deadline::PausableDeadline;
use super::error::Error;
use super::options::Options;
use super::pipe::{Pipe, Stopper};
use super::reader::{self, ServerChange};
use super::relay::{Event, Relay, TICK};
use super::restart::Restart;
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
    reader: Sender<ServerChange>,
    pipes: Pipes,
    process_id: Arc<AtomicU32>,
    backoff: Backoff,
    /// Why the server was last restarted.
    last_failure: Option<Error>,
    /// Whether something has happened after which the server is not restarted.
    is_final: bool,
}

/// Our ends of one server's input and output.
struct Pipes {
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
) -> Result<(Backend, Arc<AtomicU32>), Error> {
    let (started, start) = crossbeam_channel::bounded(1);
    let options = options.clone();
    // On Linux a child is signalled when the thread that started it ends, so this thread starts it.
    let supervisor = thread::Builder::new().name("supervisor".into()).spawn(move || {
        let program = clip(&command.get_program().to_string_lossy(), 256);
        let not_started = |error: io::Error| Error::NotStarted {
            program: program.clone(),
            kind: error.kind(),
            reason: error.to_string(),
        };
        let (mut tree, pipes) = match Tree::spawn(command, orphans) {
            Ok(spawned) => spawned,
            Err(error) => {
                let _ = started.send(Err(not_started(error)));
                return ServerExit::default();
            }
        };
        let pipes = match Supervisor::connect(pipes, tree.id(), &options, client, on_idle) {
            Ok((it, reader)) => {
                let _ = started.send(Ok((it.relay.clone(), it.process_id.clone(), reader)));
                Some(it.run(&mut tree, not_started))
            }
            Err(error) => started.send(Err(error.into())).ok().and(None),
        };
        let exited_by_itself = tree.status().is_some();
        let status = tree.end(&options.guard);
        pipes.inspect(|it| it.input.close());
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

impl Pipes {
    /// Also gives the output, to be read.
    fn new(
        (input, output): (PipeWriter, PipeReader),
        options: &Options,
    ) -> io::Result<(Pipes, Pipe)> {
        let (input, input_stopper) = Pipe::new(input)?;
        let (output, output_stopper) = Pipe::new(output)?;
        input.set_nonblocking()?;
        let input = Arc::new(PipeSink::spawn(input, options)?);
        let (input_stopper, output_stopper) = (Some(input_stopper), Some(output_stopper));
        Ok((Pipes { input, input_stopper, output_stopper, _output: output.hold()? }, output))
    }

    /// Closes the input, and has the reader end after the output that is already there.
    fn stop(&mut self) {
        self.close_input();
        self.output_stopper = None;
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
}

impl Supervisor {
    fn connect(
        pipes: (PipeWriter, PipeReader),
        process_id: u32,
        options: &Options,
        client: Arc<dyn Sink>,
        on_idle: fn(),
    ) -> io::Result<(Supervisor, JoinHandle<()>)> {
        let (pipes, output) = Pipes::new(pipes, options)?;
        let (relay, events) = Relay::new(options, client, pipes.input.clone())?;
        let (reader, changes) = crossbeam_channel::unbounded();
        let shared = relay.clone();
        let read = move || reader::run(&shared, output, &changes, on_idle);
        let thread = thread::Builder::new().name("server".into()).spawn(read)?;
        let process_id = Arc::new(process_id.into());
        let (backoff, last_failure, is_final) = Default::default();
        Ok((
            Supervisor {
                relay,
                events,
                reader,
                pipes,
                process_id,
                backoff,
                last_failure,
                is_final,
            },
            thread,
        ))
    }

    /// Ends the connection when there is cause. Keep the result until the tree has ended.
    fn run(mut self, tree: &mut Tree, not_started: impl Fn(io::Error) -> Error) -> Pipes {
        let error = loop {
            let cause = self.watch(tree);
            if let Err(error) = self.restart(tree, cause, &not_started) {
                break error;
            }
        };
        self.relay.end(error);
        self.pipes.stop();
        self.pipes
    }

    /// Replaces a server that has failed, or gives the terminal error.
    fn restart(
        &mut self,
        tree: &mut Tree,
        cause: Error,
        not_started: impl Fn(io::Error) -> Error,
    ) -> Result<(), Error> {
        let is_wanted = |restart: &Restart| !restart.lock().client.is_shutting_down;
        if self.is_final
            || !cause.is_server_failure()
            || !self.relay.filter.restart.as_ref().is_some_and(is_wanted)
        {
            return Err(cause);
        }
        let mut delay = self.next_delay(&cause)?;
        self.relay.suspend();
        self.pipes.stop();
        // How the server ended says more than that its last message was cut short.
        let exit = tree.status().filter(|_| cause.is_truncation()).map(Error::Exited);
        let _ = self.reader.send(ServerChange::Failed(exit.unwrap_or(cause.clone())));
        self.last_failure = Some(cause);
        tree.end(&self.relay.options().guard);
        self.pipes.input.close();
        while !matches!(self.next_event(None)?, Some(Event::CleanedUp)) {}
        let pipes = loop {
            let deadline = Instant::now() + delay;
            while self.next_event(Some(deadline))?.is_some() {}
            // The program may be missing for a moment, as during an upgrade.
            match tree.respawn() {
                Ok(pipes) => break pipes,
                Err(error) => delay = self.next_delay(&not_started(error))?,
            }
        };
        self.process_id.store(tree.id(), Relaxed);
        let output;
        (self.pipes, output) = Pipes::new(pipes, self.relay.options())?;
        self.relay.attach_server(self.pipes.input.clone());
        let _ = self.reader.send(ServerChange::Started(output));
        Ok(())
    }

    /// The wait before the next restart. After too many, `cause` is the terminal error.
    fn next_delay(&mut self, cause: &Error) -> Result<Duration, Error> {
        self.backoff.next(Instant::now()).ok_or_else(|| {
            let text = "The server has been restarted five times in three minutes, so it is not restarted again.";
            self.relay.filter.logger.log(log::Level::Error, text.into());
            cause.clone()
        })
    }

    /// The next event while there is no server, or `None` at the deadline. It fails if the connection ends.
    fn next_event(&self, deadline: Option<Instant>) -> Result<Option<Event>, Error> {
        let event = match deadline {
            Some(deadline) => self.events.recv_deadline(deadline).ok(),
            None => self.events.recv().ok(),
        };
        match event {
            Some(Event::Close(error, _)) => Err(error),
            Some(Event::Fail(error)) if !error.is_server_failure() => Err(error),
            event => Ok(event),
        }
    }

    /// Waits for a reason to end the server.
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
                Ok(Event::Incompatible) => {
                    self.is_final = true;
                    return self.last_failure.take().unwrap_or(Error::OutputEnded);
                }
                Ok(Event::Close(error, time)) => {
                    self.is_final = true;
                    self.pipes.close_input();
                    Some((time, error))
                }
                Ok(Event::InputBroke) => Some((EXIT_DELAY, Error::BrokenPipe)),
                Ok(Event::OutputEnded(end)) => match output_end.insert(end).clone() {
                    Ok(()) => Some((EXIT_DELAY, Error::OutputEnded)),
                    Err(error) if error.is_truncation() => Some((EXIT_DELAY, error)),
                    Err(error) => return error,
                },
                Ok(Event::CleanedUp) | Err(_) => None,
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
