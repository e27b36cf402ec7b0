//! The structure of a view or a fragment: a flat list of nodes, each before its descendants.

use std::fmt::Display;
use std::ops::Range;

use foldhash::HashMap;

use super::tags::{Attribute, Form, TagEnd};
use super::words::{first_word, is_exported, is_name, qualified, trim};
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, Quote, Reported, TOO_DEEP};
use crate::gwdk::vocabulary::directives::Directive;
use crate::gwdk::vocabulary::html::is_void;

/// How many open elements a closing tag is compared with before it is taken for a stray one.
const MAX_UNCLOSED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Element,
    Call,
    Text,
    Await,
    /// The `{:then}` or `{:catch}` part of an await block.
    Branch,
}

pub struct Node {
    pub kind: NodeKind,
    /// All of it.
    pub at: At,
    /// The opening tag or marker.
    pub opening: At,
    /// A tag's name, an await block's expression, or a branch's binding.
    pub name: At,
    /// The name in the closing tag, if there is one.
    pub closing: At,
    /// Whether the opening tag lacks its `>`.
    pub is_unfinished: bool,
    pub depth: u32,
    /// The index of the first node after its descendants.
    pub next: u32,
    attributes: Range<u32>,
}

#[derive(Default)]
pub struct Markup {
    pub nodes: Vec<Node>,
    pub attributes: Vec<Attribute>,
    /// Whether it has no syntax fault, so that the nodes are just what was meant.
    pub is_sound: bool,
    /// Whether reading stopped at the depth limit.
    pub is_partial: bool,
}

impl Markup {
    pub fn attributes(&self, node: &Node) -> &[Attribute] {
        &self.attributes[node.attributes.start as usize..node.attributes.end as usize]
    }

    pub fn directive(&self, node: &Node, directive: Directive) -> Option<&Attribute> {
        self.attributes(node).iter().find(|attribute| attribute.directive == Some(directive))
    }

    pub fn attribute(&self, source: &str, node: &Node, key: &str) -> Option<&Attribute> {
        self.attributes(node).iter().find(|attribute| attribute.key(source) == key)
    }

    /// The elements and calls, with their indexes.
    pub fn tags(&self) -> impl Iterator<Item = (usize, &Node)> {
        let is_tag = |node: &Node| matches!(node.kind, NodeKind::Element | NodeKind::Call);
        self.nodes.iter().enumerate().filter(move |(_, node)| is_tag(node))
    }

    /// The nodes that start before `offset`.
    pub fn before(&self, offset: usize) -> &[Node] {
        &self.nodes[..self.nodes.partition_point(|node| node.at.start() < offset)]
    }
}

struct Open {
    index: usize,
    /// Whether a fault that is reported already may be why it is never closed.
    is_excused: bool,
}

pub struct Reader<'a, 'f> {
    /// The source up to the end of the body.
    pub text: &'a str,
    pub at: usize,
    pub markup: Markup,
    pub lacks_brace: bool,
    open: Vec<Open>,
    /// By name, an element whose closing tag is indented less than it is. If one of that name
    /// around it is never closed, this is the one that lacks its tag.
    suspects: HashMap<&'a str, usize>,
    /// Blocks of another template language that are open, and reported.
    foreign: usize,
    code: &'static str,
    faults: &'f mut Faults<'a>,
}

pub fn parse<'a>(
    source: &'a str,
    body: &str,
    code: &'static str,
    max_depth: usize,
    faults: &mut Faults<'a>,
) -> Markup {
    let (body, before) = (At::of(source, body), faults.count);
    let mut reader = Reader {
        text: &source[..body.end()],
        at: body.start(),
        markup: Markup::default(),
        lacks_brace: false,
        open: Vec::new(),
        suspects: HashMap::default(),
        foreign: 0,
        code,
        faults,
    };
    while reader.at < body.end() && !reader.markup.is_partial {
        reader.step();
        if let Some(open) = reader.open.get(max_depth) {
            let message = format_args!(
                "This is nested more than {max_depth} deep, so the rest of the block is not \
                 checked. To raise the limit, start plimsoll with --max-document-depth."
            );
            reader.faults.warning(TOO_DEEP, reader.markup.nodes[open.index].opening, message);
            reader.open.iter_mut().for_each(|open| open.is_excused = true);
            reader.markup.is_partial = true;
        }
    }
    reader.abandon_to(0, body.end());
    reader.markup.is_sound = reader.faults.count == before;
    reader.markup
}

impl<'a> Reader<'a, '_> {
    pub fn bytes(&self) -> &'a [u8] {
        self.text.as_bytes()
    }

    pub fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.bytes()[self.at..].iter().take_while(|&&byte| skips(byte)).count();
    }

    pub fn fault(&mut self, at: At, message: impl Display) -> Reported<'a, '_> {
        self.faults.error(self.code, at, message)
    }

    fn step(&mut self) {
        let (start, bytes) = (self.at, self.bytes());
        let is_marker = |at: usize| matches!(bytes.get(at + 1), Some(b'#' | b':' | b'/' | b'@'));
        let mut stops = memchr::memchr2_iter(b'<', b'{', &bytes[start..]).map(|step| start + step);
        self.at = stops.find(|&at| bytes[at] == b'<' || is_marker(at)).unwrap_or(bytes.len());
        if !bytes[start..self.at].trim_ascii().is_empty() {
            self.add(NodeKind::Text, start, At::default());
        }
        match bytes[self.at..] {
            [] => {}
            [b'{', ..] => self.marker(),
            [_, b'/', ..] => self.closing_tag(),
            [_, b'!', ..] => self.comment(),
            [_, byte, ..] if byte.is_ascii_alphabetic() => self.opening_tag(),
            _ => {
                self.at += 1;
                let sign = At::new(self.at - 1, self.at);
                self.fault(sign, "In text, `<` is written `&lt;`.").fix(
                    "Write `&lt;`",
                    sign,
                    "&lt;",
                );
            }
        }
    }

    /// Adds a node that runs from `start` to here.
    fn add(&mut self, kind: NodeKind, start: usize, name: At) -> usize {
        let (at, index) = (At::new(start, self.at), self.markup.nodes.len());
        let first = self.markup.nodes.last().map_or(0, |last| last.attributes.end);
        self.markup.nodes.push(Node {
            kind,
            at,
            opening: at,
            name,
            closing: At::default(),
            is_unfinished: false,
            depth: self.open.len() as u32,
            next: index as u32 + 1,
            attributes: first..self.markup.attributes.len() as u32,
        });
        index
    }

    fn innermost(&self) -> Option<&Node> {
        self.open.last().map(|open| &self.markup.nodes[open.index])
    }

    /// Ends the innermost open node at `end`.
    fn close(&mut self, end: usize, closing: At) {
        let next = self.markup.nodes.len() as u32;
        if let Some(open) = self.open.pop() {
            let node = &mut self.markup.nodes[open.index];
            (node.at, node.closing, node.next) = (At::new(node.at.start(), end), closing, next);
        }
    }

    /// Ends and reports the open nodes beyond the first `depth`.
    fn abandon_to(&mut self, depth: usize, end: usize) {
        while let Some(&Open { index, is_excused }) = self.open[depth..].last() {
            let Node { kind, name, opening, .. } = self.markup.nodes[index];
            let tag = &self.text[name];
            match kind {
                _ if is_excused => {}
                NodeKind::Branch => {}
                NodeKind::Await => drop(self.fault(opening, "This block lacks its `{/await}`.")),
                _ => {
                    let suspect = self.suspects.remove(tag).filter(|&inner| inner > index);
                    let name = suspect.map_or(name, |inner| self.markup.nodes[inner].name);
                    self.fault(name, format_args!("{} is never closed.", Quote(tag)));
                }
            }
            self.close(end, At::default());
        }
    }

    /// How many open nodes lie around the innermost one that `fits`.
    fn find_open(&self, fits: impl Fn(&Node) -> bool) -> Option<usize> {
        let mut inner_first = self.open.iter().enumerate().rev().take(MAX_UNCLOSED);
        inner_first.find(|(_, open)| fits(&self.markup.nodes[open.index])).map(|(depth, _)| depth)
    }

    fn opening_tag(&mut self) {
        let start = self.at;
        self.at += 1;
        let name = self.word();
        let tag = &self.text[name];
        let (alias, component) = qualified(tag);
        let is_call = is_exported(component) && (alias.is_empty() || is_name(alias));
        let is_element =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        if !is_call && !tag.bytes().all(is_element) {
            let message =
                "An element's name is in lower case, and a component's starts with a capital.";
            self.fault(name, message);
        }
        let end = self.attributes();
        let index = self.add(if is_call { NodeKind::Call } else { NodeKind::Element }, start, name);
        if end == TagEnd::Missing {
            let node = &mut self.markup.nodes[index];
            node.is_unfinished = true;
            let attributes = self.markup.attributes(&self.markup.nodes[index]);
            if attributes.last().is_none_or(|last| last.form != Form::Broken) {
                self.fault(name, format_args!("The tag {} lacks its `>`.", Quote(tag)));
            }
        }
        if end == TagEnd::SelfClosing {
            return;
        }
        let next_tag = self.text[self.at..].trim_ascii_start().strip_prefix("</");
        if !is_void(tag) || next_tag.is_some_and(|next| next.starts_with(tag)) {
            self.open.push(Open { index, is_excused: end == TagEnd::Missing });
        } else if end == TagEnd::Open {
            let sign = At::new(self.at - 1, self.at);
            let message = format_args!("Every element must be closed: write `<{tag} />`.");
            self.fault(name, message).fix("Close the tag", sign, " />");
        }
    }

    /// The column of `offset`, if only blanks stand before it on its line.
    fn indent(&self, offset: usize) -> Option<usize> {
        let blanks = self.bytes()[..offset].iter().rev().take_while(|b| matches!(b, b' ' | b'\t'));
        Some(blanks.count()).filter(|blanks| self.bytes()[..offset - blanks].ends_with(b"\n"))
    }

    fn closing_tag(&mut self) {
        let start = self.at;
        self.at += 2;
        let name = self.word();
        let (tag, text) = (&self.text[name], self.text);
        self.skip_while(|byte| byte.is_ascii_whitespace());
        let is_finished = self.bytes().get(self.at) == Some(&b'>');
        self.at = if is_finished { self.at + 1 } else { name.end() };
        let whole = At::new(start, self.at);
        let is_partner = |node: &Node| node.kind != NodeKind::Branch && &text[node.name] == tag;
        let Some(depth) = self.find_open(is_partner) else {
            let open = self.innermost().filter(|node| !node.name.is_empty());
            let open = open.map(|node| &text[node.name]);
            self.open.iter_mut().rev().take(1).for_each(|open| open.is_excused = true);
            let message = format_args!("{} closes nothing that is open.", Quote(&text[whole]));
            self.fault(name.or(whole), message).among(open);
            return;
        };
        if !is_finished {
            self.fault(whole, "This closing tag lacks its `>`.");
        }
        self.abandon_to(depth + 1, start);
        let index = self.open[depth].index;
        if let Some(column) = self.indent(start)
            && self.indent(self.markup.nodes[index].at.start()).is_some_and(|own| own > column)
        {
            let suspect = self.suspects.entry(tag).or_insert(index);
            *suspect = index.max(*suspect);
        }
        self.close(self.at, name);
    }

    fn comment(&mut self) {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let end = if rest.starts_with("<!--") { "-->" } else { ">" };
        self.at += rest.find(end).map_or(rest.len(), |at| at + end.len());
        self.fault(At::new(start, self.at), "Markup cannot hold HTML comments or doctypes.");
    }

    fn marker(&mut self) {
        let start = self.at;
        let word = first_word(&self.text[start + 2..]).0;
        let sigil = self.bytes()[start + 1];
        if (sigil, word) == (b'#', "await") {
            let inner = self.braced().0;
            let awaited = trim(self.text[inner].get("#await".len()..).unwrap_or_default());
            if !awaited.starts_with("fetchJSON") {
                let message = "An await block starts with `{#await fetchJSON[Type](url)}`.";
                self.fault(At::new(start, self.at), message);
            }
            let index = self.add(NodeKind::Await, start, At::of(self.text, awaited));
            return self.open.push(Open { index, is_excused: false });
        }
        self.at += 2 + word.len();
        let after_word = self.at;
        self.skip_while(|byte| !matches!(byte, b'}' | b'{' | b'<' | b'\n' | b'\r'));
        let binding = trim(&self.text[after_word..self.at]);
        let is_finished = self.bytes().get(self.at) == Some(&b'}');
        self.at += usize::from(is_finished);
        let whole = At::new(start, self.at);
        let awaiting = self.find_open(|node| node.kind == NodeKind::Await).filter(|_| is_finished);
        match (sigil, word, awaiting) {
            (b':', "then" | "catch", Some(depth)) => self.branch(depth, word, binding, whole),
            (b'/', "await", Some(depth)) => {
                if self.branch_of(depth).is_none() {
                    self.fault(whole, "An await block needs a `{:then value}` part.");
                }
                self.abandon_to(depth + 1, start);
                self.close(self.at, whole);
            }
            (b':', ..) if self.foreign > 0 => {}
            (b'/', ..) if self.foreign > 0 => self.foreign -= 1,
            (_, "then" | "catch" | "await", _) => {
                self.fault(whole, "This belongs to no `{#await}` block, or lacks its `}`.");
            }
            _ => {
                self.foreign += usize::from(sigil == b'#');
                let advice = "Use `g:if`, `g:for` or `g:unsafe-html` on an element";
                let marker = Quote(&self.text[start..after_word]);
                self.fault(whole, format_args!("{marker} is not part of this language. {advice}."));
            }
        }
    }

    /// The open branch of the await block at `depth`.
    fn branch_of(&self, depth: usize) -> Option<&Node> {
        let node = &self.markup.nodes[self.open.get(depth + 1)?.index];
        Some(node).filter(|node| node.kind == NodeKind::Branch)
    }

    fn branch(&mut self, depth: usize, word: &str, binding: &str, whole: At) {
        let text = self.text;
        let before = self.branch_of(depth).map(|node| (&text[node.opening], &text[node.name]));
        let is_after_then = before.is_some_and(|(marker, _)| marker.starts_with("{:then"));
        if if word == "then" { before.is_some() } else { !is_after_then } {
            self.fault(
                whole,
                "An await block has one `{:then}`, and after it at most one `{:catch}`.",
            );
        } else if !is_name(binding) {
            self.fault(whole, format_args!("Expected one name, as in `{{:{word} value}}`."));
        } else if before.is_some_and(|(_, name)| name == binding) {
            self.fault(At::of(text, binding), "The error's name must differ from the value's.");
        }
        self.abandon_to(depth + 1, whole.start());
        let index = self.add(NodeKind::Branch, whole.start(), At::of(text, binding));
        self.open.push(Open { index, is_excused: false });
    }
}
