//! The main loop. It waits for an event, applies it to the state, and starts whatever work is due.
//!
//! The loop applies backpressure by not reading input while the output queue or the job table is
//! full. When the input ends, it finishes the remaining jobs, writes their replies and closes the
//! output.

use std::io;
use std::time::{Duration, Instant};

use crossbeam_channel::{never, select_biased};

use super::dispatch;
use super::session::publish;
use super::state::jobs::{JobKey, RunResult};
use super::state::{State, client_requests::ClientRequest, lifecycle::Phase};
use crate::rpc::{FrameBatch, FrameError, Inbox, Input, SHORT_BYTES};

/// How often the loop checks that the editor's process is still running.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// Freed memory is returned to the system once this many bytes have been read, written or closed,
/// and the loop has then been idle for [`RELEASE_DELAY`].
const RELEASE_BYTES: u64 = 1 << 20;
const RELEASE_DELAY: Duration = Duration::from_millis(20);

/// How many ready events are handled in a row before the clock and the other channels are checked.
const MAX_READY_EVENTS: usize = 64;

/// How a server ended, if it did not fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// After `shutdown`. The protocol asks for exit code 0.
    Orderly,
    /// Without `shutdown`. The protocol asks for exit code 1.
    Abrupt,
}

/// An error that ends the server. It survives every other kind of bad input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// A frame is broken, so the start of the next one cannot be found.
    #[error("{code}: {0}", code = .0.code())]
    Frame(#[from] FrameError),
    /// The input or the output failed, or no thread could be started.
    #[error("lsp_io_error: {0}")]
    Io(#[from] io::Error),
}

enum LoopEvent {
    FrameBatch(FrameBatch),
    InputEnded,
    Run(RunResult),
    /// A language asked to refresh its diagnostics or to resume deferred jobs.
    Refresh,
    ClientRequest(ClientRequest),
    /// Time passed.
    Wake,
    /// The writer made room.
    Written,
    OutputEnded,
}

struct MainLoop {
    state: State,
    inbox: Inbox,
    /// When the frame that is arriving runs out of time.
    frame_deadline: Option<Instant>,
    next_watch: Instant,
    /// The bytes that were read, written or closed since memory was last returned to the system.
    bytes_since_release: u64,
    last_event: Instant,
    /// Set once no more input is taken.
    end: Option<Result<(), ServeError>>,
}

pub fn run(state: State, inbox: Inbox) -> Result<Exit, ServeError> {
    let now = Instant::now();
    let mut this = MainLoop {
        state,
        inbox,
        frame_deadline: None,
        next_watch: now,
        bytes_since_release: 0,
        last_event: now,
        end: None,
    };
    loop {
        this.take_ready();
        this.state.outbox.flush();
        let event = this.next_event();
        let now = Instant::now();
        if !matches!(event, LoopEvent::Wake) {
            this.last_event = now;
        }
        match event {
            LoopEvent::FrameBatch(batch) => {
                let input = this.inbox.open(batch);
                this.on_input(input);
            }
            LoopEvent::InputEnded => this.on_input(Input::Ended),
            LoopEvent::Run(run) => this.on_run(run),
            LoopEvent::Refresh => {
                publish::refresh(&mut this.state);
                this.state.jobs.resume();
            }
            LoopEvent::ClientRequest(request) => {
                this.state.client_requests.send(request, &mut this.state.outbox)
            }
            LoopEvent::Written => {}
            LoopEvent::Wake if this.output_deadline().is_some_and(|at| at <= now) => {
                this.end.unwrap_or(Ok(()))?;
                let error = io::Error::new(io::ErrorKind::TimedOut, "the replies were not read");
                return Err(error.into());
            }
            LoopEvent::Wake => this.on_wake(now),
            LoopEvent::OutputEnded => return this.finish(),
        }
        if this.has_editor_died(now) {
            log::info!("the editor's process has ended");
            return Ok(this.exit());
        }
        this.state.jobs.resume_overdue(now);
        this.advance();
    }
}

impl MainLoop {
    fn takes_input(&self) -> bool {
        let state = &self.state;
        self.end.is_none()
            && !state.outbox.meter().is_over()
            && state.jobs.has_room(state.store.budget().bytes())
    }

    fn release_time(&self) -> Option<Instant> {
        let is_due = self.bytes_since_release >= RELEASE_BYTES && self.state.jobs.is_idle();
        let is_quiet = self.frame_deadline.is_none() && self.takes_input();
        (is_due && is_quiet).then(|| self.last_event + RELEASE_DELAY)
    }

    /// When to stop waiting for a client that has closed the input and does not read its replies.
    fn output_deadline(&self) -> Option<Instant> {
        let is_unread = self.state.jobs.is_idle() || self.state.outbox.meter().is_over();
        self.last_event
            .checked_add(self.state.limits.frame_timeout)
            .filter(|_| self.end.is_some() && is_unread)
    }

    fn next_event(&self) -> LoopEvent {
        let state = &self.state;
        let takes_input = self.takes_input();
        let batches = self.inbox.batches().filter(|_| takes_input);
        let no_input = never();
        let deadlines = [
            self.frame_deadline.filter(|_| takes_input),
            state.lifecycle.editor_process.map(|_| self.next_watch),
            state.jobs.next_deadline(),
            self.release_time(),
            self.output_deadline(),
            (takes_input && batches.is_none()).then_some(self.last_event),
        ];
        let deadline = deadlines.into_iter().flatten().min();
        let timeout =
            deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        // While input is taken, the writer's progress changes nothing and is not worth a wake-up.
        let writer = &state.outbox.writer;
        select_biased! {
            recv(state.jobs.runs()) -> run => run.map_or(LoopEvent::Wake, LoopEvent::Run),
            recv(if takes_input { writer.ended() } else { writer.progress() }) -> progress => {
                progress.map_or(LoopEvent::OutputEnded, |()| LoopEvent::Written)
            }
            recv(state.languages.refresh_signal()) -> _ => LoopEvent::Refresh,
            recv(state.client_requests.queue()) -> request => {
                request.map_or(LoopEvent::Wake, LoopEvent::ClientRequest)
            }
            recv(batches.unwrap_or(&no_input)) -> batch => {
                batch.map_or(LoopEvent::InputEnded, LoopEvent::FrameBatch)
            }
            default(timeout) => LoopEvent::Wake,
        }
    }

    /// Handles the events that are ready now. For pipelined requests, this is cheaper than
    /// [`MainLoop::next_event`].
    fn take_ready(&mut self) {
        if (0..MAX_READY_EVENTS).take_while(|_| self.take_one()).count() > 0 {
            self.last_event = Instant::now();
        }
    }

    fn take_one(&mut self) -> bool {
        if let Ok(run) = self.state.jobs.runs().try_recv() {
            self.on_run(run);
        } else if let Some(input) = self.takes_input().then(|| self.inbox.ready()).flatten() {
            self.on_input(input);
        } else {
            return false;
        }
        self.advance();
        true
    }

    fn on_input(&mut self, input: Input) {
        self.frame_deadline = None;
        match input {
            Input::Waiting(since) => {
                self.frame_deadline = since.checked_add(self.state.limits.frame_timeout);
            }
            Input::Message(message) => {
                if message.size > SHORT_BYTES {
                    // The replies so far should not wait for what may be long work.
                    self.state.outbox.flush();
                }
                let size = message.size;
                let before = self.state.store.budget().bytes();
                dispatch::message(&mut self.state, message);
                let freed = before.saturating_sub(self.state.store.budget().bytes());
                self.bytes_since_release += size.min(RELEASE_BYTES) + freed as u64;
                if self.state.lifecycle.has_exited {
                    self.end = Some(Ok(()));
                }
            }
            Input::Ended => self.end = Some(Ok(())),
            Input::Broken(error) => self.end = Some(Err(error.into())),
            Input::Failed(error) => self.end = Some(Err(error.into())),
        }
        self.inbox.make_room();
    }

    fn on_run(&mut self, run: RunResult) {
        let state = &mut self.state;
        let Some((done, key)) = state.jobs.end_run(run) else { return };
        if let Some(log_line) = done.log_line {
            state.outbox.log(&log_line);
        }
        self.bytes_since_release += done.reply.as_ref().map_or(0, |(reply, _)| reply.size() as u64);
        match (done.reply, key) {
            (Ok((reply, _charge)), JobKey::Request(_)) => state.outbox.send(reply),
            (Ok((reply, _charge)), JobKey::Publish(uri)) => {
                publish::send(state, uri, reply, done.hash)
            }
            (Err(error), JobKey::Request(id)) => state.fail(Some(&id), &error),
            (Err(error), JobKey::Publish(uri)) => publish::send_failure(state, &uri, &error),
        }
    }

    fn on_wake(&mut self, now: Instant) {
        let is_overdue = self.frame_deadline.is_some_and(|at| at <= now);
        if is_overdue && self.takes_input() && self.inbox.is_empty() {
            let error = FrameError::Stalled { limit: self.state.limits.frame_timeout };
            self.end = Some(Err(error.into()));
        }
        if self.release_time().is_some_and(|at| at <= now) {
            self.bytes_since_release = 0;
            (self.state.system.release_memory)();
        }
    }

    fn has_editor_died(&mut self, now: Instant) -> bool {
        let process = self.state.lifecycle.editor_process.filter(|_| self.next_watch <= now);
        process.is_some_and(|id| {
            self.next_watch = now + WATCH_INTERVAL;
            !(self.state.system.is_running)(id)
        })
    }

    /// Starts the diagnostics that are due, and takes the steps that waited for all work to end.
    fn advance(&mut self) {
        if !self.state.diagnostics.outdated.is_empty() {
            let has_input = self.takes_input() && !self.inbox.is_empty();
            publish::start_jobs(&mut self.state, has_input);
        }
        let state = &mut self.state;
        if self.end.is_some() {
            state.client_requests.abandon_all();
            state.jobs.unpause();
        }
        if state.jobs.is_idle() && state.diagnostics.outdated.is_empty() {
            if let Some(id) = state.lifecycle.shutdown.take() {
                state.outbox.result(&id, ());
            }
            if self.end.is_some() {
                state.outbox.flush();
                state.outbox.writer.close();
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.state.lifecycle.phase == Phase::ShutDown { Exit::Orderly } else { Exit::Abrupt }
    }

    fn finish(self) -> Result<Exit, ServeError> {
        let exit = self.exit();
        let written = self.state.outbox.writer.join();
        self.end.unwrap_or(Ok(()))?;
        // A client that has sent `shutdown` may leave without reading the response.
        if exit == Exit::Abrupt {
            written?;
        }
        Ok(exit)
    }
}
