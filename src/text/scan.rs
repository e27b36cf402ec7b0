//! Finding the bytes that interrupt a JSON string, or end a line.
//!
//! Most strings are a few bytes long, so their search is inlined where a call to `memchr` would cost more
//! than the search.

use wide::u8x16;

/// Whether a byte interrupts a string: a quote, a backslash or a control character.
pub fn is_string_stop(byte: u8) -> bool {
    byte == b'"' || byte == b'\\' || byte < b' '
}

/// A bit for each byte for which [`is_string_stop`] holds, the first byte's lowest.
#[inline(always)]
pub fn string_stops(bytes: &[u8; 16]) -> u32 {
    let bytes = u8x16::from(*bytes);
    let control = bytes.min(u8x16::splat(0x1F)).simd_eq(bytes);
    (control | bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

/// The first string stop at or after `at`, or else the end.
#[inline(always)]
pub fn next_string_stop(bytes: &[u8], mut at: usize) -> usize {
    while let Some(window) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        match string_stops(window) {
            0 => at += 16,
            stops => return at + stops.trailing_zeros() as usize,
        }
    }
    (at..bytes.len()).find(|&at| is_string_stop(bytes[at])).unwrap_or(bytes.len())
}

/// The byte that a backslash and `letter` stand for. `\u` is the caller's to handle.
#[inline(always)]
pub fn unescaped(letter: u8) -> Option<u8> {
    const TABLE: [u8; 256] = {
        let (letters, bytes) = (b"\"\\/bfnrt", b"\"\\/\x08\x0C\n\r\t");
        let (mut table, mut at) = ([0; 256], 0);
        while at < letters.len() {
            table[letters[at] as usize] = bytes[at];
            at += 1;
        }
        table
    };
    Some(TABLE[usize::from(letter)]).filter(|&byte| byte != 0)
}

/// The first line ending, if there is one.
pub fn line_ending(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes[memchr::memchr2(b'\n', b'\r', bytes)?..] {
        [b'\r', b'\n', ..] => "\r\n",
        [b'\r', ..] => "\r",
        _ => "\n",
    })
}
