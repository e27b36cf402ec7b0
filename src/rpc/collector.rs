//! Collecting one message's body, up to the message limit.
//!
//! Every piece passes the [`Gate`]. Once the body is known to be over the limit, what was kept is freed
//! and the rest is only scanned, in fixed memory, so that the sender can still be answered by its id.

use super::error::Refusal;
use super::gate::{Envelope, Gate};
use crate::limits::Size;

/// A body that has ended.
#[derive(Debug, PartialEq, Eq)]
pub struct CollectedBody {
    /// Its length in bytes, without any line ending.
    pub size: u64,
    /// Its id, method and document, which are known even if it was refused.
    pub envelope: Envelope,
    /// Its bytes, which need not be JSON, or why it was refused.
    pub text: Result<Vec<u8>, Refusal>,
    /// Its bytes, if it was refused for anything but its size. Otherwise this is empty.
    pub refused_text: Vec<u8>,
}

/// Takes one body in pieces. The caller gives its size, since the framing decides what counts.
#[derive(Clone, Debug)]
pub struct BodyCollector {
    pub limit: usize,
    gate: Gate,
    /// The bytes so far. A caller may put a frame's headers here first, or a used buffer.
    pub buffer: Vec<u8>,
}

impl BodyCollector {
    pub fn new(limit: usize, gate: Gate) -> Self {
        BodyCollector { limit, gate, buffer: Vec::new() }
    }

    /// Takes more of a body that is now known to have at least `size` bytes.
    pub fn push(&mut self, bytes: &[u8], size: u64) {
        if size > self.limit as u64 {
            self.buffer = Vec::new();
            self.gate.disable_limits();
        } else {
            self.buffer.extend_from_slice(bytes);
        }
        self.gate.feed(bytes);
    }

    /// Ends a body that must be UTF-8.
    pub fn finish(self, size: u64) -> CollectedBody {
        let encoding = simdutf8::basic::from_utf8(&self.buffer).map(drop);
        self.finish_with(size, encoding.map_err(|_| Refusal::NotUtf8))
    }

    /// Ends a body whose encoding the caller has checked, or does not care about.
    pub fn finish_with(mut self, size: u64, encoding: Result<(), Refusal>) -> CollectedBody {
        let (envelope, shape) = self.gate.finish();
        let text = if size > self.limit as u64 {
            Err(Refusal::TooLarge { size: Size(size), limit: Size::of(self.limit) })
        } else {
            encoding.and(shape).map(|()| std::mem::take(&mut self.buffer))
        };
        CollectedBody { size, envelope, text, refused_text: self.buffer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Limits;

    #[test]
    fn bytes_that_are_no_text_are_refused_as_that_whatever_their_shape() {
        let gate = Gate::new(&Limits { max_message_depth: 1, ..Limits::default() });
        let mut collector = BodyCollector::new(9, gate);
        collector.push(b"[[\xFF", 3);
        assert_eq!(collector.finish(3).text, Err(Refusal::NotUtf8));
    }
}
