//! Schemas that take time to arrive: what has come, what is on its way, and how long to wait.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use url::Url;

use super::failure::LoadError;
use super::{disk, lock, make_room};
use crate::lang::{Context, Result};
use crate::limits::Limits;
use crate::schema::{SchemaFile, Schemas};
use crate::text::Uri;

/// Transfers at once. The rest start as these end.
const MAX_RUNNING: usize = 32;
/// How long an editor's request waits for downloads, before it is answered without them.
const BRIEFLY: Duration = Duration::from_secs(1);
/// The same, for a schema that the editor supplies. Its answer may be queued behind the request.
const FOR_EDITOR: Duration = Duration::from_secs(3);
/// How long a caller that waits for downloads waits to hear whether its copy is still good.
const FOR_NEWS: Duration = Duration::from_secs(5);
/// A failure is tried again after this long, and then ever less often, up to [`REST`].
const FIRST_RETRY: Duration = Duration::from_secs(5);
/// A running server leaves a download alone for at least this long.
const REST: Duration = Duration::from_secs(600);
/// No copy goes unchecked for longer, whatever its server allows.
const MAX_FRESH: Duration = Duration::from_secs(24 * 3600);
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// Something to get.
#[derive(Clone)]
pub struct Request {
    pub uri: Uri,
    /// Where to download it from. Without this, the editor is asked.
    pub url: Option<Url>,
    /// Whether the user named it, which lets it redirect within its host.
    pub is_given: bool,
    pub is_catalog: bool,
}

/// A file that has come, or was in the cache.
pub struct Arrival {
    pub file: Arc<SchemaFile>,
    /// How long its server allows it to be used, and how much of that has gone.
    pub fresh_for: Duration,
    pub age: Duration,
}

/// Stands for one state of a transfer, and tells when there is a newer.
#[derive(Default)]
pub struct Ticket(AtomicBool);

impl Ticket {
    pub fn holds(&self) -> bool {
        !self.0.load(SeqCst)
    }
}

struct Held {
    /// Those who use the file keep it, so that their budget covers it.
    file: Weak<SchemaFile>,
    unclaimed: Option<Arc<SchemaFile>>,
    bytes: usize,
    hash: u64,
}

impl Held {
    fn new(file: Arc<SchemaFile>) -> Self {
        let bytes = file.text().len();
        let hash = disk::hash(file.text().slice(0..bytes).as_bytes());
        Held { file: Arc::downgrade(&file), unclaimed: Some(file), bytes, hash }
    }
}

#[derive(Default)]
struct Slot {
    ticket: Arc<Ticket>,
    outcome: Option<Result<Held, LoadError>>,
    /// The number of the transfer that is running, and when it began.
    running: Option<(u64, Instant)>,
    /// When to get it again. `None` is at once.
    due: Option<Instant>,
    /// Whether the outcome is not to be relied on until the next transfer has confirmed it.
    is_doubtful: bool,
    failures: u32,
}

impl Slot {
    fn set(&mut self, outcome: Option<Result<Held, LoadError>>) {
        self.outcome = outcome;
        std::mem::take(&mut self.ticket).0.store(true, SeqCst);
    }

    /// Whether it has nothing to give, which it would if a file of up to `room` bytes were there.
    fn is_empty(&self, room: usize) -> bool {
        match &self.outcome {
            Some(Ok(held)) => held.bytes <= room && held.file.strong_count() == 0,
            Some(Err(_)) => false,
            None => true,
        }
    }

    /// How long its transfer is worth waiting for. `None` is until it ends.
    fn patience(&self, request: &Request, waits: bool) -> Option<Duration> {
        let is_needed = self.outcome.is_none() || self.is_doubtful;
        match (waits, &self.outcome) {
            (true, None) => None,
            (true, Some(_)) => Some(FOR_NEWS),
            _ if !is_needed => Some(Duration::ZERO),
            _ if request.url.is_some() || request.is_catalog => Some(BRIEFLY),
            _ => Some(FOR_EDITOR),
        }
    }
}

#[derive(Default)]
struct Table {
    slots: HashMap<Uri, Slot>,
    running: usize,
    started: u64,
    /// Whether anyone has gone on without a transfer, and must be told when it ends.
    is_missed: bool,
}

#[derive(Default)]
pub struct Transfers {
    table: Mutex<Table>,
    ended: Condvar,
}

/// What there is of a file for now. `None` is a file that has yet to come.
pub type Got = Result<Option<Arc<SchemaFile>>, LoadError>;

impl Transfers {
    /// What there is of a file, looking in `cached` if it is not in memory. It starts no transfer.
    /// One that is known to be over `room` bytes is refused with `over`.
    pub fn get(
        &self,
        uri: &Uri,
        (room, over): (usize, LoadError),
        cached: impl FnOnce() -> Option<Arrival>,
    ) -> (Arc<Ticket>, Got) {
        let is_empty = lock(&self.table).slots.get(uri).is_none_or(|slot| slot.is_empty(room));
        let cached = is_empty.then(cached).flatten();
        let slots = &mut lock(&self.table).slots;
        make_room(slots, |slot| slot.running.is_some() || Arc::strong_count(&slot.ticket) > 1);
        let slot = slots.entry(uri.clone()).or_default();
        if slot.is_empty(room) {
            if let Some(Arrival { file, fresh_for, age }) = cached {
                if slot.due.is_none() {
                    slot.due = Some(Instant::now() + fresh_for.min(MAX_FRESH).saturating_sub(age));
                    slot.is_doubtful |= fresh_for.is_zero();
                }
                slot.outcome = Some(Ok(Held::new(file)));
            } else {
                (slot.outcome, slot.due) = (None, None);
            }
        }
        let got = match &mut slot.outcome {
            Some(Ok(held)) => {
                let file = held.unclaimed.take().or_else(|| held.file.upgrade());
                if held.bytes > room { Err(over) } else { Ok(file) }
            }
            Some(Err(error)) => Err(error.clone()),
            None => Ok(None),
        };
        (slot.ticket.clone(), got)
    }

    /// Starts those of `requests` that are due, and waits for as long as they are worth it, counting
    /// from `since`. `start` must lead to [`Transfers::finish`], or return false.
    ///
    /// A wait with a deadline is made by deferring the work where `cx` allows, which frees the thread.
    pub fn settle(
        &self,
        requests: &[Request],
        (waits, since): (bool, Instant),
        cx: &Context,
        start: impl Fn(&Request, u64) -> bool,
    ) -> Result<()> {
        let mut guard = lock(&self.table);
        loop {
            let (table, now) = (&mut *guard, Instant::now());
            let (mut is_missing, mut waits_to_end, mut deadline) = (false, false, now);
            for request in requests {
                let Some(slot) = table.slots.get_mut(&request.uri) else { continue };
                if slot.running.is_none() {
                    if slot.due.is_some_and(|due| now < due) {
                        continue;
                    }
                    // Downloads may wait for the catalog, and the editor is not held up by them.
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
                match slot.patience(request, waits) {
                    Some(time) => deadline = deadline.max(began + time),
                    None => waits_to_end = true,
                }
                is_missing = true;
            }
            let is_waiting = waits_to_end || now < deadline;
            if !is_waiting || cx.cancel.check().is_err() {
                table.is_missed |= is_missing;
                return Ok(cx.cancel.check()?);
            }
            if let Some(deferral) = cx.deferral.as_ref().filter(|_| !waits_to_end) {
                return Err(deferral.defer(deadline));
            }
            let woken = self.ended.wait_timeout(guard, CANCEL_POLL);
            guard = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Records how transfer `number` ended. Returns whether the editor should be told.
    pub fn finish(
        &self,
        request: &Request,
        number: u64,
        result: Result<Arrival, LoadError>,
        limits: &Limits,
    ) -> bool {
        let fresh_for = result.as_ref().map(|it| it.fresh_for.clamp(REST, MAX_FRESH)).ok();
        let result = result.map(|arrival| Held::new(arrival.file));
        let table = &mut *lock(&self.table);
        self.ended.notify_all();
        let (was_full, was_missed) = (table.running >= MAX_RUNNING, table.is_missed);
        table.running -= 1;
        table.is_missed &= table.running > 0;
        table.bound_unclaimed(Schemas::max_bytes(limits));
        let is_this = |slot: &&mut Slot| slot.running.is_some_and(|running| running.0 == number);
        let Some(slot) = table.slots.get_mut(&request.uri).filter(is_this) else { return false };

        let asked =
            if let Err(LoadError::Busy { wait, .. }) = result { wait } else { Duration::ZERO };
        let retry = REST.min(asked.max(FIRST_RETRY * (1 << slot.failures.min(8))));
        slot.due = Some(Instant::now() + fresh_for.unwrap_or(retry));
        slot.failures = if result.is_ok() { 0 } else { slot.failures + 1 };
        (slot.running, slot.is_doubtful) = (None, false);
        let is_news = match (&slot.outcome, &result) {
            (Some(Ok(old)), Ok(new)) => old.hash != new.hash,
            // An old copy is better than none.
            (Some(Ok(_)), Err(_)) => request.url.is_none(),
            (Some(Err(old)), Err(new)) => old != new,
            _ => true,
        };
        if is_news {
            slot.set(Some(result));
        }
        was_missed && (is_news || was_full)
    }

    /// Has a file got again, as someone says that it has changed. Returns whether it is known.
    pub fn renew(&self, uri: &Uri) -> bool {
        let slots = &mut lock(&self.table).slots;
        let Some(slot) = slots.get_mut(uri) else { return false };
        (slot.running, slot.due, slot.is_doubtful) = (None, Some(Instant::now()), true);
        true
    }

    /// Forgets the failures, or everything.
    pub fn forget(&self, everything: bool) {
        lock(&self.table).slots.retain(|_, slot| {
            let is_kept = !everything && !matches!(slot.outcome, Some(Err(_)));
            if !is_kept {
                slot.set(None);
            }
            is_kept
        });
    }
}

impl Table {
    /// Lets go of files that nobody came back for. They can be read from the cache again.
    fn bound_unclaimed(&mut self, mut room: usize) {
        let held = self.slots.values_mut().filter_map(|slot| slot.outcome.as_mut()?.as_mut().ok());
        for held in held {
            match room.checked_sub(held.unclaimed.as_deref().map_or(0, SchemaFile::bytes)) {
                Some(left) => room = left,
                None => held.unclaimed = None,
            }
        }
    }
}
