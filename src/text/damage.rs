//! Which parts of a text differ from another version of it.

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

/// The sum of some edits: a few separate splices, in order, outside which nothing changed.
///
/// Each splice's `start` is an offset in the newer text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Damage(Vec<Splice>);

impl Damage {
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
        let mut joined = self.cover(from..to, edit.start, removed_end);
        joined.inserted = joined.inserted - edit.removed + edit.inserted;
        for later in &mut self.0[to..] {
            later.start = later.start - edit.removed + edit.inserted;
        }
        self.0.splice(from..to, [joined]);

        if self.0.len() > Self::MAX_SPLICES {
            let gap = |at: &usize| self.0[at + 1].start - self.0[*at].end();
            let at = (0..Self::MAX_SPLICES).min_by_key(gap).unwrap_or(0);
            let joined = self.cover(at..at + 2, self.0[at].start, self.0[at].end());
            self.0.splice(at..at + 2, [joined]);
        }
    }

    /// One splice that covers some of these and the bytes from `start` to `end`.
    fn cover(&self, which: std::ops::Range<usize>, start: usize, end: usize) -> Splice {
        let splices = &self.0[which];
        let start = splices.first().map_or(start, |first| first.start.min(start));
        let inserted = splices.last().map_or(end, |last| last.end().max(end)) - start;
        let removed = splices.iter().fold(inserted, |len, s| len - s.inserted + s.removed);
        Splice { start, removed, inserted }
    }
}

impl FromIterator<Splice> for Damage {
    fn from_iter<I: IntoIterator<Item = Splice>>(edits: I) -> Self {
        let mut damage = Damage::default();
        edits.into_iter().for_each(|edit| damage.push(edit));
        damage
    }
}
