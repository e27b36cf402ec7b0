//! The project index as threads share it.
//!
//! The server's loop must not block, so it only records the editor's events in [`IndexState`]. The
//! next request applies them to the [`Tables`]. Files that are not open come from a background
//! thread, which scans the disk when asked. Each request for a scan has a ticket number, and a scan
//! completes all the tickets that were issued before it began.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard};

use super::CONFIG_FILE;
use super::summary::Summary;
use super::tables::{Project, Scan, Tables};
use crate::gwdk::analysis::Analysis;

use crate::gwdk::steps;
use crate::lang::{Context, Document, Event, Host, Result};
use crate::limits::Limits;
use crate::text::Uri;

/// How long an editor's request waits for a scan that is sure to find changes, and for one that
/// only might. If the scan takes longer, the diagnostics are refreshed when it ends.
const SCAN_TIMEOUTS: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(20)];
/// How often a waiting request looks whether it has been cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(20);
/// The most text of other documents that is analysed for a request that must be prompt. If more is
/// pending, the request goes without it, and the diagnostics are refreshed after the next scan.
const MAX_BACKLOG_BYTES: usize = 2 << 20;
/// How many documents are remembered whose opening was refused.
const MAX_REFUSED: usize = 1024;

/// The language's access to files that are not open.
pub trait Disk: Send + Sync {
    /// Starts to serve [`ProjectIndex::next_scan_request`] in the background. It is called at most once, and
    /// calls [`ProjectIndex::close`] if it stops.
    fn start(&self, index: Arc<ProjectIndex>);

    /// Whether a folder, or one around it, holds a [`CONFIG_FILE`].
    fn is_in_project(&self, folder: &Path) -> bool;

    /// Calls `visit` for each Go file of a package until it returns `false`. The package is the one
    /// in `folder`, or the one that `import` names in that folder's module.
    fn go_files(
        &self,
        folder: &Path,
        import: Option<&str>,
        limits: &Limits,
        visit: &mut dyn FnMut(&Uri, &str) -> bool,
    );
}

/// A request for a scan of the disk.
#[derive(Debug)]
pub struct ScanRequest {
    /// The folders of the files in use, whose projects come first.
    pub folders_in_use: BTreeSet<PathBuf>,
    /// The workspace's folders.
    pub folders: Vec<PathBuf>,
    /// The budgets.
    pub limits: Arc<Limits>,
    ticket: u64,
}

/// How current the index must be for a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::gwdk) enum Freshness {
    /// Like `Prompt`, but a file outside any project waits only briefly, because it depends little
    /// on other files.
    Eventual,
    /// As current as a short wait allows. With no editor to refresh later, this is the same as
    /// `Settled`.
    Prompt,
    /// Every scan that has been asked for is done.
    Settled,
    /// A scan has been made for this request.
    Verified,
}

/// The latest scan that was requested with a given urgency, and when the wait for it began.
#[derive(Clone, Copy)]
struct PendingScan {
    ticket: u64,
    since: Instant,
}

#[derive(Default)]
struct IndexState {
    host: Option<Host>,
    limits: Arc<Limits>,
    folders: Vec<PathBuf>,
    /// The folder of each open document.
    open: HashMap<Uri, Option<PathBuf>>,
    /// The size of each open document that there is room to analyse, and their sum.
    admitted: (HashMap<Uri, usize>, usize),
    /// The folder of the last file that was asked about and lay outside all scanned folders.
    outside_folder: Option<PathBuf>,
    scanned_folders: BTreeSet<PathBuf>,
    /// Documents' new texts, or `None` for those that were closed.
    texts: HashMap<Uri, Option<Document>>,
    staleness: HashMap<Uri, bool>,
    /// The documents whose editor state is in the tables, which must therefore be told when they
    /// close.
    applied: HashSet<Uri>,
    /// In the order of [`SCAN_TIMEOUTS`].
    pending: [Option<PendingScan>; 2],
    requested: u64,
    done: u64,
    is_started: bool,
    has_scanned: bool,
    /// Whether a periodic scan was skipped because no editor had a document open.
    is_outdated: bool,
    /// Whether a request was answered without a scan that it needed.
    was_late: bool,
    is_closed: bool,
}

impl IndexState {
    /// Counts an open document's new size against the limit for all open files. `None` means that
    /// it closed.
    fn count_open(&mut self, uri: &Uri, size: Option<usize>) {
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
        self.count_open(uri, None);
        if self.applied.contains(uri) {
            self.staleness.insert(uri.clone(), false);
            self.texts.insert(uri.clone(), None);
        } else {
            self.staleness.remove(uri);
            self.texts.remove(uri);
        }
        self.request_scan(false);
    }

    fn waits_for_scans(&self, freshness: Freshness) -> bool {
        matches!(freshness, Freshness::Settled | Freshness::Verified) || self.host.is_none()
    }

    /// Whether to leave the other documents' new texts to the scanning thread, because they are too
    /// long to wait for.
    fn should_defer(&mut self, own: &Uri, freshness: Freshness) -> bool {
        let others = self.texts.values().flatten().filter(|doc| doc.uri != *own);
        let backlog: usize = others.filter_map(|doc| self.admitted.0.get(&doc.uri)).sum();
        let should_defer =
            backlog > MAX_BACKLOG_BYTES && !self.waits_for_scans(freshness) && !self.is_closed;
        if should_defer {
            self.was_late = true;
            self.request_scan(false);
        }
        should_defer
    }

    fn request_scan(&mut self, is_sure: bool) {
        self.requested += 1;
        let pending = &mut self.pending[usize::from(!is_sure)];
        let awaited = pending.filter(|pending| pending.ticket > self.done);
        let since = awaited.map_or_else(Instant::now, |pending| pending.since);
        *pending = Some(PendingScan { ticket: self.requested, since });
    }
}

/// What is known of every `.gwdk` file in reach, open or not.
#[derive(Default)]
pub struct ProjectIndex {
    state: Mutex<IndexState>,
    changed: Condvar,
    tables: RwLock<Tables>,
    /// The documents that some thread is analysing.
    analysing: Mutex<HashSet<Uri>>,
    pub(in crate::gwdk) disk: Option<Box<dyn Disk>>,
}

/// A thread's turn to analyse a document, until it is dropped.
struct AnalysisTurn<'a>(&'a ProjectIndex, &'a Uri);

impl Drop for AnalysisTurn<'_> {
    fn drop(&mut self) {
        self.0.analysing.lock().remove(self.1);
    }
}

fn folder_of(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path()?.parent().map(Path::to_path_buf)
}

impl ProjectIndex {
    pub(in crate::gwdk) fn on(disk: Box<dyn Disk>) -> ProjectIndex {
        ProjectIndex { disk: Some(disk), ..ProjectIndex::default() }
    }

    fn state(&self) -> MutexGuard<'_, IndexState> {
        self.state.lock()
    }

    pub(in crate::gwdk) fn analysis(&self, doc: &Document, limits: &Limits) -> Arc<Analysis> {
        // The document's cache also lets only one thread build, but that wait cannot be cancelled.
        steps::wait_for(|| self.analysing.lock().insert(doc.uri.clone()).then_some(()));
        let _turn = AnalysisTurn(self, &doc.uri);
        Analysis::of(doc, limits, || {
            let state = self.state();
            state.admitted.0.contains_key(&doc.uri) || !state.open.contains_key(&doc.uri)
        })
    }

    /// Records an event from the editor. `is_gwdk` says whether a URI and a language id are ours.
    pub(in crate::gwdk) fn notice(
        self: &Arc<Self>,
        event: Event<'_>,
        is_gwdk: fn(&Uri, &str) -> bool,
    ) {
        let mut state = self.state();
        let requested = state.requested;
        let is_ours = |uri: &Uri| is_gwdk(uri, "");
        let is_source = |uri: &Uri| is_ours(uri) || uri.file_name() == CONFIG_FILE;
        let has_room =
            state.applied.len() + state.staleness.len() < MAX_REFUSED + 2 * state.open.len();
        match event {
            Event::Started(host) => {
                (state.limits, state.host) = (host.limits().clone(), Some(host.clone()))
            }
            Event::Folders(folders) => {
                state.folders = folders.iter().filter_map(Uri::to_file_path).collect();
                state.request_scan(true);
            }
            Event::Opened(doc) | Event::Changed(doc) if is_gwdk(&doc.uri, &doc.language_id) => {
                if !state.open.contains_key(&doc.uri) {
                    state.open.insert(doc.uri.clone(), folder_of(&doc.uri));
                    state.request_scan(false);
                }
                state.count_open(&doc.uri, Some(doc.text.len()));
                state.staleness.insert(doc.uri.clone(), false);
                state.texts.insert(doc.uri.clone(), Some(doc.clone()));
            }
            Event::Stale(uri) if state.open.contains_key(uri) || (is_ours(uri) && has_room) => {
                state.staleness.insert(uri.clone(), true);
            }
            Event::Closed(uri) if is_ours(uri) || state.open.contains_key(uri) => state.close(uri),
            Event::Saved(uri) if is_source(uri) => state.request_scan(!is_ours(uri)),
            Event::FilesChanged(uris) if uris.iter().any(is_source) => state.request_scan(true),
            _ => {}
        }
        if state.requested > requested {
            self.changed.notify_all();
        }
        if !state.open.is_empty() {
            self.start(state);
        }
    }

    /// Starts the scans, unless they are under way.
    fn start(self: &Arc<Self>, mut state: MutexGuard<'_, IndexState>) {
        if let Some(disk) = &self.disk
            && !std::mem::replace(&mut state.is_started, true)
        {
            // Nothing has waited for the earlier requests yet, so their timeouts start now.
            state.pending = Default::default();
            state.request_scan(true);
            drop(state);
            disk.start(self.clone());
        }
    }

    /// Waits until a scan is asked for, or for `pause` while an editor has documents open, since
    /// not every editor says when files change. Returns `None` once the index is closed.
    pub fn next_scan_request(&self, mut pause: Duration) -> Option<ScanRequest> {
        let mut state = self.state();
        loop {
            let is_idle =
                |state: &mut IndexState| state.requested == state.done && !state.is_closed;
            self.changed.wait_while_for(&mut state, is_idle, pause);
            if state.is_closed {
                return None;
            } else if !is_idle(&mut state) || (state.host.is_some() && !state.open.is_empty()) {
                let folders_in_use =
                    state.open.values().chain([&state.outside_folder]).flatten().cloned().collect();
                let folders = state.folders.clone();
                let limits = state.limits.clone();
                state.is_outdated = false;
                return Some(ScanRequest {
                    folders_in_use,
                    folders,
                    limits,
                    ticket: state.requested,
                });
            }
            (state.is_outdated, pause) = (true, Duration::MAX);
        }
    }

    /// Applies the result of a scan.
    pub fn deliver(&self, request: ScanRequest, scan: Scan) {
        let matters = self.tables.write().apply(scan);
        // Update the lists here, so that no request has to.
        drop(self.tables());
        let mut state = self.state();
        let was_late = std::mem::take(&mut state.was_late);
        (state.done, state.scanned_folders) = (request.ticket, request.folders_in_use);
        // Until the first scan, requests either wait for it or say that it was late.
        let is_first = !std::mem::replace(&mut state.has_scanned, true);
        drop(state);
        self.changed.notify_all();
        self.apply_events(was_late || (matters && !is_first));
    }

    /// Ends the scans, and any wait for one.
    pub fn close(&self) {
        self.state().is_closed = true;
        self.changed.notify_all();
    }

    /// Brings the tables up to date with the editor, and has diagnostics redone if they may differ.
    fn apply_events(&self, mut matters: bool) {
        let state = self.state();
        let has_events = !state.staleness.is_empty();
        let limits = state.limits.clone();
        let changed = Vec::from_iter(state.texts.values().flatten().cloned());
        drop(state);
        // Do the analysis, which is slow, before taking the write lock.
        changed.into_iter().for_each(|doc| drop(self.analysis(&doc, &limits)));
        if has_events {
            // Finish the earlier changes first, so that cancelled requests cannot pile them up.
            drop(self.tables());
            // Events that have been taken would be lost if this were cancelled.
            matters |= steps::under(None, || self.take_events(&limits));
        }
        let host = self.state().host.clone();
        host.filter(|_| matters).inspect(Host::refresh_diagnostics);
    }

    /// Moves the recorded events into the tables. Returns whether other files' diagnostics may change.
    fn take_events(&self, limits: &Limits) -> bool {
        // Lock the tables first, so that nobody reads them after the events are taken but before
        // they are applied.
        let mut tables = self.tables.write();
        let mut state = self.state();
        let texts = std::mem::take(&mut state.texts);
        let staleness = std::mem::take(&mut state.staleness);
        for (uri, &is_stale) in &staleness {
            match texts.get(uri) {
                Some(None) if !is_stale => state.applied.remove(uri),
                _ => state.applied.insert(uri.clone()),
            };
        }
        let open = state.open.len();
        drop(state);
        let mut matters = false;
        for (uri, doc) in texts {
            let has_others = open > usize::from(doc.is_some());
            let summary = match doc {
                Some(doc) => Some(self.analysis(&doc, limits).summary.clone()),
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
        matters
    }

    /// Locks the tables for reading, after applying any pending changes to their lists.
    fn tables(&self) -> RwLockReadGuard<'_, Tables> {
        loop {
            let tables = steps::wait_for(|| self.tables.try_read());
            if tables.is_up_to_date() {
                return tables;
            }
            drop(tables);
            steps::wait_for(|| self.tables.try_write()).update_lists();
        }
    }

    /// Waits for the scans that a request needs. Returns whether those that matter are done.
    fn wait(
        self: &Arc<Self>,
        about: Option<&Uri>,
        freshness: Freshness,
        cx: &Context,
    ) -> Result<bool> {
        let Some(disk) = &self.disk else { return Ok(true) };
        let tables = steps::wait_for(|| self.tables.try_read());
        let unwalked = about.and_then(folder_of).filter(|folder| !tables.has_walked(folder));
        drop(tables);
        let mut state = self.state();
        let is_new =
            unwalked.as_ref().is_some_and(|folder| !state.scanned_folders.contains(folder));
        if is_new || state.is_outdated || !state.is_started || freshness == Freshness::Verified {
            state.outside_folder = unwalked.or(state.outside_folder.take());
            state.limits = cx.limits.clone();
            state.request_scan(true);
            self.changed.notify_all();
        }
        let is_pending = state.pending[0].is_some_and(|pending| pending.ticket > state.done);
        self.start(state);
        let is_alone =
            || !about.and_then(folder_of).is_some_and(|folder| disk.is_in_project(&folder));
        let is_brief = freshness == Freshness::Eventual && is_pending && is_alone();
        let timeout = if is_brief { [SCAN_TIMEOUTS[1]; 2] } else { SCAN_TIMEOUTS };
        let mut state = self.state();
        let waits_for_scans = state.waits_for_scans(freshness);
        let pending = state.pending;
        for (pending, timeout) in pending.into_iter().zip(timeout) {
            while let Some(scan) = pending.filter(|scan| scan.ticket > state.done) {
                cx.cancel.check()?;
                let left = timeout.saturating_sub(scan.since.elapsed());
                let left = if waits_for_scans { CANCEL_CHECK } else { left };
                if left.is_zero() || state.is_closed {
                    break;
                }
                self.changed.wait_for(&mut state, left.min(CANCEL_CHECK));
            }
        }
        let is_settled = pending[0].is_none_or(|pending| pending.ticket <= state.done);
        state.was_late |= !is_settled;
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
        if self.disk.is_some() && self.state().should_defer(&own.uri, freshness) {
            is_settled = false;
            self.changed.notify_all();
        } else {
            self.apply_events(false);
        }
        read(&self.tables().around(own, is_settled))
    }

    /// Calls `visit` for every file, in the order of their URIs, until it returns `false`.
    pub(in crate::gwdk) fn each_file(
        self: &Arc<Self>,
        cx: &Context,
        visit: impl FnMut(&Summary) -> bool,
    ) -> Result<()> {
        self.wait(None, Freshness::Settled, cx)?;
        self.apply_events(false);
        self.tables().all().inspect(|file| steps::take(1 + file.mentions.len())).all(visit);
        Ok(())
    }
}
