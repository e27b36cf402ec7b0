//! Whether a condition or a loop runs on the server or in the browser, and what the server can do.

use foldhash::HashSet;

use super::View;
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, Quote};
use crate::gwdk::route::parameters;
use crate::gwdk::syntax::{
    Attribute, Content, File, FileKind, Form, Interpolation, Loop, Node, NodeKind, Op,
    interpolations, is_path, parse_expression, trim,
};
use crate::gwdk::vocabulary::directives::{Directive, LANES};
use crate::gwdk::vocabulary::html::URL_ATTRIBUTES;
use crate::limits::Limits;

/// The data that a page takes from each request.
#[derive(Default)]
pub struct ServerData<'a> {
    /// The first segment of each server field.
    roots: HashSet<&'a str>,
    parameters: HashSet<&'a str>,
    /// Whether a fault in the `server` block may hide fields.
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
            data.roots.extend(file.fields("server").map(root));
            data.parameters.extend(file.value("route").into_iter().flat_map(parameters));
        }
        let mut contents = file.blocks_of("server").map(|block| &block.content);
        data.is_uncertain = file.has_broken("server")
            || contents.any(|content| matches!(content, Content::Fields { is_faulty: true, .. }));
        data
    }

    /// Reports the server fields whose names are taken.
    pub fn check(&self, file: &File, faults: &mut Faults<'_>) {
        let built: HashSet<&str> = file.fields("build").collect();
        for field in file.fields("server") {
            let taken = [
                (self.parameters.get(field), "route parameter"),
                (built.get(field), "build field"),
            ];
            if let Some((first, what)) =
                taken.into_iter().find_map(|(first, what)| Some((*first?, what)))
            {
                let message = format_args!("{} is the name of a {what} already.", Quote(field));
                faults.error("server_load_field_conflict", field, message).first(first);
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
}

pub fn check<'a>(view: View<'a>, server: &ServerData<'a>, faults: &mut Faults<'_>) {
    let mut lanes = Lanes { view, server, regions: Vec::new() };
    for (index, node) in view.markup.tags() {
        while lanes.regions.pop_if(|region| region.next <= index).is_some() {}
        if let Some(region) = lanes.lane(node, faults) {
            lanes.regions.push(region);
        }
        if !lanes.regions.is_empty() || !server.roots.is_empty() || !server.parameters.is_empty() {
            lanes.request_data(node, faults);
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
        let terms = parse_expression(source, At::of(source, expression), self.server.max_depth).0;
        terms.iter().filter(|term| term.op == Op::Name).map(|term| &source[term.at]).collect()
    }

    fn value(&self, attribute: &Attribute) -> &'a str {
        trim(&self.view.source[attribute.value])
    }

    /// Checks a tag's `g:lane`, and returns the region that it starts, if it does.
    fn lane(&self, node: &Node, faults: &mut Faults<'_>) -> Option<Region<'a>> {
        let find = |directive| self.view.markup.directive(node, directive);
        let (lane, each, condition) =
            (find(Directive::Lane), find(Directive::For), find(Directive::If));
        let Some(first) = each.or(condition) else {
            if let Some(lane) =
                lane.filter(|_| find(Directive::ElseIf).or(find(Directive::Else)).is_none())
            {
                faults.error(
                    "directive_lane_invalid",
                    lane.name,
                    "`g:lane` needs a `g:if` or a `g:for` beside it.",
                );
            } else if let Some(lane) = lane.filter(|lane| !LANES.has(lane.word(self.view.source))) {
                faults.error("directive_lane_invalid", lane.at, format_args!("Expected {LANES}."));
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
            || names.first().is_some_and(|name| self.server.roots.contains(name))
            || (is_page && is_unclear && declared == Some("server"));
        let truth = if is_server { "server" } else { "client" };
        match (lane, declared) {
            (None, _) => {
                let name = &self.view.source[first.name];
                let end = At::new(first.at.end(), first.at.end());
                faults
                    .error(
                        "directive_lane_required",
                        name,
                        format_args!("`{name}` needs `g:lane=\"{truth}\"` beside it."),
                    )
                    .fix(
                        format_args!("Add `g:lane=\"{truth}\"`"),
                        end,
                        format_args!(" g:lane=\"{truth}\""),
                    );
            }
            (Some(lane), None) if lane.form != Form::Broken => {
                faults
                    .error(
                        "directive_lane_invalid",
                        lane.at,
                        "The lane is \"server\" or \"client\".",
                    )
                    .fix(
                        format_args!("Change to `g:lane=\"{truth}\"`"),
                        lane.at,
                        format_args!("g:lane=\"{truth}\""),
                    );
            }
            (_, Some(declared)) if declared != truth => {
                let why = match (is_server, is_page) {
                    (true, _) => "This reads a server field, or is in a server region.",
                    (false, true) => "This does not start with a field of the `server` block.",
                    (false, false) => "Only a page has a server lane.",
                };
                faults.error("directive_lane_mismatch", declared, why).suggest(truth);
            }
            _ => {}
        }
        if !is_server {
            if let Some(each) = each.filter(|each| parsed.is_none() && each.form != Form::Broken) {
                let is_component = self.view.file.kind == FileKind::Component;
                let code = if is_component { "component_field_error" } else { self.view.code() };
                faults.error(code, each.value.or(each.at), Loop::SHAPE);
            }
            return None;
        }
        let mut row = self.regions.last().and_then(|region| region.row);
        if let Some(each) = each {
            self.server_loop(each, parsed.as_ref(), row, faults);
            row = parsed.map(|parsed| (parsed.item, parsed.index));
        }
        if let Some(condition) = condition {
            self.server_condition(self.value(condition), row, faults);
        }
        Some(Region { next: node.next as usize, row })
    }

    fn server_loop(
        &self,
        each: &Attribute,
        parsed: Option<&Loop<'_>>,
        row: Option<(&str, Option<&str>)>,
        faults: &mut Faults<'_>,
    ) {
        match (parsed, row) {
            (None, _) => faults.error("server_for_invalid", each.value.or(each.at), Loop::SHAPE),
            (Some(&Loop { list, .. }), _) if !is_path(list) => faults.error(
                "server_for_invalid",
                list,
                "The server loops over a field, not an expression.",
            ),
            (Some(&Loop { list, .. }), Some((item, _))) if root(list) != item => {
                let message =
                    format_args!("In this row, a loop is over a field of {}.", Quote(item));
                faults.error("server_for_nested_scope", list, message)
            }
            _ => return,
        };
    }

    fn server_condition(
        &self,
        condition: &'a str,
        row: Option<(&str, Option<&str>)>,
        faults: &mut Faults<'_>,
    ) {
        let is_simple = is_path(trim(condition.trim_start_matches('!')));
        let is_field = |name: &str| self.server.roots.contains(name);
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
            faults.error(
                code,
                name,
                format_args!("In this row, a condition reads only fields of {}.", Quote(item)),
            );
        } else if !is_simple
            && !self.server.is_uncertain
            && let Some(name) = names.find(|name| !is_field(name))
        {
            let message = format_args!(
                "A server condition reads only server fields, and {} is none.",
                Quote(name)
            );
            faults
                .error("server_if_invalid", name, message)
                .among(self.server.roots.iter().copied());
        }
    }

    /// Checks where a tag puts data that comes from the request.
    fn request_data(&self, node: &Node, faults: &mut Faults<'_>) {
        const REGION: &str = "server_region_directive";
        let in_region = !self.regions.is_empty();
        if node.kind == NodeKind::Call {
            if in_region {
                faults.error(REGION, node.name, "A server region cannot hold a component call.");
            }
            return;
        }
        let is_field = |name: &&str| self.server.roots.contains(name);
        for attribute in self.view.markup.attributes(node) {
            let (name, value) = (&self.view.source[attribute.name], self.value(attribute));
            match attribute.directive {
                Some(Directive::For | Directive::Key | Directive::If | Directive::Lane) => {}
                Some(Directive::UnsafeHtml)
                    if in_region || self.names(value).iter().any(is_field) =>
                {
                    let message = "Data that is loaded for a request is never written as raw HTML.";
                    faults.error("ghtml_over_load_data", attribute.at, message);
                }
                Some(_) if in_region => {
                    let message = "A server region takes only `g:for`, `g:key` and `g:if`.";
                    faults.error(REGION, name, message);
                }
                None if name == "style" && self.is_tainted(attribute) => {
                    faults.error(
                        "server_url_tainted",
                        value,
                        "A style cannot hold data from the request.",
                    );
                }
                None if URL_ATTRIBUTES.has(name)
                    && !has_fixed_start(attribute, value)
                    && self.is_tainted(attribute) =>
                {
                    let message =
                        "A URL with data from the request needs a fixed start, such as `/items/`.";
                    faults.error("server_url_tainted", value, message);
                }
                _ => {}
            }
        }
    }

    fn is_tainted(&self, attribute: &Attribute) -> bool {
        let is_request_data = |name: &str| {
            let mut items = self.regions.iter().filter_map(|region| region.row);
            self.server.roots.contains(name)
                || self.server.parameters.contains(name)
                || items.any(|(item, _)| item == name)
        };
        match attribute.form {
            Form::Braced => {
                let value = self.value(attribute);
                let mut calls =
                    value.split("param(\"").skip(1).filter_map(|rest| rest.split('"').next());
                calls.any(|name| self.server.parameters.contains(name))
                    || self.names(value).into_iter().any(is_request_data)
            }
            Form::Quoted => interpolations(self.value(attribute)).any(|found| match found {
                Interpolation::Path(path) => is_request_data(root(path)),
                Interpolation::Parameter(name) => self.server.parameters.contains(name),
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
