//! Regular expressions, compiled when first needed and run only as far as they have been paid for.

use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder};
use foldhash::HashMap;
use jsonschema_regex::{RepeatedClass, Search, Sequence, search_form, to_rust_regex};

use super::budget::Budget;

/// The bytes that translating a set's patterns may read. It can read one again for each escape and group.
const TRANSLATION_BYTES: usize = 32 << 20;
/// The sizes of automaton that are tried in turn. A byte of text costs more in a larger one.
const SIZES: [usize; 3] = [32 << 10, 512 << 10, 8 << 20];
/// The least that an automaton may cache as it runs.
const CACHE_BYTES: usize = 256 << 10;
/// The most that a [`Shortcut`]'s tables take.
const SHORTCUT_BYTES: usize = 12 << 10;
/// The limits on backtracking that are tried in turn, so that what a match costs is known.
const BACKTRACKS: [usize; 4] = [1 << 6, 1 << 11, 1 << 16, 1 << 20];

/// The patterns of one set of schemas.
pub struct Patterns {
    known: HashMap<Box<str>, Arc<Pattern>>,
    budget: Arc<Budget>,
    translated_bytes: usize,
}

impl Patterns {
    pub fn new(budget: Arc<Budget>) -> Self {
        Patterns { known: HashMap::default(), budget, translated_bytes: 0 }
    }

    pub fn get(&mut self, source: &str) -> Arc<Pattern> {
        let new = || {
            let is_special = |pair: &&[u8]| matches!(pair, [b'(', b'?'] | [b'\\', b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z']);
            let passes = 1 + source.as_bytes().windows(2).filter(is_special).count();
            let total = self.translated_bytes.saturating_add(passes.saturating_mul(source.len()));
            let translated = (total <= TRANSLATION_BYTES && !self.budget.is_over()).then(|| {
                self.translated_bytes = total;
                let strict = to_rust_regex(source).ok().map(Into::into);
                strict.or_else(|| to_rust_regex(&with_braces_escaped(source)).ok().map(Into::into))
            });
            let translated: Option<Box<str>> = translated.flatten();
            let text = source.len() + translated.as_deref().map_or(0, str::len);
            self.budget.add(2 * (size_of::<Pattern>() + text));
            Arc::new(Pattern::new(source, translated, self.budget.clone()))
        };
        self.known.entry(source.into()).or_insert_with(new).clone()
    }
}

/// JavaScript reads a brace as itself unless it is part of `{n}`, `{n,}`, `{n,m}` or an escape such as
/// `\p{L}`. VS Code's own schemas rely on that.
fn with_braces_escaped(source: &str) -> String {
    let (mut escaped, mut rest) = (String::new(), source);
    while let Some(at) = rest.find(['\\', '{', '}']) {
        escaped += &rest[..at];
        rest = &rest[at..];
        let count =
            rest.strip_prefix('{').filter(|inner| inner.starts_with(|c: char| c.is_ascii_digit()));
        let after_count =
            count.map(|inner| inner.trim_start_matches(|c: char| c.is_ascii_digit() || c == ','));
        let len = match (rest.as_bytes(), after_count) {
            ([b'\\', b'p' | b'P' | b'u', b'{', ..], _) => {
                rest.find('}').map_or(rest.len(), |end| end + 1)
            }
            ([b'\\', ..], _) => rest.chars().take(2).map(char::len_utf8).sum(),
            (_, Some(after)) if after.starts_with('}') => rest.len() - after.len() + 1,
            _ => {
                escaped.push('\\');
                1
            }
        };
        escaped += &rest[..len];
        rest = &rest[len..];
    }
    escaped + rest
}

/// Why it is not known whether a pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecided {
    Malformed,
    TooCostly,
}

/// A compiled pattern, and its place in [`SIZES`].
type Engine = Box<(Regex, usize)>;

enum Shortcut {
    Sequence(Sequence),
    Repeat(RepeatedClass),
    Shorter(String),
    None,
}

pub struct Pattern {
    pub source: Box<str>,
    translated: Option<Box<str>>,
    /// How many of its parts need an engine that backtracks.
    hard_parts: usize,
    shortcut: OnceLock<Shortcut>,
    /// One for each limit on backtracking.
    engines: [OnceLock<Option<Engine>>; BACKTRACKS.len()],
    budget: Arc<Budget>,
}

impl Pattern {
    fn new(source: &str, translated: Option<Box<str>>, budget: Arc<Budget>) -> Self {
        let hard_parts = translated.as_deref().map_or(0, |pattern| {
            let is_special =
                |pair: &&[u8]| matches!(pair, [b'\\', b'1'..=b'9' | b'k' | b'b' | b'B']);
            let groups = ["(?=", "(?!", "(?<", "(?>"].map(|group| pattern.matches(group).count());
            groups.iter().sum::<usize>() + pattern.as_bytes().windows(2).filter(is_special).count()
        });
        let (shortcut, engines) = Default::default();
        Pattern { source: source.into(), translated, hard_parts, shortcut, engines, budget }
    }

    pub fn is_malformed(&self) -> bool {
        self.translated.is_none()
    }

    /// Whether it matches somewhere in `text`. `pay` is asked for steps before they are taken.
    #[inline]
    pub fn is_match(
        &self,
        text: &str,
        mut pay: impl FnMut(usize) -> bool,
    ) -> Result<bool, Undecided> {
        let translated = self.translated.as_deref().ok_or(Undecided::Malformed)?;
        let shortcut = self.shortcut.get_or_init(|| self.find_shortcut(translated));
        if !pay(1 + text.len() / 8) {
            return Err(Undecided::TooCostly);
        }
        let (known, pattern) = match shortcut {
            Shortcut::Sequence(sequence) => (sequence.is_match(text.as_bytes()), translated),
            Shortcut::Repeat(class) => (Some(class.is_match(text)), translated),
            Shortcut::Shorter(shorter) => (None, &**shorter),
            Shortcut::None => (None, translated),
        };
        known.or_else(|| self.search(pattern, text, &mut pay)).ok_or(Undecided::TooCostly)
    }

    fn find_shortcut(&self, translated: &str) -> Shortcut {
        if !self.budget.reserve(SHORTCUT_BYTES) {
            return Shortcut::None;
        }
        match search_form(&self.source, translated) {
            Some(Search::RepeatedClass(class)) => Shortcut::Repeat(class),
            Some(Search::Collapsed(shorter)) => Shortcut::Shorter(shorter),
            None => Sequence::compile(translated).map_or(Shortcut::None, Shortcut::Sequence),
        }
    }

    fn search(
        &self,
        pattern: &str,
        text: &str,
        pay: &mut dyn FnMut(usize) -> bool,
    ) -> Option<bool> {
        for (engine, backtracks) in self.engines.iter().zip(BACKTRACKS) {
            let mut building = 0;
            let engine = engine.get_or_init(|| self.build(pattern, backtracks, &mut building));
            let is_paid = pay(building);
            let (regex, size) = engine.as_deref().filter(|_| is_paid)?;
            // Between two steps back, an engine that backtracks may read all of the text.
            let passes = if self.hard_parts > 0 { backtracks / 8 } else { 0 };
            let pass = (1 + text.len() / 8).saturating_mul(SIZES[*size] / SIZES[0]);
            if !pay(pass.saturating_mul(1 + passes)) {
                return None;
            }
            if let Ok(is_match) = regex.is_match(text) {
                return Some(is_match);
            }
        }
        None
    }

    fn build(&self, pattern: &str, backtracks: usize, cost: &mut usize) -> Option<Engine> {
        SIZES.iter().enumerate().find_map(|(at, &size)| {
            // It runs forwards and backwards, and each stretch between hard parts has its own.
            let cache = size.max(CACHE_BYTES);
            let bytes = (2 * size + cache).saturating_mul(1 + self.hard_parts);
            self.budget.reserve(bytes).then_some(())?;
            *cost += size / 16;
            let mut builder = RegexBuilder::new(pattern);
            builder.backtrack_limit(backtracks).delegate_size_limit(size);
            let built = builder.delegate_dfa_size_limit(cache).build();
            Some(Box::new((built.inspect_err(|_| self.budget.release(bytes)).ok()?, at)))
        })
    }
}
