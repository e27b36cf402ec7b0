//! The server's languages: which one serves a document, and which want their diagnostics refreshed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::Receiver;

use super::client_requests::ClientRequests;
use crate::lang::{Document, Event, Feature, Host, Language};
use crate::limits::Limits;

pub struct Languages {
    all: Vec<Arc<dyn Language>>,
    /// For each language, whether it has asked for a refresh.
    wants_refresh: Arc<[AtomicBool]>,
    /// Signalled when a language asks for a refresh or for deferred jobs to resume. The sender is
    /// kept here so that the channel never disconnects.
    refresh: (crossbeam_channel::Sender<()>, Receiver<()>),
}

impl Languages {
    pub fn new(
        all: Vec<Arc<dyn Language>>,
        limits: &Arc<Limits>,
        client_requests: &ClientRequests,
    ) -> Self {
        let wants_refresh: Arc<[AtomicBool]> = all.iter().map(|_| AtomicBool::default()).collect();
        let refresh = crossbeam_channel::bounded(1);
        for (index, language) in all.iter().enumerate() {
            let (wants, wake) = (wants_refresh.clone(), refresh.0.clone());
            let host = Host::new(limits.clone(), move || {
                wants[index].store(true, Ordering::SeqCst);
                let _ = wake.try_send(());
            });
            let wake = refresh.0.clone();
            let host = host.with_resume(move || _ = wake.try_send(()));
            let host = host.with_notifier(client_requests.notifier());
            language.notice(Event::Started(&host.with_editor(client_requests.requester())));
        }
        Languages { all, wants_refresh, refresh }
    }

    pub fn all(&self) -> &[Arc<dyn Language>] {
        &self.all
    }

    pub fn of(&self, doc: &Document) -> Option<&Arc<dyn Language>> {
        self.all.iter().find(|language| language.claims(&doc.uri, &doc.language_id))
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> {
        self.all.iter().flat_map(|language| language.features().iter().copied())
    }

    /// The sections of the settings that any language reads, each once.
    pub fn sections(&self) -> Vec<&'static str> {
        let mut sections = Vec::new();
        for feature in self.features() {
            match feature {
                Feature::Settings(name) if !sections.contains(&name) => sections.push(name),
                _ => {}
            }
        }
        sections
    }

    pub fn notice(&self, event: Event<'_>) {
        self.all.iter().for_each(|language| language.notice(event));
    }

    pub fn refresh_signal(&self) -> &Receiver<()> {
        &self.refresh.1
    }

    /// The languages that have asked for a refresh since the last call.
    pub fn take_refreshes(&self) -> Vec<Arc<dyn Language>> {
        let all = self.all.iter().zip(self.wants_refresh.iter());
        let asked = all.filter(|(_, wants)| wants.swap(false, Ordering::SeqCst));
        asked.map(|(language, _)| language.clone()).collect()
    }
}
