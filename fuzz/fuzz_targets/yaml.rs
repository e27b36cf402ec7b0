//! YAML always lowers to well-formed JSON, its answers after edits are those of a fresh parse, and
//! formatting and sorting keep its data.
//!
//! The input is a text, and then edits to it. The byte 2 separates them. An edit's first two bytes say
//! where it is and how much it removes.

#![no_main]

use plimsoll::yaml::invariants::{check_edits, check_rewrites};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.split(|&byte| byte == 2);
    let text = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let edit = |part: &[u8]| {
        let (&[place, removed], new) = part.split_first_chunk()?;
        let start = usize::from(place) * text.len() / 255;
        Some(vec![(start..start + usize::from(removed % 8), String::from_utf8_lossy(new).into())])
    };
    let batches: Vec<_> = [Vec::new()].into_iter().chain(parts.filter_map(edit).take(4)).collect();
    check_edits(&text, &batches);
    check_rewrites(&text, 1 + input.len() % 4);
});
