//! Prefixing the ids of the server's requests, for each session or restarted server after the first.
//!
//! A server counts its ids from the same number in every session, while the client knows of only one
//! session. Without a prefix, the client's late answer to an old request could pass for its answer to a
//! new one.
//!
//! The same goes for LSP's result ids. Given an old server's id, a new one could answer "unchanged" or
//! send a delta for a result that the editor never had.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::json;
use serde_json::value::RawValue;

use super::error::Side;
use super::inspect;
use crate::rpc::raw::span_of;
use crate::rpc::{Envelope, Id, Protocol};

pub struct IdPrefix(String);

impl IdPrefix {
    /// `None` for the first session, whose messages pass as they are.
    pub fn of(session: u64) -> Option<IdPrefix> {
        (session > 1).then(|| IdPrefix(format!("plimsoll-{session}-")))
    }

    /// The id that the client sees, for the JSON text of the server's.
    pub fn prefixed(&self, id: &str) -> Id {
        Id::String(format!("{}{id}", self.0))
    }

    /// A message or a batch of the server's, as the client gets it.
    pub fn add(&self, protocol: Protocol, body: &[u8]) -> Vec<u8> {
        let (cancellation, key) = inspect::cancellation(protocol);
        let ids = inspect::messages(body).into_iter().filter_map(|text| {
            let method = inspect::get::<String>(text, &["method"])?;
            let cancelled = ["params", key];
            inspect::get(text, if method == cancellation { &cancelled } else { &["id"] })
        });
        replace(body, ids.map(|id: &RawValue| (id, json!(self.prefixed(id.get())).to_string())))
    }

    /// A message or a batch of the client's, as the server gets it. `None` if it answers another session.
    pub fn strip(&self, body: &[u8]) -> Option<Vec<u8>> {
        let original = |id: &RawValue| {
            let name = serde_json::from_str::<String>(id.get()).ok()?;
            let id = name.strip_prefix(&self.0).filter(|id| serde_json::from_str::<Id>(id).is_ok());
            id.map(String::from)
        };
        let messages = inspect::messages(body).into_iter().flat_map(inspect::decode);
        let ids =
            messages.filter_map(|it| it.id.filter(|id| it.method.is_none() && id.get() != "null"));
        let changes: Option<Vec<_>> = ids.map(|id| Some((id, original(id)?))).collect();
        Some(replace(body, changes?))
    }

    /// What `receiver` gets for a message after a restart, or `None` if it is dropped.
    pub fn translate<'a>(
        &self,
        protocol: Protocol,
        receiver: Side,
        envelope: &Envelope,
        body: &'a [u8],
    ) -> Option<Cow<'a, [u8]>> {
        let method = envelope.method.as_deref().unwrap_or_default();
        let is_batch = body.trim_ascii_start().starts_with(b"[");
        let has_request_id =
            envelope.request_id().is_some() || method == inspect::cancellation(protocol).0;
        let changed = match receiver {
            Side::Client if is_batch || has_request_id => Some(self.add(protocol, body)),
            // An answer to an earlier server, or to the guard itself, is dropped.
            Side::Server if is_batch || envelope.is_response() => Some(self.strip(body)?),
            _ if protocol == Protocol::Mcp => None,
            Side::Client if matches!(method, "" | "$/progress") => self.add_to_results(body),
            Side::Server if method.ends_with("/diagnostic") || method.ends_with("/delta") => {
                self.strip_from_results(body)
            }
            _ => None,
        };
        Some(changed.map_or(Cow::Borrowed(body), Cow::Owned))
    }

    /// A language server's message with its result ids prefixed, if it has any.
    fn add_to_results(&self, body: &[u8]) -> Option<Vec<u8>> {
        memchr::memmem::find(body, br#""resultId""#)?;
        let partial = || inspect::get(body, &["params", "value"]);
        let result: &RawValue = inspect::get(body, &["result"]).or_else(partial)?;
        let text = result.get().as_bytes();
        let items = inspect::get::<Vec<&RawValue>>(text, &["items"]).unwrap_or_default();
        let related = inspect::get::<HashMap<String, &RawValue>>(text, &["relatedDocuments"]);
        let reports =
            [result].into_iter().chain(items).chain(related.unwrap_or_default().into_values());
        let ids = reports.filter_map(|report| inspect::get(report.get().as_bytes(), &["resultId"]));
        replace_strings(body, ids, |id| format!("{}{id}", self.0))
    }

    /// An editor's request with the server's own result ids. Another server's become one that matches none.
    fn strip_from_results(&self, body: &[u8]) -> Option<Vec<u8>> {
        let listed = inspect::get::<Vec<&RawValue>>(body, &["params", "previousResultIds"]);
        let listed = listed
            .into_iter()
            .flatten()
            .filter_map(|it| inspect::get(it.get().as_bytes(), &["value"]));
        let ids = listed.chain(inspect::get(body, &["params", "previousResultId"]));
        replace_strings(body, ids, |id| id.strip_prefix(&self.0).unwrap_or("plimsoll-stale").into())
    }
}

/// `body` with those of its `values` that are strings changed, unless there are none.
fn replace_strings<'a>(
    body: &[u8],
    values: impl Iterator<Item = &'a RawValue>,
    change: impl Fn(&str) -> String,
) -> Option<Vec<u8>> {
    let changed = |value: &'a RawValue| {
        let text = serde_json::from_str::<String>(value.get()).ok()?;
        Some((value, json!(change(&text)).to_string()))
    };
    let mut changes = Vec::from_iter(values.filter_map(changed));
    changes.sort_by_key(|(value, _)| span_of(value, body).start);
    (!changes.is_empty()).then(|| replace(body, changes))
}

/// `body` with other text for some of its own values, which are given in order.
fn replace<'a>(body: &[u8], changes: impl IntoIterator<Item = (&'a RawValue, String)>) -> Vec<u8> {
    let (mut changed, mut copied) = (Vec::new(), 0);
    for (old, new) in changes {
        let span = span_of(old, body);
        changed.extend_from_slice(&body[copied..span.start]);
        changed.extend_from_slice(new.as_bytes());
        copied = span.end;
    }
    changed.extend_from_slice(&body[copied..]);
    changed
}
