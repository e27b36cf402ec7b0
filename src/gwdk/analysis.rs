//! All that one version of one file tells by itself, made once and shared by every request.

use std::convert::Infallible;
use std::sync::Arc;

use super::at::At;
use super::check;
use super::fault::{Fault, Faults, LIMIT, PARSE};
use super::names::{self, Local, Mention};
use super::project::{MAX_NAME_BYTES, Summary};
use super::syntax::{self, Decl, File, UNTERMINATED};
use crate::lang::Document;
use crate::limits::{Limits, Size, threads_for};
use crate::text::Uri;

/// With less text than this for each, a second thread does not pay.
const BYTES_PER_THREAD: usize = 64 * 1024;

pub(super) struct Analysis {
    pub file: File,
    /// The faults that need no other file, in order.
    pub faults: Vec<Fault>,
    pub locals: Vec<Local>,
    pub summary: Arc<Summary>,
}

impl Analysis {
    /// `has_room` says whether it fits beside the other open files. It is asked once for a version.
    pub fn of(doc: &Document, limits: &Limits, has_room: impl FnOnce() -> bool) -> Arc<Analysis> {
        let build = || Analysis::new(doc, limits, has_room());
        let Ok(analysis) = doc.analysis(|_| Ok::<_, Infallible>(build()));
        analysis
    }

    fn new(doc: &Document, limits: &Limits, has_room: bool) -> Analysis {
        let limit = limits.max_gwdk_bytes.min(At::MAX);
        let fits = has_room && doc.text.len() <= limit;
        let source = Arc::from(doc.text.slice(0..if fits { doc.text.len() } else { 0 }));
        // One more than fits in a reply, so that the reply can tell that it is cut.
        let cap = limits.max_diagnostics.saturating_add(1);
        let mut faults = Faults::new(&source, cap);
        let file = parse(&doc.uri, &source, limits, &mut faults);
        faults.end_syntax();
        let check = || {
            let mut faults = Faults::new(&source, cap);
            if fits {
                check::file(&file, limits, &mut faults);
            }
            faults
        };
        let ((locals, mut summary), more) = std::thread::scope(|threads| {
            let helper = (threads_for(source.len() / BYTES_PER_THREAD) > 1)
                .then(|| std::thread::Builder::new().spawn_scoped(threads, check).ok());
            let resolved = resolve(&doc.uri, &file, !fits, limits, &mut faults);
            check::accessibility(&file, &mut faults);
            let more = helper.flatten().and_then(|helper| helper.join().ok());
            (resolved, more.unwrap_or_else(check))
        });
        faults.append(more);
        if !fits && doc.text.len() <= limit {
            let message = format_args!(
                "This file takes the open .gwdk files over their {} limit, so it is not analysed. \
                 Close some and reopen it, or start plimsoll with --max-open-gwdk-bytes.",
                Size::of(limits.max_open_gwdk_bytes)
            );
            faults.warning(LIMIT, At::default(), message);
        } else if !fits {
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
pub(super) fn summary(uri: &Uri, source: &Arc<str>, is_cut: bool, limits: &Limits) -> Summary {
    let faults = &mut Faults::new(source, 0);
    resolve(uri, &parse(uri, source, limits, faults), is_cut, limits, faults).1
}

fn parse<'a>(uri: &Uri, source: &'a Arc<str>, limits: &Limits, faults: &mut Faults<'a>) -> File {
    syntax::parse(&uri.file_name(), source, limits.max_document_depth, faults)
}

fn resolve(
    uri: &Uri,
    file: &File,
    is_cut: bool,
    limits: &Limits,
    faults: &mut Faults<'_>,
) -> (Vec<Local>, Summary) {
    let routes = check::routes(file, faults);
    let mut names = names::bind(file, limits.max_document_depth, faults);
    if let Some(at) = overlong_name(file, &names.mentions) {
        let limit = Size::of(MAX_NAME_BYTES);
        let message =
            format_args!("A name is over {limit}, so this file's names are not resolved.");
        faults.warning(LIMIT, at, message);
        (names.mentions, names.locals) = Default::default();
    }
    (names.locals, Summary::new(uri, file, names.mentions, routes, is_cut || faults.is_limited))
}

fn overlong_name(file: &File, mentions: &[Mention]) -> Option<At> {
    let mentioned = mentions.iter().flat_map(|mention| [mention.at, mention.via]);
    let used = file.lines.iter().filter_map(|line| match line.decl {
        Decl::Use { alias, package } => Some([alias, package]),
        _ => None,
    });
    let mut names = [file.package()].into_iter().chain(used.flatten()).chain(mentioned);
    names.find(|at| at.span().len() > MAX_NAME_BYTES)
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
