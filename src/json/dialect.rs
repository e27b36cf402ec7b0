//! Which kind of JSON a document is, from its name as well as the editor's label.

use crate::lang::Document;
use crate::text::Uri;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Json,
    /// Comments are allowed, and trailing commas are doubtful.
    Jsonc,
    /// Its reader is known to take comments and trailing commas.
    Lenient,
    /// JSON Lines: a value on each line.
    Lines,
}

/// The ends of paths, in lower case, where `*` stands for any part of one name.
#[rustfmt::skip]
const KNOWN: &[(Dialect, &[&str])] = &[
    (Dialect::Lines, &["*.jsonl", "*.ndjson", "*.jsonlines", "*.ldjson"]),
    (
        Dialect::Lenient,
        &[
            "tsconfig*.json", "*.tsconfig.json", "jsconfig*.json", "bun.lock", "deno.json",
            "deno.jsonc", ".vscode/*.json", "*.code-workspace", "*.code-snippets",
            "*language-configuration.json", "user/settings.json", "user/keybindings.json",
            "user/tasks.json", "user/snippets/*.json", ".zed/*.json", "zed/settings.json",
            "zed/keymap.json", "zed/tasks.json", "*.sublime-settings", "*.sublime-project",
            "*.sublime-keymap", "devcontainer.json", ".devcontainer.json",
            "devcontainer-feature.json", ".babelrc", ".babelrc.json", "babel.config.json", ".swcrc",
            "biome.jsonc", "wrangler.jsonc", "turbo.json", "turbo.jsonc", "nx.json", "typedoc.json",
            "typedoc.jsonc", "pyrightconfig.json", "appsettings*.json", "cspell.json",
            ".cspell.json", ".luarc.json", ".luarc.jsonc",
        ],
    ),
    (
        Dialect::Jsonc,
        &[
            "*.jsonc", ".eslintrc", ".eslintrc.json", ".oxlintrc.json", ".jshintrc", ".hintrc",
            ".ember-cli", "tslint.json", "tsdoc.json", "api-extractor.json", "rush.json",
            "launchsettings.json",
        ],
    ),
];

const LINES_IDS: [&str; 3] = ["jsonl", "ndjson", "jsonlines"];
const SEPARATORS: [char; 3] = ['/', '\\', ':'];

impl Dialect {
    pub fn of(doc: &Document) -> Dialect {
        match (&*doc.language_id, known(&doc.uri, KNOWN)) {
            (id, _) if LINES_IDS.contains(&id) => Dialect::Lines,
            ("jsonc", Some(Dialect::Lenient)) => Dialect::Lenient,
            (_, Some(dialect)) if !doc.is_language_chosen => dialect,
            ("jsonc" | "snippets", _) => Dialect::Jsonc,
            _ => Dialect::Json,
        }
    }

    /// Whether a document is [`Dialect::Lines`], which is quicker to tell.
    pub fn is_lines(doc: &Document) -> bool {
        LINES_IDS.contains(&&*doc.language_id)
            || (!doc.is_language_chosen && known(&doc.uri, &KNOWN[..1]).is_some())
    }
}

fn known(uri: &Uri, among: &[(Dialect, &[&str])]) -> Option<Dialect> {
    let path = uri.path().to_lowercase();
    let name = path.rsplit(SEPARATORS).next().unwrap_or_default();
    let is_named = |ends: &[&str]| ends.iter().any(|end| path_ends_with(&path, name, end));
    among.iter().find(|(_, ends)| is_named(ends)).map(|&(dialect, _)| dialect)
}

/// The language id for a file whose name shows it to be JSONC or JSON Lines.
pub fn known_language_id(uri: &Uri) -> Option<&'static str> {
    known(uri, KNOWN).map(|dialect| if dialect == Dialect::Lines { "jsonl" } else { "jsonc" })
}

fn path_ends_with(path: &str, name: &str, end: &str) -> bool {
    // Nearly every pattern fails on the name's first byte, or is one for any name that fails on its end.
    let could_be = match end.strip_prefix('*') {
        Some(suffix) => name.ends_with(suffix),
        None => end.as_bytes().first() == name.as_bytes().first() || end.as_bytes().contains(&b'/'),
    };
    let mut names = path.rsplit(SEPARATORS);
    could_be
        && end.rsplit('/').all(|pattern| {
            names.next().is_some_and(|name| match pattern.split_once('*') {
                None => name == pattern,
                Some((start, end)) => {
                    name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
                }
            })
        })
}
