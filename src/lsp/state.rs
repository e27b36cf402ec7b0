//! Everything that the loop owns.

use std::sync::Arc;

use super::client::Client;
use super::diagnostics::Due;
use super::jobs::Jobs;
use super::languages::Languages;
use super::lifecycle::Lifecycle;
use super::outbox::Outbox;
use super::questions::Questions;
use super::refusals::Refusals;
use super::settings::Settings;
use super::{Server, System};
use crate::limits::Limits;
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
    pub questions: Questions,
    pub due: Due,
    pub refusals: Refusals,
}

impl State {
    pub fn new(Server { limits, languages, system }: Server, outbox: Outbox) -> Self {
        let limits = Arc::new(limits);

        let questions = Questions::default();
        let mut lifecycle = Lifecycle::default();
        lifecycle.watch(system.editor_process, &system);
        State {
            system,
            languages: Languages::new(languages, &limits, &questions),
            questions,
            client: Arc::default(),
            lifecycle,
            settings: Settings::default(),
            folders: Vec::new(),
            store: Store::new(&limits),
            jobs: Jobs::new(&limits, outbox.meter()),
            outbox,
            due: Due::default(),
            refusals: Refusals::default(),
            limits,
        }
    }
}
