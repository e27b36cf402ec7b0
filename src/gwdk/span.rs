//! Spans of a file's source, half the size of a [`Span`], because one is kept for every name.

use crate::text::Span;

/// A range of bytes in a source, which indexes a `str`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Span32 {
    start: u32,
    end: u32,
}

impl Span32 {
    /// The longest source that these spans can address.
    pub const MAX: usize = u32::MAX as usize;

    pub fn new(start: usize, end: usize) -> Span32 {
        Span32 { start: start as u32, end: end.max(start) as u32 }
    }

    /// The span of `part`, which must be a slice of `source`. Any other string gives an empty span.
    pub fn of(source: &str, part: &str) -> Span32 {
        let start = part.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
        if start > source.len() {
            Span32::default()
        } else {
            Span32::new(start, start + part.len())
        }
    }

    /// The line that holds `offset`, without its line feed.
    pub fn line(source: &str, offset: usize) -> Span32 {
        let (before, after) = source.as_bytes().split_at(offset.min(source.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        Span32::new(start, before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len()))
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn span(self) -> Span {
        self.start()..self.end()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether a cursor at `offset` is in it or at either end.
    pub fn touches(self, offset: usize) -> bool {
        (self.start()..=self.end()).contains(&offset)
    }

    /// From its start to the end of `last`.
    pub fn to(self, last: Span32) -> Span32 {
        Span32::new(self.start(), last.end())
    }

    /// Itself, or `other` if it is empty.
    pub fn or(self, other: Span32) -> Span32 {
        if self.is_empty() { other } else { self }
    }
}

impl std::ops::Index<Span32> for str {
    type Output = str;

    fn index(&self, at: Span32) -> &str {
        self.get(at.span()).unwrap_or_default()
    }
}

/// A part of a source, given as a span or as a slice.
pub(super) trait ToSpan: Copy {
    fn within(self, source: &str) -> Span32;
}

impl ToSpan for Span32 {
    fn within(self, _: &str) -> Span32 {
        self
    }
}

impl ToSpan for &str {
    fn within(self, source: &str) -> Span32 {
        Span32::of(source, self)
    }
}
