//! JSON as a data format.

use std::sync::Arc;

use super::index::{BLOCK_BYTES, Index, ParseCache};
use super::settings::Settings;
use super::syntax::{ErrorClass, ParseOptions, Parser, State, string_content};
use super::tree::JsonTree;
use super::{completion, diagnostics, folds, format, members, selection, sort};
use crate::assist::{
    Change, CurrentSettings, DataLanguage, Format, FormatSettings, ParsedDocument, VisitCursor,
};
use crate::lang::{
    Completion, Context, Diagnostic, Document, Event, Feature, FileType, Findings, Fold,
    FormatOptions, Operation, Previous, Result,
};
use crate::limits::Capped;
use crate::schema::{SchemaFile, Schemas};
use crate::text::{Edit, Edits, Span, Text, Uri};
use crate::values::{FileBuilder, ParsedFile, Tree};

/// The kind of the code action that sorts keys.
pub const SORT_ACTION: &str = "source.sort.json";
/// The deepest nesting allowed in a schema. Anything deeper counts as a syntax error.
const MAX_SCHEMA_DEPTH: usize = 1024;

/// The JSON language. It claims every document that is not known to be something else.
pub type Json = DataLanguage<JsonFormat>;

impl Json {
    /// Indexes in blocks smaller than usual, so that short texts exercise what long ones do.
    #[doc(hidden)]
    pub fn with_block_bytes(block_bytes: usize) -> Self {
        DataLanguage::of(JsonFormat { block_bytes: Some(block_bytes), ..JsonFormat::default() })
    }
}

/// Parses a schema in JSON or JSONC. It never fails: a syntax error is reported when it is compiled.
pub fn parse_schema(uri: Uri, text: Text) -> SchemaFile {
    parse_file(uri, text, false).into()
}

pub(super) fn parse_file(uri: Uri, text: Text, allows_unknown: bool) -> ParsedFile {
    let source = text.slice(0..u32::MAX as usize);
    let builder = FileBuilder::new(uri, text.clone(), &source, string_content);
    let options = ParseOptions { lines: false, max_depth: MAX_SCHEMA_DEPTH, allows_unknown };
    let mut parser = Parser::new(&source, State::default(), options, builder);
    parser.run(usize::MAX);
    parser.sink.finish()
}

/// JSON's syntax, and the user's settings for it.
#[derive(Default)]
pub struct JsonFormat {
    settings: CurrentSettings<Settings>,
    pub(super) block_bytes: Option<usize>,
    cache: ParseCache,
}

impl Format for JsonFormat {
    fn features(&self) -> &'static [Feature] {
        &[
            Feature::Completion("\":"),
            // The requests of vscode-json-language-server.
            Feature::Method("json/validate", Operation::Diagnostics),
            Feature::Method("json/validateAll", Operation::AllDiagnostics),
            Feature::Method("json/validateContent", Operation::ContentDiagnostics),
            Feature::Method("json/sort", Operation::Action(SORT_ACTION)),
        ]
    }

    fn sort_action(&self) -> Option<&'static str> {
        Some(SORT_ACTION)
    }

    fn claims(&self, file_type: FileType) -> bool {
        file_type.is_json()
    }

    fn notice(&self, event: Event<'_>) {
        match event {
            Event::Closed(_) => self.cache.clear(),
            _ => self.settings.notice(event, Settings::read),
        }
    }

    fn settings(&self, doc: &Document) -> FormatSettings {
        let Settings { validates, validation, max_symbols, ref max_colors, .. } =
            *self.settings.get();
        FormatSettings {
            validates,
            hovers: true,
            validation,
            max_symbols,
            max_colors: max_colors.of(doc.file_type),
        }
    }

    fn parse<'a>(
        &'a self,
        doc: &'a Document,
        cx: &'a Context,
    ) -> Result<Box<dyn ParsedDocument + 'a>> {
        let index = doc.analysis(|previous: Previous<'_, Index>| match previous {
            Some((index, changes)) => index.updated(&doc.text, changes, &cx.cancel),
            None => {
                let lines = doc.file_type == FileType::JsonLines;
                let options = ParseOptions {
                    lines,
                    max_depth: cx.limits.max_document_depth,
                    allows_unknown: false,
                };
                let block_bytes = self.block_bytes.unwrap_or(BLOCK_BYTES);
                Index::build(&doc.text, options, block_bytes, self.cache.clone(), &cx.cancel)
            }
        })?;
        let settings = self.settings.get();
        Ok(Box::new(ParsedJson { tree: JsonTree::new(index, &doc.text), doc, settings, cx }))
    }

    fn parse_schema(&self, doc: &Document) -> SchemaFile {
        parse_schema(doc.uri.clone(), doc.text.clone())
    }
}

struct ParsedJson<'a> {
    tree: JsonTree,
    doc: &'a Document,
    settings: Arc<Settings>,
    cx: &'a Context,
}

impl ParsedJson<'_> {
    fn with_settings(&self, asked: &FormatOptions) -> FormatOptions {
        FormatOptions {
            keep_lines: asked.keep_lines || self.settings.keeps_lines,
            line_width: asked.line_width.or(self.settings.line_width),
            ..*asked
        }
    }
}

impl ParsedDocument for ParsedJson<'_> {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn is_broken(&self) -> bool {
        self.tree.index.has(ErrorClass::Error)
    }

    fn syntax_errors(&self, schemas: Option<&Schemas>, found: &mut Findings) -> Result<()> {
        diagnostics::report(
            &self.tree,
            || self.settings.leniency(self.doc.file_type, schemas),
            self.cx,
            found,
        )
    }

    fn first_error(&self, schemas: Option<&Schemas>) -> Option<Diagnostic> {
        diagnostics::first_error(&self.tree, || self.settings.leniency(self.doc.file_type, schemas))
    }

    fn folds(&self, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        out.narrow(self.settings.max_folds.of(self.doc.file_type));
        folds::folds(&self.tree, cx, out)
    }

    fn selection(&self, offset: usize) -> Vec<Span> {
        selection::spans(&self.tree, offset)
    }

    fn cursors(
        &self,
        offset: usize,
        visit: &mut VisitCursor<'_>,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        let found = completion::cursor(&self.tree, offset);
        found.map_or(Ok(()), |(cursor, writer)| visit(self, &cursor, &writer, out))
    }

    fn edits(&self, change: &Change) -> Option<Vec<Edit>> {
        match change {
            Change::Replace(span, value) => {
                Some(vec![Edit { span: span.clone(), text: value.clone() }])
            }
            Change::AddMembers(object, added) => members::append(&self.tree, object, added),
        }
    }

    fn format(
        &self,
        span: Option<Span>,
        options: &FormatOptions,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        if !self.settings.formats {
            return Ok(());
        }
        format::format(&self.tree, span, &self.with_settings(options), self.cx, out)
    }

    fn sort(&self, options: Option<&FormatOptions>, out: &mut Edits<'_>) -> Result<()> {
        let options = options.map(|options| self.with_settings(options));
        sort::sort(&self.tree, &self.doc.uri, options.as_ref(), self.cx, out)
    }
}
