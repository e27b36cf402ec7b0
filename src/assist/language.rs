//! The [`Language`] of a data format with JSON Schema.

use std::sync::Arc;

use serde_json::Value;

use super::choice::{find_schemas, find_schemas_at, for_each_choice};
use super::format::{Format, ParsedDocument};
use super::settings::ValidationSettings;
use super::{colors, completion, fixes, hover, outline, references, validation};
use crate::lang::{
    Action, Color, Completion, Context, Diagnostic, Document, Event, Failure, Feature, FileEdits,
    FileType, Findings, Fold, FormatOptions, Hover, Language, Link, Location, Result, Severity,
    Symbol,
};
use crate::limits::Capped;
use crate::schema::{SchemaChoice, SchemaFile, SchemaSource, Schemas};
use crate::text::{Edit, Edits, Span, Uri};
use crate::values::hex_color;

const FEATURES: &[Feature] = &[
    Feature::Symbols,
    Feature::Folds,
    Feature::Selections,
    Feature::Hover,
    Feature::Definition,
    Feature::References,
    Feature::Colors,
    Feature::Links,
    Feature::Format,
    Feature::FormatSpan,
    Feature::Action(Action::QUICK_FIX),
];

/// The language of the data format `F`, such as [`Json`](crate::json::Json).
pub struct DataLanguage<F: ?Sized> {
    source: Option<Box<dyn SchemaSource>>,
    features: Vec<Feature>,
    pub(crate) format: F,
}

impl<F: Format + Default> Default for DataLanguage<F> {
    /// The language with no schemas.
    fn default() -> Self {
        DataLanguage::of(F::default())
    }
}

impl<F: Format> DataLanguage<F> {
    pub(crate) fn of(format: F) -> Self {
        let sort = Vec::from_iter(format.sort_action().map(Feature::Action));
        DataLanguage {
            source: None,
            features: [FEATURES, &sort, format.features()].concat(),
            format,
        }
    }

    /// The language with the schemas that `source` finds.
    pub fn new(source: impl SchemaSource + 'static) -> Self
    where
        F: Default,
    {
        DataLanguage::default().with_source(source)
    }

    /// The same language, with the schemas that `source` finds.
    #[must_use]
    pub fn with_source(mut self, source: impl SchemaSource + 'static) -> Self {
        self.features.extend(source.features());
        DataLanguage { source: Some(Box::new(source)), ..self }
    }
}

impl<F: Format + ?Sized> DataLanguage<F> {
    fn load(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        self.source.as_ref().map_or(Ok(None), |source| source.schemas(doc, choice, cx))
    }

    /// The schemas that apply to a document, if the user has chosen none.
    fn schemas(
        &self,
        doc: &Document,
        parsed: &dyn ParsedDocument,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        find_schemas(parsed, SchemaChoice::Automatic, |choice| self.load(doc, choice, cx))
    }

    /// The schemas that apply to the record at an offset of the tree's text.
    fn schemas_at(
        &self,
        doc: &Document,
        parsed: &dyn ParsedDocument,
        offset: usize,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        find_schemas_at(parsed, offset, |choice| self.load(doc, choice, cx))
    }

    /// Whether a document is a template, which is neither checked nor formatted.
    pub(crate) fn is_template(&self, doc: &Document) -> bool {
        self.source.as_ref().is_some_and(|source| source.is_template(doc))
    }

    /// Parses a document if it is safe to rewrite. Editors format on save, so a template, or a
    /// document whose structure is in doubt, gives `None`.
    pub(crate) fn rewritable<'a>(
        &'a self,
        doc: &'a Document,
        cx: &'a Context,
    ) -> Result<Option<Box<dyn ParsedDocument + 'a>>> {
        Ok(Some(self.format.parse(doc, cx)?)
            .filter(|parsed| !parsed.is_broken() && !self.is_template(doc)))
    }

    /// The document read as a schema, unless it is too large to be one.
    fn as_schema(&self, doc: &Document, cx: &Context) -> Option<SchemaFile> {
        (doc.text.len() <= cx.limits.max_schema_bytes).then(|| self.format.parse_schema(doc))
    }

    /// Reports a document's syntax errors, and its violations of `schemas`, in order.
    pub(crate) fn check(
        &self,
        doc: &Document,
        parsed: &dyn ParsedDocument,
        schemas: Option<&Schemas>,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        let mut found = Findings::new(out.room());
        parsed.syntax_errors(schemas, &mut found)?;
        if let Some(schemas) = schemas {
            let settings @ ValidationSettings { violations, loading, .. } =
                self.format.settings(doc).validation;
            let worst = violations.into_iter().chain(loading).fold(Severity::Warning, Ord::min);
            found.add(worst, |out| {
                if let Some(severity) = violations {
                    validation::check_references(
                        parsed.tree(),
                        || self.as_schema(doc, cx),
                        severity,
                        out,
                    );
                }
                validation::validate(parsed, schemas, settings, cx, out)
            })?;
        }
        found.finish(out);
        Ok(())
    }
}

fn location(doc: &Document, span: Span) -> Location {
    Location { uri: doc.uri.clone(), text: doc.text.clone(), span }
}

impl<F: Format + ?Sized> Language for DataLanguage<F> {
    fn claims(&self, uri: &Uri, language_id: &str) -> bool {
        self.format.claims(FileType::of(uri, language_id))
    }

    fn features(&self) -> &[Feature] {
        &self.features
    }

    fn notice(&self, event: Event<'_>) {
        self.source.iter().for_each(|source| source.notice(event));
        self.format.notice(event);
    }

    fn diagnostics(
        &self,
        doc: &Document,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        if !self.format.settings(doc).validates || self.is_template(doc) {
            return Ok(());
        }
        let parsed = self.format.parse(doc, cx)?;
        self.check(doc, &*parsed, self.schemas(doc, &*parsed, cx)?.as_deref(), cx, out)
    }

    fn content_diagnostics(
        &self,
        doc: &Document,
        params: &Value,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        let address = params["schemaUri"]
            .as_str()
            .ok_or(Failure::Declined("`schemaUri` is missing.".into()))?;
        let schemas = self.load(doc, SchemaChoice::Address(address), cx)?;
        self.check(doc, &*self.format.parse(doc, cx)?, schemas.as_deref(), cx, out)
    }

    fn symbols(&self, doc: &Document, cx: &Context, out: &mut Capped<Symbol>) -> Result<()> {
        out.narrow(self.format.settings(doc).max_symbols);
        outline::symbols(self.format.parse(doc, cx)?.tree(), cx, out)
    }

    fn folds(&self, doc: &Document, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        self.format.parse(doc, cx)?.folds(cx, out)
    }

    fn selections(
        &self,
        doc: &Document,
        offsets: &[usize],
        cx: &Context,
    ) -> Result<Vec<Vec<Span>>> {
        let parsed = self.format.parse(doc, cx)?;
        offsets
            .iter()
            .map(|&offset| Ok(cx.cancel.check().map(|()| parsed.selection(offset))?))
            .collect()
    }

    fn hover(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Hover>> {
        let parsed = self.format.parse(doc, cx)?;
        if !self.format.settings(doc).hovers {
            return Ok(None);
        } else if let Some(hover) = parsed.syntax_hover(offset) {
            return Ok(Some(hover));
        }
        let Some(offset) = parsed.tree().offset_at(offset) else { return Ok(None) };
        hover::hover(
            parsed.tree(),
            self.schemas_at(doc, &*parsed, offset, cx)?.as_deref(),
            offset,
            cx,
        )
    }

    fn completions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        self.format.parse(doc, cx)?.cursors(
            offset,
            &mut |parsed, cursor, write, out| {
                let root = cursor.path.first().or(cursor.typed.as_ref());
                let record = root.map_or(0, |root| root.value.token_span().start);
                let schemas = self.schemas_at(doc, parsed, record, cx)?;
                completion::complete(parsed.tree(), schemas.as_deref(), cursor, write, cx, out)
            },
            out,
        )
    }

    fn definitions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        let parsed = self.format.parse(doc, cx)?;
        let tree = parsed.tree();
        if parsed.name_at(offset).is_some() {
            let mut definition = Capped::new(1);
            parsed.name_uses(offset, &mut definition)?;
            out.extend(definition.into_vec().into_iter().map(|span| location(doc, span)));
            return Ok(());
        }
        // Load the target as if the document had named it in `$schema`, so that it gets no more
        // trust than that would.
        let load = |uri: &Uri| self.load(doc, SchemaChoice::Declared(uri.as_str()), cx);
        if let Some(target) = references::follow(tree, || self.as_schema(doc, cx), offset, load)? {
            out.push(target);
        } else if let Some(at) = tree.offset_at(offset)
            && let Some(schemas) = self.schemas_at(doc, &*parsed, at, cx)?
        {
            out.extend(references::schemas_of(tree, &schemas, offset, cx)?);
        }
        Ok(())
    }

    fn references(
        &self,
        doc: &Document,
        offset: usize,
        declarations: bool,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        let parsed = self.format.parse(doc, cx)?;
        if parsed.name_at(offset).is_some() {
            let mut uses = Capped::new(out.room().saturating_add(2));
            parsed.name_uses(offset, &mut uses)?;
            let wanted = uses.into_vec().into_iter().skip(usize::from(!declarations));
            out.extend(wanted.map(|span| location(doc, span)));
            return Ok(());
        }
        let Some(file) = self.as_schema(doc, cx) else { return Ok(()) };
        references::references(&file, parsed.tree(), offset, declarations, cx, out)
    }

    fn rename_span(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Span>> {
        Ok(self.format.parse(doc, cx)?.name_at(offset))
    }

    fn rename(
        &self,
        doc: &Document,
        offset: usize,
        name: &str,
        cx: &Context,
    ) -> Result<Vec<FileEdits>> {
        let parsed = self.format.parse(doc, cx)?;
        let mut uses = Capped::new(cx.limits.max_reply_bytes / size_of::<Edit>());
        parsed.name_uses(offset, &mut uses)?;
        if uses.items().is_empty() {
            return Err(Failure::Declined("There is nothing to rename here.".into()));
        } else if uses.is_cut() {
            return Err(Failure::Declined(
                "This name has too many uses to rename in one reply.".into(),
            ));
        }
        parsed.check_name(uses.items(), name)?;
        let edits =
            uses.into_vec().into_iter().map(|span| Edit { span, text: name.into() }).collect();
        Ok(vec![FileEdits { uri: doc.uri.clone(), text: doc.text.clone(), edits, moves_to: None }])
    }

    fn colors(&self, doc: &Document, cx: &Context, out: &mut Capped<(Span, Color)>) -> Result<()> {
        out.narrow(self.format.settings(doc).max_colors);
        let parsed = self.format.parse(doc, cx)?;
        let Some(schemas) = self.schemas(doc, &*parsed, cx)? else { return Ok(()) };
        colors::colors(parsed.tree(), &schemas, cx, out)
    }

    fn color_text(&self, color: Color) -> Option<String> {
        Some(hex_color::written(color))
    }

    fn links(&self, doc: &Document, cx: &Context, out: &mut Capped<Link>) -> Result<()> {
        references::links(self.format.parse(doc, cx)?.tree(), || self.as_schema(doc, cx), cx, out)
    }

    fn path(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<String>> {
        Ok(hover::path(self.format.parse(doc, cx)?.tree(), offset))
    }

    fn format(
        &self,
        doc: &Document,
        span: Option<Span>,
        options: &FormatOptions,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        self.rewritable(doc, cx)?.map_or(Ok(()), |parsed| parsed.format(span, options, out))
    }

    fn syntax_error(&self, doc: &Document, cx: &Context) -> Result<Option<Diagnostic>> {
        let parsed = self.format.parse(doc, cx)?;
        match parsed.first_error(None).filter(|_| !self.is_template(doc)) {
            // Finding schemas may need a download, so it is only done if a schema could allow the
            // error.
            Some(_) if !parsed.is_broken() => {
                Ok(parsed.first_error(self.schemas(doc, &*parsed, cx)?.as_deref()))
            }
            error => Ok(error),
        }
    }

    fn actions(
        &self,
        doc: &Document,
        span: Span,
        cx: &Context,
        out: &mut Capped<Action>,
    ) -> Result<()> {
        let settings = self.format.settings(doc);
        if self.is_template(doc) {
            return Ok(());
        }
        let parsed = self.format.parse(doc, cx)?;
        parsed.syntax_actions(span.clone(), out)?;
        let is_wanted = |diagnostic: &Diagnostic| {
            let shown = parsed.revise(diagnostic.clone());
            shown.is_some_and(|it| it.span.start <= span.end && span.start <= it.span.end)
        };
        if let Some(schemas) = self.schemas(doc, &*parsed, cx)?.filter(|_| settings.validates) {
            for (diagnostic, title, change) in
                fixes::fixes(parsed.tree(), &schemas, is_wanted, settings.validation, cx)?
            {
                if let Some(edits) = parsed.edits(&change) {
                    out.push(Action {
                        title,
                        kind: Action::QUICK_FIX,
                        fixes: parsed.revise(diagnostic),
                        edits: Some(edits),
                    });
                }
            }
        }
        if let Some(kind) = self.format.sort_action().filter(|_| !parsed.is_broken()) {
            out.push(Action { title: "Sort keys".into(), kind, fixes: None, edits: None });
        }
        Ok(())
    }

    fn perform(
        &self,
        doc: &Document,
        kind: &str,
        options: Option<&FormatOptions>,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        let parsed = self.rewritable(doc, cx)?.filter(|_| self.format.sort_action() == Some(kind));
        parsed.map_or(Ok(()), |parsed| parsed.sort(options, out))
    }

    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        cx: &Context,
    ) -> Result<Value> {
        let Some(source) = &self.source else { return Ok(Value::Null) };
        let choices = |doc: &Document, visit: &mut dyn FnMut(SchemaChoice<'_>) -> Result<()>| {
            for_each_choice(&*self.format.parse(doc, cx)?, SchemaChoice::Automatic, visit)
        };
        source.request(method, params, open, &choices, cx)
    }
}
