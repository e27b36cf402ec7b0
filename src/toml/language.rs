//! TOML as a data format.

use std::rc::Rc;
use std::sync::Arc;

use parking_lot::Mutex;

use super::lower::{Lowered, MAX_DEPTH};
use crate::assist::{
    Change, DataLanguage, Format, FormatSettings, ParsedDocument, RecordChoices, ValidationSettings,
};
use crate::json::{LoweredIndex, ParseCache, parse_lowered};
use crate::lang::{
    Context, Diagnostic, Document, Event, Feature, FileType, Findings, Previous, Result, Severity,
};
use crate::limits::Cancelled;
use crate::schema::{SchemaChoice, SchemaFile, Schemas};
use crate::text::{Edit, Span};
use crate::values::{Role, Tree};

/// The TOML language.
pub type Toml = DataLanguage<TomlFormat>;

/// TOML's syntax.
#[derive(Default)]
pub struct TomlFormat {
    validation: Mutex<Option<ValidationSettings>>,
    cache: ParseCache,
}

struct Analysis {
    lowered: Arc<Lowered>,
    index: LoweredIndex,
}

impl Format for TomlFormat {
    fn features(&self) -> &'static [Feature] {
        &[]
    }

    fn sort_action(&self) -> Option<&'static str> {
        None
    }

    fn claims(&self, file_type: FileType) -> bool {
        file_type == FileType::Toml
    }

    fn notice(&self, event: Event<'_>) {
        match event {
            Event::Closed(_) => self.cache.clear(),
            Event::Settings(all) => *self.validation.lock() = Some(ValidationSettings::read(all)),
            _ => {}
        }
    }

    fn settings(&self, _: &Document) -> FormatSettings {
        let validation =
            self.validation.lock().unwrap_or_else(|| ValidationSettings::read(&Default::default()));
        FormatSettings {
            validates: true,
            hovers: true,
            validation,
            max_symbols: None,
            max_colors: None,
        }
    }

    fn parse<'a>(
        &'a self,
        doc: &'a Document,
        cx: &'a Context,
    ) -> Result<Box<dyn ParsedDocument + 'a>> {
        let analysis = doc.analysis(|_: Previous<'_, Analysis>| {
            let lowered = Arc::new(Lowered::new(&doc.text, cx.limits.max_diagnostics));
            let index = LoweredIndex::build(&lowered.json, MAX_DEPTH + 1, &self.cache, &cx.cancel)?;
            Ok::<_, Cancelled>(Analysis { lowered, index })
        })?;
        let lowered = analysis.lowered.clone();
        let tree = analysis.index.tree(&lowered.json, Rc::new(lowered.clone()));
        Ok(Box::new(ParsedToml { lowered, tree }))
    }

    fn parse_schema(&self, doc: &Document) -> SchemaFile {
        let lowered = Lowered::new(&doc.text, 1);
        let first_error = lowered.errors.first().map(|error| error.span.start);
        parse_lowered(doc.uri.clone(), &lowered.json, &lowered, first_error)
    }
}

struct ParsedToml {
    lowered: Arc<Lowered>,
    tree: Tree,
}

impl ParsedDocument for ParsedToml {
    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn is_broken(&self) -> bool {
        !self.lowered.errors.is_empty()
    }

    fn syntax_errors(&self, _: Option<&Schemas>, found: &mut Findings) -> Result<()> {
        found.add(Severity::Error, |out| {
            out.extend(self.lowered.errors.iter().cloned());
            Ok(())
        })
    }

    fn first_error(&self, _: Option<&Schemas>) -> Option<Diagnostic> {
        self.lowered.errors.first().cloned()
    }

    fn record_choices(&self) -> Option<RecordChoices<'_>> {
        let (location, _) = self.lowered.directive.as_ref()?;
        let choice = (location != "none").then_some(SchemaChoice::Declared(location));
        Some(RecordChoices {
            choices: Box::new([choice].into_iter()),
            index_at: Arc::new(|_| Some(0)),
            revision: 0,
        })
    }

    fn declaration(&self, _: usize) -> Option<Span> {
        self.lowered.directive.as_ref().map(|(_, span)| span.clone())
    }

    /// Drops what only follows from a syntax error, and shows a table by its first line.
    fn revise(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        let (text, Span { start, end }) = (self.tree.source(), diagnostic.span.clone());
        let line = text.line(text.line_of(start));
        let follows_from_error = self
            .lowered
            .errors
            .iter()
            .any(|error| (line.start..=line.end).contains(&error.span.start));
        let end = if start == end { line.end } else { end.min(line.end) };
        (!follows_from_error).then_some(Diagnostic { span: start..end, ..diagnostic })
    }

    fn edits(&self, change: &Change) -> Option<Vec<Edit>> {
        // TOML writes keys, strings, numbers and booleans as JSON does, but a key rarely needs its quotes.
        let Change::Replace(span, json) = change else { return None };
        let is_bare = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        let is_key = self.tree.token_at(span.start)?.role() == Role::Key;
        let text =
            Some(json.trim_matches('"')).filter(|name| is_key && is_bare(name)).unwrap_or(json);
        let is_scalar = !json.starts_with(['{', '[']) && json != "null";
        is_scalar.then_some(vec![Edit { span: self.tree.place(span.clone())?, text: text.into() }])
    }
}
