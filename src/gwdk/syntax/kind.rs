//! Telling what kind of file a source is, and what its name makes it called.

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

    /// Pages have `layout` lines too, and components `asset` lines, so those decide only at the end.
    fn from_lines(source: &str) -> FileKind {
        let (mut weak, mut in_block) = (None, false);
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
                "layout" => weak = weak.or(Some(FileKind::Layout)),
                "asset" => weak = weak.or(Some(FileKind::Asset)),
                _ => {}
            }
        }
        weak.unwrap_or(FileKind::Page)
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
