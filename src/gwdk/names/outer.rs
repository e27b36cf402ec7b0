//! The names that top-level lines and line-structured blocks declare and use.

use super::{Binder, NameKind};
use crate::gwdk::problem::Quote;
use crate::gwdk::route::parameters;
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{Content, Decl, FileKind, Type, list, qualified};

impl<'a> Binder<'a, '_, '_> {
    pub(super) fn outer(&mut self) {
        let (file, source) = (self.file, self.source);
        let has_line = |word| file.lines_of(word).next().is_some();
        let has_go_fields = ["state", "props", "wasm"].into_iter().any(has_line);
        self.incomplete.fields = file.kind != FileKind::Component || has_go_fields;
        self.incomplete.functions = has_line("wasm") || file.has_broken("client");
        self.incomplete.aliases = file.has_broken("use");
        self.incomplete.actions = file.kind != FileKind::Page || file.has_broken("act");
        self.names.package = file.package();
        self.identity();
        for line in file.lines_of("use") {
            if let Decl::Use { alias, package } = line.decl {
                self.declare(alias, NameKind::Alias);
                self.aliases.entry(&source[alias]).or_insert(alias);
                self.names.aliases.entry(source[alias].into()).or_insert(package);
            }
        }
        for line in file.lines.iter().filter(|line| line.keyword.is_allowed_in(file.kind)) {
            self.line(line.keyword.word, line.decl);
        }
        self.data();
        if file.kind == FileKind::Component {
            for prop in self.file.members("props") {
                self.define(prop.name, NameKind::Prop, prop.ty);
            }
            for emit in self.file.members("emits") {
                self.declare(emit.name, NameKind::Emit);
                self.emits.insert(&source[emit.name], emit);
            }
        }
    }

    fn identity(&mut self) {
        let named = |word| self.file.value(word).map(|name| self.at(name));
        match (self.file.kind, named("component")) {
            (FileKind::Page, _) => self.declare(named("page").unwrap_or_default(), NameKind::Page),
            (FileKind::Layout, _) => self.declare(Span32::default(), NameKind::Layout),
            (FileKind::Component, Some(name)) => self.declare(name, NameKind::Component),
            _ => {}
        }
    }

    fn line(&mut self, word: &'static str, decl: Decl) {
        let source = self.source;
        match (word, decl) {
            (_, Decl::Store { name, ty, init, .. }) => {
                self.declare(name, NameKind::Store);
                [ty, init].into_iter().for_each(|name| self.go(name));
            }
            (_, Decl::GoFields { ty, init }) => {
                [ty, init].into_iter().for_each(|name| self.go(name))
            }
            ("store", Decl::Broken(name)) if !name.is_empty() => {
                self.declare(name, NameKind::Store)
            }
            ("act" | "api" | "fragment", Decl::Endpoint { name, .. } | Decl::Broken(name))
                if !name.is_empty() =>
            {
                self.declare(name, NameKind::Endpoint);
                let keyword = self.endpoints.entry(&source[name]).or_insert(word);
                *keyword = word.min(keyword);
            }
            ("layout", Decl::Metadata(value)) => {
                list(&source[value], false).for_each(|id| self.shared(id, NameKind::Layout));
            }
            ("guard", Decl::Metadata(value)) => {
                for guard in list(&source[value], false) {
                    self.mention(self.at(guard), NameKind::Guard, Span32::default());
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
            self.define(self.at(name), NameKind::Parameter, Type::Unknown);
        }
        for block in &file.blocks {
            let Content::Fields { names, call, .. } = &block.content else { continue };
            self.go(*call);
            for &name in names {
                let root = self.at(self.source[name].split('.').next().unwrap_or_default());
                if self.lookup(root).is_none() {
                    self.define(root, NameKind::Field, Type::Unknown);
                }
            }
        }
    }

    /// Records the exports. Each refers to a value that is declared elsewhere.
    pub(super) fn exports(&mut self) {
        for export in self.file.members("exports") {
            if self.lookup(export.name).is_none() {
                self.mention(export.name, NameKind::State, Span32::default());
            }
        }
    }

    fn go(&mut self, name: Span32) {
        let (alias, name) = qualified(&self.source[name]);
        if !name.is_empty() {
            self.mention(self.at(name), NameKind::Go, self.at(alias));
        }
    }

    /// Records the use of `name` or `alias.name`, which another file may declare.
    pub(super) fn shared(&mut self, written: &'a str, kind: NameKind) {
        let (alias, name) = qualified(written);
        self.alias(alias);
        if !name.is_empty() {
            self.mention(self.at(name), kind, self.at(alias));
        }
    }

    fn alias(&mut self, alias: &'a str) {
        if let Some(&declared_at) = self.aliases.get(alias) {
            self.mention(self.at(alias), NameKind::Alias, declared_at);
        } else if !alias.is_empty() && !self.incomplete.aliases {
            let message = format_args!("No `use` line declares the alias {}.", Quote(alias));
            let problem = self.problems.error("unknown_gowdk_use_alias", alias, message);
            problem.suggest_from(self.aliases.keys().copied());
        }
    }
}
