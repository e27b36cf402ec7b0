//! Everything that the loop owns.

pub mod client_requests;
pub mod jobs;
pub mod languages;
pub mod lifecycle;
pub mod outbox;
pub mod settings;
pub mod workers;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use client_requests::ClientRequests;
use jobs::Jobs;
use languages::Languages;
use lifecycle::{Lifecycle, System};
use outbox::Outbox;
use settings::Settings;

use super::protocol::client::Client;
use crate::lang::Language;
use crate::limits::Limits;
use crate::rpc::{Id, ResponseError};
use crate::store::Store;
use crate::text::Uri;

pub struct State {
    pub limits: Arc<Limits>,
    pub system: System,
    pub languages: Languages,
    pub client: Arc<Client>,
    pub lifecycle: Lifecycle,
    pub settings: Settings,
    pub folders: Vec<Uri>,
    pub store: Store,
    pub jobs: Jobs,
    pub outbox: Outbox,
    pub client_requests: ClientRequests,
    pub diagnostics: PushedDiagnostics,
    /// How often each refusal code has occurred.
    pub refusals: BTreeMap<String, u64>,
    /// The documents whose text the client has been asked to send on their next save, oldest first.
    pub awaiting_save: VecDeque<Uri>,
}

/// What has been pushed to a client that does not pull diagnostics, and what is still to push.
#[derive(Default)]
pub struct PushedDiagnostics {
    /// The open documents whose diagnostics must be computed again.
    pub outdated: BTreeSet<Uri>,
    /// How many input messages have been handled ahead of those documents.
    pub delayed: usize,
    /// A hash of what was last pushed for each open document, until its text changes.
    pub hashes: HashMap<Uri, u64>,
}

impl State {
    pub fn new(
        limits: Limits,
        languages: Vec<Arc<dyn Language>>,
        system: System,
        outbox: Outbox,
    ) -> Self {
        let limits = Arc::new(limits);
        let client_requests = ClientRequests::default();
        let mut lifecycle = Lifecycle::default();
        lifecycle.watch(system.editor_process, &system);
        State {
            system,
            languages: Languages::new(languages, &limits, &client_requests),
            client_requests,
            client: Arc::default(),
            lifecycle,
            settings: Settings::default(),
            folders: Vec::new(),
            store: Store::new(&limits),
            jobs: Jobs::new(&limits, outbox.meter()),
            outbox,
            diagnostics: PushedDiagnostics::default(),
            refusals: BTreeMap::new(),
            awaiting_save: VecDeque::new(),
            limits,
        }
    }

    pub fn count_refusal(&mut self, code: &str) {
        *self.refusals.entry(code.into()).or_default() += 1;
    }

    /// Answers a request with an error, and counts the error if it is a refusal.
    pub fn fail(&mut self, id: Option<&Id>, error: &ResponseError) {
        error.refusal_code().into_iter().for_each(|code| self.count_refusal(code));
        self.outbox.error(id, error);
    }
}
