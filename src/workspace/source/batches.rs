//! Cutting a file of any size into batches of whole lines, each of which is a document.

use std::io::Read;

use memchr::memrchr2;

use super::charset::{Charset, Decoder};
use super::error::ReadError;
use crate::limits::Size;
use crate::text::{Text, TextBuilder};

/// Some whole lines of a file, with their line endings.
pub struct Batch {
    /// Their bytes, converted to UTF-8 but not yet validated.
    pub bytes: Vec<u8>,
    /// The file's encoding.
    pub charset: Charset,
    /// Whether the file ends here. Only then can the last line lack an ending, or the batch be empty.
    pub is_last: bool,
}

impl Batch {
    /// The lines as a text, after `lead`.
    pub fn text(&self, lead: &str) -> Text {
        let mut text = TextBuilder::new(usize::MAX);
        text.push(lead.as_bytes());
        text.push(&self.bytes);
        text.finish().unwrap_or_default().into()
    }
}

/// The batches of a file, which end with an error or with one that [is last](Batch::is_last).
///
/// A batch is about 64 KiB, or as long as its first line needs.
pub struct Batches<R> {
    decoder: Decoder<R>,
    max_line_bytes: usize,
    /// What has been read of the next batch.
    pending: Vec<u8>,
    has_ended: bool,
}

impl<R: Read> Batches<R> {
    /// Starts to read `file`.
    ///
    /// # Errors
    /// When it cannot be read, or is not text.
    pub fn new(file: R, max_line_bytes: usize) -> Result<Self, ReadError> {
        let decoder = Decoder::new(file, None)?;
        Ok(Batches { decoder, max_line_bytes, pending: Vec::new(), has_ended: false })
    }

    /// Where the first line that is over the limit starts. No line ends before `from`.
    fn long_line(&self, from: usize) -> Option<usize> {
        let (mut start, mut from) = (0, from);
        while self.pending.len() - start > self.max_line_bytes {
            let reach = start + self.max_line_bytes + 1;
            let Some(end) = memrchr2(b'\n', b'\r', &self.pending[from.min(reach)..reach]) else {
                return Some(start);
            };
            start = from + end + 1;
            from = start;
        }
        None
    }

    fn batch(&mut self) -> Result<Batch, ReadError> {
        let mut from = 0;
        let (end, is_last) = loop {
            match self.long_line(from) {
                Some(0) => return Err(ReadError::LineTooLong(Size::of(self.max_line_bytes))),
                Some(start) => break (start, false),
                None => {}
            }
            // A CR at the end may be the first half of a line ending.
            let complete = self.pending.strip_suffix(b"\r").unwrap_or(&self.pending);
            if let Some(end) = memrchr2(b'\n', b'\r', &complete[from..]) {
                break (from + end + 1, false);
            }
            from = complete.len();
            match self.decoder.next()? {
                Some(bytes) => self.pending.extend_from_slice(bytes),
                None => break (self.pending.len(), true),
            }
        };
        let rest = self.pending.split_off(end);
        let bytes = std::mem::replace(&mut self.pending, rest);
        Ok(Batch { bytes, charset: self.decoder.charset(), is_last })
    }
}

impl<R: Read> Iterator for Batches<R> {
    type Item = Result<Batch, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = (!self.has_ended).then(|| self.batch())?;
        self.has_ended = batch.as_ref().map_or(true, |batch| batch.is_last);
        Some(batch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(file: &str, max_line_bytes: usize) -> Vec<Result<String, ReadError>> {
        let batches = Batches::new(file.as_bytes(), max_line_bytes).unwrap();
        batches.map(|batch| Ok(batch?.text("").to_string())).collect()
    }

    #[test]
    fn no_character_or_line_ending_is_split() {
        for padding in 0..5 {
            let file = " ".repeat(padding) + &"é1\r\n".repeat(40_000) + "end";
            let batches: Vec<_> = cut(&file, 16).into_iter().map(Result::unwrap).collect();
            assert!(batches.len() > 3 && batches.concat() == file);
            assert!(batches.iter().rev().skip(1).all(|batch| batch.ends_with("\r\n")));
        }
    }

    #[test]
    fn a_line_at_the_limit_passes_and_one_byte_more_does_not() {
        for limit in [3, 65_534, 200_000] {
            let file = |len| format!("a\r\n{}\r\nb\n", "x".repeat(len));
            assert!(cut(&file(limit), limit).iter().all(Result::is_ok));
            let error = Err(ReadError::LineTooLong(Size::of(limit)));
            assert_eq!(cut(&file(limit + 1), limit), [Ok("a\r\n".into()), error]);
        }
    }
}
