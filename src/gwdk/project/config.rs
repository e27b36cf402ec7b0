//! Which files belong to a project, as far as the literals in its `gowdk.config.go` tell.

use std::ffi::OsStr;
use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{Lexeme, Lexer};
use crate::limits::glob_bytes;

/// The file that makes its folder a project.
pub const CONFIG_FILE: &str = "gowdk.config.go";

/// Whether a folder of this name holds output or other people's files, and so no project's sources.
pub fn is_skipped(folder: &OsStr) -> bool {
    [".gowdk", "gowdk_cache", "bin", "dist", ".git", "node_modules"]
        .iter()
        .any(|name| folder == *name)
}

/// A project's *units*, the sets of files that are built together: its own, and then one for each
/// module.
#[derive(Debug, Default)]
pub struct Config {
    units: Vec<[GlobSet; 2]>,
    bytes: usize,
}

#[derive(Default)]
struct Unit<'a> {
    name: Option<&'a str>,
    include: Vec<&'a str>,
    exclude: Vec<&'a str>,
}

impl Config {
    /// Parses a configuration. No file is a certain member if Go code decides which files are
    /// built, or if the patterns would take more than `max_bytes` of memory.
    pub fn parse(source: &str, max_bytes: usize) -> Config {
        let units = units(source).filter(|units| units.len() <= u64::BITS as usize);
        let all = units.iter().flatten();
        let all = all.flat_map(|it| it.include.iter().chain(&it.exclude).chain(&it.name));
        let bytes = all.map(|pattern| glob_bytes(pattern)).sum();
        if bytes > max_bytes {
            return Config::default();
        }
        let globs = |unit: &Unit<'_>| {
            let default = unit.name.map(|name| format!("{}/**/*.gwdk", globset::escape(name)));
            let default = default.as_deref().filter(|_| unit.include.is_empty());
            Some([
                glob_set(unit.include.iter().copied().chain(default))?,
                glob_set(unit.exclude.iter().copied())?,
            ])
        };
        let units = units.and_then(|units| units.iter().map(globs).collect());
        Config { units: units.unwrap_or_default(), bytes }
    }

    /// About the most memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// A bit for each unit that certainly includes a file. `path` is relative to the project.
    ///
    /// A module may be built apart, so its files are not counted among the project's own.
    pub(super) fn units_of(&self, path: &Path) -> u64 {
        let is_excluded = self.units.first().is_none_or(|[_, exclude]| exclude.is_match(path));
        if is_excluded || path.iter().any(is_skipped) {
            return 0;
        }
        let holders =
            self.units.iter().enumerate().filter(|(_, [include, exclude])| {
                include.is_match(path) && !exclude.is_match(path)
            });
        let units = holders.fold(0, |units, (index, _)| units | 1 << index);
        if units > 1 { units & !1 } else { units }
    }
}

fn glob_set<'a>(patterns: impl Iterator<Item = &'a str>) -> Option<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        // Files outside the project's folder are not indexed with it.
        if pattern.starts_with('/') || pattern.contains("../") {
            return None;
        }
        let pattern = pattern.trim_start_matches("./");
        set.add(GlobBuilder::new(pattern).literal_separator(true).build().ok()?);
    }
    set.build().ok()
}

struct GoParser<'a> {
    source: &'a str,
    lexer: Lexer<'a>,
}

impl<'a> GoParser<'a> {
    fn next(&mut self) -> Option<&'a str> {
        loop {
            match self.lexer.next() {
                (Lexeme::End, _) => return None,
                (Lexeme::Comment | Lexeme::Newline, _) => {}
                (_, at) => return Some(&self.source[at]),
            }
        }
    }

    /// Skips a composite literal's type and opening brace. `token` is its first token.
    fn open(&mut self, mut token: &'a str) -> Option<()> {
        while token != "{" {
            token.starts_with(|c: char| c.is_alphabetic() || "[].&".contains(c)).then_some(())?;
            token = self.next()?;
        }
        Some(())
    }

    /// Reads a composite literal, giving the first token of each of its items to `item`.
    fn items(
        &mut self,
        first: &'a str,
        mut item: impl FnMut(&mut Self, &'a str) -> Option<()>,
    ) -> Option<()> {
        self.open(first)?;
        loop {
            match self.next()? {
                "}" => return Some(()),
                "," => {}
                token => item(self, token)?,
            }
        }
    }

    /// The first token of a field's value.
    fn value(&mut self) -> Option<&'a str> {
        self.next().filter(|&token| token == ":")?;
        self.next()
    }

    fn source(&mut self, first: &'a str, unit: &mut Unit<'a>) -> Option<()> {
        self.items(first, |go, field| {
            let patterns = match field {
                "Include" => &mut unit.include,
                "Exclude" => &mut unit.exclude,
                _ => return None,
            };
            let first = go.value()?;
            go.items(first, |_, token| string(token).map(|pattern| patterns.push(pattern)))
        })
    }

    fn module(&mut self, first: &'a str) -> Option<Unit<'a>> {
        let mut unit = Unit::default();
        self.items(first, |go, field| match (field, go.value()?) {
            ("Name", token) => string(token).map(|name| unit.name = Some(name)),
            ("Source", first) => go.source(first, &mut unit),
            (_, token) => string(token).map(drop),
        })?;
        unit.name.is_some().then_some(unit)
    }
}

fn string(token: &str) -> Option<&str> {
    token.strip_prefix(['"', '`'])?.strip_suffix(['"', '`']).filter(|text| !text.contains('\\'))
}

/// The project's own unit and then its modules, or nothing if more than literals decide them.
fn units(source: &str) -> Option<Vec<Unit<'_>>> {
    let go = &mut GoParser {
        source,
        lexer: Lexer::new(source, Span32::new(0, source.len().min(Span32::MAX))),
    };
    let mut units = vec![Unit::default()];
    let mut has_source = false;
    let mut before = "";
    while let Some(token) = go.next() {
        match token {
            "Source" | "Modules" if before == "." => return None,
            "Source" | "Modules" => {
                let first = go.value()?;
                if token == "Modules" {
                    // A build target has `Modules` too, which are only names.
                    go.items(first, |go, first| match string(first) {
                        Some(_) => Some(()),
                        None => go.module(first).map(|unit| units.push(unit)),
                    })?;
                } else if string(first).is_none() {
                    (!std::mem::replace(&mut has_source, true)).then_some(())?;
                    go.source(first, &mut units[0])?;
                }
            }
            _ => {}
        }
        before = token;
    }
    Some(units)
}
