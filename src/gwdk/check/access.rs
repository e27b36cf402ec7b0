//! Accessibility warnings, from the literal attributes of one view. Data gets the benefit of the doubt.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::View;
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, Quote};
use crate::gwdk::syntax::{Attribute, Node, NodeKind, trim};
use crate::gwdk::vocabulary::directives::Directive;
use crate::gwdk::vocabulary::html::{
    ARIA_ATTRIBUTES, ARIA_REFERENCES, NAMED_LANDMARKS, ROLES, WIDGET_ROLES, roles_with,
};

/// What the view's elements say of one another.
#[derive(Default)]
struct Page<'a> {
    ids: HashMap<&'a str, At>,
    /// The ids that labels are for.
    labelled: HashSet<&'a str>,
    has_dynamic_id: bool,
    has_dynamic_label: bool,
    /// For each index, how many nodes before it give a name to the elements around them.
    names_before: Vec<u32>,
}

pub fn check(view: View<'_>, faults: &mut Faults<'_>) {
    let page = survey(view, faults);
    let (mut heading, mut label_end) = (None, 0);
    for (index, node) in view.markup.tags() {
        if node.kind != NodeKind::Element || node.is_unfinished {
            continue;
        }
        let has_content = page.names_before[node.next as usize] > page.names_before[index];
        let element = Element::new(view, node, has_content);
        if element.tag == "label" {
            label_end = label_end.max(node.next as usize);
        }
        if let [b'h', digit @ b'1'..=b'6'] = *element.tag.as_bytes()
            && let Some(before) = heading.replace(digit).filter(|before| digit > before + 1)
        {
            let (tag, before) = (element.tag, char::from(before));
            let message = format_args!("`{tag}` skips a level after `h{before}`.");
            faults.warning("heading_order_skip", node.name, message);
        }
        element.check(&page, index < label_end, faults);
        for attribute in view.markup.attributes(node) {
            element.attribute(attribute, &page, faults);
        }
    }
}

fn survey<'a>(view: View<'a>, faults: &mut Faults<'_>) -> Page<'a> {
    let mut page = Page { has_dynamic_id: view.markup.is_partial, ..Page::default() };
    let mut names = 0;
    for node in &view.markup.nodes {
        page.names_before.push(names);
        let tag = view.tag(node);
        let mut is_name = node.kind != NodeKind::Element || tag == "slot";
        for attribute in
            view.markup.attributes(node).iter().filter(|_| node.kind == NodeKind::Element)
        {
            match (attribute.key(view.source), attribute.literal(view.source)) {
                ("id", None) => page.has_dynamic_id = true,
                ("id", Some(id)) if !id.is_empty() => match page.ids.entry(id) {
                    Entry::Vacant(entry) => drop(entry.insert(attribute.value)),
                    Entry::Occupied(first) => {
                        let message = format_args!("The id {} is repeated.", Quote(id));
                        faults.warning("duplicate_literal_id", id, message).first(*first.get());
                    }
                },
                ("for", None) => page.has_dynamic_label = true,
                ("for", Some(id)) if tag == "label" => drop(page.labelled.insert(id)),
                ("alt" | "title" | "aria-label" | "aria-labelledby" | "g:unsafe-html", value) => {
                    is_name |= value.is_none_or(|value| !trim(value).is_empty());
                }
                _ => {}
            }
        }
        names += u32::from(is_name);
    }
    page.names_before.push(names);
    page
}

struct Element<'a> {
    view: View<'a>,
    node: &'a Node,
    tag: &'a str,
    /// The role that it is given in so many words.
    role: Option<&'a str>,
    /// Whether it or something in it has text, or an attribute that stands for text.
    has_content: bool,
    has_dynamic_role: bool,
    native_role: Option<&'static str>,
    is_focusable: bool,
}

impl<'a> Element<'a> {
    /// Works out once what the check of each attribute may ask.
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

    fn check(&self, page: &Page<'_>, in_label: bool, faults: &mut Faults<'_>) {
        let (tag, name, native) = (self.tag, self.node.name, self.native_role);
        let after_name = At::new(name.end(), name.end());
        if tag == "img" && !self.has("alt") {
            let message = "An image needs `alt` text, which is empty if it is only decoration.";
            faults.warning("missing_img_alt", name, message).fix(
                "Add `alt`",
                after_name,
                " alt=\"\"",
            );
        }
        if tag == "button" && !self.has("type") {
            let message = "A button needs a `type`. Without one it submits any form around it.";
            faults.warning("missing_button_type", name, message);
        }
        let is_field = matches!(tag, "input" | "select" | "textarea")
            && !matches!(native, None | Some("button"));
        if is_field {
            let id = self.view.attribute(self.node, "id").map(|id| id.literal(self.view.source));
            let is_labelled = id.is_some_and(|id| {
                page.has_dynamic_label || id.is_some_and(|id| page.labelled.contains(id))
            });
            if !in_label && !is_labelled && !self.has_aria_name() {
                let message =
                    "This field needs a `<label>`, an `aria-label` or an `aria-labelledby`.";
                faults.warning("missing_form_label", name, message);
            }
        }
        let is_widget = self.role.is_some_and(|role| WIDGET_ROLES.has(role));
        let needs_name = matches!(native, Some("button" | "link")) || (is_widget && !is_field);
        if needs_name && !self.has_content && !self.has_value("value") {
            let message = "A screen reader has no name for this. Give it text or an `aria-label`.";
            faults.warning("missing_accessible_name", name, message);
            if native == Some("link") {
                faults.warning("empty_link_text", name, "This link has no text.");
            }
        }
        if let Some(role) =
            self.role.filter(|role| NAMED_LANDMARKS.has(role) && !self.has_aria_name())
        {
            let message =
                format_args!("A `{role}` landmark needs an `aria-label` or an `aria-labelledby`.");
            faults.warning("missing_landmark_name", role, message);
        }
        if let Some(click) = self.handler(|event| event == "click")
            && !self.is_control()
            && !(is_widget
                && self.is_focusable
                && self.handler(|event| event.starts_with("key")).is_some())
        {
            let message = "A keyboard cannot work this. Use a button, or add a widget `role`, a `tabindex` and a key handler.";
            faults.warning("interactive_semantics_missing", click.name, message);
        }
    }

    fn attribute(&self, attribute: &Attribute, page: &Page<'_>, faults: &mut Faults<'_>) {
        let source = self.view.source;
        let (key, value) = (&source[attribute.name], attribute.literal(source));
        let words = || value.unwrap_or_default().split_ascii_whitespace();
        let is_aria = key.starts_with("aria-");
        if is_aria && !ARIA_ATTRIBUTES.has(key) {
            let message = format_args!("{} is not an ARIA attribute.", Quote(key));
            faults.warning("invalid_aria_attribute", key, message).among(ARIA_ATTRIBUTES);
        }
        let is_reference =
            (is_aria && ARIA_REFERENCES.has(key)) || (key == "for" && self.tag == "label");
        if is_reference && !page.has_dynamic_id {
            for id in words().filter(|id| !page.ids.contains_key(id)) {
                let message = format_args!("Nothing in this view has the id {}.", Quote(id));
                faults
                    .warning("unresolved_accessibility_reference", id, message)
                    .among(page.ids.keys().copied());
            }
        }
        match (key, value) {
            ("role", _) => {
                let is_known = |role: &str| {
                    ROLES.has(role) || role.starts_with("doc-") || role.starts_with("graphics-")
                };
                for role in words().filter(|role| !is_known(role)) {
                    let message = format_args!("{} is not an ARIA role.", Quote(role));
                    faults.warning("invalid_aria_role", role, message).among(ROLES);
                }
            }
            ("tabindex", Some(value)) => match trim(value).parse::<i64>() {
                Ok(..=0) => {}
                Ok(_) => {
                    let message = "A positive `tabindex` upsets the order of focus. Use 0 or -1.";
                    faults.warning("positive_tabindex", value, message);
                }
                Err(_) => {
                    faults.warning(
                        "invalid_tabindex",
                        attribute.value.or(attribute.at),
                        "A `tabindex` is an integer.",
                    );
                }
            },
            ("aria-hidden", Some("true")) if self.is_focusable => {
                let message = "This can take focus, so it must not be hidden from screen readers.";
                faults.warning("aria_hidden_focusable", attribute.at, message);
            }
            _ => {
                if let Some(roles) = roles_with(key)
                    && !self.has_dynamic_role
                    && !self.role.or(self.native_role).is_some_and(|role| roles.has(role))
                {
                    let message = format_args!("`{key}` needs the role {roles}.");
                    faults.warning("aria_role_attribute_mismatch", key, message);
                }
            }
        }
    }
}
