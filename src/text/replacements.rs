//! Where a text holds U+FFFD in place of something that could not be decoded.

use std::sync::Arc;

use super::Span;

/// The offsets of replacement characters, in order. Nearly every text has none.
#[derive(Clone, Debug, Default)]
pub(super) struct Replacements(Option<Arc<Offsets>>);

#[derive(Clone, Debug, Default)]
struct Offsets {
    /// Invalid bytes. The editor counts each as one UTF-8 column, though U+FFFD takes three.
    bytes: Vec<usize>,
    /// Lone surrogates, which are as wide as U+FFFD in every encoding.
    surrogates: Vec<usize>,
}

fn within<'a>(offsets: &'a [usize], span: &Span) -> &'a [usize] {
    let from = &offsets[offsets.partition_point(|&at| at < span.start)..];
    &from[..from.partition_point(|&at| at < span.end)]
}

impl Replacements {
    /// The most offsets that are recorded.
    pub const MAX: usize = 1 << 16;

    fn offsets(&mut self) -> &mut Offsets {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    pub fn push_byte(&mut self, offset: usize) {
        self.offsets().bytes.push(offset);
    }

    pub fn push_surrogate(&mut self, offset: usize) {
        self.offsets().surrogates.push(offset);
    }

    pub fn len(&self) -> usize {
        self.0.as_deref().map_or(0, |offsets| offsets.bytes.len() + offsets.surrogates.len())
    }

    pub fn first_in(&self, span: Span) -> Option<usize> {
        let Offsets { bytes, surrogates } = self.0.as_deref()?;
        [bytes, surrogates].into_iter().filter_map(|all| within(all, &span).first().copied()).min()
    }

    /// The characters in `span` that stand for one invalid byte each.
    pub fn bytes_in(&self, span: Span) -> &[usize] {
        self.0.as_deref().map_or(&[], |offsets| within(&offsets.bytes, &span))
    }

    /// Updates the offsets after `span` is replaced with `len` bytes, whose own replacements are
    /// `inserted`.
    pub fn splice(&mut self, span: &Span, len: usize, inserted: &Replacements) {
        if self.0.is_none() && inserted.0.is_none() {
            return;
        }
        let none = Offsets::default();
        let new = inserted.0.as_deref().unwrap_or(&none);
        let own = self.offsets();
        for (own, new) in [(&mut own.bytes, &new.bytes), (&mut own.surrogates, &new.surrogates)] {
            let from = own.partition_point(|&at| at < span.start);
            let to = own.partition_point(|&at| at < span.end);
            own[to..].iter_mut().for_each(|at| *at = *at - span.len() + len);
            own.splice(from..to, new.iter().map(|at| at + span.start));
        }
    }
}
