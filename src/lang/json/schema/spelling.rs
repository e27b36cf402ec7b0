//! Finding the word that a misspelt one was meant to be.

/// Longer words are not compared: that takes time which grows with the square of their length.
const MAX_BYTES: usize = 80;

/// The most words that are searched for one guess.
pub const MAX_CANDIDATES: usize = 10_000;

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

/// The edits that a word may be from what was meant, when it is known to be wrong.
pub fn edits_for_fault(word: &str) -> usize {
    (word.len() / 3).clamp(usize::from(word.len() > 2), 3)
}

/// The edits that a word may be from a known one, for it to be called a slip though it is allowed.
pub fn edits_for_hint(word: &str) -> usize {
    match word.len() {
        0..4 => 0,
        4..10 => 1,
        _ => 2,
    }
}

/// Whether a word differs from a known one as names do on purpose: by a number, or by a mark in front.
pub fn is_variant(word: &str, known: &str) -> bool {
    let bare = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    bare(word) == bare(known) || word.trim_start_matches(|c: char| !c.is_alphanumeric()) == known
}

/// Of some words with their labels, the nearest within `edits`. Case does not count. The steps
/// taken are added to `work`.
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
        (distance <= edits && candidate != word).then_some((distance, (label, candidate)))
    };
    candidates.filter_map(measure).min_by_key(|found| found.0).map(|found| found.1)
}
