//! A client on this process's standard streams: relaying for it, and noticing when it has gone.

use std::io::{self, IsTerminal};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::deadline::{PausableDeadline, StallDetector};
use super::error::{Error, Side, shell_status};
use super::logger::Logger;
use super::options::Options;
use super::pipe::{self, Pipe, Stopper};
use super::relay::{Event, Relay, TICK};
use super::sink::{NullSink, PipeSink, Sink};
use super::supervisor::{self, Backend, ServerExit};
use super::tree::OrphanTracking;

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

/// Runs a server for the client on standard input and output until either is gone, and gives the
/// status to exit with.
///
/// It takes the process over: on Linux the process adopts the server's orphans, so it must start no
/// other children, and it should exit afterwards, as a thread may be left waiting for the client.
pub fn serve(command: Command, options: &Options, host: &Host) -> i32 {
    serve_with(options, host, |client| {
        let orphans = OrphanTracking::Adopted;
        match supervisor::spawn(command, options, client.clone(), orphans, host.release_memory) {
            Ok((backend, _)) => Ok(backend),
            Err(error) => answer_with(error, options, client),
        }
    })
}

/// Answers for a server that did not start, since few clients show its standard error.
fn answer_with(error: Error, options: &Options, client: Arc<dyn Sink>) -> Result<Backend, Error> {
    let (relay, events) = Relay::new(options, client, Arc::new(NullSink))?;
    relay.end(error);
    relay.finish();
    let wait = move || {
        let _ = events.recv_timeout(FIRST_REQUEST);
        ServerExit::default()
    };
    Ok(Backend { relay, supervisor: thread::Builder::new().spawn(wait)?, reader: None })
}

/// As [`serve`], with whatever backend `start` starts.
pub(super) fn serve_with(
    options: &Options,
    host: &Host,
    start: impl FnOnce(Arc<dyn Sink>) -> Result<Backend, Error>,
) -> i32 {
    let run = || {
        let parent = parent();
        let input = pipe::standard(io::stdin())?;
        let (output, _stopper) = pipe::standard(io::stdout())?;
        let output = Arc::new(PipeSink::spawn(output, options)?);
        Ok(run(start(output.clone())?, input, &output, parent, host))
    };
    run().unwrap_or_else(|error: Error| {
        log::error!("{}: {error}", error.code());
        exit_status(&error, ServerExit::default())
    })
}

fn run(
    backend: Backend,
    input: (Pipe, Stopper),
    output: &PipeSink,
    parent: u32,
    host: &Host,
) -> i32 {
    let Backend { relay, supervisor, reader } = backend;
    let (input, input_stopper) = input;
    let (shared, on_idle) = (relay.clone(), host.release_memory);
    let pump = thread::Builder::new().name("client".into()).spawn(move || {
        match shared.pump(Side::Client, input, on_idle) {
            Ok(()) => {
                wait_for_backlog(&shared);
                shared.report_client_closed();
            }
            Err(error) => shared.report(Event::Fail(error)),
        }
    });
    let pump = pump.map_err(|error| relay.report(Event::Fail(error.into()))).ok();
    (host.release_memory)();
    watch_client(&relay, parent, host);
    let exit = supervisor.join().unwrap_or_default();

    // The requests that have been sent by now are still answered, unless the client stops reading.
    drop(input_stopper);
    let limits = &relay.options().guard;
    let timeout = || match host.signal.load(Relaxed) {
        0 => limits.flush_timeout,
        _ => limits.grace.max(TICK),
    };
    let mut client = StallDetector::new(&relay, Side::Client);
    let mut wait_for = |is_done: &dyn Fn() -> bool| {
        while !is_done() && !client.is_stalled_for(timeout()) {
            thread::sleep(Duration::from_millis(1));
        }
        is_done()
    };
    // Reading cannot be stopped on Windows, nor from a terminal on macOS.
    let threads = [reader, pump.filter(|_| cfg!(unix) && !io::stdin().is_terminal())];
    let is_forwarded = wait_for(&|| threads.iter().flatten().all(JoinHandle::is_finished));
    let writer = output.seal();
    let is_written = wait_for(&|| writer.iter().all(|writer| writer.has_ended()));
    relay.filter.logger.close();
    let status = exit_status(relay.wait_for_error(), exit);
    if is_forwarded && is_written {
        return status;
    }
    // The relay's logger is closed by now, and logging directly could block as the output did.
    if let Ok(logger) = Logger::spawn() {
        let text = "guard_unread_output: The client stopped reading, so the last messages are \
                    lost or cut short. To wait longer, start plimsoll with --flush-timeout.";
        logger.log(log::Level::Error, text.into());
        logger.close();
    }
    if status == 0 { FAILED } else { status }
}

/// Gives a server that is being restarted the grace period to take the client's last messages.
fn wait_for_backlog(relay: &Relay) {
    let mut deadline = PausableDeadline::new(relay, relay.options().guard.grace);
    let is_waiting = || relay.error().is_none() && relay.backlog.iter().any(|it| !it.is_empty());
    while is_waiting() && !deadline.has_expired() {
        thread::sleep(Duration::from_millis(2));
    }
    // The last of them may still be on its way.
    drop(relay.backlog.as_ref().filter(|it| it.is_empty()).map(|it| it.turn.lock()));
}

/// Until the connection ends, reports signals, and the ways for a client to go that reading misses.
fn watch_client(relay: &Relay, first_parent: u32, host: &Host) {
    let grace = relay.options().guard.grace;
    let mut server = StallDetector::new(relay, Side::Server);
    let mut deadline = PausableDeadline::new(relay, grace);
    let mut has_gone = false;
    while relay.wait_for_error_until(TICK).is_none() {
        let (has_closed_input, has_closed_output) = pipe::closed_ends();
        if let signal @ 1.. = host.signal.load(Relaxed) {
            relay.report(Event::Fail(Error::Signal(signal as i32)));
        } else if has_gone {
            // The server is in its grace period, which only a signal cuts short.
        } else if has_closed_output || parent() != first_parent {
            has_gone = true;
            relay.report_client_closed();
        } else if !has_closed_input || !server.is_stalled_for(TICK / 2) {
            deadline = PausableDeadline::new(relay, grace);
        } else if deadline.has_expired() {
            // The end of the input is behind messages that the server does not read.
            has_gone = true;
            relay.report(Event::Close(Error::ClientClosed, Duration::ZERO));
        }
    }
}

/// The server's status, or after a failure of the guard's another that is not zero.
fn exit_status(error: &Error, ServerExit { status, exited_by_itself }: ServerExit) -> i32 {
    match (error, status) {
        (Error::NotStarted { kind: io::ErrorKind::NotFound, .. }, _) => 127,
        (Error::NotStarted { .. }, _) => 126,
        (Error::Signal(signal), _) => 128 + signal,
        (Error::Exited(status), _) => shell_status(*status),
        (Error::ClientClosed, status) => status.map_or(0, shell_status),
        (_, Some(status)) if exited_by_itself && !status.success() => shell_status(status),
        _ => FAILED,
    }
}

/// The process that started this one. It changes when that dies, even if another holds its pipes.
pub(super) fn parent() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(windows)]
    return 0;
}
