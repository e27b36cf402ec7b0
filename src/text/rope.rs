//! The text of a document, cheap to clone and to edit at any size.

use std::borrow::Cow;
use std::fmt;

use ropey::{LineType, Rope};

use super::replacements::Replacements;
use super::{Fragment, Span, TextBuilder};

/// What an editor takes for the end of a line. Positions only agree if we count as it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineEnds {
    /// LF, CRLF and a lone CR, as the protocol says.
    #[default]
    Any,
    /// LF alone. A CR is part of its line.
    Lf,
    /// CR in a text that has only those, and otherwise LF alone.
    OneKind,
    /// Either [`LineEnds::Any`] or [`LineEnds::Lf`]. Lines are counted as the protocol says, and
    /// [`Text::is_ambiguous`] and [`Text::unambiguous_edits`] allow for the other way.
    Unknown,
}

/// Text whose clones share their memory, so that a snapshot costs nothing.
///
/// No method panics: an offset past the end means the end, and one inside a character means that
/// character's start.
#[derive(Clone, Default)]
pub struct Text {
    pub(super) rope: Rope,
    pub(super) replaced: Replacements,
    /// How its lines are counted, once that is decided. It is never [`LineEnds::OneKind`].
    pub(super) line_ends: Option<LineEnds>,
    /// See [`Text::is_uncertain`].
    pub(super) is_uncertain: bool,
}

impl Text {
    /// The most characters that may stand for undecodable input. It is limited because every edit
    /// updates all of their offsets.
    pub const MAX_REPLACED: usize = Replacements::MAX;

    /// The same text, with its lines counted by `ends`, unless that is decided already.
    #[must_use]
    pub fn with_line_ends(self, ends: LineEnds) -> Text {
        let ends = match ends {
            LineEnds::OneKind if !self.has_lf() && self.has_lone_cr() => LineEnds::Any,
            LineEnds::OneKind => LineEnds::Lf,
            ends => ends,
        };
        Text { line_ends: self.line_ends.or(Some(ends)), ..self }
    }

    /// The same text, with only LF ending its lines.
    pub(super) fn with_lf_lines(&self) -> Text {
        Text { line_ends: Some(LineEnds::Lf), ..self.clone() }
    }

    fn has_lf(&self) -> bool {
        self.rope.len_lines(LineType::LF) > 1
    }

    pub(super) fn has_lone_cr(&self) -> bool {
        self.rope.len_lines(LineType::LF_CR) > self.rope.len_lines(LineType::LF)
    }

    pub(super) fn keeps_cr(&self) -> bool {
        self.line_ends == Some(LineEnds::Lf)
    }

    pub(super) fn line_type(&self) -> LineType {
        if self.keeps_cr() { LineType::LF } else { LineType::LF_CR }
    }

    /// Whether more than [`Text::MAX_REPLACED`] characters were replaced, so that not all are known.
    pub fn has_too_many_replaced(&self) -> bool {
        self.replaced.len() > Text::MAX_REPLACED
    }

    /// The length in bytes.
    pub fn len(&self) -> usize {
        self.rope.len()
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The byte at `offset`, if there is one.
    pub fn byte(&self, offset: usize) -> Option<u8> {
        self.rope.get_byte(offset)
    }

    /// The nearest character boundary at or before `offset`.
    pub fn floor(&self, offset: usize) -> usize {
        if offset >= self.len() { self.len() } else { self.rope.floor_char_boundary(offset) }
    }

    fn clamp(&self, span: Span) -> Span {
        let end = self.floor(span.end);
        self.floor(span.start).min(end)..end
    }

    /// The line that holds `offset`, counted from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.rope.byte_to_line_idx(offset.min(self.len()), self.line_type())
    }

    /// The bytes of a line, without its line ending. A line past the last is empty, at the end.
    pub fn line(&self, line: usize) -> Span {
        let lines = self.rope.len_lines(self.line_type());
        if line >= lines {
            return self.len()..self.len();
        }
        let start = self.rope.line_to_byte_idx(line, self.line_type());
        if line + 1 == lines {
            return start..self.len();
        }
        let end = self.rope.line_to_byte_idx(line + 1, self.line_type()) - 1;
        start..end - usize::from(end > start && self.byte(end - 1) == Some(b'\r'))
    }

    /// The first LF at or after `offset`.
    pub(crate) fn find_line_feed(&self, offset: usize) -> Option<usize> {
        let next = self.rope.byte_to_line_idx(offset.min(self.len()), LineType::LF) + 1;
        (next < self.rope.len_lines(LineType::LF))
            .then(|| self.rope.line_to_byte_idx(next, LineType::LF) - 1)
    }

    /// The first line's ending, if there is more than one line.
    pub fn line_ending(&self) -> Option<&'static str> {
        // If the editor might not treat a lone CR as a line ending, never insert more of them.
        let is_lf_safer = self.line_ends == Some(LineEnds::Unknown) && self.has_lf();
        let end = if is_lf_safer { self.with_lf_lines().line(0).end } else { self.line(0).end };
        super::scan::line_ending(self.slice(end..end + 2).as_bytes())
    }

    /// The text of `span`, in the chunks that it is stored in.
    pub fn chunks(&self, span: Span) -> impl Iterator<Item = &str> {
        self.rope.slice(self.clamp(span)).chunks()
    }

    /// The text from `offset` to the end of its chunk.
    pub(crate) fn chunk_from(&self, offset: usize) -> &str {
        let (chunk, start) = self.rope.get_chunk(offset).unwrap_or_default();
        chunk.get(offset - start..).unwrap_or_default()
    }

    /// The text of `span` as one string. It is borrowed if it lies within one chunk.
    pub fn slice(&self, span: Span) -> Cow<'_, str> {
        let slice = self.rope.slice(self.clamp(span));
        slice.as_str().map(Cow::Borrowed).unwrap_or_else(|| {
            let mut copy = String::with_capacity(slice.len());
            copy.extend(slice.chunks());
            Cow::Owned(copy)
        })
    }

    /// The first character in `span` that stands for something undecodable in the editor's text.
    ///
    /// No edit may cover one: it would write U+FFFD over the user's bytes.
    pub fn first_replaced(&self, span: Span) -> Option<usize> {
        self.replaced.first_in(span)
    }

    /// Replaces `span` with `new`.
    pub fn replace(&mut self, span: Span, new: &Fragment) {
        let span = self.clamp(span);
        self.replaced.splice(&span, new.len(), &new.replaced);
        let mut at = span.start;
        if !span.is_empty() {
            self.rope.remove(span);
        }
        for chunk in new.chunks() {
            self.rope.insert(at, chunk);
            at += chunk.len();
        }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Text { rope: Rope::from_str(text), ..Text::default() }
    }
}

impl From<Fragment> for Text {
    fn from(Fragment { small, large, replaced }: Fragment) -> Self {
        let rope = large.unwrap_or_else(|| Rope::from_str(&small));
        Text { rope, replaced, line_ends: None, is_uncertain: false }
    }
}

impl<'a> FromIterator<&'a str> for Text {
    fn from_iter<I: IntoIterator<Item = &'a str>>(parts: I) -> Self {
        let mut text = TextBuilder::new(usize::MAX);
        parts.into_iter().for_each(|part| text.push(part.as_bytes()));
        text.finish().unwrap_or_default().into()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rope.chunks().try_for_each(|chunk| f.write_str(chunk))
    }
}

/// Shows the length alone, so that a document's content cannot reach a log.
impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Text({} bytes)", self.len())
    }
}
