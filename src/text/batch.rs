//! Joining a formatter's changes, which are mostly a few bytes apart, before they become edits.

use super::{EditError, Edits, Span};

/// Copies are of this many bytes, which is faster than of the few that are needed.
const COPY_BYTES: usize = 32;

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
    len: usize,
    outcome: Result<(), EditError>,
}

impl<'a, 'b> Batch<'a, 'b> {
    pub(super) fn new(
        edits: &'b mut Edits<'a>,
        start: usize,
        window: &'b str,
        reach: usize,
    ) -> Self {
        let (window, new) = (window.as_bytes(), vec![0; 2 * window.len() + 2 * COPY_BYTES]);
        Batch { edits, start, window, reach, span: None, new, len: 0, outcome: Ok(()) }
    }

    /// As [`Edits::replace`], but a failure is only told by [`Batch::finish`].
    #[inline(always)]
    pub fn replace(&mut self, span: Span, new: &str) {
        if let Some(joined) = &mut self.span
            && let kept = span.start - joined.end
            && kept <= self.reach
            && let Some(rest) = self.window.get(joined.end.wrapping_sub(self.start)..)
            && kept <= rest.len()
            && let Some(room) = self.new.get_mut(self.len..self.len + kept + new.len() + COPY_BYTES)
        {
            match (rest.first_chunk::<COPY_BYTES>(), room.first_chunk_mut()) {
                (Some(from), Some(to)) if kept <= COPY_BYTES => *to = *from,
                _ => room[..kept].copy_from_slice(&rest[..kept]),
            }
            match new.as_bytes() {
                &[byte] => room[kept] = byte,
                bytes => room[kept..][..bytes.len()].copy_from_slice(bytes),
            }
            (joined.end, self.len) = (span.end, self.len + kept + new.len());
        } else {
            self.restart(span, new);
        }
    }

    #[inline(never)]
    fn restart(&mut self, span: Span, new: &str) {
        self.flush();
        self.new.resize(self.new.len().max(new.len()), 0);
        self.new[..new.len()].copy_from_slice(new.as_bytes());
        (self.span, self.len) = (Some(span), new.len());
    }

    fn flush(&mut self) {
        if let (Some(span), Ok(())) = (self.span.take(), self.outcome) {
            let new = simdutf8::basic::from_utf8(&self.new[..self.len]);
            self.outcome = self.edits.replace(span, new.expect("changes lie between characters"));
        }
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
