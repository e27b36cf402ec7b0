//! What the fuzz targets assert alike: bounded allocation, and one result however input is chunked.
//!
//! Run a target with `fuzz/run TARGET SECONDS`.

use std::fmt::Debug;

use peak_alloc::PeakAlloc;
use plimsoll::text::Uri;

/// What a gate holds: an id and a URI, as written and decoded, with room for replacement characters.
pub const GATE_BYTES: usize = 24 * Uri::MAX_BYTES;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Runs `work`, which must never hold more than `bytes` of new memory.
#[track_caller]
pub fn within<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let result = work();
    let used = HEAP.peak_usage().saturating_sub(before);
    assert!(used <= bytes, "{used} bytes were allocated, over the bound of {bytes}");
    result
}

/// Gives `parse` the input whole, a byte at a time and in pieces of `size`. The results must agree.
#[track_caller]
pub fn however_chunked<T: PartialEq + Debug>(
    input: &[u8],
    size: u8,
    parse: impl Fn(std::slice::Chunks<'_, u8>) -> T,
) -> T {
    let whole = parse(input.chunks(usize::MAX));
    for size in [1, usize::from(size) + 2] {
        assert_eq!(parse(input.chunks(size)), whole, "in chunks of {size}");
    }
    whole
}

/// Lets a short input stand for a long one: the bytes 1 and `n` repeat what precedes them.
///
/// That reaches the code for long tokens and large texts, which short inputs never do.
pub fn stretch(mut input: &[u8]) -> Vec<u8> {
    const MAX_BYTES: usize = 40_000;
    let mut out = Vec::new();
    while let Some(&byte) = input.split_off_first() {
        match (byte, input.first()) {
            (1, Some(&n)) if out.len() < MAX_BYTES => {
                let unit = &out[out.len().saturating_sub(usize::from(n % 16) + 1)..];
                out.extend(unit.repeat(1 << (n / 16 % 12)));
                input = &input[1..];
            }
            _ => out.push(byte),
        }
    }
    out
}

/// A limit that is often small enough to reach, and sometimes `usual`.
pub fn tight(knob: u8, usual: usize) -> usize {
    if knob < 128 { knob.into() } else { usual }
}
