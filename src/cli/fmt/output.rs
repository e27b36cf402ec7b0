//! The formatted text of a segment.

use std::io::{self, Write};

use crate::text::{Edit, Text};
use crate::workspace::source::Charset;

/// A formatted segment, stored as its old text and the edits to apply.
pub struct FormattedText {
    pub text: Text,
    /// Where the segment starts in `text`, after any prefix.
    pub start: usize,
    pub edits: Vec<Edit>,
    pub charset: Charset,
    /// Whether this is a file's first segment, which carries any byte-order mark.
    pub is_first: bool,
}

impl FormattedText {
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.text.edited(self.start, &self.edits)
    }

    /// The size of what [`FormattedText::write`] writes.
    pub fn bytes(&self) -> u64 {
        let bom = if self.is_first { self.charset.bom().len() } else { 0 };
        (bom + self.parts().map(|part| self.charset.len_of(part)).sum::<usize>()) as u64
    }

    /// Writes the text in the file's original encoding.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(if self.is_first { self.charset.bom() } else { b"" })?;
        self.parts().try_for_each(|part| self.charset.write(part, out))
    }
}
