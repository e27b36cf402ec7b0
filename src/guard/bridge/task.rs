//! The state of one thread that talks to the server, which other threads can wait on or stop.

use std::time::Duration;

use crossbeam_channel::Sender;
use parking_lot::{Condvar, Mutex};
use ureq::Agent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Sending,
    /// The server has begun to reply, so it has the request.
    Received,
    Answered,
    Finished,
}

pub struct Task {
    /// Its connection. No other task shares it, since only a whole agent can be interrupted.
    pub agent: Agent,
    /// The stage, and whether the task was stopped.
    state: Mutex<(Stage, bool)>,
    changed: Condvar,
    wake: Option<Sender<()>>,
}

impl Task {
    /// `wake` is told once the task is answered, and again when it has finished.
    pub fn new(agent: Agent, wake: Option<Sender<()>>) -> Self {
        Task { agent, state: Mutex::new((Stage::Sending, false)), changed: Condvar::new(), wake }
    }

    pub fn stage(&self) -> Stage {
        self.state.lock().0
    }

    pub fn advance(&self, stage: Stage) {
        let mut state = self.state.lock();
        state.0 = state.0.max(stage);
        self.changed.notify_all();
        if let Some(wake) = self.wake.as_ref().filter(|_| stage >= Stage::Answered) {
            let _ = wake.try_send(());
        }
    }

    /// Closes its connection. Nothing more of it reaches the client.
    pub fn stop(&self) {
        match &mut *self.state.lock() {
            // Its agent may be another task's by now, and one that is shut down stays so.
            (Stage::Finished, _) => return,
            (_, is_stopped) => *is_stopped = true,
        }
        self.changed.notify_all();
        self.agent.clone().shutdown();
    }

    pub fn is_stopped(&self) -> bool {
        self.state.lock().1
    }

    /// Waits at most `time` for the task to reach a stage. Returns `false` if it is stopped.
    pub fn wait_for(&self, stage: Stage, time: Duration) -> bool {
        let is_before = |state: &mut (Stage, bool)| state.0 < stage && !state.1;
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, is_before, time);
        !state.1
    }
}
