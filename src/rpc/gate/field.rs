//! The fields of a message that the gate tells apart, such as `id` or `params.textDocument.uri`.

use crate::text::Uri;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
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

impl Field {
    pub fn member(self, key: &[u8]) -> Field {
        match (self, key) {
            (Field::Root, b"jsonrpc") => Field::JsonRpc,
            (Field::Root, b"id") => Field::Id,
            (Field::Root, b"method") => Field::Method,
            (Field::Root, b"result" | b"error") => Field::Outcome,
            (Field::Root, b"params") => Field::Params,
            (Field::Params, b"textDocument") => Field::Document,
            (Field::Params, b"contentChanges") => Field::Changes,
            (Field::Params, b"name") => Field::Name,
            (Field::Params, b"arguments") => Field::Arguments,
            (Field::Document, b"uri") => Field::Uri,
            (Field::Document, b"languageId") => Field::LanguageId,
            (Field::Document, b"version") => Field::Version,
            (Field::Params | Field::Document | Field::Change, b"text") => Field::Text,
            _ => Field::Other,
        }
    }

    /// Whether a container here can hold another field.
    pub fn has_fields(self) -> bool {
        matches!(
            self,
            Field::Root | Field::Params | Field::Document | Field::Changes | Field::Change
        )
    }

    /// The most bytes that are kept of a value here, as written.
    pub fn max_bytes(self) -> usize {
        match self {
            Field::Id | Field::Uri => Uri::MAX_BYTES + 2,
            Field::Method | Field::LanguageId | Field::Version => NAME_BYTES,
            _ => 0,
        }
    }
}

pub const NAME_BYTES: usize = 256;
/// No [`Field`] is in a container deeper than this.
pub const TRACKED_DEPTH: usize = 4;
