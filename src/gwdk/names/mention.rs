//! The result of name resolution: each occurrence of a name, and what it stands for.

use crate::gwdk::name_map::NameMap;
use crate::gwdk::span::Span32;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NameKind {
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

impl NameKind {
    /// Whether other files can mention it.
    pub fn is_shared(self) -> bool {
        (self as u8) < NameKind::Alias as u8
    }

    pub fn name(self) -> &'static str {
        match self {
            NameKind::Page => "page",
            NameKind::Component => "component",
            NameKind::Layout => "layout",
            NameKind::Prop => "prop",
            NameKind::Emit => "event",
            NameKind::Store => "store",
            NameKind::Endpoint => "endpoint",
            NameKind::Guard => "guard",
            NameKind::Forward => "forwarded props",
            NameKind::Alias => "package alias",
            NameKind::Function => "function",
            NameKind::Computed => "computed value",
            NameKind::Ref => "element ref",
            NameKind::Variable => "variable",
            NameKind::SlotValue => "slot value",
            NameKind::Field => "data field",
            NameKind::Parameter => "route parameter",
            NameKind::State => "Go field",
            NameKind::Go => "Go declaration",
        }
    }
}

/// One occurrence of a name.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    /// Empty for a page or a layout that takes its name from the file's name.
    pub at: Span32,
    pub kind: NameKind,
    pub declares: bool,
    /// Distinguishes it from other names of the same kind and spelling. For a prop or an event,
    /// this is the tag of the component call. For any other shared name it is the package alias,
    /// and for a name that is local to the file it is the declaration.
    pub via: Span32,
}

/// A name that is visible in only a part of the file.
pub struct Local {
    pub name: Span32,
    pub seen_in: Span32,
}

#[derive(Default)]
pub struct Names {
    pub mentions: Vec<Mention>,
    pub locals: Vec<Local>,
    /// The name in the `package` line.
    pub package: Span32,
    /// The package that each alias of a `use` line stands for.
    pub aliases: NameMap<Box<str>, Span32>,
}
