//! What each name in a file stands for. One pass finds the [`Mention`]s that navigation and the
//! project's checks run on, and the faults of name and type on the way.

mod client;
mod outer;
mod types;
mod view;

use foldhash::HashMap;

use super::at::At;
use super::fault::Faults;
use super::syntax::{File, FileKind, Member, Type};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Page,
    Component,
    Layout,
    Prop,
    Emit,
    Store,
    Endpoint,
    Guard,
    /// The `props` of `{...props}`.
    Forward,
    /// The alias of a `use` line.
    Alias,
    Function,
    Computed,
    Ref,
    /// A local, a function's parameter, or a name that a loop or an await block binds.
    Variable,
    /// A name that `let:` takes from a slot.
    SlotValue,
    /// A field of a `build` or `server` block.
    Field,
    Parameter,
    /// A name that no `.gwdk` text declares, and so is taken for a field of a Go struct.
    State,
    /// A Go type or function.
    Go,
}

impl Kind {
    /// Whether other files can mention it.
    pub fn is_shared(self) -> bool {
        (self as u8) < Kind::Alias as u8
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Page => "page",
            Kind::Component => "component",
            Kind::Layout => "layout",
            Kind::Prop => "prop",
            Kind::Emit => "event",
            Kind::Store => "store",
            Kind::Endpoint => "endpoint",
            Kind::Guard => "guard",
            Kind::Forward => "forwarded props",
            Kind::Alias => "package alias",
            Kind::Function => "function",
            Kind::Computed => "computed value",
            Kind::Ref => "element ref",
            Kind::Variable => "variable",
            Kind::SlotValue => "slot value",
            Kind::Field => "data field",
            Kind::Parameter => "route parameter",
            Kind::State => "Go field",
            Kind::Go => "Go declaration",
        }
    }
}

/// One occurrence of a name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mention {
    /// It is empty for a page or a layout that its file's name declares.
    pub at: At,
    pub kind: Kind,
    pub declares: bool,
    /// What tells it from others of its kind and name: the tag of the call for a prop or an event,
    /// the alias for anything else that files share, and otherwise its declaration.
    pub via: At,
}

/// A name that only a part of the file can see.
pub(super) struct Local {
    pub name: At,
    pub seen_in: At,
}

#[derive(Default)]
pub(super) struct Names {
    pub mentions: Vec<Mention>,
    pub locals: Vec<Local>,
}

#[derive(Clone, Copy)]
struct Binding<'a> {
    kind: Kind,
    home: At,
    ty: Type,
    /// A function's parameters, if they could be read.
    parameters: Option<&'a [Member]>,
}

struct Binder<'a, 'f, 's> {
    file: &'a File,
    source: &'a str,
    faults: &'f mut Faults<'s>,
    max_depth: usize,
    names: Names,
    scope: HashMap<&'a str, Binding<'a>>,
    /// Each local that is in scope, with the binding that it hides.
    hidden: Vec<(&'a str, Option<Binding<'a>>)>,
    aliases: HashMap<&'a str, At>,
    emits: HashMap<&'a str, &'a Member>,
    /// The stores that the `client` block uses, by either name, with the alias of each.
    stores: HashMap<&'a str, At>,
    /// The page's endpoints, and the keyword of each.
    endpoints: HashMap<&'a str, &'static str>,
    doubts: Doubts,
    /// The code of name and type faults, which only components are checked for.
    code: Option<&'static str>,
}

/// The kinds of name of which there may be more than the file shows.
#[derive(Default)]
struct Doubts {
    fields: bool,
    functions: bool,
    aliases: bool,
    actions: bool,
}

pub(super) fn bind(file: &File, max_depth: usize, faults: &mut Faults<'_>) -> Names {
    let mut binder = Binder {
        file,
        source: &file.source,
        faults,
        max_depth,
        names: Names::default(),
        scope: HashMap::default(),
        hidden: Vec::new(),
        aliases: HashMap::default(),
        emits: HashMap::default(),
        stores: HashMap::default(),
        endpoints: HashMap::default(),
        doubts: Doubts::default(),
        code: None,
    };
    binder.outer();
    binder.client();
    binder.exports();
    binder.check_as(view::FIELD);
    file.markups().for_each(|(_, markup)| binder.markup(markup));
    binder.names.mentions.sort_by_key(|mention| mention.at);
    binder.names
}

impl<'a> Binder<'a, '_, '_> {
    fn check_as(&mut self, code: &'static str) {
        self.code = (self.file.kind == FileKind::Component).then_some(code);
    }

    fn at(&self, part: &str) -> At {
        At::of(self.source, part)
    }

    fn mention(&mut self, at: At, kind: Kind, via: At) {
        self.names.mentions.push(Mention { at, kind, declares: false, via });
    }

    fn declare(&mut self, at: At, kind: Kind) {
        let via = if kind.is_shared() { At::default() } else { at };
        self.names.mentions.push(Mention { at, kind, declares: true, via });
    }

    /// Declares a name that expressions can use, and returns what it meant before.
    fn define(&mut self, home: At, kind: Kind, ty: Type) -> Option<Binding<'a>> {
        self.declare(home, kind);
        self.scope.insert(&self.source[home], Binding { kind, home, ty, parameters: None })
    }

    /// Declares a name until [`Binder::leave`] is called with an earlier length of `hidden`.
    fn define_local(&mut self, name: At, kind: Kind, ty: Type, seen_in: At) {
        let before = self.define(name, kind, ty);
        self.hidden.push((&self.source[name], before));
        self.names.locals.push(Local { name, seen_in });
    }

    fn leave(&mut self, locals: usize) {
        for (name, before) in self.hidden.drain(locals..).rev() {
            match before {
                Some(binding) => self.scope.insert(name, binding),
                None => self.scope.remove(name),
            };
        }
    }

    /// Records the use of a name that is in scope.
    fn lookup(&mut self, name: At) -> Option<Binding<'a>> {
        let binding = *self.scope.get(&self.source[name])?;
        let via = if binding.kind.is_shared() { At::default() } else { binding.home };
        self.mention(name, binding.kind, via);
        Some(binding)
    }
}
