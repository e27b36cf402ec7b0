//! The shapes of names, and a cursor over the words of one line. All results are slices of the
//! input.
//!
//! Most loops over lines and words call these functions, so that is where their steps are counted.

use super::quotes::string_end;
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::steps::step;
use crate::gwdk::vocabulary::Words;

/// Without the blanks around it. A byte-order mark is a blank; a no-break space is content.
pub fn trim(text: &str) -> &str {
    step();
    let text = text.trim_ascii();
    text.strip_prefix('\u{FEFF}').map_or(text, str::trim_ascii_start)
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_name(text: &str) -> bool {
    step();
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

pub fn is_exported(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_uppercase()) && is_name(text)
}

/// Names joined by dots.
pub fn is_path(text: &str) -> bool {
    text.split('.').all(is_name)
}

fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '-')
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(is_identifier_char)
}

pub fn is_boolean(text: &str) -> bool {
    Words("true false yes no 1 0").has(&unquote(text).to_ascii_lowercase())
}

/// The identifier that `text` starts with, and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    step();
    text.split_at(text.find(|c| !is_identifier_char(c)).unwrap_or(text.len()))
}

/// The alias, which may be empty, and the name of `alias.name`.
pub fn qualified(text: &str) -> (&str, &str) {
    text.split_once('.').unwrap_or((&text[..0], text))
}

/// Without its quotes, either of which may be missing.
pub fn unquote(text: &str) -> &str {
    let text = text.strip_prefix('"').unwrap_or(text);
    text.strip_suffix('"').unwrap_or(text)
}

/// The items of a metadata list. Commas separate them, and with `spaces` so do blanks.
pub fn list(value: &str, spaces: bool) -> impl Iterator<Item = &str> {
    let items = value.split(move |c: char| c == ',' || (spaces && c.is_ascii_whitespace()));
    items.map(|item| unquote(trim(item))).filter(|item| !item.is_empty())
}

/// A syntax error in a line: what was expected, and the word that was found.
pub struct Expected<'a> {
    found: &'a str,
    what: &'static str,
    choices: Words,
}

impl<'a> Expected<'a> {
    pub fn new(found: &'a str, what: &'static str) -> Self {
        Expected { found, what, choices: Words("") }
    }

    /// Reports the error on the word that was found, or on the whole `line` if that ended too soon.
    pub fn report(&self, code: &'static str, line: &str, problems: &mut Problems<'_>) {
        let Expected { found, what, choices } = *self;
        if found.is_empty() {
            problems.error(code, line, format_args!("Expected {what}{choices} at the end."));
        } else if found.starts_with("//") {
            problems.error(code, found, "A comment must have a line of its own.");
        } else {
            let message = format_args!("Expected {what}{choices}, not {}.", Quote(found));
            problems.error(code, found, message).suggest_from(choices);
        }
    }
}

pub type LineResult<'a, T = &'a str> = Result<T, Expected<'a>>;

/// What is left to read of a line.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    /// The next string, comment, mark or word. It is empty at the end.
    pub fn next(&mut self) -> &'a str {
        step();
        let is_mark = |c: char| matches!(c, '=' | '(' | ')' | ',' | '{' | '}' | ':');
        let rest = self.0.trim_ascii_start();
        let end = match rest.chars().next() {
            Some('"') => string_end(rest.as_bytes(), 0).unwrap_or_else(|end| end),
            Some('/') if rest.starts_with("//") => rest.len(),
            Some(c) if is_mark(c) => 1,
            _ => rest
                .find(|c: char| c.is_ascii_whitespace() || c == '"' || is_mark(c))
                .unwrap_or(rest.len()),
        };
        let (word, rest) = rest.split_at(end);
        self.0 = rest;
        word
    }

    pub fn peek(mut self) -> &'a str {
        self.next()
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.peek() == word;
        if is_next {
            self.next();
        }
        is_next
    }

    pub fn take(&mut self, what: &'static str, fits: impl FnOnce(&str) -> bool) -> LineResult<'a> {
        let word = self.next();
        if fits(word) { Ok(word) } else { Err(Expected::new(word, what)) }
    }

    pub fn one_of(&mut self, choices: Words) -> LineResult<'a> {
        let found = self.next();
        if choices.has(found) { Ok(found) } else { Err(Expected { found, what: "", choices }) }
    }

    pub fn mark(&mut self, mark: &'static str) -> LineResult<'a> {
        self.take(mark, |word| word == mark.trim_matches('`'))
    }

    /// The inside of a string.
    pub fn quoted(&mut self, what: &'static str) -> LineResult<'a> {
        self.take(what, |word| word.starts_with('"')).map(unquote)
    }

    /// A word or a string.
    pub fn value(&mut self, what: &'static str) -> LineResult<'a> {
        self.take(what, |word| !word.is_empty() && !word.starts_with("//")).map(unquote)
    }

    pub fn end(&mut self) -> LineResult<'a, ()> {
        self.take("the end of the line", str::is_empty).map(drop)
    }
}
