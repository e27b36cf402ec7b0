//! When each message is sent, on which connection, and how all of them end.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, select_biased};
use ureq::Agent;

use super::call::{Call, Stage};
use super::exchange::Exchange;
use super::intake::{Arrival, Intake};
use super::mirror::Message;
use super::session::{HEAD_START, INITIALIZE, INITIALIZED};
use super::{Bridge, Endpoint};
use crate::guard::link::{Event, Link};
use crate::guard::patience::Patience;
use crate::guard::relay::{CANCELLED, cancelled_id};
use crate::guard::sink::Sink;
use crate::guard::stdio::Started;
use crate::guard::supervisor::{Fate, TICK};
use crate::guard::{Error, Options};
use crate::limits::Charge;
use crate::rpc::Id;

/// The connections that are kept open for later requests.
const MAX_IDLE: usize = 4;

/// A message that waits its turn, and counts against its queue's limit until then.
struct Job {
    message: Message,
    charge: Charge,
    /// Its place in the order of arrival.
    place: u64,
    /// For a cancellation, the call that it ends.
    cancels: Option<Arc<Call>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It is part of the handshake, or must follow that, so no request starts before it is answered.
    Opening,
    /// It starts once every notice before it has been accepted.
    Request,
    /// A notification or a response. They go one at a time, in order, and wait for no request's answer.
    Notice,
}

struct Running {
    call: Arc<Call>,
    role: Role,
    ids: Vec<Id>,
    is_stateless: bool,
    place: u64,
    started_at: Instant,
    answered_at: Option<Instant>,
}

struct Dispatcher {
    bridge: Arc<Bridge>,
    requests: VecDeque<(Role, Job)>,
    notices: VecDeque<Job>,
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
) -> Result<Started, Error> {
    let (intake, queued) = Intake::new(options.limits.max_queue_bytes);
    let intake = Arc::new(intake);
    let (link, events) = Link::new(options, client, intake.clone())?;
    intake.link.get_or_init(|| Arc::downgrade(&link));
    let ((session, tools), (wake, woken)) = (Default::default(), crossbeam_channel::bounded(1));
    let bridge = Arc::new(Bridge { link: link.clone(), endpoint, session, tools });
    let (requests, notices, running, idle, stateless_version) = Default::default();
    let mut dispatcher =
        Dispatcher { bridge, requests, notices, running, idle, wake, stateless_version };
    let (stopping, stopped) = crossbeam_channel::bounded::<()>(0);
    let supervisor = thread::Builder::new().name("dispatcher".into()).spawn(move || {
        let error = dispatcher.run(&events, &queued, &woken, on_idle);
        let bridge = dispatcher.stop();
        bridge.link.end(error);
        drop((queued, stopping));
        bridge.end_session();
        Fate::default()
    })?;
    let shared = link.clone();
    let concluder = thread::Builder::new().name("concluder".into()).spawn(move || {
        let _ = stopped.recv();
        shared.conclude();
    })?;
    Ok((link, supervisor, Some(concluder)))
}

impl Dispatcher {
    /// Sends messages until there is cause to end.
    fn run(
        &mut self,
        events: &Receiver<Event>,
        queued: &Receiver<Arrival>,
        woken: &Receiver<()>,
        on_idle: fn(),
    ) -> Error {
        let (link, mut closing, mut is_busy, mut place) =
            (self.bridge.link.clone(), None, false, 0);
        loop {
            select_biased! {
                recv(events) -> event => match event {
                    Ok(Event::Fail(error)) => return error,
                    Ok(Event::Close(error, time)) => {
                        closing.get_or_insert((Patience::new(&link, time), error));
                    }
                    _ => {}
                },
                recv(queued) -> arrival => {
                    if let Ok(Some((message, charge))) = arrival {
                        place += 1;
                        self.sort(Job { message, charge, place, cancels: None });
                    }
                },
                recv(woken) -> _ => is_busy = true,
                default(TICK) => {
                    if std::mem::take(&mut is_busy) {
                        on_idle();
                    }
                },
            }
            self.sweep();
            self.launch();
            let is_done = self.running.is_empty();
            if let Some((_, error)) =
                closing.take_if(|(patience, _)| is_done || patience.is_spent())
            {
                return error;
            }
            if let Err(error) = link.check_stalls() {
                return error;
            }
        }
    }

    /// Puts a message in its lane.
    fn sort(&mut self, mut job: Job) {
        let message = &mut job.message;
        let is_opening = self.is_opening()
            || self.requests.back().is_some_and(|(role, _)| *role == Role::Opening);
        if message.is(INITIALIZE) {
            self.stateless_version = None;
        } else if message.version.is_some() {
            self.stateless_version.clone_from(&message.version);
        } else if message.ids.is_empty() && !is_opening && !self.bridge.session.is_agreed() {
            message.version.clone_from(&self.stateless_version);
        }
        if message.is(CANCELLED) {
            return self.cancel(job);
        }
        let is_notification = message.method.is_some() && message.ids.is_empty();
        if message.is(INITIALIZE) || message.is(INITIALIZED) || (is_notification && is_opening) {
            self.requests.push_back((Role::Opening, job));
        } else if message.ids.is_empty() {
            self.notices.push_back(job);
        } else {
            self.requests.push_back((Role::Request, job));
        }
    }

    fn cancel(&mut self, mut job: Job) {
        let ids = Vec::from_iter(cancelled_id(&job.message.body));
        let is_named = |others: &Vec<Id>| !ids.is_empty() && *others == ids;
        if let Some(at) =
            self.requests.iter().position(|(_, waiting)| is_named(&waiting.message.ids))
        {
            self.requests.remove(at);
            return;
        }
        match self.running.iter().rfind(|running| is_named(&running.ids)) {
            // With no session to name the request in, closing its connection is how it is cancelled.
            Some(running) if running.is_stateless => running.call.stop(),
            None if job.message.version.is_some() => {}
            running => {
                job.cancels = running.map(|running| running.call.clone());
                self.notices.push_back(job);
            }
        }
    }

    fn is_opening(&self) -> bool {
        self.running.iter().any(|it| it.role == Role::Opening && it.call.stage() < Stage::Answered)
    }

    /// Lets go of the calls that have finished, and stops those whose stream stays open after the answer.
    fn sweep(&mut self) {
        self.running.retain_mut(|Running { call, answered_at, .. }| match call.stage() {
            Stage::Finished => {
                if !call.is_stopped() && self.idle.len() < MAX_IDLE {
                    self.idle.push(call.agent.clone());
                }
                false
            }
            Stage::Answered if answered_at.get_or_insert_with(Instant::now).elapsed() > TICK => {
                call.stop();
                true
            }
            _ => true,
        });
    }

    /// Starts every message whose turn it is.
    fn launch(&mut self) {
        let most = self.bridge.link.options().guard.max_http_requests.max(1);
        let running = self.running.iter().find(|it| it.role == Role::Notice).map(|it| it.place);
        let first_notice = running.or(self.notices.front().map(|job| job.place));
        while !self.is_opening()
            && self.running.iter().filter(|it| it.role != Role::Notice).count() < most
            && let Some((_, next)) = self.requests.front()
            && first_notice.is_none_or(|place| next.place < place)
            && let Some((role, job)) = self.requests.pop_front()
        {
            self.spawn(role, job);
        }
        if running.is_none()
            && let Some(job) = self.notices.pop_front()
        {
            self.spawn(Role::Notice, job);
        }
    }

    fn spawn(&mut self, role: Role, Job { message, charge, place, cancels }: Job) {
        drop(charge);
        // What follows a request must not overtake it: its cancellation would be ignored.
        let ahead = self.running.iter().filter(|_| role != Role::Request);
        let ahead = Vec::from_iter(ahead.map(|it| (it.call.clone(), it.started_at)));
        let agent = self.idle.pop().unwrap_or_else(|| self.bridge.endpoint.agent());
        let call = Arc::new(Call::new(agent, Some(self.wake.clone())));
        let (ids, is_stateless, bridge) =
            (message.ids.clone(), message.version.is_some(), self.bridge.clone());
        self.running.push(Running {
            call: call.clone(),
            role,
            ids,
            is_stateless,
            place,
            started_at: Instant::now(),
            answered_at: None,
        });
        let started = thread::Builder::new().name("request".into()).spawn(move || {
            for (other, started_at) in ahead {
                other.wait_for(Stage::Received, HEAD_START.saturating_sub(started_at.elapsed()));
            }
            Exchange::new(&bridge, &call).relay(&message);
            cancels.iter().for_each(|other| other.stop());
            call.advance(Stage::Finished);
        });
        if let Err(error) = started {
            self.bridge.link.report(Event::Fail(error.into()));
        }
    }

    /// Stops every call, and gives them a moment to end so that no request is answered twice.
    fn stop(self) -> Arc<Bridge> {
        self.running.iter().for_each(|running| running.call.stop());
        let start = Instant::now();
        while start.elapsed() < TICK
            && self.running.iter().any(|it| it.call.stage() < Stage::Finished)
        {
            thread::sleep(Duration::from_millis(1));
        }
        self.bridge.stop_listening();
        self.bridge
    }
}
