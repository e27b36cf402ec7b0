//! Converts between UTF-8 and the encodings that a byte-order mark can indicate.

use std::io::{self, Read, Write};

use encoding_rs::{DecoderResult, Encoding, UTF_16BE, UTF_16LE};

use super::error::ReadError;

const CHUNK_BYTES: usize = 64 * 1024;
/// Replaces an invalid UTF-16 unit. The byte is never valid UTF-8, so the caller treats it like
/// an invalid byte in a UTF-8 file.
const INVALID: u8 = 0xFF;

/// How a file's text is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Charset {
    /// UTF-8 with no byte-order mark.
    #[default]
    Utf8,
    /// UTF-8 with a byte-order mark.
    Utf8Bom,
    /// Little-endian UTF-16.
    Utf16Le,
    /// Big-endian UTF-16.
    Utf16Be,
}

impl Charset {
    /// The byte-order mark that such a file starts with.
    pub fn bom(self) -> &'static [u8] {
        match self {
            Charset::Utf8 => b"",
            Charset::Utf8Bom => b"\xEF\xBB\xBF",
            Charset::Utf16Le => b"\xFF\xFE",
            Charset::Utf16Be => b"\xFE\xFF",
        }
    }

    /// The length of `text` in bytes in this encoding, without a byte-order mark.
    pub fn len_of(self, text: &str) -> usize {
        match self {
            Charset::Utf8 | Charset::Utf8Bom => text.len(),
            Charset::Utf16Le | Charset::Utf16Be => 2 * text.encode_utf16().count(),
        }
    }

    /// Writes text in this encoding, without a byte-order mark.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write(self, text: &str, out: &mut impl Write) -> io::Result<()> {
        let to_bytes = match self {
            Charset::Utf8 | Charset::Utf8Bom => return out.write_all(text.as_bytes()),
            Charset::Utf16Le => u16::to_le_bytes,
            Charset::Utf16Be => u16::to_be_bytes,
        };
        text.encode_utf16().try_for_each(|unit| out.write_all(&to_bytes(unit)))
    }
}

/// Reads a file in chunks, without its byte-order mark, and converts UTF-16 to UTF-8. The chunks
/// are not validated as UTF-8, and may end within a character.
pub struct Decoder<R> {
    file: R,
    charset: Charset,
    utf16: Option<encoding_rs::Decoder>,
    raw: Vec<u8>,
    /// Whether `raw` holds the first chunk, which `new` has read and `next` has not yet returned.
    has_first_chunk: bool,
    has_ended: bool,
    converted: Vec<u8>,
}

impl<R: Read> Decoder<R> {
    pub fn new(file: R, size: Option<u64>) -> Result<Self, ReadError> {
        // One byte more lets a small file's end be seen without growing the buffer.
        let capacity = size.map_or(CHUNK_BYTES, |size| size.min(CHUNK_BYTES as u64) as usize + 1);
        let mut decoder = Decoder {
            file,
            charset: Charset::Utf8,
            utf16: None,
            raw: Vec::with_capacity(capacity),
            has_first_chunk: true,
            has_ended: false,
            converted: Vec::new(),
        };
        decoder.fill()?;
        if let Some((encoding, bom_bytes)) = Encoding::for_bom(&decoder.raw) {
            decoder.raw.drain(..bom_bytes);
            decoder.charset = match encoding {
                _ if encoding == UTF_16LE => Charset::Utf16Le,
                _ if encoding == UTF_16BE => Charset::Utf16Be,
                _ => Charset::Utf8Bom,
            };
            decoder.utf16 = (decoder.charset != Charset::Utf8Bom)
                .then(|| encoding.new_decoder_without_bom_handling());
        }
        // Reject binary files here. Parsed as UTF-8, they would give many errors, none of which
        // names the cause.
        let is_binary = match decoder.utf16 {
            Some(_) => decoder.raw.starts_with(&[0, 0]),
            None => decoder.raw.iter().take(4).any(|&byte| byte == 0),
        };
        // The bytes 1F 8B start a gzip file.
        if is_binary || decoder.raw.starts_with(b"\x1F\x8B") {
            return Err(ReadError::NotText);
        }
        Ok(decoder)
    }

    pub fn charset(&self) -> Charset {
        self.charset
    }

    fn fill(&mut self) -> io::Result<()> {
        self.raw.clear();
        let read = (&mut self.file).take(CHUNK_BYTES as u64).read_to_end(&mut self.raw)?;
        self.has_ended = read < CHUNK_BYTES;
        Ok(())
    }

    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        if !std::mem::take(&mut self.has_first_chunk) {
            if self.has_ended {
                return Ok(None);
            }
            self.fill()?;
        }
        let Some(utf16) = &mut self.utf16 else { return Ok(Some(&self.raw)) };
        // Two bytes become at most three, and a few may be left over from the last chunk.
        self.converted.resize(2 * self.raw.len() + 16, 0);
        let (mut rest, mut len) = (&self.raw[..], 0);
        loop {
            let out = &mut self.converted[len..];
            let (result, read, written) =
                utf16.decode_to_utf8_without_replacement(rest, out, self.has_ended);
            (rest, len) = (&rest[read..], len + written);
            if !matches!(result, DecoderResult::Malformed(..)) {
                return Ok(Some(&self.converted[..len]));
            }
            self.converted[len] = INVALID;
            len += 1;
        }
    }
}
