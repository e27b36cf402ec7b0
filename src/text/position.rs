//! Lines and columns as an editor counts them, to and from byte offsets.

use super::{Span, Text};

/// The unit that a column is counted in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// Bytes.
    Utf8,
    /// UTF-16 code units, the protocol's default.
    #[default]
    Utf16,
    /// Characters.
    Utf32,
}

/// A line and a column, counted from 0. It deserialises from the protocol's form, and accepts the
/// numbers too large for lsp-types with which clients write "the end".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column, in some [`Encoding`].
    #[serde(rename = "character")]
    pub column: usize,
}

/// U+FFFD is this many bytes longer than the invalid byte that it stands for.
const REPLACEMENT_EXCESS: usize = 2;

impl Text {
    /// The offset of a position. A column past its line's end means that end.
    pub fn offset(&self, position: Position, encoding: Encoding) -> usize {
        let Span { start, end } = self.line(position.line);
        let rope = &self.rope;
        let end = end + usize::from(self.keeps_cr() && self.byte(end) == Some(b'\r'));
        // No character is shorter in bytes than in columns.
        let column = position.column.min(end - start);
        let offset = match encoding {
            Encoding::Utf8 => {
                let mut offset = start + column;
                for &replaced in self.replaced.bytes_in(start..end) {
                    if replaced >= offset {
                        break;
                    }
                    offset += REPLACEMENT_EXCESS;
                }
                offset
            }
            _ if self.is_ascii() => start + column,
            Encoding::Utf16 => rope
                .utf16_to_byte_idx((rope.byte_to_utf16_idx(start) + column).min(rope.len_utf16())),
            Encoding::Utf32 => {
                rope.char_to_byte_idx((rope.byte_to_char_idx(start) + column).min(rope.len_chars()))
            }
        };
        self.floor(offset.min(end))
    }

    /// The position of an offset. For many offsets, a [`Locator`] is faster.
    pub fn position(&self, offset: usize, encoding: Encoding) -> Position {
        let offset = self.floor(offset);
        let rope = &self.rope;
        let line = self.line_of(offset);
        let start = rope.line_to_byte_idx(line, self.line_type());
        let column = match encoding {
            Encoding::Utf8 => {
                offset - start - REPLACEMENT_EXCESS * self.replaced.bytes_in(start..offset).len()
            }
            _ if self.is_ascii() => offset - start,
            Encoding::Utf16 => rope.byte_to_utf16_idx(offset) - rope.byte_to_utf16_idx(start),
            Encoding::Utf32 => rope.byte_to_char_idx(offset) - rope.byte_to_char_idx(start),
        };
        Position { line, column }
    }

    fn is_ascii(&self) -> bool {
        self.rope.len_chars() == self.len()
    }
}

/// Finds the positions of many offsets. When an offset is a little after the previous one, only the
/// bytes between them are scanned.
pub struct Locator<'a> {
    text: &'a Text,
    encoding: Encoding,
    offset: usize,
    position: Position,
    /// The rest of the rope's chunk, from `offset` on. A chunk never ends between CR and LF.
    ahead: &'a [u8],
}

impl<'a> Locator<'a> {
    /// Beyond this many bytes, a look-up in the rope beats counting.
    const STEP_BYTES: usize = 192;

    /// A locator in `text`.
    pub fn new(text: &'a Text, encoding: Encoding) -> Self {
        Locator { text, encoding, offset: 0, position: Position::default(), ahead: &[] }
    }

    /// The same as [`Text::position`].
    pub fn position(&mut self, offset: usize) -> Position {
        let step = offset.wrapping_sub(self.offset);
        let is_start = |byte: u8| byte & 0xC0 != 0x80;
        if step > Self::STEP_BYTES
            || !self.ahead.get(step).is_some_and(|&byte| is_start(byte))
            || !self.text.replaced.bytes_in(self.offset..offset).is_empty()
        {
            self.offset = self.text.floor(offset);
            self.position = self.text.position(offset, self.encoding);
            let (chunk, start) = self.text.rope.chunk(self.offset);
            self.ahead = &chunk.as_bytes()[self.offset - start..];
            return self.position;
        }
        for pair in self.ahead[..=step].windows(2) {
            if pair[0] == b'\n' || (pair[0] == b'\r' && pair[1] != b'\n' && !self.text.keeps_cr()) {
                self.position = Position { line: self.position.line + 1, column: 0 };
                continue;
            }
            self.position.column += match self.encoding {
                Encoding::Utf8 => 1,
                Encoding::Utf16 if pair[0] >= 0xF0 => 2,
                Encoding::Utf16 | Encoding::Utf32 => usize::from(is_start(pair[0])),
            };
        }
        (self.offset, self.ahead) = (offset, &self.ahead[step..]);
        self.position
    }
}
