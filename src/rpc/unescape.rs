//! Decoding a JSON string as it arrives, straight into document text.
//!
//! A fast path copies plain text and two-byte escapes a 64-byte window at a time. A byte-wise state machine
//! handles `\u` escapes, the closing quote and the ends of the input, so the input may be split anywhere.

use crate::text::scan::{is_string_stop, string_stops, unescaped};
use crate::text::{Fragment, TextBuilder};

/// The input that is decoded between hand-overs to the builder. It stays in the first-level cache.
const BATCH_BYTES: usize = 8 * 1024;
const WINDOW: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escape {
    None,
    Backslash,
    Hex { digits: u8, value: u32 },
}

/// Decodes the content of one string, given in pieces.
pub struct Unescaper {
    text: TextBuilder,
    escape: Escape,
    /// A high surrogate that may yet get its other half.
    high: Option<u32>,
    is_valid: bool,
    /// Decoded bytes that the builder has yet to take. The fast path writes ahead of `len`.
    out: Vec<u8>,
    len: usize,
}

impl Unescaper {
    /// A decoder just inside a string. It keeps at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        let text = TextBuilder::new(limit);
        Unescaper {
            text,
            escape: Escape::None,
            high: None,
            is_valid: true,
            out: Vec::new(),
            len: 0,
        }
    }

    /// Takes bytes from `input`, and stops with `true` in front of the closing quote.
    pub fn feed(&mut self, input: &mut &[u8]) -> bool {
        let mut is_closed = false;
        while !input.is_empty() && !is_closed {
            let batch = &input[..input.len().min(BATCH_BYTES)];
            let mut at = 0;
            while at < batch.len() && !is_closed {
                if self.escape == Escape::None && self.high.is_none() {
                    at = self.plain(batch, at);
                }
                is_closed = !self.byte(batch[at]);
                at += usize::from(!is_closed);
            }
            self.text.push(&self.out[..std::mem::take(&mut self.len)]);
            *input = &input[at..];
        }
        is_closed
    }

    /// The text, or its length if that is over the limit. `None` if the string is not valid JSON.
    pub fn finish(self) -> Option<Result<Fragment, usize>> {
        self.is_valid.then(|| self.text.finish())
    }

    fn reserve(&mut self, bytes: usize) {
        if self.out.len() < self.len + bytes {
            self.out.resize((self.len + bytes).next_power_of_two(), 0);
        }
    }

    /// Decodes plain text and two-byte escapes, a window at a time. It leaves at least one byte.
    fn plain(&mut self, batch: &[u8], mut at: usize) -> usize {
        while let Some(window) = batch[at..].first_chunk::<{ 2 * WINDOW + 1 }>() {
            if window[0] == b'"' || window[..2] == *b"\\u" {
                break;
            }
            self.reserve(2 * WINDOW);
            let Some(out) = self.out[self.len..].first_chunk_mut::<{ 2 * WINDOW }>() else { break };
            let parts = window[..WINDOW].as_chunks().0.iter().rev();
            let mut stops =
                parts.fold(0, |stops, part| stops << 16 | u64::from(string_stops(part)));
            // Each copy is of a whole window, which is faster than one of the length that is needed.
            out[..WINDOW].copy_from_slice(&window[..WINDOW]);
            let (mut read, mut dropped) = (WINDOW, 0);
            while stops != 0 {
                let stop = stops.trailing_zeros() as usize % WINDOW;
                let (b'\\', Some(byte)) = (window[stop], unescaped(window[stop + 1])) else {
                    self.len += stop - dropped;
                    return at + stop;
                };
                let to = (stop - dropped) % WINDOW;
                out[to] = byte;
                out[to + 1..][..WINDOW].copy_from_slice(&window[stop + 2..][..WINDOW]);
                (read, dropped) = (WINDOW.max(stop + 2), dropped + 1);
                stops &= !(0b11 << stop);
            }
            self.len += read - dropped;
            at += read;
        }
        at
    }

    /// Decodes one byte, unless it is the closing quote.
    fn byte(&mut self, byte: u8) -> bool {
        match (std::mem::replace(&mut self.escape, Escape::None), byte) {
            (Escape::None, b'"') => {
                self.write(&[]);
                return false;
            }
            (Escape::None, b'\\') => self.escape = Escape::Backslash,
            (Escape::None, _) if is_string_stop(byte) => self.is_valid = false,
            (Escape::None, _) => self.write(&[byte]),
            (Escape::Backslash, b'u') => self.escape = Escape::Hex { digits: 0, value: 0 },
            (Escape::Backslash, _) => match unescaped(byte) {
                Some(byte) => self.write(&[byte]),
                None => self.is_valid = false,
            },
            (Escape::Hex { digits, value }, _) => match char::from(byte).to_digit(16) {
                Some(digit) if digits == 3 => self.unit(value << 4 | digit),
                Some(digit) => {
                    self.escape = Escape::Hex { digits: digits + 1, value: value << 4 | digit };
                }
                None => {
                    self.is_valid = false;
                    return self.byte(byte);
                }
            },
        }
        true
    }

    fn unit(&mut self, unit: u32) {
        let code = match (self.high, unit) {
            (Some(high), 0xDC00..=0xDFFF) => {
                self.high = None;
                0x10000 + ((high & 0x3FF) << 10 | unit & 0x3FF)
            }
            (_, 0xD800..=0xDBFF) => {
                self.write(&[]);
                return self.high = Some(unit);
            }
            _ => unit,
        };
        match char::from_u32(code) {
            Some(c) => self.write(c.encode_utf8(&mut [0; 4]).as_bytes()),
            None => self.write(LONE_SURROGATE),
        }
    }

    /// Writes `bytes`, after any high surrogate that they show to be alone.
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let lone = if self.high.take().is_some() { LONE_SURROGATE } else { &[] };
        self.reserve(8);
        for &byte in lone.iter().chain(bytes) {
            self.out[self.len] = byte;
            self.len += 1;
        }
    }
}

/// A surrogate encoded as UTF-8, which the builder replaces and records.
const LONE_SURROGATE: &[u8] = &[0xED, 0xA0, 0x80];
