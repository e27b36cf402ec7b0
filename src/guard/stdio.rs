//! A client on this process's standard streams: relaying for it, and noticing when it has gone.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::error::shell_status;
use super::link::{Event, Link};
use super::notes::Notes;
use super::patience::{Patience, Progress};
use super::pipe::{self, Pipe, Stopper};
use super::sink::{Nowhere, Sink, Stream};
use super::supervisor::{Fate, Session, TICK};
use super::tree::Orphans;
use super::{Error, Options, Side};

/// The exit status after a failure of the guard's own.
pub(super) const FAILED: i32 = 3;
/// How long a client may take to send its first request, and still be told that there is no server.
const FIRST_REQUEST: Duration = Duration::from_millis(250);

/// What the program that hosts the guard provides.
#[derive(Clone, Debug)]
pub struct Host {
    /// Zero, until a handler stores the number of a signal that is to end the guard.
    pub signal: Arc<AtomicUsize>,
    /// Gives freed memory back to the system. It is called once started, and when traffic pauses.
    pub release_memory: fn(),
}

/// How [`serve`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The terminal error, which has been logged.
    pub error: Error,
    /// What to exit with: the server's status, or another that is not zero after a failure.
    pub status: i32,
}

impl Ending {
    fn new(error: Error, Fate { status, was_own_doing }: Fate) -> Self {
        let status = match (&error, status) {
            (Error::NotStarted { kind: io::ErrorKind::NotFound, .. }, _) => 127,
            (Error::NotStarted { .. }, _) => 126,
            (Error::Signal(signal), _) => 128 + signal,
            (Error::Exited(_) | Error::ClientClosed, status) => status.map_or(0, shell_status),
            (_, Some(status)) if was_own_doing && !status.success() => shell_status(status),
            _ => FAILED,
        };
        Ending { error, status }
    }

    /// The same, when the client has left messages unread.
    fn unread(self) -> Self {
        // The link's notes may be closed by now, and standard error may be unread too.
        if let Ok(notes) = Notes::spawn() {
            let text = "guard_unread_output: The client stopped reading, so the last messages are \
                        lost or cut short. To wait longer, start plimsoll with --flush-timeout.";
            notes.log(log::Level::Error, text.into());
            notes.close();
        }
        Ending { status: if self.status == 0 { FAILED } else { self.status }, ..self }
    }
}

/// Runs a server for the client on standard input and output, until either is gone.
///
/// It takes the process over: on Linux the process adopts the server's orphans, so it must start no
/// other children, and it should exit afterwards, as a thread may be left waiting for the client.
pub fn serve(command: Command, options: &Options, host: &Host) -> Ending {
    attend(options, host, |client| {
        match Session::spawn(
            command,
            options,
            client.clone(),
            Orphans::Adopted,
            host.release_memory,
        ) {
            Ok(session) => Ok((session.link, session.supervisor, Some(session.reader))),
            Err(error) => stand_in(error, options, client),
        }
    })
}

/// Answers in the place of a server that did not start, since few clients show its standard error.
fn stand_in(error: Error, options: &Options, client: Arc<dyn Sink>) -> Result<Started, Error> {
    let (link, events) = Link::new(options, client, Arc::new(Nowhere))?;
    link.end(error);
    link.conclude();
    let wait = move || {
        let _ = events.recv_timeout(FIRST_REQUEST);
        Fate::default()
    };
    Ok((link, thread::Builder::new().spawn(wait)?, None))
}

/// A link, the thread that ends with its server, and any other that has messages for the client.
pub(super) type Started = (Arc<Link>, JoinHandle<Fate>, Option<JoinHandle<()>>);

/// Serves the client from whatever `start` starts.
pub(super) fn attend(
    options: &Options,
    host: &Host,
    start: impl FnOnce(Arc<dyn Sink>) -> Result<Started, Error>,
) -> Ending {
    let started = Client::open(options).map_err(Error::from);
    match started.and_then(|client| Ok((start(client.output.clone())?, client))) {
        Ok((started, client)) => client.attend(started, host),
        Err(error) => {
            log::error!("{}: {error}", error.code());
            Ending::new(error, Fate::default())
        }
    }
}

struct Client {
    input: (Pipe, Stopper),
    output: Arc<Stream>,
    _output_stopper: Stopper,
    parent: u32,
}

impl Client {
    fn open(options: &Options) -> io::Result<Client> {
        let (input, (output, _output_stopper)) =
            (pipe::standard(io::stdin())?, pipe::standard(io::stdout())?);
        let output = Arc::new(Stream::spawn(output, options)?);
        Ok(Client { input, output, _output_stopper, parent: parent() })
    }

    fn attend(self, (link, supervisor, reader): Started, host: &Host) -> Ending {
        let (shared, on_idle, (input, stopper)) = (link.clone(), host.release_memory, self.input);
        let pump = thread::Builder::new().name("client".into()).spawn(move || {
            match shared.pump(Side::Client, input, on_idle) {
                Ok(()) => shared.report_client_closed(),
                Err(error) => shared.report(Event::Fail(error)),
            }
        });
        let pump = pump.map_err(|error| link.report(Event::Fail(error.into()))).ok();

        (host.release_memory)();
        let grace = link.options().guard.grace;
        let (mut taken, mut patience) = (Progress::new(&*link.server), Patience::new(&link, grace));
        let mut has_gone = false;
        while link.wait_for_error_until(TICK).is_none() {
            let (has_closed_input, has_closed_output) = pipe::hang_ups();
            if let signal @ 1.. = host.signal.load(Relaxed) {
                link.report(Event::Fail(Error::Signal(signal as i32)));
            } else if has_gone {
                // The server is in its grace period, which only a signal cuts short.
            } else if has_closed_output || parent() != self.parent {
                has_gone = true;
                link.report_client_closed();
            } else if !has_closed_input || !taken.has_stood_for(TICK / 2) {
                patience = Patience::new(&link, grace);
            } else if patience.is_spent() {
                // The end of the input is behind messages that the server does not take.
                has_gone = true;
                link.report(Event::Close(Error::ClientClosed, Duration::ZERO));
            }
        }
        let fate = supervisor.join().unwrap_or_default();

        // The requests that have been sent by now are still answered.
        drop(stopper);
        let (limits, mut read) = (&link.options().guard, Progress::new(&*self.output));
        let mut wait_for = |is_done: &dyn Fn() -> bool| {
            let patience = || {
                if host.signal.load(Relaxed) == 0 {
                    limits.flush_timeout
                } else {
                    limits.grace.max(TICK)
                }
            };
            while !is_done() && !read.has_stood_for(patience()) {
                thread::sleep(Duration::from_millis(1));
            }
            is_done()
        };
        // Reading cannot be stopped on Windows, nor from a terminal on macOS.
        let threads = [reader, pump.filter(|_| cfg!(unix) && !io::stdin().is_terminal())];
        let is_carried = wait_for(&|| threads.iter().flatten().all(JoinHandle::is_finished));
        let writer = self.output.seal();
        let is_written = wait_for(&|| writer.iter().all(|writer| writer.has_ended()));
        link.relay.notes.close();
        let ending = Ending::new(link.wait_for_error().clone(), fate);
        if is_carried && is_written { ending } else { ending.unread() }
    }
}

/// The process that started this one. It changes when that dies, even if another holds its pipes.
pub(super) fn parent() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(windows)]
    return 0;
}
