//! Lists that give files their schemas: `json.schemas`, an editor's associations, and the catalog.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use url::Url;

use super::patterns::FileMatch;
use super::{address, site};
use crate::json::parse_schema;
use crate::limits::Meter;
use crate::schema::SchemaFile;
use crate::text::Uri;
use crate::values::Value;

/// The most entries and patterns that are read from one list. SchemaStore's catalog has 4,200.
pub const MAX_LIST_COST: usize = 32_768;
/// The lower limit for a workspace's own settings, which are untrusted and could make every pattern
/// costly to match.
const MAX_FOLDER_LIST_COST: usize = 1024;
/// The start of the URIs given to inline schemas that have no `url`.
pub const INLINE: &str = "plimsoll://inline/";

/// How much a pattern counts towards a list's limit. A long one counts for more, because it costs
/// more to compile.
pub fn pattern_cost(pattern: &str) -> usize {
    1 + pattern.len() / 64
}

/// An entry's `fileMatch`, which is one pattern or a list of them.
fn patterns(entry: Value<'_>) -> impl Iterator<Item = &str> {
    let given = entry.get("fileMatch").into_iter();
    given.flat_map(|it| it.items().chain([it])).filter_map(Value::as_str)
}

/// Who wrote a list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ListAuthor {
    #[default]
    User,
    Editor,
    Folder,
    Catalog,
}

/// A document's location, in the form that patterns are matched against.
pub struct DocumentPath {
    /// Its URI, decoded.
    path: String,
    /// The workspace folders that contain it, innermost first, each with the offset in `path` where
    /// the relative path starts.
    folders: Vec<(Uri, usize)>,
}

/// Where the part of `path` that is inside a folder starts.
fn inside(path: &str, folder: &Uri) -> Option<usize> {
    let folder = decoded(folder);
    let folder = folder.strip_suffix('/').unwrap_or(&folder);
    path.strip_prefix(folder)?.starts_with('/').then_some(folder.len() + 1)
}

/// Editors spell one file's scheme and drive letter in several ways.
fn decoded(uri: &Uri) -> String {
    match uri.to_file_path() {
        Some(path) => format!("file:///{}", path.to_string_lossy().trim_start_matches('/')),
        None => uri.path(),
    }
}

impl DocumentPath {
    pub fn new(doc: &Uri, folders: &[Uri]) -> Self {
        let path = decoded(doc);
        let holding = folders.iter().filter_map(|it| Some((it.clone(), inside(&path, it)?)));
        let mut folders = Vec::from_iter(holding);
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.1));
        DocumentPath { path, folders }
    }

    pub fn folder(&self) -> Option<&Uri> {
        self.folders.first().map(|folder| &folder.0)
    }
}

/// One entry of a list.
pub struct Association {
    file_match: FileMatch,
    written: Box<str>,
    /// The folder that it is confined to, and that its relative names start from.
    folder: Option<Uri>,
    /// The schema, if it is written in place. It is parsed when it is first needed.
    inline: Option<Box<Inline>>,
    /// Whether the user wrote it, so that it may name any host.
    pub is_trusted: bool,
    /// A catalog's name for it.
    pub name: Option<Box<str>>,
}

struct Inline {
    text: String,
    file: OnceLock<Arc<SchemaFile>>,
}

impl Association {
    /// Its schema's URI. Unless it has a folder of its own, a relative one starts at `base`.
    pub fn uri(&self, base: Option<&Url>) -> Uri {
        let base = || self.folder.as_ref().map_or(base.cloned(), address::folder_base);
        let uri = address::resolve(&self.written, base);
        // To VS Code a leading slash is the folder, and to other editors it is the disk's root.
        let is_absent = || address::base(&uri).is_none_or(|url| !is_file(&url));
        match self.written.strip_prefix('/').filter(|rest| !rest.starts_with('/') && is_absent()) {
            Some(rest) => Some(address::resolve(rest, base)).filter(exists).unwrap_or(uri),
            None => uri,
        }
    }

    pub fn is_written_as(&self, word: &str) -> bool {
        self.written.eq_ignore_ascii_case(word)
    }

    pub fn is_inline(&self) -> bool {
        self.inline.is_some()
    }

    pub fn inline(&self, base: Option<&Url>) -> Option<Arc<SchemaFile>> {
        let Inline { text, file } = self.inline.as_deref()?;
        let parse = || Arc::new(parse_schema(self.address(base), text.as_str().into()));
        Some(file.get_or_init(parse).clone())
    }

    /// [`Association::uri`] without its fragment.
    pub fn address(&self, base: Option<&Url>) -> Uri {
        Uri::new(self.uri(base).as_str().split('#').next().unwrap_or_default())
    }

    /// Its schema's URL, if that is written out in full.
    pub fn url(&self) -> Option<Url> {
        address::absolute(&self.written)
    }

    /// Whether the last name in its URL is `name`, with or without `.json`.
    pub fn is_named(&self, name: &str) -> bool {
        let last = self.written.rsplit(['/', '\\']).next().unwrap_or_default();
        last == name || last.strip_suffix(".json") == Some(name)
    }
}

fn is_file(url: &Url) -> bool {
    address::path_of(url).is_some_and(|path| path.is_file())
}

fn exists(uri: &Uri) -> bool {
    address::absolute(uri.as_str()).is_some_and(|url| is_file(&url))
}

/// A list of associations. Malformed entries are skipped.
#[derive(Default)]
pub struct Associations {
    pub entries: Vec<Association>,
    sites: OnceLock<HashSet<String>>,
}

impl Associations {
    pub fn read(list: Option<Value<'_>>, author: ListAuthor) -> Self {
        let is_trusted = matches!(author, ListAuthor::User | ListAuthor::Editor);
        let name = format!("{author:?}").to_lowercase();
        let mut budget =
            if author == ListAuthor::Folder { MAX_FOLDER_LIST_COST } else { MAX_LIST_COST };
        let fits = |entry: &Value<'_>| {
            let left = budget.checked_sub(1 + patterns(*entry).map(pattern_cost).sum::<usize>());
            budget = left.unwrap_or_else(|| {
                log::warn!(
                    "the {name}'s list of schemas is too long, so the end of it is not read"
                );
                0
            });
            left.is_some()
        };
        let read = |(index, entry): (usize, Value<'_>)| {
            let text = |key| entry.get(key).and_then(Value::as_str).filter(|it| !it.is_empty());
            let inline = entry.get("schema").map(|it| it.file().text().slice(it.span()));
            let inline = inline.filter(|text| text.starts_with(['{', 't', 'f']));
            let written = match text("url").or_else(|| text("uri")) {
                Some(url) => url.into(),
                None => inline.as_ref().map(|_| format!("{INLINE}{name}/{index}.json"))?.into(),
            };
            Some(Association {
                file_match: FileMatch::new(patterns(entry)),
                written,
                name: text("name").map(Into::into),
                folder: text("folderUri").map(Uri::new),
                inline: inline
                    .map(|it| Box::new(Inline { text: it.into(), file: OnceLock::new() })),
                is_trusted: is_trusted
                    && entry.get("trusted").and_then(Value::as_bool) != Some(false),
            })
        };
        let entries = list.into_iter().flat_map(Value::items).take_while(fits);
        Associations { entries: entries.enumerate().filter_map(read).collect(), ..Self::default() }
    }

    /// Reads `yaml.schemas`, which maps each schema to a pattern or a list of them.
    pub fn read_map(map: Option<Value<'_>>, author: ListAuthor) -> Self {
        let entry = |member: Value<'_>| {
            format!(
                r#"{{"url": {}, "fileMatch": {}}}"#,
                serde_json::Value::from(member.key()),
                member.to_json(usize::MAX)
            )
        };
        let entries = Vec::from_iter(map.into_iter().flat_map(Value::members).map(entry));
        let list =
            parse_schema(Uri::new(INLINE), format!("[{}]", entries.join(",")).as_str().into());
        Associations::read(Some(list.root()), author)
    }

    /// The entries that match a document, each with the pattern that matched.
    pub fn matching<'a>(
        &'a self,
        doc_path: &DocumentPath,
        glob_memory: &Meter,
    ) -> Vec<(&'a Association, &'a str)> {
        let DocumentPath { path, folders } = doc_path;
        let relative: Vec<_> = folders.iter().map(|folder| &path[folder.1..]).collect();
        let find = |entry: &'a Association| match &entry.folder {
            Some(folder) => {
                entry.file_match.find(path, &[&path[inside(path, folder)?..]], glob_memory)
            }
            None => entry.file_match.find(path, &relative, glob_memory),
        };
        self.entries.iter().filter_map(|entry| Some((entry, find(entry)?))).collect()
    }

    /// Whether any of its schemas is on the [site](site::of) that `url` is on.
    pub fn lists(&self, url: &Url) -> bool {
        let sites = || self.entries.iter().filter_map(Association::url).map(|url| site::of(&url));
        self.sites.get_or_init(|| sites().collect()).contains(&site::of(url))
    }
}
