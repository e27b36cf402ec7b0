//! Finds a file's kind, from its name or else from its lines.

use super::words::{first_word, trim};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileKind {
    Page,
    Component,
    Layout,
    Audit,
    Asset,
}

const SUFFIXES: &[(&str, FileKind)] = &[
    (".page", FileKind::Page),
    (".cmp", FileKind::Component),
    (".layout", FileKind::Layout),
    (".audit", FileKind::Audit),
    (".asset", FileKind::Asset),
];

impl FileKind {
    /// A file's kind, and its name without suffixes.
    pub fn of<'a>(file_name: &'a str, source: &str) -> (FileKind, &'a str) {
        let name = file_name.strip_suffix(".gwdk").unwrap_or(file_name);
        SUFFIXES
            .iter()
            .find_map(|&(suffix, kind)| Some((kind, name.strip_suffix(suffix)?)))
            .unwrap_or_else(|| (FileKind::from_lines(source), name))
    }

    /// Pages can have `layout` lines and components can have `asset` lines, so those only decide
    /// the kind if nothing else does.
    fn from_lines(source: &str) -> FileKind {
        let mut fallback = None;
        let mut in_block = false;
        for line in source.lines().map(trim) {
            if in_block {
                in_block = line != "}";
                continue;
            }
            in_block = line.ends_with('{') && !line.starts_with("//");
            let (word, rest) = first_word(line);
            match word {
                _ if !rest.starts_with([' ', '\t']) || rest.contains('=') => {}
                "policy" => return FileKind::Audit,
                "page" | "route" => return FileKind::Page,
                "component" => return FileKind::Component,
                "layout" => fallback = fallback.or(Some(FileKind::Layout)),
                "asset" => fallback = fallback.or(Some(FileKind::Asset)),
                _ => {}
            }
        }
        fallback.unwrap_or(FileKind::Page)
    }

    pub fn name(self) -> &'static str {
        match self {
            FileKind::Page => "page",
            FileKind::Component => "component",
            FileKind::Layout => "layout",
            FileKind::Audit => "audit",
            FileKind::Asset => "asset",
        }
    }
}
