//! Making a user's text safe to print, so that neither a terminal nor a CI runner obeys it.
//!
//! A terminal obeys control characters. Runners obey `##[`, `##vso[` and `##teamcity[` anywhere in a
//! line, and GitHub's also `::` at the start of one.

use std::fmt::Write;

use serde::Serialize;

use crate::text::clip;

/// Replaces the second `#` of each `##word[` with `escape`.
fn without_commands(text: String, escape: &str) -> String {
    if !text.contains("##") {
        return text;
    }
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let is_command = c == '#'
            && text[..at].ends_with('#')
            && text[at + 1..]
                .trim_start_matches(|c: char| c.is_ascii_alphabetic())
                .starts_with('[');
        if is_command { safe.push_str(escape) } else { safe.push(c) }
    }
    safe
}

/// Escapes text that is printed in the middle of a line.
pub fn inline(text: &str) -> String {
    without_commands(clip(text, usize::MAX), r"\u{23}")
}

fn without_leading_command(text: String) -> String {
    // A colon often follows a name, so a name that is one colon counts too.
    let start = text.trim_start();
    if start.starts_with("::") || start == ":" { text.replacen(':', r"\u{3a}", 1) } else { text }
}

/// Escapes text that may be printed at the start of a line.
pub fn line_start(text: &str) -> String {
    without_leading_command(inline(text))
}

/// A file's own text with its control characters escaped, apart from tabs and line endings.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for cell in text.split_inclusive(['\t', '\n']) {
        let content = cell.strip_suffix('\t').unwrap_or(cell.trim_end_matches(['\r', '\n']));
        printable += &clip(content, usize::MAX);
        printable += &cell[content.len()..];
    }
    printable
}

/// Escapes one line of a file. It is unchanged unless a terminal or a CI runner would interpret it.
pub fn source_line(line: &str) -> String {
    without_leading_command(without_commands(printable(line), r"\u{23}"))
}

/// A value as JSON text. The escapes are JSON's own, so a parser gets the value unchanged.
pub fn json(value: &impl Serialize) -> serde_json::Result<String> {
    let text = without_commands(serde_json::to_string(value)?, r"\u0023");
    if text.bytes().all(|byte| byte <= b'~') {
        return Ok(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let mut buffer = [0; 4];
        let plain = &*c.encode_utf8(&mut buffer);
        if c <= '~' || clip(plain, usize::MAX) == plain {
            safe.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, r"\u{unit:04x}");
            }
        }
    }
    Ok(safe)
}

/// A file's name in a diff's header. An unusual one is quoted as Git quotes it, which `patch` reads too.
pub fn diff_name(name: &[u8]) -> String {
    let is_plain = |name: &&str| inline(name) == *name && !name.contains(['"', '\\']);
    if let Some(name) = str::from_utf8(name).ok().filter(is_plain) {
        // A tab is what ends a name that has a space in it.
        return format!("{name}{}", if name.contains(' ') { "\t" } else { "" });
    }
    let escaped = name.iter().map(|&byte| match byte {
        b' '..=b'~' if !br##""#\"##.contains(&byte) => char::from(byte).to_string(),
        _ => format!(r"\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
