//! Other ids for the server's requests, in each session after the first.
//!
//! Servers count from the same number in every session, and the client knows of one session only.
//! Its late answer to one question could otherwise be taken for its answer to another.

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::failure::Failure;
use crate::guard::relay::CANCELLED;
use crate::guard::shape;
use crate::rpc::Id;

/// The mark on the ids of one session.
pub struct Alias(String);

#[derive(Deserialize)]
struct Head<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cancelled<'a> {
    #[serde(borrow)]
    request_id: &'a RawValue,
}

impl Alias {
    /// `None` for the first session, whose messages pass as they are.
    pub fn of(session: u64) -> Option<Alias> {
        (session > 1).then(|| Alias(format!("plimsoll-{session}-")))
    }

    /// What the client is told for an id that is written so.
    pub fn name(&self, id: &str) -> Id {
        Id::String(format!("{}{id}", self.0))
    }

    /// A message or a batch of the server's, as the client gets it.
    pub fn apply(&self, body: &[u8]) -> Vec<u8> {
        let ids = heads(body).filter_map(|(message, head)| match head.method?.as_str() {
            CANCELLED => shape::params::<Cancelled<'_>>(message).map(|it| it.request_id),
            _ => head.id,
        });
        replace(body, ids.map(|id| (id, json!(self.name(id.get())).to_string())))
    }

    /// A message or a batch of the client's, as the server gets it. It fails if it answers another session.
    pub fn undo(&self, body: &[u8]) -> Result<Vec<u8>, Failure> {
        let original = |id: &RawValue| {
            let name = serde_json::from_str::<String>(id.get()).ok()?;
            let id = name.strip_prefix(&self.0).filter(|id| serde_json::from_str::<Id>(id).is_ok());
            id.map(String::from)
        };
        let ids = heads(body).filter_map(|(_, head)| head.id.filter(|_| head.method.is_none()));
        let changes: Option<Vec<_>> = ids.map(|id| Some((id, original(id)?))).collect();
        changes.map(|changes| replace(body, changes)).ok_or(Failure::LateAnswer)
    }
}

fn heads(body: &[u8]) -> impl Iterator<Item = (&[u8], Head<'_>)> {
    let messages = shape::batch(body).unwrap_or_else(|| vec![body]);
    messages.into_iter().filter_map(|it| Some((it, serde_json::from_slice(it).ok()?)))
}

/// `body` with other text for some of its own values, which are given in order.
fn replace<'a>(body: &[u8], changes: impl IntoIterator<Item = (&'a RawValue, String)>) -> Vec<u8> {
    let (mut changed, mut copied) = (Vec::new(), 0);
    for (old, new) in changes {
        let start = old.get().as_ptr().addr() - body.as_ptr().addr();
        changed.extend_from_slice(&body[copied..start]);
        changed.extend_from_slice(new.as_bytes());
        copied = start + old.get().len();
    }
    changed.extend_from_slice(&body[copied..]);
    changed
}
