//! Finds the ends of strings, and reports unclosed double quotes and lines that are too long.
//! The GOWDK compiler's tokenizer rejects both anywhere in a file, even in embedded code and prose.

use crate::gwdk::problem::Problems;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::{self, BYTES_PER_STEP, step};

pub const UNTERMINATED: &str = "unterminated_string";

/// The compiler's limit on a line, without its line ending.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Finds the end of the string whose opening quote is at `start`. Returns `Ok` with the offset
/// after the closing quote, or `Err` with the end of the line if the string is not closed. A
/// backslash before a line ending continues the string on the next line.
pub fn string_end(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let end = find_string_end(bytes, start);
    // Counting steps lets a cancelled request stop here. It does not limit the work.
    steps::take(1 + (end.unwrap_or_else(|end| end) - start) / BYTES_PER_STEP);
    end
}

fn find_string_end(bytes: &[u8], start: usize) -> Result<usize, usize> {
    let quote = bytes[start];
    let mut at = start + 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += if bytes[at..].starts_with(b"\\\r\n") { 3 } else { 2 },
            b'\n' => return Err(at - usize::from(bytes[at - 1] == b'\r')),
            _ if byte == quote => return Ok(at + 1),
            _ => at += 1,
        }
    }
    Err(bytes.len())
}

/// Reports each unclosed double quote outside a `//` comment, and each line that is too long.
pub fn check(source: &str, problems: &mut Problems<'_>) {
    let bytes = source.as_bytes();
    let mut at = 0;
    while let Some(found) = memchr::memchr2(b'"', b'/', &bytes[at..]).map(|skipped| at + skipped) {
        step();
        at = match bytes[found..] {
            [b'/', b'/', ..] => Span32::line(source, found).end(),
            [b'/', ..] => found + 1,
            _ => string_end(bytes, found).unwrap_or_else(|end| {
                let advice = if source[..found].ends_with('\'') {
                    r"Write this rune as '\x22'."
                } else {
                    r"Close it; or, for a lone quote, write &quot; in markup and \x22 in code."
                };
                let message = format_args!("This quote has no partner on its line. {advice}");
                problems.error(UNTERMINATED, Span32::new(found, end), message);
                end
            }),
        };
    }
    if source.len() > MAX_LINE_BYTES {
        let lines = source.trim_start_matches('\u{FEFF}').lines();
        for line in lines.filter(|line| line.len() > MAX_LINE_BYTES) {
            let bytes = line.len();
            let message = format_args!(
                "This line has {bytes} bytes, and the compiler reads at most {MAX_LINE_BYTES}."
            );
            problems.error("source_line_too_long", line, message);
        }
    }
}
