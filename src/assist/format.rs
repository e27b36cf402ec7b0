//! What a data format supplies.

use super::completion::{Cursor, Suggestion};
use super::fixes::Change;
use super::ranges;

use super::settings::ValidationSettings;
use crate::lang::{
    Action, Completion, Context, Diagnostic, Document, Event, Feature, FileType, Findings, Fold,
    FormatOptions, Hover, Result,
};
use crate::limits::Capped;
use crate::schema::{RecordIndex, SchemaChoice, SchemaFile, Schemas};
use crate::text::{Edit, Edits, Span};
use crate::values::Tree;

/// The syntax of a data format.
pub trait Format: Send + Sync {
    /// What it adds to the shared features, such as the characters that ask for completions.
    fn features(&self) -> &'static [Feature];

    /// The kind of the code action that sorts keys, if it has one.
    fn sort_action(&self) -> Option<&'static str>;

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
    pub hovers: bool,
    pub validation: ValidationSettings,
    pub max_symbols: Option<usize>,
    pub max_colors: Option<usize>,
}

/// Turns a suggestion into the completion that inserts it.
pub type Writer<'a> = Box<dyn Fn(Suggestion<'_>) -> Option<Completion> + 'a>;

/// Adds the completions for a cursor in a document, which may be an edited copy of the user's.
pub type VisitCursor<'a> = dyn FnMut(
        &dyn ParsedDocument,
        &Cursor,
        &dyn Fn(Suggestion<'_>) -> Option<Completion>,
        &mut Capped<Completion>,
    ) -> Result<()>
    + 'a;

/// What the records of a document say of their own schemas.
pub struct RecordChoices<'a> {
    /// The different choices. `None` asks for no schema.
    pub choices: Box<dyn Iterator<Item = Option<SchemaChoice<'a>>> + 'a>,
    /// The index of the choice of the record at an offset of the tree's text.
    pub index_at: RecordIndex,
    /// It changes when a record's choice does, unless the record's own text changes too.
    pub revision: u64,
}

/// One version of a document, parsed by its format.
///
/// Offsets and spans are in the user's text, except those of the tree's nodes and of a [`Change`].
#[allow(unused_variables, reason = "the names document the defaults' parameters")]
pub trait ParsedDocument {
    fn tree(&self) -> &Tree;

    /// Whether it has a syntax error that leaves its structure in doubt.
    fn is_broken(&self) -> bool;

    /// Adds its syntax errors. A schema may allow some, such as comments.
    fn syntax_errors(&self, schemas: Option<&Schemas>, found: &mut Findings) -> Result<()>;

    /// The first of those whose severity is that of an error.
    fn first_error(&self, schemas: Option<&Schemas>) -> Option<Diagnostic>;

    /// `None` means that the root's `$schema` key decides.
    fn record_choices(&self) -> Option<RecordChoices<'_>> {
        None
    }

    /// Where the choice with this index is first made.
    fn declaration(&self, index: usize) -> Option<Span> {
        None
    }

    /// Gives a diagnostic from a schema its final form, or drops it.
    fn revise(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        Some(diagnostic)
    }

    fn folds(&self, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        ranges::folds(self.tree(), cx, out)
    }

    /// The spans that a selection at `offset` grows through, innermost first.
    fn selection(&self, offset: usize) -> Vec<Span> {
        ranges::selection(self.tree(), offset)
    }

    /// Visits each thing that could belong at `offset`, with how to write it there. It may also add
    /// completions of its own.
    fn cursors(
        &self,
        offset: usize,
        visit: &mut VisitCursor<'_>,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        Ok(())
    }

    /// The edits that make a quick fix, if it can be made.
    fn edits(&self, change: &Change) -> Option<Vec<Edit>>;

    /// Adds the quick fixes for its own syntax at `span`.
    fn syntax_actions(&self, span: Span, out: &mut Capped<Action>) -> Result<()> {
        Ok(())
    }

    /// A hover about its own syntax, which takes the place of the schemas'.
    fn syntax_hover(&self, offset: usize) -> Option<Hover> {
        None
    }

    /// The name at `offset` that its syntax defines or uses, such as an anchor's.
    fn name_at(&self, offset: usize) -> Option<Span> {
        None
    }

    /// Adds the definition of the name at `offset`, and then its uses.
    fn name_uses(&self, offset: usize, out: &mut Capped<Span>) -> Result<()> {
        Ok(())
    }

    /// Declines a new name for these uses if it is invalid or taken.
    fn check_name(&self, uses: &[Span], name: &str) -> Result<()> {
        Ok(())
    }

    /// Formats it, or the lines of `span`. It is not broken.
    fn format(
        &self,
        span: Option<Span>,
        options: &FormatOptions,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// Sorts its keys, and with `options` formats the result. It is not broken.
    fn sort(&self, options: Option<&FormatOptions>, out: &mut Edits<'_>) -> Result<()> {
        Ok(())
    }
}
