//! Conversions between the protocol's values and the byte offsets that languages use.

use lsp_types::error_codes::{REQUEST_CANCELLED, REQUEST_FAILED};
use lsp_types::{MarkupContent, MarkupKind, TextEdit};
use serde::Serialize;

use crate::lang::{Failure, Markup, SymbolKind};
use crate::limits::Limits;
use crate::rpc::ResponseError;
use crate::store::sync::ClientRange;
use crate::text::{Edit, EditError, Encoding, Locator, Position, Span, Text, Uri};

/// Replaces `lsp_types::Location`, whose URI type rejects names that editors use.
#[derive(Serialize)]
pub struct Location {
    pub uri: Uri,
    pub range: lsp_types::Range,
}

/// Clamps a line or a column to the range of the protocol's `uinteger`.
pub fn uinteger(number: usize) -> u32 {
    number.min(i32::MAX as usize) as u32
}

/// Converts between offsets and positions in one text. It is fastest when offsets come in order.
pub struct Ranges<'a> {
    text: &'a Text,
    encoding: Encoding,
    locator: Locator<'a>,
}

impl<'a> Ranges<'a> {
    pub fn new(text: &'a Text, encoding: Encoding) -> Self {
        Ranges { text, encoding, locator: Locator::new(text, encoding) }
    }

    pub fn offset(&self, position: Position) -> usize {
        self.text.offset(position, self.encoding)
    }

    pub fn span(&self, range: ClientRange) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    /// The offset of a position at which an edit is requested. It fails if the editor might mean
    /// another offset.
    pub fn offset_to_edit(&self, position: Position) -> Result<usize, Failure> {
        if self.text.is_uncertain() {
            Err(EditError::Uncertain.into())
        } else if self.text.is_ambiguous(position, self.encoding) {
            Err(EditError::Ambiguous.into())
        } else {
            Ok(self.offset(position))
        }
    }

    /// The same, for a range.
    pub fn span_to_edit(&self, range: ClientRange) -> Result<Span, Failure> {
        let (start, end) = (self.offset_to_edit(range.start)?, self.offset_to_edit(range.end)?);
        Ok(start.min(end)..start.max(end))
    }

    pub fn position(&mut self, offset: usize) -> lsp_types::Position {
        let Position { line, column } = self.locator.position(offset);
        lsp_types::Position::new(uinteger(line), uinteger(column))
    }

    pub fn range(&mut self, span: &Span) -> lsp_types::Range {
        lsp_types::Range::new(self.position(span.start), self.position(span.end))
    }

    /// Converts edits that are in order, and merges those that the editor might otherwise misplace.
    pub fn edits(&mut self, edits: Vec<Edit>, limits: &Limits) -> Result<Vec<TextEdit>, Failure> {
        Ok(self.convert(self.text.unambiguous_edits(edits, limits)?))
    }

    /// Converts edits without merging them, or returns `None` if the editor might misplace one.
    /// Lists of choices use this, because merging would copy the rest of the text for each choice.
    pub fn exact_edits(&mut self, edits: Vec<Edit>) -> Option<Vec<TextEdit>> {
        let are_safe = edits.iter().all(|edit| self.text.is_editable_to(edit.span.end));
        are_safe.then(|| self.convert(edits))
    }

    fn convert(&mut self, edits: Vec<Edit>) -> Vec<TextEdit> {
        edits.into_iter().map(|edit| TextEdit::new(self.range(&edit.span), edit.text)).collect()
    }
}

/// The protocol's number for a symbol kind. Unless a client declares more, it only knows the kinds
/// up to `Array`.
pub fn symbol_kind(kind: SymbolKind, knows_all: bool) -> u8 {
    (if knows_all || kind as u8 <= SymbolKind::Array as u8 { kind } else { SymbolKind::Field })
        as u8
}

pub fn markup(markup: &Markup, as_markdown: bool) -> MarkupContent {
    if as_markdown {
        MarkupContent { kind: MarkupKind::Markdown, value: markup.markdown().into() }
    } else {
        MarkupContent { kind: MarkupKind::PlainText, value: markup.plain().into() }
    }
}

impl From<Failure> for ResponseError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Cancelled(_) => ResponseError::new(REQUEST_CANCELLED, failure.to_string()),
            Failure::Edit(EditError::TooLarge { limit }) => ResponseError::reply_too_large(limit),
            _ => ResponseError::new(REQUEST_FAILED, failure.to_string()),
        }
    }
}
