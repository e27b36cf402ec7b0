//! The limits on open documents, enforced for a language server that has none.
//!
//! A document's size after a ranged change depends on its text, so the guard keeps a copy of each document
//! that the server has open. One that goes over a limit is *withheld*: the server is told that it closed,
//! and hears nothing of it until the editor sends whole text that fits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use lsp_types::MessageType;
use lsp_types::error_codes::REQUEST_FAILED;
use serde_json::json;

use super::frame::WireMessage;
use super::interception::{Decision, Interception, notification, show_message};
use super::logger::Logger;
use super::{edits, inspect};
use crate::limits::Limits;
use crate::rpc::{Body, Envelope, Id, MessageDecoder, Outgoing, Params, Refusal, ResponseError};
use crate::store::sync::{self, DID_CHANGE, DID_CLOSE, DID_OPEN, DID_SAVE, DidOpen, DocumentId};
use crate::store::{DesyncReason, Store, Update};
use crate::text::{Encoding, Uri};

pub const PUBLISH_DIAGNOSTICS: &str = "textDocument/publishDiagnostics";
const LONG_URI: &str = "lsp_uri_too_long";
const SET_ASIDE: &str = "guard_document_set_aside";
const EFFECT: &str = "the language server is not given it";

pub struct Documents {
    logger: Arc<Logger>,
    /// The documents that the server has open, and the names of those that are withheld.
    store: Store,
    /// Why each of those is withheld.
    withheld: HashMap<Uri, DesyncReason>,
    /// The withheld documents that whole text in a change or a save does not bring back.
    reopen_only: HashSet<Uri>,
    /// The editor's last version of each document, held or withheld, since a save gives none.
    versions: HashMap<Uri, i64>,
    encoding: Encoding,
    /// The request whose answer will name the encoding.
    initialize: Option<Id>,
    /// Whether the server has published any diagnostics, which the editor keeps until they are replaced.
    has_published: bool,
}

/// The parameters of a notification that opens, changes, saves or closes a document.
pub fn decode_sync(
    envelope: &Envelope,
    wire: &WireMessage,
    limits: &Limits,
) -> Option<Result<Params, Refusal>> {
    let is_sync =
        [DID_OPEN, DID_CHANGE, DID_SAVE, DID_CLOSE].contains(&envelope.method.as_deref()?);
    (is_sync && !envelope.has_id).then(|| {
        // Only the limits on sizes apply to another server's messages.
        let (max_message_depth, max_message_values) = (usize::MAX, usize::MAX);
        let limits = Limits { max_message_depth, max_message_values, ..limits.clone() };
        let message = MessageDecoder::new(&limits).feed(&mut &wire.bytes[..]).ok().flatten();
        match message.ok_or(Refusal::NotRpc)?.body? {
            Body::Notification(params) => Ok(params),
            _ => Err(Refusal::NotRpc),
        }
    })
}

impl Documents {
    pub fn new(limits: &Limits, logger: Arc<Logger>) -> Self {
        let (store, encoding) = (Store::new(limits), Encoding::Utf16);
        let (withheld, reopen_only, versions, initialize, has_published) = Default::default();
        Documents {
            logger,
            store,
            withheld,
            reopen_only,
            versions,
            encoding,
            initialize,
            has_published,
        }
    }

    /// Decides on a message of the client's. `sync` is what [`decode_sync`] gave for it.
    pub fn on_client_message(
        &mut self,
        envelope: &Envelope,
        body: &[u8],
        sync: Option<Result<Params, Refusal>>,
    ) -> Decision {
        let method = envelope.method.as_deref().unwrap_or_default();
        if envelope.has_long_uri {
            let error = request_failed(LONG_URI, DesyncReason::explain_long_uri(EFFECT));
            return Err(match envelope.request_id() {
                Some(id) => answer(id, method, &error),
                None => Interception::reply(self.warn_of_long_uri(envelope)),
            });
        }
        match sync.map(|params| self.apply(method, params?)) {
            Some(Ok(decision)) => {
                self.record_version(envelope);
                return decision;
            }
            // Text that cannot be counted cannot be let through.
            Some(Err(refusal)) if method == DID_OPEN || method == DID_CHANGE => {
                let mut interception = Interception::default();
                self.on_dropped(envelope, refusal, &mut interception);
                return Err(interception);
            }
            _ => {}
        }
        if method == "initialize" {
            let name = inspect::get::<String>(body, &["params", "clientInfo", "name"]);
            self.store.line_ends = sync::line_ends(name.as_deref());
            self.initialize.clone_from(&envelope.id);
        }
        let Some(error) = envelope.uri.as_ref().and_then(|uri| self.error_for(uri)) else {
            return Ok(());
        };
        Err(envelope.request_id().map(|id| answer(id, method, &error)).unwrap_or_default())
    }

    /// Withholds the documents that a dropped message of the client's may have changed.
    pub fn on_dropped(&mut self, envelope: &Envelope, refusal: Refusal, out: &mut Interception) {
        for uri in self.store.record_dropped_message(envelope, Some(refusal)) {
            self.withhold(&uri, refusal.into(), out);
        }
        self.record_version(envelope);
        out.to_sender.extend(self.warn_of_long_uri(envelope));
    }

    /// Decides on a message of the server's.
    pub fn on_server_message(&mut self, envelope: &Envelope, body: &[u8]) -> Decision {
        let is_publish = envelope.method.as_deref() == Some(PUBLISH_DIAGNOSTICS);
        self.has_published |= is_publish;
        if self.initialize.take_if(|asked| Some(&*asked) == envelope.answered_id()).is_some() {
            self.encoding = chosen_encoding(body);
        }
        if self.withheld.is_empty() {
            return Ok(());
        }
        // The server knows a withheld document only from the disk, which may be behind the editor. So its
        // diagnostics are dropped, and its edits fail.
        let published = is_publish.then(|| inspect::get(body, &["params", "uri"])).flatten();
        if published.is_some_and(|uri: Uri| self.withheld.contains_key(&uri)) {
            return Err(Interception::default());
        }
        let error = edits::find(envelope, body, |uri| self.error_for(uri));
        let (Some(id), Some(error)) = (&envelope.id, error) else { return Ok(()) };
        let mut interception = Interception::error(id, &error);
        if !envelope.has_method {
            // The edit is a result, so it is the client that waits for an answer.
            std::mem::swap(&mut interception.to_sender, &mut interception.to_receiver);
        }
        Err(interception)
    }

    /// Whether the server has this document open.
    pub fn is_open(&self, uri: &Uri) -> bool {
        self.store.get(uri).is_some()
    }

    /// The documents that the server has open, by name.
    pub fn open_uris(&self) -> Vec<Uri> {
        let mut uris = Vec::from_iter(self.store.iter().map(|held| held.doc.uri.clone()));
        uris.sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
        uris
    }

    /// Withholds a document that keeps making the server fail, and gives the messages for the editor.
    pub fn set_aside(&mut self, uri: &Uri, is_reopen_only: bool) -> Vec<Outgoing> {
        let why = "keeps making the language server fail".into();
        let mut out = Interception::default();
        self.withhold(uri, DesyncReason { code: SET_ASIDE, why, flag: None }, &mut out);
        self.reopen_only.extend(is_reopen_only.then(|| uri.clone()));
        out.to_sender
    }

    fn record_version(&mut self, envelope: &Envelope) {
        if let (Some(uri), Some(version)) = (&envelope.uri, envelope.version)
            && (self.store.get(uri).is_some() || self.withheld.contains_key(uri))
        {
            self.versions.insert(uri.clone(), version);
        }
    }

    /// Applies a notification to our copy. It fails if the parameters are not those of `method`.
    fn apply(&mut self, method: &str, params: Params) -> Result<Decision, Refusal> {
        // The store is given no versions: the server applies what it is sent, in order or not.
        let (DocumentId { uri, version }, changes) = match method {
            DID_OPEN => {
                let DidOpen { named, language_id, text } = sync::opened(params)?;
                self.reopen_only.remove(&named.uri);
                let update = self.store.open(&named.uri, &language_id, None, text);
                return Ok(self.on_update(&named.uri, update));
            }
            DID_CHANGE => sync::changed(params)?,
            DID_SAVE => sync::saved(params).map(|(named, text)| (named, Vec::from_iter(text)))?,
            _ => {
                let uri = sync::closed(&params)?;
                self.store.close(&uri);
                self.versions.remove(&uri);
                self.reopen_only.remove(&uri);
                return Ok(self
                    .withheld
                    .remove(&uri)
                    .map_or(Ok(()), |_| Err(Interception::default())));
            }
        };
        let was_withheld = self.withheld.contains_key(&uri);
        if method == DID_SAVE && !was_withheld {
            return Ok(Ok(()));
        } else if self.reopen_only.contains(&uri) {
            return Ok(Err(Interception::default()));
        }
        let update = self.store.change(&uri, None, changes, self.encoding);
        Ok(match self.on_update(&uri, update) {
            Ok(()) if was_withheld => {
                let to_receiver = Vec::from_iter(self.did_open(&uri, version));
                // The save passes too, since many servers run their slower checks only then.
                let then_passes = method == DID_SAVE;
                Err(Interception { to_receiver, then_passes, ..Interception::default() })
            }
            decision => decision,
        })
    }

    /// `Ok` unless the document is withheld after this update.
    fn on_update(&mut self, uri: &Uri, update: Update) -> Decision {
        let mut interception = Interception::default();
        match update {
            Update::Applied => _ = self.withheld.remove(uri),
            Update::Refused { cause, was_in_sync: true } => {
                self.withhold(uri, cause.into(), &mut interception)
            }
            Update::Refused { .. } | Update::Ignored => {}
        }
        if self.withheld.contains_key(uri) { Err(interception) } else { Ok(()) }
    }

    /// The notification that opens a document with our copy of its text.
    pub fn did_open(&self, uri: &Uri, version: Option<i64>) -> Option<Outgoing> {
        let doc = &self.store.get(uri)?.doc;
        let version = version.or(self.versions.get(uri).copied()).unwrap_or(0);
        Outgoing::did_open(uri, &doc.language_id, version, &doc.text)
    }

    /// Closes a document towards the server, and tells the user.
    fn withhold(&mut self, uri: &Uri, loss: DesyncReason, out: &mut Interception) {
        if let Some(held) = self.store.get(uri).cloned() {
            let params = json!({ "textDocument": { "uri": held.doc.uri } });
            out.to_receiver.extend(notification(DID_CLOSE, params));
            self.store.close(uri);
            self.store.record_dropped_open(uri, &held.doc.language_id);
        }
        self.logger.warn(|| format!("{}: {uri} {}", loss.code, loss.why));
        out.to_sender.extend(show_message(MessageType::WARNING, &explain(uri, &loss)));
        if self.has_published {
            let params = json!({ "uri": uri, "diagnostics": [] });
            out.to_sender.extend(notification(PUBLISH_DIAGNOSTICS, params));
        }
        if self.withheld.len() >= Store::MAX_REFUSED {
            let forgotten = self.withheld.extract_if(|uri, _| !self.store.is_desynced(uri));
            forgotten.for_each(|(uri, _)| _ = self.versions.remove(&uri));
            self.reopen_only.retain(|uri| self.withheld.contains_key(uri));
        }
        self.withheld.insert(uri.clone(), loss);
    }

    /// The answer to a request that concerns a document, if that is withheld.
    fn error_for(&self, uri: &Uri) -> Option<ResponseError> {
        self.withheld.get(uri).map(|loss| request_failed(loss.code, explain(uri, loss)))
    }

    /// What the user is shown if a message opens a document whose URI is too long to hold.
    fn warn_of_long_uri(&self, envelope: &Envelope) -> Option<Outgoing> {
        let is_opened = envelope.has_long_uri && envelope.method.as_deref() == Some(DID_OPEN);
        let text = is_opened.then(|| DesyncReason::explain_long_uri(EFFECT))?;
        self.logger.warn(|| format!("{LONG_URI}: {text}"));
        show_message(MessageType::WARNING, &text)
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

fn explain(uri: &Uri, loss: &DesyncReason) -> String {
    match loss.code {
        SET_ASIDE => loss.explain(uri, "it is set aside", "To try again, reopen"),
        _ => loss.explain(uri, EFFECT, "Reopen"),
    }
}

/// The position encoding in an answer to `initialize`.
pub fn chosen_encoding(answer: &[u8]) -> Encoding {
    let name = inspect::get::<String>(answer, &["result", "capabilities", "positionEncoding"]);
    // clangd's name for it, from before the protocol had one.
    let name = name.or_else(|| inspect::get(answer, &["result", "offsetEncoding"]));
    let known = sync::ENCODINGS.iter().find(|known| Some(known.0) == name.as_deref());
    known.map_or(Encoding::Utf16, |known| known.1)
}
