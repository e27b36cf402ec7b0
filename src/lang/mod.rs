//! The [`Language`] trait, and the plain results that it gives in byte offsets.
//!
//! A language does no I/O and never sees the protocol.

mod completion;
mod deferral;
mod document;
mod events;
mod findings;
mod navigation;
mod results;
#[cfg(any(feature = "gwdk", feature = "json"))]
pub(crate) mod spelling;
mod tokens;

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

pub use completion::{Completion, CompletionKind};
pub use deferral::Deferral;
pub use document::{Document, Previous};
pub use events::{Event, Host};
pub(crate) use findings::Findings;
pub use navigation::{FileEdits, Location, WorkspaceSymbol};
pub use results::{
    Action, Color, Diagnostic, DiagnosticCode, Fold, FoldKind, FormatOptions, Hover, Link, Markup,
    Severity, Symbol, SymbolKind,
};
pub use tokens::{Token, TokenKind};

use crate::limits::{Cancel, Cancelled, Capped, Limits};
use crate::text::{EditError, Edits, Span, Uri};

/// What one piece of work runs under.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The limits.
    pub limits: Arc<Limits>,
    /// Long work checks this now and then.
    pub cancel: Cancel,
    /// When it was asked for, if by an editor. What was looked up since then is fresh enough for it.
    pub asked_at: Option<Instant>,
    /// How to wait without holding the thread, if the caller can run the work again. The server can.
    pub deferral: Option<Arc<Deferral>>,
}

/// Why a language gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The work was cancelled.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// The work waits for something, and will be run again. See [`Deferral::defer`].
    #[error("The request is waiting, and will be run again.")]
    Deferred,
    /// The edits cannot be sent.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// The language declined. The text is for the user, and is never logged.
    #[error("{0}")]
    Declined(String),
}

/// A language's answer, or why there is none.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Something that a language can do besides diagnostics, which the server then advertises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// [`Language::symbols`].
    Symbols,
    /// [`Language::folds`].
    Folds,
    /// [`Language::selections`].
    Selections,
    /// [`Language::hover`].
    Hover,
    /// [`Language::format`], of a whole document.
    Format,
    /// [`Language::format`], of a span.
    FormatSpan,
    /// [`Language::actions`] of this kind, such as `quickfix`.
    Action(&'static str),
    /// [`Language::completions`], which each of these characters asks for as it is typed.
    Completion(&'static str),
    /// [`Language::definitions`].
    Definition,
    /// [`Language::references`].
    References,
    /// [`Language::rename_span`] and [`Language::rename`].
    Rename,
    /// [`Language::workspace_symbols`].
    WorkspaceSymbols,
    /// [`Language::tokens`].
    Tokens,
    /// [`Language::colors`] and [`Language::color_text`].
    Colors,
    /// [`Language::links`].
    Links,
    /// [`Language::request`] of this method.
    Request(&'static str),
    /// [`Event::Notification`] of this method.
    Notification(&'static str),
    /// [`Event::Settings`] with this top-level section, which the server asks the editor for.
    Settings(&'static str),
    /// [`Event::FilesChanged`] for files that match this glob, where the editor can watch them.
    Watch(&'static str),
}

/// A language that the server can serve. Only [`Language::claims`] is required.
///
/// Methods that take a [`Context`] run on worker threads, on a snapshot, and a panic in one fails
/// that request alone. The others run on the server's loop and must be quick.
#[allow(unused_variables, reason = "the names document the defaults' parameters")]
pub trait Language: Send + Sync {
    /// Whether this language serves a document. The first language that claims it gets it.
    fn claims(&self, uri: &Uri, language_id: &str) -> bool;

    /// What it can do besides diagnostics.
    fn features(&self) -> &[Feature] {
        &[]
    }

    /// Hears of something that happened in the editor.
    fn notice(&self, event: Event<'_>) {}

    /// Reports the document's faults, in order.
    fn diagnostics(
        &self,
        doc: &Document,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        Ok(())
    }

    /// Lists the outline, each symbol after its parent. Top levels first, so a cut list keeps them.
    fn symbols(&self, doc: &Document, cx: &Context, out: &mut Capped<Symbol>) -> Result<()> {
        Ok(())
    }

    /// Lists what can be folded, in any order. Outer folds first, so a cut list keeps them.
    fn folds(&self, doc: &Document, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        Ok(())
    }

    /// For each of `offsets`, the spans that a selection there grows through, innermost first.
    fn selections(
        &self,
        doc: &Document,
        offsets: &[usize],
        cx: &Context,
    ) -> Result<Vec<Vec<Span>>> {
        Ok(Vec::new())
    }

    /// What to show for the place at `offset`.
    fn hover(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Hover>> {
        Ok(None)
    }

    /// The path from the document's root to the place at `offset`, for the user to copy.
    fn path(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<String>> {
        Ok(None)
    }

    /// Formats the document, or the lines of `span`. It makes no edit when that would be unsafe.
    fn format(
        &self,
        doc: &Document,
        span: Option<Span>,
        options: &FormatOptions,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// The first fault that a command should have mended before it rewrites the document's file.
    fn syntax_fault(&self, doc: &Document, cx: &Context) -> Result<Option<Diagnostic>> {
        Ok(None)
    }

    /// Lists the actions on offer at `span`.
    fn actions(
        &self,
        doc: &Document,
        span: Span,
        cx: &Context,
        out: &mut Capped<Action>,
    ) -> Result<()> {
        Ok(())
    }

    /// Makes the edits of a whole-document action that was offered without them, by its kind.
    ///
    /// With `options` the result is formatted too.
    fn perform(
        &self,
        doc: &Document,
        kind: &str,
        options: Option<&FormatOptions>,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// Lists what can be typed at `offset`. The editor asks again as the user types if it is cut.
    fn completions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        Ok(())
    }

    /// Lists where the thing at `offset` is declared.
    fn definitions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        Ok(())
    }

    /// Lists where the thing at `offset` is used, and with `declarations` where it is declared.
    fn references(
        &self,
        doc: &Document,
        offset: usize,
        declarations: bool,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        Ok(())
    }

    /// The name at `offset`, if there is one. It declines one that cannot be renamed.
    fn rename_span(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Span>> {
        Ok(None)
    }

    /// The changes that give the thing at `offset` another name: all of them, or a refusal.
    fn rename(
        &self,
        doc: &Document,
        offset: usize,
        name: &str,
        cx: &Context,
    ) -> Result<Vec<FileEdits>> {
        Ok(Vec::new())
    }

    /// Lists the declarations in the workspace whose names match `query`.
    fn workspace_symbols(
        &self,
        query: &str,
        cx: &Context,
        out: &mut Capped<WorkspaceSymbol>,
    ) -> Result<()> {
        Ok(())
    }

    /// Lists the tokens that touch `span`, in order and apart from one another.
    fn tokens(
        &self,
        doc: &Document,
        span: Span,
        cx: &Context,
        out: &mut Capped<Token>,
    ) -> Result<()> {
        Ok(())
    }

    /// Lists the colours that are written in the document, in order.
    fn colors(&self, doc: &Document, cx: &Context, out: &mut Capped<(Span, Color)>) -> Result<()> {
        Ok(())
    }

    /// How a colour is written.
    fn color_text(&self, color: Color) -> Option<String> {
        None
    }

    /// Lists the document's links, in order.
    fn links(&self, doc: &Document, cx: &Context, out: &mut Capped<Link>) -> Result<()> {
        Ok(())
    }

    /// Answers a method of the language's own. `open` holds the open documents that it claims.
    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        cx: &Context,
    ) -> Result<Value> {
        Ok(Value::Null)
    }
}
