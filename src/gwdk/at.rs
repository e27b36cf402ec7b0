//! Places in a file's source, small enough to keep one for every name.

use crate::text::Span;

/// A range of bytes in a source, which indexes a `str`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct At {
    start: u32,
    end: u32,
}

impl At {
    /// The longest source that places can count in.
    pub const MAX: usize = u32::MAX as usize;

    pub fn new(start: usize, end: usize) -> At {
        At { start: start as u32, end: end.max(start) as u32 }
    }

    /// Where `part`, which is a slice of `source`, lies in it. Any other text is an empty place.
    pub fn of(source: &str, part: &str) -> At {
        let start = part.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
        if start > source.len() { At::default() } else { At::new(start, start + part.len()) }
    }

    /// The line that holds `offset`, without its line feed.
    pub fn line(source: &str, offset: usize) -> At {
        let (before, after) = source.as_bytes().split_at(offset.min(source.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        At::new(start, before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len()))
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
    pub fn to(self, last: At) -> At {
        At::new(self.start(), last.end())
    }

    /// Itself, or `other` if it is empty.
    pub fn or(self, other: At) -> At {
        if self.is_empty() { other } else { self }
    }
}

impl std::ops::Index<At> for str {
    type Output = str;

    fn index(&self, at: At) -> &str {
        self.get(at.span()).unwrap_or_default()
    }
}

/// Either way of naming a part of a source.
pub(super) trait Place: Copy {
    fn within(self, source: &str) -> At;
}

impl Place for At {
    fn within(self, _: &str) -> At {
        self
    }
}

impl Place for &str {
    fn within(self, source: &str) -> At {
        At::of(source, self)
    }
}
