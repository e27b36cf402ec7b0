//! Finding the documents that a language server's message would edit.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::inspect;
use crate::rpc::Envelope;
use crate::store::sync::DocumentId;
use crate::text::Uri;

/// A `WorkspaceEdit`, or something that has one as its `edit`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edit {
    changes: Option<HashMap<Uri, IgnoredAny>>,
    document_changes: Option<Vec<DocumentChange>>,
    edit: Option<Box<Edit>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentChange {
    text_document: Option<DocumentId>,
}

/// Calls `look` on each document whose text a message would edit, and gives its first result.
pub fn find<T>(envelope: &Envelope, body: &[u8], look: impl Fn(&Uri) -> Option<T>) -> Option<T> {
    // A quick way out for most messages: they have neither `changes` nor `documentChanges`.
    memchr::memmem::find(body, br#"hanges""#)?;
    let edits: Vec<Edit> = match envelope.method.as_deref() {
        Some("workspace/applyEdit") => vec![inspect::get(body, &["params"])?],
        Some(_) => return None,
        None => {
            let path = &["result"];
            inspect::get(body, path).or_else(|| Some(vec![inspect::get(body, path)?]))?
        }
    };
    edits.iter().map(|edit| edit.edit.as_deref().unwrap_or(edit)).find_map(|edit| {
        let versioned = edit.document_changes.iter().flatten().flat_map(|it| &it.text_document);
        let plain = edit.changes.iter().flat_map(HashMap::keys);
        versioned.map(|named| &named.uri).chain(plain).find_map(&look)
    })
}
