//! Checks `g:lane`, which is how GOWDK says whether a condition or a loop runs on the server or in
//! the browser.
//!
//! An element is in the server lane if its `g:if` or `g:for` starts with a field of the `server`
//! block, or if an ancestor is in that lane. Such an element and its descendants form a *region*,
//! in which only a few directives are allowed and data from the request must not reach styles or
//! the start of a URL.

use super::view::View;
use crate::gwdk::name_map::NameMap;
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::route::parameters;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{
    Attribute, Content, File, FileKind, Form, Interpolation, Loop, Node, NodeKind, Op,
    interpolations, is_path, parse_expression, trim,
};
use crate::gwdk::vocabulary::directives::{Directive, LANES};
use crate::gwdk::vocabulary::html::URL_ATTRIBUTES;
use crate::limits::Limits;

const INVALID: &str = "directive_lane_invalid";

/// The data that a page takes from each request.
#[derive(Default)]
pub struct ServerData<'a> {
    /// The first segment of each server field.
    roots: NameMap<&'a str>,
    parameters: NameMap<&'a str>,
    /// Whether a problem in the `server` block may hide fields.
    is_uncertain: bool,
    max_depth: usize,
}

fn root(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

impl<'a> ServerData<'a> {
    pub fn of(file: &'a File, limits: &Limits) -> Self {
        let mut data = ServerData { max_depth: limits.max_document_depth, ..Self::default() };
        if file.kind == FileKind::Page && file.is_request_time() {
            data.roots = NameMap::of(file.fields("server").map(root));
            data.parameters = NameMap::of(file.value("route").into_iter().flat_map(parameters));
        }
        let mut contents = file.blocks_of("server").map(|block| &block.content);
        data.is_uncertain = file.has_broken("server")
            || contents.any(|content| matches!(content, Content::Fields { has_errors: true, .. }));
        data
    }

    /// Reports the server fields that have the name of a route parameter or a build field.
    pub fn check(&self, file: &File, problems: &mut Problems<'_>) {
        let built = NameMap::of(file.fields("build"));
        for field in file.fields("server") {
            let parameter =
                self.parameters.get_key_value(field).map(|(&first, _)| (first, "route parameter"));
            let built = built.get_key_value(field).map(|(&first, _)| (first, "build field"));
            if let Some((first, what)) = parameter.or(built) {
                let message = format_args!("{} is the name of a {what} already.", Quote(field));
                problems.error("server_load_field_conflict", field, message).related(first);
            }
        }
    }
}

/// A server-lane element and its descendants.
#[derive(Clone, Copy)]
struct Region<'a> {
    /// The index of the first node after it.
    next: usize,
    /// The names of the item and the index of the nearest row, if it is in one.
    row: Option<(&'a str, Option<&'a str>)>,
}

struct Lanes<'a, 's> {
    view: View<'a>,
    server: &'s ServerData<'a>,
    regions: Vec<Region<'a>>,
    /// For each name of a row's item, the index of the first node after the rows that have it.
    item_ends: NameMap<&'a str, usize>,
    /// The index of the node that is being checked.
    index: usize,
}

pub fn check<'a>(view: View<'a>, server: &ServerData<'a>, problems: &mut Problems<'_>) {
    let mut lanes =
        Lanes { view, server, regions: Vec::new(), item_ends: NameMap::default(), index: 0 };
    for (index, node) in view.markup.tags() {
        lanes.index = index;
        while lanes.regions.pop_if(|region| region.next <= index).is_some() {}
        if let Some(region) = lanes.lane(node, problems) {
            if let Some((item, _)) = region.row {
                let end = lanes.item_ends.entry(item).or_default();
                *end = region.next.max(*end);
            }
            lanes.regions.push(region);
        }
        if !lanes.regions.is_empty() || !server.roots.is_empty() || !server.parameters.is_empty() {
            lanes.request_data(node, problems);
        }
    }
}

impl<'a> Lanes<'a, '_> {
    /// The names that an expression reads, in order.
    fn names(&self, expression: &'a str) -> Vec<&'a str> {
        if is_path(expression) {
            return vec![root(expression)];
        }
        let source = self.view.source;
        let terms =
            parse_expression(source, Span32::of(source, expression), self.server.max_depth).0;
        terms
            .iter()
            .inspect(|_| step())
            .filter(|term| term.op == Op::Name)
            .map(|term| &source[term.at])
            .collect()
    }

    fn value(&self, attribute: &Attribute) -> &'a str {
        trim(&self.view.source[attribute.value])
    }

    /// Checks a tag's `g:lane`, and returns the region that it starts, if it does.
    fn lane(&self, node: &Node, problems: &mut Problems<'_>) -> Option<Region<'a>> {
        let find = |directive| self.view.markup.directive(node, directive);
        let [lane, each, condition] = [Directive::Lane, Directive::For, Directive::If].map(find);
        let Some(first) = each.or(condition) else {
            let lane = lane?;
            if find(Directive::ElseIf).or(find(Directive::Else)).is_none() {
                let message = "`g:lane` needs a `g:if` or a `g:for` beside it.";
                problems.error(INVALID, lane.name, message);
            } else if !LANES.has(lane.word(self.view.source)) {
                problems.error(INVALID, lane.at, format_args!("Expected {LANES}."));
            }
            return None;
        };
        let parsed = each.and_then(|each| Loop::parse(self.value(each)));
        let declared = lane.map(|lane| lane.word(self.view.source)).filter(|lane| LANES.has(lane));
        let names = self.names(parsed.as_ref().map_or(self.value(first), |parsed| parsed.list));
        let is_page = self.view.file.kind == FileKind::Page;
        let is_unclear =
            self.server.is_uncertain || names.is_empty() || (each.is_some() && parsed.is_none());
        let is_server = !self.regions.is_empty()
            || names.first().is_some_and(|name| self.server.roots.contains_key(name))
            || (is_page && is_unclear && declared == Some("server"));
        let actual = if is_server { "server" } else { "client" };
        let attribute = format_args!("g:lane=\"{actual}\"");
        match (lane, declared) {
            (None, _) => {
                let name = &self.view.source[first.name];
                let end = Span32::new(first.at.end(), first.at.end());
                let message = format_args!("`{name}` needs `{attribute}` beside it.");
                let problem = problems.error("directive_lane_required", name, message);
                problem.fix(format_args!("Add `{attribute}`"), end, format_args!(" {attribute}"));
            }
            (Some(lane), None) if lane.form != Form::Broken => {
                let problem =
                    problems.error(INVALID, lane.at, "The lane is \"server\" or \"client\".");
                problem.fix(format_args!("Change to `{attribute}`"), lane.at, attribute);
            }
            (_, Some(declared)) if declared != actual => {
                let why = match (is_server, is_page) {
                    (true, _) => "This reads a server field, or is in a server region.",
                    (false, true) => "This does not start with a field of the `server` block.",
                    (false, false) => "Only a page has a server lane.",
                };
                problems.error("directive_lane_mismatch", declared, why).suggest(actual);
            }
            _ => {}
        }
        if !is_server {
            if let Some(each) = each.filter(|each| parsed.is_none() && each.form != Form::Broken) {
                let is_component = self.view.file.kind == FileKind::Component;
                let code = if is_component { "component_field_error" } else { self.view.code() };
                problems.error(code, each.value.or(each.at), Loop::SHAPE);
            }
            return None;
        }
        let mut row = self.regions.last().and_then(|region| region.row);
        if let Some(each) = each {
            self.server_loop(each, parsed.as_ref(), row, problems);
            row = parsed.map(|parsed| (parsed.item, parsed.index));
        }
        if let Some(condition) = condition {
            self.server_condition(self.value(condition), row, problems);
        }
        Some(Region { next: node.next as usize, row })
    }

    fn server_loop(
        &self,
        each: &Attribute,
        parsed: Option<&Loop<'_>>,
        row: Option<(&str, Option<&str>)>,
        problems: &mut Problems<'_>,
    ) {
        match (parsed, row) {
            (None, _) => problems.error("server_for_invalid", each.value.or(each.at), Loop::SHAPE),
            (Some(&Loop { list, .. }), _) if !is_path(list) => {
                let message = "The server loops over a field, not an expression.";
                problems.error("server_for_invalid", list, message)
            }
            (Some(&Loop { list, .. }), Some((item, _))) if root(list) != item => {
                let message =
                    format_args!("In this row, a loop is over a field of {}.", Quote(item));
                problems.error("server_for_nested_scope", list, message)
            }
            _ => return,
        };
    }

    fn server_condition(
        &self,
        condition: &'a str,
        row: Option<(&str, Option<&str>)>,
        problems: &mut Problems<'_>,
    ) {
        let is_simple = is_path(trim(condition.trim_start_matches('!')));
        let is_field = |name: &str| self.server.roots.contains_key(name);
        let mut names = self.names(condition).into_iter();
        if let Some((item, index)) = row {
            let Some(name) = names.find(|&name| name != item && Some(name) != index) else {
                return;
            };
            let code = if !is_simple && is_field(name) {
                "server_if_invalid"
            } else {
                "server_if_nested_scope"
            };
            let message =
                format_args!("In this row, a condition reads only fields of {}.", Quote(item));
            problems.error(code, name, message);
        } else if !is_simple
            && !self.server.is_uncertain
            && let Some(name) = names.find(|name| !is_field(name))
        {
            let message = format_args!(
                "A server condition reads only server fields, and {} is none.",
                Quote(name)
            );
            let problem = problems.error("server_if_invalid", name, message);
            problem.suggest_from(self.server.roots.keys().copied());
        }
    }

    /// Checks where a tag puts data that comes from the request.
    fn request_data(&self, node: &Node, problems: &mut Problems<'_>) {
        const REGION: &str = "server_region_directive";
        let in_region = !self.regions.is_empty();
        if node.kind == NodeKind::Call {
            if in_region {
                problems.error(REGION, node.name, "A server region cannot hold a component call.");
            }
            return;
        }
        let is_field = |name: &&str| self.server.roots.contains_key(name);
        for attribute in self.view.markup.attributes(node) {
            let (name, value) = (&self.view.source[attribute.name], self.value(attribute));
            match attribute.directive {
                Some(Directive::For | Directive::Key | Directive::If | Directive::Lane) => {}
                Some(Directive::UnsafeHtml)
                    if in_region || self.names(value).iter().any(is_field) =>
                {
                    let message = "Data that is loaded for a request is never written as raw HTML.";
                    problems.error("ghtml_over_load_data", attribute.at, message);
                }
                Some(_) if in_region => {
                    let message = "A server region takes only `g:for`, `g:key` and `g:if`.";
                    problems.error(REGION, name, message);
                }
                None if name == "style" && self.is_tainted(attribute) => {
                    let message = "A style cannot hold data from the request.";
                    problems.error("server_url_tainted", value, message);
                }
                None if URL_ATTRIBUTES.has(name)
                    && !has_fixed_start(attribute, value)
                    && self.is_tainted(attribute) =>
                {
                    let message =
                        "A URL with data from the request needs a fixed start, such as `/items/`.";
                    problems.error("server_url_tainted", value, message);
                }
                _ => {}
            }
        }
    }

    fn is_tainted(&self, attribute: &Attribute) -> bool {
        let is_request_data = |name: &str| {
            step();
            self.server.roots.contains_key(name)
                || self.server.parameters.contains_key(name)
                || self.item_ends.get(name).is_some_and(|&end| self.index < end)
        };
        match attribute.form {
            Form::Braced => {
                let value = self.value(attribute);
                let mut calls =
                    value.split("param(\"").skip(1).filter_map(|rest| rest.split('"').next());
                calls.any(|name| self.server.parameters.contains_key(name))
                    || self.names(value).into_iter().any(is_request_data)
            }
            Form::Quoted => interpolations(self.value(attribute)).any(|found| match found {
                Interpolation::Path(path) => is_request_data(root(path)),
                Interpolation::Parameter(name) => self.server.parameters.contains_key(name),
            }),
            _ => false,
        }
    }
}

fn has_fixed_start(attribute: &Attribute, value: &str) -> bool {
    let text = if attribute.form == Form::Braced { value.strip_prefix('"') } else { Some(value) };
    text.and_then(|text| text.strip_prefix('/'))
        .is_some_and(|rest| !rest.starts_with(['/', '\\', '{', '"']))
}
