//! The state of name resolution: the names in scope, and the mentions found so far.
//!
//! There is one map of the names in scope. A local that hides another name saves the old binding on a
//! stack, and leaving its scope puts that binding back.

use super::{Local, Mention, NameKind, Names};
use crate::gwdk::name_map::NameMap;
use crate::gwdk::problem::Problems;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{File, FileKind, Member, Type};

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub kind: NameKind,
    pub declared_at: Span32,
    pub ty: Type,
    /// A function's parameters, if they could be read.
    pub parameters: Option<&'a [Member]>,
}

pub struct Binder<'a, 'f, 's> {
    pub file: &'a File,
    pub source: &'a str,
    pub problems: &'f mut Problems<'s>,
    pub max_depth: usize,
    pub names: Names,
    pub scope: NameMap<&'a str, Binding<'a>>,
    /// Each local that is in scope, with the binding that it hides.
    pub shadowed: Vec<(&'a str, Option<Binding<'a>>)>,
    pub aliases: NameMap<&'a str, Span32>,
    pub emits: NameMap<&'a str, &'a Member>,
    /// The stores that the `client` block uses, by either name, with the alias of each.
    pub stores: NameMap<&'a str, Span32>,
    /// The page's endpoints, and the keyword of each.
    pub endpoints: NameMap<&'a str, &'static str>,
    pub incomplete: Incomplete,
    /// The code for name and type errors. It is `None` outside components, which are not checked
    /// for them.
    pub code: Option<&'static str>,
}

/// The kinds of name that may have declarations which this file does not show, for example in Go.
/// Unknown names of those kinds are not reported.
#[derive(Default)]
pub struct Incomplete {
    pub fields: bool,
    pub functions: bool,
    pub aliases: bool,
    pub actions: bool,
}

impl<'a> Binder<'a, '_, '_> {
    pub fn check_as(&mut self, code: &'static str) {
        self.code = (self.file.kind == FileKind::Component).then_some(code);
    }

    pub fn at(&self, part: &str) -> Span32 {
        Span32::of(self.source, part)
    }

    pub fn mention(&mut self, at: Span32, kind: NameKind, via: Span32) {
        step();
        self.names.mentions.push(Mention { at, kind, declares: false, via });
    }

    pub fn declare(&mut self, at: Span32, kind: NameKind) {
        let via = if kind.is_shared() { Span32::default() } else { at };
        step();
        self.names.mentions.push(Mention { at, kind, declares: true, via });
    }

    /// Declares a name that expressions can use, and returns what it meant before.
    pub fn define(&mut self, declared_at: Span32, kind: NameKind, ty: Type) -> Option<Binding<'a>> {
        self.declare(declared_at, kind);
        self.scope
            .insert(&self.source[declared_at], Binding { kind, declared_at, ty, parameters: None })
    }

    /// Declares a name until [`Binder::leave`] is called with an earlier length of `shadowed`.
    pub fn define_local(&mut self, name: Span32, kind: NameKind, ty: Type, seen_in: Span32) {
        let before = self.define(name, kind, ty);
        self.shadowed.push((&self.source[name], before));
        self.names.locals.push(Local { name, seen_in });
    }

    pub fn leave(&mut self, locals: usize) {
        for (name, before) in self.shadowed.drain(locals..).rev() {
            step();
            match before {
                Some(binding) => self.scope.insert(name, binding),
                None => self.scope.remove(name),
            };
        }
    }

    /// Records the use of a name that is in scope.
    pub fn lookup(&mut self, name: Span32) -> Option<Binding<'a>> {
        let binding = *self.scope.get(&self.source[name])?;
        let via = if binding.kind.is_shared() { Span32::default() } else { binding.declared_at };
        self.mention(name, binding.kind, via);
        Some(binding)
    }
}
