//! The languages, and which of them serves a document.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use crate::assist::{DataLanguage, Format};
use crate::gwdk::Gwdk;
use crate::json::Json;
use crate::lang::{Document, Event, Language};
use crate::text::Uri;
use crate::toml::Toml;
use crate::workspace::schemas::{Loader, Options};
use crate::workspace::{Root, gwdk};
use crate::yaml::Yaml;

/// Every language, with the schemas and the project files that they need.
pub struct Service {
    pub(super) root: Root,
    /// Whether files may change between calls, with no editor to say so.
    pub(super) rescans: bool,
    pub(super) loader: Loader,
    json: Arc<Json>,
    yaml: Arc<Yaml>,
    toml: Arc<Toml>,
    pub(super) gwdk: Arc<Gwdk>,
    /// The project index tracks only one file outside its folders at a time.
    pub(super) project: Mutex<()>,
}

impl Service {
    /// A service that has read nothing yet.
    pub fn new(options: Options) -> Self {
        let root = options.root.clone();
        let rescans = !options.looks_once;
        let loader = Loader::new(options);
        let json = Arc::new(Json::new(loader.clone()));
        let yaml = Arc::new(Yaml::new(loader.secondary()));
        let toml = Arc::new(Toml::new(loader.secondary()));
        let gwdk = Arc::new(gwdk::language_within(root.clone()));
        Service { root, rescans, loader, json, yaml, toml, gwdk, project: Mutex::default() }
    }

    /// The languages, for a [`Server`](crate::Server).
    pub fn languages(&self) -> [Arc<dyn Language>; 4] {
        [self.gwdk.clone(), self.json.clone(), self.yaml.clone(), self.toml.clone()]
    }

    /// Applies settings, in the form that an editor sends them.
    pub fn configure(&self, settings: &Value) {
        self.languages().iter().for_each(|language| language.notice(Event::Settings(settings)));
    }

    /// Names the folders in which projects are looked for.
    pub fn set_project_folders(&self, folders: &[Uri]) {
        self.gwdk.notice(Event::Folders(folders));
    }

    /// A document's language, if it is one for data.
    pub(super) fn data_language(&self, doc: &Document) -> Option<&DataLanguage<dyn Format>> {
        let all: [&DataLanguage<dyn Format>; 3] = [&*self.json, &*self.yaml, &*self.toml];
        all.into_iter().find(|language| language.format.claims(doc.file_type))
    }
}
