//! Deciding when each message is sent, and giving it a thread and a connection.
//!
//! Standard input is one ordered stream, while HTTP requests race. To keep the order that matters, the
//! handshake goes before everything else, notifications and responses go one at a time, and a request
//! starts only after the notifications before it are accepted. Requests then run side by side.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, select_biased};
use ureq::Agent;

use super::client::{HEAD_START, HttpClient};
use super::endpoint::Endpoint;
use super::message::ClientMessage;
use super::queue::{Incoming, SendQueue};
use super::task::{Stage, Task};
use crate::guard::deadline::PausableDeadline;
use crate::guard::error::Error;
use crate::guard::handshake::{INITIALIZE, INITIALIZED};
use crate::guard::inspect::{self, CANCELLED, CANCELLED_ID};
use crate::guard::options::Options;
use crate::guard::relay::{Event, Relay, TICK};
use crate::guard::sink::Sink;
use crate::guard::supervisor::{Backend, ServerExit};
use crate::guard::timeouts;
use crate::limits::Charge;
use crate::rpc::Id;

/// The connections that are kept open for later requests.
const MAX_IDLE: usize = 4;

/// A message that waits its turn, and counts against its queue's limit until then.
struct QueuedMessage {
    message: ClientMessage,
    charge: Charge,
    /// Its place in the order of arrival.
    sequence: u64,
    /// For a cancellation, the task that it ends.
    cancels: Option<Arc<Task>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It is part of the handshake, or must follow that, so no request starts before it is answered.
    Handshake,
    /// It starts once every one-way message before it has been accepted.
    Request,
    /// A notification or a response. They go one at a time, in order, and wait for no request's answer.
    OneWay,
}

struct Running {
    task: Arc<Task>,
    role: Role,
    ids: Vec<Id>,
    is_stateless: bool,
    sequence: u64,
    started_at: Instant,
    answered_at: Option<Instant>,
}

struct Dispatcher {
    http: Arc<HttpClient>,
    requests: VecDeque<(Role, QueuedMessage)>,
    one_way: VecDeque<QueuedMessage>,
    running: Vec<Running>,
    idle: Vec<Agent>,
    wake: Sender<()>,
    /// The version of the last request that carried its own. It has no bearing on a session.
    stateless_version: Option<String>,
}

pub fn start(
    endpoint: Endpoint,
    options: &Options,
    client: Arc<dyn Sink>,
    on_idle: fn(),
) -> Result<Backend, Error> {
    let (queue, queued) = SendQueue::new(options.limits.max_queue_bytes);
    let queue = Arc::new(queue);
    let (relay, events) = Relay::new(options, client, queue.clone())?;
    queue.relay.get_or_init(|| Arc::downgrade(&relay));
    let (wake, woken) = crossbeam_channel::bounded(1);
    let http = HttpClient::new(relay.clone(), endpoint);
    let (requests, one_way, running, idle, stateless_version) = Default::default();
    let mut dispatcher =
        Dispatcher { http, requests, one_way, running, idle, wake, stateless_version };
    let (stopping, stopped) = crossbeam_channel::bounded::<()>(0);
    let supervisor = thread::Builder::new().name("dispatcher".into()).spawn(move || {
        let error = dispatcher.run(&events, &queued, &woken, on_idle);
        let http = dispatcher.stop();
        http.remote.relay.end(error);
        drop((queued, stopping));
        http.end_session();
        ServerExit::default()
    })?;
    let (shared, timer) = (relay.clone(), timeouts::spawn(&relay));
    let finisher = thread::Builder::new().name("finisher".into()).spawn(move || {
        let _ = stopped.recv();
        timeouts::join(timer);
        shared.finish();
    })?;
    Ok(Backend { relay, supervisor, reader: Some(finisher) })
}

impl Dispatcher {
    /// Sends messages until there is cause to end.
    fn run(
        &mut self,
        events: &Receiver<Event>,
        queued: &Receiver<Incoming>,
        woken: &Receiver<()>,
        on_idle: fn(),
    ) -> Error {
        let relay = self.http.remote.relay.clone();
        let (mut closing, mut is_busy, mut sequence) = (None, false, 0);
        loop {
            select_biased! {
                recv(events) -> event => match event {
                    Ok(Event::Fail(error)) => return error,
                    Ok(Event::Close(error, time)) => {
                        closing.get_or_insert((PausableDeadline::new(&relay, time), error));
                    }
                    _ => {}
                },
                recv(queued) -> arrival => {
                    if let Ok(Some((message, charge))) = arrival {
                        sequence += 1;
                        self.enqueue(QueuedMessage { message, charge, sequence, cancels: None });
                    }
                },
                recv(woken) -> _ => is_busy = true,
                default(TICK) => {
                    if std::mem::take(&mut is_busy) {
                        on_idle();
                    }
                },
            }
            self.remove_finished();
            self.start_ready();
            let is_done = self.running.is_empty();
            if let Some((_, error)) =
                closing.take_if(|(deadline, _)| is_done || deadline.has_expired())
            {
                return error;
            }
            if let Err(error) = relay.check_stalls() {
                return error;
            }
        }
    }

    /// Puts a message in the queue for its role.
    fn enqueue(&mut self, mut queued: QueuedMessage) {
        let message = &mut queued.message;
        let is_in_handshake = self.is_in_handshake()
            || self.requests.back().is_some_and(|(role, _)| *role == Role::Handshake);
        if message.is(INITIALIZE) {
            self.stateless_version = None;
        } else if message.version.is_some() {
            self.stateless_version.clone_from(&message.version);
        } else if message.ids.is_empty() && !is_in_handshake && !self.http.is_initialized() {
            message.version.clone_from(&self.stateless_version);
        }
        if message.is(CANCELLED) {
            return self.cancel(queued);
        }
        let is_notification = message.method.is_some() && message.ids.is_empty();
        if message.is(INITIALIZE) || message.is(INITIALIZED) || (is_notification && is_in_handshake)
        {
            self.requests.push_back((Role::Handshake, queued));
        } else if message.ids.is_empty() {
            self.one_way.push_back(queued);
        } else {
            self.requests.push_back((Role::Request, queued));
        }
    }

    fn cancel(&mut self, mut queued: QueuedMessage) {
        let id = inspect::get::<Id>(&queued.message.body, CANCELLED_ID);
        let ids = Vec::from_iter(id.map(|id| id.canonical().into_owned()));
        let is_named = |others: &Vec<Id>| !ids.is_empty() && *others == ids;
        if let Some(at) =
            self.requests.iter().position(|(_, waiting)| is_named(&waiting.message.ids))
        {
            self.requests.remove(at);
            return;
        }
        match self.running.iter().rfind(|running| is_named(&running.ids)) {
            // With no session to name the request in, closing its connection is how it is cancelled.
            Some(running) if running.is_stateless => running.task.stop(),
            None if queued.message.version.is_some() => {}
            running => {
                queued.cancels = running.map(|running| running.task.clone());
                self.one_way.push_back(queued);
            }
        }
    }

    fn is_in_handshake(&self) -> bool {
        self.running
            .iter()
            .any(|it| it.role == Role::Handshake && it.task.stage() < Stage::Answered)
    }

    /// Lets go of the tasks that have finished, and stops those whose stream stays open after the answer.
    fn remove_finished(&mut self) {
        self.running.retain_mut(|Running { task, answered_at, .. }| match task.stage() {
            Stage::Finished => {
                if !task.is_stopped() && self.idle.len() < MAX_IDLE {
                    self.idle.push(task.agent.clone());
                }
                false
            }
            Stage::Answered if answered_at.get_or_insert_with(Instant::now).elapsed() > TICK => {
                task.stop();
                true
            }
            _ => true,
        });
    }

    /// Starts every message whose turn it is.
    fn start_ready(&mut self) {
        let most = self.http.remote.relay.options().guard.max_http_requests.max(1);
        let running = self.running.iter().find(|it| it.role == Role::OneWay).map(|it| it.sequence);
        let first_one_way = running.or(self.one_way.front().map(|queued| queued.sequence));
        while !self.is_in_handshake()
            && self.running.iter().filter(|it| it.role != Role::OneWay).count() < most
            && let Some((_, next)) = self.requests.front()
            && first_one_way.is_none_or(|sequence| next.sequence < sequence)
            && let Some((role, queued)) = self.requests.pop_front()
        {
            self.spawn(role, queued);
        }
        if running.is_none()
            && let Some(queued) = self.one_way.pop_front()
        {
            self.spawn(Role::OneWay, queued);
        }
    }

    fn spawn(&mut self, role: Role, queued: QueuedMessage) {
        let QueuedMessage { message, charge, sequence, cancels } = queued;
        drop(charge);
        // What follows a request must not overtake it: its cancellation would be ignored.
        let ahead = self.running.iter().filter(|_| role != Role::Request);
        let ahead = Vec::from_iter(ahead.map(|it| (it.task.clone(), it.started_at)));
        let agent = self.idle.pop().unwrap_or_else(|| self.http.agent());
        let task = Arc::new(Task::new(agent, Some(self.wake.clone())));
        let http = self.http.clone();
        self.running.push(Running {
            task: task.clone(),
            role,
            ids: message.ids.clone(),
            is_stateless: message.version.is_some(),
            sequence,
            started_at: Instant::now(),
            answered_at: None,
        });
        let started = thread::Builder::new().name("request".into()).spawn(move || {
            for (other, started_at) in ahead {
                other.wait_for(Stage::Received, HEAD_START.saturating_sub(started_at.elapsed()));
            }
            http.send(&message, &task);
            cancels.iter().for_each(|other| other.stop());
            task.advance(Stage::Finished);
        });
        if let Err(error) = started {
            self.http.remote.relay.report(Event::Fail(error.into()));
        }
    }

    /// Stops every task, and gives them a moment to end so that no request is answered twice.
    fn stop(self) -> Arc<HttpClient> {
        self.running.iter().for_each(|running| running.task.stop());
        let start = Instant::now();
        while start.elapsed() < TICK
            && self.running.iter().any(|it| it.task.stage() < Stage::Finished)
        {
            thread::sleep(Duration::from_millis(1));
        }
        self.http.stop_listening();
        self.http
    }
}
