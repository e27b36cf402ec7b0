//! The traits that a data format implements to get the shared editing features.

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
    /// The features that it adds to the shared ones, such as the characters that trigger
    /// completion.
    fn features(&self) -> &'static [Feature];

    /// The kind of the code action that sorts keys, if it has one.
    fn sort_action(&self) -> Option<&'static str>;

    fn claims(&self, file_type: FileType) -> bool;

    fn notice(&self, event: Event<'_>);

    fn settings(&self, doc: &Document) -> FormatSettings;

    /// Parses a document, or reuses an earlier parse. It fails only if the work is cancelled.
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

/// The schemas that the records of a document choose for themselves.
pub struct RecordChoices<'a> {
    /// The distinct choices. `None` asks for no schema.
    pub choices: Box<dyn Iterator<Item = Option<SchemaChoice<'a>>> + 'a>,
    /// Maps an offset of the tree's text to the index in `choices` of that record's choice.
    pub index_at: RecordIndex,
    /// A number that changes whenever a record's choice changes while its own text stays the same.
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

    /// The first syntax error whose severity is `Error`.
    fn first_error(&self, schemas: Option<&Schemas>) -> Option<Diagnostic>;

    /// The schema choices of its records. `None` means that the root's `$schema` key decides.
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

    /// Calls `visit` for each interpretation of a cursor at `offset`, with a function that writes a
    /// suggestion there. It may also add completions of its own.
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

    /// A hover about the format's own syntax, which is shown instead of the hover from the schemas.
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

    /// Formats the document, or the lines of `span`. It is never called on a broken document.
    fn format(
        &self,
        span: Option<Span>,
        options: &FormatOptions,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// Sorts the keys, and with `options` also formats the result. It is never called on a broken
    /// document.
    fn sort(&self, options: Option<&FormatOptions>, out: &mut Edits<'_>) -> Result<()> {
        Ok(())
    }
}
