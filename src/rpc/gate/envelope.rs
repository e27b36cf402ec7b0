//! What the gate learns of a message, and which kind of message that makes it.

use crate::rpc::Id;
use crate::text::Uri;

/// What a message says about itself, as far as could be found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    /// Its id, if that is a number or a string of a usable length.
    pub id: Option<Id>,
    /// Whether it has an `id` member at all.
    pub has_id: bool,
    /// Whether it has a `result` or an `error` member.
    pub has_outcome: bool,
    /// Whether its parameters have `contentChanges`.
    pub has_changes: bool,
    /// Whether it has a `jsonrpc` member, which a line of a log has not.
    pub has_jsonrpc: bool,
    /// Whether it names a method, even one that is too long to keep.
    pub is_call: bool,
    /// Whether it names a document by a URI that is too long to keep.
    pub has_long_uri: bool,
    /// Whether it ends within an object or an array.
    pub is_cut: bool,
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
        self.has_outcome && !self.is_call
    }

    /// Whether it awaits no answer, unless its id was lost with a part of it.
    pub fn is_notification(&self) -> bool {
        self.is_call && !self.has_id
    }

    /// Its id, if it awaits an answer.
    pub fn request_id(&self) -> Option<&Id> {
        self.id.as_ref().filter(|_| self.is_call)
    }

    /// The id of the request that it answers.
    pub fn answered_id(&self) -> Option<&Id> {
        self.id.as_ref().filter(|_| !self.is_call)
    }

    /// Whether it is a request whose id is `null`, too long to keep, or otherwise of no use.
    pub fn has_unusable_id(&self) -> bool {
        self.is_call && self.has_id && self.id.is_none()
    }
}
