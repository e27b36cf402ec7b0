//! Finding the schemas that apply to a document, and loading them.
//!
//! `finding` picks a document's schemas, `fetch` compiles them from what is to hand, and `sets` keeps
//! the result until one of its inputs changes. The inputs are `local` files, and `transfers` from
//! the network or the editor.

mod address;
mod associations;
mod cache;
mod catalog;
mod disk;
mod download;
mod failure;
mod fetch;
mod finding;
mod latest;
mod local;
mod patterns;
mod sets;
mod settings;
mod site;
mod transfers;
mod trust;

use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use serde_json::{Value, json};

pub use self::address::locate;
use self::catalog::Catalog;
use self::finding::FolderSettings;
use self::latest::Latest;
use self::local::Local;
use self::sets::Sets;
use self::settings::Settings;
use self::transfers::Transfers;
pub use self::trust::{HostError, TrustedHost};
use crate::json::Json;
use crate::lang::{Context, Document, Event, Failure, Feature, Result};
use crate::limits::{Meter, lock};
use crate::schema::{LoadFailure, SchemaSource, Schemas};
use crate::text::Uri;
use crate::workspace::Root;

const SCHEMASTORE_CATALOG: &str = "https://www.schemastore.org/api/json/catalog.json";

const ASSOCIATIONS: &str = "json/schemaAssociations";
const CONTENT_CHANGED: &str = "json/schemaContent";
const STATUS: &str = "json/languageStatus";
const CLEAR_CACHE: &str = "plimsoll/clearSchemaCache";

/// Where schemas may come from. By default that is SchemaStore, through the user's cache folder.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to open no connection.
    pub offline: bool,
    /// Hosts to download from, besides those that are trusted by default.
    pub trusted_hosts: Vec<TrustedHost>,
    /// The catalog, on the web or in a file. See [`locate`].
    pub catalog: Option<Uri>,
    /// Where downloads are kept.
    pub cache_folder: Option<PathBuf>,
    /// A folder outside which no schema is read, wherever its path or a symbolic link leads. A
    /// caller that is confined so does not make a URL trusted by choosing it as a document's schema.
    pub root: Root,
    /// Whether to wait until downloads end. An editor is answered sooner, and told of the rest.
    pub waits: bool,
    /// Whether to take it that files do not change, as a command that soon ends can.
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

/// The schemas of an editor or a command. It does nothing until a document needs it, and
/// its clones share all that it has loaded.
///
/// ```
/// use plimsoll::{json::Json, schema::SchemaSource};
/// use plimsoll::lang::{Context, Document};
/// use plimsoll::text::Uri;
/// use plimsoll::workspace::schemas::{Loader, Options};
///
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("list.json"), r#"{"type": "array"}"#)?;
/// let doc = Document::new(Uri::from_file_path(&folder.path().join("a.json")), "json", "[]".into());
///
/// let loader = Loader::new(Options { offline: true, cache_folder: None, ..Options::default() });
/// let schemas = loader.schemas(&doc, Some("list.json"), &Context::default())?;
/// assert!(schemas.is_some_and(|schemas| schemas.failures().is_empty()));
/// let language = Json::new(loader);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Loader(Arc<Shared>);

struct Shared {
    options: Options,
    /// Replaced whole when anything in it changes, so that its identity tells whether it has.
    settings: Mutex<Arc<Settings>>,
    folders: Mutex<HashMap<Uri, Arc<FolderSettings>>>,
    home: OnceLock<Option<Uri>>,
    /// With [`Options::looks_once`], the folder whose settings count for the files of each folder.
    nearest: Mutex<HashMap<PathBuf, Option<Uri>>>,
    catalog: Mutex<Option<Arc<Catalog>>>,
    local: Arc<Local>,
    transfers: Transfers,
    sets: Mutex<Sets>,
    latest: Latest,
    /// Counts the `fileMatch` patterns that are kept compiled.
    globs: Meter,
    /// Held while a download is parsed, which can take many times its size.
    parsing: Mutex<()>,
}

/// Drops what is no longer used from a table that is about to grow.
fn make_room<K: Eq + Hash, V>(table: &mut HashMap<K, V>, is_used: impl Fn(&V) -> bool) {
    if table.len() == table.capacity() {
        table.retain(|_, value| is_used(value));
        table.reserve(table.len().max(64));
    }
}

impl Shared {
    fn settings(&self) -> Arc<Settings> {
        lock(&self.settings).clone()
    }

    fn is_offline(&self, settings: &Settings) -> bool {
        self.options.offline || settings.is_offline
    }

    fn trusted_hosts<'a>(
        &'a self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = &'a TrustedHost> {
        self.options.trusted_hosts.iter().chain(&settings.trusted_hosts)
    }

    fn change_settings(&self, change: impl FnOnce(&mut Settings)) {
        let old = self.settings();
        let mut new = Settings::clone(&old);
        change(&mut new);
        if new != *old {
            *lock(&self.settings) = Arc::new(new);
            // The new settings may be the cure for them.
            self.transfers.forget(false);
            self.local.refresh();
        }
    }

    fn content_changed(&self, written: &str) {
        let uri = Uri::new(written.split('#').next().unwrap_or_default());
        self.local.check(&uri);
        let canonical = address::absolute(written).map(|url| trust::canonical(&url));
        let names = [Some(uri), canonical.map(|url| Uri::new(url.as_str()))];
        if names.iter().flatten().filter(|uri| self.transfers.renew(uri)).count() > 0 {
            self.local.refresh();
        }
    }
}

/// The time from which a piece of work's wait for schemas counts.
fn wait_start(cx: &Context) -> Instant {
    cx.deferral.as_ref().map_or_else(Instant::now, |deferral| deferral.began())
}

/// The URIs in a method's parameters: one, a list, or a list that is wrapped in a list.
fn uris(params: &Value) -> impl Iterator<Item = &str> {
    let list = params[0].as_array().or(params.as_array());
    list.into_iter().flatten().chain([params, &params["uri"]]).filter_map(Value::as_str)
}

impl Loader {
    /// A loader that has read nothing yet.
    pub fn new(mut options: Options) -> Self {
        // Whoever names a catalog trusts the site that it is on.
        let site = options.catalog.as_ref().and_then(|uri| address::absolute(uri.as_str()));
        let site = site.filter(trust::is_web).map(|url| site::of(&url));
        options.trusted_hosts.extend(site.and_then(|site| site.parse().ok()));
        Loader(Arc::new(Shared {
            local: Local::new(options.looks_once),
            options,
            home: OnceLock::new(),
            nearest: Mutex::default(),
            settings: Mutex::default(),
            folders: Mutex::default(),
            catalog: Mutex::default(),
            transfers: Transfers::default(),
            sets: Mutex::default(),
            latest: Latest::default(),
            globs: Meter::new(patterns::MAX_COMPILED_BYTES),
            parsing: Mutex::default(),
        }))
    }

    /// The URIs of the schemas that a document has, whether or not they load.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn schemas_of(&self, doc: &Document, cx: &Context) -> Result<Vec<Uri>> {
        let declared = Json::default().declared_schema(doc, cx)?;
        Ok(self.0.roots(doc, declared.as_deref(), wait_start(cx), cx)?.uris)
    }

    /// Why the catalog could not be had, if a document has needed it. A document with no schema may
    /// then be missing one. Being offline, with no catalog in the cache, is not a failure.
    pub fn catalog_failure(&self) -> Option<LoadFailure> {
        let error = lock(&self.0.catalog).as_ref()?.failure.clone()?;
        Some(error.of_catalog(self.0.options.catalog.as_ref()?))
    }

    /// Deletes all downloads, from the disk and from memory.
    ///
    /// # Errors
    /// If a file of the cache cannot be deleted.
    pub fn clear_cache(&self) -> std::io::Result<()> {
        let result = self.0.cache().map_or(Ok(()), |cache| cache.trim(0));
        self.0.transfers.forget(true);
        self.0.local.refresh();
        result
    }
}

impl SchemaSource for Loader {
    fn schemas(
        &self,
        doc: &Document,
        declared: Option<&str>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        self.0.latest.or_find((doc, declared), cx, || {
            let since = wait_start(cx);
            let roots = self.0.roots(doc, declared, since, cx)?;
            (!roots.uris.is_empty()).then(|| self.0.set(&roots, since, cx)).transpose()
        })
    }

    fn features(&self) -> &[Feature] {
        use Feature::{Notification, Request};
        &[
            Notification(ASSOCIATIONS),
            Notification(CONTENT_CHANGED),
            Request(STATUS),
            Request(CLEAR_CACHE),
            Feature::Settings("json"),
            Feature::Settings("http"),
            Feature::Settings("plimsoll"),
        ]
    }

    fn notice(&self, event: Event<'_>) {
        let Loader(shared) = self;
        match event {
            Event::Started(host) => drop(shared.local.host.set(host.clone())),
            Event::Options(options) => shared.change_settings(|it| it.start(options)),
            Event::Settings(all) => shared.change_settings(|it| it.configure(all)),
            Event::Folders(folders) => shared.change_settings(|it| it.folders = folders.into()),
            Event::Opened(doc) | Event::Changed(doc) => {
                shared.local.set_open(&doc.uri, Some(&doc.text));
            }
            Event::Stale(uri) | Event::Closed(uri) => shared.local.set_open(uri, None),
            Event::Saved(uri) => shared.local.check(uri),
            Event::FilesChanged(uris) => uris.iter().for_each(|uri| shared.local.check(uri)),
            Event::Notification { method: ASSOCIATIONS, params } => {
                shared.change_settings(|it| it.associate(params));
            }
            Event::Notification { method: CONTENT_CHANGED, params } => {
                uris(params).for_each(|uri| shared.content_changed(uri));
            }
            Event::Notification { .. } => {}
        }
    }

    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        cx: &Context,
    ) -> Result<Value> {
        if method == CLEAR_CACHE {
            let declined =
                |error| Failure::Declined(format!("The cache was not cleared: {error}."));
            return self.clear_cache().map(|()| Value::Null).map_err(declined);
        }
        let uri = uris(params).next().map(Uri::new);
        let doc = open.iter().find(|doc| Some(&doc.uri) == uri.as_ref());
        let schemas = doc.map(|doc| self.schemas_of(doc, cx)).transpose()?;
        Ok(json!({"schemas": schemas.unwrap_or_default()}))
    }
}
