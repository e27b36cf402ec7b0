//! How far a key or a value may be from the one that was meant.

pub use crate::lang::spelling::{Sketch, meant, nearest};

/// The most words that are searched for one guess.
pub const MAX_CANDIDATES: usize = 10_000;

/// The edits that a word may be from what was meant, when it is known to be wrong.
pub fn edits_for_error(word: &str) -> usize {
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
