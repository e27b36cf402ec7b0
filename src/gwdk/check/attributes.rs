//! Ordinary attributes: their names, and the values that would be unsafe.

use super::view::View;
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::syntax::{Attribute, Form, NodeKind, trim};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::directives::UNITS;
use crate::gwdk::vocabulary::html::URL_ATTRIBUTES;

pub fn check(view: View<'_>, problems: &mut Problems<'_>) {
    let source = view.source;
    let code = view.code();
    for (_, node) in view.markup.tags() {
        let is_element = node.kind == NodeKind::Element;
        let mut id = None;
        if view.tag(node) == "script" {
            problems.error(code, node.name, "Markup cannot hold a script. Use a `js` block.");
        }
        for attribute in view.markup.attributes(node) {
            let (key, value) = (attribute.key(source), &source[attribute.value]);
            if key == "id"
                && let Some(first) = id.replace(attribute.at)
            {
                problems.error(code, attribute.at, "An element has only one id.").related(first);
            }
            match attribute.form {
                Form::Spread if is_element || trim(value) != "...props" => {
                    let message = "Only a component call takes braces alone, as `{...props}`.";
                    problems.error(code, attribute.at, message);
                }
                Form::Class | Form::Id if value.is_empty() => {
                    problems.error(code, attribute.at, "Expected a name after this.");
                }
                Form::Braced if trim(value).is_empty() => {
                    problems.error(code, attribute.at, "The braces must hold an expression.");
                }
                Form::Flag | Form::Quoted | Form::Braced if !key.starts_with("g:") => {
                    named(view, attribute, is_element, problems);
                }
                _ => {}
            }
        }
    }
}

fn is_attribute_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | ':'))
}

fn named(view: View<'_>, attribute: &Attribute, is_element: bool, problems: &mut Problems<'_>) {
    let written = &view.source[attribute.name];
    let code = view.code();
    let family = written.split_once(':').map(|(family, _)| family);
    let (name, unit) = match written.split_once('.') {
        Some((name, unit)) if family == Some("style") => (name, Some(unit)),
        _ => (written, None),
    };
    if let Some(unit) = unit.filter(|unit| !UNITS.has(unit)) {
        problems.error(code, unit, format_args!("The unit must be {UNITS}.")).suggest_from(UNITS);
    }
    if !is_attribute_name(name) || name.ends_with(':') {
        problems.error(code, name, format_args!("{} cannot be an attribute's name.", Quote(name)));
    } else if !is_element {
    } else if matches!(family, Some("class" | "style")) && attribute.form != Form::Braced {
        problems.error(code, name, format_args!("{} takes an expression in braces.", Quote(name)));
    } else if name.len() > 2 && name.as_bytes()[..2].eq_ignore_ascii_case(b"on") {
        let event = Quote(&name[2..]);
        let message = format_args!("Inline handlers are not allowed. Use `g:on:` for {event}.");
        problems.error(code, name, message);
    } else if name.eq_ignore_ascii_case("srcdoc") {
        problems.error(code, name, "`srcdoc` is not allowed.");
    } else if URL_ATTRIBUTES.has(name) {
        url(view, attribute, problems);
    }
}

fn url(view: View<'_>, attribute: &Attribute, problems: &mut Problems<'_>) {
    if attribute.form == Form::Flag {
        problems.error(view.code(), attribute.name, "This attribute needs a URL.");
    }
    let is_list = &view.source[attribute.name] == "srcset";
    let urls = attribute.literal(view.source).unwrap_or_default().split(|c| is_list && c == ',');
    let is_allowed =
        |scheme: &str| Words("http https mailto tel").has(&scheme.to_ascii_lowercase());
    for url in urls.map(trim).filter(|url| !is_safe_url(url, is_allowed)) {
        let message =
            "A URL is relative or http, https, mailto or tel, and never starts with `//`.";
        problems.error(view.code(), url, message);
    }
}

pub fn is_safe_url(url: &str, is_allowed: impl Fn(&str) -> bool) -> bool {
    let end = url.find([':', '/', '?', '#']).filter(|&end| url[end..].starts_with(':'));
    !url.starts_with("//")
        && !url.starts_with("/\\")
        && !url.contains(char::is_control)
        && end.is_none_or(|end| is_allowed(&url[..end]))
}
