//! Completion on top-level lines, and in the blocks that hold one thing a line.

use super::Completer;
use crate::gwdk::names::NameKind;
use crate::gwdk::project::{Summary, Topic};
use crate::gwdk::route::parameters;
use crate::gwdk::syntax::{Decl, FileKind, first_word, is_name_char, trim};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::outer::{
    CORS_OPTIONS, DENIALS, GO_TARGETS, KEYWORDS, METHODS, PARAMETER_TYPES, PERSIST_SCOPES,
    POLICY_VERBS, REQUIREMENTS, SCALARS, STRUCTURED_DATA,
};
use crate::lang::CompletionKind;

/// How many files are looked at for the guards and packages that are in use.
const SAMPLE: usize = 512;

pub fn is_word_char(c: char) -> bool {
    is_name_char(c) || matches!(c, '.' | '-')
}

impl Completer<'_> {
    pub(super) fn top_level(&mut self) {
        let (file, project) = (&self.query.analysis.file, self.query.project);
        let before = self.replace(|c| is_word_char(c) || c == '@');
        if before.is_empty() {
            return self.keywords();
        }
        let (keyword, rest) = first_word(before);
        let count = rest.split_ascii_whitespace().count();
        let in_string = rest.matches('"').count() % 2 == 1;
        let last = rest.split_ascii_whitespace().next_back().unwrap_or_default();
        match keyword {
            "route" | "act" | "api" | "fragment"
                if rest.ends_with(':') && rest.rfind('{') > rest.rfind('}') =>
            {
                self.values(PARAMETER_TYPES);
            }
            "package" if count == 0 => {
                let siblings = project.files(Topic::Folder(project.own.folder())).take(SAMPLE);
                let others = siblings.filter(|file| file.uri != project.own.uri);
                self.all(others.map(Summary::package), CompletionKind::Module);
            }
            "use" if count > 0 && (in_string || count == 1) => {
                let others = project.members(Topic::All).map(Summary::package);
                self.strings(others.filter(|package| *package != project.own.package()), in_string);
            }
            "layout" => self.shared(NameKind::Layout, CompletionKind::Module),
            "guard" => self.guards(),
            "css" if file.kind == FileKind::Page => self.values(Words("default page none")),
            "jsonld" if count == usize::from(in_string) => self.values(STRUCTURED_DATA),
            "noindex" if count == 0 => self.values(Words("true false")),
            "go" if count == 0 => self.values(GO_TARGETS),
            "act" if count == 1 => self.values(Words("POST")),
            "fragment" if count == 1 => self.values(Words("GET")),
            "api" if count == 1 => self.values(METHODS),
            "api" if !in_string && rest.contains(" cors ") && !CORS_OPTIONS.has(last) => {
                self.values(CORS_OPTIONS)
            }
            "api" if count >= 3 && !in_string => {
                self.all(["error", "cors"], CompletionKind::Keyword)
            }
            "act" if count == 3 && !in_string => self.all(["error"], CompletionKind::Keyword),
            "store" if last.ends_with(')') => self.all(["persist"], CompletionKind::Keyword),
            "store" if trim(rest.trim_end_matches('"')).ends_with("persist") => {
                self.strings(PERSIST_SCOPES, in_string)
            }
            "store" | "state" | "props"
                if last == "=" || count == usize::from(keyword == "store") =>
            {
                let aliases = file.lines.iter().filter_map(|line| match line.decl {
                    Decl::Import { alias, .. } => Some(&file.source[alias]),
                    _ => None,
                });
                self.all(aliases, CompletionKind::Module);
            }
            _ => {}
        }
    }

    fn keywords(&mut self) {
        let kind = self.query.analysis.file.kind;
        let (typed, after) = (&self.source[self.word], &self.source[self.word.end()..]);
        let is_alone = trim(after.lines().next().unwrap_or_default()).is_empty();
        // Without a suffix, a file is a page only until one of these words says otherwise.
        let lacks_route = self.query.analysis.file.lines_of("route").next().is_none();
        let is_undecided = kind == FileKind::Page && lacks_route;
        let may_decide = |word: &str| is_undecided && matches!(word, "component" | "policy");
        for keyword in KEYWORDS.iter().filter(|it| it.is_allowed_in(kind) || may_decide(it.word)) {
            self.offer(keyword.word, CompletionKind::Keyword, |item| {
                item.detail = Some(keyword.about.to_owned());
                item.snippet = is_alone.then(|| format!("{}{}", keyword.word, keyword.rest));
                item.filter_text = typed.starts_with('@').then(|| format!("@{}", keyword.word));
            });
        }
    }

    /// Offers values that stand in quotes, with the quotes unless the first is there.
    fn strings<'w>(&mut self, values: impl IntoIterator<Item = &'w str>, in_string: bool) {
        values.into_iter().all(|value| {
            self.offer(value, CompletionKind::Value, |item| {
                item.text = (!in_string).then(|| format!("\"{value}\""))
            })
        });
    }

    fn guards(&mut self) {
        self.replace(|c| is_word_char(c) || c == ':');
        self.values(Words("public role: permission:"));
        let project = self.query.project;
        let typed = &self.source[self.word];
        let used =
            project.members(Topic::InPackage(NameKind::Guard, "")).take(SAMPLE).flat_map(|file| {
                let guards = file.mentions.iter().filter(|mention| mention.kind == NameKind::Guard);
                guards.map(|mention| file.name_of(mention))
            });
        self.all(used.filter(|guard| *guard != typed), CompletionKind::Value);
    }

    pub(super) fn body(&mut self, kind: &str) {
        let before = self.replace(is_name_char);
        let last_item = before.rsplit(['(', ',']).next().unwrap_or(before);
        let words: Vec<&str> = last_item.split_ascii_whitespace().take(4).collect();
        match (kind, &words[..]) {
            ("props" | "exports", [_]) => self.values(SCALARS),
            ("emits", [_]) if before.contains('(') => self.values(SCALARS),
            ("props", [_, "bool", "="]) => self.values(Words("true false")),
            ("exports", []) => self.names(),
            ("paths", [] | ["=>", "{"]) if !before.is_empty() => {
                let route = self.query.analysis.file.value("route");
                self.all(route.into_iter().flat_map(parameters), CompletionKind::Field);
            }
            ("policy", []) => self.all(POLICY_VERBS, CompletionKind::Keyword),
            ("policy", ["require"]) => self.values(REQUIREMENTS),
            ("policy", ["deny"]) => self.values(DENIALS),
            ("policy", ["allow" | "except"]) => self.values(Words("raw_html")),
            _ => {}
        }
    }
}
