//! Between the protocol's values and the languages' plain ones.

pub use lsp_types::TextEdit;
use lsp_types::error_codes::{REQUEST_CANCELLED, REQUEST_FAILED};
use lsp_types::{MarkupContent, MarkupKind};
use serde::Serialize;

use crate::lang::{Failure, Markup, SymbolKind};
use crate::limits::Limits;
use crate::rpc::ResponseError;
pub use crate::store::sync::{Position, Range};
use crate::text::{self, Edit, EditError, Encoding, Locator, Span, Text, Uri};

/// lsp-types has one too, but its URI type refuses names that editors use.
#[derive(Serialize)]
pub struct Location {
    pub uri: Uri,
    pub range: lsp_types::Range,
}

/// A line or a column as the protocol holds it.
pub fn uinteger(number: usize) -> u32 {
    number.min(i32::MAX as usize) as u32
}

/// Converts places in one text. It is fastest when given them in order.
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
        self.text.offset(position.into(), self.encoding)
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    /// The offset of a position at which an edit is asked for, which must be beyond doubt.
    pub fn offset_to_edit(&self, position: Position) -> Result<usize, Failure> {
        if self.text.is_uncertain() {
            Err(EditError::Uncertain.into())
        } else if self.text.is_ambiguous(position.into(), self.encoding) {
            Err(EditError::Ambiguous.into())
        } else {
            Ok(self.offset(position))
        }
    }

    /// The same, for a range.
    pub fn span_to_edit(&self, range: Range) -> Result<Span, Failure> {
        let (start, end) = (self.offset_to_edit(range.start)?, self.offset_to_edit(range.end)?);
        Ok(start.min(end)..start.max(end))
    }

    pub fn position(&mut self, offset: usize) -> lsp_types::Position {
        let text::Position { line, column } = self.locator.position(offset);
        lsp_types::Position::new(uinteger(line), uinteger(column))
    }

    pub fn range(&mut self, span: &Span) -> lsp_types::Range {
        lsp_types::Range::new(self.position(span.start), self.position(span.end))
    }

    /// Edits in order, joined where the editor might otherwise misplace them.
    pub fn edits(&mut self, edits: Vec<Edit>, limits: &Limits) -> Result<Vec<TextEdit>, Failure> {
        Ok(self.convert(self.text.unambiguous_edits(edits, limits)?))
    }

    /// Edits just as they are, unless the editor might misplace one. It is for lists of choices, which
    /// cannot each afford a copy of the rest of the text.
    pub fn exact_edits(&mut self, edits: Vec<Edit>) -> Option<Vec<TextEdit>> {
        let are_safe = edits.iter().all(|edit| self.text.is_editable_to(edit.span.end));
        are_safe.then(|| self.convert(edits))
    }

    fn convert(&mut self, edits: Vec<Edit>) -> Vec<TextEdit> {
        edits.into_iter().map(|edit| TextEdit::new(self.range(&edit.span), edit.text)).collect()
    }
}

/// A symbol's kind for a client, which knows only the first ones unless it says otherwise.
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
