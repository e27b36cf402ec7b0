//! Cutting a byte stream into lines, one message each. An oversized line is skipped in fixed memory.

use super::collector::{BodyCollector, CollectedBody};
use super::gate::Gate;

/// Turns bytes, split anywhere, into lines. Each keeps any CR in front of its LF.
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
    fresh_gate: Gate,
    line: BodyCollector,
    received: u64,
    /// The last byte is a CR, which may be the start of the line's ending.
    ends_in_cr: bool,
}

impl LineFramer {
    /// A framer at the start of a line. Each line passes a copy of `gate`.
    pub fn new(limit: usize, gate: Gate) -> Self {
        let line = BodyCollector::new(limit, gate.clone());
        LineFramer { fresh_gate: gate, line, received: 0, ends_in_cr: false }
    }

    /// The collector of the unfinished line. Change its limit or its buffer only between lines.
    pub(crate) fn collector(&mut self) -> &mut BodyCollector {
        &mut self.line
    }

    /// Takes the next line from `input`, or all of `input` if that completes none.
    pub fn feed(&mut self, input: &mut &[u8]) -> Option<CollectedBody> {
        let end = memchr::memchr(b'\n', input);
        let bytes = &input[..end.unwrap_or(input.len())];
        *input = &input[end.map_or(input.len(), |end| end + 1)..];
        self.received += bytes.len() as u64;
        self.ends_in_cr = bytes.last().map_or(self.ends_in_cr, |&last| last == b'\r');
        self.line.push(bytes, self.size());
        end.map(|_| self.take())
    }

    /// At the end of the input, the line that has no ending, if there is one.
    pub fn finish(&mut self) -> Option<CollectedBody> {
        (self.received > 0).then(|| self.take())
    }

    /// The length of the unfinished line so far.
    pub fn size(&self) -> u64 {
        self.received - u64::from(self.ends_in_cr)
    }

    fn take(&mut self) -> CollectedBody {
        let (size, next) = (self.size(), LineFramer::new(self.line.limit, self.fresh_gate.clone()));
        std::mem::replace(self, next).line.finish(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Size;
    use crate::rpc::Refusal;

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
