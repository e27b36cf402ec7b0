//! The summaries of all known files, with an inverted index that lists them by [`Topic`].
//!
//! A look-up must not cost more in a larger project. So each list is sorted by the files' units,
//! which lets a look-up skip other modules at once, and whatever needs many files is computed once
//! and cached.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::Config;
use super::name_list::NameList;
use super::summary::{NameKey, Summary, Topic, hash};
use crate::gwdk::analysis;
use crate::gwdk::names::NameKind;
use crate::gwdk::route::Route;
use crate::gwdk::route_table::{Conflict, Exhausted, RouteBudget, RouteTable};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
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

/// A change to one file that is not yet in the lists of topics and routes.
struct PendingChange {
    uri: Uri,
    membership: Membership,
    old: Option<Arc<Summary>>,
    new: Option<Arc<Summary>>,
}

/// Results that are computed from many files. They hold until some file's interface changes.
///
/// Which files count depends on whether the asking file is a certain member of its project, so
/// results are kept for both cases.
#[derive(Default)]
pub struct ProjectCache {
    /// The group of each file, for finding cycles.
    pub groups: [HashMap<Uri, usize>; 2],
    /// By project, certainty and topic, the names that suggestions are taken from.
    names: HashMap<(u64, bool, u64), Arc<NameList>>,
}

#[derive(Default)]
pub struct Tables {
    pub on_disk: HashMap<Uri, Arc<Summary>>,
    /// Each file as the editor has it, or else as the disk has.
    files: HashMap<Uri, IndexedFile>,
    /// Files by project, topic and units. `None` is only used to start a range.
    topics: BTreeSet<(u64, u64, u64, Option<Uri>)>,
    /// Routes by project and units.
    routes: BTreeMap<(u64, u64), Mutex<RouteTable<Uri>>>,
    pending: VecDeque<PendingChange>,
    cache: Mutex<ProjectCache>,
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

    /// The files of a topic whose units are `wanted`.
    fn listed(
        &self,
        project: u64,
        topic: u64,
        wanted: impl Fn(u64) -> bool,
    ) -> impl Iterator<Item = &Uri> {
        let mut rest = self.topics.range((project, topic, 0, None)..);
        std::iter::from_fn(move || {
            loop {
                step();
                let (.., units, uri) = rest.next().filter(|it| (it.0, it.1) == (project, topic))?;
                if wanted(*units) {
                    return uri.as_ref();
                }
                rest = self.topics.range((project, topic, units.checked_add(1)?, None)..);
            }
        })
    }

    /// For each set of units, the files of a topic that sort just before and just after `uri`. The
    /// file that shares the most folders with it is among them.
    fn neighbours(&self, project: u64, topic: u64, uri: &Uri) -> impl Iterator<Item = &Uri> {
        let units_from = move |least: u64| {
            let first = self.topics.range((project, topic, least, None)..).next();
            first.filter(|it| (it.0, it.1) == (project, topic)).map(|it| it.2)
        };
        let all_units =
            std::iter::successors(units_from(0), move |it| units_from(it.checked_add(1)?));
        all_units.flat_map(move |units| {
            step();
            let own = (project, topic, units, Some(uri.clone()));
            // Two on each side, because one of them may be an outdated version of the own file.
            let around =
                self.topics.range(..&own).rev().take(2).chain(self.topics.range(&own..).take(2));
            around
                .filter(move |it| (it.0, it.1, it.2) == (project, topic, units))
                .flat_map(|it| &it.3)
        })
    }

    /// Whether another file has a component's implementation.
    fn has_duplicate(&self, IndexedFile { summary, membership }: &IndexedFile) -> bool {
        summary.implementation.is_some_and(|own| {
            self.listed(membership.project, hash(Topic::Implementation(own)), |_| true)
                .any(|uri| *uri != summary.uri)
        })
    }

    /// Replaces a file's summary. Returns whether that may change other files' diagnostics.
    ///
    /// Call [`Tables::update_lists`] before the tables are read again.
    pub fn set(&mut self, uri: &Uri, summary: Option<Arc<Summary>>) -> bool {
        let old = self.files.remove(uri);
        let membership = old.as_ref().map_or_else(|| self.locate(uri).0, |old| old.membership);
        let new = summary.map(|summary| IndexedFile { summary, membership });
        let [before, after] = [&old, &new].map(|entry| entry.as_ref().map(|entry| &*entry.summary));
        let differs =
            |part: fn(&Summary) -> Option<u64>| before.and_then(part) != after.and_then(part);
        let is_different = differs(|summary| Some(summary.interface));
        if is_different {
            self.cache = Mutex::default();
        }
        // Without a certain project, a file is checked only against the names that others offer.
        let affects_others =
            membership.units != 0 || before.into_iter().chain(after).any(Summary::offers_names);
        let matters = (is_different && affects_others)
            || (differs(|summary| summary.implementation)
                && old.iter().chain(&new).any(|entry| self.has_duplicate(entry)));
        self.pending.push_back(PendingChange {
            uri: uri.clone(),
            membership,
            old: old.map(|old| old.summary),
            new: new.as_ref().map(|new| new.summary.clone()),
        });
        self.files.extend(new.map(|entry| (uri.clone(), entry)));
        matters
    }

    /// Whether the lists of topics and routes include every change.
    pub fn is_up_to_date(&self) -> bool {
        self.pending.is_empty()
    }

    /// Applies the pending changes to the lists of topics and routes.
    ///
    /// That takes long for a file with very many names, so it can be cancelled. The next call then
    /// repeats the unfinished change, which is harmless because the lists are sets.
    pub fn update_lists(&mut self) {
        while let Some(PendingChange { uri, membership, old, new }) = self.pending.front() {
            let Membership { project, units } = *membership;
            let [had, has] = [old, new].map(|it| it.as_deref().map_or(&[][..], Summary::topics));
            let lacks = |list: &[u64], topic| {
                step();
                list.binary_search(topic).is_err()
            };
            if had != has {
                for topic in had.iter().filter(|topic| lacks(has, topic)) {
                    self.topics.remove(&(project, *topic, units, Some(uri.clone())));
                }
                for topic in has.iter().filter(|topic| lacks(had, topic)) {
                    self.topics.insert((project, *topic, units, Some(uri.clone())));
                }
            }
            let [had, has] = [old, new].map(|it| it.as_ref().map_or(&[][..], |it| &it.routes));
            let is_same = |(a, b): (&Route, &Route)| a.key == b.key && a.is_page == b.is_page;
            if units != 0 && !(had.len() == has.len() && had.iter().zip(has).all(is_same)) {
                let mut routes = self.routes.entry((project, units)).or_default().lock();
                had.iter().for_each(|route| routes.remove(route, uri));
                has.iter().for_each(|route| routes.insert(route, uri));
            }
            self.pending.pop_front();
        }
        self.pending.shrink_to(1);
    }

    /// Applies a scan. Returns whether that may change any file's diagnostics.
    pub fn apply(&mut self, scan: Scan) -> bool {
        let mut matters = self.roots != scan.roots || self.is_cut != scan.is_cut;
        (self.roots, self.walked, self.is_cut) = (scan.roots, scan.walked, scan.is_cut);
        if matters {
            (self.topics, self.routes, self.pending) = Default::default();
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
        let is_indexed =
            self.files.get(&own.uri).is_some_and(|it| it.summary.interface == own.interface);
        let own_cache = (!is_indexed).then(Mutex::default);
        let mut project =
            Project { tables: self, own, membership, own_cache, is_settled, is_complete: false };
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
    /// Replaces the shared cache if `own` differs from the indexed version of its file.
    own_cache: Option<Mutex<ProjectCache>>,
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

    pub fn cache(&self) -> &Mutex<ProjectCache> {
        self.own_cache.as_ref().unwrap_or(&self.tables.cache)
    }

    /// The files of a topic whose units are `wanted`, starting with `own`.
    fn entries<F: Fn(u64) -> bool>(
        &self,
        topic: Topic<'_>,
        wanted: F,
    ) -> impl Iterator<Item = &'t Summary> + use<'t, F> {
        let Project { own, tables, membership, .. } = *self;
        let topic = hash(topic);
        let has_own = wanted(membership.units) && own.topics().binary_search(&topic).is_ok();
        let others =
            tables.listed(membership.project, topic, wanted).filter(|uri| **uri != own.uri);
        let others = others.filter_map(|uri| Some(&*tables.files.get(uri)?.summary));
        has_own.then_some(own).into_iter().chain(others)
    }

    pub fn files(&self, topic: Topic<'_>) -> impl Iterator<Item = &'t Summary> + use<'t> {
        self.entries(topic, |_| true)
    }

    /// The files of a topic that may be built with the own one.
    pub fn members(&self, topic: Topic<'_>) -> impl Iterator<Item = &'t Summary> + use<'t> {
        let is_certain = self.is_certain();
        self.entries(topic, move |units| units != 0 || !is_certain)
    }

    /// The other files of a topic that are certainly built with the own one.
    pub fn peers(&self, topic: Topic<'_>) -> impl Iterator<Item = &'t Summary> + use<'t> {
        let Project { own, membership, .. } = *self;
        self.entries(topic, move |units| units & membership.units != 0)
            .filter(|file| file.uri != own.uri)
    }

    /// One of the [`Project::peers`] that has a route which conflicts with `route`. A file with the
    /// same route is preferred to one whose route only overlaps.
    pub fn route_conflict(
        &self,
        route: &Route,
        budget: &mut RouteBudget,
    ) -> Result<Option<(Conflict, &'t Summary)>, Exhausted> {
        let Membership { project, units } = self.membership;
        let mut found = None;
        for (id, table) in self.tables.routes.range((project, 0)..=(project, u64::MAX)) {
            step();
            if id.1 & units != 0 {
                match table.lock().conflict(route, budget, |uri| *uri != self.own.uri)? {
                    same @ Some((Conflict::Same, _)) => {
                        found = same;
                        break;
                    }
                    overlap => found = found.or(overlap),
                }
            }
        }
        Ok(found
            .and_then(|(conflict, uri)| Some((conflict, &*self.tables.files.get(&uri)?.summary))))
    }

    /// The file that declares what `user` means by a shared key: of several, the nearest on disk.
    pub fn declaring_file(&self, key: NameKey<'_>, user: &Summary) -> Option<&'t Summary> {
        let key = key.listed();
        let topic = Topic::Declares(key);
        let declares = |file: &&Summary| file.declaration(key).is_some();
        let mut all = self.members(topic).filter(declares);
        let first = all.next()?;
        if all.next().is_none() {
            return Some(first);
        }
        let neighbours = self.tables.neighbours(self.membership.project, hash(topic), &user.uri);
        let others = neighbours
            .filter(|uri| **uri != self.own.uri)
            .flat_map(|uri| self.tables.files.get(uri));
        let members = others.filter(|file| file.membership.units != 0 || !self.is_certain());
        let distance = |file: &&'t Summary| {
            let folders = Path::new(file.folder()).iter().zip(Path::new(user.folder()));
            let shared = folders.take_while(|(a, b)| a == b).count();
            (file.uri != user.uri, std::cmp::Reverse(shared), &file.uri)
        };
        members.map(|file| &*file.summary).chain([self.own]).filter(declares).min_by_key(distance)
    }

    /// The names of the packages of the [`Project::members`].
    pub fn package_names(&self) -> Arc<NameList> {
        self.name_list(Topic::All, || NameList::new(self.members(Topic::All).map(Summary::package)))
    }

    /// The names that [`Project::offered`] lists.
    pub fn declared_names(&self, kind: NameKind, package: &str) -> Arc<NameList> {
        let names = || NameList::new(self.offered(kind, package).map(|(name, ..)| name));
        self.name_list(Topic::InPackage(kind, package), names)
    }

    fn name_list(&self, topic: Topic<'_>, build: impl FnOnce() -> NameList) -> Arc<NameList> {
        let id = (self.membership.project, self.is_certain(), hash(topic));
        self.cache().lock().names.entry(id).or_insert_with(|| Arc::new(build())).clone()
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
