//! Matches documents against `fileMatch` patterns.
//!
//! A catalog has thousands of patterns and only one or two can match a given document, so a pattern
//! is compiled only when a path contains all of its literal text.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet};

use crate::limits::{Charge, Meter, glob_bytes};

/// A longer pattern matches nothing. It bounds the cost of compiling one.
const MAX_PATTERN_BYTES: usize = 1024;
/// The memory for compiled patterns. Past it, one is compiled each time that it is needed.
pub const MAX_COMPILED_BYTES: usize = 16 << 20;

#[derive(Debug)]
struct Pattern {
    glob: Box<str>,
    excludes: bool,
    /// Whether it starts at a workspace folder, and not at any depth.
    is_anchored: bool,
    /// Where the plain text at its end starts. It is 0 for a pattern with no wildcard.
    tail: usize,
    compiled: OnceLock<Box<(Option<GlobSet>, Charge)>>,
}

impl Pattern {
    fn new(written: &str) -> Option<Pattern> {
        let glob = written.strip_prefix('!').unwrap_or(written);
        let anchored = glob.strip_prefix("./");
        let anywhere = || glob.strip_prefix("**/").or(glob.strip_prefix('/')).unwrap_or(glob);
        let glob = anchored.unwrap_or_else(anywhere);
        (1..=MAX_PATTERN_BYTES).contains(&glob.len()).then(|| Pattern {
            glob: glob.into(),
            excludes: written.starts_with('!'),
            is_anchored: anchored.is_some(),
            tail: glob.rfind(['*', '?', '[', ']', '{', '}']).map_or(0, |at| at + 1),
            compiled: OnceLock::new(),
        })
    }

    fn matches(&self, path: &str, glob_memory: &Meter) -> bool {
        let (head, tail) = self.glob.split_at(self.tail);
        if head.is_empty() {
            let starts_well =
                |rest: &str| rest.is_empty() || !self.is_anchored && rest.ends_with('/');
            return path.strip_suffix(tail).is_some_and(starts_well);
        }
        // `**/` can stand for nothing, so a slash is no part of the plain text.
        let plain = || head.split(['[', '{']).take(1).flat_map(|it| it.split(['*', '?', '/']));
        path.ends_with(tail.trim_start_matches('/'))
            && plain().all(|part| path.contains(part))
            && self.is_match(path, glob_memory)
    }

    fn is_match(&self, path: &str, glob_memory: &Meter) -> bool {
        let matches = |glob: &Option<GlobSet>| glob.as_ref().is_some_and(|it| it.is_match(path));
        if glob_memory.is_over() && self.compiled.get().is_none() {
            return matches(&self.compile());
        }
        let keep = || Box::new((self.compile(), glob_memory.charge(glob_bytes(&self.glob))));
        matches(&self.compiled.get_or_init(keep).0)
    }

    fn compile(&self) -> Option<GlobSet> {
        let glob = format!("{}{}", if self.is_anchored { "" } else { "**/" }, self.glob);
        let mut builder = GlobBuilder::new(&glob);
        builder.literal_separator(true).backslash_escape(false).empty_alternates(true);
        GlobSet::new([builder.allow_unclosed_class(true).build().ok()?]).ok()
    }
}

/// The patterns of one association.
#[derive(Debug)]
pub struct FileMatch(Box<[Pattern]>);

impl FileMatch {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        FileMatch(patterns.into_iter().filter_map(Pattern::new).collect())
    }

    /// The pattern that matches a document. `path` is its decoded URI, and `relative` holds its
    /// path from each folder that a pattern may be anchored at. `glob_memory` counts the compiled
    /// patterns.
    pub fn find(&self, path: &str, relative: &[&str], glob_memory: &Meter) -> Option<&str> {
        let last = self.0.iter().rfind(|pattern| match pattern.is_anchored {
            true => relative.iter().any(|path| pattern.matches(path, glob_memory)),
            false => pattern.matches(path, glob_memory),
        });
        last.filter(|pattern| !pattern.excludes).map(|pattern| &*pattern.glob)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(patterns: &[&str], taken: &[&str], left: &[&str]) {
        let file_match = FileMatch::new(patterns.iter().copied());
        // There is room for one, so the others are compiled each time.
        let glob_memory = Meter::new(0);
        let takes = |path: &str| {
            file_match.find(&format!("file:///w/{path}"), &[path], &glob_memory).is_some()
        };
        taken.iter().for_each(|path| assert!(takes(path), "{patterns:?} should take {path}"));
        left.iter().for_each(|path| assert!(!takes(path), "{patterns:?} should leave {path}"));
    }

    #[test]
    fn a_pattern_matches_whole_names_at_any_depth() {
        for pattern in ["a.json", "/a.json", "**/a.json", "/**/a.json"] {
            check(&[pattern], &["a.json", "x/y/a.json"], &["ba.json", "A.json", "a.json/b"]);
        }
        check(&["file:///w/x/*.json"], &["x/a.json"], &["y/x/a.json"]);
    }

    #[test]
    fn wildcards() {
        check(&["x/*.json"], &["x/a.json", "y/x/.json"], &["x/y/a.json", "ax/a.json"]);
        check(&["x/**/a.json"], &["x/a.json", "x/y/z/a.json"], &["y/a.json"]);
        check(&["x/**"], &["x/a", "x/y/a.json"], &["y/a"]);
        check(&["a?.json"], &["ab.json"], &["a.json", "a/.json"]);
        check(&["[a-c].json"], &["b.json"], &["d.json"]);
        check(&["{a,b/c}.json{,c}"], &["a.json", "b/c.jsonc"], &["c.json"]);
        check(&["my café/*.json"], &["my café/é.json"], &["my/é.json"]);
    }

    #[test]
    fn the_last_match_decides() {
        check(&["*.json", "!a*.json", "ab.json"], &["b.json", "ab.json"], &["a.json"]);
        check(&["!a.json"], &[], &["a.json", "b.json"]);
    }

    #[test]
    fn a_leading_dot_anchors_at_the_folder() {
        check(&["./a.json"], &["a.json"], &["x/a.json"]);
        check(&["./**/a.json", "!./x/*"], &["a.json", "y/x/a.json"], &["x/a.json"]);
    }

    #[test]
    fn a_malformed_pattern_costs_only_itself() {
        let nested = "{".repeat(500) + "a" + &"}".repeat(500);
        check(&["b.json", "{a", "", "!", "[z-a]", &nested], &["b.json"], &["c.json"]);
    }

    #[test]
    fn the_length_limit_is_exact() {
        let name = "a".repeat(MAX_PATTERN_BYTES);
        check(&[&name], &[&name], &[]);
        check(&[&format!("{name}a")], &[], &[&format!("{name}a")]);
    }
}
