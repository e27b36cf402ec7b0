//! The places in a message that the gate tells apart.

use crate::text::Uri;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Root,
    JsonRpc,
    Id,
    Method,
    Outcome,
    Params,
    Document,
    Changes,
    Change,
    Uri,
    LanguageId,
    Version,
    Text,
    Name,
    Arguments,
    Other,
}

impl Place {
    pub fn member(self, key: &[u8]) -> Place {
        match (self, key) {
            (Place::Root, b"jsonrpc") => Place::JsonRpc,
            (Place::Root, b"id") => Place::Id,
            (Place::Root, b"method") => Place::Method,
            (Place::Root, b"result" | b"error") => Place::Outcome,
            (Place::Root, b"params") => Place::Params,
            (Place::Params, b"textDocument") => Place::Document,
            (Place::Params, b"contentChanges") => Place::Changes,
            (Place::Params, b"name") => Place::Name,
            (Place::Params, b"arguments") => Place::Arguments,
            (Place::Document, b"uri") => Place::Uri,
            (Place::Document, b"languageId") => Place::LanguageId,
            (Place::Document, b"version") => Place::Version,
            (Place::Params | Place::Document | Place::Change, b"text") => Place::Text,
            _ => Place::Other,
        }
    }

    /// Whether a container here can hold another place.
    pub fn has_places(self) -> bool {
        matches!(
            self,
            Place::Root | Place::Params | Place::Document | Place::Changes | Place::Change
        )
    }

    /// The most bytes that are kept of a value here, as written.
    pub fn room(self) -> usize {
        match self {
            Place::Id | Place::Uri => Uri::MAX_BYTES + 2,
            Place::Method | Place::LanguageId | Place::Version => NAME_BYTES,
            _ => 0,
        }
    }
}

pub const NAME_BYTES: usize = 256;
/// No [`Place`] is in a container deeper than this.
pub const TRACKED_DEPTH: usize = 4;
