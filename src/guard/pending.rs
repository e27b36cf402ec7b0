//! The client's requests that await an answer, so that each can be given one at the end.

use std::collections::HashMap;

use serde_json::json;

use crate::limits::Limits;
use crate::rpc::{Id, ResponseError};

pub struct Pending {
    /// Each id, with its sequence number.
    ids: HashMap<Id, u64>,
    arrivals: u64,
    bytes: usize,
    max_ids: usize,
    max_bytes: usize,
    /// What every request gets, once the connection has ended.
    end: Option<ResponseError>,
}

fn bytes_of(id: &Id) -> usize {
    if let Id::String(text) = id { text.len() } else { 0 }
}

impl Pending {
    pub fn new(limits: &Limits) -> Self {
        let (max_ids, max_bytes) = (limits.max_pending_requests, limits.max_queue_bytes);
        Pending { ids: HashMap::new(), arrivals: 0, bytes: 0, max_ids, max_bytes, end: None }
    }

    /// Records a request, or gives the error that it gets instead.
    ///
    /// A full table refuses the request. Pausing would also hold up the cancellations that make room.
    pub fn add(&mut self, id: &Id) -> Result<(), ResponseError> {
        if let Some(end) = &self.end {
            return Err(end.clone());
        }
        self.remove(id);
        let (count, is_too_many) = (self.ids.len(), self.ids.len() >= self.max_ids);
        if is_too_many || (count > 0 && self.bytes + bytes_of(id) > self.max_bytes) {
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
        (self.arrivals, self.bytes) = (self.arrivals + 1, self.bytes + bytes_of(id));
        self.ids.insert(id.canonical().into_owned(), self.arrivals);
        Ok(())
    }

    /// Forgets a request. Returns whether it was awaiting an answer.
    pub fn remove(&mut self, id: &Id) -> bool {
        self.ids.remove(&*id.canonical()).inspect(|_| self.bytes -= bytes_of(id)).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Takes every id, oldest first, and has later requests answered with `error`.
    pub fn end(&mut self, error: ResponseError) -> Vec<Id> {
        self.end = Some(error);
        let mut ids = Vec::from_iter(std::mem::take(&mut self.ids));
        ids.sort_unstable_by_key(|(_, arrival)| *arrival);
        ids.into_iter().map(|(id, _)| id).collect()
    }
}
