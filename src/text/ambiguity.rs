//! Staying safe with an editor whose way of counting lines is [unknown](LineEnds::Unknown).
//!
//! The protocol says that a CR with no LF after it ends a line, but many editors keep it within its
//! line. Up to the first such CR, a position means the same place either way. After it, the only place
//! that both ways agree on is the end of the text, because a line past the last one means the end.

use ropey::LineType;

use super::{Edit, EditError, Encoding, LineEnds, Position, Text};
use crate::limits::{Limits, Size};

impl Text {
    /// Whether the place that the editor means by `position` depends on how it counts lines.
    pub fn is_ambiguous(&self, position: Position, encoding: Encoding) -> bool {
        if self.line_ends != Some(LineEnds::Unknown) {
            return false;
        }
        let by_lf = self.with_lf_lines();
        let (usual, other) = (self.offset(position, encoding), by_lf.offset(position, encoding));
        // An editor that counts the CR of a CRLF as a column can name the place just after it. A column
        // that is further out only means the end of the line.
        let is_line_end = || {
            other == usual + 1
                && self.slice(usual..usual + 2) == "\r\n"
                && by_lf.position(other, encoding) != position
        };
        usual != other && !is_line_end()
    }

    /// Whether the editor's text may differ from this, because it made a change at an ambiguous position.
    /// No edit is safe then.
    pub fn is_uncertain(&self) -> bool {
        self.is_uncertain
    }

    pub(crate) fn mark_uncertain(&mut self) {
        self.is_uncertain = true;
    }

    /// Whether an edit that ends at `end` can be sent as it is.
    pub fn is_editable_to(&self, end: usize) -> bool {
        !self.is_uncertain && self.first_ambiguous_cr().is_none_or(|cr| end <= cr)
    }

    /// Edits with the same result as `edits`, which are in order, however the editor counts lines.
    ///
    /// Those that reach past an ambiguous CR become one edit, from before it to the end of the text.
    ///
    /// # Errors
    /// When the text is uncertain, or that edit is too large or covers a character that was not decoded.
    pub fn unambiguous_edits(
        &self,
        mut edits: Vec<Edit>,
        limits: &Limits,
    ) -> Result<Vec<Edit>, EditError> {
        if self.is_uncertain && !edits.is_empty() {
            return Err(EditError::Uncertain);
        }
        let Some(cr) = self.first_ambiguous_cr() else { return Ok(edits) };
        let later = edits.split_off(edits.partition_point(|edit| edit.span.end <= cr));
        let Some(first) = later.first() else { return Ok(edits) };
        let span = first.span.start.min(cr)..self.len();
        if let Some(at) = self.first_replaced(span.clone()) {
            return Err(EditError::Undecodable { line: self.line_of(at) + 1 });
        }
        if self.edited(span.start, &later).map(str::len).sum::<usize>() > limits.max_reply_bytes {
            return Err(EditError::TooLarge { limit: Size::of(limits.max_reply_bytes) });
        }
        let text = self.edited(span.start, &later).collect();
        edits.push(Edit { span, text });
        Ok(edits)
    }

    /// The offset of the first CR that the editor may or may not take for a line ending.
    fn first_ambiguous_cr(&self) -> Option<usize> {
        if self.line_ends != Some(LineEnds::Unknown) || !self.has_lone_cr() {
            return None;
        }
        let line = |offset, ends| self.rope.byte_to_line_idx(offset, ends);
        // Bisect: the two counts agree at `before`, and differ at `after`.
        let (mut before, mut after) = (0, self.len());
        while after - before > 1 {
            let middle = before.midpoint(after);
            if line(middle, LineType::LF) == line(middle, LineType::LF_CR) {
                before = middle;
            } else {
                after = middle;
            }
        }
        Some(before)
    }
}
