//! Answering the compiler's calls for files, and noting all that the answers depend on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::json;
use url::Url;

use super::associations::{Association, INLINE};
use super::failure::LoadError;
use super::finding::{Roots, Scope};
use super::local::{Version, id_of};
use super::sets::Inputs;
use super::transfers::{Got, Request};
use super::trust::{self, canonical, is_web};
use super::{Shared, address};
use crate::lang::{Context, Result};
use crate::limits::Size;
use crate::schema::{FailureKind, Fetched, LoadFailure, SchemaFile, Schemas, Wanted};
use crate::text::Uri;

/// The most references from one set that are looked for.
const MAX_WANTED: usize = 1024;
/// The most downloads for one set that may turn out not to fit in the budget.
const MAX_REFUSED: usize = 4;

/// Where a file really came from, whatever its `$id` says. It decides what the file may refer to.
#[derive(Clone, PartialEq, Eq)]
enum Source {
    /// This machine or the editor, with where its neighbours are.
    Local(Option<Url>),
    /// The user's own settings, in which every address is the user's word.
    User(Option<Url>),
    /// The web, with its address if the user named it.
    Web(Option<Url>),
}

struct Fetcher<'a> {
    shared: &'a Shared,
    roots: &'a Roots,
    scope: &'a Scope,
    cx: &'a Context,
    /// The schemas that are written in the settings, by canonical URL.
    inline: HashMap<Url, &'a Association>,
    /// The files that the settings name.
    configured: Vec<Uri>,
    sources: HashMap<Uri, Source>,
    inputs: Inputs,
    watched: HashSet<Uri>,
    wanted: usize,
    /// How many files have been refused for lack of room.
    refused: usize,
    /// The memory that the files may still take.
    memory: usize,
}

/// Compiles a set from what is to hand. What has yet to come is among the inputs' requests.
pub fn compile(shared: &Shared, roots: &Roots, cx: &Context) -> Result<(Schemas, Inputs)> {
    let scope = shared.scope(roots.folder.as_ref(), cx);
    let mut fetcher = Fetcher {
        shared,
        roots,
        scope: &scope,
        cx,
        inline: HashMap::new(),
        configured: Vec::new(),
        sources: HashMap::new(),
        inputs: Inputs { settings: Arc::downgrade(&scope.settings), ..Inputs::default() },
        watched: HashSet::new(),
        wanted: 0,
        refused: 0,
        memory: Schemas::max_bytes(&cx.limits),
    };
    fetcher.inputs.versions.extend(scope.folder.as_ref().map(|it| it.version.clone()));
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
    let choice = roots.are_rivals.then(|| {
        let rivals = Vec::from_iter(roots.uris.iter().map(|uri| json!({"$ref": uri})));
        let text = json!({"anyOf": rivals}).to_string();
        Arc::new(SchemaFile::parse(
            Uri::new(&format!("{INLINE}catalog.json")),
            text.as_str().into(),
        ))
    });
    let uris = choice.as_ref().map_or(&roots.uris[..], |file| std::slice::from_ref(file.uri()));
    let mut answer = |wanted: &Wanted| match &choice {
        Some(file) if wanted.referrer.is_none() => Ok(file.clone()),
        _ => fetcher.answer(wanted),
    };
    let schemas = Schemas::compile(uris, |batch| batch.iter().map(&mut answer).collect(), cx)?;
    Ok((schemas, fetcher.inputs))
}

impl Fetcher<'_> {
    fn answer(&mut self, wanted: &Wanted) -> Fetched {
        // The compiler throws the answers away once it is cancelled.
        match self.cx.cancel.check().map_or(Ok(None), |()| self.find(wanted)) {
            Ok(Some(file)) => Ok(file),
            Ok(None) => Err(LoadFailure::new(FailureKind::Pending, "")),
            Err(error) => Err(error.of_schema(&wanted.uri)),
        }
    }

    fn find(&mut self, wanted: &Wanted) -> Got {
        self.wanted += usize::from(!self.sources.contains_key(&wanted.uri));
        if self.wanted > MAX_WANTED {
            return Err(LoadError::TooMany(MAX_WANTED));
        }
        let referrer = wanted.referrer.as_ref().and_then(|file| self.sources.get(file.uri()));
        let referrer = referrer.cloned().unwrap_or(Source::Local(None));
        let url = canonical(&address::absolute(wanted.uri.as_str()).ok_or(LoadError::BadAddress)?);
        let is_from_web = matches!(referrer, Source::Web(_));
        if let Some(entry) = self.inline.get(&url).filter(|it| it.is_trusted || !is_from_web) {
            return self.inline(entry);
        }
        let near = match &referrer {
            Source::Web(_) if !is_web(&url) => return Err(LoadError::LocalFromWeb),
            Source::Web(_) => return self.remote(wanted, url, &referrer),
            Source::Local(near) | Source::User(near) => near.as_ref(),
        };
        let is_file = url.scheme() == "file";
        if is_file {
            let uri = Uri::from_file_path(&address::path_of(&url)?);
            if !self.scope.settings.is_editors(&url) || self.shared.local.is_open(&uri) {
                return self.local(&uri);
            }
        } else if !is_web(&url) && self.shared.local.is_open(&wanted.uri) {
            return self.local(&wanted.uri);
        } else if let Some(got) = self.neighbour(wanted, &url, near) {
            return got;
        } else if let Some(got) = self.identified(&url, near) {
            return got;
        }
        if url.as_str().starts_with(INLINE) {
            return Err(LoadError::Missing);
        }
        self.remote(wanted, url, &referrer)
    }

    fn room(&self) -> (usize, LoadError) {
        let budget = self.cx.limits.max_loaded_schema_bytes;
        (budget.saturating_sub(self.inputs.bytes), LoadError::OverBudget(Size::of(budget)))
    }

    /// Counts a file against the budget.
    fn admit(&mut self, file: Arc<SchemaFile>, source: Source) -> Got {
        if !self.sources.contains_key(file.uri()) {
            let (room, over) = self.room();
            let memory = self.memory.checked_sub(file.bytes());
            self.memory = memory.filter(|_| file.text().len() <= room).ok_or(over)?;
            self.inputs.bytes += file.text().len();
            self.sources.insert(file.uri().clone(), source);
        }
        Ok(Some(file))
    }

    fn inline(&mut self, entry: &Association) -> Got {
        let near = self.scope.base.clone();
        let file = entry.inline(near.as_ref()).ok_or(LoadError::Missing)?;
        if file.text().len() > self.cx.limits.max_schema_bytes {
            return Err(LoadError::too_large(self.cx.limits.max_schema_bytes));
        }
        self.admit(file, if entry.is_trusted { Source::User(near) } else { Source::Local(near) })
    }

    fn watch(&mut self, uri: &Uri) -> Arc<Version> {
        let version = self.shared.local.version(uri);
        if self.watched.insert(uri.clone()) {
            self.inputs.versions.push(version.clone());
        }
        version
    }

    fn local(&mut self, uri: &Uri) -> Got {
        let root = &self.shared.options.root;
        let file = self.watch(uri).read(root, self.cx.limits.max_schema_bytes)?;
        self.admit(file, Source::Local(address::base(uri)))
    }

    /// The file that a relative reference would lead to if its schema had no `$id`.
    fn neighbour(&mut self, wanted: &Wanted, url: &Url, near: Option<&Url>) -> Option<Got> {
        if address::absolute(&wanted.written).is_some() {
            return None;
        }
        let by_id = id_of(wanted.referrer.as_ref()?).and_then(|id| id.make_relative(url));
        let mut found = beside(near?, by_id.as_ref().unwrap_or(&wanted.written));
        let is_absent = |got: &Got| matches!(got, Err(LoadError::Missing | LoadError::NotAFile));
        found.find_map(|uri| Some(self.local(&uri)).filter(|got| !is_absent(got)))
    }

    /// The schema on this machine whose `$id` is `url`, among those that the user pointed to.
    fn identified(&mut self, url: &Url, near: Option<&Url>) -> Option<Got> {
        let base = self.scope.base.as_ref();
        let has_id = |entry: &&Association| {
            entry.inline(base).and_then(|it| id_of(&it)).as_ref() == Some(url)
        };
        if let Some(entry) = self.scope.lists().flat_map(|list| &list.entries).find(has_id) {
            return Some(self.inline(entry));
        }
        let name = url.path().rsplit(['/', ':']).next().unwrap_or_default();
        let mut files = Vec::from_iter(near.into_iter().flat_map(|near| beside(near, name)));
        files.extend(self.configured.iter().cloned());
        if self.shared.options.catalog.as_ref().is_some_and(|uri| uri.to_file_path().is_some()) {
            let catalog = self.shared.catalog_now(self.cx);
            self.inputs.depend_on(&catalog);
            files.extend(catalog.named(name).into_iter().filter(|it| it.to_file_path().is_some()));
        }
        let (root, max_bytes) = (&self.shared.options.root, self.cx.limits.max_schema_bytes);
        let cancel = &self.cx.cancel;
        let mut files = files.into_iter().take_while(|_| cancel.check().is_ok());
        let uri = files.find(|uri| self.watch(uri).is_identified(url, root, max_bytes))?;
        Some(self.local(&uri))
    }

    fn is_given(&self, wanted: &Wanted, url: &Url, referrer: &Source) -> bool {
        let is_vouched_for = match referrer {
            Source::Local(_) => wanted.referrer.is_none() && self.roots.are_chosen,
            Source::User(_) => true,
            Source::Web(given) => given.as_ref().is_some_and(|it| trust::is_same_site(it, url)),
        };
        is_vouched_for || self.scope.settings.gives(url)
    }

    fn remote(&mut self, wanted: &Wanted, url: Url, referrer: &Source) -> Got {
        let (shared, settings) = (self.shared, &self.scope.settings);
        if settings.blocks(&url) {
            return Err(LoadError::blocked(&url));
        }
        let is_given = self.is_given(wanted, &url, referrer);
        let source = match is_web(&url) {
            true => Source::Web(is_given.then(|| url.clone())),
            false => Source::Local(None),
        };
        let mut request =
            Request { uri: wanted.uri.clone(), url: None, is_given, is_catalog: false };
        let mut refusal = None;
        if !settings.is_editors(&url) {
            let mut is_undecided = false;
            let is_listed = |url: &_| {
                let catalog = shared.catalog_now(self.cx);
                self.inputs.depend_on(&catalog);
                is_undecided = catalog.is_pending;
                catalog.lists(url)
            };
            let admitted = match is_given {
                true => Some(url.clone()),
                false => trust::admit(&url, shared.trusted_hosts(settings), is_listed),
            };
            refusal = match (&admitted, shared.is_offline(settings)) {
                (Some(_), false) => None,
                (Some(_), true) => Some(LoadError::Offline),
                (None, true) => Some(LoadError::OfflineAnd(LoadError::untrusted(&url).into())),
                (None, false) if is_undecided => return Ok(None),
                (None, false) => return Err(LoadError::untrusted(&url)),
            };
            let url = admitted.unwrap_or(url);
            (request.uri, request.url) = (Uri::new(url.as_str()), Some(url));
        }
        let room = if self.sources.contains_key(&request.uri) {
            (usize::MAX, self.room().1)
        } else {
            self.room()
        };
        let cached = || {
            let cached = shared.cached(&request, &self.cx.limits);
            if cached.is_err() && refusal == Some(LoadError::Offline) {
                refusal = Some(LoadError::OfflineAndDamaged);
            }
            cached.ok().flatten()
        };
        let (ticket, got) = shared.transfers.get(&request.uri, room, cached);
        self.refused += usize::from(matches!(got, Err(LoadError::OverBudget(_))));
        // With the budget spent, further downloads would only be thrown away.
        let refusal = refusal.or_else(|| (self.refused > MAX_REFUSED).then(|| self.room().1));
        self.inputs.tickets.push(ticket);
        self.inputs.requests.extend(refusal.is_none().then_some(request));
        match (got, refusal) {
            (Ok(Some(file)), _) => self.admit(file, source),
            (_, Some(refusal)) => Err(refusal),
            (got, None) => got,
        }
    }
}

/// The files that a relative reference may mean. Sites often serve `a.json` as `a` too.
fn beside(near: &Url, reference: &str) -> impl Iterator<Item = Uri> {
    let names = [reference.to_owned(), format!("{reference}.json")];
    let count = if reference.ends_with(".json") { 1 } else { 2 };
    let urls = names.into_iter().take(count).filter_map(|name| near.join(&name).ok());
    urls.filter_map(|url| Some(Uri::from_file_path(&address::path_of(&url).ok()?)))
}
