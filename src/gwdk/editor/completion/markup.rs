//! Completion in markup: tags, attributes, props, directives and their values.

use super::Offers;
use super::code::Code;
use super::outer::is_word_char;
use crate::gwdk::at::At;
use crate::gwdk::editor::hover::signature;
use crate::gwdk::names::Kind;
use crate::gwdk::project::Topic;
use crate::gwdk::route::parameters;
use crate::gwdk::syntax::{Attribute, Decl, Form, Markup, Node, NodeKind, is_name_char};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::directives::{Directive, LANES, MODIFIERS, SWAPS, Takes};
use crate::gwdk::vocabulary::html::{
    self, ARIA_ATTRIBUTES, ARIA_REFERENCES, ELEMENTS, GLOBAL_ATTRIBUTES,
};
use crate::lang::CompletionKind;

/// Whether the cursor is inside an attribute's quotes or braces, which may not be closed yet.
fn is_in_value(source: &str, attribute: &Attribute, offset: usize) -> bool {
    let has_marks = source[At::new(0, attribute.value.start())].ends_with(['"', '{']);
    has_marks && attribute.value.touches(offset)
}

/// Whether a directive can stand on a tag.
fn suits(directive: Directive, tag: &str, is_call: bool) -> bool {
    use Directive::*;
    match directive {
        Event => false,
        Post | Target | Swap | Command => tag == "form",
        MaxFileSize | MaxFiles => tag == "input",
        Message => matches!(tag, "input" | "select" | "textarea"),
        Bind => is_call || matches!(tag, "input" | "select" | "textarea"),
        Slot => tag == "template",
        Island => is_call,
        _ => true,
    }
}

impl Offers<'_> {
    pub(super) fn markup(&mut self, markup: &Markup) {
        let (offset, source) = (self.offset, self.source);
        let nodes = markup.before(offset);
        let in_opening = |node: &&Node| {
            offset < node.opening.end() || (node.is_unfinished && offset <= node.opening.end())
        };
        let inside = nodes.last().filter(|node| node.kind != NodeKind::Text).filter(in_opening);
        let mut attributes = inside.map_or(&[][..], |node| markup.attributes(node)).iter();
        let valued = attributes.find(|attribute| is_in_value(source, attribute, offset));
        let before = self.replace(is_word_char);
        match (inside, valued) {
            (Some(node), Some(attribute)) => self.value(markup, node, attribute),
            (Some(node), _) if node.kind == NodeKind::Await => self.code(Code::Expression),
            _ if before.ends_with("</") => {
                let start = self.word.start();
                let is_open = |node: &&Node| node.at.end() >= start && node.at != node.opening;
                let tags = nodes
                    .iter()
                    .rev()
                    .filter(|node| matches!(node.kind, NodeKind::Element | NodeKind::Call));
                self.all(
                    tags.filter(is_open).take(1).map(|node| &source[node.name]),
                    CompletionKind::Property,
                );
            }
            _ if before.ends_with('<') => {
                self.shared(Kind::Component, CompletionKind::Class);
                self.all(ELEMENTS, CompletionKind::Property);
            }
            (Some(node), _) if node.kind != NodeKind::Branch => self.attributes(markup, node),
            _ if before.ends_with("{#") || before.ends_with("{/") => {
                self.all(["await"], CompletionKind::Keyword)
            }
            _ if before.ends_with("{:") => self.all(["then", "catch"], CompletionKind::Keyword),
            _ => drop(self.interpolation()),
        }
    }

    /// Offers names if the cursor is in an interpolation, and returns whether it is.
    fn interpolation(&mut self) -> bool {
        let before = self.replace(|c| is_name_char(c) || c == '.');
        if before.trim_end_matches(['"', '\\']).ends_with("{param(") {
            let route = self.request.analysis.file.value("route");
            self.all(route.into_iter().flat_map(parameters), CompletionKind::Field);
        } else if before.trim_ascii_end().ends_with('{') {
            self.code(Code::Path);
        } else {
            return false;
        }
        true
    }

    fn attributes(&mut self, markup: &Markup, node: &Node) {
        let (source, tag, is_call) =
            (self.source, &self.source[node.name], node.kind == NodeKind::Call);
        let before = self.replace(|c| is_word_char(c) || c == ':');
        let typed = &source[self.word.start()..self.offset];
        if !before.is_empty() && !before.ends_with([' ', '\t']) || typed.starts_with('.') {
            return;
        } else if typed.starts_with("g:on:") && typed.contains('.') {
            self.replace(is_name_char);
            return self.values(MODIFIERS);
        }
        let others =
            markup.attributes(node).iter().filter(|other| !other.name.touches(self.offset));
        self.seen.extend(others.map(|other| source[other.name].to_owned()));
        let has_value = source[self.word.end()..].starts_with('=');
        let attribute = |offers: &mut Self, name: &str, kind, takes, detail: Option<String>| {
            offers.offer(name, kind, |item| {
                item.detail = detail;
                item.snippet = match takes {
                    _ if has_value || name.ends_with(':') => None,
                    Takes::Nothing => None,
                    Takes::Expression => Some(format!("{name}={{$1}}")),
                    Takes::Text => Some(format!("{name}=\"$1\"")),
                };
            })
        };
        let project = self.request.project;
        if let Some(callee) = project
            .own
            .callee(tag)
            .filter(|_| is_call)
            .and_then(|key| project.home(key, project.own))
        {
            for mention in callee.mentions.iter().filter(|mention| mention.declares) {
                let (name, detail) =
                    (callee.name_of(mention), || Some(signature(&callee.source, mention.at)));
                match mention.kind {
                    Kind::Prop => {
                        attribute(self, name, CompletionKind::Property, Takes::Text, detail())
                    }
                    Kind::Emit => attribute(
                        self,
                        &format!("g:on:{name}"),
                        CompletionKind::Event,
                        Takes::Expression,
                        detail(),
                    ),
                    _ => continue,
                };
            }
        }
        for &directive in Directive::ALL.iter().filter(|&&directive| suits(directive, tag, is_call))
        {
            let members = directive.members().into_iter().filter(|_| !is_call);
            for name in [""]
                .into_iter()
                .chain(members)
                .map(|member| format!("{}{member}", directive.name()))
            {
                attribute(
                    self,
                    &name,
                    CompletionKind::Keyword,
                    directive.takes(),
                    Some(directive.about().to_owned()),
                );
            }
        }
        let plain =
            [html::attributes(tag), GLOBAL_ATTRIBUTES, Words("class: style:"), ARIA_ATTRIBUTES];
        for name in plain.into_iter().flatten().filter(|_| !is_call) {
            let takes = if html::FLAGS.has(name) { Takes::Nothing } else { Takes::Text };
            attribute(self, name, CompletionKind::Property, takes, None);
        }
    }

    fn value(&mut self, markup: &Markup, node: &Node, attribute: &Attribute) {
        use Directive::*;
        let (source, name) = (self.source, &self.source[attribute.name]);
        let is_braced = attribute.form == Form::Braced
            || source[At::new(0, attribute.value.start())].ends_with('{');
        let ids = markup
            .attributes
            .iter()
            .filter(|other| other.key(source) == "id")
            .filter_map(|id| id.literal(source));
        match attribute.directive {
            Some(Lane) => self.values(LANES),
            Some(Swap) => self.values(SWAPS),
            Some(Post) => self.acts(),
            Some(Ref) => self.declared(|kind| kind == Kind::Ref),
            Some(Target) => {
                self.replace(|c| is_word_char(c) || c == '#');
                ids.map(|id| format!("#{id}"))
                    .all(|id| self.offer(&id, CompletionKind::Value, |_| {}));
            }
            Some(On) => self.code(Code::Handler),
            Some(For) if !source[attribute.value.start()..self.offset].contains(" in ") => {}
            Some(directive) if directive.takes() == Takes::Expression => {
                self.code(Code::Expression)
            }
            _ if is_braced => self.code(Code::Expression),
            _ if self.interpolation() => {}
            _ if name == "for" || ARIA_REFERENCES.has(name) => {
                self.replace(is_word_char);
                self.all(ids, CompletionKind::Value);
            }
            _ if name == "href" => self.routes(),
            _ => {
                self.replace(is_word_char);
                self.values(html::values(&source[node.name], name));
            }
        }
    }

    /// A page offers its own actions, and any other file those of its package.
    fn acts(&mut self) {
        let (file, project) = (&self.request.analysis.file, self.request.project);
        let own = file.lines_of("act").filter_map(|line| match line.decl {
            Decl::Endpoint { name, .. } => Some((&file.source[name], project.own, name)),
            _ => None,
        });
        let is_page = project.own.own_key().kind == Kind::Page;
        let shared =
            project.offered(Kind::Endpoint, project.own.package()).take_while(|_| !is_page);
        for (name, file, at) in own.chain(shared) {
            let line = signature(&file.source, at);
            if line.starts_with("act")
                && !self.offer(name, CompletionKind::Method, |item| item.detail = Some(line))
            {
                return;
            }
        }
    }

    fn routes(&mut self) {
        self.replace(|c| is_word_char(c) || c == '/');
        let routes = self.request.project.members(Topic::All).flat_map(|file| {
            let fixed = file.routes.iter().filter(|route| route.is_page && !route.is_dynamic());
            fixed.map(|route| &file.source[route.path])
        });
        self.all(routes, CompletionKind::Value);
    }
}
