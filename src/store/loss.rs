//! Which documents a lost update puts out of step, and the words that tell the user why.

use super::sync::{DID_CHANGE, DID_OPEN};
use super::{Cause, Store};
use crate::limits::Size;
use crate::rpc::{Envelope, Refusal};
use crate::text::{Text, Uri, clip, inert};

/// Why a document fell out of step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// The stable name of the refusal.
    pub code: &'static str,
    /// The rest of a sentence that starts with the file's name.
    pub why: String,
    /// What raises the limit, if a limit is the cause.
    pub flag: Option<&'static str>,
}

impl Loss {
    /// What the user reads: the file, the cause, its `effect`, and the remedy.
    ///
    /// `heal` is the verb for what makes the editor send the whole text again.
    pub fn explain(&self, uri: &Uri, effect: &str, heal: &str) -> String {
        let Loss { why, flag, .. } = self;
        let name = inert(&clip(&uri.file_name(), 120));
        let raise = flag.map(|flag| format!(" To raise the limit, start plimsoll with {flag}."));
        let fits = if flag.is_some() { " once it fits" } else { "" };
        format!("{name} {why}, so {effect}.{} {heal} the file{fits}.", raise.unwrap_or_default())
    }

    /// What the user reads of a document whose URI is too long to hold.
    pub fn explain_long_uri(effect: &str) -> String {
        format!("A document's URI is over the {} limit, so {effect}.", Size::of(Uri::MAX_BYTES))
    }
}

impl From<Cause> for Loss {
    fn from(cause: Cause) -> Self {
        let (code, why, flag) = match cause {
            Cause::OverBudget(over) => (over.code(), over.to_string(), Some(over.flag())),
            Cause::OutOfOrder => ("lsp_out_of_order", "was sent changes out of order".into(), None),
            Cause::Undecodable => (
                "lsp_document_not_text",
                format!("has over {} bytes that are not UTF-8", Text::MAX_REPLACED),
                None,
            ),
        };
        Loss { code, why, flag }
    }
}

impl From<Refusal> for Loss {
    fn from(refusal: Refusal) -> Self {
        let flag = match refusal {
            Refusal::TooLarge { .. } => Some("--max-document-bytes and --max-message-bytes"),
            _ => refusal.flag(),
        };
        Loss { code: refusal.code(), why: format!("was sent in a message that {refusal}"), flag }
    }
}

impl Store {
    /// Records that a message was dropped, and gives the documents that were in step until now.
    ///
    /// `refusal` is why, or `None` if the message was sound and its handler failed.
    pub fn lose_message(&mut self, envelope: &Envelope, refusal: Option<Refusal>) -> Vec<Uri> {
        let method = envelope.method.as_deref();
        let may_be_change = method.map_or(!envelope.has_id, |method| method == DID_CHANGE);
        let may_have_changes =
            refusal.is_some_and(|r| envelope.has_changes || r == Refusal::NotJson);
        match (&envelope.uri, method) {
            (Some(uri), Some(DID_OPEN)) => {
                let language_id = envelope.language_id.as_deref().unwrap_or_default();
                Vec::from_iter(self.lose_open(uri, language_id).then(|| uri.clone()))
            }
            (Some(uri), _) if may_be_change => Vec::from_iter(self.lose(uri).then(|| uri.clone())),
            // A change to we know not what: any document may be the one, unless its name is too long to hold.
            (None, Some(DID_CHANGE)) if may_have_changes && !envelope.has_long_uri => {
                let mut all: Vec<_> = self.iter().map(|held| held.doc.uri.clone()).collect();
                all.retain(|uri| self.lose(uri));
                all
            }
            _ => Vec::new(),
        }
    }
}
