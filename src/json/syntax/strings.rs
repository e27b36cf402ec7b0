//! Decoding strings and keys.

use std::borrow::Cow;

use super::lexer::string_end;
use crate::text::Text;
use crate::text::scan::unescaped;

/// The decoded content of a string or a key. Either quote may be missing, and a malformed escape is
/// left as it is written.
#[inline]
pub fn string_content(written: &str) -> Cow<'_, str> {
    let inner = written.strip_prefix('"').unwrap_or(written);
    let inner = inner.strip_suffix('"').unwrap_or(inner);
    if inner.contains('\\') { unescape(inner).into() } else { inner.into() }
}

fn unescape(mut rest: &str) -> String {
    let mut content = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        content += &rest[..at];
        let (c, len) = escape(&rest[at..]).unwrap_or(('\\', 1));
        content.push(c);
        rest = &rest[at + len..];
    }
    content + rest
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
fn escape(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(r"\u").filter(|it| !it.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let Some(first) = unit(0) else {
        return Some((unescaped(*text.as_bytes().get(1)?)?.into(), 2));
    };
    let c = char::decode_utf16([first, unit(6).unwrap_or(0)]).next()?.ok()?;
    Some((c, 6 * c.len_utf16()))
}

/// The key that starts at `start`, with its quotes.
pub fn written_key(text: &Text, start: usize) -> Cow<'_, str> {
    let mut window = Cow::Borrowed(text.chunk_from(start));
    loop {
        window = match (string_end(window.as_bytes(), 0), window) {
            ((end, None), Cow::Borrowed(window)) => return window[..end].into(),
            ((end, None), window) => return window[..end].to_owned().into(),
            (_, window) if start + window.len() >= text.len() => return window,
            (_, window) => text.slice(start..start + 64 + 4 * window.len()),
        }
    }
}
