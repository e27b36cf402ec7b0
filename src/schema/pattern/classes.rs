//! JavaScript's character classes, and its UTF-16 code units as Rust characters.
//!
//! A legacy pattern sees a character beyond U+FFFF as two surrogates, which no `str` can hold. So in
//! both the pattern and the text, each surrogate is moved to the private plane 16. Nothing collides
//! with it there, because every character of that plane has itself been split into surrogates.

use std::borrow::Cow;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// Inclusive ranges of code points, which may be surrogates.
pub type Ranges = Vec<(u32, u32)>;

pub const DIGITS: [(u32, u32); 1] = [(0x30, 0x39)];
pub const WORD: [(u32, u32); 4] = [(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
pub const LINE_TERMINATORS: [(u32, u32); 3] = [(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)];
#[rustfmt::skip]
pub const SPACES: [(u32, u32); 10] = [
    (0x09, 0x0D), (0x20, 0x20), (0xA0, 0xA0), (0x1680, 0x1680), (0x2000, 0x200A), (0x2028, 0x2029),
    (0x202F, 0x202F), (0x205F, 0x205F), (0x3000, 0x3000), (0xFEFF, 0xFEFF),
];

const PLANE_16: u32 = 0x10_0000;

/// The code points outside some ranges, which are in order.
pub fn complement(ranges: &[(u32, u32)]) -> Ranges {
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.1 + 1));
    let ends = ranges.iter().map(|range| range.0).chain([u32::from(char::MAX) + 1]);
    starts
        .zip(ends)
        .filter(|(start, end)| start < end)
        .map(|(start, end)| (start, end - 1))
        .collect()
}

/// The characters that have a Unicode property, as in `\p{name}`.
pub fn property(name: &str) -> Option<Ranges> {
    let parsed = regex_syntax::parse(&format!(r"\p{{{name}}}")).ok()?;
    match parsed.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            Some(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
        }
        HirKind::Literal(literal) => {
            Some(str::from_utf8(&literal.0).ok()?.chars().map(|c| (c.into(), c.into())).collect())
        }
        _ => None,
    }
}

/// A class that matches these code points, or for a legacy pattern these code units.
pub fn of_units(ranges: &[(u32, u32)], is_legacy: bool) -> ClassUnicode {
    let parts: &[(u32, u32, u32)] = match is_legacy {
        true => &[(0, 0xD7FF, 0), (0xD800, 0xDFFF, PLANE_16), (0xE000, 0xFFFF, 0)],
        false => &[(0, 0xD7FF, 0), (0xE000, 0x10_FFFF, 0)],
    };
    ClassUnicode::new(ranges.iter().flat_map(|&(first, last)| {
        parts.iter().filter_map(move |&(low, high, shift)| {
            let first = char::from_u32(first.max(low) + shift)?;
            let last = char::from_u32(last.min(high) + shift)?;
            (first <= last).then(|| ClassUnicodeRange::new(first, last))
        })
    }))
}

/// A text as a legacy pattern sees it.
pub fn as_code_units(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte < 0xF0) {
        return text.into();
    }
    let moved = |unit: u32| char::from_u32(unit).or_else(|| char::from_u32(unit + PLANE_16));
    text.encode_utf16().map(u32::from).filter_map(moved).collect()
}
