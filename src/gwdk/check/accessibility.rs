//! Accessibility warnings for one view. Only literal attributes are judged: a value that comes from
//! data is assumed to be right.

use std::collections::hash_map::Entry;

use super::view::View;
use crate::gwdk::name_map::NameMap;
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{Attribute, Node, NodeKind, trim};
use crate::gwdk::vocabulary::directives::Directive;
use crate::gwdk::vocabulary::html::{
    ARIA_ATTRIBUTES, ARIA_REFERENCES, NAMED_LANDMARKS, ROLES, WIDGET_ROLES, roles_with,
};

/// What the checks of one element need to know about the rest of the view.
#[derive(Default)]
struct ViewFacts<'a> {
    ids: NameMap<&'a str, Span32>,
    /// The ids that labels are for.
    labelled: NameMap<&'a str>,
    has_dynamic_id: bool,
    has_dynamic_label: bool,
    /// For each node index, how many earlier nodes give an accessible name to their ancestors. The
    /// difference between two entries says whether a subtree has any.
    names_before: Vec<u32>,
}

pub fn check(view: View<'_>, problems: &mut Problems<'_>) {
    let facts = collect_facts(view, problems);
    let mut heading = None;
    let mut label_end = 0;
    for (index, node) in view.markup.tags() {
        if node.kind != NodeKind::Element || node.is_unfinished {
            continue;
        }
        let has_content = facts.names_before[node.next as usize] > facts.names_before[index];
        let element = Element::new(view, node, has_content);
        if element.tag == "label" {
            label_end = label_end.max(node.next as usize);
        }
        if let [b'h', digit @ b'1'..=b'6'] = *element.tag.as_bytes()
            && let Some(before) = heading.replace(digit).filter(|before| digit > before + 1)
        {
            let (tag, before) = (element.tag, char::from(before));
            let message = format_args!("`{tag}` skips a level after `h{before}`.");
            problems.warning("heading_order_skip", node.name, message);
        }
        element.check(&facts, index < label_end, problems);
        for attribute in view.markup.attributes(node) {
            element.attribute(attribute, &facts, problems);
        }
    }
}

fn collect_facts<'a>(view: View<'a>, problems: &mut Problems<'_>) -> ViewFacts<'a> {
    let mut facts = ViewFacts { has_dynamic_id: view.markup.is_partial, ..ViewFacts::default() };
    let mut names = 0;
    for node in &view.markup.nodes {
        facts.names_before.push(names);
        let tag = view.tag(node);
        let mut is_name = node.kind != NodeKind::Element || tag == "slot";
        let is_element = node.kind == NodeKind::Element;
        for attribute in view.markup.attributes(node).iter().filter(|_| is_element) {
            match (attribute.key(view.source), attribute.literal(view.source)) {
                ("id", None) => facts.has_dynamic_id = true,
                ("id", Some(id)) if !id.is_empty() => match facts.ids.entry(id) {
                    Entry::Vacant(entry) => drop(entry.insert(attribute.value)),
                    Entry::Occupied(first) => {
                        let message = format_args!("The id {} is repeated.", Quote(id));
                        problems.warning("duplicate_literal_id", id, message).related(*first.get());
                    }
                },
                ("for", None) => facts.has_dynamic_label = true,
                ("for", Some(id)) if tag == "label" => drop(facts.labelled.add(id)),
                ("alt" | "title" | "aria-label" | "aria-labelledby" | "g:unsafe-html", value) => {
                    is_name |= value.is_none_or(|value| !trim(value).is_empty());
                }
                _ => {}
            }
        }
        names += u32::from(is_name);
    }
    facts.names_before.push(names);
    facts
}

struct Element<'a> {
    view: View<'a>,
    node: &'a Node,
    tag: &'a str,
    /// Its explicit `role` attribute.
    role: Option<&'a str>,
    /// Whether it or something in it has text, or an attribute that stands for text.
    has_content: bool,
    has_dynamic_role: bool,
    native_role: Option<&'static str>,
    is_focusable: bool,
}

impl<'a> Element<'a> {
    /// Computes once what the checks of its attributes need.
    fn new(view: View<'a>, node: &'a Node, has_content: bool) -> Self {
        let written = view.attribute(node, "role").map(|role| role.literal(view.source));
        let mut element = Element {
            view,
            node,
            tag: view.tag(node),
            role: written.flatten().and_then(|role| role.split_ascii_whitespace().next()),
            has_content,
            has_dynamic_role: written == Some(None),
            native_role: None,
            is_focusable: false,
        };
        element.native_role = element.role_of_tag();
        element.is_focusable = element.takes_focus();
        element
    }

    fn has(&self, key: &str) -> bool {
        self.view.attribute(self.node, key).is_some()
    }

    fn has_value(&self, key: &str) -> bool {
        let attribute = self.view.attribute(self.node, key);
        attribute.is_some_and(|attribute| !trim(&self.view.source[attribute.value]).is_empty())
    }

    fn has_aria_name(&self) -> bool {
        self.has_value("aria-label") || self.has_value("aria-labelledby")
    }

    /// The role that its tag gives it, among those that the checks ask about.
    fn role_of_tag(&self) -> Option<&'static str> {
        Some(match self.tag {
            "a" | "area" if self.has("href") => "link",
            "button" | "summary" => "button",
            "select" => "listbox",
            "textarea" => "textbox",
            "option" => "option",
            "tr" => "row",
            "th" => "columnheader",
            "input" => match self.view.literal(self.node, "type") {
                Some("hidden") => return None,
                Some("button" | "submit" | "reset" | "image") => "button",
                Some("checkbox") => "checkbox",
                Some("radio") => "radio",
                _ => "textbox",
            },
            _ => return None,
        })
    }

    fn is_control(&self) -> bool {
        !matches!(self.native_role, None | Some("row" | "columnheader"))
    }

    fn takes_focus(&self) -> bool {
        let tabindex = self.view.attribute(self.node, "tabindex");
        match tabindex.map(|tabindex| tabindex.literal(self.view.source)) {
            Some(value) => !value.is_some_and(|value| trim(value).starts_with('-')),
            None => self.is_control() && !self.has("disabled"),
        }
    }

    fn handler(&self, is_event: impl Fn(&str) -> bool) -> Option<&'a Attribute> {
        self.view.markup.attributes(self.node).iter().find(|attribute| {
            let member = || &self.view.source[attribute.name][Directive::On.name().len()..];
            attribute.directive == Some(Directive::On)
                && member().split('.').next().is_some_and(&is_event)
        })
    }

    fn check(&self, facts: &ViewFacts<'_>, in_label: bool, problems: &mut Problems<'_>) {
        let Element { tag, native_role: native, .. } = *self;
        let name = self.node.name;
        let after_name = Span32::new(name.end(), name.end());
        if tag == "img" && !self.has("alt") {
            let message = "An image needs `alt` text, which is empty if it is only decoration.";
            let problem = problems.warning("missing_img_alt", name, message);
            problem.fix("Add `alt`", after_name, " alt=\"\"");
        }
        if tag == "button" && !self.has("type") {
            let message = "A button needs a `type`. Without one it submits any form around it.";
            problems.warning("missing_button_type", name, message);
        }
        let is_field = matches!(tag, "input" | "select" | "textarea")
            && !matches!(native, None | Some("button"));
        if is_field {
            let id = self.view.attribute(self.node, "id").map(|id| id.literal(self.view.source));
            let is_labelled = id.is_some_and(|id| {
                facts.has_dynamic_label || id.is_some_and(|id| facts.labelled.contains_key(id))
            });
            if !in_label && !is_labelled && !self.has_aria_name() {
                let message =
                    "This field needs a `<label>`, an `aria-label` or an `aria-labelledby`.";
                problems.warning("missing_form_label", name, message);
            }
        }
        let is_widget = self.role.is_some_and(|role| WIDGET_ROLES.has(role));
        let needs_name = matches!(native, Some("button" | "link")) || (is_widget && !is_field);
        if needs_name && !self.has_content && !self.has_value("value") {
            let message = "A screen reader has no name for this. Give it text or an `aria-label`.";
            problems.warning("missing_accessible_name", name, message);
            if native == Some("link") {
                problems.warning("empty_link_text", name, "This link has no text.");
            }
        }
        let landmark = self.role.filter(|role| NAMED_LANDMARKS.has(role));
        if let Some(role) = landmark.filter(|_| !self.has_aria_name()) {
            let message =
                format_args!("A `{role}` landmark needs an `aria-label` or an `aria-labelledby`.");
            problems.warning("missing_landmark_name", role, message);
        }
        let has_key_handler = || self.handler(|event| event.starts_with("key")).is_some();
        if let Some(click) = self.handler(|event| event == "click")
            && !self.is_control()
            && !(is_widget && self.is_focusable && has_key_handler())
        {
            let message = "A keyboard cannot work this. Use a button, or add a widget `role`, a `tabindex` and a key handler.";
            problems.warning("interactive_semantics_missing", click.name, message);
        }
    }

    fn attribute(&self, attribute: &Attribute, facts: &ViewFacts<'_>, problems: &mut Problems<'_>) {
        let source = self.view.source;
        let (key, value) = (&source[attribute.name], attribute.literal(source));
        step();
        let words = || value.unwrap_or_default().split_ascii_whitespace();
        let is_aria = key.starts_with("aria-");
        if is_aria && !ARIA_ATTRIBUTES.has(key) {
            let message = format_args!("{} is not an ARIA attribute.", Quote(key));
            problems.warning("invalid_aria_attribute", key, message).suggest_from(ARIA_ATTRIBUTES);
        }
        let is_reference =
            (is_aria && ARIA_REFERENCES.has(key)) || (key == "for" && self.tag == "label");
        if is_reference && !facts.has_dynamic_id {
            for id in words().inspect(|_| step()).filter(|id| !facts.ids.contains_key(id)) {
                let message = format_args!("Nothing in this view has the id {}.", Quote(id));
                let problem = problems.warning("unresolved_accessibility_reference", id, message);
                problem.suggest_from(facts.ids.keys().copied());
            }
        }
        match (key, value) {
            ("role", _) => {
                let is_known = |role: &str| {
                    ROLES.has(role) || role.starts_with("doc-") || role.starts_with("graphics-")
                };
                for role in words().filter(|role| !is_known(role)) {
                    let message = format_args!("{} is not an ARIA role.", Quote(role));
                    problems.warning("invalid_aria_role", role, message).suggest_from(ROLES);
                }
            }
            ("tabindex", Some(value)) => match trim(value).parse::<i64>() {
                Ok(..=0) => {}
                Ok(_) => {
                    let message = "A positive `tabindex` upsets the order of focus. Use 0 or -1.";
                    problems.warning("positive_tabindex", value, message);
                }
                Err(_) => {
                    let message = "A `tabindex` is an integer.";
                    problems.warning("invalid_tabindex", attribute.value.or(attribute.at), message);
                }
            },
            ("aria-hidden", Some("true")) if self.is_focusable => {
                let message = "This can take focus, so it must not be hidden from screen readers.";
                problems.warning("aria_hidden_focusable", attribute.at, message);
            }
            _ => {
                if let Some(roles) = roles_with(key)
                    && !self.has_dynamic_role
                    && !self.role.or(self.native_role).is_some_and(|role| roles.has(role))
                {
                    let message = format_args!("`{key}` needs the role {roles}.");
                    problems.warning("aria_role_attribute_mismatch", key, message);
                }
            }
        }
    }
}
