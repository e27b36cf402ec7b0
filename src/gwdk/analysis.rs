//! The analysis of one version of one file. It is computed once and shared by every request.

use std::convert::Infallible;
use std::sync::Arc;

use super::check;
use super::names::{self, Local};
use super::problem::{LIMIT, PARSE, Problem, Problems};
use super::project::Summary;
use super::span::Span32;
use super::steps;
use super::syntax::{self, File, UNTERMINATED};
use crate::lang::Document;
use crate::limits::{Limits, Size, parallel};
use crate::text::Uri;

/// A second thread is only worth starting if each gets at least this much text.
const BYTES_PER_THREAD: usize = 64 * 1024;

pub(super) struct Analysis {
    pub file: File,
    /// The problems that can be found without other files, in source order.
    pub problems: Vec<Problem>,
    pub locals: Vec<Local>,
    pub summary: Arc<Summary>,
}

impl Analysis {
    /// Returns the cached analysis, or computes it. `has_room` says whether the file fits the limit
    /// for all open files, and is called once for each version.
    pub fn of(doc: &Document, limits: &Limits, has_room: impl FnOnce() -> bool) -> Arc<Analysis> {
        let build = || Analysis::new(doc, limits, has_room());
        let Ok(analysis) = doc.analysis(|_| Ok::<_, Infallible>(build()));
        analysis
    }

    fn new(doc: &Document, limits: &Limits, has_room: bool) -> Analysis {
        let limit = limits.max_gwdk_bytes.min(Span32::MAX);
        let fits = has_room && doc.text.len() <= limit;
        let source = Arc::from(doc.text.slice(0..if fits { doc.text.len() } else { 0 }));
        // Keep one more than fits in a reply, so that the reply can tell that it is truncated.
        let cap = limits.max_diagnostics.saturating_add(1);
        let mut problems = Problems::new(&source, cap);
        let mut file = parse(&doc.uri, &source, limits, &mut problems);
        problems.end_syntax();
        let cancel = steps::current();
        let check = || {
            let mut problems = Problems::new(&source, cap);
            if fits {
                steps::under(cancel.as_ref(), || check::file(&file, limits, &mut problems));
            }
            problems
        };
        let mut resolve_names = || {
            let resolved = resolve(&doc.uri, &file, !fits, limits, &mut problems);
            check::accessibility(&file, &mut problems);
            resolved
        };
        let ((locals, mut summary), more) = match source.len() >= 2 * BYTES_PER_THREAD {
            true => parallel::join(resolve_names, check),
            false => (resolve_names(), check()),
        };
        problems.append(more);
        if !fits && doc.text.len() <= limit {
            let message = format_args!(
                "This file takes the open .gwdk files over their {} limit, so it is not analysed. \
                 Close some and reopen it, or start plimsoll with --max-open-gwdk-bytes.",
                Size::of(limits.max_open_gwdk_bytes)
            );
            problems.warning(LIMIT, Span32::default(), message);
        } else if !fits {
            let [size, limit] = [doc.text.len(), limit].map(Size::of);
            let message = format_args!(
                "This file is {size}, over the {limit} limit for a .gwdk file, so it is not \
                 analysed. To raise the limit, start plimsoll with --max-gwdk-bytes."
            );
            problems.warning(LIMIT, Span32::default(), message);
        }
        // Parsed client code is the largest part of a file, and only name resolution reads it.
        file.code = Default::default();
        summary.text = Some(doc.text.clone());
        let problems = without_follow_on_errors(&source, problems.into_vec());
        Analysis { file, problems, locals, summary: Arc::new(summary) }
    }
}

/// Parses a file and resolves its names, which is all that the index needs.
pub(super) fn summary(uri: &Uri, source: &Arc<str>, is_cut: bool, limits: &Limits) -> Summary {
    let problems = &mut Problems::new(source, 0);
    resolve(uri, &parse(uri, source, limits, problems), is_cut, limits, problems).1
}

fn parse<'a>(
    uri: &Uri,
    source: &'a Arc<str>,
    limits: &Limits,
    problems: &mut Problems<'a>,
) -> File {
    syntax::parse(&uri.file_name(), source, limits.max_document_depth, problems)
}

fn resolve(
    uri: &Uri,
    file: &File,
    is_cut: bool,
    limits: &Limits,
    problems: &mut Problems<'_>,
) -> (Vec<Local>, Summary) {
    let routes = check::routes(file, problems);
    let mut names = names::bind(file, limits.max_document_depth, problems);
    let summary = Summary::new(uri, file, &mut names, routes, is_cut || problems.is_limited);
    names.locals.shrink_to_fit();
    (names.locals, summary)
}

/// Drops the syntax errors on a line that has an unterminated string, because that string caused
/// them.
fn without_follow_on_errors(source: &str, mut problems: Vec<Problem>) -> Vec<Problem> {
    let open_quotes = problems.iter().filter(|problem| problem.code == UNTERMINATED);
    let lines: Vec<Span32> =
        open_quotes.map(|problem| Span32::line(source, problem.at.start())).collect();
    problems.retain(|problem| {
        let start = problem.at.start();
        let line = lines.get(lines.partition_point(|line| line.end() < start));
        let is_syntax = matches!(problem.code, PARSE | "view_parse_error");
        !(is_syntax && line.is_some_and(|line| line.touches(start)))
    });
    problems
}
