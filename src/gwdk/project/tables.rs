//! The summaries of all known files, with an inverted index that lists them by [`Topic`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Config;
use super::summary::{NameKey, Summary, Topic, hash};
use crate::gwdk::analysis;
use crate::gwdk::names::NameKind;
use crate::gwdk::route::RouteTable;
use crate::gwdk::span::Span32;
use crate::limits::Limits;
use crate::text::Uri;

/// A project's folder.
#[derive(Clone, Debug)]
pub struct ProjectRoot {
    /// Its configuration. A new value means that the file has changed.
    pub config: Arc<Config>,
    /// Whether every `.gwdk` file under it was read.
    pub is_complete: bool,
}

impl PartialEq for ProjectRoot {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.config, &other.config) && self.is_complete == other.is_complete
    }
}

/// What a scan of the disk found, and how that differs from the previous scan.
#[derive(Default)]
pub struct Scan {
    /// Every project.
    pub roots: BTreeMap<PathBuf, ProjectRoot>,
    /// The folders that were walked, with all under them.
    pub walked: BTreeSet<PathBuf>,
    /// Whether files that lie in no project were left out.
    pub is_cut: bool,
    /// The files that are gone.
    pub removed: Vec<Uri>,
    changed: Vec<Arc<Summary>>,
}

impl Scan {
    /// Adds a file that is new or has changed. `is_exact` says that no byte of it was replaced.
    pub fn add(&mut self, uri: &Uri, source: &str, is_exact: bool, limits: &Limits) {
        let fits = source.len() <= Span32::MAX;
        let source = Arc::from(if fits { source } else { "" });
        let mut summary = analysis::summary(uri, &source, !fits, limits);
        summary.is_exact = is_exact;
        self.changed.push(Arc::new(summary));
    }
}

/// The project that a file belongs to, and a bit for each of its units that includes the file.
#[derive(Clone, Copy, Default)]
struct Membership {
    /// A hash of its project's folder. Files in no project share 0.
    project: u64,
    units: u64,
}

struct IndexedFile {
    summary: Arc<Summary>,
    membership: Membership,
}

#[derive(Default)]
pub struct Tables {
    pub on_disk: HashMap<Uri, Arc<Summary>>,
    /// Each file as the editor has it, or else as the disk has.
    files: HashMap<Uri, IndexedFile>,
    /// Files by project and topic. `None` is only for the start of a range.
    topics: BTreeSet<(u64, u64, Option<Uri>)>,
    routes: HashMap<u64, RouteTable<Uri>>,
    pub stale: HashSet<Uri>,
    roots: BTreeMap<PathBuf, ProjectRoot>,
    walked: BTreeSet<PathBuf>,
    is_cut: bool,
}

impl Tables {
    pub fn all(&self) -> impl Iterator<Item = &Summary> {
        let uris = self.files.keys().collect::<BTreeSet<_>>().into_iter();
        uris.map(|uri| &*self.files[uri].summary)
    }

    pub fn has_walked(&self, folder: &Path) -> bool {
        folder.ancestors().any(|outer| self.walked.contains(outer))
    }

    /// A file's membership, and whether all the files of its project were read.
    fn locate(&self, uri: &Uri) -> (Membership, bool) {
        let path = uri.to_file_path().unwrap_or_default();
        let found = path.ancestors().skip(1).find_map(|folder| self.roots.get_key_value(folder));
        found.map_or((Membership::default(), !self.is_cut), |(folder, root)| {
            let units = path.strip_prefix(folder).map_or(0, |inner| root.config.units_of(inner));
            (Membership { project: hash(folder), units }, root.is_complete)
        })
    }

    fn listed(&self, project: u64, topic: u64) -> impl Iterator<Item = &Uri> {
        let from = self.topics.range((project, topic, None)..);
        from.take_while(move |item| (item.0, item.1) == (project, topic))
            .filter_map(|item| item.2.as_ref())
    }

    /// Whether another file has a component's implementation.
    fn has_duplicate(&self, IndexedFile { summary, membership }: &IndexedFile) -> bool {
        summary.implementation.is_some_and(|own| {
            self.listed(membership.project, hash(Topic::Implementation(own)))
                .any(|uri| *uri != summary.uri)
        })
    }

    /// Replaces a file's summary. Returns whether that may change other files' diagnostics.
    pub fn set(&mut self, uri: &Uri, summary: Option<Arc<Summary>>) -> bool {
        let old = self.files.remove(uri);
        let membership = old.as_ref().map_or_else(|| self.locate(uri).0, |old| old.membership);
        let new = summary.map(|summary| IndexedFile { summary, membership });
        let [before, after] = [&old, &new].map(|entry| entry.as_ref().map(|entry| &*entry.summary));
        let [had, has] = [before, after].map(|summary| summary.map_or(&[][..], Summary::topics));
        for topic in had.iter().filter(|topic| has.binary_search(topic).is_err()) {
            self.topics.remove(&(membership.project, *topic, Some(uri.clone())));
        }
        for topic in has.iter().filter(|topic| had.binary_search(topic).is_err()) {
            self.topics.insert((membership.project, *topic, Some(uri.clone())));
        }
        let differs =
            |part: fn(&Summary) -> Option<u64>| before.and_then(part) != after.and_then(part);
        let is_different = differs(|summary| Some(summary.interface));
        if is_different && membership.units != 0 {
            let routes = self.routes.entry(membership.project).or_default();
            before.iter().flat_map(|old| &old.routes).for_each(|route| routes.remove(route, uri));
            let added = after.iter().flat_map(|new| &new.routes);
            added.for_each(|route| routes.insert(route, uri.clone()));
        }
        // Without a certain project, a file is checked only against the names that others offer.
        let affects_others =
            membership.units != 0 || before.into_iter().chain(after).any(Summary::offers_names);
        let matters = (is_different && affects_others)
            || (differs(|summary| summary.implementation)
                && old.iter().chain(&new).any(|entry| self.has_duplicate(entry)));
        self.files.extend(new.map(|entry| (uri.clone(), entry)));
        matters
    }

    /// Applies a scan. Returns whether that may change any file's diagnostics.
    pub fn apply(&mut self, scan: Scan) -> bool {
        let mut matters = self.roots != scan.roots || self.is_cut != scan.is_cut;
        (self.roots, self.walked, self.is_cut) = (scan.roots, scan.walked, scan.is_cut);
        if matters {
            (self.topics, self.routes) = Default::default();
            for (uri, entry) in std::mem::take(&mut self.files) {
                self.set(&uri, Some(entry.summary));
            }
        }
        let changed = scan.changed.into_iter().map(|summary| (summary.uri.clone(), Some(summary)));
        for (uri, summary) in scan.removed.into_iter().map(|uri| (uri, None)).chain(changed) {
            if self.files.get(&uri).is_none_or(|entry| entry.summary.text.is_none()) {
                matters |= self.set(&uri, summary.clone());
            }
            match summary {
                Some(summary) => self.on_disk.insert(uri, summary),
                None => self.on_disk.remove(&uri),
            };
        }
        matters
    }

    /// The project of `own`, in which `own` replaces the indexed version of that file.
    pub fn around<'t>(&'t self, own: &'t Summary, is_settled: bool) -> Project<'t> {
        let (membership, is_read) = self.locate(&own.uri);
        let mut project = Project { tables: self, own, membership, is_settled, is_complete: false };
        let is_missing = |uri: &Uri| {
            !self.files.contains_key(uri) && self.locate(uri).0.project == membership.project
        };
        project.is_complete = is_settled
            && is_read
            && project.files(Topic::Partial).next().is_none()
            && !self.stale.iter().any(is_missing);
        project
    }
}

/// The files that one file can refer to: those of its project, or all that lie in none.
pub struct Project<'t> {
    tables: &'t Tables,
    pub own: &'t Summary,
    membership: Membership,
    /// Whether the disk has been scanned for them.
    pub is_settled: bool,
    /// Whether the index holds all of them, whole.
    pub is_complete: bool,
}

impl<'t> Project<'t> {
    /// Whether the configuration makes it certain which files the own one is built with.
    pub fn is_certain(&self) -> bool {
        self.membership.units != 0
    }

    pub fn is_stale(&self, file: &Summary) -> bool {
        self.tables.stale.contains(&file.uri)
    }

    /// The files of a topic with their units, starting with `own`.
    fn entries(&self, topic: Topic<'_>) -> impl Iterator<Item = (&'t Summary, u64)> + use<'t> {
        let (topic, own, tables) = (hash(topic), self.own, self.tables);
        let others =
            tables.listed(self.membership.project, topic).filter(move |uri| **uri != own.uri);
        let others = others.filter_map(|uri| tables.files.get(uri));
        let own = own.topics().binary_search(&topic).ok().map(|_| (own, self.membership.units));
        own.into_iter().chain(others.map(|entry| (&*entry.summary, entry.membership.units)))
    }

    pub fn files(&self, topic: Topic<'_>) -> impl Iterator<Item = &'t Summary> + use<'t> {
        self.entries(topic).map(|(file, _)| file)
    }

    /// The files of a topic that may be built with the own one.
    pub fn members(&self, topic: Topic<'_>) -> impl Iterator<Item = &'t Summary> + use<'t> {
        let is_certain = self.is_certain();
        self.entries(topic)
            .filter(move |(_, units)| *units != 0 || !is_certain)
            .map(|(file, _)| file)
    }

    /// The other files of a topic that are certainly built with the own one.
    pub fn peers(&self, topic: Topic<'_>) -> impl Iterator<Item = &'t Summary> + use<'t> {
        let (own, own_units) = (self.own, self.membership.units);
        let peers = self
            .entries(topic)
            .filter(move |(file, units)| units & own_units != 0 && file.uri != own.uri);
        peers.map(|(file, _)| file)
    }

    /// The file with this URI, if it is one of the [`Project::peers`].
    pub fn peer(&self, uri: &Uri) -> Option<&'t Summary> {
        let entry = self.tables.files.get(uri).filter(|_| *uri != self.own.uri)?;
        (entry.membership.units & self.membership.units != 0).then_some(&*entry.summary)
    }

    pub fn routes(&self) -> Option<&'t RouteTable<Uri>> {
        self.tables.routes.get(&self.membership.project)
    }

    /// The file that declares what `user` means by a shared key: of several, the nearest on disk.
    pub fn declaring_file(&self, key: NameKey<'_>, user: &Summary) -> Option<&'t Summary> {
        const MAX_DECLARATIONS: usize = 256;
        let (key, folder) = (key.listed(), Path::new(user.folder()));
        let nearness = |file: &Summary| {
            let shared = Path::new(file.folder()).iter().zip(folder).take_while(|(a, b)| a == b);
            (file.uri == user.uri, shared.count())
        };
        let declaring_files =
            self.members(Topic::Declares(key)).filter(|file| file.declaration(key).is_some());
        // So many duplicates are reported anyway, and then it does not matter which one is chosen.
        declaring_files.take(MAX_DECLARATIONS).min_by_key(|file| std::cmp::Reverse(nearness(file)))
    }

    /// The names of one kind that a package declares, each with its file and span.
    pub fn offered(
        &self,
        kind: NameKind,
        package: &str,
    ) -> impl Iterator<Item = (&'t str, &'t Summary, Span32)> + use<'t> {
        self.members(Topic::InPackage(kind, package)).flat_map(move |file| {
            // A component or a layout is declared once, so the rest of its file need not be read.
            let is_own = file.own_key().kind == kind;
            let mentions = file.declarations(kind).take(if is_own { 1 } else { usize::MAX });
            mentions.map(move |mention| (file.name_of(mention), file, mention.at))
        })
    }
}
