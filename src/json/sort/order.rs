//! The order of keys: case is ignored, and punctuation comes before digits and digits before letters.
//!
//! For ASCII this is the Unicode collation order, which VS Code uses. Other characters follow, by code point.

use std::cmp::Ordering;

const ASCII_ORDER: &[u8] =
    b" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

const RANKS: [u8; 128] = {
    let (mut ranks, mut at) = ([0; 128], 0);
    while at < ASCII_ORDER.len() {
        ranks[ASCII_ORDER[at] as usize] = at as u8 + 1;
        ranks[ASCII_ORDER[at].to_ascii_uppercase() as usize] = at as u8 + 1;
        at += 1;
    }
    ranks
};

fn rank(c: char) -> u32 {
    RANKS
        .get(c as usize)
        .map_or_else(|| c.to_lowercase().next().unwrap_or(c).into(), |&rank| rank.into())
}

pub fn compare(a: &str, b: &str) -> Ordering {
    let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b && a.is_ascii()).count();
    a[same..].chars().map(rank).cmp(b[same..].chars().map(rank))
}

/// A sort key made from a key's first characters. If two prefixes differ, they order their keys as
/// [`compare`] does.
pub fn prefix(key: &str) -> u64 {
    let mut ranks = [0; 8];
    for (slot, c) in ranks.iter_mut().zip(key.chars()) {
        *slot = rank(c).min(u8::MAX.into()) as u8;
        if *slot == u8::MAX {
            break;
        }
    }
    u64::from_be_bytes(ranks)
}
