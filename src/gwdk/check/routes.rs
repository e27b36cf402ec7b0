//! Checks the patterns of the routes that a page serves, and the conflicts among them.

use crate::gwdk::problem::{LIMIT, PARSE, Problems, Quote};
use crate::gwdk::route::{Route, Segment, parameters, segments};
use crate::gwdk::route_table::{Conflict, RouteBudget, RouteTable};
use crate::gwdk::span::Span32;
use crate::gwdk::steps;
use crate::gwdk::syntax::{Decl, File, FileKind, Unique};
use crate::gwdk::vocabulary::outer::PARAMETER_TYPES;

const MALFORMED: &str = "malformed_route";

/// Checks a file's routes, and returns the valid ones. The page's own route comes first.
pub fn routes(file: &File, problems: &mut Problems<'_>) -> Vec<Route> {
    let source = &*file.source;
    let mut routes = Vec::new();
    if file.kind != FileKind::Page {
        return routes;
    }
    let is_request_time = file.is_request_time();
    if let Some(path) = file.value("route")
        && is_valid(source, path, is_request_time, PARSE, problems)
    {
        routes.push(Route::new(source, "GET", path, true));
        let has_paths = file.blocks_of("paths").next().is_some() || file.has_broken("paths");
        if let Some(name) = parameters(path).next().filter(|_| !is_request_time && !has_paths) {
            let message = format_args!(
                "A static page needs a `paths` block that lists the values of {}.",
                Quote(name)
            );
            problems.error("spa_dynamic_route_missing_paths", path, message);
        }
    }
    for line in &file.lines {
        if let Decl::Endpoint { method, path, .. } = line.decl
            && is_valid(source, &source[path], line.keyword.word == "fragment", MALFORMED, problems)
        {
            routes.push(Route::new(source, &source[method], &source[path], false));
        }
    }
    if routes.len() > 1 {
        report_conflicts(source, &routes, problems);
    }
    routes.shrink_to_fit();
    routes
}

fn is_valid(
    source: &str,
    path: &str,
    allows_rest: bool,
    type_code: &'static str,
    problems: &mut Problems<'_>,
) -> bool {
    let before = problems.count;
    let whole = Span32::of(source, path);
    if !path.starts_with('/') {
        let start = &path[..0];
        problems.error(MALFORMED, path, "A route starts with `/`.").fix("Add the `/`", start, "/");
    }
    let mut segments = segments(path).peekable();
    let mut names = Unique::default();
    while let Some(segment) = segments.next() {
        match segment {
            Segment::Malformed(text, problem) => {
                problems.error(MALFORMED, Span32::of(source, text).or(whole), problem);
                break;
            }
            Segment::Parameter(_, Some(ty)) if !PARAMETER_TYPES.has(ty) => {
                let message = format_args!("A parameter's type is {PARAMETER_TYPES}.");
                let problem = problems.error(type_code, Span32::of(source, ty).or(whole), message);
                problem.suggest_from(PARAMETER_TYPES);
            }
            Segment::Rest(name) if segments.peek().is_some() => {
                problems.error(MALFORMED, name, "A rest parameter must be the last segment.");
            }
            Segment::Rest(name) if !allows_rest => {
                let message = "Only request-time pages and fragments can have a rest parameter.";
                problems.error(MALFORMED, name, message);
            }
            Segment::Parameter(name, _) | Segment::Rest(name) => {
                names.add(name, "duplicate_route_param", "parameter", problems);
            }
            Segment::Literal(_) => {}
        }
    }
    problems.count == before
}

/// Reports conflicts within one file. If a dynamic route covers a fixed one, the dynamic one gets
/// the error.
fn report_conflicts(source: &str, routes: &[Route], problems: &mut Problems<'_>) {
    let mut budget = RouteBudget::new(routes);
    let mut ordered = Vec::from_iter(routes.iter().map(|route| (route.is_dynamic(), route)));
    steps::sort_by_key(&mut ordered, |(is_dynamic, _)| *is_dynamic);
    let mut table = RouteTable::default();
    ordered.iter().enumerate().for_each(|(index, (_, route))| table.insert(route, &index));
    for (index, (_, route)) in ordered.iter().enumerate() {
        let conflict = table.conflict(route, &mut budget, |&other| other < index);
        match conflict.map(|found| found.map(|(kind, other)| (kind, ordered[other].1.path))) {
            Ok(None) => {}
            Ok(Some((Conflict::Same, first))) => {
                let message = "This method and path are served already.";
                problems.error("route_method_conflict", route.path, message).related(first);
            }
            Ok(Some((Conflict::Overlap, first))) => {
                let other = Quote(&source[first]);
                let message = format_args!("A request can match both this route and {other}.");
                problems.error("ambiguous_dynamic_route", route.path, message).related(first);
            }
            Err(_) => {
                problems.warning(LIMIT, route.path, RouteBudget::EXHAUSTED);
                return;
            }
        }
    }
}
