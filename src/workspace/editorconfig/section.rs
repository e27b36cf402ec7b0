//! Matches paths against the glob in a section's header.
//!
//! globset lacks `{1..9}` and `**` within a name, and a backtracking matcher takes exponential
//! time. This matcher keeps the set of path offsets that the glob so far can reach, and advances
//! the whole set by one token at a time.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::limits::Size;

const MAX_BYTES: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("a section's name is over {}", Size::of(MAX_BYTES))]
pub struct TooLong;

enum GlobToken {
    Literal(char),
    /// One character in these ranges, or with `true` one outside them. It never matches a slash.
    Class(bool, Vec<RangeInclusive<char>>),
    Star,
    TwoStars,
    /// `**/`, which can stand for no folder at all.
    Folders,
    Number(RangeInclusive<i64>),
    Open,
    Or,
    Close,
}

pub struct SectionGlob {
    tokens: Vec<GlobToken>,
    /// Whether it starts at the `.editorconfig`'s folder, and not at any depth.
    is_anchored: bool,
}

/// The class whose `[` comes just before `rest`, and what follows it.
fn class(rest: &str) -> Option<(GlobToken, &str)> {
    let (inner, after) = rest.split_once(']').filter(|it| !it.0.contains('/'))?;
    let listed = Vec::from_iter(inner.strip_prefix('!').unwrap_or(inner).chars());
    let (mut listed, mut ranges) = (&listed[..], Vec::new());
    while let [low, '-', high, rest @ ..] | [low @ high, rest @ ..] = listed {
        ranges.push(*low..=*high);
        listed = rest;
    }
    Some((GlobToken::Class(inner.starts_with('!'), ranges), after))
}

/// Parses a numeric range whose `{` comes just before `rest`, and returns it with what follows it.
fn number(rest: &str) -> Option<(GlobToken, &str)> {
    let (inner, after) = rest.split_once('}')?;
    let (low, high) = inner.split_once("..")?;
    Some((GlobToken::Number(low.parse().ok()?..=high.parse().ok()?), after))
}

impl GlobToken {
    /// The offsets in `path` where this token can end, if it starts at any of `starts`. Both lists
    /// are sorted.
    fn ends(&self, path: &str, starts: &[usize]) -> Vec<usize> {
        let first = starts.first().copied().unwrap_or(path.len());
        let after_each = path[first..].char_indices().map(|(at, c)| (c, first + at + c.len_utf8()));
        let one = |fits: &dyn Fn(char) -> bool| {
            let end =
                |&at: &usize| Some(at + path[at..].chars().next().filter(|&c| fits(c))?.len_utf8());
            starts.iter().filter_map(end).collect()
        };
        let mut ends: Vec<usize> = match self {
            GlobToken::Literal(literal) => return one(&|c| c == *literal),
            GlobToken::Class(excludes, ranges) => {
                return one(&|c| c != '/' && ranges.iter().any(|it| it.contains(&c)) != *excludes);
            }
            GlobToken::Star => {
                let (mut reached, mut ends) = (first, starts.to_vec());
                for (c, end) in after_each.filter(|it| it.0 != '/') {
                    let start = end - c.len_utf8();
                    if start == reached || starts.binary_search(&start).is_ok() {
                        reached = end;
                        ends.push(end);
                    }
                }
                ends
            }
            GlobToken::TwoStars => {
                after_each.map(|it| it.1).chain(starts.first().copied()).collect()
            }
            GlobToken::Folders => {
                let whole =
                    starts.iter().copied().filter(|&at| at == 0 || path[..at].ends_with('/'));
                after_each.filter(|it| it.0 == '/').map(|it| it.1).chain(whole).collect()
            }
            GlobToken::Number(range) => {
                let is_in = |text: &str| {
                    text.parse().is_ok_and(|it| range.contains(&it) && it.to_string() == text)
                };
                let spans = starts.iter().flat_map(|&at| (1..=20).map(move |len| at..at + len));
                spans
                    .filter(|it| path.get(it.clone()).is_some_and(is_in))
                    .map(|it| it.end)
                    .collect()
            }
            GlobToken::Open | GlobToken::Or | GlobToken::Close => return starts.to_vec(),
        };
        ends.sort();
        ends.dedup();
        ends
    }
}

impl SectionGlob {
    pub fn parse(written: &str) -> Result<SectionGlob, TooLong> {
        if written.len() > MAX_BYTES {
            return Err(TooLong);
        }
        // The token indexes of each open brace and its commas. They stay literal unless the brace
        // closes and has a comma.
        let mut open: Vec<Vec<usize>> = Vec::new();
        let (mut tokens, mut rest) = (Vec::new(), written.strip_prefix('/').unwrap_or(written));
        while let Some(c) = rest.chars().next() {
            rest = &rest[c.len_utf8()..];
            let special = match c {
                '\\' => rest.chars().next().map(|c| (GlobToken::Literal(c), &rest[c.len_utf8()..])),
                '?' => Some((GlobToken::Class(true, Vec::new()), rest)),
                '*' if rest.starts_with("*/") => Some((GlobToken::Folders, &rest[2..])),
                '*' if rest.starts_with('*') => Some((GlobToken::TwoStars, &rest[1..])),
                '*' => Some((GlobToken::Star, rest)),
                '[' => class(rest),
                '{' => number(rest).or_else(|| {
                    open.push(vec![tokens.len()]);
                    None
                }),
                ',' => {
                    open.last_mut().into_iter().for_each(|marks| marks.push(tokens.len()));
                    None
                }
                '}' => open.pop().filter(|marks| marks.len() > 1).map(|marks| {
                    marks.iter().for_each(|&at| tokens[at] = GlobToken::Or);
                    tokens[marks[0]] = GlobToken::Open;
                    (GlobToken::Close, rest)
                }),
                _ => None,
            };
            let token;
            (token, rest) = special.unwrap_or((GlobToken::Literal(c), rest));
            tokens.push(token);
        }
        Ok(SectionGlob { tokens, is_anchored: written.contains('/') })
    }

    pub fn matches(&self, path: &Path) -> bool {
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let mut offsets =
            if self.is_anchored { vec![0] } else { GlobToken::Folders.ends(&path, &[0]) };
        // For each open brace: where its alternatives start, and where the finished ones end.
        let mut open: Vec<[Vec<usize>; 2]> = Vec::new();
        for token in &self.tokens {
            match (token, open.last_mut()) {
                (GlobToken::Open, _) => open.push([offsets.clone(), Vec::new()]),
                (GlobToken::Or, Some([starts, ends])) => {
                    ends.append(&mut std::mem::replace(&mut offsets, starts.clone()));
                }
                (GlobToken::Close, _) => {
                    offsets.extend(open.pop().into_iter().flat_map(|[_, ends]| ends));
                    offsets.sort();
                    offsets.dedup();
                }
                _ if offsets.is_empty() => {}
                _ => offsets = token.ends(&path, &offsets),
            }
        }
        offsets.last() == Some(&path.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_takes_the_files_before_the_bar_and_leaves_those_after_it() {
        let costly = [format!("x{}", "{,*}".repeat(999)), format!("x{}", "*?".repeat(999))];
        for (name, files) in [
            ("*.json", "a.json .json é/é.json | a.jsonc a.json/b"),
            ("/a?c", "abc aéc | x/abc a/c ac"),
            ("*/*.json", "a/b.json | b.json a/b/c.json"),
            ("lib/**.js", "lib/a.js lib/a/b.js | x/lib/a.js"),
            ("a/**/z", "a/z a/b/c/z | a/bz az"),
            ("a**/z", "a/z ab/c/z | az"),
            ("{src/**,test/**}", "src/a test/a/b | lib/src/a"),
            ("{a*,b*,*c}.{json,{y,}ml}", "b.json x/c.yml ab.ml | d.json a/d.json"),
            ("{a}{b,c", "{a}{b,c | ab"),
            (r"\{a,b\}\*", "{a,b}* | a*"),
            ("[a-cx-][!0-9]", "ba -é | da a1 a/"),
            ("a[/]b[", "a[/]b[ | a/b["),
            ("v{-1..12}", "v-1 v0 v12 | v13 v012 v+1 v"),
            (&costly[0], "xyz | yxaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"),
            (
                &costly[1],
                "| xaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
            ),
        ] {
            let (pattern, (taken, left)) =
                (SectionGlob::parse(name).unwrap(), files.split_once('|').unwrap());
            for (files, is_taken) in [(taken, true), (left, false)] {
                for file in files.split_whitespace() {
                    assert_eq!(pattern.matches(file.as_ref()), is_taken, "{name:.40} on {file}");
                }
            }
        }
    }
}
