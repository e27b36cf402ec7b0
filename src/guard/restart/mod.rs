//! What the guard records of the traffic, so that it can put a new server in the place of one that fails.
//!
//! It does no I/O. The filter shows it each message that passes, and `replay` acts on it.

mod client_state;
mod server_effects;
mod suspects;

use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};
use parking_lot::{Mutex, MutexGuard};

use self::client_state::ClientState;
use self::server_effects::ServerEffects;
use self::suspects::Suspects;
use super::id_prefix::IdPrefix;
use super::interception::own_request;
use super::options::Options;
use crate::rpc::Envelope;

/// The name of the guard's own `initialize` request.
pub const REPLAYED_INITIALIZE: &str = "initialize";

pub struct Restart {
    state: Mutex<RestartState>,
    /// Has a message once something has changed that [`Restart::wait_for`] may be waiting for.
    changed: (Sender<()>, Receiver<()>),
}

pub struct RestartState {
    /// The number of the running server, or of the next while there is none. The first is 1.
    pub generation: u64,
    /// Whether the server has failed, and the next has not been started.
    pub is_down: bool,
    /// This server's answer to `initialize`, until the replay takes it.
    pub initialize_answer: Option<Vec<u8>>,
    pub client: ClientState,
    pub effects: ServerEffects,
    pub suspects: Suspects,
}

impl Restart {
    pub fn new(options: &Options) -> Self {
        let max_bytes = options.limits.max_queue_bytes;
        let state = RestartState {
            generation: 1,
            is_down: false,
            initialize_answer: None,
            client: ClientState::new(options.protocol, max_bytes),
            effects: ServerEffects::new(options.protocol, max_bytes),
            suspects: Suspects::default(),
        };
        Restart { state: Mutex::new(state), changed: crossbeam_channel::bounded(1) }
    }

    pub fn lock(&self) -> MutexGuard<'_, RestartState> {
        self.state.lock()
    }

    pub fn id_prefix(&self) -> Option<IdPrefix> {
        IdPrefix::of(self.lock().generation)
    }

    pub fn on_client_message(&self, envelope: &Envelope, body: &[u8]) {
        let mut state = self.lock();
        state.client.on_client_message(envelope, body);
        state.effects.on_client_message(envelope);
    }

    pub fn on_server_message(&self, envelope: &Envelope, body: &[u8]) {
        let state = &mut *self.lock();
        state.effects.on_server_message(envelope, body, IdPrefix::of(state.generation));
        state.suspects.on_server_message(envelope, body);
        let Some(id) = envelope.answered_id() else { return };
        if state.client.on_answer(id, body) || own_request(id) == Some(REPLAYED_INITIALIZE) {
            state.initialize_answer = Some(body.into());
            let _ = self.changed.0.try_send(());
        }
    }

    pub fn set_down(&self, is_down: bool) {
        self.lock().is_down = is_down;
        let _ = self.changed.0.try_send(());
    }

    /// Waits until `pick` gives a value. `None` if the server fails or the deadline passes first.
    pub fn wait_for<T>(
        &self,
        deadline: Option<Instant>,
        pick: impl Fn(&mut RestartState) -> Option<T>,
    ) -> Option<T> {
        loop {
            match &mut *self.lock() {
                RestartState { is_down: true, .. } => return None,
                state => {
                    if let Some(value) = pick(state) {
                        return Some(value);
                    }
                }
            }
            match deadline {
                Some(deadline) => self.changed.1.recv_deadline(deadline).ok()?,
                None => self.changed.1.recv().ok()?,
            }
        }
    }
}
