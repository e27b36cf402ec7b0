//! JSON, JSONC and JSON Lines.
//!
//! `syntax` parses, `index` remembers just enough of that to start again anywhere, `tree` moves
//! about on the index, and `features` answer the editor.

mod dialect;
pub(crate) mod explore;
mod features;
pub(crate) mod hex_color;
pub(crate) mod index;
mod settings;
pub(crate) mod syntax;
mod tape;
#[cfg(test)]
mod tests;
pub(crate) mod tree;

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use serde_json::Value;

use self::dialect::Dialect;
pub(crate) use self::dialect::known_language_id;
pub(crate) use self::features::format::is_spaced;
use self::features::{
    colors, completion, diagnostics, folds, format, hover, outline, references, selection, sort,
};
use self::index::{Index, Recent};
use self::settings::Settings;
use self::syntax::{Class, Rules};
use self::tree::Tree;
use crate::lang::{
    Action, Color, Completion, Context, Diagnostic, Document, Event, Feature, Findings, Fold,
    FormatOptions, Host, Hover, Language, Link, Location, Result, Severity, Symbol,
};
use crate::limits::Capped;
use crate::schema::{self, SchemaSource, Schemas, Strictness};
use crate::text::{Edits, Span, Uri};

const FEATURES: &[Feature] = &[
    Feature::Symbols,
    Feature::Folds,
    Feature::Selections,
    Feature::Hover,
    Feature::Completion("\":"),
    Feature::Definition,
    Feature::References,
    Feature::Colors,
    Feature::Links,
    Feature::Format,
    Feature::FormatSpan,
    Feature::Action(Action::QUICK_FIX),
    Feature::Action(Action::SORT),
    Feature::Settings("json"),
    Feature::Settings("plimsoll"),
];

/// The JSON language. It claims every document, so it goes last.
pub struct Json {
    settings: RwLock<Arc<Settings>>,
    host: OnceLock<Host>,
    block_bytes: usize,
    recent: Recent,
    source: Option<Box<dyn SchemaSource>>,
    features: Vec<Feature>,
}

impl Default for Json {
    fn default() -> Self {
        Json::with_block_bytes(index::BLOCK_BYTES)
    }
}

impl Json {
    /// JSON that is checked against the schemas that `source` finds. The default has no schemas.
    pub fn new(source: impl SchemaSource + 'static) -> Self {
        Json::default().with_source(source)
    }

    /// The same, with the schemas that `source` finds.
    #[must_use]
    pub fn with_source(self, source: impl SchemaSource + 'static) -> Self {
        let features = [source.features(), FEATURES].concat();
        Json { source: Some(Box::new(source)), features, ..self }
    }

    /// Indexes in blocks smaller than usual, so that short texts exercise what long ones do.
    /// It changes no answer.
    pub fn with_block_bytes(block_bytes: usize) -> Self {
        let (settings, host, recent) = Default::default();
        Json { settings, host, block_bytes, recent, source: None, features: FEATURES.into() }
    }

    /// A document's own `$schema`.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn declared_schema(&self, doc: &Document, cx: &Context) -> Result<Option<String>> {
        self.with_tree(doc, cx, |tree| Ok(schema::declared(tree).map(|(url, _)| url)))
    }

    fn settings(&self) -> Arc<Settings> {
        self.settings.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn index(&self, doc: &Document, cx: &Context) -> Result<Arc<Index>> {
        doc.analysis(|previous: crate::lang::Previous<'_, Index>| match previous {
            Some((index, changes)) => Ok(index.updated(&doc.text, changes, &cx.cancel)?),
            None => {
                let lines = Dialect::is_lines(doc);
                let rules = Rules { lines, max_depth: cx.limits.max_document_depth };
                Ok(Index::build(
                    &doc.text,
                    rules,
                    (self.block_bytes, self.recent.clone()),
                    &cx.cancel,
                )?)
            }
        })
    }

    fn with_tree<T>(
        &self,
        doc: &Document,
        cx: &Context,
        work: impl FnOnce(&Tree<'_>) -> Result<T>,
    ) -> Result<T> {
        work(&Tree::new(&*self.index(doc, cx)?, &doc.text))
    }

    /// The schemas that apply to a document.
    fn schemas(
        &self,
        doc: &Document,
        tree: &Tree<'_>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        let Some(source) = &self.source else { return Ok(None) };
        let declared = schema::declared(tree);
        source.schemas(doc, declared.as_ref().map(|(url, _)| url.as_str()), cx)
    }

    /// Editors format on save, so text whose structure is in doubt is left as it is.
    fn with_sound_tree(
        &self,
        doc: &Document,
        cx: &Context,
        work: impl FnOnce(&Tree<'_>) -> Result<()>,
    ) -> Result<()> {
        self.with_tree(
            doc,
            cx,
            |tree| if tree.index.has(Class::Error) { Ok(()) } else { work(tree) },
        )
    }

    fn format_options(&self, asked: &FormatOptions) -> FormatOptions {
        let settings = self.settings();
        FormatOptions {
            keep_lines: asked.keep_lines || settings.keeps_lines,
            line_width: asked.line_width.or(settings.line_width),
            ..*asked
        }
    }
}

impl Language for Json {
    fn claims(&self, _: &Uri, _: &str) -> bool {
        true
    }

    fn features(&self) -> &[Feature] {
        &self.features
    }

    fn notice(&self, event: Event<'_>) {
        self.source.iter().for_each(|source| source.notice(event));
        match event {
            Event::Started(host) => drop(self.host.set(host.clone())),
            Event::Closed(_) => self.recent.clear(),
            Event::Settings(all) => {
                let settings = Settings::read(all);
                if settings != *self.settings() {
                    *self.settings.write().unwrap_or_else(PoisonError::into_inner) =
                        settings.into();
                    self.host.get().into_iter().for_each(Host::refresh_diagnostics);
                }
            }
            _ => {}
        }
    }

    fn diagnostics(
        &self,
        doc: &Document,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        let settings = self.settings();
        if !settings.validates {
            return Ok(());
        }
        self.with_tree(doc, cx, |tree| {
            let schemas = self.schemas(doc, tree, cx)?;
            let leniency = || settings.leniency(Dialect::of(doc), schemas.as_deref());
            let mut found = Findings::new(out.room());
            diagnostics::report(tree, leniency, cx, &mut found)?;
            if let Some(schemas) = schemas {
                let Strictness { faults, loading, .. } = settings.strictness;
                let worst = faults.into_iter().chain(loading).fold(Severity::Warning, Ord::min);
                found.add(worst, |out| {
                    schemas.report(tree, &doc.uri, settings.strictness, cx, out)
                })?;
            }
            if found.is_cut() {
                out.cut();
            }
            let mut found = found.into_vec();
            found.sort_by_key(|diagnostic| (diagnostic.span.start, diagnostic.span.end));
            out.extend(found);
            Ok(())
        })
    }

    fn symbols(&self, doc: &Document, cx: &Context, out: &mut Capped<Symbol>) -> Result<()> {
        out.narrow(self.settings().max_symbols);
        self.with_tree(doc, cx, |tree| outline::symbols(tree, cx, out))
    }

    fn folds(&self, doc: &Document, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        out.narrow(self.settings().max_folds.of(Dialect::of(doc)));
        self.with_tree(doc, cx, |tree| folds::folds(tree, cx, out))
    }

    fn selections(
        &self,
        doc: &Document,
        offsets: &[usize],
        cx: &Context,
    ) -> Result<Vec<Vec<Span>>> {
        self.with_tree(doc, cx, |tree| {
            offsets
                .iter()
                .map(|&offset| Ok(cx.cancel.check().map(|()| selection::spans(tree, offset))?))
                .collect()
        })
    }

    fn hover(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Hover>> {
        self.with_tree(doc, cx, |tree| {
            hover::hover(tree, self.schemas(doc, tree, cx)?.as_deref(), offset, cx)
        })
    }

    fn completions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        self.with_tree(doc, cx, |tree| {
            completion::completions(tree, self.schemas(doc, tree, cx)?.as_deref(), offset, cx, out)
        })
    }

    fn definitions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        // As if the document had named it in `$schema`, so that it is trusted no more than that.
        let load = |uri: &Uri| {
            self.source
                .as_ref()
                .map_or(Ok(None), |source| source.schemas(doc, Some(uri.as_str()), cx))
        };
        self.with_tree(doc, cx, |tree| {
            if let Some(target) = references::follow(doc, tree, offset, cx, load)? {
                out.push(target);
            } else if let Some(schemas) = self.schemas(doc, tree, cx)? {
                out.extend(references::schemas_of(tree, &schemas, offset, cx)?);
            }
            Ok(())
        })
    }

    fn references(
        &self,
        doc: &Document,
        offset: usize,
        declarations: bool,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        self.with_tree(doc, cx, |tree| {
            references::references(doc, tree, offset, declarations, cx, out)
        })
    }

    fn colors(&self, doc: &Document, cx: &Context, out: &mut Capped<(Span, Color)>) -> Result<()> {
        out.narrow(self.settings().max_colors.of(Dialect::of(doc)));
        self.with_tree(doc, cx, |tree| {
            self.schemas(doc, tree, cx)?
                .map_or(Ok(()), |schemas| colors::colors(tree, &schemas, cx, out))
        })
    }

    fn color_text(&self, color: Color) -> Option<String> {
        Some(hex_color::written(color))
    }

    fn links(&self, doc: &Document, cx: &Context, out: &mut Capped<Link>) -> Result<()> {
        self.with_tree(doc, cx, |tree| references::links(doc, tree, cx, out))
    }

    fn path(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<String>> {
        self.with_tree(doc, cx, |tree| Ok(hover::path(tree, offset)))
    }

    fn format(
        &self,
        doc: &Document,
        span: Option<Span>,
        options: &FormatOptions,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        if !self.settings().formats {
            return Ok(());
        }
        let options = self.format_options(options);
        self.with_sound_tree(doc, cx, |tree| format::format(tree, span, &options, cx, out))
    }

    fn syntax_fault(&self, doc: &Document, cx: &Context) -> Result<Option<Diagnostic>> {
        self.with_tree(doc, cx, |tree| {
            let first = |schemas: Option<&Schemas>| {
                let leniency = || self.settings().leniency(Dialect::of(doc), schemas);
                diagnostics::first_error(tree, leniency)
            };
            // Schemas can take a download, so they are looked for only where they could excuse a fault.
            match first(None) {
                Some(_) if !tree.index.has(Class::Error) => {
                    Ok(first(self.schemas(doc, tree, cx)?.as_deref()))
                }
                fault => Ok(fault),
            }
        })
    }

    fn actions(
        &self,
        doc: &Document,
        span: Span,
        cx: &Context,
        out: &mut Capped<Action>,
    ) -> Result<()> {
        let settings = self.settings();
        self.with_tree(doc, cx, |tree| match self.schemas(doc, tree, cx)? {
            Some(schemas) if settings.validates => {
                schemas.fixes(tree, span, settings.strictness, cx, out)
            }
            _ => Ok(()),
        })?;
        self.with_sound_tree(doc, cx, |_| {
            out.push(Action {
                title: "Sort keys".into(),
                kind: Action::SORT,
                fixes: None,
                edits: None,
            });
            Ok(())
        })
    }

    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        cx: &Context,
    ) -> Result<Value> {
        let source = self.source.as_ref();
        source.map_or(Ok(Value::Null), |source| source.request(method, params, open, cx))
    }

    fn perform(
        &self,
        doc: &Document,
        kind: &str,
        options: Option<&FormatOptions>,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        if kind != Action::SORT {
            return Ok(());
        }
        let options = options.map(|options| self.format_options(options));
        self.with_sound_tree(doc, cx, |tree| sort::sort(tree, &doc.uri, options.as_ref(), cx, out))
    }
}
