//! The string that a scalar stands for.

use std::iter::repeat_n;

use super::events::{BlockLayout, Chomping, Scalar, Style};
use super::scanner::escape_digits;

const WHITE: [char; 2] = [' ', '\t'];

/// The value of a scalar in `text`. It is written to `buffer` unless it is a part of the text.
#[inline(always)]
pub fn decode<'a>(text: &'a str, scalar: &Scalar, buffer: &'a mut String) -> &'a str {
    let span = scalar.span.clone();
    let inner = match scalar.style {
        Style::SingleQuoted | Style::DoubleQuoted => &text[span.start + 1..span.end - 1],
        _ => &text[span],
    };
    if scalar.is_verbatim {
        return inner;
    }
    buffer.clear();
    match scalar.style {
        Style::Block(layout) => {
            decode_block(&text[layout.body_start..layout.body_end], layout, buffer)
        }
        style => decode_flow(inner, style, buffer),
    }
    buffer
}

/// The first line of `text`, and what follows its line break if it has one.
fn split_line(text: &str) -> (&str, Option<&str>) {
    let Some(end) = memchr::memchr2(b'\n', b'\r', text.as_bytes()) else { return (text, None) };
    let break_len = if text[end..].starts_with("\r\n") { 2 } else { 1 };
    (&text[..end], Some(&text[end + break_len..]))
}

/// A single line break becomes a space, and each further one stays a line break.
fn decode_flow(mut rest: &str, style: Style, out: &mut String) {
    loop {
        let (line, after) = split_line(rest);
        // White space that an escape wrote is kept at the end of a line.
        let (mut kept, mut is_break_escaped) = (out.len(), false);
        match style {
            Style::DoubleQuoted => (kept, is_break_escaped) = unescape(line, out),
            Style::SingleQuoted if line.contains('\'') => *out += &line.replace("''", "'"),
            _ => *out += line,
        }
        let Some(after) = after else { return };
        if !is_break_escaped {
            out.truncate(kept + out[kept..].trim_end_matches(WHITE).len());
        }
        rest = after.trim_start_matches(WHITE);
        let mut blank_lines = 0;
        while let Some(after) =
            rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(['\n', '\r']))
        {
            (rest, blank_lines) = (after.trim_start_matches(WHITE), blank_lines + 1);
        }
        out.extend(repeat_n('\n', blank_lines));
        if blank_lines == 0 && !is_break_escaped {
            out.push(' ');
        }
    }
}

/// Returns the length of `out` after the last escape, and whether the line ends with a backslash.
fn unescape(mut line: &str, out: &mut String) -> (usize, bool) {
    let hex = |digits: Option<&str>| u32::from_str_radix(digits?, 16).ok();
    let mut kept = out.len();
    while let Some((before, after)) = line.split_once('\\') {
        *out += before;
        let Some(letter) = after.chars().next() else { return (kept, true) };
        line = &after[letter.len_utf8()..];
        out.push(match letter {
            '0' => '\0',
            'a' => '\x07',
            'b' => '\x08',
            't' => '\t',
            'n' => '\n',
            'v' => '\x0B',
            'f' => '\x0C',
            'r' => '\r',
            'e' => '\x1B',
            'N' => '\u{85}',
            '_' => '\u{A0}',
            'L' => '\u{2028}',
            'P' => '\u{2029}',
            'x' | 'u' | 'U' => {
                let count = escape_digits(letter as u8).unwrap_or(0);
                let mut code = hex(line.get(..count)).unwrap_or(u32::MAX);
                line = line.get(count..).unwrap_or_default();
                let low = hex(line.strip_prefix("\\u").and_then(|rest| rest.get(..4)));
                if let (0xD800..=0xDBFF, Some(low @ 0xDC00..=0xDFFF)) = (code, low) {
                    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
                    line = &line[6..];
                }
                char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
            }
            other => other,
        });
        kept = out.len();
    }
    *out += line;
    (kept, false)
}

fn decode_block(mut body: &str, layout: BlockLayout, out: &mut String) {
    // The line breaks since the last line of text, and whether that line can be folded.
    let (mut breaks, mut was_foldable, mut has_text) = (0, false, false);
    while !body.is_empty() {
        let (line, after) = split_line(body);
        body = after.unwrap_or_default();
        let content = line.get(layout.indent..).unwrap_or_default();
        if content.is_empty() {
            breaks += 1;
            continue;
        }
        let is_foldable = layout.is_folded && !content.starts_with(WHITE);
        match (was_foldable && is_foldable, breaks) {
            (true, 1) => out.push(' '),
            (true, _) => out.extend(repeat_n('\n', breaks - 1)),
            (false, _) => out.extend(repeat_n('\n', breaks)),
        }
        *out += content;
        // Text that ends the file with no line break has none to keep.
        breaks = usize::from(after.is_some() || content.trim_ascii().is_empty());
        (was_foldable, has_text) = (is_foldable, true);
    }
    let kept = match layout.chomping {
        Chomping::Strip => 0,
        Chomping::Clip => usize::from(has_text).min(breaks),
        Chomping::Keep => breaks,
    };
    out.extend(repeat_n('\n', kept));
}
