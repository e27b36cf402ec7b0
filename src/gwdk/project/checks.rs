//! The problems of one file that can only be found by looking at other files.

use foldhash::HashMap;

use super::cycles::cycles;
use super::summary::{NameKey, Summary, Topic};
use super::tables::Project;
use crate::gwdk::name_map::NameMap;
use crate::gwdk::names::NameKind;
use crate::gwdk::problem::{LIMIT, Problems, Quote};
use crate::gwdk::route_table::{Conflict, RouteBudget};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{File, FileKind};
use crate::lang::Severity;
use crate::text::clip;

pub const COMPOSITION_CYCLE: &str = "component_composition_cycle";

pub const INCOMPLETE: &str = "The index is incomplete: a .gwdk file is unreadable or over a limit. \
    See --max-index-files, --max-index-bytes, --max-index-entries, --max-gwdk-bytes and \
    --max-open-gwdk-bytes.";

/// How many files are compared to find what most of them do. It keeps the cost independent of the
/// project's size.
const SAMPLE: usize = 64;

/// The most names whose declaring file is remembered during one file's check.
const MAX_CACHED_NAMES: usize = 4096;

/// Another file, as a message names it: with its folder.
fn display_name(file: &Summary) -> String {
    let path = file.uri.path();
    let start = path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
    clip(&path[start..], 128)
}

pub fn check(file: &File, project: &Project<'_>, problems: &mut Problems<'_>) {
    let own = project.own;
    if own.package.is_empty() || matches!(own.kind, FileKind::Audit | FileKind::Asset) {
        return;
    }
    if project.is_complete {
        unknown_names(project, problems);
    }
    if !project.is_certain() {
        return;
    }
    if project.is_settled && !project.is_complete {
        let message =
            format_args!("Unknown components, layouts and stores are not reported. {INCOMPLETE}");
        problems.report(Severity::Information, LIMIT, file.head(), message);
    }
    duplicates(file, project, problems);
    routes(project, problems);
    package(project, problems);
    stores(project, problems);
    for mention in cycles(project) {
        let message =
            format_args!("{} leads back to {}.", Quote(own.name_of(mention)), Quote(&own.name));
        match mention.kind {
            NameKind::Layout if own.key(mention) == Some(own.own_key()) => continue,
            NameKind::Layout => problems.error("cyclic_layout_reference", mention.at, message),
            _ => problems.warning(COMPOSITION_CYCLE, mention.at, message),
        };
    }
}

fn duplicates(file: &File, project: &Project<'_>, problems: &mut Problems<'_>) {
    let (own, key) = (project.own, project.own.own_key());
    let Some(at) = own.declaration(key).map(|at| at.or(file.head())) else { return };
    let code = match key.kind {
        NameKind::Component => "duplicate_component_name",
        NameKind::Layout => "duplicate_layout_id",
        _ => "duplicate_page_id",
    };
    let duplicate =
        project.peers(Topic::Declares(key)).next().map(|duplicate| (duplicate, Severity::Error));
    // A page's id is never qualified by its package, so a page in another package may collide too.
    let same_name = || {
        project
            .peers(Topic::Named(NameKind::Page, key.name))
            .next()
            .filter(|_| key.kind == NameKind::Page)
    };
    if let Some((duplicate, severity)) =
        duplicate.or_else(|| same_name().map(|duplicate| (duplicate, Severity::Warning)))
    {
        let (name, kind, other) = (Quote(key.name), key.kind.name(), display_name(duplicate));
        let message = format_args!("The {kind} {name} is also declared in {other}.");
        problems.report(severity, code, at, message);
    } else if let Some(duplicate) =
        own.implementation.and_then(|own| project.peers(Topic::Implementation(own)).next())
    {
        let (name, other) = (Quote(&duplicate.name), display_name(duplicate));
        let message = format_args!(
            "This has the same props, state, client block and view as {name} in {other}."
        );
        problems.error("redundant_component_implementation", at, message);
    }
}

fn routes(project: &Project<'_>, problems: &mut Problems<'_>) {
    let mut budget = RouteBudget::new(&project.own.routes);
    for route in &project.own.routes {
        let Ok(conflict) = project.route_conflict(route, &mut budget) else {
            problems.warning(LIMIT, route.path, RouteBudget::EXHAUSTED);
            return;
        };
        let Some((conflict, other)) = conflict else { continue };
        let is_page_twice = || {
            route.is_page
                && other.routes.first().is_some_and(|it| it.is_page && it.shape() == route.shape())
        };
        let (code, what) = match conflict {
            Conflict::Same if is_page_twice() => ("duplicate_route", "This is also the route of"),
            Conflict::Same => ("route_method_conflict", "This method and path are also served by"),
            Conflict::Overlap => {
                ("ambiguous_dynamic_route", "A request can match both this and a route of")
            }
        };
        problems.error(code, route.path, format_args!("{what} {}.", display_name(other)));
    }
}

/// Reports a file whose package differs from that of most files in its folder.
fn package(project: &Project<'_>, problems: &mut Problems<'_>) {
    let own = project.own;

    let siblings = project.peers(Topic::Folder(own.folder())).take(SAMPLE);
    let (same, others): (Vec<_>, Vec<_>) =
        siblings.partition(|file| file.package() == own.package());
    if let Some(other) = others.first().filter(|_| others.len() > same.len()) {
        let message =
            format_args!("A folder holds one package, and {} is in another.", display_name(other));
        problems.error("package_mismatch", own.package, message).suggest(other.package());
    }
}

fn stores(project: &Project<'_>, problems: &mut Problems<'_>) {
    let own = project.own;
    for (name, &scope) in own.persisted.iter() {
        let differs = |file: &&Summary| {
            file.persisted.get(name).is_some_and(|&its| file.source[its] != own.source[scope])
        };
        // A page outside the sample that has another scope gets the warning when it is checked
        // itself.
        let mut sample = project.peers(Topic::Named(NameKind::Store, name)).take(SAMPLE);
        if let Some(other) = sample.find(differs) {
            let message =
                format_args!("{} persists {} in another scope.", display_name(other), Quote(name));
            problems.warning("page_store_persist_scope_conflict", scope, message);
        }
    }
}

fn unknown_names(project: &Project<'_>, problems: &mut Problems<'_>) {
    let own = project.own;
    let packages = own.aliases.values().map(|&at| &own.source[at]).chain([own.package()]);
    let has_files = |package: &&str| project.members(Topic::Package(package)).next().is_some();
    let packages = NameMap::of(packages.filter(has_files));
    let has_package = |package: &str| packages.contains_key(package);
    let used = own.aliases.values().map(|&at| &own.source[at]);
    for package in
        used.inspect(|_| step()).filter(|package| project.is_certain() && !has_package(package))
    {
        let message = format_args!("No file of the project is in the package {}.", Quote(package));
        let problem = problems.error("unknown_gowdk_use_package", package, message);
        problem.suggest_from(project.package_names().candidates(package));
    }
    let mut declaring_files: HashMap<NameKey<'_>, Option<&Summary>> = HashMap::default();
    let mut suggestions: NameMap<NameKey<'_>, Option<String>> = NameMap::default();
    for mention in own.mentions.iter().filter(|mention| !mention.declares) {
        // In a certain project, unknown names are errors, so a full list of those takes no more.
        let is_reported = !project.is_certain() || problems.has_room_for_errors();
        let is_checked = match mention.kind {
            NameKind::Component => is_reported && !own.is_closing(mention),
            NameKind::Prop | NameKind::Emit => !mention.via.is_empty(),
            kind => is_reported && matches!(kind, NameKind::Layout | NameKind::Store),
        };
        if declaring_files.len() == MAX_CACHED_NAMES {
            declaring_files.clear();
        }
        let Some(key) = is_checked.then(|| own.key(mention)).flatten() else { continue };
        let declaring_file = *declaring_files
            .entry(key.listed())
            .or_insert_with(|| project.declaring_file(key, own));
        if declaring_file.is_some_and(|declaring_file| declaring_file.declaration(key).is_some()) {
            continue;
        }
        if problems.can_suggest() && (declaring_file.is_some() || key == key.listed()) {
            suggestions.entry(key).or_insert_with(|| match declaring_file {
                Some(file) => {
                    let known = file.declarations(key.kind).map(|known| file.name_of(known));
                    problems.nearest(key.name, known).map(str::to_owned)
                }
                None => {
                    let known = project.declared_names(key.kind, key.package);
                    problems.nearest(key.name, known.candidates(key.name)).map(str::to_owned)
                }
            });
        }
        let suggestion = suggestions.get(&key).and_then(Option::as_deref);
        if key == key.listed() && has_package(key.package) {
            unknown(project, mention.at, key, suggestion, problems);
        } else if let (Some(_), Some(suggestion)) = (declaring_file, suggestion) {
            let code = if key.kind == NameKind::Prop {
                "unknown_component_prop"
            } else {
                "unknown_component_event"
            };
            let [owner, name] = [key.owner, key.name].map(Quote);
            let message = format_args!("{owner} has no {} {name}.", key.kind.name());
            problems.warning(code, mention.at, message).suggest(suggestion);
        }
    }
}

fn unknown(
    project: &Project<'_>,
    at: Span32,
    key: NameKey<'_>,
    suggestion: Option<&str>,
    problems: &mut Problems<'_>,
) {
    let code = match key.kind {
        NameKind::Component => "unknown_gowdk_component",
        NameKind::Layout => "unknown_layout_id",
        _ => "unknown_component_store",
    };
    let elsewhere = project.members(Topic::Named(key.kind, key.name)).next().map(Summary::package);
    // A file that lacks its `package` line has its own error, and is probably the one that is
    // meant.
    if elsewhere == Some("")
        || !(project.is_certain() || (suggestion.is_some() && elsewhere.is_none()))
    {
        return;
    }
    let severity = if project.is_certain() { Severity::Error } else { Severity::Warning };
    let hint = elsewhere.map(|it| format!(" {} has one, which a `use` line can reach.", Quote(it)));
    let hint = hint.unwrap_or_default();
    let [package, name] = [key.package, key.name].map(Quote);
    let message = format_args!("The package {package} has no {} {name}.{hint}", key.kind.name());
    let problem = problems.report(severity, code, at, message);
    if let Some(suggestion) = suggestion {
        problem.suggest(suggestion);
    }
}
