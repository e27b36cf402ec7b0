//! Decoding the notifications that keep the [`Store`](super::Store) in sync with an editor.

use serde::Deserialize;

use super::Change;
use crate::rpc::{Params, Refusal, TextSlot};
use crate::text::{Encoding, Fragment, LineEnds, Position, Uri, clip};

/// The method that [`opened`] decodes.
pub const DID_OPEN: &str = "textDocument/didOpen";
/// The method that [`changed`] decodes.
pub const DID_CHANGE: &str = "textDocument/didChange";
/// The method that [`saved`] decodes.
pub const DID_SAVE: &str = "textDocument/didSave";
/// The method that [`closed`] decodes.
pub const DID_CLOSE: &str = "textDocument/didClose";

/// The protocol's name for each encoding.
pub const ENCODINGS: [(&str, Encoding); 3] =
    [("utf-8", Encoding::Utf8), ("utf-16", Encoding::Utf16), ("utf-32", Encoding::Utf32)];

const MAX_LANGUAGE_ID_CHARS: usize = 64;

/// A range from the client.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct ClientRange {
    /// Its first position.
    pub start: Position,
    /// The position after its last.
    pub end: Position,
}

/// The document that a message is about.
#[derive(Debug, Deserialize)]
pub struct DocumentId {
    /// Its name.
    pub uri: Uri,
    /// The editor's version number for its text.
    pub version: Option<i64>,
}

/// A document that the editor has opened.
#[derive(Debug)]
pub struct DidOpen {
    /// Its name and version.
    pub named: DocumentId,
    /// The editor's name for its language.
    pub language_id: String,
    /// Its text, or the length of that if it is over the document limit.
    pub text: Result<Fragment, usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentParams<T> {
    text_document: T,
    text: Option<TextSlot>,
}

/// How the editor of this name counts lines.
pub fn line_ends(client_name: Option<&str>) -> LineEnds {
    match client_name.unwrap_or_default() {
        "Neovim" => LineEnds::OneKind,
        // lsp-mode calls itself "emacs".
        "helix" | "Eglot" | "emacs" => LineEnds::Lf,
        "Visual Studio Code"
        | "Visual Studio Code - Insiders"
        | "Code - OSS"
        | "VSCodium"
        | "code-server" => LineEnds::Any,
        _ => LineEnds::Unknown,
    }
}

/// Decodes [`DID_OPEN`].
///
/// # Errors
/// When the parameters are not that method's.
pub fn opened(mut params: Params) -> Result<DidOpen, Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Item {
        uri: Uri,
        #[serde(default)]
        language_id: String,
        version: Option<i64>,
        text: TextSlot,
    }
    let item: Item = params.parse::<DocumentParams<_>>()?.text_document;
    let language_id = clip(&item.language_id, MAX_LANGUAGE_ID_CHARS);
    let text = params.take_text(item.text)?;
    Ok(DidOpen { named: DocumentId { uri: item.uri, version: item.version }, language_id, text })
}

/// Decodes [`DID_CHANGE`].
///
/// # Errors
/// When the parameters are not that method's.
pub fn changed(mut params: Params) -> Result<(DocumentId, Vec<Change>), Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ChangeParams {
        text_document: DocumentId,
        content_changes: Vec<ContentChange>,
    }
    #[derive(Deserialize)]
    struct ContentChange {
        range: Option<ClientRange>,
        text: TextSlot,
    }
    let ChangeParams { text_document, content_changes } = params.parse()?;
    let changes = content_changes.into_iter().map(|change| {
        let range = change.range.map(|range| (range.start, range.end));
        Ok(Change { range, text: params.take_text(change.text)? })
    });
    Ok((text_document, changes.collect::<Result<_, _>>()?))
}

/// Decodes [`DID_SAVE`]. If the saved text is included, it is returned as a change of the whole
/// text.
///
/// # Errors
/// When the parameters are not that method's.
pub fn saved(mut params: Params) -> Result<(DocumentId, Option<Change>), Refusal> {
    let DocumentParams { text_document, text } = params.parse()?;
    let text = text.map(|text| params.take_text(text)).transpose()?;
    Ok((text_document, text.map(|text| Change { range: None, text })))
}

/// Decodes [`DID_CLOSE`].
///
/// # Errors
/// When the parameters are not that method's.
pub fn closed(params: &Params) -> Result<Uri, Refusal> {
    Ok(params.parse::<DocumentParams<DocumentId>>()?.text_document.uri)
}
