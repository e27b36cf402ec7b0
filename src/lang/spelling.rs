//! Finding the word that a misspelt one was meant to be.

/// Longer words are not compared: that takes time which grows with the square of their length.
const MAX_BYTES: usize = 80;

/// Enough of a word to tell at a glance that most others are far from it.
#[derive(Clone, Copy)]
pub struct Sketch {
    letters: u64,
    len: usize,
}

impl Sketch {
    #[inline]
    pub fn of(word: &str) -> Self {
        let bytes = word.bytes().take(MAX_BYTES);
        let letters = bytes.fold(0, |bits, byte| bits | 1 << (byte.to_ascii_lowercase() % 61));
        Sketch { letters, len: word.len() }
    }

    /// Whether the words may be within `edits` of one another.
    #[inline]
    pub fn is_near(self, other: Sketch, edits: usize) -> bool {
        self.len.abs_diff(other.len) <= edits
            && self.len <= MAX_BYTES
            && (self.letters ^ other.letters).count_ones() as usize <= 2 * edits
    }
}

/// Of some words with their labels, the nearest within `edits`. Case does not count, and neither
/// does their order. The steps taken are added to `work`.
///
/// A comparison is costly, so callers pass only words whose [`Sketch`] is near.
pub fn nearest<'a, T>(
    word: &str,
    edits: usize,
    candidates: impl Iterator<Item = (T, &'a str)>,
    work: &mut usize,
) -> Option<(T, &'a str)> {
    let mut lower = None;
    let measure = |(label, candidate): (T, &'a str)| {
        let lower = lower.get_or_insert_with(|| word.to_lowercase());
        *work += 8 + word.len() * candidate.len() / 8;
        let distance = strsim::osa_distance(lower, &candidate.to_lowercase());
        (distance <= edits && candidate != word).then_some((distance, label, candidate))
    };
    let best = candidates.filter_map(measure).min_by_key(|&(distance, _, word)| (distance, word));
    best.map(|(_, label, word)| (label, word))
}

/// The same for bare words, which need not have been sifted.
pub fn meant<'a>(
    word: &str,
    edits: usize,
    known: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let sketch = Sketch::of(word);
    let near = known.filter(|known| sketch.is_near(Sketch::of(known), edits));
    nearest(word, edits, near.map(|known| ((), known)), &mut 0).map(|found| found.1)
}
