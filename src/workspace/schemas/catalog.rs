//! The catalog, which is read when a document first needs it.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use url::Url;

use super::associations::{Association, Associations, DocumentPath, ListAuthor};
use super::error::LoadError;
use super::local::FileVersion;
use super::settings::Settings;
use super::sources::Sources;
use super::transfers::{ChangeToken, MaybeFile, TransferRequest};
use super::trust::{canonical, is_web};
use super::{address, download};
use crate::lang::{Context, Result};
use crate::limits::Meter;
use crate::text::Uri;
use crate::workspace::Root;

/// The catalog in its current state: loaded, pending or failed.
#[derive(Default)]
pub struct Catalog {
    list: Associations,
    /// Its URL, against which its relative URLs are resolved.
    base: Option<Url>,
    error: Option<LoadError>,
    pub is_pending: bool,
    pub version: Option<Arc<FileVersion>>,
    pub token: Option<Arc<ChangeToken>>,
    pub request: Option<TransferRequest>,
    settings: Arc<Settings>,
}

impl Catalog {
    fn fill(&mut self, file_result: MaybeFile) {
        match file_result {
            Ok(Some(file)) => {
                let list = file.root().get("schemas");
                self.error = (list.is_none() || !file.is_valid()).then_some(LoadError::NoCatalog);
                self.list = Associations::read(list, ListAuthor::Catalog);
                self.base = address::base(file.uri());
            }
            Ok(None) => self.is_pending = true,
            Err(error) => self.error = Some(error),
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
    pub fn matching(&self, doc_path: &DocumentPath, glob_memory: &Meter) -> (Vec<Uri>, bool) {
        let found = self.list.matching(doc_path, glob_memory);
        let are_alternatives = found.len() > 1 && found.iter().all(|entry| entry.1 == found[0].1);
        (found.iter().filter_map(|entry| self.uri(entry.0)).collect(), are_alternatives)
    }

    /// Its schemas whose file is called `name`.
    pub fn with_file_name(&self, name: &str) -> Vec<Uri> {
        let with_file_name = self.list.entries.iter().filter(|entry| entry.is_named(name));
        with_file_name.filter_map(|entry| self.uri(entry)).collect()
    }

    /// Every schema, with its name.
    pub fn entries(&self) -> impl Iterator<Item = (Uri, Option<&str>)> {
        self.list.entries.iter().filter_map(|entry| Some((self.uri(entry)?, entry.name.as_deref())))
    }

    pub fn lists(&self, url: &Url) -> bool {
        self.list.lists(url)
    }
}

/// Loads the catalog on first use, and again whenever its file or the settings change.
pub struct CatalogLoader {
    sources: Arc<Sources>,
    loaded: Mutex<Option<Arc<Catalog>>>,
}

impl CatalogLoader {
    pub fn new(sources: Arc<Sources>) -> Self {
        CatalogLoader { sources, loaded: Mutex::default() }
    }

    /// Why the last attempt to load the catalog failed, if it did.
    pub fn error(&self) -> Option<LoadError> {
        self.loaded.lock().as_ref()?.error.clone()
    }

    /// The catalog, after waiting for its download as [`download::start_and_wait`] does.
    pub fn get(&self, wait: (bool, Instant), cx: &Context) -> Result<Arc<Catalog>> {
        loop {
            let catalog = self.current(cx);
            download::start_and_wait(
                &self.sources,
                catalog.request.as_slice(),
                wait,
                cx,
                |_, _| false,
            )?;
            if catalog.token.as_deref().is_none_or(ChangeToken::is_current) {
                return Ok(catalog);
            }
        }
    }

    /// The catalog in its current state, without starting or waiting for a transfer.
    pub fn current(&self, cx: &Context) -> Arc<Catalog> {
        let mut held = self.loaded.lock();
        let settings = self.sources.settings();
        held.take_if(|catalog| {
            let is_changed =
                catalog.version.as_ref().is_some_and(|it| !self.sources.local.is_current(it));
            is_changed
                || !catalog.token.as_deref().is_none_or(ChangeToken::is_current)
                || !Arc::ptr_eq(&catalog.settings, &settings) && catalog.token.is_some()
                || catalog.settings.yaml.catalog != settings.yaml.catalog
        });
        held.get_or_insert_with(|| Arc::new(self.read_catalog(settings, cx))).clone()
    }

    fn catalog_request(&self, settings: &Settings) -> Option<TransferRequest> {
        let uri = self.sources.catalog(settings)?;
        let url = canonical(&address::absolute(uri.as_str()).filter(is_web)?);
        let is_downloaded = !settings.is_supplied_by_editor(&url)
            || self.sources.is_offline(settings)
            || settings.blocks(&url);
        let uri = Uri::new(url.as_str());
        Some(TransferRequest {
            uri,
            url: is_downloaded.then_some(url),
            is_user_named: true,
            is_catalog: true,
        })
    }

    fn read_catalog(&self, settings: Arc<Settings>, cx: &Context) -> Catalog {
        let max_bytes = cx.limits.max_schema_bytes;
        let mut catalog = Catalog { settings: settings.clone(), ..Catalog::default() };
        if let Some(request) = self.catalog_request(&settings) {
            let max_len = (max_bytes, LoadError::too_large(max_bytes));
            let cached = || download::cached(&self.sources, &request, &cx.limits).ok()?;
            let (token, file_result) = self.sources.transfers.get(&request.uri, max_len, cached);
            catalog.token = Some(token);
            let is_blocked = request.url.as_ref().is_some_and(|url| settings.blocks(url));
            catalog.request =
                Some(request).filter(|_| !self.sources.is_offline(&settings) && !is_blocked);
            if catalog.request.is_some() || matches!(file_result, Ok(Some(_))) {
                catalog.fill(file_result);
            }
        } else if let Some(uri) = self.sources.catalog(&settings) {
            // The user named it, so the root does not confine it.
            let version = self.sources.local.version(uri);
            catalog.fill(version.read(&Root::default(), max_bytes).map(Some));
            catalog.version = Some(version);
        }
        if catalog.error.is_some() {
            log::warn!("the schema catalog is not available, so no file gets a schema from it");
        }
        catalog
    }
}
