//! What a server has set up in its client, and the messages that undo it when that server is gone.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::guard::documents::PUBLISH_DIAGNOSTICS;
use crate::guard::id_prefix::IdPrefix;
use crate::guard::inspect;
use crate::guard::interception::{cancellation, notification, request};
use crate::rpc::{Envelope, Id, Outgoing, Protocol};

/// What an entry costs besides its text.
const ENTRY_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    /// A request that the client has not answered, such as a dialog. Its key is the client's id for it.
    Request,
    /// A progress bar. Its key is its token.
    Progress,
    /// Its key is the document's URI.
    Diagnostics,
    /// Its key is its id, and its detail is its method.
    Registration,
}

pub struct ServerEffects {
    protocol: Protocol,
    /// Each effect by its key, with any detail. Ids and tokens are JSON text.
    effects: BTreeMap<(Effect, String), String>,
    bytes: usize,
    /// The effects that do not fit are not undone.
    max_bytes: usize,
}

#[derive(Deserialize)]
struct Registration {
    id: String,
    method: String,
}

impl ServerEffects {
    pub fn new(protocol: Protocol, max_bytes: usize) -> Self {
        ServerEffects { protocol, effects: BTreeMap::new(), bytes: 0, max_bytes }
    }

    /// Records an effect, or with no `detail` its end.
    fn set(&mut self, effect: Effect, key: String, detail: Option<String>) {
        let (key_bytes, key) = (ENTRY_BYTES + key.len(), (effect, key));
        self.bytes -= self.effects.remove(&key).map_or(0, |old| key_bytes + old.len());
        if let Some(detail) =
            detail.filter(|it| self.bytes + key_bytes + it.len() <= self.max_bytes)
        {
            self.bytes += key_bytes + detail.len();
            self.effects.insert(key, detail);
        }
    }

    pub fn on_client_message(&mut self, envelope: &Envelope) {
        if let Some(id) = envelope.answered_id() {
            self.set(Effect::Request, json!(id.canonical()).to_string(), None);
        }
    }

    pub fn on_server_message(
        &mut self,
        envelope: &Envelope,
        body: &[u8],
        prefix: Option<IdPrefix>,
    ) {
        let Some(method) = envelope.method.as_deref() else { return };
        let (cancel_method, cancel_key) = inspect::cancellation(self.protocol);
        let id = match envelope.has_id {
            true => inspect::get::<&RawValue>(body, &["id"]),
            false if method == cancel_method => inspect::get(body, &["params", cancel_key]),
            false => None,
        };
        let id = id.and_then(|id| match prefix {
            Some(prefix) => Some(prefix.prefixed(id.get())),
            None => serde_json::from_str::<Id>(id.get()).ok(),
        });
        if let Some(id) = id {
            self.set(
                Effect::Request,
                json!(id.canonical()).to_string(),
                envelope.has_id.then(String::new),
            );
        }
        self.on_lsp_message(method, body);
    }

    fn on_lsp_message(&mut self, method: &str, body: &[u8]) -> Option<()> {
        let registrations = |key| inspect::get::<Vec<Registration>>(body, &["params", key]);
        match method {
            PUBLISH_DIAGNOSTICS => {
                let params = inspect::get::<&RawValue>(body, &["params"])?.get().as_bytes();
                let has_any =
                    inspect::get::<&RawValue>(params, &["diagnostics"])?.get().contains('{');
                self.set(
                    Effect::Diagnostics,
                    inspect::get(params, &["uri"])?,
                    has_any.then(String::new),
                );
            }
            "$/progress" => {
                let kind = inspect::get::<String>(body, &["params", "value", "kind"])?;
                let token = json!(inspect::get::<Id>(body, &["params", "token"])?).to_string();
                if kind == "begin" || kind == "end" {
                    self.set(Effect::Progress, token, (kind == "begin").then(String::new));
                }
            }
            "client/registerCapability" => {
                for Registration { id, method } in registrations("registrations")? {
                    self.set(Effect::Registration, id, Some(method));
                }
            }
            // The specification itself has this spelling.
            "client/unregisterCapability" => {
                for Registration { id, .. } in registrations("unregisterations")? {
                    self.set(Effect::Registration, id, None);
                }
            }
            _ => {}
        }
        Some(())
    }

    pub fn has_registered(&self, method: &str) -> bool {
        self.effects
            .iter()
            .any(|((effect, _), detail)| *effect == Effect::Registration && detail == method)
    }

    /// Forgets every effect, and gives the messages for the client that undo them.
    pub fn undo(&mut self, generation: u64) -> Vec<Outgoing> {
        let (mut messages, mut registrations) = (Vec::new(), Vec::new());
        self.bytes = 0;
        for ((effect, key), detail) in std::mem::take(&mut self.effects) {
            let id = || serde_json::from_str::<Id>(&key).ok();
            messages.extend(match effect {
                Effect::Request => id().and_then(|id| cancellation(self.protocol, &id)),
                Effect::Progress => {
                    notification("$/progress", json!({ "token": id(), "value": { "kind": "end" } }))
                }
                Effect::Diagnostics => {
                    notification(PUBLISH_DIAGNOSTICS, json!({ "uri": key, "diagnostics": [] }))
                }
                Effect::Registration => {
                    registrations.push(json!({ "id": key, "method": detail }));
                    None
                }
            });
        }
        if !registrations.is_empty() {
            let params = Some(json!({ "unregisterations": registrations }));
            messages.extend(request(
                &format!("unregister-{generation}"),
                "client/unregisterCapability",
                params,
            ));
        }
        messages
    }
}
