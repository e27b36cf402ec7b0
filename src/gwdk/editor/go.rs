//! Finding declarations in Go source, by its tokens: in `go` blocks, open documents and files.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use super::Request;
use crate::gwdk::at::At;
use crate::gwdk::syntax::{Decl, Lexeme, Lexer, qualified};
use crate::lang::{Event, Location};
use crate::limits::lock;
use crate::text::{Text, Uri};

/// The Go documents that the editor has open.
#[derive(Default)]
pub struct GoSources(Mutex<BTreeMap<Uri, Text>>);

impl GoSources {
    pub fn notice(&self, event: Event<'_>) {
        let mut open = lock(&self.0);
        match event {
            Event::Opened(doc) | Event::Changed(doc) if doc.uri.path().ends_with(".go") => {
                open.insert(doc.uri.clone(), doc.text.clone());
            }
            Event::Closed(uri) => drop(open.remove(uri)),
            _ => {}
        }
    }
}

/// The name of a top-level declaration, and the names of its fields if it is a struct.
struct Declaration {
    name: At,
    fields: Vec<At>,
}

fn find(source: &str, part: At, name: &str) -> Option<Declaration> {
    memchr::memmem::find(source[part].as_bytes(), name.as_bytes())?;
    let mut lexer = Lexer::new(source, part);
    let (mut depth, mut in_group, mut before) = (0usize, false, "\n");
    loop {
        let (lexeme, at) = lexer.next();
        let is_declarer = matches!(before, "func" | "type" | "var" | "const") && depth == 0;
        match &source[at] {
            "" => return None,
            _ if lexeme == Lexeme::Comment => continue,
            "(" | "{" | "[" => {
                in_group = if depth == 0 { is_declarer && before != "func" } else { in_group };
                depth += 1;
            }
            ")" | "}" | "]" => depth = depth.saturating_sub(1),
            word if word == name && (is_declarer || (in_group && depth == 1 && before == "\n")) => {
                return Some(Declaration { name: at, fields: fields(source, lexer) });
            }
            _ => {}
        }
        before = &source[at];
    }
}

fn fields(source: &str, mut lexer: Lexer<'_>) -> Vec<At> {
    let (mut fields, mut before) = (Vec::new(), "");
    let mut depth =
        usize::from(&source[lexer.next().1] == "struct" && &source[lexer.next().1] == "{");
    while depth > 0 {
        let (lexeme, at) = lexer.next();
        match (lexeme, &source[at]) {
            (Lexeme::End, _) => break,
            (_, "(" | "{" | "[") => depth += 1,
            (_, ")" | "}" | "]") => depth -= 1,
            (Lexeme::Name, _) if depth == 1 && matches!(before, "" | "\n" | "," | ";") => {
                fields.push(at)
            }
            _ => {}
        }
        before = &source[at];
    }
    fields
}

impl Request<'_> {
    /// Finds a top-level name in the Go package that `alias` stands for, or else in the file's own,
    /// and has `take` read it. `take` is given the file, its source, and its text if it is open.
    fn with_go<T>(
        &self,
        alias: &str,
        name: &str,
        mut take: impl FnMut(&Uri, &str, Option<&Text>, Declaration) -> T,
    ) -> Option<T> {
        let (file, own, source) = (&self.analysis.file, self.project.own, self.source());
        let mut blocks = file.blocks_of("go").filter(|_| alias.is_empty());
        if let Some(found) = blocks.find_map(|block| find(source, block.body, name)) {
            return Some(take(&own.uri, source, own.text.as_ref(), found));
        }
        let import = file.lines.iter().find_map(|line| match line.decl {
            Decl::Import { alias: named, path } => {
                let name = if named.is_empty() {
                    source[path].rsplit('/').next()?
                } else {
                    &source[named]
                };
                (name == alias).then(|| &source[path])
            }
            _ => None,
        });
        if import.is_none() && !alias.is_empty() {
            return None;
        }
        let limit = self.cx.limits.max_gwdk_bytes.min(At::MAX);
        let open = lock(&self.go.0).clone();
        let mut search = |uri: &Uri, on_disk: &str| {
            let text = open.get(uri).filter(|text| text.len() <= limit);
            let source = text.map_or(on_disk.into(), |text| text.slice(0..text.len()));
            let found = find(&source, At::new(0, source.len()), name)?;
            Some(take(uri, &source, text, found))
        };
        let (mut result, folder) = (None, Path::new(own.folder()));
        if let Some(disk) = self.disk.filter(|_| folder.is_absolute()) {
            disk.go_files(folder, import, &self.cx.limits, &mut |uri, source| {
                result = search(uri, source);
                result.is_none() && self.cx.cancel.check().is_ok()
            });
        }
        // A document need not be on disk yet, and without a `go.mod` only a folder's name tells.
        let is_in_package = |uri: &&Uri| {
            let path = uri.to_file_path().unwrap_or_default();
            path.parent().is_some_and(|parent| match import {
                Some(import) => parent.file_name() == Path::new(import).file_name(),
                None => parent == folder,
            })
        };
        result.or_else(|| open.keys().filter(is_in_package).find_map(|uri| search(uri, "")))
    }

    /// Where Go declares a name, or with `field` a field of that struct.
    pub(super) fn go_location(
        &self,
        alias: &str,
        name: &str,
        field: Option<&str>,
    ) -> Option<Location> {
        self.with_go(alias, name, |uri, source, text, found| {
            let at = match field {
                Some(field) => found.fields.into_iter().find(|&at| &source[at] == field)?,
                None => found.name,
            };
            let text = text.cloned().unwrap_or_else(|| source.into());
            Some(Location { uri: uri.clone(), text, span: at.span() })
        })?
    }

    /// The alias and the name of each struct that a `state` or `props` line takes fields from.
    pub(super) fn go_structs(&self) -> impl Iterator<Item = (&str, &str)> {
        ["state", "props"].into_iter().filter_map(|word| {
            self.analysis.file.lines_of(word).find_map(|line| match line.decl {
                Decl::GoFields { ty, .. } => Some(qualified(&self.source()[ty])),
                _ => None,
            })
        })
    }

    /// The names of the fields that the component takes from Go.
    pub(super) fn go_fields(&self) -> Vec<String> {
        let names = |_: &Uri, source: &str, _: Option<&Text>, found: Declaration| {
            found.fields.into_iter().map(|at| source[at].to_owned()).collect::<Vec<_>>()
        };
        self.go_structs()
            .filter_map(|(alias, name)| self.with_go(alias, name, names))
            .flatten()
            .collect()
    }
}
