//! Collecting a formatter's many small changes into a few edits that an editor applies at once.

use super::{Span, Splice, Text};
use crate::limits::{Limits, Size};

/// An unchanged stretch shorter than this is cheaper to resend than to skip with another edit.
const LONG_BYTES: usize = 64 * 1024;

/// New text for a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What is replaced.
    pub span: Span,
    /// What takes its place.
    pub text: String,
}

impl Text {
    /// The chunks of the text from `start` on, with `edits` applied.
    pub fn edited<'a>(&'a self, start: usize, edits: &'a [Edit]) -> impl Iterator<Item = &'a str> {
        let starts = [start].into_iter().chain(edits.iter().map(|edit| edit.span.end));
        starts.zip(edits.iter().map(Some).chain([None])).flat_map(|(start, edit)| {
            let end = edit.map_or(self.len(), |edit| edit.span.start);
            self.chunks(start..end).chain(edit.map(|edit| edit.text.as_str()))
        })
    }
}

/// Why a set of edits cannot be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The new text is over the reply limit.
    #[error(
        "The new text is over the {limit} limit for one reply, so nothing is changed. \
         To raise the limit, start plimsoll with --max-reply-bytes."
    )]
    TooLarge {
        /// That limit.
        limit: Size,
    },
    /// The edits would write U+FFFD over bytes that could not be decoded.
    #[error(
        "Line {line} holds text that is not valid Unicode, which this edit would overwrite, \
         so nothing is changed. Convert the file to UTF-8."
    )]
    Undecodable {
        /// Where they are, counted from 1.
        line: usize,
    },
    /// The edits were asked for at a position that [is ambiguous](Text::is_ambiguous).
    #[error(
        "A carriage return (CR) before this place ends a line in some editors and not in others, \
         so nothing is changed. Remove it, or format the whole file."
    )]
    Ambiguous,
    /// The text [is uncertain](Text::is_uncertain).
    #[error(
        "This file was edited after a carriage return (CR) that ends a line in some editors and not in \
         others, so the server's copy may be wrong and nothing is changed. Save and reopen the file."
    )]
    Uncertain,
}

/// A sink for changes to a text, given in order. It merges them to fit [`Limits::max_edits`].
///
/// Changes on one line are merged, because editors pay for the whole line on each edit. They are
/// kept apart only when a large share of a large text lies between them.
///
/// ```
/// use plimsoll::limits::Limits;
/// use plimsoll::text::{Edit, Edits, Text};
///
/// let text = Text::from("[1,2,3]");
/// let mut edits = Edits::new(&text, &Limits::default());
/// edits.replace(3..3, " ")?;
/// edits.replace(5..5, " ")?;
/// assert_eq!(edits.into_vec(), [Edit { span: 3..5, text: " 2, ".into() }]);
/// # Ok::<(), plimsoll::text::EditError>(())
/// ```
pub struct Edits<'a> {
    text: &'a Text,
    edits: Vec<Edit>,
    max_edits: usize,
    max_bytes: usize,
    /// The new text in all edits but the last.
    earlier_bytes: usize,
    /// Changes at most this far apart are merged, so the text has no room for more than `max_edits`
    /// edits.
    merge_distance: usize,
    /// The rope's chunk that was last copied from, and its offset.
    chunk: (&'a str, usize),
}

impl<'a> Edits<'a> {
    /// An empty set of edits to `text`.
    pub fn new(text: &'a Text, limits: &Limits) -> Self {
        let max_edits = limits.max_edits.max(1);
        Edits {
            text,
            edits: Vec::new(),
            max_edits,
            max_bytes: limits.max_reply_bytes,
            earlier_bytes: 0,
            merge_distance: text.len() / max_edits,
            chunk: ("", 0),
        }
    }

    /// An empty set for the same text and limits, for another thread's share of the work.
    pub(crate) fn sibling(&self) -> Self {
        Edits { edits: Vec::new(), earlier_bytes: 0, ..*self }
    }

    /// Replaces `span` with `new`. The span must not start before the end of the last change.
    ///
    /// # Errors
    /// When the edits no longer fit in a reply, or would cover a character that was not decoded.
    pub fn replace(&mut self, span: Span, new: &str) -> Result<(), EditError> {
        let text = self.text;
        let undecodable = |at| Err(EditError::Undecodable { line: text.line_of(at) + 1 });
        if let Some(at) = text.first_replaced(span.clone()) {
            return undecodable(at);
        }
        let kept = self.edits.last().map(|last| last.span.end..span.start);
        let undecoded = kept.clone().and_then(|kept| text.first_replaced(kept));
        let is_near = |kept: &Span| {
            let is_long = kept.len() > LONG_BYTES.max(text.len() / 8);
            kept.len() <= self.merge_distance
                || (!is_long && text.line_of(kept.start) == text.line_of(kept.end))
        };
        let is_full = self.edits.len() == self.max_edits;
        match (undecoded, kept) {
            (Some(at), _) if is_full => return undecodable(at),
            (None, Some(kept)) if is_full || is_near(&kept) => self.copy(kept),
            _ => {
                self.earlier_bytes += self.edits.last().map_or(0, |last| last.text.len());
                self.edits.push(Edit { span: span.clone(), text: String::new() });
            }
        }
        if let Some(last) = self.edits.last_mut() {
            if self.earlier_bytes + last.text.len() + new.len() > self.max_bytes {
                return Err(EditError::TooLarge { limit: Size::of(self.max_bytes) });
            }
            last.span.end = span.end;
            last.text.push_str(new);
        }
        Ok(())
    }

    /// Replaces the whole text with `new`, in one edit that leaves out their common prefix and
    /// suffix.
    ///
    /// # Errors
    /// As for [`Edits::replace`].
    pub fn rewrite(&mut self, new: &Text) -> Result<(), EditError> {
        let text = self.text;
        // An editor has no position within a character, or between CR and LF.
        let is_inside =
            |at: usize| text.floor(at) != at || (at > 0 && text.slice(at - 1..at + 1) == "\r\n");
        let Splice { mut start, removed, inserted } = text.difference(new);
        if removed == 0 && inserted == 0 {
            return Ok(());
        }
        let mut kept = text.len() - start - removed;
        start -= usize::from(is_inside(start));
        kept -= usize::from(is_inside(text.len() - kept));
        let span = start..text.len() - kept;
        self.replace(span.clone(), "")?;
        new.chunks(start..new.len() - kept)
            .try_for_each(|part| self.replace(span.end..span.end, part))
    }

    /// How many unchanged bytes may lie between two changes in `span` that are merged. Nothing is merged
    /// if the span holds a character that was not decoded.
    pub(super) fn merge_distance_in(&self, span: Span) -> usize {
        if self.text.first_replaced(span).is_none() { self.merge_distance } else { 0 }
    }

    /// Extends the last edit over text that does not change.
    fn copy(&mut self, kept: Span) {
        let Some(last) = self.edits.last_mut() else { return };
        let mut at = kept.start;
        while at < kept.end {
            if !(self.chunk.1..self.chunk.1 + self.chunk.0.len()).contains(&at) {
                self.chunk = self.text.rope.get_chunk(at).unwrap_or_default();
            }
            let (chunk, start) = self.chunk;
            let part = chunk
                .get(at - start..chunk.len().min(kept.end - start))
                .filter(|part| !part.is_empty());
            let Some(part) = part else { return };
            last.text.push_str(part);
            at += part.len();
        }
    }

    /// The text as the edits leave it.
    pub fn applied(self) -> Text {
        self.text.edited(0, &self.edits).collect()
    }

    /// The edits, in order and apart from one another.
    pub fn into_vec(self) -> Vec<Edit> {
        self.edits
    }
}
