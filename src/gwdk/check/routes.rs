//! The routes that a page serves: each one's pattern, and clashes among them.

use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, LIMIT, PARSE, Quote};
use crate::gwdk::route::{Clash, Fuel, Route, RouteTable, Segment, parameters, segments};
use crate::gwdk::syntax::{Decl, File, FileKind, Unique};
use crate::gwdk::vocabulary::outer::PARAMETER_TYPES;

const MALFORMED: &str = "malformed_route";

/// Checks a file's routes, and returns the sound ones.
pub fn routes(file: &File, faults: &mut Faults<'_>) -> Vec<Route> {
    let (source, mut routes) = (&*file.source, Vec::new());
    if file.kind != FileKind::Page {
        return routes;
    }
    let is_request_time = file.is_request_time();
    if let Some(path) = file.value("route")
        && is_sound(source, path, is_request_time, PARSE, faults)
    {
        routes.push(Route::new(source, "GET", path, true));
        let has_paths = file.blocks_of("paths").next().is_some() || file.has_broken("paths");
        if let Some(name) = parameters(path).next().filter(|_| !is_request_time && !has_paths) {
            let message = format_args!(
                "A static page needs a `paths` block that lists the values of {}.",
                Quote(name)
            );
            faults.error("spa_dynamic_route_missing_paths", path, message);
        }
    }
    for line in &file.lines {
        if let Decl::Endpoint { method, path, .. } = line.decl
            && is_sound(source, &source[path], line.keyword.word == "fragment", MALFORMED, faults)
        {
            routes.push(Route::new(source, &source[method], &source[path], false));
        }
    }
    clashes(source, &mut routes, faults);
    routes
}

fn is_sound(
    source: &str,
    path: &str,
    allows_rest: bool,
    type_code: &'static str,
    faults: &mut Faults<'_>,
) -> bool {
    let (before, whole) = (faults.count, At::of(source, path));
    if !path.starts_with('/') {
        let start = &path[..0];
        faults.error(MALFORMED, path, "A route starts with `/`.").fix("Add the `/`", start, "/");
    }
    let (mut segments, mut names) = (segments(path).peekable(), Unique::default());
    while let Some(segment) = segments.next() {
        match segment {
            Segment::Malformed(text, problem) => {
                faults.error(MALFORMED, At::of(source, text).or(whole), problem);
                break;
            }
            Segment::Parameter(_, Some(ty)) if !PARAMETER_TYPES.has(ty) => {
                let message = format_args!("A parameter's type is {PARAMETER_TYPES}.");
                faults
                    .error(type_code, At::of(source, ty).or(whole), message)
                    .among(PARAMETER_TYPES);
            }
            Segment::Rest(name) if segments.peek().is_some() => {
                faults.error(MALFORMED, name, "A rest parameter must be the last segment.");
            }
            Segment::Rest(name) if !allows_rest => {
                let message = "Only request-time pages and fragments can have a rest parameter.";
                faults.error(MALFORMED, name, message);
            }
            Segment::Parameter(name, _) | Segment::Rest(name) => {
                names.add(name, "duplicate_route_param", "parameter", faults);
            }
            Segment::Literal(_) => {}
        }
    }
    faults.count == before
}

/// Of a fixed route and a dynamic one that covers it, the dynamic one is at fault.
fn clashes(source: &str, routes: &mut [Route], faults: &mut Faults<'_>) {
    routes.sort_by_cached_key(|route| (route.is_dynamic(), !route.is_page, route.path));
    let (mut table, mut fuel) = (RouteTable::default(), Fuel::new(routes));
    for route in &*routes {
        match table.clash(route, &mut fuel, |_| true) {
            Ok(None) => {}
            Ok(Some((Clash::Same, &first))) => {
                let message = "This method and path are served already.";
                faults.error("route_method_conflict", route.path, message).first(first);
            }
            Ok(Some((Clash::Overlap, &first))) => {
                let other = Quote(&source[first]);
                let message = format_args!("A request can match both this route and {other}.");
                faults.error("ambiguous_dynamic_route", route.path, message).first(first);
            }
            Err(_) => {
                faults.warning(LIMIT, route.path, Fuel::EXHAUSTED);
                return;
            }
        }
        table.insert(route, route.path);
    }
}
