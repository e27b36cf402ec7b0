//! A fast path in front of [`Edits`] for a formatter's changes, which are mostly a few bytes apart.
//!
//! Nearby changes are merged in a flat buffer, together with the unchanged bytes between them. Only
//! the merged change goes to [`Edits::replace`], whose look-ups in the rope would dominate
//! otherwise.

use super::{EditError, Edits, Span};

/// Short copies always move this many bytes, because a fixed size is faster than an exact one.
const COPY_BYTES: usize = 32;

/// Changes to a text, given in order, most of which lie in one window of it.
pub struct EditBatch<'a, 'b> {
    edits: &'b mut Edits<'a>,
    start: usize,
    window: &'b [u8],
    /// The most unchanged bytes between two changes that are joined.
    merge_distance: usize,
    /// The span that the merged changes replace, if there are any. Its new text is `new[..len]`.
    span: Option<Span>,
    new: Vec<u8>,
    len: usize,
    result: Result<(), EditError>,
}

impl<'a, 'b> EditBatch<'a, 'b> {
    /// A batch for changes within `window`, which is a copy of the text from `start` on.
    pub fn new(edits: &'b mut Edits<'a>, start: usize, window: &'b str) -> Self {
        let merge_distance = edits.merge_distance_in(start..start + window.len());
        let window = window.as_bytes();
        let new = vec![0; 2 * window.len() + 2 * COPY_BYTES];
        EditBatch { edits, start, window, merge_distance, span: None, new, len: 0, result: Ok(()) }
    }

    /// Like [`Edits::replace`], but an error is only returned by [`EditBatch::finish`].
    #[inline(always)]
    pub fn replace(&mut self, span: Span, new: &str) {
        if let Some(merged) = &mut self.span
            && let kept = span.start - merged.end
            && kept <= self.merge_distance
            && let Some(rest) = self.window.get(merged.end.wrapping_sub(self.start)..)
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
            (merged.end, self.len) = (span.end, self.len + kept + new.len());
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
        if let (Some(span), Ok(())) = (self.span.take(), self.result) {
            let new = simdutf8::basic::from_utf8(&self.new[..self.len]);
            self.result = self.edits.replace(span, new.expect("changes lie between characters"));
        }
    }

    /// Applies the remaining changes.
    ///
    /// # Errors
    /// As for [`Edits::replace`].
    pub fn finish(mut self) -> Result<(), EditError> {
        self.flush();
        self.result
    }
}
