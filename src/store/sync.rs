//! The notifications that keep documents in step with an editor's, decoded for the [`Store`](super::Store).

use serde::Deserialize;

use super::Change;
use crate::rpc::{Params, Refusal, TextSlot};
use crate::text::{self, Encoding, Fragment, LineEnds, Uri, clip};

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

/// A position from the client. Clients say "the end" with numbers too large for lsp-types.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Position {
    line: usize,
    character: usize,
}

impl From<Position> for text::Position {
    fn from(Position { line, character }: Position) -> Self {
        text::Position { line, column: character }
    }
}

/// A range from the client.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Range {
    /// Its first position.
    pub start: Position,
    /// The position after its last.
    pub end: Position,
}

/// The document that a message is about.
#[derive(Debug, Deserialize)]
pub struct Named {
    /// Its name.
    pub uri: Uri,
    /// The editor's number for its text.
    pub version: Option<i64>,
}

/// A document that the editor has opened.
#[derive(Debug)]
pub struct Opened {
    /// Its name and version.
    pub named: Named,
    /// The editor's name for its language.
    pub language_id: String,
    /// Its text, or the length of that if it is over the document limit.
    pub text: Result<Fragment, usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct About<T> {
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
pub fn opened(mut params: Params) -> Result<Opened, Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Item {
        uri: Uri,
        #[serde(default)]
        language_id: String,
        version: Option<i64>,
        text: TextSlot,
    }
    let Item { uri, language_id, version, text } = params.parse::<About<_>>()?.text_document;
    let (language_id, text) = (clip(&language_id, MAX_LANGUAGE_ID_CHARS), params.take_text(text)?);
    Ok(Opened { named: Named { uri, version }, language_id, text })
}

/// Decodes [`DID_CHANGE`].
///
/// # Errors
/// When the parameters are not that method's.
pub fn changed(mut params: Params) -> Result<(Named, Vec<Change>), Refusal> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Changed {
        text_document: Named,
        content_changes: Vec<Step>,
    }
    #[derive(Deserialize)]
    struct Step {
        range: Option<Range>,
        text: TextSlot,
    }
    let Changed { text_document, content_changes } = params.parse()?;
    let changes = content_changes.into_iter().map(|step| {
        let range = step.range.map(|range| (range.start.into(), range.end.into()));
        Ok(Change { range, text: params.take_text(step.text)? })
    });
    Ok((text_document, changes.collect::<Result<_, _>>()?))
}

/// Decodes [`DID_SAVE`]. The saved text, if it came too, is given as a change to everything.
///
/// # Errors
/// When the parameters are not that method's.
pub fn saved(mut params: Params) -> Result<(Named, Option<Change>), Refusal> {
    let About { text_document, text } = params.parse()?;
    let text = text.map(|text| params.take_text(text)).transpose()?;
    Ok((text_document, text.map(|text| Change { range: None, text })))
}

/// Decodes [`DID_CLOSE`].
///
/// # Errors
/// When the parameters are not that method's.
pub fn closed(params: &Params) -> Result<Uri, Refusal> {
    Ok(params.parse::<About<Named>>()?.text_document.uri)
}
