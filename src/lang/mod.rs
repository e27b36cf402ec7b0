//! The [`Language`] trait, and the plain results that it gives in byte offsets.
//!
//! A language does no I/O and never sees the protocol.

mod completion;
mod context;
mod deferral;
mod document;
mod events;
mod failure;
mod file_type;
mod findings;
mod language;
mod navigation;
mod results;
#[cfg(any(feature = "gwdk", feature = "json"))]
pub(crate) mod spelling;
mod tokens;

pub use completion::{Completion, CompletionKind};
pub use context::Context;
pub use deferral::Deferral;
pub use document::{Document, Previous};
pub use events::{Event, Host};
pub use failure::{Failure, Result};
pub use file_type::FileType;
pub(crate) use findings::Findings;
pub use language::{Feature, Language, Operation};
pub use navigation::{FileEdits, Location, WorkspaceSymbol};
pub use results::{
    Action, Color, Diagnostic, DiagnosticCode, Fold, FoldKind, FormatOptions, Hover, Link, Markup,
    Severity, Symbol, SymbolKind,
};
pub use tokens::{Token, TokenKind};
