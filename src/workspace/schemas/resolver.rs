//! Which schemas a document has: the user's choice, its `$schema`, the settings, or the catalog.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use url::Url;

use super::address;
use super::associations::{Associations, DocumentPath, ListAuthor};
use super::catalog::CatalogLoader;
use super::kubernetes;
use super::local::FileVersion;
use super::patterns::MAX_COMPILED_BYTES;
use super::settings::Settings;
use super::sources::Sources;
use crate::lang::{Context, Document, FileType, Result};
use crate::limits::Meter;
use crate::schema::{SchemaChoice, Variant};
use crate::text::Uri;

const SETTINGS_FILE: &str = ".vscode/settings.json";
/// The most folders whose settings stay in memory. Together they may be as long as one schema.
const MAX_FOLDERS: usize = 64;

/// The schemas that apply to a document. It is the key of a compiled set.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct RootSchemas {
    pub uris: Vec<Uri>,
    /// Whether it is enough to satisfy one of them.
    pub are_alternatives: bool,
    /// Whether the user chose them, and so trusts them.
    pub are_chosen: bool,
    /// Whether the one schema is where a Kubernetes kind's would be, and may not exist.
    pub are_guessed: bool,
    pub variant: Variant,
    /// The text of the one schema, if the user gave that in the place of an address.
    pub text: Option<Arc<str>>,
    /// The workspace folder that the document is in.
    pub folder: Option<Uri>,
}

/// `json.schemas` and `yaml.schemas` from a folder's own settings, which are untrusted.
pub struct FolderSettings {
    lists_schemas: bool,
    /// The length of the list as it is written.
    bytes: usize,
    pub version: Arc<FileVersion>,
    pub list: Associations,
    yaml_list: Associations,
}

/// The association lists that apply in one folder.
pub struct Scope {
    pub settings: Arc<Settings>,
    pub folder: Option<Arc<FolderSettings>>,
    /// The URL against which their relative URLs are resolved.
    pub base: Option<Url>,
}

impl Scope {
    pub fn lists(&self) -> impl Iterator<Item = &Associations> {
        self.settings.lists().into_iter().chain(self.folder.as_ref().map(|folder| &folder.list))
    }

    /// The lists that apply only to YAML.
    pub fn yaml_lists(&self) -> impl Iterator<Item = &Associations> {
        [self.settings.yaml.schemas()]
            .into_iter()
            .chain(self.folder.as_ref().map(|folder| &folder.yaml_list))
    }
}

/// Decides which schemas apply to a document, and caches the folder settings that it reads to do so.
pub struct Resolver {
    pub sources: Arc<Sources>,
    pub catalog: Arc<CatalogLoader>,
    folders: Mutex<HashMap<Uri, Arc<FolderSettings>>>,
    default_folder: OnceLock<Option<Uri>>,
    /// For each folder, the nearest one whose settings list schemas. Used only with `looks_once`.
    nearest: Mutex<HashMap<PathBuf, Option<Uri>>>,
    /// Counts the memory of the `fileMatch` patterns that are kept compiled.
    globs: Meter,
}

impl Resolver {
    pub fn new(sources: Arc<Sources>) -> Self {
        let catalog = Arc::new(CatalogLoader::new(sources.clone()));
        let (folders, default_folder, nearest) = Default::default();
        Resolver {
            sources,
            catalog,
            folders,
            default_folder,
            nearest,
            globs: Meter::new(MAX_COMPILED_BYTES),
        }
    }

    /// The folder that stands for the workspace when an editor has named none.
    fn default_folder(&self) -> Option<Uri> {
        let folder = self.sources.options.root.folder().unwrap_or(Path::new("."));
        let find = || Some(Uri::from_file_path(&std::path::absolute(folder).ok()?));
        self.default_folder.get_or_init(find).clone()
    }

    fn doc_path(&self, doc: &Uri, settings: &Settings, cx: &Context) -> DocumentPath {
        if !settings.folders.is_empty() {
            return DocumentPath::new(doc, &settings.folders);
        }
        let path = doc.to_file_path().unwrap_or_default();
        let folder = path.parent().unwrap_or(&path);
        let known = self.nearest.lock().get(folder).cloned();
        let nearest = known.unwrap_or_else(|| self.nearest_with_schemas(folder, cx));
        DocumentPath::new(doc, nearest.or_else(|| self.default_folder()).as_slice())
    }

    fn nearest_with_schemas(&self, folder: &Path, cx: &Context) -> Option<Uri> {
        let folders = folder
            .ancestors()
            .filter(|folder| folder.is_absolute() && folder.join(SETTINGS_FILE).is_file());
        // Which folder an editor would have open is not known, so one that lists no schemas is passed over.
        let lists_schemas = |folder: &Uri| {
            self.folder_settings(folder, cx).is_some_and(|found| found.lists_schemas)
        };
        let nearest = folders.map(Uri::from_file_path).find(lists_schemas);
        if self.sources.options.looks_once {
            let mut known = self.nearest.lock();
            if known.len() >= MAX_FOLDERS {
                known.clear();
            }
            known.insert(folder.to_owned(), nearest.clone());
        }
        nearest
    }

    pub fn scope(&self, folder: Option<&Uri>, cx: &Context) -> Scope {
        let settings = self.sources.settings();
        let base = folder.or(settings.folders.first()).cloned().or_else(|| self.default_folder());
        let base = base.as_ref().and_then(address::folder_base);
        Scope { folder: folder.and_then(|folder| self.folder_settings(folder, cx)), settings, base }
    }

    fn folder_settings(&self, folder: &Uri, cx: &Context) -> Option<Arc<FolderSettings>> {
        let held = self.folders.lock().get(folder).cloned();
        if let Some(held) = held.filter(|held| self.sources.local.is_current(&held.version)) {
            return Some(held);
        }
        let path = folder.to_file_path()?.join(SETTINGS_FILE);
        let version = self.sources.local.version(&Uri::from_file_path(&path));
        let file = version.read(&self.sources.options.root, cx.limits.max_schema_bytes).ok();
        let root = file.as_ref().map(|file| file.root());
        let [list, yaml_map] = ["json", "yaml"].map(|section| {
            root.and_then(|it| {
                it.get(&format!("{section}.schemas")).or_else(|| it.get(section)?.get("schemas"))
            })
        });
        let read = Arc::new(FolderSettings {
            version,
            bytes: list.iter().chain(&yaml_map).map(|list| list.span().len()).sum(),
            lists_schemas: list.is_some_and(|list| list.items().len() > 0)
                || yaml_map.is_some_and(|map| map.members().len() > 0),
            list: Associations::read(list, ListAuthor::Folder),
            yaml_list: Associations::read_map(yaml_map, ListAuthor::Folder),
        });
        let mut folders = self.folders.lock();
        let bytes = folders.values().fold(read.bytes, |sum, folder| sum + folder.bytes);
        if folders.len() >= MAX_FOLDERS || bytes > cx.limits.max_schema_bytes {
            folders.clear();
        }
        folders.insert(folder.clone(), read.clone());
        Some(read)
    }

    pub fn roots(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        since: Instant,
        cx: &Context,
    ) -> Result<RootSchemas> {
        let settings = self.sources.settings();
        let doc_path = self.doc_path(&doc.uri, &settings, cx);
        let is_yaml = doc.file_type == FileType::Yaml;
        let mut roots =
            RootSchemas { folder: doc_path.folder().cloned(), ..RootSchemas::default() };
        let root = self.sources.options.root.folder();
        roots.variant.is_closed = is_yaml && settings.yaml.closes_objects;
        let mut own_kind = None;
        match choice {
            SchemaChoice::Automatic => {}
            SchemaChoice::Resource { api_version, kind } => {
                let (local, root) = (&self.sources.local, &self.sources.options.root);
                roots.variant.is_patch =
                    kubernetes::is_patch(&doc.uri, local, root, cx.limits.max_schema_bytes);
                own_kind = Some(settings.yaml.kubernetes.schema(api_version, kind));
            }
            SchemaChoice::Declared(declared) => {
                let base = || address::base(&doc.uri).or_else(|| self.scope(None, cx).base);
                return Ok(RootSchemas { uris: vec![address::resolve(declared, base)], ..roots });
            }
            SchemaChoice::Address(chosen) => {
                return Ok(RootSchemas {
                    uris: vec![address::locate(chosen)],
                    are_chosen: root.is_none(),
                    ..roots
                });
            }
            SchemaChoice::Text(text) => {
                // Its relative references start from this name.
                let name = root.unwrap_or(Path::new("")).join("schema-argument");
                let uris = vec![address::locate(&name.to_string_lossy())];
                return Ok(RootSchemas { uris, text: Some(text.into()), ..roots });
            }
        }
        let scope = self.scope(doc_path.folder(), cx);
        if is_yaml && !settings.yaml.undetected().matching(&doc_path, &self.globs).is_empty() {
            return Ok(roots);
        }
        let lists = scope.yaml_lists().filter(|_| is_yaml).chain(scope.lists());
        let found =
            lists.flat_map(|list| list.matching(&doc_path, &self.globs)).map(|entry| entry.0);
        let (keywords, others): (Vec<_>, Vec<_>) =
            found.partition(|entry| is_yaml && entry.is_written_as(kubernetes::KEYWORD));
        roots.uris = others.iter().map(|entry| entry.uri(scope.base.as_ref())).collect();
        // A built-in kind says more than a file's name does. A document that has yet to be saved has no name.
        let skips_catalog = !keywords.is_empty()
            || own_kind.iter().flatten().any(|kind| kind.is_built_in)
            || (is_yaml && settings.yaml.ignores_catalog)
            || doc.uri.as_str().starts_with("untitled:");
        if roots.uris.is_empty() && !skips_catalog {
            let catalog = self.catalog.get((self.sources.options.waits, since), cx)?;
            (roots.uris, roots.are_alternatives) = catalog.matching(&doc_path, &self.globs);
        }
        if roots.uris.is_empty() {
            let all = || (!keywords.is_empty()).then(|| settings.yaml.kubernetes.all());
            roots.are_guessed = own_kind.is_some();
            roots.uris.extend(own_kind.map_or_else(all, |kind| kind.map(|kind| kind.uri)));
            roots.are_chosen = true;
        }
        let mut seen = HashSet::new();
        roots.uris.retain(|uri| seen.insert(uri.clone()));
        Ok(roots)
    }
}
