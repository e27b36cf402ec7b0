//! The header block of a frame, parsed a byte at a time with no buffer at all.

use super::error::FrameError;
use crate::limits::Limits;

const CONTENT_LENGTH: &[u8] = b"content-length";

/// Reads header blocks, and gives each one's `Content-Length`.
///
/// Names are case-insensitive, other headers are ignored, and a line may end in CRLF or LF.
///
/// ```
/// use plimsoll::{limits::Limits, rpc::HeaderParser};
///
/// let mut parser = HeaderParser::new(&Limits::default());
/// assert_eq!(parser.feed(&mut &b"content-len"[..]), Ok(None));
/// let mut rest = &b"gth: 2\r\n\r\n{}"[..];
/// assert_eq!((parser.feed(&mut rest), rest), (Ok(Some(2)), &b"{}"[..]));
/// ```
#[derive(Clone, Debug)]
pub struct HeaderParser {
    max_line_bytes: usize,
    max_bytes: usize,
    max_count: usize,
    block: Block,
}

#[derive(Clone, Debug, Default)]
struct Block {
    bytes: usize,
    lines: usize,
    line_bytes: usize,
    after_cr: bool,
    state: LineState,
    length: Option<u64>,
}

/// Where in a line the parser is.
#[derive(Clone, Copy, Debug, Default)]
enum LineState {
    /// In a name that has matched `Content-Length` so far.
    #[default]
    LengthName,
    OtherName,
    OtherValue,
    BeforeLength,
    Length(u64),
    AfterLength(u64),
}

impl HeaderParser {
    /// A parser at the start of a block.
    pub fn new(limits: &Limits) -> Self {
        HeaderParser {
            max_line_bytes: limits.max_header_line_bytes,
            max_bytes: limits.max_header_bytes,
            max_count: limits.max_header_count,
            block: Block::default(),
        }
    }

    /// Whether a block has been begun and not ended.
    pub fn is_partial(&self) -> bool {
        self.block.bytes > 0
    }

    /// Takes bytes from `input` up to the block's end, and gives the length once that is reached.
    ///
    /// # Errors
    /// At the first byte that breaks the syntax or a limit.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<u64>, FrameError> {
        while let Some(&byte) = input.split_off_first() {
            self.block.bytes += 1;
            if self.block.bytes > self.max_bytes {
                return Err(FrameError::HeadersTooLarge { limit: self.max_bytes });
            }
            let after_cr = std::mem::replace(&mut self.block.after_cr, byte == b'\r');
            match byte {
                b'\n' if self.block.line_bytes == 0 => {
                    let Block { length, lines, .. } = std::mem::take(&mut self.block);
                    let missing = FrameError::MissingContentLength { headers: lines };
                    return length.map(Some).ok_or(missing);
                }
                b'\n' => self.block.end_line()?,
                _ if after_cr => return Err(self.block.malformed()),
                b'\r' => {}
                _ if self.block.lines >= self.max_count => {
                    return Err(FrameError::TooManyHeaders { limit: self.max_count });
                }
                _ if self.block.line_bytes >= self.max_line_bytes => {
                    return Err(FrameError::HeaderLineTooLong { limit: self.max_line_bytes });
                }
                _ => self.block.push(byte)?,
            }
        }
        Ok(None)
    }
}

impl Block {
    fn malformed(&self) -> FrameError {
        FrameError::MalformedHeader { line: self.lines + 1 }
    }

    fn push(&mut self, byte: u8) -> Result<(), FrameError> {
        use LineState::{AfterLength, BeforeLength, Length, LengthName, OtherName, OtherValue};
        let column = self.line_bytes;
        self.line_bytes += 1;
        let is_name = byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
        self.state = match (self.state, byte) {
            (LengthName, b':') if column == CONTENT_LENGTH.len() => BeforeLength,
            (LengthName | OtherName, b':') if column > 0 => OtherValue,
            (LengthName, _) if CONTENT_LENGTH.get(column) == Some(&byte.to_ascii_lowercase()) => {
                LengthName
            }
            (LengthName | OtherName, _) if is_name => OtherName,
            (LengthName | OtherName, _) => return Err(self.malformed()),
            (OtherValue, _) => OtherValue,
            (BeforeLength, b' ' | b'\t') => BeforeLength,
            (BeforeLength, b'0'..=b'9') => Length(u64::from(byte - b'0')),
            (Length(length), b'0'..=b'9') => {
                let length =
                    length.checked_mul(10).and_then(|n| n.checked_add((byte - b'0').into()));
                Length(length.ok_or(FrameError::InvalidContentLength)?)
            }
            (Length(length) | AfterLength(length), b' ' | b'\t') => AfterLength(length),
            (BeforeLength | Length(_) | AfterLength(_), _) => {
                return Err(FrameError::InvalidContentLength);
            }
        };
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), FrameError> {
        match std::mem::take(&mut self.state) {
            LineState::LengthName | LineState::OtherName => return Err(self.malformed()),
            LineState::BeforeLength => return Err(FrameError::InvalidContentLength),
            LineState::OtherValue => {}
            LineState::Length(second) | LineState::AfterLength(second) => {
                if let Some(first) = self.length.replace(second).filter(|&first| first != second) {
                    return Err(FrameError::ConflictingContentLength { first, second });
                }
            }
        }
        (self.lines, self.line_bytes) = (self.lines + 1, 0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the length or the error code, with the input whole and a byte at a time.
    #[track_caller]
    fn check(input: &str, expected: Result<u64, &str>) {
        let limits = Limits {
            max_header_line_bytes: 40,
            max_header_bytes: 80,
            max_header_count: 3,
            ..Limits::default()
        };
        for size in [1, input.len()] {
            let mut parser = HeaderParser::new(&limits);
            let mut chunks = input.as_bytes().chunks(size);
            let result = chunks.find_map(|mut chunk| parser.feed(&mut chunk).transpose());
            assert_eq!(result.map(|result| result.map_err(|e| e.code())), Some(expected));
        }
    }

    #[test]
    fn accepts_the_forms_that_clients_send() {
        check("Content-Length: 12\r\n\r\n", Ok(12));
        check("CONTENT-length:\t012 \n\n", Ok(12));
        check("Content-Type: a; b=c\r\nContent-Length:0\r\nContent-Lengths: x\r\n\r\n", Ok(0));
        check("Content-Length: 5\nContent-Length: 05\n\n", Ok(5));
        check("Content-Length: 18446744073709551615\n\n", Ok(u64::MAX));
    }

    #[test]
    fn a_length_is_plain_decimal() {
        for length in ["", " ", "-1", "+1", "0x1", "1 1", "1.0", "١", "18446744073709551616"] {
            check(&format!("Content-Length:{length}\r\n\r\n"), Err("lsp_invalid_content_length"));
        }
        check("Content-Length: 1\nContent-Length: 2\n", Err("lsp_conflicting_content_length"));
        check("Content: 1\r\n\r\n", Err("lsp_missing_content_length"));
    }

    #[test]
    fn a_line_is_a_name_a_colon_and_a_value() {
        for line in ["word\n", ": 1\n", "Content-Length : 1\n", "a: b\rc\n", "{\"id\":1}"] {
            check(line, Err("lsp_malformed_header"));
        }
    }

    #[test]
    fn each_limit_passes_and_one_more_does_not() {
        let line = |bytes: usize| format!("a:{}\r\n", "x".repeat(bytes - 2));
        let block = |lines: String| format!("Content-Length:1\r\n{lines}\r\n");
        check(&block(line(40)), Ok(1));
        check(&block(line(41)), Err("lsp_header_too_large"));
        check(&block(line(40) + &line(16)), Ok(1));
        check(&block(line(40) + &line(17)), Err("lsp_header_too_large"));
        check(&block(line(2).repeat(3)), Err("lsp_too_many_headers"));
    }
}
