//! The parser for the structure of a view or a fragment.
//!
//! It keeps a stack of the open nodes, and so does not recurse. A closing tag is matched with the
//! nearest open element of that name, and the elements between them are reported as unclosed.

use foldhash::HashMap;

use super::tags::{MarkupParser, OpenNode, TagEnd};
use super::words::{first_word, is_exported, is_name, qualified, trim};
use super::{Form, Markup, Node, NodeKind};
use crate::gwdk::problem::{Problems, Quote, TOO_DEEP};
use crate::gwdk::span::Span32;

use crate::gwdk::steps::step;
use crate::gwdk::vocabulary::html::is_void;

/// How many open elements a closing tag is compared with before it is taken for a stray one.
const MAX_UNCLOSED: usize = 32;

pub fn parse<'a>(
    source: &'a str,
    body: &str,
    code: &'static str,
    max_depth: usize,
    problems: &mut Problems<'a>,
) -> Markup {
    let body = Span32::of(source, body);
    let before = problems.count;
    let mut parser = MarkupParser {
        text: &source[..body.end()],
        start: body.start(),
        at: body.start(),
        markup: Markup::default(),
        failed_search_bytes: 0,
        lone_backticks_end: 0,
        open: Vec::new(),
        misindented: HashMap::default(),
        foreign: 0,
        code,
        problems,
    };
    while parser.at < body.end() && !parser.markup.is_partial {
        parser.advance();
        if let Some(open) = parser.open.get(max_depth) {
            let message = format_args!(
                "This is nested more than {max_depth} deep, so the rest of the block is not \
                 checked. To raise the limit, start plimsoll with --max-document-depth."
            );
            parser.problems.warning(TOO_DEEP, parser.markup.nodes[open.index].opening, message);
            parser.open.iter_mut().for_each(|open| open.is_reported = true);
            parser.markup.is_partial = true;
        }
    }
    parser.close_unclosed(0, body.end());
    parser.markup.is_valid = parser.problems.count == before;
    parser.markup.nodes.shrink_to_fit();
    parser.markup.attributes.shrink_to_fit();
    parser.markup
}

impl MarkupParser<'_, '_> {
    /// Reads any text, and the tag or marker after it.
    fn advance(&mut self) {
        step();
        let (start, bytes) = (self.at, self.bytes());
        let is_marker = |at: usize| matches!(bytes.get(at + 1), Some(b'#' | b':' | b'/' | b'@'));
        let mut stops = memchr::memchr2_iter(b'<', b'{', &bytes[start..])
            .inspect(|_| step())
            .map(|skipped| start + skipped);
        self.at = stops.find(|&at| bytes[at] == b'<' || is_marker(at)).unwrap_or(bytes.len());
        if !bytes[start..self.at].trim_ascii().is_empty() {
            self.add(NodeKind::Text, start, Span32::default());
        }
        match bytes[self.at..] {
            [] => {}
            [b'{', ..] => self.marker(),
            [_, b'/', ..] => self.closing_tag(),
            [_, b'!', ..] => self.comment(),
            [_, byte, ..] if byte.is_ascii_alphabetic() => self.opening_tag(),
            _ => {
                self.at += 1;
                let sign = Span32::new(self.at - 1, self.at);
                let problem = self.error(sign, "In text, `<` is written `&lt;`.");
                problem.fix("Write `&lt;`", sign, "&lt;");
            }
        }
    }

    /// Adds a node that runs from `start` to here.
    fn add(&mut self, kind: NodeKind, start: usize, name: Span32) -> usize {
        let at = Span32::new(start, self.at);
        let index = self.markup.nodes.len();
        let first = self.markup.nodes.last().map_or(0, |last| last.attributes.end);
        self.markup.nodes.push(Node {
            kind,
            at,
            opening: at,
            name,
            closing: Span32::default(),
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
    fn close(&mut self, end: usize, closing: Span32) {
        let next = self.markup.nodes.len() as u32;
        if let Some(open) = self.open.pop() {
            let node = &mut self.markup.nodes[open.index];
            (node.at, node.closing, node.next) = (Span32::new(node.at.start(), end), closing, next);
        }
    }

    /// Ends and reports the open nodes beyond the first `depth`.
    fn close_unclosed(&mut self, depth: usize, end: usize) {
        while let Some(&OpenNode { index, is_reported }) = self.open[depth..].last() {
            let Node { kind, name, opening, .. } = self.markup.nodes[index];
            let tag = &self.text[name];
            match kind {
                _ if is_reported => {}
                NodeKind::Branch => {}
                NodeKind::Await => drop(self.error(opening, "This block lacks its `{/await}`.")),
                _ => {
                    let culprit = self.misindented.remove(tag).filter(|&inner| inner > index);
                    let name = culprit.map_or(name, |inner| self.markup.nodes[inner].name);
                    self.error(name, format_args!("{} is never closed.", Quote(tag)));
                }
            }
            self.close(end, Span32::default());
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
            self.error(name, message);
        }
        let end = self.attributes();
        let index = self.add(if is_call { NodeKind::Call } else { NodeKind::Element }, start, name);
        if end == TagEnd::Missing {
            let node = &mut self.markup.nodes[index];
            node.is_unfinished = true;
            let attributes = self.markup.attributes(&self.markup.nodes[index]);
            if attributes.last().is_none_or(|last| last.form != Form::Broken) {
                self.error(name, format_args!("The tag {} lacks its `>`.", Quote(tag)));
            }
        }
        if end == TagEnd::SelfClosing {
            return;
        }
        let next_tag = self.text[self.at..].trim_ascii_start().strip_prefix("</");
        if !is_void(tag) || next_tag.is_some_and(|next| next.starts_with(tag)) {
            self.open.push(OpenNode { index, is_reported: end == TagEnd::Missing });
        } else if end == TagEnd::Open {
            let sign = Span32::new(self.at - 1, self.at);
            let message = format_args!("Every element must be closed: write `<{tag} />`.");
            self.error(name, message).fix("Close the tag", sign, " />");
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
        let tag = &self.text[name];
        let text = self.text;
        self.skip_while(|byte| byte.is_ascii_whitespace());
        let is_finished = self.bytes().get(self.at) == Some(&b'>');
        self.at = if is_finished { self.at + 1 } else { name.end() };
        let whole = Span32::new(start, self.at);
        let is_match = |node: &Node| node.kind != NodeKind::Branch && &text[node.name] == tag;
        let Some(depth) = self.find_open(is_match) else {
            let open = self.innermost().filter(|node| !node.name.is_empty());
            let open = open.map(|node| &text[node.name]);
            self.open.iter_mut().rev().take(1).for_each(|open| open.is_reported = true);
            let message = format_args!("{} closes nothing that is open.", Quote(&text[whole]));
            self.error(name.or(whole), message).suggest_from(open);
            return;
        };
        if !is_finished {
            self.error(whole, "This closing tag lacks its `>`.");
        }
        self.close_unclosed(depth + 1, start);
        let index = self.open[depth].index;
        if let Some(column) = self.indent(start)
            && self.indent(self.markup.nodes[index].at.start()).is_some_and(|own| own > column)
        {
            let culprit = self.misindented.entry(tag).or_insert(index);
            *culprit = index.max(*culprit);
        }
        self.close(self.at, name);
    }

    fn comment(&mut self) {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let end = if rest.starts_with("<!--") { "-->" } else { ">" };
        self.at += rest.find(end).map_or(rest.len(), |at| at + end.len());
        self.error(Span32::new(start, self.at), "Markup cannot hold HTML comments or doctypes.");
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
                self.error(Span32::new(start, self.at), message);
            }
            let index = self.add(NodeKind::Await, start, Span32::of(self.text, awaited));
            return self.open.push(OpenNode { index, is_reported: false });
        }
        self.at += 2 + word.len();
        let after_word = self.at;
        self.skip_while(|byte| !matches!(byte, b'}' | b'{' | b'<' | b'\n' | b'\r'));
        let binding = trim(&self.text[after_word..self.at]);
        let is_finished = self.bytes().get(self.at) == Some(&b'}');
        self.at += usize::from(is_finished);
        let whole = Span32::new(start, self.at);
        let awaiting = self.find_open(|node| node.kind == NodeKind::Await).filter(|_| is_finished);
        match (sigil, word, awaiting) {
            (b':', "then" | "catch", Some(depth)) => self.branch(depth, word, binding, whole),
            (b'/', "await", Some(depth)) => {
                if self.branch_of(depth).is_none() {
                    self.error(whole, "An await block needs a `{:then value}` part.");
                }
                self.close_unclosed(depth + 1, start);
                self.close(self.at, whole);
            }
            (b':', ..) if self.foreign > 0 => {}
            (b'/', ..) if self.foreign > 0 => self.foreign -= 1,
            (_, "then" | "catch" | "await", _) => {
                self.error(whole, "This belongs to no `{#await}` block, or lacks its `}`.");
            }
            _ => {
                self.foreign += usize::from(sigil == b'#');
                let advice = "Use `g:if`, `g:for` or `g:unsafe-html` on an element";
                let marker = Quote(&self.text[start..after_word]);
                self.error(whole, format_args!("{marker} is not part of this language. {advice}."));
            }
        }
    }

    /// The open branch of the await block at `depth`.
    fn branch_of(&self, depth: usize) -> Option<&Node> {
        let node = &self.markup.nodes[self.open.get(depth + 1)?.index];
        Some(node).filter(|node| node.kind == NodeKind::Branch)
    }

    fn branch(&mut self, depth: usize, word: &str, binding: &str, whole: Span32) {
        let text = self.text;
        let before = self.branch_of(depth).map(|node| (&text[node.opening], &text[node.name]));
        let is_after_then = before.is_some_and(|(marker, _)| marker.starts_with("{:then"));
        if if word == "then" { before.is_some() } else { !is_after_then } {
            let message = "An await block has one `{:then}`, and after it at most one `{:catch}`.";
            self.error(whole, message);
        } else if !is_name(binding) {
            self.error(whole, format_args!("Expected one name, as in `{{:{word} value}}`."));
        } else if before.is_some_and(|(_, name)| name == binding) {
            self.error(Span32::of(text, binding), "The error's name must differ from the value's.");
        }
        self.close_unclosed(depth + 1, whole.start());
        let index = self.add(NodeKind::Branch, whole.start(), Span32::of(text, binding));
        self.open.push(OpenNode { index, is_reported: false });
    }
}
