//! The index as threads share it: news from the editor, orders for the disk, and how long to wait.
//!
//! The server's loop only leaves notes here. Whoever next reads the index takes them in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use super::CONFIG_FILE;
use super::summary::Summary;
use super::tables::{Project, Survey, Tables};
use crate::gwdk::analysis::Analysis;
use crate::gwdk::is_gwdk;
use crate::lang::{Context, Document, Event, Host, Result};
use crate::limits::Limits;
use crate::text::Uri;

/// How long an editor's request waits for a survey that is sure to bring news, and for one that
/// only may. A later one is followed by a refresh of the diagnostics.
const PATIENCE: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(20)];
/// How often a waiting request looks whether it has been cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(20);
/// The most text of other documents that a prompt request has analysed for its sake. With more it
/// goes without them, and the diagnostics are refreshed after the next survey.
const MAX_BACKLOG_BYTES: usize = 2 << 20;
/// How many documents are remembered whose opening was refused.
const MAX_REFUSED: usize = 1024;

/// The language's way to files that are not open.
pub trait Disk: Send + Sync {
    /// Starts to serve [`Index::next_order`] in the background. It is called at most once, and
    /// calls [`Index::close`] if it stops.
    fn start(&self, index: Arc<Index>);

    /// Whether a folder, or one around it, holds a [`CONFIG_FILE`].
    fn is_in_project(&self, folder: &Path) -> bool;

    /// Shows `visit` each Go file of a package until it returns `false`. The package is the one in
    /// `folder`, or the one that `import` names in that folder's module.
    fn go_files(
        &self,
        folder: &Path,
        import: Option<&str>,
        limits: &Limits,
        visit: &mut dyn FnMut(&Uri, &str) -> bool,
    );
}

/// A request for a survey of the disk.
#[derive(Debug)]
pub struct Order {
    /// The folders of the files in use, whose projects come first.
    pub anchors: BTreeSet<PathBuf>,
    /// The workspace's folders.
    pub folders: Vec<PathBuf>,
    /// The budgets.
    pub limits: Arc<Limits>,
    ticket: u64,
}

/// How current the index must be for a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::gwdk) enum Freshness {
    /// As `Prompt`, but a file that lies in no project needs too little of others to wait long.
    Eventual,
    /// As current as a short wait makes it. With no editor to tell later, this is `Settled`.
    Prompt,
    /// Every survey that has been asked for is done.
    Settled,
    /// A survey has been made for this request.
    Verified,
}

/// The latest survey that was asked for with some urgency, and since when one has been awaited.
#[derive(Clone, Copy)]
struct Wanted {
    ticket: u64,
    since: Instant,
}

#[derive(Default)]
struct Notes {
    host: Option<Host>,
    limits: Arc<Limits>,
    folders: Vec<PathBuf>,
    /// The folder of each open document.
    open: HashMap<Uri, Option<PathBuf>>,
    /// The size of each open document that there is room to analyse, and their sum.
    admitted: (HashMap<Uri, usize>, usize),
    /// The folder of the last file that was asked about and lay outside all that had been walked.
    guest: Option<PathBuf>,
    surveyed_anchors: BTreeSet<PathBuf>,
    /// Documents' new texts, or `None` for those that were closed.
    texts: HashMap<Uri, Option<Document>>,
    staleness: HashMap<Uri, bool>,
    /// The documents that the tables have heard of, and so must hear the closing of.
    taken: HashSet<Uri>,
    /// In the order of [`PATIENCE`].
    wanted: [Option<Wanted>; 2],
    asked: u64,
    done: u64,
    is_started: bool,
    has_surveyed: bool,
    /// Whether a pause has passed since the last survey, with nobody to make the next one for.
    is_dated: bool,
    /// Whether a request was answered without a survey that it needed.
    was_late: bool,
    is_closed: bool,
}

impl Notes {
    /// Counts an open document's new size, or its closing. An analysis is many times the text.
    fn admit(&mut self, uri: &Uri, size: Option<usize>) {
        let (sizes, sum) = &mut self.admitted;
        *sum -= sizes.remove(uri).unwrap_or(0);
        let room = self.limits.max_open_gwdk_bytes.saturating_sub(*sum);
        if let Some(size) = size.filter(|&size| size <= room.min(self.limits.max_gwdk_bytes)) {
            sizes.insert(uri.clone(), size);
            *sum += size;
        }
    }

    fn close(&mut self, uri: &Uri) {
        self.open.remove(uri);
        self.admit(uri, None);
        if self.taken.contains(uri) {
            self.staleness.insert(uri.clone(), false);
            self.texts.insert(uri.clone(), None);
        } else {
            self.staleness.remove(uri);
            self.texts.remove(uri);
        }
        self.ask(false);
    }

    fn is_patient(&self, freshness: Freshness) -> bool {
        matches!(freshness, Freshness::Settled | Freshness::Verified) || self.host.is_none()
    }

    /// Leaves the other documents' new texts to the surveyor, if they are too long to wait for.
    fn puts_off(&mut self, own: &Uri, freshness: Freshness) -> bool {
        let others = self.texts.values().flatten().filter(|doc| doc.uri != *own);
        let backlog: usize = others.filter_map(|doc| self.admitted.0.get(&doc.uri)).sum();
        let puts_off =
            backlog > MAX_BACKLOG_BYTES && !self.is_patient(freshness) && !self.is_closed;
        if puts_off {
            self.was_late = true;
            self.ask(false);
        }
        puts_off
    }

    fn ask(&mut self, is_sure: bool) {
        self.asked += 1;
        let wanted = &mut self.wanted[usize::from(!is_sure)];
        let awaited = wanted.filter(|wanted| wanted.ticket > self.done);
        let since = awaited.map_or_else(Instant::now, |wanted| wanted.since);
        *wanted = Some(Wanted { ticket: self.asked, since });
    }
}

/// What is known of every `.gwdk` file in reach, open or not.
#[derive(Default)]
pub struct Index {
    notes: Mutex<Notes>,
    changed: Condvar,
    tables: RwLock<Tables>,
    pub(in crate::gwdk) disk: Option<Box<dyn Disk>>,
}

fn folder_of(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path()?.parent().map(Path::to_path_buf)
}

impl Index {
    pub(in crate::gwdk) fn on(disk: Box<dyn Disk>) -> Index {
        Index { disk: Some(disk), ..Index::default() }
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        crate::limits::lock(&self.notes)
    }

    pub(in crate::gwdk) fn analysis(&self, doc: &Document, limits: &Limits) -> Arc<Analysis> {
        Analysis::of(doc, limits, || {
            let notes = self.notes();
            notes.admitted.0.contains_key(&doc.uri) || !notes.open.contains_key(&doc.uri)
        })
    }

    pub(in crate::gwdk) fn notice(self: &Arc<Self>, event: Event<'_>) {
        let mut notes = self.notes();
        let (asked, is_ours) = (notes.asked, |uri: &Uri| is_gwdk(uri, ""));
        let is_source = |uri: &Uri| is_ours(uri) || uri.file_name() == CONFIG_FILE;
        let has_room =
            notes.taken.len() + notes.staleness.len() < MAX_REFUSED + 2 * notes.open.len();
        match event {
            Event::Started(host) => {
                (notes.limits, notes.host) = (host.limits().clone(), Some(host.clone()))
            }
            Event::Folders(folders) => {
                notes.folders = folders.iter().filter_map(Uri::to_file_path).collect();
                notes.ask(true);
            }
            Event::Opened(doc) | Event::Changed(doc) if is_gwdk(&doc.uri, &doc.language_id) => {
                if !notes.open.contains_key(&doc.uri) {
                    notes.open.insert(doc.uri.clone(), folder_of(&doc.uri));
                    notes.ask(false);
                }
                notes.admit(&doc.uri, Some(doc.text.len()));
                notes.staleness.insert(doc.uri.clone(), false);
                notes.texts.insert(doc.uri.clone(), Some(doc.clone()));
            }
            Event::Stale(uri) if notes.open.contains_key(uri) || (is_ours(uri) && has_room) => {
                notes.staleness.insert(uri.clone(), true);
            }
            Event::Closed(uri) if is_ours(uri) || notes.open.contains_key(uri) => notes.close(uri),
            Event::Saved(uri) if is_source(uri) => notes.ask(!is_ours(uri)),
            Event::FilesChanged(uris) if uris.iter().any(is_source) => notes.ask(true),
            _ => {}
        }
        if notes.asked > asked {
            self.changed.notify_all();
        }
        if !notes.open.is_empty() {
            self.start(notes);
        }
    }

    /// Starts the surveys, unless they are under way.
    fn start(self: &Arc<Self>, mut notes: MutexGuard<'_, Notes>) {
        if let Some(disk) = &self.disk
            && !std::mem::replace(&mut notes.is_started, true)
        {
            // What was asked for until now has not been waited for.
            notes.wanted = Default::default();
            notes.ask(true);
            drop(notes);
            disk.start(self.clone());
        }
    }

    /// Waits until a survey is asked for, or for `pause` while an editor has documents open, since
    /// not every editor says when files change. Returns `None` once the index is closed.
    pub fn next_order(&self, mut pause: Duration) -> Option<Order> {
        let mut notes = self.notes();
        loop {
            let is_idle = |notes: &mut Notes| notes.asked == notes.done && !notes.is_closed;
            notes = self.changed.wait_timeout_while(notes, pause, is_idle).ok()?.0;
            if notes.is_closed {
                return None;
            } else if !is_idle(&mut notes) || (notes.host.is_some() && !notes.open.is_empty()) {
                let anchors =
                    notes.open.values().chain([&notes.guest]).flatten().cloned().collect();
                let (folders, limits) = (notes.folders.clone(), notes.limits.clone());
                notes.is_dated = false;
                return Some(Order { anchors, folders, limits, ticket: notes.asked });
            }
            (notes.is_dated, pause) = (true, Duration::MAX);
        }
    }

    /// Takes in the survey that was made for an order.
    pub fn deliver(&self, order: Order, survey: Survey) {
        let matters = self.tables.write().unwrap_or_else(PoisonError::into_inner).apply(survey);
        let mut notes = self.notes();
        let was_late = std::mem::take(&mut notes.was_late);
        (notes.done, notes.surveyed_anchors) = (order.ticket, order.anchors);
        // Until the first survey, requests either wait for it or say that it was late.
        let is_first = !std::mem::replace(&mut notes.has_surveyed, true);
        drop(notes);
        self.changed.notify_all();
        self.take_notes(was_late || (matters && !is_first));
    }

    /// Ends the surveys, and any wait for one.
    pub fn close(&self) {
        self.notes().is_closed = true;
        self.changed.notify_all();
    }

    /// Brings the tables up to date with the editor, and has diagnostics redone if they may differ.
    fn take_notes(&self, mut matters: bool) {
        let notes = self.notes();
        let (has_notes, limits) = (!notes.staleness.is_empty(), notes.limits.clone());
        let changed = Vec::from_iter(notes.texts.values().flatten().cloned());
        drop(notes);
        // The long part is done before anyone is locked out.
        changed.into_iter().for_each(|doc| drop(self.analysis(&doc, &limits)));
        if has_notes {
            // The tables are locked first, so that nobody reads them while notes are in flight.
            let mut tables = self.tables.write().unwrap_or_else(PoisonError::into_inner);
            let mut notes = self.notes();
            let (texts, staleness) =
                (std::mem::take(&mut notes.texts), std::mem::take(&mut notes.staleness));
            for (uri, &is_stale) in &staleness {
                match texts.get(uri) {
                    Some(None) if !is_stale => notes.taken.remove(uri),
                    _ => notes.taken.insert(uri.clone()),
                };
            }
            let open = notes.open.len();
            drop(notes);
            for (uri, doc) in texts {
                let has_others = open > usize::from(doc.is_some());
                let summary = match doc {
                    Some(doc) => Some(self.analysis(&doc, &limits).summary.clone()),
                    None => tables.on_disk.get(&uri).cloned(),
                };
                matters |= tables.set(&uri, summary) && has_others;
            }
            for (uri, is_stale) in staleness {
                match is_stale {
                    true => tables.stale.insert(uri),
                    false => tables.stale.remove(&uri),
                };
            }
        }
        let host = self.notes().host.clone();
        host.filter(|_| matters).inspect(Host::refresh_diagnostics);
    }

    /// Waits for the surveys that a request needs. Returns whether those that matter are done.
    fn wait(
        self: &Arc<Self>,
        about: Option<&Uri>,
        freshness: Freshness,
        cx: &Context,
    ) -> Result<bool> {
        let Some(disk) = &self.disk else { return Ok(true) };
        let tables = self.tables.read().unwrap_or_else(PoisonError::into_inner);
        let unwalked = about.and_then(folder_of).filter(|folder| !tables.has_walked(folder));
        drop(tables);
        let mut notes = self.notes();
        let is_new =
            unwalked.as_ref().is_some_and(|folder| !notes.surveyed_anchors.contains(folder));
        if is_new || notes.is_dated || !notes.is_started || freshness == Freshness::Verified {
            notes.guest = unwalked.or(notes.guest.take());
            notes.limits = cx.limits.clone();
            notes.ask(true);
            self.changed.notify_all();
        }
        let is_pending = notes.wanted[0].is_some_and(|wanted| wanted.ticket > notes.done);
        self.start(notes);
        let is_alone =
            || !about.and_then(folder_of).is_some_and(|folder| disk.is_in_project(&folder));
        let is_hasty = freshness == Freshness::Eventual && is_pending && is_alone();
        let patience = if is_hasty { [PATIENCE[1]; 2] } else { PATIENCE };
        let mut notes = self.notes();
        let is_patient = notes.is_patient(freshness);
        let wanted = notes.wanted;
        for (wanted, patience) in wanted.into_iter().zip(patience) {
            while let Some(Wanted { since, .. }) =
                wanted.filter(|wanted| wanted.ticket > notes.done)
            {
                cx.cancel.check()?;
                let left = if is_patient {
                    CANCEL_CHECK
                } else {
                    patience.saturating_sub(since.elapsed())
                };
                if left.is_zero() || notes.is_closed {
                    break;
                }
                let woken = self.changed.wait_timeout(notes, left.min(CANCEL_CHECK));
                notes = woken.unwrap_or_else(PoisonError::into_inner).0;
            }
        }
        let is_settled = wanted[0].is_none_or(|wanted| wanted.ticket <= notes.done);
        notes.was_late |= !is_settled;
        Ok(is_settled)
    }

    /// Runs `read` on the files around `own`.
    pub(in crate::gwdk) fn around<T>(
        self: &Arc<Self>,
        own: &Summary,
        freshness: Freshness,
        cx: &Context,
        read: impl FnOnce(&Project<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut is_settled = self.wait(Some(&own.uri), freshness, cx)?;
        if self.disk.is_some() && self.notes().puts_off(&own.uri, freshness) {
            is_settled = false;
            self.changed.notify_all();
        } else {
            self.take_notes(false);
        }
        read(&self.tables.read().unwrap_or_else(PoisonError::into_inner).around(own, is_settled))
    }

    /// Shows `visit` every file, in the order of their names, until it returns `false`.
    pub(in crate::gwdk) fn each_file(
        self: &Arc<Self>,
        cx: &Context,
        visit: impl FnMut(&Summary) -> bool,
    ) -> Result<()> {
        self.wait(None, Freshness::Settled, cx)?;
        self.take_notes(false);
        let tables = self.tables.read().unwrap_or_else(PoisonError::into_inner);
        tables.all().take_while(|_| cx.cancel.check().is_ok()).all(visit);
        Ok(cx.cancel.check()?)
    }
}
