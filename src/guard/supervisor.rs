//! The life of a server's process: its start, the watch on it, and the one way in which it ends.

use std::fs::File;
use std::io;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::link::{Event, Link};
use super::patience::Patience;
use super::pipe::{Pipe, Stopper};
use super::sink::{Sink, Stream};
use super::tree::{Orphans, Tree};
use super::{Error, Options, Side};
use crate::limits::Size;
use crate::text::clip;

/// How often the things that send no event are looked at.
pub const TICK: Duration = Duration::from_millis(100);
/// The same, while the server is expected to exit.
const SHORT_TICK: Duration = Duration::from_millis(2);
/// How long output is still read after the server exits, if a descendant keeps the pipe open.
const DRAIN: Duration = Duration::from_millis(100);
/// An exiting process closes its pipes first. This is how long its exit may take to follow.
const SETTLE: Duration = Duration::from_millis(500);

/// A running server.
pub struct Session {
    pub link: Arc<Link>,
    pub process_id: u32,
    /// It ends when the whole tree has.
    pub supervisor: JoinHandle<Fate>,
    /// It ends when the client has been given everything.
    pub reader: JoinHandle<()>,
}

/// How the server's first process ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fate {
    pub status: Option<ExitStatus>,
    /// Whether it had ended before it was signalled.
    pub was_own_doing: bool,
}

struct Supervisor {
    link: Arc<Link>,
    events: Receiver<Event>,
    input: Arc<Stream>,
    input_stopper: Option<Stopper>,
    output_stopper: Stopper,
    /// Kept open, so that a server that logs as it shuts down is not cut short by SIGPIPE.
    output: File,
}

impl Session {
    pub fn spawn(
        command: Command,
        options: &Options,
        client: Arc<dyn Sink>,
        orphans: Orphans,
        on_idle: fn(),
    ) -> Result<Session, Error> {
        let (started, start) = crossbeam_channel::bounded(1);
        let options = options.clone();
        // Linux tells a child of its parent's death by the thread that started it, so this one must.
        let supervisor = thread::Builder::new().name("supervisor".into()).spawn(move || {
            let program = clip(&command.get_program().to_string_lossy(), 256);
            let (mut tree, pipes) = match Tree::spawn(command, orphans) {
                Ok(spawned) => spawned,
                Err(error) => {
                    let (kind, reason) = (error.kind(), error.to_string());
                    let _ = started.send(Err(Error::NotStarted { program, kind, reason }));
                    return Fate::default();
                }
            };
            let connected = Supervisor::connect(pipes, &options, client, on_idle);
            let held = match connected {
                Ok((supervisor, reader)) => {
                    let _ = started.send(Ok((supervisor.link.clone(), tree.id(), reader)));
                    Some(supervisor.run(&mut tree))
                }
                Err(error) => {
                    let _ = started.send(Err(error.into()));
                    None
                }
            };
            let was_own_doing = tree.status().is_some();
            let status = tree.end(&options.guard);
            if let Some((input, _output)) = held {
                input.close();
            }
            Fate { status, was_own_doing }
        })?;
        match start.recv().unwrap_or(Err(Error::Io(io::ErrorKind::Other))) {
            Ok((link, process_id, reader)) => Ok(Session { link, process_id, supervisor, reader }),
            Err(error) => {
                let _ = supervisor.join();
                Err(error)
            }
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
        let ((input, input_stopper), (pipe, output_stopper)) =
            (Pipe::new(input)?, Pipe::new(output)?);
        input.unblock()?;
        let (input, output) = (Arc::new(Stream::spawn(input, options)?), pipe.hold()?);
        let (link, events) = Link::new(options, client, input.clone())?;
        let shared = link.clone();
        let reader = thread::Builder::new().name("server".into()).spawn(move || {
            shared.report(Event::OutputEnded(shared.pump(Side::Server, pipe, on_idle)));
            shared.conclude();
        })?;
        let input_stopper = Some(input_stopper);
        Ok((Supervisor { link, events, input, input_stopper, output_stopper, output }, reader))
    }

    /// Ends the connection when there is cause, and gives what must be kept until the tree has ended.
    fn run(mut self, tree: &mut Tree) -> (Arc<Stream>, File) {
        let error = self.watch(tree);
        self.link.end(error);
        self.close_input();
        drop(self.output_stopper);
        (self.input, self.output)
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
        // What ends the connection after a time, unless the server's exit explains it better.
        let (link, mut due) = (self.link.clone(), None);
        let (mut output_end, mut exited_at) = (None, None);
        let mut looked_at = Instant::now();
        loop {
            let tick = if due.is_some() || exited_at.is_some() { SHORT_TICK } else { TICK };
            let deferred = match self.events.recv_timeout(tick) {
                Ok(Event::Fail(error)) => return error,
                Ok(Event::Close(error, patience)) => {
                    self.close_input();
                    Some((patience, error))
                }
                Ok(Event::InputBroke) => Some((SETTLE, Error::BrokenPipe)),
                Ok(Event::OutputEnded(end)) => match output_end.insert(end).clone() {
                    Ok(()) => Some((SETTLE, Error::OutputEnded)),
                    Err(error) if error.is_truncation() => Some((SETTLE, error)),
                    Err(error) => return error,
                },
                Err(_) => None,
            };
            due = due.or(deferred.map(|(time, error)| (Patience::new(&link, time), error)));

            if let Some(status) = tree.status() {
                let is_drained = exited_at.get_or_insert_with(Instant::now).elapsed() >= DRAIN;
                match output_end.take() {
                    Some(Err(error)) => return error,
                    None if !is_drained => {}
                    _ => return Error::Exited(status),
                }
            } else if let Some((_, error)) = due.take_if(|(patience, _)| patience.is_spent()) {
                return error;
            }
            if looked_at.elapsed() >= TICK {
                looked_at = Instant::now();
                if let Err(error) = self.look(tree) {
                    return error;
                }
            }
        }
    }

    fn look(&self, tree: &mut Tree) -> Result<(), Error> {
        self.link.check_stalls()?;
        tree.collect_orphans();
        let limit = self.link.options().guard.max_memory;
        let over = |resident| Err(Error::Memory { resident: Size(resident), limit: Size(limit) });
        tree.resident_over(limit).map_or(Ok(()), over)
    }
}
