//! JSON, JSONC and JSON Lines.
//!
//! `syntax` parses, `index` remembers just enough of that to start again anywhere, `tree` moves
//! about on the index, and `features` answer the editor.

mod dialect;
mod features;
mod index;
pub mod schema;
mod settings;
mod syntax;
mod tape;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use self::dialect::Dialect;
use self::features::{diagnostics, folds, format, hover, outline, selection, sort};
use self::index::Index;
use self::settings::Settings;
use self::syntax::{Class, Rules};
use self::tree::Tree;
use super::{
    Action, Answer, Context, Diagnostic, Document, Event, Feature, Fold, FormatOptions, Host,
    Hover, Language, Symbol,
};
use crate::limits::Capped;
use crate::text::{Edits, Span, Uri};

const SORT: &str = "source.sort.json";

/// The JSON language. It claims every document, so it goes last.
pub struct Json {
    settings: RwLock<Arc<Settings>>,
    host: OnceLock<Host>,
    block_bytes: usize,
}

impl Default for Json {
    fn default() -> Self {
        Json::with_block_bytes(index::BLOCK_BYTES)
    }
}

impl Json {
    /// Indexes in blocks smaller than usual, so that short texts exercise what long ones do.
    /// It changes no answer.
    pub fn with_block_bytes(block_bytes: usize) -> Self {
        Json { settings: RwLock::default(), host: OnceLock::new(), block_bytes }
    }

    fn settings(&self) -> Arc<Settings> {
        self.settings.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn index(&self, doc: &Document, cx: &Context) -> Answer<Arc<Index>> {
        doc.analysis(|previous: super::Previous<'_, Index>| match previous {
            Some((index, damage)) => Ok(index.updated(&doc.text, damage, &cx.cancel)?),
            None => {
                let lines = Dialect::of(doc) == Dialect::Lines;
                let rules = Rules { lines, max_depth: cx.limits.max_document_depth };
                Ok(Index::build(&doc.text, rules, self.block_bytes, &cx.cancel)?)
            }
        })
    }

    fn with_tree<T>(
        &self,
        doc: &Document,
        cx: &Context,
        work: impl FnOnce(&Tree<'_>) -> Answer<T>,
    ) -> Answer<T> {
        work(&Tree::new(&*self.index(doc, cx)?, &doc.text))
    }

    /// Editors format on save, so text whose structure is in doubt is left as it is.
    fn with_sound_tree(
        &self,
        doc: &Document,
        cx: &Context,
        work: impl FnOnce(&Tree<'_>) -> Answer<()>,
    ) -> Answer<()> {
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
        use Feature::{Action, Folds, Format, FormatSpan, Hover, Selections, Symbols};
        &[Symbols, Folds, Selections, Hover, Format, FormatSpan, Action(SORT)]
    }

    fn notice(&self, event: Event<'_>) {
        match event {
            Event::Started(host) => drop(self.host.set(host.clone())),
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
    ) -> Answer<()> {
        let settings = self.settings();
        if !settings.validates {
            return Ok(());
        }
        self.with_tree(doc, cx, |tree| {
            diagnostics::report(tree, settings.leniency(Dialect::of(doc)), cx, out)
        })
    }

    fn symbols(&self, doc: &Document, cx: &Context, out: &mut Capped<Symbol>) -> Answer<()> {
        self.with_tree(doc, cx, |tree| outline::symbols(tree, cx, out))
    }

    fn folds(&self, doc: &Document, cx: &Context, out: &mut Capped<Fold>) -> Answer<()> {
        self.with_tree(doc, cx, |tree| folds::folds(tree, cx, out))
    }

    fn selections(&self, doc: &Document, offset: usize, cx: &Context) -> Answer<Vec<Span>> {
        cx.cancel.check()?;
        self.with_tree(doc, cx, |tree| Ok(selection::spans(tree, offset)))
    }

    fn hover(&self, doc: &Document, offset: usize, cx: &Context) -> Answer<Option<Hover>> {
        self.with_tree(doc, cx, |tree| Ok(hover::hover(tree, offset)))
    }

    fn path(&self, doc: &Document, offset: usize, cx: &Context) -> Answer<Option<String>> {
        self.with_tree(doc, cx, |tree| Ok(hover::path(tree, offset)))
    }

    fn format(
        &self,
        doc: &Document,
        span: Option<Span>,
        options: &FormatOptions,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Answer<()> {
        if !self.settings().formats {
            return Ok(());
        }
        let options = self.format_options(options);
        self.with_sound_tree(doc, cx, |tree| format::format(tree, span, &options, cx, out))
    }

    fn actions(
        &self,
        doc: &Document,
        _: Span,
        cx: &Context,
        out: &mut Capped<Action>,
    ) -> Answer<()> {
        self.with_sound_tree(doc, cx, |_| {
            out.push(Action { title: "Sort keys".into(), kind: SORT, fixes: None, edits: None });
            Ok(())
        })
    }

    fn perform(
        &self,
        doc: &Document,
        kind: &str,
        options: Option<&FormatOptions>,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Answer<()> {
        if kind != SORT {
            return Ok(());
        }
        let options = options.map(|options| self.format_options(options));
        self.with_sound_tree(doc, cx, |tree| sort::sort(tree, options.as_ref(), cx, out))
    }
}
