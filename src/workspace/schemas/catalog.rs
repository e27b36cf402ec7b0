//! The catalog, which is read when a document first needs it.

use std::sync::Arc;
use std::time::Instant;

use url::Url;

use super::associations::{Association, Associations, Author, Place};
use super::failure::LoadError;
use super::local::Version;
use super::settings::Settings;
use super::transfers::{Got, Request, Ticket};
use super::trust::{canonical, is_web};
use super::{Shared, address, lock};
use crate::lang::{Context, Result};
use crate::limits::Meter;
use crate::text::Uri;
use crate::workspace::Root;

/// What there is of the catalog for now.
#[derive(Default)]
pub struct Catalog {
    list: Associations,
    /// Where it is, which is where its relative URLs start.
    base: Option<Url>,
    pub failure: Option<LoadError>,
    pub is_pending: bool,
    pub version: Option<Arc<Version>>,
    pub ticket: Option<Arc<Ticket>>,
    pub request: Option<Request>,
    settings: Arc<Settings>,
}

impl Catalog {
    fn fill(&mut self, got: Got) {
        match got {
            Ok(Some(file)) => {
                let list = file.root().get("schemas");
                self.failure = (list.is_none() || !file.is_sound()).then_some(LoadError::NoCatalog);
                self.list = Associations::read(list, Author::Catalog);
                self.base = address::base(file.uri());
            }
            Ok(None) => self.is_pending = true,
            Err(error) => self.failure = Some(error),
        }
    }

    /// A downloaded catalog cannot name anything on this machine.
    fn uri(&self, entry: &Association) -> Option<Uri> {
        let uri = entry.uri(self.base.as_ref());
        let is_on_web = || address::absolute(uri.as_str()).as_ref().is_some_and(is_web);
        (self.version.is_some() || is_on_web()).then_some(uri)
    }

    /// A document's schemas, and whether they are alternatives: several kinds of file go by the name
    /// `manifest.json`, and none is all of them.
    pub fn matching(&self, place: &Place, kept: &Meter) -> (Vec<Uri>, bool) {
        let found = self.list.matching(place, kept);
        let are_rivals = found.len() > 1 && found.iter().all(|entry| entry.1 == found[0].1);
        (found.iter().filter_map(|entry| self.uri(entry.0)).collect(), are_rivals)
    }

    /// Its schemas whose file is called `name`.
    pub fn named(&self, name: &str) -> Vec<Uri> {
        let named = self.list.entries.iter().filter(|entry| entry.is_named(name));
        named.filter_map(|entry| self.uri(entry)).collect()
    }

    pub fn lists(&self, url: &Url) -> bool {
        self.list.lists(url)
    }
}

impl Shared {
    /// The catalog, waiting for a download as [`Shared::settle`] does.
    pub(super) fn catalog(
        self: &Arc<Self>,
        wait: (bool, Instant),
        cx: &Context,
    ) -> Result<Arc<Catalog>> {
        loop {
            let catalog = self.catalog_now(cx);
            self.settle(catalog.request.as_slice(), wait, cx)?;
            if catalog.ticket.as_deref().is_none_or(Ticket::holds) {
                return Ok(catalog);
            }
        }
    }

    /// What there is of the catalog without a transfer.
    pub(super) fn catalog_now(&self, cx: &Context) -> Arc<Catalog> {
        let (mut held, settings) = (lock(&self.catalog), self.settings());
        held.take_if(|catalog| {
            let is_changed = catalog.version.as_ref().is_some_and(|it| !self.local.holds(it));
            is_changed
                || !catalog.ticket.as_deref().is_none_or(Ticket::holds)
                || !Arc::ptr_eq(&catalog.settings, &settings) && catalog.ticket.is_some()
        });
        held.get_or_insert_with(|| Arc::new(self.read_catalog(settings, cx))).clone()
    }

    fn catalog_request(&self, settings: &Settings) -> Option<Request> {
        let uri = self.options.catalog.as_ref()?;
        let url = canonical(&address::absolute(uri.as_str()).filter(is_web)?);
        let is_ours =
            !settings.is_editors(&url) || self.is_offline(settings) || settings.blocks(&url);
        let uri = Uri::new(url.as_str());
        Some(Request { uri, url: is_ours.then_some(url), is_given: true, is_catalog: true })
    }

    fn read_catalog(&self, settings: Arc<Settings>, cx: &Context) -> Catalog {
        let max_bytes = cx.limits.max_schema_bytes;
        let mut catalog = Catalog { settings: settings.clone(), ..Catalog::default() };
        if let Some(request) = self.catalog_request(&settings) {
            let room = (max_bytes, LoadError::too_large(max_bytes));
            let (ticket, got) = self
                .transfers
                .get(&request.uri, room, || self.cached(&request, &cx.limits).ok()?);
            catalog.ticket = Some(ticket);
            let is_blocked = request.url.as_ref().is_some_and(|url| settings.blocks(url));
            catalog.request = Some(request).filter(|_| !self.is_offline(&settings) && !is_blocked);
            if catalog.request.is_some() || matches!(got, Ok(Some(_))) {
                catalog.fill(got);
            }
        } else if let Some(uri) = &self.options.catalog {
            // The user named it, so the root does not confine it.
            let version = self.local.version(uri);
            catalog.fill(version.read(&Root::default(), max_bytes).map(Some));
            catalog.version = Some(version);
        }
        if catalog.failure.is_some() {
            log::warn!("the schema catalog is not available, so no file gets a schema from it");
        }
        catalog
    }
}
