//! Cutting a byte stream into lines, one message each. An oversized line is skipped in fixed memory.

use super::{Envelope, Gate, Refusal};
use crate::limits::Size;

/// One line's content.
#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// Its length in raw bytes, without its LF or CRLF.
    pub size: u64,
    /// What it says about itself. This is there even when it was refused.
    pub envelope: Envelope,
    /// Its bytes up to the LF, or why they were dropped. They are UTF-8, and need not be JSON.
    pub text: Result<Vec<u8>, Refusal>,
}

/// Turns bytes, split anywhere, into [`Line`]s.
///
/// ```
/// use plimsoll::rpc::{Gate, Id, LineFramer};
///
/// let mut framer = LineFramer::new(16, Gate::unlimited());
/// let mut input = &b"{\"result\":\"too long\",\"id\":1}\n{}\n"[..];
/// let skipped = framer.feed(&mut input).unwrap();
/// assert_eq!((skipped.envelope.id, skipped.text.is_err()), (Some(Id::from(1)), true));
/// assert_eq!(framer.feed(&mut input).unwrap().text.unwrap(), b"{}");
/// ```
#[derive(Clone, Debug)]
pub struct LineFramer {
    limit: usize,
    fresh_gate: Gate,
    gate: Gate,
    received: u64,
    /// The last byte is a CR, which may be the start of the line's ending.
    ends_in_cr: bool,
    kept: Vec<u8>,
}

impl LineFramer {
    /// A framer at the start of a line. Each line passes a copy of `gate`.
    pub fn new(limit: usize, gate: Gate) -> Self {
        let (fresh_gate, kept) = (gate.clone(), Vec::new());
        LineFramer { limit, fresh_gate, gate, received: 0, ends_in_cr: false, kept }
    }

    /// Changes the limit. Call it between lines.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
    }

    /// Takes the next line from `input`, or all of `input` if that completes none.
    pub fn feed(&mut self, input: &mut &[u8]) -> Option<Line> {
        let end = memchr::memchr(b'\n', input);
        let bytes = &input[..end.unwrap_or(input.len())];
        *input = &input[end.map_or(input.len(), |end| end + 1)..];
        self.received += bytes.len() as u64;
        self.ends_in_cr = bytes.last().map_or(self.ends_in_cr, |&last| last == b'\r');
        if self.is_over_limit() {
            self.kept = Vec::new();
            self.gate.lift_limits();
        } else {
            self.kept.extend_from_slice(bytes);
        }
        self.gate.feed(bytes);
        end.map(|_| self.take())
    }

    /// Whether the unfinished line is too long already.
    pub fn is_over_limit(&self) -> bool {
        self.size() > self.limit as u64
    }

    /// At the end of the input, the line that has no ending, if there is one.
    pub fn finish(&mut self) -> Option<Line> {
        (self.received > 0).then(|| self.take())
    }

    /// Gives the framer a used buffer for the next line. Call it between lines.
    pub fn recycle(&mut self, mut buffer: Vec<u8>) {
        buffer.clear();
        self.kept = buffer;
    }

    /// Gives up the memory that the unfinished line does not use.
    pub fn shrink(&mut self) {
        self.kept.shrink_to_fit();
    }

    /// The length of the unfinished line so far.
    pub fn size(&self) -> u64 {
        self.received - u64::from(self.ends_in_cr)
    }

    fn take(&mut self) -> Line {
        let (size, is_over_limit) = (self.size(), self.is_over_limit());
        let next = LineFramer::new(self.limit, self.fresh_gate.clone());
        let LineFramer { gate, kept, limit, .. } = std::mem::replace(self, next);
        let (envelope, verdict) = gate.finish();
        let text = if is_over_limit {
            Err(Refusal::TooLarge { size: Size(size), limit: Size::of(limit) })
        } else {
            verdict.and_then(|()| match simdutf8::basic::from_utf8(&kept) {
                Ok(_) => Ok(kept),
                Err(_) => Err(Refusal::NotUtf8),
            })
        };
        Line { size, envelope, text }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_counted_in_bytes_and_decoded_whole() {
        let input = ["😀\n\n😀\r\n😀x\nab\r\rc\n".as_bytes(), b"\xF0\x9F\nend"].concat();
        let too_large = Err(Refusal::TooLarge { size: Size(5), limit: Size(4) });
        let expected =
            [Ok("😀"), Ok(""), Ok("😀\r"), too_large, too_large, Err(Refusal::NotUtf8), Ok("end")];
        for size in 1..=input.len() {
            let (mut framer, mut lines) = (LineFramer::new(4, Gate::unlimited()), Vec::new());
            for mut chunk in input.chunks(size) {
                lines.extend(std::iter::from_fn(|| framer.feed(&mut chunk)).map(|line| line.text));
            }
            lines.extend(framer.finish().map(|line| line.text));
            assert_eq!(lines, expected.map(|text| text.map(Vec::from)));
        }
    }
}
