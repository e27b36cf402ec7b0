//! The faults of one file that only other files can show.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::summary::{Key, Summary, Topic};
use super::tables::Project;
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, LIMIT, Quote};
use crate::gwdk::names::{Kind, Mention};
use crate::gwdk::route::{Clash, Fuel};
use crate::gwdk::syntax::{File, FileKind};
use crate::lang::Severity;
use crate::text::clip;

pub const COMPOSITION_CYCLE: &str = "component_composition_cycle";

pub const INCOMPLETE: &str = "The index is incomplete: a .gwdk file is unreadable or over a limit. \
    See --max-index-files, --max-index-bytes, --max-index-entries, --max-gwdk-bytes and \
    --max-open-gwdk-bytes.";

/// So many files settle what most of them do, and keep the cost from growing with the project.
const SAMPLE: usize = 64;

/// Another file, as a message names it: with its folder.
fn shown(file: &Summary) -> String {
    let path = file.uri.path();
    let start = path.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
    clip(&path[start..], 128)
}

pub fn check(file: &File, project: &Project<'_>, faults: &mut Faults<'_>) {
    let own = project.own;
    if own.package.is_empty() || matches!(own.kind, FileKind::Audit | FileKind::Asset) {
        return;
    }
    if project.is_complete {
        unknown_names(project, faults);
    }
    if !project.is_certain() {
        return;
    }
    if project.is_settled && !project.is_complete {
        let message =
            format_args!("Unknown components, layouts and stores are not reported. {INCOMPLETE}");
        faults.report(Severity::Information, LIMIT, file.head(), message);
    }
    duplicates(file, project, faults);
    routes(project, faults);
    package(project, faults);
    stores(project, faults);
    for mention in cycles(project) {
        let message =
            format_args!("{} leads back to {}.", Quote(own.name_of(mention)), Quote(&own.name));
        match mention.kind {
            Kind::Layout if own.key(mention) == Some(own.own_key()) => continue,
            Kind::Layout => faults.error("cyclic_layout_reference", mention.at, message),
            _ => faults.warning(COMPOSITION_CYCLE, mention.at, message),
        };
    }
}

fn duplicates(file: &File, project: &Project<'_>, faults: &mut Faults<'_>) {
    let (own, key) = (project.own, project.own.own_key());
    let Some(at) = own.declaration(key).map(|at| at.or(file.head())) else { return };
    let code = match key.kind {
        Kind::Component => "duplicate_component_name",
        Kind::Layout => "duplicate_layout_id",
        _ => "duplicate_page_id",
    };
    let twin = project.rivals(Topic::Declares(key)).next().map(|twin| (twin, Severity::Error));
    // Nothing qualifies a page's id, so one in another package may well collide too.
    let namesake = || {
        project.rivals(Topic::Named(Kind::Page, key.name)).next().filter(|_| key.kind == Kind::Page)
    };
    if let Some((twin, severity)) =
        twin.or_else(|| namesake().map(|twin| (twin, Severity::Warning)))
    {
        let (name, kind, other) = (Quote(key.name), key.kind.name(), shown(twin));
        faults.report(
            severity,
            code,
            at,
            format_args!("The {kind} {name} is also declared in {other}."),
        );
    } else if let Some(twin) =
        own.implementation.and_then(|own| project.rivals(Topic::Implementation(own)).next())
    {
        let (name, other) = (Quote(&twin.name), shown(twin));
        let message = format_args!(
            "This has the same props, state, client block and view as {name} in {other}."
        );
        faults.error("redundant_component_implementation", at, message);
    }
}

fn routes(project: &Project<'_>, faults: &mut Faults<'_>) {
    let Some(table) = project.routes() else { return };
    let mut fuel = Fuel::new(&project.own.routes);
    for route in &project.own.routes {
        let Ok(clash) = table.clash(route, &mut fuel, |uri| project.rival(uri).is_some()) else {
            faults.warning(LIMIT, route.path, Fuel::EXHAUSTED);
            return;
        };
        let Some((clash, other)) =
            clash.and_then(|(clash, uri)| Some((clash, project.rival(uri)?)))
        else {
            continue;
        };
        let is_page_twice = || {
            route.is_page
                && other.routes.iter().any(|same| same.is_page && same.shape == route.shape)
        };
        let (code, what) = match clash {
            Clash::Same if is_page_twice() => ("duplicate_route", "This is also the route of"),
            Clash::Same => ("route_method_conflict", "This method and path are also served by"),
            Clash::Overlap => {
                ("ambiguous_dynamic_route", "A request can match both this and a route of")
            }
        };
        faults.error(code, route.path, format_args!("{what} {}.", shown(other)));
    }
}

/// Of the packages in one folder, all but a clear majority are at fault.
fn package(project: &Project<'_>, faults: &mut Faults<'_>) {
    let own = project.own;
    let is_source = |file: &&Summary| {
        !file.package.is_empty() && !matches!(file.kind, FileKind::Audit | FileKind::Asset)
    };
    let siblings = project.rivals(Topic::Folder(own.folder())).filter(is_source).take(SAMPLE);
    let (same, others): (Vec<_>, Vec<_>) =
        siblings.partition(|file| file.package() == own.package());
    if let Some(other) = others.first().filter(|_| others.len() > same.len()) {
        let message =
            format_args!("A folder holds one package, and {} is in another.", shown(other));
        faults.error("package_mismatch", own.package, message).suggest(other.package());
    }
}

fn stores(project: &Project<'_>, faults: &mut Faults<'_>) {
    let own = project.own;
    for (name, &scope) in &own.persisted {
        let differs = |file: &&Summary| {
            file.persisted.get(name).is_some_and(|&its| file.source[its] != own.source[scope])
        };
        // A page that differs from a whole sample is itself told so.
        let mut sample = project.rivals(Topic::Named(Kind::Store, name)).take(SAMPLE);
        if let Some(other) = sample.find(differs) {
            let message =
                format_args!("{} persists {} in another scope.", shown(other), Quote(name));
            faults.warning("page_store_persist_scope_conflict", scope, message);
        }
    }
}

fn unknown_names(project: &Project<'_>, faults: &mut Faults<'_>) {
    let own = project.own;
    let packages = own.aliases.values().map(|&at| &own.source[at]).chain([own.package()]);
    let mut packages = HashSet::from_iter(packages);
    packages.retain(|package| project.members(Topic::Package(package)).next().is_some());
    let has_package = |package: &str| packages.contains(package);
    for &package in
        own.aliases.values().filter(|&&at| project.is_certain() && !has_package(&own.source[at]))
    {
        let message = format_args!(
            "No file of the project is in the package {}.",
            Quote(&own.source[package])
        );
        faults
            .error("unknown_gowdk_use_package", package, message)
            .among(project.members(Topic::All).map(Summary::package));
    }
    let mut homes: HashMap<Key<'_>, Option<&Summary>> = HashMap::default();
    let mut suggestions: HashMap<Key<'_>, Option<&str>> = HashMap::default();
    for mention in own.mentions.iter().filter(|mention| !mention.declares) {
        let is_checked = match mention.kind {
            Kind::Component => !own.is_closing(mention),
            Kind::Prop | Kind::Emit => !mention.via.is_empty(),
            kind => matches!(kind, Kind::Layout | Kind::Store),
        };
        let Some(key) = is_checked.then(|| own.key(mention)).flatten() else { continue };
        let home = *homes.entry(key.listed()).or_insert_with(|| project.home(key, own));
        if home.is_some_and(|home| home.declaration(key).is_some()) {
            continue;
        }
        let meant = *suggestions.entry(key).or_insert_with(|| match home {
            Some(home) => faults
                .nearest(key.name, home.declarations(key.kind).map(|known| home.name_of(known))),
            None => faults
                .nearest(key.name, project.offered(key.kind, key.package).map(|known| known.0)),
        });
        if key == key.listed() && has_package(key.package) {
            unknown(project, mention.at, key, meant, faults);
        } else if let (Some(_), Some(meant)) = (home, meant) {
            let code = if key.kind == Kind::Prop {
                "unknown_component_prop"
            } else {
                "unknown_component_event"
            };
            let message = format_args!(
                "{} has no {} {}.",
                Quote(key.owner),
                key.kind.name(),
                Quote(key.name)
            );
            faults.warning(code, mention.at, message).suggest(meant);
        }
    }
}

fn unknown(
    project: &Project<'_>,
    at: At,
    key: Key<'_>,
    meant: Option<&str>,
    faults: &mut Faults<'_>,
) {
    let code = match key.kind {
        Kind::Component => "unknown_gowdk_component",
        Kind::Layout => "unknown_layout_id",
        _ => "unknown_component_store",
    };
    let elsewhere = project.members(Topic::Named(key.kind, key.name)).next().map(Summary::package);
    // A file without its package line is at fault itself, and is probably the one that is meant.
    if elsewhere == Some("") || !(project.is_certain() || (meant.is_some() && elsewhere.is_none()))
    {
        return;
    }
    let severity = if project.is_certain() { Severity::Error } else { Severity::Warning };
    let hint = elsewhere
        .map(|package| format!(" {} has one, which a `use` line can reach.", Quote(package)));
    let (package, kind, name) = (Quote(key.package), key.kind.name(), Quote(key.name));
    let message = format_args!(
        "The package {package} has no {kind} {name}.{}",
        hint.as_deref().unwrap_or_default()
    );
    let fault = faults.report(severity, code, at, message);
    if let Some(meant) = meant {
        fault.suggest(meant);
    }
}

/// The own layout's parents, or the own component's calls, that lead back to it.
pub fn cycles<'t>(project: &Project<'t>) -> Vec<&'t Mention> {
    let (own, goal) = (project.own, project.own.own_key());
    let uses = own.mentions.iter().filter(|used| used.kind == goal.kind && !used.declares);
    let uses = uses.filter(|used| !own.is_closing(used));
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    let mut queue: VecDeque<_> =
        uses.filter_map(|used| Some((used, own.key(used)?, own))).collect();
    while let Some((origin, key, user)) = queue.pop_front() {
        if key == goal {
            found.push(origin);
        } else if let Some(file) = seen.insert(key).then(|| project.home(key, user)).flatten() {
            queue.extend(file.links().map(|key| (origin, key, file)));
        }
    }
    found.sort_by_key(|mention| mention.at);
    found.dedup_by_key(|mention| mention.at);
    found
}
