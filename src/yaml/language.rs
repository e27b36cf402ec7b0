//! YAML as a data format.

use std::sync::Arc;

use parking_lot::Mutex;

use super::completion::{self, Word};
use super::digest::have_same_data;
use super::format::{Formatted, Layout, format};
use super::lower::{Lowered, Options, SchemaHint, SourceLookup};
use super::parsed::{Analysis, Parsed};
use super::settings::Settings;
use super::sort::sort;
use super::syntax::Bounds;
use super::write::Indentation;
use super::{anchors, diagnostics, fixes};
use crate::assist::{
    Change, CurrentSettings, DataLanguage, Format, FormatSettings, ParsedDocument, RecordChoices,
    VisitCursor, ranges,
};
use crate::json::{ParseCache, compare_keys, parse_lowered};
use crate::lang::{
    Action, Completion, Context, Diagnostic, Document, Event, Failure, Feature, FileType, Findings,
    Fold, FormatOptions, Hover, Previous, Result,
};
use crate::limits::{Cancel, Capped, Limits, Size};
use crate::schema::{SchemaChoice, SchemaFile, Schemas};
use crate::text::{Edit, EditError, Edits, Span, Text, Uri};
use crate::values::Tree;

/// The kind of the code action that sorts keys.
pub const SORT_ACTION: &str = "source.sort.yaml";

/// The YAML language.
pub type Yaml = DataLanguage<YamlFormat>;

/// Parses a schema in YAML. It never fails: a syntax error is reported when it is compiled.
pub fn parse_schema(uri: Uri, text: Text) -> SchemaFile {
    let options = Arc::new(Options::new(Limits::default().max_document_depth));
    let lowered = Lowered::build(&text, options, &Cancel::default()).expect("nothing cancels it");
    let lookup = SourceLookup::new(Arc::new(lowered), &text);
    let first_error = lookup.errors().find(|error| error.kind.is_invalid());
    parse_lowered(uri, &lookup.lowered.json, &lookup, first_error.map(|error| error.span.start))
}

/// YAML's syntax, and the user's settings for it.
#[derive(Default)]
pub struct YamlFormat {
    settings: CurrentSettings<Settings>,
    cache: ParseCache,
}

/// A version's analysis. It is made again if the settings that it depends on change.
struct CurrentAnalysis(Mutex<Analysis>);

impl Format for YamlFormat {
    fn features(&self) -> &'static [Feature] {
        &[
            Feature::Completion("*"),
            Feature::Rename,
            Feature::Settings("yaml"),
            Feature::Settings("[yaml]"),
            // The requests of yaml-language-server, which the schemas' source answers.
            Feature::Request("yaml/get/jsonSchema"),
            Feature::Request("yaml/get/all/jsonSchemas"),
        ]
    }

    fn sort_action(&self) -> Option<&'static str> {
        Some(SORT_ACTION)
    }

    fn claims(&self, file_type: FileType) -> bool {
        file_type == FileType::Yaml
    }

    fn notice(&self, event: Event<'_>) {
        match event {
            Event::Closed(_) => self.cache.clear(),
            _ => self.settings.notice(event, Settings::read),
        }
    }

    fn settings(&self, _: &Document) -> FormatSettings {
        let Settings { validates, hovers, validation, max_items, .. } = *self.settings.get();
        FormatSettings { validates, hovers, validation, max_symbols: max_items, max_colors: None }
    }

    fn parse<'a>(
        &'a self,
        doc: &'a Document,
        cx: &'a Context,
    ) -> Result<Box<dyn ParsedDocument + 'a>> {
        let settings = self.settings.get();
        let options = settings.lowering(doc, cx.limits.max_document_depth);
        let build = || Analysis::build(&doc.text, options.clone(), &self.cache, &cx.cancel);
        let current = doc.analysis(|previous: Previous<'_, CurrentAnalysis>| {
            let analysis = match previous {
                Some((old, changes)) => {
                    old.0.lock().clone().updated(&doc.text, changes, &cx.cancel)
                }
                None => build(),
            };
            analysis.map(|analysis| CurrentAnalysis(Mutex::new(analysis)))
        })?;
        let mut analysis = current.0.lock();
        if *analysis.lowered.options != options {
            *analysis = build()?;
        }
        Ok(Box::new(ParsedYaml { parsed: Parsed::new(&doc.text, analysis.clone()), settings, cx }))
    }

    fn parse_schema(&self, doc: &Document) -> SchemaFile {
        parse_schema(doc.uri.clone(), doc.text.clone())
    }
}

struct ParsedYaml<'a> {
    parsed: Parsed,
    settings: Arc<Settings>,
    cx: &'a Context,
}

fn choice(hint: &SchemaHint) -> Option<SchemaChoice<'_>> {
    let SchemaHint { declared, api_version, kind } = hint;
    match &**declared {
        "none" => None,
        "" if kind.is_empty() => Some(SchemaChoice::Automatic),
        "" => Some(SchemaChoice::Resource { api_version, kind }),
        _ => Some(SchemaChoice::Declared(declared)),
    }
}

/// The lines of a text, each with its line ending. The last may be empty.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n').chain([""])
}

impl ParsedYaml<'_> {
    fn lowered(&self) -> &Arc<Lowered> {
        &self.parsed.analysis.lowered
    }

    fn bounds(&self) -> Bounds {
        self.lowered().options.bounds
    }

    fn indentation(&self) -> Indentation {
        Indentation::of(&self.parsed.text, self.settings.indent)
    }

    fn formatted(&self, text: &str, options: &FormatOptions) -> Result<Option<String>> {
        let max_bytes = self.cx.limits.max_reply_bytes;
        let layout = Layout {
            // YAML cannot be indented with tabs, and a tab's width says nothing of the spaces to use.
            indent: if options.insert_spaces {
                options.tab_size.max(1)
            } else {
                self.indentation().step
            },
            bracket_spacing: self.settings.bracket_spacing,
            insert_final_newline: options.insert_final_newline,
            max_bytes: max_bytes.max(text.len()),
        };
        match format(text, layout, self.bounds(), &self.cx.cancel)? {
            Formatted::Unchanged => Ok(None),
            Formatted::Changed(new) => Ok(Some(new)),
            Formatted::ChangesData => Err(Failure::Declined(
                "New indentation or spacing would change the file's data.".into(),
            )),
            Formatted::TooLong => Err(EditError::TooLarge { limit: Size::of(max_bytes) }.into()),
        }
    }
}

impl ParsedDocument for ParsedYaml<'_> {
    fn tree(&self) -> &Tree {
        &self.parsed.tree
    }

    fn is_broken(&self) -> bool {
        self.lowered().has_invalid_text()
    }

    fn syntax_errors(&self, schemas: Option<&Schemas>, found: &mut Findings) -> Result<()> {
        diagnostics::report(&self.parsed, schemas.is_some(), self.cx, found)
    }

    fn first_error(&self, _: Option<&Schemas>) -> Option<Diagnostic> {
        let error = self.parsed.lookup.errors().find(|error| error.kind.is_invalid())?;
        Some(diagnostics::describe(&self.parsed, error))
    }

    fn record_choices(&self) -> Option<RecordChoices<'_>> {
        let lowered = Some(self.lowered().clone()).filter(|lowered| !lowered.hints.is_empty())?;
        let choices = self.lowered().hints.iter().map(|hint| choice(hint));
        Some(RecordChoices {
            choices: Box::new(choices),
            revision: lowered.modeline_revision,
            index_at: Arc::new(move |offset| {
                lowered.hints.binary_search(lowered.hint_at(offset)?).ok()
            }),
        })
    }

    fn declaration(&self, index: usize) -> Option<Span> {
        let (tree, lookup) = (self.tree(), &self.parsed.lookup);
        let hint = self.lowered().hints.get(index)?;
        let start = self.lowered().first_with_hint(hint)?;
        lookup.modeline(start).or_else(|| {
            let root = tree.token_at(start)?;
            let key = if hint.declared.is_empty() { "kind" } else { "$schema" };
            let member = root.role().opens().then(|| tree.member(&root, key)).flatten();
            let span = tree.place(member.map_or(root, |member| member.value).token_span())?;
            Some(diagnostics::visible(&self.parsed, span))
        })
    }

    fn revise(&self, diagnostic: Diagnostic) -> Option<Diagnostic> {
        diagnostics::revise(&self.parsed, diagnostic)
    }

    fn folds(&self, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        out.narrow(self.settings.max_items);
        ranges::folds(self.tree(), cx, out)
    }

    fn cursors(
        &self,
        offset: usize,
        visit: &mut VisitCursor<'_>,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        let Some(word) = Word::at(&self.parsed, offset).filter(|_| self.settings.completes) else {
            return Ok(());
        };
        if word.text.starts_with('*') {
            anchors::complete(&self.parsed, &word, out);
            return Ok(());
        }
        for place in completion::places(&self.parsed, &word, self.indentation(), &self.cx.cancel)? {
            let edited =
                ParsedYaml { parsed: place.parsed, settings: self.settings.clone(), cx: self.cx };
            visit(&edited, &place.cursor, &|suggestion| place.inserter.write(suggestion), out)?;
        }
        Ok(())
    }

    fn edits(&self, change: &Change) -> Option<Vec<Edit>> {
        fixes::edits(&self.parsed, change, self.indentation())
    }

    fn syntax_actions(&self, span: Span, out: &mut Capped<Action>) -> Result<()> {
        fixes::syntax_actions(&self.parsed, span, self.indentation().step, self.cx, out)
    }

    fn syntax_hover(&self, offset: usize) -> Option<Hover> {
        self.settings.hovers_anchors.then(|| anchors::hover(&self.parsed, offset)).flatten()
    }

    fn name_at(&self, offset: usize) -> Option<Span> {
        anchors::name_at(&self.parsed, offset)
    }

    fn name_uses(&self, offset: usize, out: &mut Capped<Span>) -> Result<()> {
        anchors::uses(&self.parsed, offset, self.cx, out)
    }

    fn check_name(&self, uses: &[Span], name: &str) -> Result<()> {
        anchors::check_name(&self.parsed, uses, name, self.cx)
    }

    fn format(
        &self,
        span: Option<Span>,
        options: &FormatOptions,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        let old = self.parsed.text.slice(0..usize::MAX);
        let new = if self.settings.formats { self.formatted(&old, options)? } else { None };
        let Some(mut new) = new else { return Ok(()) };
        if let Some(span) = span {
            let wanted = self.parsed.text.line_of(span.start)
                ..=self.parsed.text.line_of(span.end.saturating_sub(1).max(span.start));
            let pairs = lines(&old).zip(lines(&new)).enumerate();
            new = pairs
                .map(|(at, (old, new))| if wanted.contains(&at) { new } else { old })
                .collect();
            // Indenting only some lines of a collection would change it.
            if !have_same_data(&old, &new, self.bounds(), &self.cx.cancel)? {
                return Ok(());
            }
        }
        // The formatter keeps every line break, so the lines correspond.
        let mut start = 0;
        for (old, new) in lines(&old).zip(lines(&new)) {
            if old != new {
                let prefix = old.floor_char_boundary(
                    old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count(),
                );
                let from_end = old[prefix..].chars().rev().zip(new[prefix..].chars().rev());
                let suffix: usize =
                    from_end.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
                out.replace(
                    start + prefix..start + old.len() - suffix,
                    &new[prefix..new.len() - suffix],
                )?;
            }
            start += old.len();
        }
        Ok(())
    }

    fn sort(&self, options: Option<&FormatOptions>, out: &mut Edits<'_>) -> Result<()> {
        let old = self.parsed.text.slice(0..usize::MAX);
        let sorted = sort(&old, &compare_keys, self.bounds(), &self.cx.cancel)?;
        let formatted =
            options.map(|options| self.formatted(sorted.as_deref().unwrap_or(&old), options));
        match formatted.transpose()?.flatten().or(sorted) {
            Some(new) => Ok(out.rewrite(&new.as_str().into())?),
            None => Ok(()),
        }
    }
}
