//! Finding declarations in Go source, by its tokens: in `go` blocks, open documents and files.

use std::path::Path;

use super::Query;
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{Decl, Lexeme, Lexer, qualified};
use crate::lang::Location;
use crate::text::{Text, Uri};

/// The name of a top-level declaration, and the names of its fields if it is a struct.
struct Declaration {
    name: Span32,
    fields: Vec<Span32>,
}

fn find(source: &str, part: Span32, name: &str) -> Option<Declaration> {
    memchr::memmem::find(source[part].as_bytes(), name.as_bytes())?;
    let mut lexer = Lexer::new(source, part);
    let mut depth = 0usize;
    let mut in_group = false;
    let mut before = "\n";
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

fn fields(source: &str, mut lexer: Lexer<'_>) -> Vec<Span32> {
    let mut fields = Vec::new();
    let mut before = "";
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

impl Query<'_> {
    /// Finds a top-level name in the Go package that `alias` stands for, or in the file's own
    /// package if the alias is empty. It calls `take` with the Go file's URI, its source, its text
    /// if it is open, and the declaration.
    fn with_go<T>(
        &self,
        alias: &str,
        name: &str,
        mut take: impl FnMut(&Uri, &str, Option<&Text>, Declaration) -> T,
    ) -> Option<T> {
        let file = &self.analysis.file;
        let own = self.project.own;
        let source = self.source();
        let mut blocks = file.blocks_of("go").filter(|_| alias.is_empty());
        if let Some(found) = blocks.find_map(|block| find(source, block.body, name)) {
            return Some(take(&own.uri, source, own.text.as_ref(), found));
        }
        let import = file.lines.iter().find_map(|line| match line.decl {
            Decl::Import { alias: named, path } => {
                let last_segment = source[path].rsplit('/').next()?;
                let name = if named.is_empty() { last_segment } else { &source[named] };
                (name == alias).then(|| &source[path])
            }
            _ => None,
        });
        if import.is_none() && !alias.is_empty() {
            return None;
        }
        let limit = self.cx.limits.max_gwdk_bytes.min(Span32::MAX);
        let open = self.go.0.lock().clone();
        let mut search = |uri: &Uri, on_disk: &str| {
            let text = open.get(uri).filter(|text| text.len() <= limit);
            let source = text.map_or(on_disk.into(), |text| text.slice(0..text.len()));
            let found = find(&source, Span32::new(0, source.len()), name)?;
            Some(take(uri, &source, text, found))
        };
        let folder = Path::new(own.folder());
        let mut result = None;
        if let Some(disk) = self.disk.filter(|_| folder.is_absolute()) {
            disk.go_files(folder, import, &self.cx.limits, &mut |uri, source| {
                result = search(uri, source);
                result.is_none() && self.cx.cancel.check().is_ok()
            });
        }
        // An open document may not be on disk yet. Without a `go.mod`, only the folder's name
        // identifies its package.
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
        let structs = self.go_structs();
        structs.filter_map(|(alias, name)| self.with_go(alias, name, names)).flatten().collect()
    }
}
