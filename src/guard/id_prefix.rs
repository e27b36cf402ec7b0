//! Prefixing the ids of the server's requests, in each session after the first.
//!
//! A server counts its ids from the same number in every session, while the client knows of only one
//! session. Without a prefix, the client's late answer to an old request could pass for its answer to a
//! new one.

use serde_json::json;
use serde_json::value::RawValue;

use super::inspect::{self, CANCELLED, CANCELLED_ID};
use crate::rpc::Id;
use crate::rpc::raw::span_of;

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
    pub fn add(&self, body: &[u8]) -> Vec<u8> {
        let ids = inspect::messages(body).into_iter().filter_map(|text| {
            let method = inspect::get::<String>(text, &["method"])?;
            inspect::get(text, if method == CANCELLED { CANCELLED_ID } else { &["id"] })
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
