//! The limits on open documents, enforced for a language server that has none.
//!
//! A document's size after a ranged change depends on its text, so the guard keeps a copy of each document
//! that the server has open. One that goes over a limit is *withheld*: the server is told that it closed,
//! and hears nothing of it until the editor sends whole text that fits.

use std::collections::HashMap;
use std::sync::Mutex;

use lsp_types::MessageType;
use lsp_types::error_codes::REQUEST_FAILED;
use serde::Deserialize;
use serde_json::json;

use super::frame::WireMessage;
use super::interception::{Decision, Interception, notification, show_message};
use super::logger::Logger;
use super::{edits, inspect};
use crate::limits::{Limits, lock};
use crate::rpc::{Body, Envelope, Id, MessageDecoder, Outgoing, Refusal, ResponseError};
use crate::store::sync::{self, DID_CHANGE, DID_CLOSE, DID_OPEN, DID_SAVE, Named, Opened};
use crate::store::{Change, Loss, Store, Update};
use crate::text::{Encoding, Uri};

const PUBLISH_DIAGNOSTICS: &str = "textDocument/publishDiagnostics";
const LONG_URI: &str = "lsp_uri_too_long";

pub struct Documents {
    /// The limits for decoding a notification. Only those on sizes apply.
    limits: Limits,
    state: Mutex<DocumentState>,
}

struct DocumentState {
    /// The documents that the server has open, and the names of those that are withheld.
    store: Store,
    /// Why each of those is withheld.
    withheld: HashMap<Uri, Loss>,
    /// The editor's last version of each document, held or withheld, since a save gives none.
    versions: HashMap<Uri, i64>,
    encoding: Encoding,
    /// The request whose answer will name the encoding.
    initialize: Option<Id>,
    /// Whether the server has published any diagnostics, which the editor keeps until they are replaced.
    has_published: bool,
}

enum SyncEvent {
    Open(Opened),
    Change(Named, Vec<Change>),
    Save(Named, Option<Change>),
    Close(Uri),
}

impl Documents {
    pub fn new(limits: &Limits) -> Self {
        let (max_message_depth, max_message_values) = (usize::MAX, usize::MAX);
        let limits = Limits { max_message_depth, max_message_values, ..limits.clone() };
        Documents { state: Mutex::new(DocumentState::new(&limits)), limits }
    }

    /// Decides on a message of the client's.
    pub fn on_client_message(
        &self,
        envelope: &Envelope,
        wire: &WireMessage,
        logger: &Logger,
    ) -> Decision {
        let method = envelope.method.as_deref().unwrap_or_default();
        if envelope.has_long_uri {
            return Err(match envelope.request_id() {
                Some(id) => answer(id, method, &request_failed(LONG_URI, explain_long_uri())),
                None => Interception::reply(warn_of_long_uri(envelope, logger)),
            });
        }
        if !envelope.has_id && [DID_OPEN, DID_CHANGE, DID_SAVE, DID_CLOSE].contains(&method) {
            match self.decode(method, wire) {
                Ok(sync) => {
                    let mut state = lock(&self.state);
                    let decision = state.apply(sync, logger);
                    state.record_version(envelope);
                    return decision;
                }
                // Text that cannot be counted cannot be let through.
                Err(refusal) if method == DID_OPEN || method == DID_CHANGE => {
                    let mut interception = Interception::default();
                    self.on_dropped(envelope, refusal, &mut interception, logger);
                    return Err(interception);
                }
                Err(_) => {}
            }
        }
        let mut state = lock(&self.state);
        if method == "initialize" {
            state.store.line_ends = sync::line_ends(client_name(wire.body()).as_deref());
            state.initialize.clone_from(&envelope.id);
        }
        match (envelope.uri.as_ref().and_then(|uri| state.error_for(uri)), envelope.request_id()) {
            (None, _) => Ok(()),
            (Some(error), Some(id)) => Err(answer(id, method, &error)),
            (Some(_), None) => Err(Interception::default()),
        }
    }

    fn decode(&self, method: &str, wire: &WireMessage) -> Result<SyncEvent, Refusal> {
        let message = MessageDecoder::new(&self.limits).feed(&mut &wire.bytes[..]).ok().flatten();
        let Body::Notification(params) = message.ok_or(Refusal::NotRpc)?.body? else {
            return Err(Refusal::NotRpc);
        };
        match method {
            DID_OPEN => sync::opened(params).map(SyncEvent::Open),
            DID_CHANGE => {
                sync::changed(params).map(|(named, steps)| SyncEvent::Change(named, steps))
            }
            DID_SAVE => sync::saved(params).map(|(named, text)| SyncEvent::Save(named, text)),
            _ => sync::closed(&params).map(SyncEvent::Close),
        }
    }

    /// Withholds the documents that a dropped message of the client's may have changed.
    pub fn on_dropped(
        &self,
        envelope: &Envelope,
        refusal: Refusal,
        out: &mut Interception,
        logger: &Logger,
    ) {
        let mut state = lock(&self.state);
        for uri in state.store.lose_message(envelope, Some(refusal)) {
            state.withhold(&uri, refusal.into(), out, logger);
        }
        state.record_version(envelope);
        out.to_sender.extend(warn_of_long_uri(envelope, logger));
    }

    /// Decides on a message of the server's.
    pub fn on_server_message(&self, envelope: &Envelope, body: &[u8]) -> Decision {
        let mut state = lock(&self.state);
        if envelope.method.as_deref() == Some(PUBLISH_DIAGNOSTICS) {
            state.has_published = true;
            // They would be for the text on disk, or for an older version.
            let named =
                (!state.withheld.is_empty()).then(|| inspect::params::<Named>(body)).flatten();
            if named.is_some_and(|named| state.withheld.contains_key(&named.uri)) {
                return Err(Interception::default());
            }
        }
        let Some(id) = &envelope.id else { return Ok(()) };
        if !envelope.has_method && state.initialize.take_if(|asked| asked == id).is_some() {
            state.encoding = chosen_encoding(body).unwrap_or(Encoding::Utf16);
        }
        if state.withheld.is_empty() {
            return Ok(());
        }
        // The server knows a withheld document only from the disk, which may be behind the editor.
        let Some(error) = edits::find(envelope, body, |uri| state.error_for(uri)) else {
            return Ok(());
        };
        let mut interception = Interception::error(id, &error);
        if !envelope.has_method {
            // The edit is a result, so it is the client that waits for an answer.
            std::mem::swap(&mut interception.to_sender, &mut interception.to_receiver);
        }
        Err(interception)
    }

    /// Frees every document's text.
    pub fn clear(&self) {
        *lock(&self.state) = DocumentState::new(&self.limits);
    }
}

impl DocumentState {
    fn new(limits: &Limits) -> Self {
        let (withheld, versions) = Default::default();
        let store = Store::new(limits);
        DocumentState {
            store,
            withheld,
            versions,
            encoding: Encoding::Utf16,
            initialize: None,
            has_published: false,
        }
    }

    fn record_version(&mut self, envelope: &Envelope) {
        if let (Some(uri), Some(version)) = (&envelope.uri, envelope.version)
            && (self.store.get(uri).is_some() || self.withheld.contains_key(uri))
        {
            self.versions.insert(uri.clone(), version);
        }
    }

    fn apply(&mut self, sync: SyncEvent, logger: &Logger) -> Decision {
        let is_save = matches!(sync, SyncEvent::Save(..));
        let was_withheld = |uri| self.withheld.contains_key(uri);
        // The store is given no versions: the server applies what it is sent, in order or not.
        let (Named { uri, version }, must_open, update) = match sync {
            SyncEvent::Open(Opened { named, language_id, text }) => {
                let update = self.store.open(&named.uri, &language_id, None, text);
                (named, false, update)
            }
            SyncEvent::Change(named, steps) => {
                let must_open = was_withheld(&named.uri);
                match self.store.change(&named.uri, None, steps, self.encoding) {
                    Update::Ignored if !must_open => return Ok(()),
                    update => (named, must_open, update),
                }
            }
            SyncEvent::Save(named, _) if !was_withheld(&named.uri) => return Ok(()),
            SyncEvent::Save(named, text) => {
                let update =
                    self.store.change(&named.uri, None, Vec::from_iter(text), self.encoding);
                (named, true, update)
            }
            SyncEvent::Close(uri) => {
                self.store.close(&uri);
                self.versions.remove(&uri);
                return self.withheld.remove(&uri).map_or(Ok(()), |_| Err(Interception::default()));
            }
        };
        let mut interception = Interception::default();
        match update {
            Update::Applied => {
                self.withheld.remove(&uri);
                let Some(held) = self.store.get(&uri).filter(|_| must_open) else { return Ok(()) };
                let item = json!({
                    "uri": uri,
                    "languageId": &*held.doc.language_id,
                    "version": version.or(self.versions.get(&uri).copied()).unwrap_or(0),
                    "text": held.doc.text.to_string(),
                });
                let params = HashMap::from([("textDocument", item)]);
                interception.to_receiver.extend(notification(DID_OPEN, params));
                // Many servers run their slower checks only on a save.
                interception.then_passes = is_save;
            }
            Update::Refused { cause, is_news: true } => {
                self.withhold(&uri, cause.into(), &mut interception, logger);
            }
            Update::Refused { .. } | Update::Ignored => {}
        }
        Err(interception)
    }

    /// Closes a document towards the server, and tells the user.
    fn withhold(&mut self, uri: &Uri, loss: Loss, out: &mut Interception, logger: &Logger) {
        if let Some(held) = self.store.get(uri).cloned() {
            let params = json!({ "textDocument": { "uri": held.doc.uri } });
            out.to_receiver.extend(notification(DID_CLOSE, params));
            self.store.close(uri);
            self.store.lose_open(uri, &held.doc.language_id);
        }
        logger.warn(|| format!("{}: {uri} {}", loss.code, loss.why));
        out.to_sender.extend(show_message(MessageType::WARNING, &explain(uri, &loss)));
        if self.has_published {
            let params = json!({ "uri": uri, "diagnostics": [] });
            out.to_sender.extend(notification(PUBLISH_DIAGNOSTICS, params));
        }
        if self.withheld.len() >= Store::MAX_REFUSED {
            for (forgotten, _) in self.withheld.extract_if(|uri, _| !self.store.is_out_of_step(uri))
            {
                self.versions.remove(&forgotten);
            }
        }
        self.withheld.insert(uri.clone(), loss);
    }

    /// The answer to a request that concerns a document, if that is withheld.
    fn error_for(&self, uri: &Uri) -> Option<ResponseError> {
        let loss = self.withheld.get(uri)?;
        Some(request_failed(loss.code, explain(uri, loss)))
    }
}

/// Answers a request on a document that the server does not have.
///
/// What an editor asks for by itself after every edit is empty. With an error there, the editor would
/// report it each time, and go on showing the old result.
fn answer(id: &Id, method: &str, error: &ResponseError) -> Interception {
    let empty = match method.strip_prefix("textDocument/").unwrap_or_default() {
        "diagnostic" => json!({ "kind": "full", "items": [] }),
        "codeLens" | "documentColor" | "documentLink" | "foldingRange" | "inlayHint" => json!([]),
        method if method.starts_with("semanticTokens/") => json!({ "data": [] }),
        _ => return Interception::error(id, error),
    };
    Interception::reply(Outgoing::result(id, empty, usize::MAX))
}

fn request_failed(code: &str, message: String) -> ResponseError {
    ResponseError { code: REQUEST_FAILED, ..ResponseError::internal(code, message, json!({})) }
}

/// What the user is shown if a message opens a document whose URI is too long to hold.
fn warn_of_long_uri(envelope: &Envelope, logger: &Logger) -> Option<Outgoing> {
    let is_opened = envelope.has_long_uri && envelope.method.as_deref() == Some(DID_OPEN);
    let text = is_opened.then(explain_long_uri)?;
    logger.warn(|| format!("{LONG_URI}: {text}"));
    show_message(MessageType::WARNING, &text)
}

fn explain_long_uri() -> String {
    Loss::explain_long_uri("the language server is not given it")
}

fn explain(uri: &Uri, loss: &Loss) -> String {
    loss.explain(uri, "the language server is not given it", "Reopen")
}

fn client_name(initialize: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Params {
        client_info: Info,
    }
    #[derive(Deserialize)]
    struct Info {
        name: String,
    }
    inspect::params::<Params>(initialize).map(|params| params.client_info.name)
}

fn chosen_encoding(initialized: &[u8]) -> Option<Encoding> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Initialized {
        capabilities: Capabilities,
        /// clangd's name for it, from before the protocol had one.
        offset_encoding: Option<String>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Capabilities {
        position_encoding: Option<String>,
    }
    let Initialized { capabilities, offset_encoding } = inspect::result(initialized)?;
    let name = capabilities.position_encoding.or(offset_encoding)?;
    sync::ENCODINGS.iter().find(|known| known.0 == name).map(|known| known.1)
}
