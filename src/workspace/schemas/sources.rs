//! Where schemas come from: local files and transfers, with the options and settings that govern them.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::address;
use super::cache::{self, DiskCache};
use super::local::LocalFiles;
use super::settings::Settings;
use super::transfers::Transfers;
use super::trust::{self, TrustedHost};
use crate::text::Uri;
use crate::workspace::Root;

const SCHEMASTORE_CATALOG: &str = "https://www.schemastore.org/api/json/catalog.json";

/// Where schemas may come from. By default that is SchemaStore, through the user's cache folder.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to open no connection.
    pub offline: bool,
    /// Hosts to download from, besides those that are trusted by default.
    pub trusted_hosts: Vec<TrustedHost>,
    /// The catalog, on the web or in a file. See `locate`.
    pub catalog: Option<Uri>,
    /// Where downloads are kept.
    pub cache_folder: Option<PathBuf>,
    /// Confines schema files to a folder, wherever a path or a symbolic link leads. When it is set,
    /// choosing a URL as a document's schema does not make that URL trusted.
    pub root: Root,
    /// Whether to wait for downloads to finish. Otherwise a request is answered after a short wait,
    /// and the editor is told when the rest arrives.
    pub waits: bool,
    /// Whether to assume that files do not change, as a short-lived command can.
    pub looks_once: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            offline: false,
            trusted_hosts: Vec::new(),
            catalog: Some(Uri::new(SCHEMASTORE_CATALOG)),
            cache_folder: cache::default_cache_folder(),
            root: Root::default(),
            waits: false,
            looks_once: false,
        }
    }
}

/// The state that the loader shares with its download threads.
pub struct Sources {
    pub options: Options,
    /// Replaced whole on every change, so that comparing pointers shows whether it has changed.
    settings: Mutex<Arc<Settings>>,
    pub local: Arc<LocalFiles>,
    pub transfers: Transfers,
    /// Locked while a download is parsed, because parsing can take many times the file's size.
    pub parsing: Mutex<()>,
}

impl Sources {
    pub fn new(options: Options) -> Self {
        let local = LocalFiles::new(options.looks_once);
        let (settings, transfers, parsing) = Default::default();
        Sources { options, settings, local, transfers, parsing }
    }

    pub fn cache(&self) -> Option<DiskCache> {
        self.options.cache_folder.clone().map(DiskCache)
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.lock().clone()
    }

    pub fn catalog<'a>(&'a self, settings: &'a Settings) -> Option<&'a Uri> {
        settings.yaml.catalog.as_ref().or(self.options.catalog.as_ref())
    }

    pub fn is_offline(&self, settings: &Settings) -> bool {
        self.options.offline || settings.is_offline
    }

    pub fn trusted_hosts<'a>(
        &'a self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = &'a TrustedHost> {
        self.options.trusted_hosts.iter().chain(&settings.trusted_hosts)
    }

    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) {
        let old = self.settings();
        let mut new = Settings::clone(&old);
        change(&mut new);
        if new != *old {
            *self.settings.lock() = Arc::new(new);
            // The new settings may fix the transfers that failed, so retry those.
            self.transfers.forget(false);
            self.local.refresh();
        }
    }

    pub fn content_changed(&self, written: &str) {
        let uri = Uri::new(written.split('#').next().unwrap_or_default());
        self.local.check(&uri);
        let canonical = address::absolute(written).map(|url| trust::canonical(&url));
        let names = [Some(uri), canonical.map(|url| Uri::new(url.as_str()))];
        if names.iter().flatten().filter(|uri| self.transfers.invalidate(uri)).count() > 0 {
            self.local.refresh();
        }
    }
}
