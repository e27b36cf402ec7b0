//! What a data format supplies.

use super::completion::{Cursor, Suggestion};
use super::fixes::Change;
use super::validation::ValidationSettings;
use crate::lang::{
    Completion, Context, Diagnostic, Document, Event, Feature, FileType, Findings, Fold,
    FormatOptions, Result,
};
use crate::limits::Capped;
use crate::schema::{SchemaFile, Schemas};
use crate::text::{Edit, Edits, Span};
use crate::values::Tree;

/// The syntax of a data format.
pub trait Format: Send + Sync {
    /// What it adds to the shared features, such as the characters that ask for completions.
    fn features(&self) -> &'static [Feature];

    /// The kind of the code action that sorts keys.
    fn sort_action(&self) -> &'static str;

    fn claims(&self, file_type: FileType) -> bool;

    fn notice(&self, event: Event<'_>);

    fn settings(&self, doc: &Document) -> FormatSettings;

    /// Parses a document, or finds that it has been. It fails only if the work is cancelled.
    fn parse<'a>(
        &'a self,
        doc: &'a Document,
        cx: &'a Context,
    ) -> Result<Box<dyn ParsedDocument + 'a>>;

    /// Reads a document as a schema.
    fn parse_schema(&self, doc: &Document) -> SchemaFile;
}

/// Those of the user's settings that apply to the shared features.
pub struct FormatSettings {
    /// Whether to report diagnostics at all.
    pub validates: bool,
    pub validation: ValidationSettings,
    pub max_symbols: Option<usize>,
    pub max_colors: Option<usize>,
}

/// Turns a suggestion into the completion that inserts it.
pub type Writer<'a> = Box<dyn Fn(Suggestion<'_>) -> Option<Completion> + 'a>;

/// One version of a document, parsed by its format.
pub trait ParsedDocument {
    fn tree(&self) -> &Tree;

    /// Whether it has a syntax error that leaves its structure in doubt.
    fn is_broken(&self) -> bool;

    /// Adds its syntax errors. A schema may allow some, such as comments.
    fn syntax_errors(&self, schemas: Option<&Schemas>, found: &mut Findings) -> Result<()>;

    /// The first of those whose severity is that of an error.
    fn first_error(&self, schemas: Option<&Schemas>) -> Option<Diagnostic>;

    fn folds(&self, out: &mut Capped<Fold>) -> Result<()>;

    /// The spans that a selection at `offset` grows through, innermost first.
    fn selection(&self, offset: usize) -> Vec<Span>;

    /// What belongs at `offset`, and how to write it there.
    fn cursor(&self, offset: usize) -> Option<(Cursor, Writer<'_>)>;

    /// The edits that make a quick fix, if it can be made.
    fn edits(&self, change: &Change) -> Option<Vec<Edit>>;

    /// Formats it, or the lines of `span`. It is not broken.
    fn format(
        &self,
        span: Option<Span>,
        options: &FormatOptions,
        out: &mut Edits<'_>,
    ) -> Result<()>;

    /// Sorts its keys, and with `options` formats the result. It is not broken.
    fn sort(&self, options: Option<&FormatOptions>, out: &mut Edits<'_>) -> Result<()>;
}
