//! What the gate learns of a message, and which kind of message that makes it.

use crate::rpc::id::Id;
use crate::text::Uri;

/// A message's id, method and document, as far as they could be found without decoding it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    /// Its id, if that is a number or a string of a usable length.
    pub id: Option<Id>,
    /// Whether it has an `id` member at all.
    pub has_id: bool,
    /// Whether it has a `result` or an `error` member.
    pub has_result_or_error: bool,
    /// Whether its parameters have `contentChanges`.
    pub has_changes: bool,
    /// Whether it has a `jsonrpc` member, which tells it from a line of a JSON log.
    pub has_jsonrpc: bool,
    /// Whether it names a method, even one that is too long to keep.
    pub has_method: bool,
    /// Whether it names a document by a URI that is too long to keep.
    pub has_long_uri: bool,
    /// Whether it ends within an object or an array.
    pub is_truncated: bool,
    /// Its method.
    pub method: Option<String>,
    /// The document that it names.
    pub uri: Option<Uri>,
    /// That document's language.
    pub language_id: Option<String>,
    /// That document's version.
    pub version: Option<i64>,
}

impl Envelope {
    /// Whether it answers a request.
    pub fn is_response(&self) -> bool {
        self.has_result_or_error && !self.has_method
    }

    /// Whether it has a method and no id. A truncated request can look like this too.
    pub fn is_notification(&self) -> bool {
        self.has_method && !self.has_id
    }

    /// Its id, if it awaits an answer.
    pub fn request_id(&self) -> Option<&Id> {
        self.id.as_ref().filter(|_| self.has_method)
    }

    /// The id of the request that it answers.
    pub fn answered_id(&self) -> Option<&Id> {
        self.id.as_ref().filter(|_| !self.has_method)
    }

    /// Whether it is a request whose id is `null`, too long to keep, or otherwise of no use.
    pub fn has_unusable_id(&self) -> bool {
        self.has_method && self.has_id && self.id.is_none()
    }
}
