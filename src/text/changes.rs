//! Which parts of a text differ from another version of it.

use super::Text;

/// One edit, by size alone: `removed` bytes at `start` became `inserted` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Splice {
    /// Where it starts.
    pub start: usize,
    /// The length before.
    pub removed: usize,
    /// The length after.
    pub inserted: usize,
}

impl Splice {
    /// The edit that undoes this one.
    #[must_use]
    pub fn inverse(self) -> Splice {
        Splice { start: self.start, removed: self.inserted, inserted: self.removed }
    }

    /// Where the inserted text ends.
    pub fn end(&self) -> usize {
        self.start + self.inserted
    }
}

impl Text {
    /// The one splice that turns this text into `new`, leaving out their common prefix and suffix.
    ///
    /// ```
    /// use plimsoll::text::{Splice, Text};
    ///
    /// let splice = Text::from("[1, 2]").difference(&"[1, 30, 2]".into());
    /// assert_eq!(splice, Splice { start: 4, removed: 0, inserted: 4 });
    /// ```
    pub fn difference(&self, new: &Text) -> Splice {
        let shorter = self.len().min(new.len());
        let start = self.floor(common_len::<false>(self.rope.chunks(), new.rope.chunks()));
        let [old_end, new_end] =
            [self, new].map(|text| text.rope.chunks_at(text.len()).0.reversed());
        let mut kept = common_len::<true>(old_end, new_end).min(shorter - start);
        while self.floor(self.len() - kept) != self.len() - kept {
            kept -= 1;
        }
        Splice { start, removed: self.len() - kept - start, inserted: new.len() - kept - start }
    }
}

/// The length of the common prefix of two texts. With `AT_END` it is the common suffix, and the
/// chunks must be given in reverse order.
fn common_len<'a, const AT_END: bool>(
    left: impl Iterator<Item = &'a str>,
    right: impl Iterator<Item = &'a str>,
) -> usize {
    let take = |chunk: &mut &'a [u8], len: usize| {
        let taken =
            if AT_END { chunk.split_off(chunk.len() - len..) } else { chunk.split_off(..len) };
        taken.unwrap_or_default()
    };
    let mut right = right.map(str::as_bytes);
    let mut other: &[u8] = &[];
    let mut count = 0;
    for mut own in left.map(str::as_bytes) {
        while !own.is_empty() {
            if other.is_empty() {
                let Some(next) = right.next() else { return count };
                other = next;
            }
            let len = own.len().min(other.len());
            let (own, other) = (take(&mut own, len), take(&mut other, len));
            if own != other {
                let mut pairs = own.iter().zip(other);
                let differ = |(a, b)| a != b;
                let same =
                    if AT_END { pairs.rev().position(differ) } else { pairs.position(differ) };
                return count + same.unwrap_or(0);
            }
            count += len;
        }
    }
    count
}

/// The combined effect of some edits: a few disjoint splices, in order. Nothing changed outside
/// them.
///
/// Each splice's `start` is an offset in the newer text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangeSet(Vec<Splice>);

impl ChangeSet {
    /// Past this many splices, the two closest become one.
    const MAX_SPLICES: usize = 32;

    /// The splices.
    pub fn splices(&self) -> &[Splice] {
        &self.0
    }

    /// Adds an edit that was made after all those so far.
    pub fn push(&mut self, edit: Splice) {
        let removed_end = edit.start + edit.removed;
        let from = self.0.partition_point(|splice| splice.end() < edit.start);
        let to = self.0.partition_point(|splice| splice.start <= removed_end);
        let mut joined = self.merge(from..to, edit.start, removed_end);
        joined.inserted = joined.inserted - edit.removed + edit.inserted;
        for later in &mut self.0[to..] {
            later.start = later.start - edit.removed + edit.inserted;
        }
        self.0.splice(from..to, [joined]);

        if self.0.len() > Self::MAX_SPLICES {
            let gap = |at: &usize| self.0[at + 1].start - self.0[*at].end();
            let at = (0..Self::MAX_SPLICES).min_by_key(gap).unwrap_or(0);
            let joined = self.merge(at..at + 2, self.0[at].start, self.0[at].end());
            self.0.splice(at..at + 2, [joined]);
        }
    }

    /// One splice that covers the splices at the indexes `which`, and the bytes from `start` to
    /// `end`.
    fn merge(&self, which: std::ops::Range<usize>, start: usize, end: usize) -> Splice {
        let splices = &self.0[which];
        let start = splices.first().map_or(start, |first| first.start.min(start));
        let inserted = splices.last().map_or(end, |last| last.end().max(end)) - start;
        let removed = splices.iter().fold(inserted, |len, s| len - s.inserted + s.removed);
        Splice { start, removed, inserted }
    }
}

impl FromIterator<Splice> for ChangeSet {
    fn from_iter<I: IntoIterator<Item = Splice>>(edits: I) -> Self {
        let mut changes = ChangeSet::default();
        edits.into_iter().for_each(|edit| changes.push(edit));
        changes
    }
}
