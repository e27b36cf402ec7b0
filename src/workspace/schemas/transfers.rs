//! Tracks the schemas that come from the network or the editor.
//!
//! Each URI has a [`TransferState`]: its last result, whether a transfer is running, and when the
//! next one is due. [`Transfers::get`] returns the last result at once, with a [`ChangeToken`] that
//! expires when the result changes. [`Transfers::start_and_wait`] starts the transfers that are
//! due. If a caller stops waiting before one ends, the editor is told to refresh when it does.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use url::Url;

use super::error::LoadError;
use super::prune::prune_if_full;
use super::snapshot;
use crate::lang::{Context, Result};
use crate::limits::Limits;
use crate::schema::{SchemaFile, Schemas};
use crate::text::Uri;

/// The most transfers that run at once. The rest start as these end.
const MAX_RUNNING: usize = 32;
/// How long an editor's request waits for downloads, before it is answered without them.
const DOWNLOAD_WAIT: Duration = Duration::from_secs(1);
/// The same, for a schema that the editor supplies. Its answer may be queued behind the request.
const EDITOR_WAIT: Duration = Duration::from_secs(3);
/// How long a caller that waits for downloads waits for a cached copy to be revalidated.
const REVALIDATION_WAIT: Duration = Duration::from_secs(5);
/// A failure is tried again after this long, and then ever less often, up to [`MIN_REFRESH`].
const FIRST_RETRY: Duration = Duration::from_secs(5);
/// A running server does not repeat a successful download for at least this long.
const MIN_REFRESH: Duration = Duration::from_secs(600);
/// No copy goes unchecked for longer, whatever its server allows.
const MAX_FRESH: Duration = Duration::from_secs(24 * 3600);
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// A file to download, or to request from the editor.
#[derive(Clone)]
pub struct TransferRequest {
    pub uri: Uri,
    /// Where to download it from. Without this, the editor is asked.
    pub url: Option<Url>,
    /// Whether the user named it, which lets it redirect within its host.
    pub is_user_named: bool,
    pub is_catalog: bool,
}

/// A file that was transferred, or read from the cache.
pub struct ReceivedFile {
    pub file: Arc<SchemaFile>,
    /// How long its server allows it to be used, and how much of that time has passed.
    pub fresh_for: Duration,
    pub age: Duration,
}

/// Stays current until the result of its transfer changes.
#[derive(Default)]
pub struct ChangeToken(AtomicBool);

impl ChangeToken {
    pub fn is_current(&self) -> bool {
        !self.0.load(SeqCst)
    }
}

struct RetainedFile {
    /// Weak, because the compiled sets own the file. `unclaimed` keeps it alive until the first one
    /// takes it.
    file: Weak<SchemaFile>,
    unclaimed: Option<Arc<SchemaFile>>,
    bytes: usize,
    hash: u64,
}

impl RetainedFile {
    fn new(file: Arc<SchemaFile>) -> Self {
        let bytes = file.text().len();
        let hash = snapshot::hash(file.text().slice(0..bytes).as_bytes());
        RetainedFile { file: Arc::downgrade(&file), unclaimed: Some(file), bytes, hash }
    }
}

#[derive(Default)]
struct TransferState {
    token: Arc<ChangeToken>,
    outcome: Option<Result<RetainedFile, LoadError>>,
    /// The number of the transfer that is running, and when it began.
    running: Option<(u64, Instant)>,
    /// When to transfer it again. `None` means now.
    due: Option<Instant>,
    /// Whether the outcome is not to be relied on until the next transfer has confirmed it.
    needs_revalidation: bool,
    failures: u32,
}

impl TransferState {
    fn set(&mut self, outcome: Option<Result<RetainedFile, LoadError>>) {
        self.outcome = outcome;
        std::mem::take(&mut self.token).0.store(true, SeqCst);
    }

    /// Whether the file must be loaded: there is no result yet, or it was dropped from memory and
    /// would fit in `max_len` bytes.
    fn is_empty(&self, max_len: usize) -> bool {
        match &self.outcome {
            Some(Ok(retained)) => retained.bytes <= max_len && retained.file.strong_count() == 0,
            Some(Err(_)) => false,
            None => true,
        }
    }

    /// How long its transfer is worth waiting for. `None` is until it ends.
    fn max_wait(&self, request: &TransferRequest, waits: bool) -> Option<Duration> {
        let is_needed = self.outcome.is_none() || self.needs_revalidation;
        match (waits, &self.outcome) {
            (true, None) => None,
            (true, Some(_)) => Some(REVALIDATION_WAIT),
            _ if !is_needed => Some(Duration::ZERO),
            _ if request.url.is_some() || request.is_catalog => Some(DOWNLOAD_WAIT),
            _ => Some(EDITOR_WAIT),
        }
    }
}

#[derive(Default)]
struct TransferTable {
    slots: HashMap<Uri, TransferState>,
    running: usize,
    started: u64,
    /// Whether a caller stopped waiting for a transfer, so that the editor must be told when it
    /// ends.
    needs_refresh: bool,
}

#[derive(Default)]
pub struct Transfers {
    table: Mutex<TransferTable>,
    ended: Condvar,
}

/// A file's current result. `None` means that it has not arrived yet.
pub type MaybeFile = Result<Option<Arc<SchemaFile>>, LoadError>;

impl Transfers {
    /// A file's current result, from memory or else from `cached`. This starts no transfer. A file
    /// that is known to be over `max_len` bytes gives the error `too_large`.
    pub fn get(
        &self,
        uri: &Uri,
        (max_len, too_large): (usize, LoadError),
        cached: impl FnOnce() -> Option<ReceivedFile>,
    ) -> (Arc<ChangeToken>, MaybeFile) {
        let is_empty = self.table.lock().slots.get(uri).is_none_or(|slot| slot.is_empty(max_len));
        let cached = is_empty.then(cached).flatten();
        let slots = &mut self.table.lock().slots;
        prune_if_full(slots, |slot| slot.running.is_some() || Arc::strong_count(&slot.token) > 1);
        let slot = slots.entry(uri.clone()).or_default();
        if slot.is_empty(max_len) {
            if let Some(ReceivedFile { file, fresh_for, age }) = cached {
                if slot.due.is_none() {
                    slot.due = Some(Instant::now() + fresh_for.min(MAX_FRESH).saturating_sub(age));
                    slot.needs_revalidation |= fresh_for.is_zero();
                }
                slot.outcome = Some(Ok(RetainedFile::new(file)));
            } else {
                (slot.outcome, slot.due) = (None, None);
            }
        }
        let file_result = match &mut slot.outcome {
            Some(Ok(retained)) => {
                let file = retained.unclaimed.take().or_else(|| retained.file.upgrade());
                if retained.bytes > max_len { Err(too_large) } else { Ok(file) }
            }
            Some(Err(error)) => Err(error.clone()),
            None => Ok(None),
        };
        (slot.token.clone(), file_result)
    }

    /// Starts the `requests` that are due, and waits for them. With `waits`, it waits until every
    /// missing file has arrived or failed. Other waits have deadlines that are measured from
    /// `since`. `start` must either lead to a call of [`Transfers::finish`], or return false.
    ///
    /// A wait with a deadline is made by deferring the work where `cx` allows, which frees the thread.
    pub fn start_and_wait(
        &self,
        requests: &[TransferRequest],
        (waits, since): (bool, Instant),
        cx: &Context,
        start: impl Fn(&TransferRequest, u64) -> bool,
    ) -> Result<()> {
        let mut guard = self.table.lock();
        loop {
            let table = &mut *guard;
            let now = Instant::now();
            let (mut is_missing, mut waits_to_end) = (false, false);
            let mut deadline = now;
            for request in requests {
                let Some(slot) = table.slots.get_mut(&request.uri) else { continue };
                if slot.running.is_none() {
                    if slot.due.is_some_and(|due| now < due) {
                        continue;
                    }
                    // The catalog and the editor's schemas get extra slots, because running
                    // downloads may be waiting for the catalog, and must not delay the editor.
                    let is_urgent = request.is_catalog || request.url.is_none();
                    if table.running < MAX_RUNNING * (1 + usize::from(is_urgent)) {
                        table.started += 1;
                        if !start(request, table.started) {
                            slot.set(Some(Err(LoadError::Download("no thread started".into()))));
                            slot.due = Some(now + FIRST_RETRY);
                            continue;
                        }
                        slot.running = Some((table.started, now));
                        table.running += 1;
                    }
                }
                let began = slot.running.map_or(since, |running| running.1.min(since));
                match slot.max_wait(request, waits) {
                    Some(time) => deadline = deadline.max(began + time),
                    None => waits_to_end = true,
                }
                is_missing = true;
            }
            let is_waiting = waits_to_end || now < deadline;
            if !is_waiting || cx.cancel.check().is_err() {
                table.needs_refresh |= is_missing;
                return Ok(cx.cancel.check()?);
            }
            if let Some(deferral) = cx.deferral.as_ref().filter(|_| !waits_to_end) {
                return Err(deferral.defer(deadline));
            }
            self.ended.wait_for(&mut guard, CANCEL_POLL);
        }
    }

    /// Records how transfer `number` ended. Returns whether the editor should be told.
    pub fn finish(
        &self,
        request: &TransferRequest,
        number: u64,
        result: Result<ReceivedFile, LoadError>,
        limits: &Limits,
    ) -> bool {
        let fresh_for = result.as_ref().map(|it| it.fresh_for.clamp(MIN_REFRESH, MAX_FRESH)).ok();
        let result = result.map(|received| RetainedFile::new(received.file));
        let table = &mut *self.table.lock();
        self.ended.notify_all();
        let (was_full, needed_refresh) = (table.running >= MAX_RUNNING, table.needs_refresh);
        table.running -= 1;
        table.needs_refresh &= table.running > 0;
        table.bound_unclaimed(Schemas::max_bytes(limits));
        let is_this =
            |slot: &&mut TransferState| slot.running.is_some_and(|running| running.0 == number);
        let Some(slot) = table.slots.get_mut(&request.uri).filter(is_this) else { return false };

        let asked =
            if let Err(LoadError::Busy { wait, .. }) = result { wait } else { Duration::ZERO };
        let retry = MIN_REFRESH.min(asked.max(FIRST_RETRY * (1 << slot.failures.min(8))));
        slot.due = Some(Instant::now() + fresh_for.unwrap_or(retry));
        slot.failures = if result.is_ok() { 0 } else { slot.failures + 1 };
        (slot.running, slot.needs_revalidation) = (None, false);
        let has_changed = match (&slot.outcome, &result) {
            (Some(Ok(old)), Ok(new)) => old.hash != new.hash,
            // An old copy is better than none.
            (Some(Ok(_)), Err(_)) => request.url.is_none(),
            (Some(Err(old)), Err(new)) => old != new,
            _ => true,
        };
        if has_changed {
            slot.set(Some(result));
        }
        needed_refresh && (has_changed || was_full)
    }

    /// Makes a file due for a new transfer, because it is reported to have changed. Returns whether
    /// the file is known.
    pub fn invalidate(&self, uri: &Uri) -> bool {
        let slots = &mut self.table.lock().slots;
        let Some(slot) = slots.get_mut(uri) else { return false };
        (slot.running, slot.due, slot.needs_revalidation) = (None, Some(Instant::now()), true);
        true
    }

    /// Forgets the failures, or everything.
    pub fn forget(&self, everything: bool) {
        self.table.lock().slots.retain(|_, slot| {
            let is_kept = !everything && !matches!(slot.outcome, Some(Err(_)));
            if !is_kept {
                slot.set(None);
            }
            is_kept
        });
    }
}

impl TransferTable {
    /// Drops unclaimed files beyond `max_len` bytes. They can be read from the cache again.
    fn bound_unclaimed(&mut self, mut max_len: usize) {
        let retained =
            self.slots.values_mut().filter_map(|slot| slot.outcome.as_mut()?.as_mut().ok());
        for retained in retained {
            match max_len.checked_sub(retained.unclaimed.as_deref().map_or(0, SchemaFile::bytes)) {
                Some(left) => max_len = left,
                None => retained.unclaimed = None,
            }
        }
    }
}
