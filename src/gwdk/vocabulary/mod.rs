//! The fixed words of the language and of HTML, which checks, completion and hover all share.

pub(super) mod client;
pub(super) mod directives;
pub(super) mod html;
pub(super) mod outer;

use super::steps::step;

/// A list of words with one space between each and the next.
#[derive(Clone, Copy)]
pub(super) struct Words(pub &'static str);

impl Words {
    pub fn has(self, word: &str) -> bool {
        step();
        // Searching the text is much quicker than splitting it.
        let is_edge = |at: usize| self.0.as_bytes().get(at).is_none_or(|&byte| byte == b' ');
        (1..=self.0.len()).contains(&word.len())
            && !word.contains(' ')
            && memchr::memchr_iter(word.as_bytes()[0], self.0.as_bytes()).any(|at| {
                is_edge(at.wrapping_sub(1))
                    && is_edge(at + word.len())
                    && self.0[at..].starts_with(word)
            })
    }
}

impl IntoIterator for Words {
    type Item = &'static str;
    type IntoIter = std::str::SplitAsciiWhitespace<'static>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.split_ascii_whitespace()
    }
}

/// The words as a sentence lists them: "a, b or c".
impl std::fmt::Display for Words {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.rsplit_once(' ') {
            Some((most, last)) => write!(f, "{} or {last}", most.replace(' ', ", ")),
            None => f.write_str(self.0),
        }
    }
}
