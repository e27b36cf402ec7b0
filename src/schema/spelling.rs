//! The edit distances within which a key or a value is treated as a misspelling of a known one.

pub use crate::lang::spelling::{Sketch, meant, nearest};

/// The maximum number of candidates that are searched for one suggestion.
pub const MAX_CANDIDATES: usize = 10_000;

/// The maximum edit distance for a suggestion when the word is known to be wrong.
pub fn edits_for_error(word: &str) -> usize {
    (word.len() / 3).clamp(usize::from(word.len() > 2), 3)
}

/// The maximum edit distance at which a word that is allowed still gets a typo hint.
pub fn edits_for_hint(word: &str) -> usize {
    match word.len() {
        0..4 => 0,
        4..10 => 1,
        _ => 2,
    }
}

/// Whether a word differs from a known one in a way that is usually deliberate: only in its digits,
/// or by leading punctuation.
pub fn is_variant(word: &str, known: &str) -> bool {
    let bare = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    bare(word) == bare(known) || word.trim_start_matches(|c: char| !c.is_alphanumeric()) == known
}
