//! Building text from bytes as they arrive, so that it is only ever held once.

use std::fmt;

use ropey::{Rope, RopeBuilder};

use super::replacements::Replacements;

/// Text stays in a plain string up to this size: a keystroke should not cost a rope.
const SMALL_BYTES: usize = 16 * 1024;
const REPLACEMENT: &str = "\u{FFFD}";

/// Text that has arrived and is not yet part of a document.
#[derive(Clone, Default)]
pub struct Fragment {
    pub(super) small: String,
    pub(super) large: Option<Rope>,
    pub(super) replaced: Replacements,
}

impl Fragment {
    /// The length in bytes.
    pub fn len(&self) -> usize {
        self.large.as_ref().map_or(self.small.len(), Rope::len)
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn chunks(&self) -> impl Iterator<Item = &str> {
        self.large.iter().flat_map(Rope::chunks).chain([self.small.as_str()])
    }
}

impl From<&str> for Fragment {
    fn from(text: &str) -> Self {
        Fragment { small: text.to_owned(), ..Fragment::default() }
    }
}

/// Shows the length alone, so that a document's content cannot reach a log.
impl fmt::Debug for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fragment({} bytes)", self.len())
    }
}

/// Turns bytes, split anywhere, into a [`Fragment`]. Past its limit it only counts them.
///
/// Each invalid byte becomes one U+FFFD, and so does each surrogate encoded as UTF-8. That is how
/// editors count them, so the columns that follow stay where they were.
pub struct TextBuilder {
    /// The whole text while it is small. Once it is large, only a final CR that is held back.
    small: String,
    large: Option<RopeBuilder>,
    replaced: Replacements,
    /// The start of a character whose other bytes have not arrived.
    partial: Vec<u8>,
    len: usize,
    limit: usize,
}

impl TextBuilder {
    /// A builder that keeps at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let (small, large, replaced, partial, len) = Default::default();
        TextBuilder { small, large, replaced, partial, len, limit }
    }

    /// Appends bytes.
    pub fn push(&mut self, mut bytes: &[u8]) {
        while let (false, Some((&byte, rest))) = (self.partial.is_empty(), bytes.split_first()) {
            let mut joined = std::mem::take(&mut self.partial);
            joined.push(byte);
            self.decode(&joined);
            bytes = rest;
        }
        self.decode(bytes);
    }

    fn decode(&mut self, mut bytes: &[u8]) {
        loop {
            let error = match simdutf8::compat::from_utf8(bytes) {
                Ok(text) => return self.append(text),
                Err(error) => error,
            };
            let (valid, rest) = bytes.split_at(error.valid_up_to());
            self.append(simdutf8::basic::from_utf8(valid).unwrap_or_default());
            bytes = match rest {
                [0xED, 0xA0..=0xBF, 0x80..=0xBF, after @ ..] => {
                    self.replace(Replacements::push_surrogate);
                    after
                }
                [_, after @ ..]
                    if error.error_len().is_some() && !matches!(rest, [0xED, 0xA0..=0xBF]) =>
                {
                    self.replace(Replacements::push_byte);
                    after
                }
                _ => return self.partial.extend_from_slice(rest),
            };
        }
    }

    fn replace(&mut self, record: fn(&mut Replacements, usize)) {
        if self.len < self.limit && self.replaced.len() <= Replacements::MAX {
            record(&mut self.replaced, self.len);
        }
        self.append(REPLACEMENT);
    }

    fn append(&mut self, text: &str) {
        self.len = self.len.saturating_add(text.len());
        if self.len > self.limit {
            (self.small, self.large, self.replaced) = Default::default();
        } else if self.len <= SMALL_BYTES {
            self.small.push_str(text);
        } else if !text.is_empty() {
            // The rope would count a CR and an LF as two line endings if they were appended
            // separately.
            let (first, rest) = text.split_at(usize::from(text.starts_with('\n')));
            let (middle, last) = rest.split_at(rest.len() - usize::from(rest.ends_with('\r')));
            let large = self.large.get_or_insert_with(RopeBuilder::new);
            large.append(&(std::mem::replace(&mut self.small, last.into()) + first));
            large.append(middle);
        }
    }

    /// The text, or its length if that is over the limit.
    pub fn finish(mut self) -> Result<Fragment, usize> {
        for _ in 0..self.partial.len() {
            self.replace(Replacements::push_byte);
        }
        if self.len > self.limit {
            return Err(self.len);
        }
        let large = self.large.map(|mut large| {
            large.append(&std::mem::take(&mut self.small));
            large.finish()
        });
        Ok(Fragment { small: self.small, large, replaced: self.replaced })
    }
}
