//! Quoting users' text in messages, so that it stays short and stays text.

use std::borrow::Cow;

/// At most `max_chars` characters of `text`, on one line, with `…` where it was cut.
///
/// Control characters and those that reorder text are written as escapes.
///
/// ```
/// assert_eq!(plimsoll::text::clip("a\nbcd", 3), "a\\nb…");
/// ```
pub fn clip(text: &str, max_chars: usize) -> String {
    if text.len() <= max_chars && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let mut clipped = String::new();
    let mut chars = text.chars();
    for c in chars.by_ref().take(max_chars) {
        if is_control(c) {
            clipped.extend(c.escape_default());
        } else {
            clipped.push(c);
        }
    }
    clipped.extend(chars.next().map(|_| '…'));
    clipped
}

/// Whether a character moves the cursor, commands a terminal or reorders text.
fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Prose with its line breaks and tabs, and with other control characters written as escapes.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| is_control(c) && c != '\n' && c != '\t';
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut printable = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) { printable.extend(c.escape_default()) } else { printable.push(c) }
    }
    printable.into()
}

/// One line of text as Markdown code, whatever backticks it holds.
///
/// ```
/// assert_eq!(plimsoll::text::code_span("a`b"), "`` a`b ``");
/// ```
pub fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", clip(text, usize::MAX))
}

/// Text as Markdown that renders as that text: no link, image, tag or emphasis takes effect.
///
/// ```
/// assert_eq!(plimsoll::text::markdown_text("[a](b)"), r"\[a\]\(b\)");
/// ```
pub fn markdown_text(text: &str) -> String {
    backslashed(text, r"\`*_[]()<>#!|~&$")
}

/// Text as part of a snippet that inserts that text: no tab stop or variable takes effect.
///
/// ```
/// assert_eq!(plimsoll::text::snippet_text("${a}"), r"\${a\}");
/// ```
pub fn snippet_text(text: &str) -> String {
    backslashed(text, r"\$}")
}

/// Text for a plain message. VS Code turns `[a](b)` in one into a link, and has no escape for it.
///
/// ```
/// assert_eq!(plimsoll::text::break_links("[a](command:b)"), "[a] (command:b)");
/// ```
pub fn break_links(text: &str) -> String {
    text.replace("](", "] (")
}

fn backslashed(text: &str, special: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if special.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
