//! Finds the schemas that apply to a document, and loads them.
//!
//! [`Loader`] is the entry point. It is made of these parts, each of which uses only those before
//! it:
//!
//! 1. `sources` holds the options, the editor's `settings`, the `local` files and the `transfers`.
//! 2. `download` runs a transfer, under the rules of `trust` and through the disk `cache`.
//! 3. `catalog` loads the catalog, which gives well-known files their schemas.
//! 4. `resolver` decides which schemas a document has.
//! 5. `fetch` compiles those schemas from the files that are available, and records what it used.
//! 6. `sets` caches the result until one of those dependencies changes.

mod address;
mod associations;
mod cache;
mod catalog;
mod download;
mod error;
mod fetch;
mod last_lookup;
mod local;
mod patterns;
mod prune;
mod resolver;
mod sets;
mod settings;
mod site;
mod snapshot;
mod sources;
mod transfers;
mod trust;

use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

pub use self::address::locate;
use self::last_lookup::LastLookup;
use self::resolver::Resolver;
use self::sets::SetCache;
pub use self::sources::Options;
use self::sources::Sources;
pub use self::trust::{HostError, TrustedHost};
use crate::lang::{Context, Document, Event, Failure, Feature, Result};
use crate::schema::{LoadFailure, SchemaChoice, SchemaSource, Schemas};
use crate::text::Uri;

const ASSOCIATIONS: &str = "json/schemaAssociations";
const CONTENT_CHANGED: &str = "json/schemaContent";
const STATUS: &str = "json/languageStatus";
const CLEAR_CACHE: &str = "plimsoll/clearSchemaCache";

/// Loads schemas for an editor or a command. It does nothing until a document needs a schema, and
/// its clones share everything that it has loaded.
///
/// ```
/// use plimsoll::{json::Json, schema::{SchemaChoice, SchemaSource}};
/// use plimsoll::lang::{Context, Document};
/// use plimsoll::text::Uri;
/// use plimsoll::workspace::schemas::{Loader, Options};
///
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("list.json"), r#"{"type": "array"}"#)?;
/// let doc = Document::new(Uri::from_file_path(&folder.path().join("a.json")), "json", "[]".into());
///
/// let loader = Loader::new(Options { offline: true, cache_folder: None, ..Options::default() });
/// let schemas = loader.schemas(&doc, SchemaChoice::Declared("list.json"), &Context::default())?;
/// assert!(schemas.is_some_and(|schemas| schemas.failures().is_empty()));
/// let language = Json::new(loader);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    sources: Arc<Sources>,
    resolver: Arc<Resolver>,
    sets: Arc<SetCache>,
    last_lookup: Arc<LastLookup>,
}

/// The time from which a job's wait for schemas is measured.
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
        // Choosing a catalog implies trusting the site that it is on.
        let site = options.catalog.as_ref().and_then(|uri| address::absolute(uri.as_str()));
        let site = site.filter(trust::is_web).map(|url| site::of(&url));
        options.trusted_hosts.extend(site.and_then(|site| site.parse().ok()));
        let sources = Arc::new(Sources::new(options));
        let resolver = Arc::new(Resolver::new(sources.clone()));
        Loader { sources, resolver, sets: Arc::default(), last_lookup: Arc::default() }
    }

    /// The URIs of the schemas that a document has, whether or not they load.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn schemas_of(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        cx: &Context,
    ) -> Result<Vec<Uri>> {
        Ok(self.resolver.roots(doc, choice, wait_start(cx), cx)?.uris)
    }

    /// Why the catalog failed to load, if a document has needed it. A document with no schema may
    /// then be missing one. Being offline with no catalog in the cache is not a failure.
    pub fn catalog_failure(&self) -> Option<LoadFailure> {
        let error = self.resolver.catalog.error()?;
        Some(error.of_catalog(self.sources.options.catalog.as_ref()?))
    }

    /// Deletes all downloads, from the disk and from memory.
    ///
    /// # Errors
    /// If a file of the cache cannot be deleted.
    pub fn clear_cache(&self) -> std::io::Result<()> {
        let result = self.sources.cache().map_or(Ok(()), |cache| cache.trim(0));
        self.sources.transfers.forget(true);
        self.sources.local.refresh();
        result
    }
}

impl SchemaSource for Loader {
    fn schemas(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        self.last_lookup.or_find(doc, choice, self.sources.options.looks_once, cx, || {
            let since = wait_start(cx);
            let roots = self.resolver.roots(doc, choice, since, cx)?;
            (!roots.uris.is_empty())
                .then(|| self.sets.get(&self.resolver, &roots, since, cx))
                .transpose()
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
        let sources = &self.sources;
        match event {
            Event::Started(host) => drop(sources.local.host.set(host.clone())),
            Event::Options(options) => sources.change_settings(|it| it.start(options)),
            Event::Settings(all) => sources.change_settings(|it| it.configure(all)),
            Event::Folders(folders) => sources.change_settings(|it| it.folders = folders.into()),
            Event::Opened(doc) | Event::Changed(doc) => {
                sources.local.set_open(&doc.uri, Some(&doc.text));
            }
            Event::Stale(uri) | Event::Closed(uri) => sources.local.set_open(uri, None),
            Event::Saved(uri) => sources.local.check(uri),
            Event::FilesChanged(uris) => uris.iter().for_each(|uri| sources.local.check(uri)),
            Event::Notification { method: ASSOCIATIONS, params } => {
                sources.change_settings(|it| it.associate(params));
            }
            Event::Notification { method: CONTENT_CHANGED, params } => {
                uris(params).for_each(|uri| sources.content_changed(uri));
            }
            Event::Notification { .. } => {}
        }
    }

    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        declared: &dyn Fn(&Document) -> Result<Option<String>>,
        cx: &Context,
    ) -> Result<Value> {
        if method == CLEAR_CACHE {
            let declined =
                |error| Failure::Declined(format!("The cache was not cleared: {error}."));
            return self.clear_cache().map(|()| Value::Null).map_err(declined);
        }
        let uri = uris(params).next().map(Uri::new);
        let doc = open.iter().find(|doc| Some(&doc.uri) == uri.as_ref());
        let find = |doc| {
            let declared = declared(doc)?.filter(|url| !url.is_empty());
            self.schemas_of(
                doc,
                declared.as_deref().map_or(SchemaChoice::Automatic, SchemaChoice::Declared),
                cx,
            )
        };
        let schemas = doc.map(find).transpose()?;
        Ok(json!({"schemas": schemas.unwrap_or_default()}))
    }
}
