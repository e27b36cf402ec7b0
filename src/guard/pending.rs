//! The client's requests that await an answer, so that each gets one if the server fails or is too slow.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::json;

use super::inspect;
use crate::limits::Limits;
use crate::rpc::{Id, Protocol, ResponseError};

pub struct Pending {
    ids: HashMap<Id, PendingRequest>,
    /// For each progress token of a timed request, when progress was last reported.
    progress: HashMap<Id, Instant>,
    arrivals: u64,
    bytes: usize,
    max_ids: usize,
    max_bytes: usize,
    /// What every request gets, once the connection has ended.
    end: Option<ResponseError>,
}

struct PendingRequest {
    /// Its place in the order of arrival.
    sequence: u64,
    timer: Option<Box<Timer>>,
}

/// What `--request-timeout` keeps of a request.
pub struct Timer {
    started_at: Instant,
    /// The tokens under which the server may report progress on it.
    tokens: Vec<Id>,
    /// Neither protocol lets `initialize` be cancelled.
    pub is_cancellable: bool,
}

impl Timer {
    /// `None` for the requests that the protocols mean to stay open until something changes.
    pub fn start(protocol: Protocol, method: &str, body: &[u8]) -> Option<Timer> {
        let paths: &[&[&str]] = match protocol {
            Protocol::Lsp => &[&["params", "workDoneToken"], &["params", "partialResultToken"]],
            Protocol::Mcp => &[&["params", "_meta", "progressToken"]],
        };
        let tokens = paths.iter().filter_map(|path| inspect::get::<Id>(body, path));
        is_timed(method).then(|| Timer {
            started_at: Instant::now(),
            tokens: tokens.map(|token| token.canonical().into_owned()).collect(),
            is_cancellable: method != "initialize",
        })
    }

    fn bytes(&self) -> usize {
        2 * self.tokens.iter().map(bytes_of).sum::<usize>()
    }
}

pub fn is_timed(method: &str) -> bool {
    !matches!(method, "subscriptions/listen" | "tasks/result" | "workspace/diagnostic")
}

fn bytes_of(id: &Id) -> usize {
    if let Id::String(text) = id { text.len() } else { 0 }
}

impl Pending {
    pub fn new(limits: &Limits) -> Self {
        let (max_ids, max_bytes) = (limits.max_pending_requests, limits.max_queue_bytes);
        let (ids, progress) = Default::default();
        Pending { ids, progress, arrivals: 0, bytes: 0, max_ids, max_bytes, end: None }
    }

    /// Records a request, or gives the error that it gets instead.
    ///
    /// A full table refuses the request. Pausing would also hold up the cancellations that make room.
    pub fn add(&mut self, id: &Id, timer: Option<Timer>) -> Result<(), ResponseError> {
        if let Some(end) = &self.end {
            return Err(end.clone());
        }
        self.remove(id);
        let bytes = bytes_of(id) + timer.as_ref().map_or(0, Timer::bytes);
        let (count, is_too_many) = (self.ids.len(), self.ids.len() >= self.max_ids);
        if is_too_many || (count > 0 && self.bytes + bytes > self.max_bytes) {
            let (limit, flag) = match is_too_many {
                true => (self.max_ids, "--max-pending-requests"),
                false => (self.max_bytes, "--max-queue-bytes"),
            };
            let message = format!(
                "The server has yet to answer {count} requests, so this one was not sent. \
                 To raise the limit, start plimsoll with {flag}."
            );
            return Err(ResponseError::internal(
                "guard_too_many_requests",
                message,
                json!({ "limit": limit }),
            ));
        }
        self.arrivals += 1;
        self.bytes += bytes;
        if let Some(Timer { tokens, started_at, .. }) = &timer {
            self.progress.extend(tokens.iter().map(|token| (token.clone(), *started_at)));
        }
        let request = PendingRequest { sequence: self.arrivals, timer: timer.map(Box::new) };
        self.ids.insert(id.canonical().into_owned(), request);
        Ok(())
    }

    /// Forgets a request. Returns whether it was awaiting an answer.
    pub fn remove(&mut self, id: &Id) -> bool {
        let Some(request) = self.ids.remove(&*id.canonical()) else { return false };
        self.bytes -= bytes_of(id);
        if let Some(timer) = request.timer {
            self.bytes -= timer.bytes();
            timer.tokens.iter().for_each(|token| _ = self.progress.remove(token));
        }
        true
    }

    pub fn contains(&self, id: &Id) -> bool {
        self.ids.contains_key(&*id.canonical())
    }

    /// Restarts the clock of the request that has this progress token. Returns whether there is one.
    pub fn record_progress(&mut self, token: &Id) -> bool {
        self.progress.get_mut(&*token.canonical()).map(|at| *at = Instant::now()).is_some()
    }

    /// Gives every timed request this much longer.
    pub fn extend_timers(&mut self, time: Duration) {
        let timers = self.ids.values_mut().flat_map(|request| &mut request.timer);
        let starts = timers.map(|timer| &mut timer.started_at);
        starts.chain(self.progress.values_mut()).for_each(|at| *at += time);
    }

    /// Takes the requests that have had no progress for `limit`, and says which can be cancelled.
    pub fn take_expired(&mut self, limit: Duration) -> Vec<(Id, bool)> {
        let now = Instant::now();
        self.take(|pending, _, request| {
            let timer = request.timer.as_ref()?;
            let progress = timer.tokens.iter().filter_map(|token| pending.progress.get(token));
            let last = progress.fold(timer.started_at, |last, at| last.max(*at));
            (now.saturating_duration_since(last) >= limit).then_some(timer.is_cancellable)
        })
    }

    /// Takes every id but `kept`, oldest first.
    pub fn take_all(&mut self, kept: Option<&Id>) -> Vec<Id> {
        let taken = self.take(|_, id, _| (Some(id) != kept).then_some(()));
        taken.into_iter().map(|(id, ())| id).collect()
    }

    /// Takes the requests for which `pick` gives a value, oldest first.
    fn take<T>(&mut self, pick: impl Fn(&Self, &Id, &PendingRequest) -> Option<T>) -> Vec<(Id, T)> {
        let picked = self
            .ids
            .iter()
            .filter_map(|(id, it)| Some((it.sequence, pick(self, id, it)?, id.clone())));
        let mut picked = Vec::from_iter(picked);
        picked.sort_unstable_by_key(|(sequence, ..)| *sequence);
        picked.iter().for_each(|(.., id)| _ = self.remove(id));
        picked.into_iter().map(|(_, value, id)| (id, value)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Takes every id, oldest first, and has later requests answered with `error`.
    pub fn end(&mut self, error: ResponseError) -> Vec<Id> {
        self.end = Some(error);
        self.take_all(None)
    }
}
