//! The one table that says which language a file is.

use crate::text::{Text, Uri};

/// A file's language, down to its dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// JSON, and any file that is not known to be something else.
    Json,
    /// JSON with comments, in which a trailing comma gets a warning.
    Jsonc,
    /// JSON whose reader is known to take comments and trailing commas.
    LenientJson,
    /// A JSON value on each line.
    JsonLines,
    /// A stream of YAML documents.
    Yaml,
    /// TOML.
    Toml,
    /// A page or a component of the GOWDK web compiler.
    Gwdk,
}

/// The editors' language ids. The first for each type is the one that users name it by.
const IDS: &[(FileType, &[&str])] = &[
    (FileType::Json, &["json"]),
    (FileType::Jsonc, &["jsonc", "snippets"]),
    (FileType::JsonLines, &["jsonl", "ndjson", "jsonlines"]),
    (FileType::Yaml, YAML_IDS),
    (FileType::Toml, &["toml"]),
    (FileType::Gwdk, &["gwdk"]),
];

#[rustfmt::skip]
const YAML_IDS: &[&str] = &[
    "yaml", "yaml-textmate", "yaml-tmlanguage", "ansible", "azure-pipelines", "dockercompose",
    "docker-compose", "github-action", "github-actions-workflow", "gitlab-ci", "home-assistant",
    "manifest-yaml", "spring-boot-properties-yaml", "woodpecker-ci",
];

/// Files whose readers take either JSON or YAML.
const JSON_OR_YAML: [&str; 3] = ["/.eslintrc", "/.prettierrc", "/.stylelintrc"];

/// Patterns for the ends of paths, in lower case. `*` matches any part of one path component. The
/// first match wins.
#[rustfmt::skip]
const KNOWN: &[(FileType, &[&str])] = &[
    (FileType::Gwdk, &["*.gwdk"]),
    (FileType::Yaml, &["*.yaml", "*.yml", ".clang-format", ".clang-tidy", ".clangd", ".yamllint", "citation.cff"]),
    (FileType::Toml, &["*.toml", "pipfile"]),
    (FileType::JsonLines, &["*.jsonl", "*.ndjson", "*.jsonlines", "*.ldjson"]),
    (
        FileType::LenientJson,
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
        FileType::Jsonc,
        &[
            "*.jsonc", ".eslintrc", ".eslintrc.json", ".oxlintrc.json", ".jshintrc", ".hintrc",
            ".ember-cli", "tslint.json", "tsdoc.json", "api-extractor.json", "rush.json",
            "launchsettings.json",
        ],
    ),
    (
        FileType::Json,
        &[
            "*.json", "*.geojson", "*.topojson", "*.jsonld", "*.webmanifest", "*.har", "*.avsc",
            "*.sarif", "*.ipynb", "*.tfstate", "*.bowerrc", "*.watchmanconfig", "*composer.lock",
            "*deno.lock", "*flake.lock", "*pipfile.lock",
        ],
    ),
];

const SEPARATORS: [char; 3] = ['/', '\\', ':'];

impl FileType {
    /// The ids by which a user can name a language.
    pub fn ids() -> impl Iterator<Item = &'static str> {
        IDS.iter().map(|(_, ids)| ids[0])
    }

    /// The id of its language.
    pub fn id(self) -> &'static str {
        IDS.iter().find(|(known, _)| *known == self).map_or("jsonc", |(_, ids)| ids[0])
    }

    /// The type that a language id stands for.
    pub fn from_id(id: &str) -> Option<FileType> {
        // Neovim names a dialect after a dot, as in `yaml.gitlab`.
        let id = if id.starts_with("yaml.") { "yaml" } else { id };
        IDS.iter().find(|(_, ids)| ids.contains(&id)).map(|&(file_type, _)| file_type)
    }

    /// The type that a file's name stands for, in any letter case.
    pub fn from_name(uri: &Uri) -> Option<FileType> {
        let path = uri.path().to_lowercase();
        let name = path.rsplit(SEPARATORS).next().unwrap_or_default();
        let is_named = |ends: &[&str]| ends.iter().any(|end| path_ends_with(&path, name, end));
        KNOWN.iter().find(|(_, ends)| is_named(ends)).map(|&(file_type, _)| file_type)
    }

    /// The type of an editor's document. Editors label many files as `json` or `jsonc`, so a more
    /// specific file name overrides those two ids.
    pub fn of(uri: &Uri, language_id: &str) -> FileType {
        match (FileType::from_id(language_id), FileType::from_name(uri)) {
            (Some(labelled), _) if !matches!(labelled, FileType::Json | FileType::Jsonc) => {
                labelled
            }
            (labelled, None | Some(FileType::Json)) => labelled.unwrap_or(FileType::Json),
            (_, Some(named)) => named,
        }
    }

    /// The type of a file for which the user may have `chosen` one. A name can still refine JSONC.
    pub fn chosen(uri: &Uri, chosen: Option<FileType>) -> Option<FileType> {
        match (chosen, FileType::from_name(uri)) {
            (Some(FileType::Jsonc), named @ Some(FileType::LenientJson)) => named,
            (chosen, named) => chosen.or(named),
        }
    }

    /// For a file whose name allows either JSON or YAML, decides between them by its first
    /// character. Other files keep their type.
    pub(super) fn refined(self, uri: &Uri, text: &Text) -> FileType {
        if !self.is_json() || !JSON_OR_YAML.iter().any(|end| uri.as_str().ends_with(end)) {
            return self;
        }
        let start = text.slice(0..1024);
        let first = start.trim_start_matches('\u{FEFF}').trim_start().chars().next();
        if first.is_some_and(|first| !"{[/\"".contains(first)) { FileType::Yaml } else { self }
    }

    /// Whether each line is a record, so that a long file can be read in batches of lines.
    pub fn has_line_records(self) -> bool {
        self == FileType::JsonLines
    }

    /// Whether its language has a formatter.
    pub fn has_formatter(self) -> bool {
        self != FileType::Toml
    }

    /// Whether it is a dialect of JSON.
    pub fn is_json(self) -> bool {
        matches!(
            self,
            FileType::Json | FileType::Jsonc | FileType::LenientJson | FileType::JsonLines
        )
    }
}

fn path_ends_with(path: &str, name: &str, end: &str) -> bool {
    // A quick test that rejects nearly every pattern: by the name's first byte or, if the pattern
    // starts with `*`, by the name's end.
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
