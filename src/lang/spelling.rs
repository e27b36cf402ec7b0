//! Finding the word that a misspelt one was meant to be.

/// Longer words are not compared, because a comparison takes time quadratic in their length.
const MAX_BYTES: usize = 80;

/// A word's length and a bit set of its letters, which rule out most distant words cheaply.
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

/// The candidate nearest to `word`, with its label, if any is within `edits` edits. Letter case is
/// ignored, and the order of the candidates does not affect which word is chosen. The steps taken
/// are added to `work`.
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

/// Like [`nearest`], but for words without labels. It filters them by their [`Sketch`] itself.
pub fn meant<'a>(
    word: &str,
    edits: usize,
    known: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let sketch = Sketch::of(word);
    let near = known.filter(|known| sketch.is_near(Sketch::of(known), edits));
    nearest(word, edits, near.map(|known| ((), known)), &mut 0).map(|found| found.1)
}
