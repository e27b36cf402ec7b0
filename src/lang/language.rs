//! The trait that a language implements, and the features that it can announce.

use serde_json::Value;

use super::{
    Action, Color, Completion, Context, Diagnostic, Document, Event, FileEdits, Fold,
    FormatOptions, Hover, Link, Location, Result, Symbol, Token, WorkspaceSymbol,
};
use crate::limits::Capped;
use crate::text::{Edits, Span, Uri};

/// Something that a language can do besides diagnostics, which the server then advertises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// [`Language::completions`], which typing any of these characters triggers.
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
    /// A custom method name for an operation that the server already implements.
    Method(&'static str, Operation),
    /// [`Event::Notification`] of this method.
    Notification(&'static str),
    /// [`Event::Settings`] with this top-level section, which the server asks the editor for.
    Settings(&'static str),
    /// [`Event::FilesChanged`] for files that match this glob, where the editor can watch them.
    Watch(&'static str),
}

/// What a [`Feature::Method`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// The diagnostics of the open document whose URI is the one parameter.
    Diagnostics,
    /// The diagnostics of every open document.
    AllDiagnostics,
    /// [`Language::content_diagnostics`] of the parameter `content`.
    ContentDiagnostics,
    /// The edits of [`Language::perform`] for this kind of action.
    Action(&'static str),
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

    /// Receives an event from the editor.
    fn notice(&self, event: Event<'_>) {}

    /// Reports the document's diagnostics, in order.
    fn diagnostics(
        &self,
        doc: &Document,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        Ok(())
    }

    /// Reports the diagnostics of a text that was sent in a request. The request's `params` may say
    /// how to check it.
    fn content_diagnostics(
        &self,
        doc: &Document,
        params: &Value,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        self.diagnostics(doc, cx, out)
    }

    /// Lists the outline, each symbol after its parent. List the top levels first, so that a
    /// truncated list keeps them.
    fn symbols(&self, doc: &Document, cx: &Context, out: &mut Capped<Symbol>) -> Result<()> {
        Ok(())
    }

    /// Lists the folding ranges. Any order is valid, but list outer ones first, so that a truncated
    /// list keeps them.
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

    /// The first syntax error that must be fixed before a command rewrites the document's file.
    fn syntax_error(&self, doc: &Document, cx: &Context) -> Result<Option<Diagnostic>> {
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

    /// Lists the completions at `offset`. If the list is truncated, the editor asks again as the
    /// user types.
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

    /// The edits that rename the thing at `offset`. It returns all of them or fails, and never
    /// renames only some uses.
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

    /// Lists the semantic tokens that touch `span`, in order and without overlaps.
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
