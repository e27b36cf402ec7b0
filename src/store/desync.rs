//! Which documents a dropped message leaves out of sync, and the explanation that the user gets.

use super::sync::{DID_CHANGE, DID_OPEN};
use super::{Store, UpdateError};
use crate::limits::Size;
use crate::rpc::{Envelope, Refusal};
use crate::text::{Text, Uri, break_links, clip};

/// Why the server's text of a document no longer matches the editor's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DesyncReason {
    /// The stable name of the refusal.
    pub code: &'static str,
    /// The rest of a sentence that starts with the file's name.
    pub why: String,
    /// The flag that raises the limit, if a limit is the cause.
    pub flag: Option<&'static str>,
}

impl DesyncReason {
    /// The message for the user. It gives the file, the cause, its `effect` and the remedy.
    ///
    /// `action` is the verb for what makes the editor send the whole text again, such as "Reopen".
    pub fn explain(&self, uri: &Uri, effect: &str, action: &str) -> String {
        let DesyncReason { why, flag, .. } = self;
        let name = break_links(&clip(&uri.file_name(), 120));
        let raise = flag.map(|flag| format!(" To raise the limit, start plimsoll with {flag}."));
        let fits = if flag.is_some() { " once it fits" } else { "" };
        format!("{name} {why}, so {effect}.{} {action} the file{fits}.", raise.unwrap_or_default())
    }

    /// The message for a document whose URI is over the limit.
    pub fn explain_long_uri(effect: &str) -> String {
        format!("A document's URI is over the {} limit, so {effect}.", Size::of(Uri::MAX_BYTES))
    }
}

impl From<UpdateError> for DesyncReason {
    fn from(cause: UpdateError) -> Self {
        let (code, why, flag) = match cause {
            UpdateError::OverBudget(over) => (over.code(), over.to_string(), Some(over.flag())),
            UpdateError::OutOfOrder => {
                ("lsp_out_of_order", "was sent changes out of order".into(), None)
            }
            UpdateError::Undecodable => (
                "lsp_document_not_text",
                format!("has over {} bytes that are not UTF-8", Text::MAX_REPLACED),
                None,
            ),
        };
        DesyncReason { code, why, flag }
    }
}

impl From<Refusal> for DesyncReason {
    fn from(refusal: Refusal) -> Self {
        let flag = match refusal {
            Refusal::TooLarge { .. } => Some("--max-document-bytes and --max-message-bytes"),
            _ => refusal.flag(),
        };
        let why = format!("was sent in a message that {refusal}");
        DesyncReason { code: refusal.code(), why, flag }
    }
}

impl Store {
    /// Records that a message was dropped, and returns the documents that this puts out of sync.
    ///
    /// `refusal` is the reason, or `None` if the message was valid and its handler failed.
    pub fn record_dropped_message(
        &mut self,
        envelope: &Envelope,
        refusal: Option<Refusal>,
    ) -> Vec<Uri> {
        let method = envelope.method.as_deref();
        let may_be_change = method.map_or(!envelope.has_id, |method| method == DID_CHANGE);
        let may_have_changes =
            refusal.is_some_and(|r| envelope.has_changes || r == Refusal::NotJson);
        let mut uris = match (&envelope.uri, method) {
            (Some(uri), Some(DID_OPEN)) => {
                let language_id = envelope.language_id.as_deref().unwrap_or_default();
                let was_in_sync = self.record_dropped_open(uri, language_id);
                return Vec::from_iter(was_in_sync.then(|| uri.clone()));
            }
            (Some(uri), _) if may_be_change => vec![uri.clone()],
            // The change names no document, so it may have been for any of them. A URI that is too
            // long is an exception, because no stored document has one.
            (None, Some(DID_CHANGE)) if may_have_changes && !envelope.has_long_uri => {
                self.iter().map(|stored| stored.doc.uri.clone()).collect()
            }
            _ => Vec::new(),
        };
        uris.retain(|uri| self.mark_stale(uri));
        uris
    }
}
