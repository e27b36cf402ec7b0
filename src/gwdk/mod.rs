//! `.gwdk`, the page and component language of the GOWDK web compiler.
//!
//! A version of a file is parsed (`syntax`), has its names resolved (`names`) and is checked
//! (`check`) once, in `analysis`. `project` joins files, and `editor` answers requests from both.

mod analysis;
mod check;
mod editor;
mod format;
mod name_map;
mod names;
mod problem;
mod project;
mod route;
mod route_table;
mod span;
mod steps;
mod syntax;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::sync::Arc;

use serde_json::Value;

use analysis::Analysis;
use editor::{GoSources, Query};
use problem::{Problem, Problems};
pub use project::Config;
use project::Freshness;
pub(crate) use project::{
    CONFIG_FILE, Disk, ProjectIndex, ProjectRoot, Scan, ScanRequest, is_skipped,
};

use crate::lang::{
    Action, Completion, Context, Diagnostic, Document, Event, Feature, FileEdits, FileType, Fold,
    FormatOptions, Hover, Language, Location, Result, Severity, Symbol, Token, WorkspaceSymbol,
};
use crate::limits::Capped;
use crate::text::{Edits, Span, Uri};

/// The `.gwdk` language.
///
/// By default it knows only the documents that it is told are open. `workspace::gwdk::language`
/// adds the files around them. Until it receives [`Event::Started`], there is no editor whose
/// diagnostics could be refreshed later, so every request waits until the index is up to date.
///
/// ```
/// use plimsoll::gwdk::Gwdk;
/// use plimsoll::lang::{Context, Document, Language};
/// use plimsoll::limits::Capped;
/// use plimsoll::text::Uri;
///
/// let text = "package shop\nroute \"/\"\nguard public\ntitel \"Shop\"\nview {\n}\n";
/// let doc = Document::new(Uri::new("untitled:home.gwdk"), "gwdk", text.into());
/// let mut found = Capped::new(10);
/// Gwdk::default().diagnostics(&doc, &Context::default(), &mut found)?;
/// assert_eq!(found.items()[0].message, "`titel` is not a keyword. Did you mean `title`?");
/// # Ok::<(), plimsoll::lang::Failure>(())
/// ```
#[derive(Default)]
pub struct Gwdk {
    index: Arc<ProjectIndex>,
    go: GoSources,
}

fn is_gwdk(uri: &Uri, language_id: &str) -> bool {
    FileType::of(uri, language_id) == FileType::Gwdk
}

impl Gwdk {
    /// The language, with an index of the files that `disk` finds.
    pub(crate) fn on(disk: impl Disk + 'static) -> Gwdk {
        Gwdk { index: Arc::new(ProjectIndex::on(Box::new(disk))), go: GoSources::default() }
    }

    /// Answers a request that needs only the document.
    fn with_analysis<T>(
        &self,
        doc: &Document,
        cx: &Context,
        answer: impl FnOnce(&Analysis) -> Result<T>,
    ) -> Result<T> {
        steps::run(&cx.cancel, || answer(&self.index.analysis(doc, &cx.limits)))
    }

    /// Answers a request that needs the files around the document.
    fn with_project<T>(
        &self,
        doc: &Document,
        freshness: Freshness,
        cx: &Context,
        answer: impl FnOnce(&Query<'_>) -> Result<T>,
    ) -> Result<T> {
        self.with_analysis(doc, cx, |analysis| {
            self.index.around(&analysis.summary, freshness, cx, |project| {
                let disk = self.index.disk.as_deref();
                answer(&Query { analysis, project, go: &self.go, disk, cx })
            })
        })
    }
}

impl Drop for Gwdk {
    fn drop(&mut self) {
        self.index.close();
    }
}

/// Passes a file's problems to `take` in source order, with whether there were more than `cap`. If
/// there were, errors are kept before warnings.
fn with_problems<T>(
    query: &Query<'_>,
    cap: usize,
    take: impl FnOnce(Vec<&Problem>, bool) -> T,
) -> T {
    let Analysis { file, problems: own, .. } = query.analysis;
    let mut shared = Problems::new(&file.source, cap.saturating_add(1));
    project::check(file, query.project, &mut shared);
    let shared = shared.into_vec();
    let mut all: Vec<&Problem> = own.iter().chain(&shared).collect();
    all.sort_by_key(|problem| problem.at.start());
    let is_cut = all.len() > cap;
    if is_cut {
        all.sort_by_key(|problem| problem.severity != Severity::Error);
        all.truncate(cap);
        all.sort_by_key(|problem| problem.at.start());
    }
    take(all, is_cut)
}

impl Language for Gwdk {
    fn claims(&self, uri: &Uri, language_id: &str) -> bool {
        is_gwdk(uri, language_id)
    }

    fn features(&self) -> &[Feature] {
        &[
            Feature::Symbols,
            Feature::Folds,
            Feature::Hover,
            Feature::Format,
            Feature::FormatSpan,
            Feature::Action(Action::QUICK_FIX),
            Feature::Completion("@:< .{\""),
            Feature::Definition,
            Feature::References,
            Feature::Rename,
            Feature::WorkspaceSymbols,
            Feature::Tokens,
            Feature::Request("gowdk/tree"),
            Feature::Watch("**/*.gwdk"),
            Feature::Watch("**/gowdk.config.go"),
        ]
    }

    fn notice(&self, event: Event<'_>) {
        self.index.notice(event, is_gwdk);
        self.go.notice(event);
    }

    fn diagnostics(
        &self,
        doc: &Document,
        cx: &Context,
        out: &mut Capped<Diagnostic>,
    ) -> Result<()> {
        self.with_project(doc, Freshness::Eventual, cx, |query| {
            with_problems(query, out.room(), |problems, is_cut| {
                out.extend(problems.into_iter().map(Problem::diagnostic));
                if is_cut {
                    out.cut();
                }
                Ok(())
            })
        })
    }

    fn symbols(&self, doc: &Document, cx: &Context, out: &mut Capped<Symbol>) -> Result<()> {
        self.with_analysis(doc, cx, |analysis| {
            editor::outline(&analysis.file, out);
            Ok(())
        })
    }

    fn folds(&self, doc: &Document, cx: &Context, out: &mut Capped<Fold>) -> Result<()> {
        self.with_analysis(doc, cx, |analysis| {
            editor::folds(&analysis.file, &doc.text, out);
            Ok(())
        })
    }

    fn hover(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Hover>> {
        self.with_project(doc, Freshness::Prompt, cx, |query| Ok(query.hover(offset)))
    }

    fn format(
        &self,
        doc: &Document,
        span: Option<Span>,
        _: &FormatOptions,
        cx: &Context,
        out: &mut Edits<'_>,
    ) -> Result<()> {
        self.with_analysis(doc, cx, |analysis| {
            format::format(&analysis.file, span, &cx.limits, out)
        })
    }

    fn syntax_error(&self, doc: &Document, cx: &Context) -> Result<Option<Diagnostic>> {
        self.with_analysis(doc, cx, |analysis| {
            Ok(analysis.problems.iter().find(|problem| problem.is_syntax).map(Problem::diagnostic))
        })
    }

    fn actions(
        &self,
        doc: &Document,
        span: Span,
        cx: &Context,
        out: &mut Capped<Action>,
    ) -> Result<()> {
        self.with_project(doc, Freshness::Prompt, cx, |query| {
            with_problems(query, cx.limits.max_diagnostics, |problems, _| {
                query.actions(&problems, &span, &doc.text, out);
                Ok(())
            })
        })
    }

    fn completions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Completion>,
    ) -> Result<()> {
        self.with_project(doc, Freshness::Prompt, cx, |query| {
            query.completions(offset, out);
            Ok(())
        })
    }

    fn definitions(
        &self,
        doc: &Document,
        offset: usize,
        cx: &Context,
        out: &mut Capped<Location>,
    ) -> Result<()> {
        self.with_project(doc, Freshness::Prompt, cx, |query| {
            out.extend(query.definitions(offset));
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
        self.with_project(doc, Freshness::Settled, cx, |query| {
            query.references(offset, declarations, out)
        })
    }

    fn rename_span(&self, doc: &Document, offset: usize, cx: &Context) -> Result<Option<Span>> {
        self.with_project(doc, Freshness::Settled, cx, |query| query.rename_span(offset))
    }

    fn rename(
        &self,
        doc: &Document,
        offset: usize,
        name: &str,
        cx: &Context,
    ) -> Result<Vec<FileEdits>> {
        self.with_project(doc, Freshness::Verified, cx, |query| query.rename(offset, name))
    }

    fn workspace_symbols(
        &self,
        query: &str,
        cx: &Context,
        out: &mut Capped<WorkspaceSymbol>,
    ) -> Result<()> {
        steps::run(&cx.cancel, || self.index.each_file(cx, |file| editor::search(file, query, out)))
    }

    fn tokens(
        &self,
        doc: &Document,
        span: Span,
        cx: &Context,
        out: &mut Capped<Token>,
    ) -> Result<()> {
        self.with_analysis(doc, cx, |analysis| {
            editor::tokens(analysis, &span, out);
            Ok(())
        })
    }

    fn request(&self, _: &str, _: &Value, open: &[Document], cx: &Context) -> Result<Value> {
        let mut tree = editor::TreeReport::new(&cx.limits);
        let mut open: Vec<&Document> = open.iter().collect();
        open.sort_by_key(|doc| &doc.uri);
        for doc in open {
            self.with_project(doc, Freshness::Prompt, cx, |query| {
                tree.add(query, &doc.text);
                Ok(())
            })?;
        }
        Ok(tree.into_value())
    }
}
