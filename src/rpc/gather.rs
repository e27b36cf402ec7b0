//! Keeping a body whose size is not known ahead, until it proves too large. Then it is only skimmed.

use super::{Envelope, Gate, Refusal};
use crate::limits::Size;

/// A body that has ended.
#[derive(Debug, PartialEq, Eq)]
pub struct Gathered {
    /// Its length in raw bytes, without any line ending.
    pub size: u64,
    /// What it says about itself. This is there even when it was refused.
    pub envelope: Envelope,
    /// Its bytes, or why they were dropped. They are UTF-8, and need not be JSON.
    pub text: Result<Vec<u8>, Refusal>,
    /// Its bytes, if it was refused for anything but its size. Otherwise this is empty.
    pub refused_text: Vec<u8>,
}

/// Takes one body in pieces. The caller counts its size, since framing decides what counts.
#[derive(Clone, Debug)]
pub struct Gatherer {
    pub(super) limit: usize,
    gate: Gate,
    pub(super) kept: Vec<u8>,
}

impl Gatherer {
    pub fn new(limit: usize, gate: Gate) -> Self {
        Gatherer { limit, gate, kept: Vec::new() }
    }

    /// Takes more of the body, which brings it to `size`.
    pub fn push(&mut self, bytes: &[u8], size: u64) {
        if size > self.limit as u64 {
            self.kept = Vec::new();
            self.gate.lift_limits();
        } else {
            self.kept.extend_from_slice(bytes);
        }
        self.gate.feed(bytes);
    }

    pub fn finish(mut self, size: u64) -> Gathered {
        let (envelope, verdict) = self.gate.finish();
        let text = if size > self.limit as u64 {
            Err(Refusal::TooLarge { size: Size(size), limit: Size::of(self.limit) })
        } else if simdutf8::basic::from_utf8(&self.kept).is_err() {
            Err(Refusal::NotUtf8)
        } else {
            verdict.map(|()| std::mem::take(&mut self.kept))
        };
        Gathered { size, envelope, text, refused_text: self.kept }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Limits;

    #[test]
    fn bytes_that_are_no_text_are_refused_as_that_whatever_their_shape() {
        let gate = Gate::new(&Limits { max_message_depth: 1, ..Limits::default() });
        let mut gatherer = Gatherer::new(9, gate);
        gatherer.push(b"[[\xFF", 3);
        assert_eq!(gatherer.finish(3).text, Err(Refusal::NotUtf8));
    }
}
