//! The editor's settings for schemas. Association lists are parsed when a document first needs
//! them.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};
use url::Url;

use super::address;
use super::associations::{
    Association, Associations, INLINE, ListAuthor, MAX_LIST_COST, pattern_cost,
};
use super::kubernetes::KubernetesSettings;
use super::trust::{BlockedHost, TrustedHost, canonical, is_web};
use crate::http::ConnectionOptions;
use crate::json::parse_schema;
use crate::text::Uri;

/// A list as JSON text, which is compact and easy to compare.
#[derive(Default)]
pub struct LazyAssociations {
    author: ListAuthor,
    text: String,
    read: OnceLock<Associations>,
    urls: OnceLock<HashSet<Url>>,
}

impl PartialEq for LazyAssociations {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl LazyAssociations {
    fn new(author: ListAuthor, list: &Value) -> Arc<Self> {
        let is_filled = list.as_array().is_some_and(|list| !list.is_empty())
            || list.as_object().is_some_and(|map| !map.is_empty());
        let text = if is_filled { list.to_string() } else { String::new() };
        Arc::new(LazyAssociations { author, text, ..LazyAssociations::default() })
    }

    fn associations(&self) -> &Associations {
        self.read.get_or_init(|| {
            let file = parse_schema(Uri::new(INLINE), self.text.as_str().into());
            match self.text.starts_with('{') {
                true => Associations::read_map(Some(file.root()), self.author),
                false => Associations::read(Some(file.root()), self.author),
            }
        })
    }

    fn names(&self, url: &Url) -> bool {
        let trusted = self.associations().entries.iter().filter(|entry| entry.is_trusted);
        let urls = trusted.filter_map(Association::url).filter(is_web).map(|url| canonical(&url));
        self.urls.get_or_init(|| urls.collect()).contains(url)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    schemas: Arc<LazyAssociations>,
    associations: Arc<LazyAssociations>,
    pub yaml: YamlSettings,
    pub folders: Vec<Uri>,
    pub is_offline: bool,
    pub trusted_hosts: Vec<TrustedHost>,
    blocked_hosts: Vec<BlockedHost>,
    pub connection: ConnectionOptions,
    /// The schemes that the server reads itself, if the editor has said.
    own_schemes: Option<Vec<String>>,
}

/// The `yaml.*` settings that are about finding schemas.
#[derive(Clone, Default, PartialEq)]
pub struct YamlSettings {
    schemas: Arc<LazyAssociations>,
    /// One entry, for the files that get only the schema that they declare.
    undetected: Arc<LazyAssociations>,
    pub ignores_catalog: bool,
    /// A catalog to use in the place of the usual one.
    pub catalog: Option<Uri>,
    pub closes_objects: bool,
    pub kubernetes: KubernetesSettings,
}

impl YamlSettings {
    fn read(yaml: &Value) -> Self {
        let undetected = &yaml["disableSchemaDetection"];
        let undetected =
            if undetected.is_null() { Value::Null } else { json!({ "none": undetected }) };
        let store = &yaml["schemaStore"];
        let catalog = store["url"]
            .as_str()
            .filter(|url| !url.contains("schemastore.org/") && store["enable"] != false);
        YamlSettings {
            schemas: LazyAssociations::new(ListAuthor::User, &yaml["schemas"]),
            undetected: LazyAssociations::new(ListAuthor::User, &undetected),
            ignores_catalog: store["enable"] == false,
            catalog: catalog.filter(|url| address::absolute(url).is_some()).map(Uri::new),
            closes_objects: yaml["disableAdditionalProperties"] == true,
            kubernetes: KubernetesSettings::read(yaml),
        }
    }

    pub fn schemas(&self) -> &Associations {
        self.schemas.associations()
    }

    pub fn undetected(&self) -> &Associations {
        self.undetected.associations()
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Settings {
    /// Takes in `initializationOptions`.
    pub fn start(&mut self, options: &Value) {
        let schemes = &options["handledSchemaProtocols"];
        self.own_schemes =
            schemes.is_array().then(|| strings(schemes).map(str::to_lowercase).collect());
    }

    /// Takes in the user's settings.
    pub fn configure(&mut self, all: &Value) {
        let (download, http) = (&all["json"]["schemaDownload"], &all["http"]);
        let domains = |is_trusted: bool| {
            let all = download["trustedDomains"].as_object().into_iter().flatten();
            all.filter(move |domain| *domain.1 == is_trusted).map(|domain| domain.0.as_str())
        };
        self.blocked_hosts = domains(false).filter_map(|host| host.parse().ok()).collect();
        let hosts = strings(&all["plimsoll"]["trustedHosts"]).chain(domains(true));
        self.trusted_hosts = hosts.filter_map(|host| host.parse().ok()).collect();
        self.schemas = LazyAssociations::new(ListAuthor::User, &all["json"]["schemas"]);
        self.yaml = YamlSettings::read(&all["yaml"]);
        self.is_offline = download["enable"] == false;
        self.connection = ConnectionOptions {
            proxy: http["proxy"].as_str().filter(|proxy| !proxy.is_empty()).map(Into::into),
            accepts_any_certificate: http["proxyStrictSSL"] == false,
        };
    }

    /// Takes in `json/schemaAssociations`: a list of entries, or a map from patterns to URIs.
    /// Some clients wrap either in a list of one.
    pub fn associate(&mut self, params: &Value) {
        let given = match params.as_array().map(Vec::as_slice) {
            Some([only]) if !only["uri"].is_string() && !only["url"].is_string() => only,
            _ => params,
        };
        let entries = given.as_object().map(|map| {
            let pairs = map.iter().flat_map(|(pattern, uris)| {
                // YAML clients map each URI to its patterns instead.
                let is_reversed = pattern.contains("://")
                    && !pattern.contains('*')
                    && strings(uris).all(|uri| !uri.contains("://"));
                let pair = move |other| {
                    if is_reversed { (other, &**pattern) } else { (&**pattern, other) }
                };
                strings(uris).chain(uris.as_str()).map(pair)
            });
            // Each pair copies its pattern, so stop soon after where reading the list will.
            let mut taken = 0;
            let pairs = pairs.take_while(|(pattern, _)| {
                let fits = taken <= MAX_LIST_COST;
                taken += pattern_cost(pattern);
                fits
            });
            Value::from_iter(pairs.map(|(pattern, uri)| json!({"fileMatch": pattern, "uri": uri})))
        });
        self.associations =
            LazyAssociations::new(ListAuthor::Editor, entries.as_ref().unwrap_or(given));
    }

    pub fn lists(&self) -> [&Associations; 2] {
        [self.schemas.associations(), self.associations.associations()]
    }

    /// Whether the user's own lists name this URL, which must be in canonical form.
    pub fn names(&self, url: &Url) -> bool {
        self.schemas.names(url) || self.associations.names(url) || self.yaml.schemas.names(url)
    }

    /// Whether the user has forbidden this address, which outweighs every kind of trust.
    pub fn blocks(&self, url: &Url) -> bool {
        is_web(url) && self.blocked_hosts.iter().any(|host| host.covers(url))
    }

    /// Whether the editor supplies the schemas with this URL's scheme.
    pub fn is_supplied_by_editor(&self, url: &Url) -> bool {
        match &self.own_schemes {
            Some(schemes) => !schemes.iter().any(|scheme| scheme == url.scheme()) || !is_own(url),
            None => !is_own(url),
        }
    }
}

fn is_own(url: &Url) -> bool {
    is_web(url) || url.scheme() == "file"
}
