//! Completion in markup: tags, attributes, props, directives and their values.

use super::Completer;
use super::code::CodeContext;
use super::outer::is_word_char;
use crate::gwdk::editor::hover::signature;
use crate::gwdk::names::NameKind;
use crate::gwdk::project::Topic;
use crate::gwdk::route::parameters;
use crate::gwdk::span::Span32;
use crate::gwdk::syntax::{Attribute, Decl, Form, Markup, Node, NodeKind, is_name_char};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::directives::{Directive, LANES, MODIFIERS, SWAPS, ValueForm};
use crate::gwdk::vocabulary::html::{
    self, ARIA_ATTRIBUTES, ARIA_REFERENCES, ELEMENTS, GLOBAL_ATTRIBUTES,
};
use crate::lang::CompletionKind;

/// Whether the cursor is inside an attribute's quotes or braces, which may not be closed yet.
fn is_in_value(source: &str, attribute: &Attribute, offset: usize) -> bool {
    let has_marks = source[Span32::new(0, attribute.value.start())].ends_with(['"', '{']);
    has_marks && attribute.value.touches(offset)
}

/// Whether a directive can stand on a tag.
fn is_allowed_on(directive: Directive, tag: &str, is_call: bool) -> bool {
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

impl Completer<'_> {
    pub(super) fn markup(&mut self, markup: &Markup) {
        let offset = self.offset;
        let source = self.source;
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
            (Some(node), _) if node.kind == NodeKind::Await => self.code(CodeContext::Expression),
            _ if before.ends_with("</") => {
                let start = self.word.start();
                let is_open = |node: &&Node| node.at.end() >= start && node.at != node.opening;
                let is_tag = |node: &&Node| matches!(node.kind, NodeKind::Element | NodeKind::Call);
                let innermost = nodes.iter().filter(is_tag).rfind(is_open);
                self.all(innermost.map(|node| &source[node.name]), CompletionKind::Property);
            }
            _ if before.ends_with('<') => {
                self.shared(NameKind::Component, CompletionKind::Class);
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
            let route = self.query.analysis.file.value("route");
            self.all(route.into_iter().flat_map(parameters), CompletionKind::Field);
        } else if before.trim_ascii_end().ends_with('{') {
            self.code(CodeContext::Path);
        } else {
            return false;
        }
        true
    }

    fn attributes(&mut self, markup: &Markup, node: &Node) {
        let source = self.source;
        let tag = &source[node.name];
        let is_call = node.kind == NodeKind::Call;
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
        let attribute = |completer: &mut Self, name: &str, kind, takes, detail: Option<String>| {
            completer.offer(name, kind, |item| {
                item.detail = detail;
                item.snippet = match takes {
                    _ if has_value || name.ends_with(':') => None,
                    ValueForm::Nothing => None,
                    ValueForm::Expression => Some(format!("{name}={{$1}}")),
                    ValueForm::Text => Some(format!("{name}=\"$1\"")),
                };
            })
        };
        let project = self.query.project;
        let key = project.own.callee(tag).filter(|_| is_call);
        if let Some(callee) = key.and_then(|key| project.declaring_file(key, project.own)) {
            for mention in callee.mentions.iter().filter(|mention| mention.declares) {
                let (prefix, kind, takes) = match mention.kind {
                    NameKind::Prop => ("", CompletionKind::Property, ValueForm::Text),
                    NameKind::Emit => ("g:on:", CompletionKind::Event, ValueForm::Expression),
                    _ => continue,
                };
                let name = format!("{prefix}{}", callee.name_of(mention));
                attribute(self, &name, kind, takes, Some(signature(&callee.source, mention.at)));
            }
        }
        for &directive in Directive::ALL.iter().filter(|&&it| is_allowed_on(it, tag, is_call)) {
            let members = directive.members().into_iter().filter(|_| !is_call);
            for member in [""].into_iter().chain(members) {
                let name = format!("{}{member}", directive.name());
                let detail = Some(directive.about().to_owned());
                attribute(self, &name, CompletionKind::Keyword, directive.takes(), detail);
            }
        }
        let plain =
            [html::attributes(tag), GLOBAL_ATTRIBUTES, Words("class: style:"), ARIA_ATTRIBUTES];
        for name in plain.into_iter().flatten().filter(|_| !is_call) {
            let takes = if html::FLAGS.has(name) { ValueForm::Nothing } else { ValueForm::Text };
            attribute(self, name, CompletionKind::Property, takes, None);
        }
    }

    fn value(&mut self, markup: &Markup, node: &Node, attribute: &Attribute) {
        use Directive::*;
        let source = self.source;
        let name = &self.source[attribute.name];
        let is_braced = attribute.form == Form::Braced
            || source[Span32::new(0, attribute.value.start())].ends_with('{');
        let ids = markup.attributes.iter().filter(|other| other.key(source) == "id");
        let ids = ids.filter_map(|id| id.literal(source));
        match attribute.directive {
            Some(Lane) => self.values(LANES),
            Some(Swap) => self.values(SWAPS),
            Some(Post) => self.acts(),
            Some(Ref) => self.declared(|kind| kind == NameKind::Ref),
            Some(Target) => {
                self.replace(|c| is_word_char(c) || c == '#');
                ids.map(|id| format!("#{id}"))
                    .all(|id| self.offer(&id, CompletionKind::Value, |_| {}));
            }
            Some(On) => self.code(CodeContext::Handler),
            Some(For) if !source[attribute.value.start()..self.offset].contains(" in ") => {}
            Some(directive) if directive.takes() == ValueForm::Expression => {
                self.code(CodeContext::Expression)
            }
            _ if is_braced => self.code(CodeContext::Expression),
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
        let (file, project) = (&self.query.analysis.file, self.query.project);
        let own = file.lines_of("act").filter_map(|line| match line.decl {
            Decl::Endpoint { name, .. } => Some((&file.source[name], project.own, name)),
            _ => None,
        });
        let is_page = project.own.own_key().kind == NameKind::Page;
        let shared =
            project.offered(NameKind::Endpoint, project.own.package()).take_while(|_| !is_page);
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
        let routes = self.query.project.members(Topic::All).flat_map(|file| {
            let fixed = file.routes.iter().filter(|route| route.is_page && !route.is_dynamic());
            fixed.map(|route| &file.source[route.path])
        });
        self.all(routes, CompletionKind::Value);
    }
}
