//! Joining a formatter's changes, which are mostly a few bytes apart, before they become edits.

use super::{EditError, Edits, Span};

/// Copies are of this many bytes, which is faster than of the few that are needed.
const COPY_BYTES: usize = 32;
/// The new text that is held before it is counted against the reply limit.
const HELD_BYTES: usize = 256 * 1024;

/// Changes to a text, given in order, most of which lie in one window of it.
pub struct Batch<'a, 'b> {
    edits: &'b mut Edits<'a>,
    start: usize,
    window: &'b [u8],
    /// The most unchanged bytes between two changes that are joined.
    reach: usize,
    /// What the joined changes replace, if there are any, and with what.
    span: Option<Span>,
    new: Vec<u8>,
    outcome: Result<(), EditError>,
}

impl<'a, 'b> Batch<'a, 'b> {
    pub(super) fn new(
        edits: &'b mut Edits<'a>,
        start: usize,
        window: &'b str,
        reach: usize,
    ) -> Self {
        let (window, new) = (window.as_bytes(), Vec::with_capacity(2 * window.len()));
        Batch { edits, start, window, reach, span: None, new, outcome: Ok(()) }
    }

    /// As [`Edits::replace`], but a failure is only told by [`Batch::finish`].
    #[inline(always)]
    pub fn replace(&mut self, span: Span, new: &str) {
        if let Some(joined) = &mut self.span
            && let len = span.start - joined.end
            && len <= self.reach
            && let Some(rest) = self.window.get(joined.end.wrapping_sub(self.start)..)
            && len <= rest.len()
            && self.new.len() <= HELD_BYTES
        {
            joined.end = span.end;
            let end = self.new.len() + len;
            match rest.first_chunk::<COPY_BYTES>() {
                Some(copy) if len <= COPY_BYTES => self.new.extend_from_slice(copy),
                _ => self.new.extend_from_slice(&rest[..len]),
            }
            self.new.truncate(end);
        } else {
            self.flush();
            self.span = Some(span);
        }
        match new.as_bytes() {
            &[byte] => self.new.push(byte),
            bytes => self.new.extend_from_slice(bytes),
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        if let (Some(span), Ok(())) = (self.span.take(), self.outcome) {
            let new =
                simdutf8::basic::from_utf8(&self.new).expect("changes lie between characters");
            self.outcome = self.edits.replace(span, new);
        }
        self.new.clear();
    }

    /// Makes the changes that are left.
    ///
    /// # Errors
    /// As for [`Edits::replace`].
    pub fn finish(mut self) -> Result<(), EditError> {
        self.flush();
        self.outcome
    }
}
