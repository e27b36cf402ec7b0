//! All that one version of one file tells by itself, made once and shared by every request.

use std::convert::Infallible;
use std::sync::Arc;

use super::at::At;
use super::check;
use super::fault::{Fault, Faults, LIMIT, PARSE};
use super::names::{self, Local};
use super::project::Summary;
use super::syntax::{self, File, UNTERMINATED};
use crate::lang::Document;
use crate::limits::{Limits, Size};
use crate::text::Uri;

pub(super) struct Analysis {
    pub file: File,
    /// The faults that need no other file, in order.
    pub faults: Vec<Fault>,
    pub locals: Vec<Local>,
    pub summary: Arc<Summary>,
}

impl Analysis {
    pub fn of(doc: &Document, limits: &Limits) -> Arc<Analysis> {
        let Ok(analysis) = doc.analysis(|_| Ok::<_, Infallible>(Analysis::new(doc, limits)));
        analysis
    }

    fn new(doc: &Document, limits: &Limits) -> Analysis {
        let limit = limits.max_gwdk_bytes.min(At::MAX);
        let fits = doc.text.len() <= limit;
        let source = Arc::from(doc.text.slice(0..if fits { doc.text.len() } else { 0 }));
        // One more than fits in a reply, so that the reply can tell that it is cut.
        let mut faults = Faults::new(&source, limits.max_diagnostics.saturating_add(1));
        let (file, locals, mut summary) = read(&doc.uri, &source, !fits, limits, &mut faults);
        if fits {
            check::file(&file, limits, &mut faults);
        } else {
            let (size, limit) = (Size::of(doc.text.len()), Size::of(limit));
            let message = format_args!(
                "This file is {size}, over the {limit} limit for a .gwdk file, so it is not \
                 analysed. To raise the limit, start plimsoll with --max-gwdk-bytes."
            );
            faults.warning(LIMIT, At::default(), message);
        }
        summary.text = Some(doc.text.clone());
        let faults = without_echoes(&source, faults.into_vec());
        Analysis { file, faults, locals, summary: Arc::new(summary) }
    }
}

/// Parses a file and resolves its names, which is all that the index needs.
pub(super) fn read<'a>(
    uri: &Uri,
    source: &'a Arc<str>,
    is_cut: bool,
    limits: &Limits,
    faults: &mut Faults<'a>,
) -> (File, Vec<Local>, Summary) {
    let file = syntax::parse(&uri.file_name(), source, limits.max_document_depth, faults);
    let routes = check::routes(&file, faults);
    let names = names::bind(&file, limits.max_document_depth, faults);
    let summary = Summary::new(uri, &file, names.mentions, routes, is_cut || faults.is_limited);
    (file, names.locals, summary)
}

/// Drops the syntax faults on a line whose open quote is reported, since they follow from that.
fn without_echoes(source: &str, mut faults: Vec<Fault>) -> Vec<Fault> {
    let open_quotes = faults.iter().filter(|fault| fault.code == UNTERMINATED);
    let lines: Vec<At> = open_quotes.map(|fault| At::line(source, fault.at.start())).collect();
    faults.retain(|fault| {
        let start = fault.at.start();
        let line = lines.get(lines.partition_point(|line| line.end() < start));
        let is_syntax = matches!(fault.code, PARSE | "view_parse_error");
        !(is_syntax && line.is_some_and(|line| line.touches(start)))
    });
    faults
}
