//! Which files a section's name takes in.
//!
//! globset lacks `{1..9}` and a `**` within a name, and a matcher that backtracks takes exponential
//! time. This one follows every way through the name at once.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::limits::Size;

const MAX_BYTES: usize = 4096;

#[derive(Debug, thiserror::Error)]
#[error("a section's name is over {}", Size::of(MAX_BYTES))]
pub struct TooLong;

enum Part {
    Plain(char),
    /// One character that is among these, or with `true` one that is not. It is never a slash.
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

pub struct Name {
    parts: Vec<Part>,
    /// Whether it starts at the `.editorconfig`'s folder, and not at any depth.
    is_anchored: bool,
}

/// The class whose `[` comes just before `rest`, and what follows it.
fn class(rest: &str) -> Option<(Part, &str)> {
    let (inner, after) = rest.split_once(']').filter(|it| !it.0.contains('/'))?;
    let listed = Vec::from_iter(inner.strip_prefix('!').unwrap_or(inner).chars());
    let (mut listed, mut ranges) = (&listed[..], Vec::new());
    while let [low, '-', high, rest @ ..] | [low @ high, rest @ ..] = listed {
        ranges.push(*low..=*high);
        listed = rest;
    }
    Some((Part::Class(inner.starts_with('!'), ranges), after))
}

/// The same for the `{` of a range of numbers.
fn number(rest: &str) -> Option<(Part, &str)> {
    let (inner, after) = rest.split_once('}')?;
    let (low, high) = inner.split_once("..")?;
    Some((Part::Number(low.parse().ok()?..=high.parse().ok()?), after))
}

impl Part {
    /// The places in `path` where it can end, if it starts at any of `starts`. Both are in order.
    fn ends(&self, path: &str, starts: &[usize]) -> Vec<usize> {
        let first = starts.first().copied().unwrap_or(path.len());
        let after_each = path[first..].char_indices().map(|(at, c)| (c, first + at + c.len_utf8()));
        let one = |fits: &dyn Fn(char) -> bool| {
            let end =
                |&at: &usize| Some(at + path[at..].chars().next().filter(|&c| fits(c))?.len_utf8());
            starts.iter().filter_map(end).collect()
        };
        let mut ends: Vec<usize> = match self {
            Part::Plain(plain) => return one(&|c| c == *plain),
            Part::Class(excludes, ranges) => {
                return one(&|c| c != '/' && ranges.iter().any(|it| it.contains(&c)) != *excludes);
            }
            Part::Star => {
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
            Part::TwoStars => after_each.map(|it| it.1).chain(starts.first().copied()).collect(),
            Part::Folders => {
                let whole =
                    starts.iter().copied().filter(|&at| at == 0 || path[..at].ends_with('/'));
                after_each.filter(|it| it.0 == '/').map(|it| it.1).chain(whole).collect()
            }
            Part::Number(range) => {
                let is_in = |text: &str| {
                    text.parse().is_ok_and(|it| range.contains(&it) && it.to_string() == text)
                };
                let spans = starts.iter().flat_map(|&at| (1..=20).map(move |len| at..at + len));
                spans
                    .filter(|it| path.get(it.clone()).is_some_and(is_in))
                    .map(|it| it.end)
                    .collect()
            }
            Part::Open | Part::Or | Part::Close => return starts.to_vec(),
        };
        ends.sort();
        ends.dedup();
        ends
    }
}

impl Name {
    pub fn parse(written: &str) -> Result<Name, TooLong> {
        if written.len() > MAX_BYTES {
            return Err(TooLong);
        }
        // The places of each open brace and its commas. They are plain unless it closes with some.
        let mut open: Vec<Vec<usize>> = Vec::new();
        let (mut parts, mut rest) = (Vec::new(), written.strip_prefix('/').unwrap_or(written));
        while let Some(c) = rest.chars().next() {
            rest = &rest[c.len_utf8()..];
            let special = match c {
                '\\' => rest.chars().next().map(|c| (Part::Plain(c), &rest[c.len_utf8()..])),
                '?' => Some((Part::Class(true, Vec::new()), rest)),
                '*' if rest.starts_with("*/") => Some((Part::Folders, &rest[2..])),
                '*' if rest.starts_with('*') => Some((Part::TwoStars, &rest[1..])),
                '*' => Some((Part::Star, rest)),
                '[' => class(rest),
                '{' => number(rest).or_else(|| {
                    open.push(vec![parts.len()]);
                    None
                }),
                ',' => {
                    open.last_mut().into_iter().for_each(|marks| marks.push(parts.len()));
                    None
                }
                '}' => open.pop().filter(|marks| marks.len() > 1).map(|marks| {
                    marks.iter().for_each(|&at| parts[at] = Part::Or);
                    parts[marks[0]] = Part::Open;
                    (Part::Close, rest)
                }),
                _ => None,
            };
            let part;
            (part, rest) = special.unwrap_or((Part::Plain(c), rest));
            parts.push(part);
        }
        Ok(Name { parts, is_anchored: written.contains('/') })
    }

    pub fn matches(&self, path: &Path) -> bool {
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let mut places = if self.is_anchored { vec![0] } else { Part::Folders.ends(&path, &[0]) };
        // For each open brace: where its alternatives start, and where the finished ones end.
        let mut open: Vec<[Vec<usize>; 2]> = Vec::new();
        for part in &self.parts {
            match (part, open.last_mut()) {
                (Part::Open, _) => open.push([places.clone(), Vec::new()]),
                (Part::Or, Some([starts, ends])) => {
                    ends.append(&mut std::mem::replace(&mut places, starts.clone()));
                }
                (Part::Close, _) => {
                    places.extend(open.pop().into_iter().flat_map(|[_, ends]| ends));
                    places.sort();
                    places.dedup();
                }
                _ if places.is_empty() => {}
                _ => places = part.ends(&path, &places),
            }
        }
        places.last() == Some(&path.len())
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
                (Name::parse(name).unwrap(), files.split_once('|').unwrap());
            for (files, is_taken) in [(taken, true), (left, false)] {
                for file in files.split_whitespace() {
                    assert_eq!(pattern.matches(file.as_ref()), is_taken, "{name:.40} on {file}");
                }
            }
        }
    }
}
