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
mod kubernetes;
mod last_lookup;
mod local;
mod parse;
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

use std::collections::{HashMap, HashSet};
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
use crate::lang::{Context, Document, Event, Failure, Feature, FileType, Result};
use crate::schema::{FailureKind, ForEachChoice, LoadFailure, SchemaChoice, SchemaSource, Schemas};
use crate::text::Uri;

const ASSOCIATIONS: &str = "json/schemaAssociations";
const CONTENT_CHANGED: &str = "json/schemaContent";
const STATUS: &str = "json/languageStatus";
const YAML_SCHEMAS: &str = "yaml/get/jsonSchema";
const ALL_YAML_SCHEMAS: &str = "yaml/get/all/jsonSchemas";
const PICKER_STARTED: &str = "yaml/supportSchemaSelection";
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
    /// Whether another language already passes the editor's events on to this loader.
    is_secondary: bool,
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
        Loader {
            sources,
            resolver,
            sets: Arc::default(),
            last_lookup: Arc::default(),
            is_secondary: false,
        }
    }

    /// A clone for a further language of one server. It ignores events, so that each is applied once.
    pub fn secondary(&self) -> Self {
        Loader { is_secondary: true, ..self.clone() }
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

    /// The schemas that a picker lists: those in `used`, and with `is_all` every other that is known.
    fn picker_entries(&self, used: &[Uri], is_all: bool, cx: &Context) -> Result<Value> {
        let settings = self.sources.settings();
        let catalog = match is_all && !settings.yaml.ignores_catalog {
            true => self.resolver.catalog.get((self.sources.options.waits, wait_start(cx)), cx)?,
            false => self.resolver.catalog.current(cx),
        };
        let names: HashMap<Uri, Option<&str>> = catalog.entries().collect();
        let scope = self.resolver.scope(None, cx);
        let own = scope
            .yaml_lists()
            .flat_map(|list| &list.entries)
            .filter(|entry| !entry.is_written_as(kubernetes::KEYWORD));
        let others = own
            .map(|entry| entry.uri(scope.base.as_ref()))
            .chain(catalog.entries().map(|entry| entry.0));
        let mut seen = HashSet::new();
        let all = used
            .iter()
            .cloned()
            .chain(others.filter(|_| is_all))
            .filter(|uri| seen.insert(uri.clone()));
        let entry = |uri: Uri| {
            let mut entry = json!({"uri": uri});
            if let Some(Some(name)) = names.get(&uri) {
                entry["name"] = (*name).into();
            }
            if is_all {
                entry["usedForCurrentFile"] = used.contains(&uri).into();
                entry["fromStore"] = names.contains_key(&uri).into();
            }
            entry
        };
        Ok(all.map(entry).collect())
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
            if roots.uris.is_empty() {
                return Ok(None);
            }
            let set = self.sets.get(&self.resolver, &roots, since, cx)?;
            let is_absent =
                !set.has_roots() && set.failures().iter().all(|it| it.kind == FailureKind::Pending);
            Ok(Some(set).filter(|_| !(roots.are_guessed && is_absent)))
        })
    }

    fn is_template(&self, doc: &Document) -> bool {
        doc.file_type == FileType::Yaml
            && kubernetes::is_helm_template(&doc.uri, &self.sources.options.root)
    }

    fn features(&self) -> &[Feature] {
        use Feature::{Notification, Request};
        &[
            Notification(ASSOCIATIONS),
            Notification(CONTENT_CHANGED),
            Notification(PICKER_STARTED),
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
            _ if self.is_secondary => {}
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
            // The catalog is loaded when a picker asks for it, so the picker need not wait.
            Event::Notification { method: PICKER_STARTED, .. } => {
                let host = sources.local.host.get();
                host.into_iter()
                    .for_each(|host| host.notify("yaml/schema/store/initialized", json!({})));
            }
            Event::Notification { .. } => {}
        }
    }

    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        choices: &ForEachChoice<'_>,
        cx: &Context,
    ) -> Result<Value> {
        if method == CLEAR_CACHE {
            let declined =
                |error| Failure::Declined(format!("The cache was not cleared: {error}."));
            return self.clear_cache().map(|()| Value::Null).map_err(declined);
        }
        let uri = uris(params).next().map(Uri::new);
        let doc = open.iter().find(|doc| Some(&doc.uri) == uri.as_ref());
        let mut used = Vec::new();
        if let Some(doc) = doc {
            choices(doc, &mut |choice| {
                self.schemas_of(doc, choice, cx).map(|uris| used.extend(uris))
            })?;
        }
        match method {
            YAML_SCHEMAS | ALL_YAML_SCHEMAS => {
                self.picker_entries(&used, method == ALL_YAML_SCHEMAS, cx)
            }
            _ => Ok(json!({"schemas": used})),
        }
    }
}
