//! Compiles a set of schemas, supplying each file that the compiler asks for.
//!
//! Nothing here waits for the network. A file that has not arrived is reported as pending, and its
//! request is recorded in the set's [`Dependencies`], so that the caller can wait and compile
//! again. Where a file came from decides what it may refer to: a downloaded schema never reaches a
//! local file.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use serde_json::json;
use url::Url;

use super::associations::{Association, INLINE};
use super::catalog::{Catalog, CatalogLoader};
use super::error::LoadError;
use super::local::{FileVersion, id_of};
use super::parse::parse_any_schema;
use super::resolver::{Resolver, RootSchemas, Scope};
use super::settings::Settings;
use super::sources::Sources;
use super::transfers::{ChangeToken, MaybeFile, TransferRequest};
use super::trust::{self, canonical, is_web};
use super::{address, download};
use crate::json::parse_schema;
use crate::lang::{Context, Result};
use crate::limits::Size;
use crate::schema::{FailureKind, Fetched, FileRequest, LoadFailure, SchemaFile, Schemas};
use crate::text::Uri;

/// The most references from one set that are looked for.
const MAX_REFERENCES: usize = 1024;
/// After this many files of one set have exceeded the budget, no more are downloaded.
const MAX_OVER_BUDGET: usize = 4;

/// What a set was compiled from.
#[derive(Default)]
pub struct Dependencies {
    /// Weak, because it is only compared with the current settings.
    pub settings: Weak<Settings>,
    pub versions: Vec<Arc<FileVersion>>,
    pub tokens: Vec<Arc<ChangeToken>>,
    /// The transfers for the files that are not on this machine.
    pub requests: Vec<TransferRequest>,
    /// The length of all their text.
    pub bytes: usize,
    pub has_catalog: bool,
}

impl Dependencies {
    pub fn depend_on(&mut self, catalog: &Catalog) {
        if !std::mem::replace(&mut self.has_catalog, true) {
            self.versions.extend(catalog.version.clone());
            self.tokens.extend(catalog.token.clone());
            self.requests.extend(catalog.request.clone());
        }
    }

    pub fn transfers_are_current(&self) -> bool {
        self.tokens.iter().all(|token| token.is_current())
    }
}

/// Where a file really came from, whatever its `$id` says. It decides what the file may refer to.
#[derive(Clone, PartialEq, Eq)]
enum Provenance {
    /// This machine or the editor, with the URL that sibling files are resolved against.
    Local(Option<Url>),
    /// The user's own settings, in which every URL is trusted.
    User(Option<Url>),
    /// The web, with its address if the user named it.
    Web(Option<Url>),
}

struct Fetcher<'a> {
    sources: &'a Sources,
    catalog: &'a CatalogLoader,
    roots: &'a RootSchemas,
    scope: &'a Scope,
    cx: &'a Context,
    /// The schemas that are written in the settings, by canonical URL.
    inline: HashMap<Url, &'a Association>,
    /// The files that the settings name.
    configured: Vec<Uri>,
    provenance: HashMap<Uri, Provenance>,
    deps: Dependencies,
    watched: HashSet<Uri>,
    wanted: usize,
    /// How many files have exceeded the budget.
    over_budget: usize,
    /// The memory that the files may still take.
    memory: usize,
}

/// Compiles a set from the files that are available now. Those still missing are in the
/// dependencies' `requests`.
pub fn compile(
    resolver: &Resolver,
    roots: &RootSchemas,
    cx: &Context,
) -> Result<(Schemas, Dependencies)> {
    let scope = resolver.scope(roots.folder.as_ref(), cx);
    let mut fetcher = Fetcher {
        sources: &resolver.sources,
        catalog: &resolver.catalog,
        roots,
        scope: &scope,
        cx,
        inline: HashMap::new(),
        configured: Vec::new(),
        provenance: HashMap::new(),
        deps: Dependencies { settings: Arc::downgrade(&scope.settings), ..Dependencies::default() },
        watched: HashSet::new(),
        wanted: 0,
        over_budget: 0,
        memory: Schemas::max_bytes(&cx.limits),
    };
    fetcher.deps.versions.extend(scope.folder.as_ref().map(|it| it.version.clone()));
    for entry in scope.lists().flat_map(|list| &list.entries) {
        let uri = entry.address(scope.base.as_ref());
        if entry.is_inline() {
            let url = address::absolute(uri.as_str());
            url.into_iter()
                .for_each(|url| _ = fetcher.inline.entry(canonical(&url)).or_insert(entry));
        } else if uri.to_file_path().is_some() {
            fetcher.configured.push(uri);
        }
    }
    let any_of = roots.are_alternatives.then(|| {
        let alternatives = Vec::from_iter(roots.uris.iter().map(|uri| json!({"$ref": uri})));
        let text = json!({"anyOf": alternatives}).to_string();
        Arc::new(parse_schema(Uri::new(&format!("{INLINE}catalog.json")), text.as_str().into()))
    });
    let uris = any_of.as_ref().map_or(&roots.uris[..], |file| std::slice::from_ref(file.uri()));
    let mut fetch = |wanted: &FileRequest| match &any_of {
        Some(file) if wanted.referrer.is_none() => Ok(file.clone()),
        _ => fetcher.fetch(wanted),
    };
    let schemas =
        Schemas::compile(uris, |batch| batch.iter().map(&mut fetch).collect(), parse_schema, cx)?;
    Ok((schemas.with_variant(roots.variant), fetcher.deps))
}

impl Fetcher<'_> {
    fn fetch(&mut self, wanted: &FileRequest) -> Fetched {
        // The compiler throws the answers away once it is cancelled.
        match self.cx.cancel.check().map_or(Ok(None), |()| self.find(wanted)) {
            Ok(Some(file)) => Ok(file),
            Ok(None) => Err(LoadFailure::new(FailureKind::Pending, "")),
            // Like a schema that is on its way, a guess that is not to be had raises no diagnostic.
            Err(LoadError::NotFound | LoadError::Missing | LoadError::Offline)
                if self.roots.are_guessed && wanted.referrer.is_none() =>
            {
                Err(LoadFailure::new(FailureKind::Pending, ""))
            }
            Err(error) => Err(error.of_schema(&wanted.uri)),
        }
    }

    fn find(&mut self, wanted: &FileRequest) -> MaybeFile {
        self.wanted += usize::from(!self.provenance.contains_key(&wanted.uri));
        if self.wanted > MAX_REFERENCES {
            return Err(LoadError::TooMany(MAX_REFERENCES));
        }
        let referrer = wanted.referrer.as_ref().and_then(|file| self.provenance.get(file.uri()));
        let referrer = referrer.cloned().unwrap_or(Provenance::Local(None));
        let url = canonical(&address::absolute(wanted.uri.as_str()).ok_or(LoadError::BadAddress)?);
        let is_from_web = matches!(referrer, Provenance::Web(_));
        if let Some(entry) = self.inline.get(&url).filter(|it| it.is_trusted || !is_from_web) {
            return self.inline(entry);
        }
        let base_url = match &referrer {
            Provenance::Web(_) if !is_web(&url) => return Err(LoadError::LocalFromWeb),
            Provenance::Web(_) => return self.remote(wanted, url, &referrer),
            Provenance::Local(base_url) | Provenance::User(base_url) => base_url.as_ref(),
        };
        let is_file = url.scheme() == "file";
        if is_file {
            let uri = Uri::from_file_path(&address::path_of(&url).ok_or(LoadError::FileOnHost)?);
            if let Some(text) = self.roots.text.as_deref().filter(|_| self.roots.uris[0] == uri) {
                return self.charge(
                    Arc::new(parse_any_schema(uri, text.into())),
                    Provenance::Local(Some(url)),
                );
            } else if !self.scope.settings.is_supplied_by_editor(&url)
                || self.sources.local.is_open(&uri)
            {
                return self.local(&uri);
            }
        } else if !is_web(&url) && self.sources.local.is_open(&wanted.uri) {
            return self.local(&wanted.uri);
        } else if let Some(file_result) = self.find_sibling(wanted, &url, base_url) {
            return file_result;
        } else if let Some(file_result) = self.find_by_id(&url, base_url) {
            return file_result;
        }
        if url.as_str().starts_with(INLINE) {
            return Err(LoadError::Missing);
        }
        self.remote(wanted, url, &referrer)
    }

    fn budget(&self) -> (usize, LoadError) {
        let budget = self.cx.limits.max_loaded_schema_bytes;
        (budget.saturating_sub(self.deps.bytes), LoadError::OverBudget(Size::of(budget)))
    }

    /// Counts a file against the budget.
    fn charge(&mut self, file: Arc<SchemaFile>, provenance: Provenance) -> MaybeFile {
        if file.text().len() > self.cx.limits.max_schema_bytes {
            return Err(LoadError::too_large(self.cx.limits.max_schema_bytes));
        } else if !self.provenance.contains_key(file.uri()) {
            let (max_len, too_large) = self.budget();
            let memory = self.memory.checked_sub(file.bytes());
            self.memory = memory.filter(|_| file.text().len() <= max_len).ok_or(too_large)?;
            self.deps.bytes += file.text().len();
            self.provenance.insert(file.uri().clone(), provenance);
        }
        Ok(Some(file))
    }

    fn inline(&mut self, entry: &Association) -> MaybeFile {
        let base_url = self.scope.base.clone();
        let file = entry.inline(base_url.as_ref()).ok_or(LoadError::Missing)?;
        self.charge(
            file,
            if entry.is_trusted { Provenance::User(base_url) } else { Provenance::Local(base_url) },
        )
    }

    fn watch(&mut self, uri: &Uri) -> Arc<FileVersion> {
        let version = self.sources.local.version(uri);
        if self.watched.insert(uri.clone()) {
            self.deps.versions.push(version.clone());
        }
        version
    }

    fn local(&mut self, uri: &Uri) -> MaybeFile {
        let root = &self.sources.options.root;
        let file = self.watch(uri).read(root, self.cx.limits.max_schema_bytes)?;
        self.charge(file, Provenance::Local(address::base(uri)))
    }

    /// The file that a relative reference would lead to if its schema had no `$id`.
    fn find_sibling(
        &mut self,
        wanted: &FileRequest,
        url: &Url,
        base_url: Option<&Url>,
    ) -> Option<MaybeFile> {
        if address::absolute(&wanted.written).is_some() {
            return None;
        }
        let by_id = id_of(wanted.referrer.as_ref()?).and_then(|id| id.make_relative(url));
        let mut found = candidate_files(base_url?, by_id.as_ref().unwrap_or(&wanted.written));
        let is_absent = |file_result: &MaybeFile| {
            matches!(file_result, Err(LoadError::Missing | LoadError::NotAFile))
        };
        found.find_map(|uri| Some(self.local(&uri)).filter(|file_result| !is_absent(file_result)))
    }

    /// The schema on this machine whose `$id` is `url`, among those that the user pointed to.
    fn find_by_id(&mut self, url: &Url, base_url: Option<&Url>) -> Option<MaybeFile> {
        let base = self.scope.base.as_ref();
        let has_id = |entry: &&Association| {
            entry.inline(base).and_then(|it| id_of(&it)).as_ref() == Some(url)
        };
        if let Some(entry) = self.scope.lists().flat_map(|list| &list.entries).find(has_id) {
            return Some(self.inline(entry));
        }
        let name = url.path().rsplit(['/', ':']).next().unwrap_or_default();
        let mut files = Vec::from_iter(
            base_url.into_iter().flat_map(|base_url| candidate_files(base_url, name)),
        );
        files.extend(self.configured.iter().cloned());
        if self.sources.options.catalog.as_ref().is_some_and(|uri| uri.to_file_path().is_some()) {
            let catalog = self.catalog.current(self.cx);
            self.deps.depend_on(&catalog);
            files.extend(
                catalog.with_file_name(name).into_iter().filter(|it| it.to_file_path().is_some()),
            );
        }
        let root = &self.sources.options.root;
        let max_bytes = self.cx.limits.max_schema_bytes;
        let cancel = &self.cx.cancel;
        let mut files = files.into_iter().take_while(|_| cancel.check().is_ok());
        let uri = files.find(|uri| self.watch(uri).has_id(url, root, max_bytes))?;
        Some(self.local(&uri))
    }

    fn is_user_named(&self, wanted: &FileRequest, url: &Url, referrer: &Provenance) -> bool {
        let is_inherited = match referrer {
            Provenance::Local(_) => wanted.referrer.is_none() && self.roots.are_chosen,
            Provenance::User(_) => true,
            Provenance::Web(given) => given.as_ref().is_some_and(|it| trust::is_same_site(it, url)),
        };
        is_inherited || self.scope.settings.names(url)
    }

    fn remote(&mut self, wanted: &FileRequest, url: Url, referrer: &Provenance) -> MaybeFile {
        let sources = self.sources;
        let settings = &self.scope.settings;
        if settings.blocks(&url) {
            return Err(LoadError::blocked(&url));
        }
        let is_user_named = self.is_user_named(wanted, &url, referrer);
        let provenance = match is_web(&url) {
            true => Provenance::Web(is_user_named.then(|| url.clone())),
            false => Provenance::Local(None),
        };
        let mut request = TransferRequest {
            uri: wanted.uri.clone(),
            url: None,
            is_user_named,
            is_catalog: false,
        };
        let mut denial = None;
        if !settings.is_supplied_by_editor(&url) {
            let mut is_undecided = false;
            let is_listed = |url: &_| {
                let catalog = self.catalog.current(self.cx);
                self.deps.depend_on(&catalog);
                is_undecided = catalog.is_pending;
                catalog.lists(url)
            };
            let allowed = match is_user_named {
                true => Some(url.clone()),
                false => trust::allowed_url(&url, sources.trusted_hosts(settings), is_listed),
            };
            denial = match (&allowed, sources.is_offline(settings)) {
                (Some(_), false) => None,
                (Some(_), true) => Some(LoadError::Offline),
                (None, true) => Some(LoadError::OfflineAnd(LoadError::untrusted(&url).into())),
                (None, false) if is_undecided => return Ok(None),
                (None, false) => return Err(LoadError::untrusted(&url)),
            };
            let url = allowed.unwrap_or(url);
            (request.uri, request.url) = (Uri::new(url.as_str()), Some(url));
        }
        let (remaining, too_large) = self.budget();
        // A file that is already counted against the budget always fits.
        let is_counted = self.provenance.contains_key(&request.uri);
        let max_len = (if is_counted { usize::MAX } else { remaining }, too_large);
        let cached = || {
            let cached = download::cached(sources, &request, &self.cx.limits);
            if cached.is_err() && denial == Some(LoadError::Offline) {
                denial = Some(LoadError::OfflineAndDamaged);
            }
            cached.ok().flatten()
        };
        let (token, file_result) = sources.transfers.get(&request.uri, max_len, cached);
        self.over_budget += usize::from(matches!(file_result, Err(LoadError::OverBudget(_))));
        // With the budget spent, further downloads would only be thrown away.
        let denial =
            denial.or_else(|| (self.over_budget > MAX_OVER_BUDGET).then(|| self.budget().1));
        self.deps.tokens.push(token);
        self.deps.requests.extend(denial.is_none().then_some(request));
        match (file_result, denial) {
            (Ok(Some(file)), _) => self.charge(file, provenance),
            (_, Some(denial)) => Err(denial),
            (file_result, None) => file_result,
        }
    }
}

/// The files that a relative reference may mean. Sites often serve `a.json` as `a` too.
fn candidate_files(base_url: &Url, reference: &str) -> impl Iterator<Item = Uri> {
    let names = [reference.to_owned(), format!("{reference}.json")];
    let count = if reference.ends_with(".json") { 1 } else { 2 };
    let urls = names.into_iter().take(count).filter_map(|name| base_url.join(&name).ok());
    urls.filter_map(|url| Some(Uri::from_file_path(&address::path_of(&url)?)))
}
