//! The rules of each `g:` directive: its value, the tags that it is allowed on, and the directives
//! that it needs.

use super::view::View;
use crate::gwdk::problem::{Problems, Quote};
use crate::gwdk::route::parameters;
use crate::gwdk::span::Span32;
use crate::gwdk::steps::step;
use crate::gwdk::syntax::{
    Attribute, File, FileKind, Form, Node, NodeKind, Unique, is_exported, is_id_selector, is_name,
};
use crate::gwdk::vocabulary::directives::{Directive, MODIFIERS, SWAPS};
use crate::gwdk::vocabulary::html::is_void;

const CONTRACT: &str = "contract_reference_parse_error";
const SUBSCRIPTION: &str = "realtime_subscription_parse_error";

/// The `g:command`s and `g:query`s of a page, collected over all its markup.
pub struct Contracts {
    is_dynamic: bool,
    is_request_time: bool,
    command: Option<Span32>,
    has_query: bool,
}

impl Contracts {
    pub fn of(file: &File) -> Contracts {
        let is_dynamic = file.value("route").is_some_and(|path| parameters(path).next().is_some());
        let is_request_time = file.kind == FileKind::Page && file.is_request_time();
        Contracts { is_dynamic, is_request_time, command: None, has_query: false }
    }

    pub fn finish(self, problems: &mut Problems<'_>) {
        if let Some(command) = self.command.filter(|_| self.is_request_time && !self.has_query) {
            let message =
                "The page has no `g:query` to renew, so this command's answer replaces it.";
            problems.warning("ssr_command_no_client", command, message);
        }
    }
}

pub fn check(view: View<'_>, contracts: &mut Contracts, problems: &mut Problems<'_>) {
    // For each depth, whether the latest node there has a `g:if` or a `g:else-if`.
    let mut chains: Vec<bool> = Vec::new();
    for (index, node) in view.markup.nodes.iter().enumerate() {
        chains.resize(node.depth as usize + 1, false);
        let attributes = view.markup.attributes(node);
        let directives = attributes.iter().filter_map(|attribute| attribute.directive);
        let present = directives.fold(0, |bits, directive| bits | 1 << directive as u32);
        let follows_if = chains[node.depth as usize];
        let has_children = node.next as usize > index + 1;
        let find = |key| view.attribute(node, key);
        let may_be_file = |ty: &Attribute| ty.literal(view.source).is_none_or(|ty| ty == "file");
        let may_take_files = view.tag(node) == "input" && find("type").is_some_and(may_be_file);
        let has_path = present != 0 && find("action").or(find("href")).is_some();
        let tag = Tag { view, node, present, follows_if, has_children, may_take_files, has_path };
        chains[node.depth as usize] = tag.has(Directive::If) || tag.has(Directive::ElseIf);
        for attribute in attributes.iter().filter(|attribute| attribute.form != Form::Broken) {
            step();
            let name = &view.source[attribute.name];
            match attribute.directive {
                Some(directive) => tag.check(directive, attribute, contracts, problems),
                None if name.starts_with("g:") => unknown(view, name, problems),
                None => {}
            }
        }
    }
}

fn unknown(view: View<'_>, name: &str, problems: &mut Problems<'_>) {
    let problem =
        problems.error(view.code(), name, format_args!("There is no directive {}.", Quote(name)));
    let event = name.strip_prefix("g:on").unwrap_or(&name["g:".len()..]);
    if Directive::On.members().has(event) {
        problem.suggest(&format!("g:on:{event}"));
    } else {
        problem.suggest_from(Directive::ALL.iter().map(|directive| directive.name()));
    }
}

/// A tag whose directives are being checked.
struct Tag<'a> {
    view: View<'a>,
    node: &'a Node,
    /// A bit for each directive on it.
    present: u32,
    follows_if: bool,
    has_children: bool,
    may_take_files: bool,
    /// Whether it says where a command or a query is sent.
    has_path: bool,
}

impl Tag<'_> {
    fn has(&self, directive: Directive) -> bool {
        self.present & (1 << directive as u32) != 0
    }

    fn check(
        &self,
        directive: Directive,
        attribute: &Attribute,
        contracts: &mut Contracts,
        problems: &mut Problems<'_>,
    ) {
        use Directive::*;
        let view = self.view;
        let syntax = self.view.code();
        let (name, value) = (&view.source[attribute.name], attribute.word(view.source));
        let tag = view.tag(self.node);
        let member = &name[directive.name().len()..];
        let is_call = self.node.kind == NodeKind::Call;
        let reference = if directive == Subscribe { SUBSCRIPTION } else { CONTRACT };
        let (code, place, complaint) = match directive {
            Event => (CONTRACT, name, "cannot be used: a domain event comes from a command"),
            Else if attribute.form != Form::Flag => (syntax, name, "takes no value"),
            Else | ElseIf if !self.follows_if => {
                (syntax, name, "must come right after an element with `g:if` or `g:else-if`")
            }
            Else | Lane => return,
            _ if value.is_empty() && attribute.form != Form::Braced => {
                (reference, name, "needs a value")
            }
            On => return modifiers(member, syntax, name, problems),
            Bind if is_call => return,
            Bind | Message if !directive.members().has(member) => {
                let (members, family) = (directive.members(), directive.name());
                let message = format_args!("`{family}` is followed by {members}.");
                let at = if member.is_empty() { name } else { member };
                problems.error(syntax, at, message).suggest_from(members);
                return;
            }
            Post | Target | Swap | Command if tag != "form" => {
                (CONTRACT, name, "belongs on a form")
            }
            Post if !is_name(value) => (CONTRACT, value, "is not the name of an `act`"),
            Target if !is_id_selector(value) => (CONTRACT, value, "is not a target: write \"#id\""),
            Swap if !SWAPS.has(value) => {
                let problem = problems.error(CONTRACT, value, format_args!("Expected {SWAPS}."));
                problem.suggest_from(SWAPS);
                return;
            }
            Swap if !self.has(Target) => (CONTRACT, name, "needs a `g:target` beside it"),
            Command if self.has(Query) => (CONTRACT, name, "cannot stand beside `g:query`"),
            Subscribe if !self.has(Query) => (SUBSCRIPTION, name, "needs a `g:query` beside it"),
            Command | Query | Subscribe if !is_contract(value) => {
                (reference, value, "is not a Go type: write \"pkg.Type\"")
            }
            Command | Query => {
                contracts.has_query |= directive == Query;
                if self.has_path || !contracts.is_dynamic {
                    contracts.command =
                        contracts.command.or((directive == Command).then_some(attribute.at));
                    return;
                }
                let complaint = "needs a path of its own, as the page's route is dynamic";
                ("contract_route_invalid", name, complaint)
            }
            MaxFileSize | MaxFiles if !self.may_take_files => {
                (CONTRACT, name, "belongs on `<input type=\"file\" />`")
            }
            UnsafeHtml if attribute.form != Form::Braced => {
                (syntax, name, "takes an expression in braces")
            }
            UnsafeHtml if self.has_children || is_void(tag) => {
                (syntax, name, "needs an element that can have content, and has none")
            }
            UnsafeHtml if self.has(For) || self.has(Key) || self.has(Bind) => {
                (syntax, name, "cannot stand beside `g:for`, `g:key` or `g:bind:`")
            }
            Transition | Animate if attribute.literal(view.source).is_none() => {
                (syntax, name, "takes a name in quotes")
            }
            _ => return,
        };
        if !place.is_empty() {
            problems.error(code, place, format_args!("{} {complaint}.", Quote(place)));
        }
    }
}

fn is_contract(value: &str) -> bool {
    value.rsplit_once('.').is_some_and(|(package, ty)| {
        !package.is_empty() && !package.contains(char::is_whitespace) && is_exported(ty)
    })
}

/// Checks `EVENT.modifier...`, which follows `g:on:`.
fn modifiers(member: &str, code: &'static str, name: &str, problems: &mut Problems<'_>) {
    let mut in_parentheses = false;
    let mut parts = member.split(|c| {
        in_parentheses = (in_parentheses || c == '(') && c != ')';
        c == '.' && !in_parentheses
    });
    if parts.next().is_none_or(str::is_empty) {
        problems.error(code, name, "`g:on:` is followed by an event, as in `g:on:click`.");
    }
    let mut unique = Unique::default();
    let mut timing = None;
    for part in parts {
        let (word, argument) = part.split_at(part.find('(').unwrap_or(part.len()));
        let is_timed = matches!(word, "debounce" | "throttle");
        let delay = argument.strip_prefix('(').and_then(|delay| delay.strip_suffix("s)"));
        let is_delay =
            |delay: &str| delay.trim_end_matches('m').parse().is_ok_and(|n: f64| n > 0.0);
        if !MODIFIERS.has(word) {
            let message = format_args!("An event's modifier is {MODIFIERS}.");
            let problem = problems.error(code, if word.is_empty() { name } else { word }, message);
            problem.suggest_from(MODIFIERS);
        } else if is_timed && !delay.is_some_and(is_delay) {
            problems.error(code, part, format_args!("Expected a delay, as in `{word}(80ms)`."));
        } else if !is_timed && !argument.is_empty() {
            problems.error(code, argument, format_args!("`{word}` takes no argument."));
        } else if is_timed && let Some(first) = timing.replace(word) {
            let problem =
                problems.error(code, word, "A handler has only one `debounce` or `throttle`.");
            problem.related(first);
        } else {
            unique.add(word, code, "modifier", problems);
        }
    }
}
