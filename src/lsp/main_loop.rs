//! The one loop. It waits for an event, applies it, and starts whatever work is due.

use std::io;
use std::time::{Duration, Instant};

use crossbeam_channel::{never, select_biased};

use super::jobs::{Purpose, Run};
use super::lifecycle::Phase;
use super::questions::Question;
use super::state::State;
use super::{Exit, ServeError, diagnostics, dispatch};
use crate::rpc::{FrameBatch, FrameError, Inbox, Input, SHORT_BYTES};

/// How often the editor's process is looked for.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// Memory is given back after this much has passed through, once nothing happens for this long.
const RELEASE_BYTES: usize = 1 << 20;
const RELEASE_DELAY: Duration = Duration::from_millis(20);

/// How many events that are ready are taken without a look at the clock or the rarer sources.
const BATCH: usize = 64;

enum Event {
    FrameBatch(FrameBatch),
    InputEnded,
    Run(Run),
    /// A language has news, for diagnostics or for deferred jobs.
    Refresh,
    Question(Question),
    /// Time passed.
    Wake,
    /// The writer made room.
    Written,
    OutputEnded,
}

struct Loop {
    state: State,
    inbox: Inbox,
    /// When the frame that is arriving runs out of time.
    frame_deadline: Option<Instant>,
    next_watch: Instant,
    /// The bytes that have passed through since memory was last given back.
    churn: usize,
    last_event: Instant,
    /// Set once no more input is taken.
    end: Option<Result<(), ServeError>>,
}

pub fn run(state: State, inbox: Inbox) -> Result<Exit, ServeError> {
    let now = Instant::now();
    let mut this = Loop {
        state,
        inbox,
        frame_deadline: None,
        next_watch: now,
        churn: 0,
        last_event: now,
        end: None,
    };
    loop {
        this.take_ready();
        this.state.outbox.flush();
        let event = this.next_event();
        let now = Instant::now();
        if !matches!(event, Event::Wake) {
            this.last_event = now;
        }
        match event {
            Event::FrameBatch(batch) => {
                let input = this.inbox.open(batch);
                this.on_input(input);
            }
            Event::InputEnded => this.on_input(Input::Ended),
            Event::Run(run) => this.on_run(run),
            Event::Refresh => {
                diagnostics::refresh(&mut this.state);
                this.state.jobs.resume();
            }
            Event::Question(question) => this.state.questions.put(question, &mut this.state.outbox),
            Event::Written => {}
            Event::Wake if this.give_up_time().is_some_and(|at| at <= now) => {
                this.end.unwrap_or(Ok(()))?;
                return Err(
                    io::Error::new(io::ErrorKind::TimedOut, "the replies were not read").into()
                );
            }
            Event::Wake => this.on_wake(now),
            Event::OutputEnded => return this.finish(),
        }
        if this.has_editor_died(now) {
            log::info!("the editor's process has ended");
            return Ok(this.exit());
        }
        this.state.jobs.resume_overdue(now);
        this.advance();
    }
}

impl Loop {
    fn takes_input(&self) -> bool {
        let state = &self.state;
        self.end.is_none()
            && !state.outbox.meter().is_over()
            && state.jobs.has_room(state.store.budget().bytes())
    }

    fn release_time(&self) -> Option<Instant> {
        let is_due = self.churn >= RELEASE_BYTES && self.state.jobs.is_idle();
        let is_quiet = self.frame_deadline.is_none() && self.takes_input();
        (is_due && is_quiet).then(|| self.last_event + RELEASE_DELAY)
    }

    /// Once the input has ended, a client that takes no reply for this long is not waited for.
    fn give_up_time(&self) -> Option<Instant> {
        let is_unread = self.state.jobs.is_idle() || self.state.outbox.meter().is_over();
        self.last_event
            .checked_add(self.state.limits.frame_timeout)
            .filter(|_| self.end.is_some() && is_unread)
    }

    fn next_event(&self) -> Event {
        let (state, takes_input) = (&self.state, self.takes_input());
        let (no_input, batches) = (never(), self.inbox.batches().filter(|_| takes_input));
        let deadlines = [
            self.frame_deadline.filter(|_| takes_input),
            state.lifecycle.editor_process.map(|_| self.next_watch),
            state.jobs.next_deadline(),
            self.release_time(),
            self.give_up_time(),
            (takes_input && batches.is_none()).then_some(self.last_event),
        ];
        let deadline = deadlines.into_iter().flatten().min();
        let patience =
            deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        // While input is taken, the writer's progress changes nothing and is not worth a wake-up.
        let writer = &state.outbox.writer;
        select_biased! {
            recv(state.jobs.runs()) -> run => run.map_or(Event::Wake, Event::Run),
            recv(if takes_input { writer.ended() } else { writer.progress() }) -> progress => {
                progress.map_or(Event::OutputEnded, |()| Event::Written)
            }
            recv(state.languages.refresh_signal()) -> _ => Event::Refresh,
            recv(state.questions.asked()) -> asked => asked.map_or(Event::Wake, Event::Question),
            recv(batches.unwrap_or(&no_input)) -> batch => {
                batch.map_or(Event::InputEnded, Event::FrameBatch)
            }
            default(patience) => Event::Wake,
        }
    }

    /// Pipelined requests cost less this way than through [`Loop::next_event`].
    fn take_ready(&mut self) {
        if (0..BATCH).take_while(|_| self.take_one()).count() > 0 {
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
                let (size, before) = (message.size, self.state.store.budget().bytes());
                dispatch::message(&mut self.state, message);
                let freed = before.saturating_sub(self.state.store.budget().bytes());
                self.churn = self.churn.saturating_add(freed).saturating_add(size as usize);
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

    fn on_run(&mut self, run: Run) {
        let state = &mut self.state;
        let Some((done, purpose)) = state.jobs.end_run(run) else { return };
        if let Some(note) = done.note {
            state.outbox.log(&note);
        }
        self.churn = self.churn.saturating_add(done.reply.as_ref().map_or(0, |it| it.0.size()));
        match (done.reply, purpose) {
            (Ok((reply, _charge)), Purpose::Request(_)) => state.outbox.send(reply),
            (Ok((reply, _charge)), Purpose::Publish(uri)) => {
                diagnostics::publish(state, uri, reply, done.hash)
            }
            (Err(error), Purpose::Request(id)) => dispatch::fail(state, Some(&id), &error),
            (Err(error), Purpose::Publish(uri)) => {
                diagnostics::publish_failure(state, &uri, &error)
            }
        }
    }

    fn on_wake(&mut self, now: Instant) {
        if self.frame_deadline.is_some_and(|at| at <= now)
            && self.takes_input()
            && self.inbox.is_empty()
        {
            self.end =
                Some(Err(FrameError::Stalled { limit: self.state.limits.frame_timeout }.into()));
        }
        if self.release_time().is_some_and(|at| at <= now) {
            self.churn = 0;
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
        let is_busy = !self.state.due.is_empty() && self.takes_input() && !self.inbox.is_empty();
        diagnostics::start_due(&mut self.state, is_busy);
        let state = &mut self.state;
        if self.end.is_some() {
            state.questions.give_up();
            state.jobs.unpause();
        }
        if state.jobs.is_idle() && state.due.is_empty() {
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
        // A client that has said `shutdown` need not stay for the answer.
        if exit == Exit::Abrupt {
            written?;
        }
        Ok(exit)
    }
}
