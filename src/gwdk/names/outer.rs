//! The names that top-level lines and line-structured blocks declare and use.

use super::{Binder, Kind};
use crate::gwdk::at::At;
use crate::gwdk::fault::Quote;
use crate::gwdk::route::parameters;
use crate::gwdk::syntax::{Content, Decl, FileKind, Type, list, qualified};

impl<'a> Binder<'a, '_, '_> {
    pub(super) fn outer(&mut self) {
        let (file, source) = (self.file, self.source);
        self.doubts.fields = file.kind != FileKind::Component
            || ["state", "props", "wasm"]
                .into_iter()
                .any(|word| file.lines_of(word).next().is_some());
        self.doubts.functions = file.lines_of("wasm").next().is_some() || file.has_broken("client");
        self.doubts.aliases = file.has_broken("use");
        self.doubts.actions = file.kind != FileKind::Page || file.has_broken("act");
        self.identity();
        for line in file.lines_of("use") {
            if let Decl::Use { alias, .. } = line.decl {
                self.declare(alias, Kind::Alias);
                self.aliases.entry(&source[alias]).or_insert(alias);
            }
        }
        for line in file.lines.iter().filter(|line| line.keyword.suits(file.kind)) {
            self.line(line.keyword.word, line.decl);
        }
        self.data();
        if file.kind == FileKind::Component {
            for prop in self.file.members("props") {
                self.define(prop.name, Kind::Prop, prop.ty);
            }
            for emit in self.file.members("emits") {
                self.declare(emit.name, Kind::Emit);
                self.emits.insert(&source[emit.name], emit);
            }
        }
    }

    fn identity(&mut self) {
        let named = |word| self.file.value(word).map(|name| self.at(name));
        match (self.file.kind, named("component")) {
            (FileKind::Page, _) => self.declare(named("page").unwrap_or_default(), Kind::Page),
            (FileKind::Layout, _) => self.declare(At::default(), Kind::Layout),
            (FileKind::Component, Some(name)) => self.declare(name, Kind::Component),
            _ => {}
        }
    }

    fn line(&mut self, word: &'static str, decl: Decl) {
        let source = self.source;
        match (word, decl) {
            (_, Decl::Store { name, ty, init, .. }) => {
                self.declare(name, Kind::Store);
                [ty, init].into_iter().for_each(|name| self.go(name));
            }
            (_, Decl::GoFields { ty, init }) => {
                [ty, init].into_iter().for_each(|name| self.go(name))
            }
            ("store", Decl::Broken(name)) if !name.is_empty() => self.declare(name, Kind::Store),
            ("act" | "api" | "fragment", Decl::Endpoint { name, .. } | Decl::Broken(name))
                if !name.is_empty() =>
            {
                self.declare(name, Kind::Endpoint);
                let keyword = self.endpoints.entry(&source[name]).or_insert(word);
                *keyword = word.min(keyword);
            }
            ("layout", Decl::Metadata(value)) => {
                list(&source[value], false).for_each(|id| self.shared(id, Kind::Layout));
            }
            ("guard", Decl::Metadata(value)) => {
                for guard in list(&source[value], false) {
                    self.mention(self.at(guard), Kind::Guard, At::default());
                }
            }
            ("css", Decl::Metadata(value)) if self.file.kind == FileKind::Page => {
                let sheets = list(&source[value], true).filter(|sheet| !sheet.ends_with(".css"));
                sheets.for_each(|sheet| self.alias(qualified(sheet).0));
            }
            _ => {}
        }
    }

    /// Declares a page's route parameters and the fields of its records.
    fn data(&mut self) {
        let file = self.file;
        for name in file.value("route").into_iter().flat_map(parameters) {
            self.define(self.at(name), Kind::Parameter, Type::Unknown);
        }
        for block in &file.blocks {
            let Content::Fields { names, call, .. } = &block.content else { continue };
            self.go(*call);
            for &name in names {
                let root = self.at(self.source[name].split('.').next().unwrap_or_default());
                if self.lookup(root).is_none() {
                    self.define(root, Kind::Field, Type::Unknown);
                }
            }
        }
    }

    /// An export shows a value that is declared elsewhere.
    pub(super) fn exports(&mut self) {
        for export in self.file.members("exports") {
            if self.lookup(export.name).is_none() {
                self.mention(export.name, Kind::State, At::default());
            }
        }
    }

    fn go(&mut self, name: At) {
        let (alias, name) = qualified(&self.source[name]);
        if !name.is_empty() {
            self.mention(self.at(name), Kind::Go, self.at(alias));
        }
    }

    /// Records the use of `name` or `alias.name`, which another file may declare.
    pub(super) fn shared(&mut self, written: &'a str, kind: Kind) {
        let (alias, name) = qualified(written);
        self.alias(alias);
        if !name.is_empty() {
            self.mention(self.at(name), kind, self.at(alias));
        }
    }

    fn alias(&mut self, alias: &'a str) {
        if let Some(&home) = self.aliases.get(alias) {
            self.mention(self.at(alias), Kind::Alias, home);
        } else if !alias.is_empty() && !self.doubts.aliases {
            let message = format_args!("No `use` line declares the alias {}.", Quote(alias));
            self.faults
                .error("unknown_gowdk_use_alias", alias, message)
                .among(self.aliases.keys().copied());
        }
    }
}
