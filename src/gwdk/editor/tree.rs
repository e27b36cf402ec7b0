//! The answer to `gowdk/tree`: the open files that parse, as one tree of nodes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Request;
use crate::gwdk::at::At;
use crate::gwdk::fault::{LIMIT, PARSE, Quote};
use crate::gwdk::project::{COMPOSITION_CYCLE, cycles};
use crate::gwdk::syntax::{Decl, FileKind, Markup, NodeKind, UNTERMINATED, trim};
use crate::gwdk::vocabulary::directives::Directive;
use crate::lang::{Severity, Symbol};
use crate::limits::Limits;
use crate::text::{Encoding, Text, clip};

/// A node's id holds its file's names, so they are cut to this many characters there.
const MAX_ID_CHARS: usize = 256;
/// The same for its file's path.
const MAX_PATH_CHARS: usize = 1024;
/// A node counts once more for each so many bytes of its id and its path.
const NODE_BYTES: usize = 512;

#[derive(Default, Serialize)]
struct Node {
    id: String,
    kind: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    source: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    span: Value,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    props: BTreeMap<&'static str, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Node>,
}

pub struct Tree {
    packages: BTreeMap<String, Vec<Node>>,
    /// The id of each call, and that of the component which it calls.
    edges: Vec<(String, String)>,
    diagnostics: Vec<Value>,
    /// How many more nodes fit.
    room: usize,
    is_cut: bool,
}

fn id(kind: &str, package: &str, name: &str) -> String {
    format!("{kind}:{}:{}", clip(package, MAX_ID_CHARS), clip(name, MAX_ID_CHARS))
}

/// One file, on its way into a [`Tree`].
struct Builder<'a> {
    tree: &'a mut Tree,
    request: &'a Request<'a>,
    text: &'a Text,
    path: String,
}

impl Tree {
    pub fn new(limits: &Limits) -> Tree {
        let (packages, edges, diagnostics) = Default::default();
        Tree { packages, edges, diagnostics, room: limits.max_tree_nodes, is_cut: false }
    }

    pub fn add(&mut self, request: &Request<'_>, text: &Text) {
        let own = request.project.own;
        let parses = !request.analysis.faults.iter().any(|fault| {
            fault.severity == Severity::Error
                && (matches!(fault.code, PARSE | UNTERMINATED)
                    || ["malformed_", "old_", "unsupported_"].iter().any(|start| {
                        fault.code.starts_with(start) && fault.code != "malformed_route"
                    }))
        });
        if !parses || own.source.is_empty() || matches!(own.kind, FileKind::Audit | FileKind::Asset)
        {
            return;
        }
        let path = own
            .uri
            .to_file_path()
            .map_or_else(|| own.uri.path(), |path| path.display().to_string());
        let node = Builder { tree: self, request, text, path: clip(&path, MAX_PATH_CHARS) }.file();
        self.packages.entry(own.package().to_owned()).or_default().extend(node);
    }

    pub fn into_value(mut self) -> Value {
        let ids: foldhash::HashSet<&str> =
            self.packages.values().flatten().map(|node| &*node.id).collect();
        let edges = self.edges.iter().filter(|(_, to)| ids.contains(&**to));
        let edges = edges
            .map(|(from, to)| json!({"from": from, "to": to, "kind": "renders_component"}))
            .collect();
        let packages = self.packages.into_iter().map(|(name, children)| Node {
            id: format!("package:{name}"),
            kind: "package",
            name,
            children,
            ..Node::default()
        });
        let root = Node {
            id: "program".into(),
            kind: "program",
            children: packages.collect(),
            ..Node::default()
        };
        if self.is_cut {
            let message = "The tree is cut short: it is too deep, or over the limit that --max-tree-nodes sets.";
            self.diagnostics
                .push(json!({"code": LIMIT, "severity": "warning", "message": message}));
        }
        let mut tree = json!({"version": 1, "root": root});
        for (key, list) in [("edges", edges), ("diagnostics", self.diagnostics)] {
            if !Vec::is_empty(&list) {
                tree[key] = Value::Array(list);
            }
        }
        tree
    }
}

impl Builder<'_> {
    fn span(&self, at: At) -> Value {
        let [start, end] = [at.start(), at.end()].map(|offset| {
            let position = self.text.position(offset, Encoding::Utf32);
            json!({"line": position.line + 1, "column": position.column + 1})
        });
        json!({"start": start, "end": end})
    }

    fn node(&mut self, id: String, kind: &'static str, name: &str, at: At) -> Option<Node> {
        let left = self.tree.room.checked_sub(1 + (id.len() + self.path.len()) / NODE_BYTES);
        self.tree.is_cut |= left.is_none();
        self.tree.room = left?;
        Some(Node {
            id,
            kind,
            name: name.to_owned(),
            source: self.path.clone(),
            span: self.span(at),
            ..Node::default()
        })
    }

    fn file(&mut self) -> Option<Node> {
        let (file, own) = (&self.request.analysis.file, self.request.project.own);
        let (source, own_id) = (&*file.source, id(file.kind.name(), own.package(), &own.name));
        let mut node = self.node(own_id.clone(), file.kind.name(), &own.name, file.head())?;
        if let Some(path) = file.value("route") {
            let route = self.node(format!("route:{own_id}"), "route", path, At::of(source, path));
            let props = [("method", "GET".to_owned()), ("path", path.to_owned())].into();
            node.children.extend(route.map(|route| Node { props, ..route }));
        }
        for line in &file.lines {
            let Decl::Endpoint { name, method, path } = line.decl else { continue };
            let (word, name) = (line.keyword.word, &source[name]);
            let endpoint =
                self.node(format!("endpoint:{own_id}:{word}:{name}"), "endpoint", name, line.at);
            let kind = if word == "act" { "action" } else { word };
            let props = [("kind", kind), ("method", &source[method]), ("path", &source[path])];
            let props = props.map(|(key, value)| (key, value.to_owned())).into();
            node.children.extend(endpoint.map(|endpoint| Node { props, ..endpoint }));
        }
        if let Some((block, markup)) = file.markups().find(|(block, _)| block.kind() == "view") {
            let contracts = markup.attributes.iter().filter(|attribute| {
                matches!(attribute.directive, Some(Directive::Command | Directive::Query))
            });
            for (index, contract) in contracts.enumerate() {
                let reference = self.node(
                    format!("contract:{own_id}:{index}"),
                    "contract-reference",
                    trim(&source[contract.value]),
                    contract.at,
                );
                let props = [("kind", source[contract.name]["g:".len()..].to_owned())].into();
                node.children.extend(reference.map(|reference| Node { props, ..reference }));
            }
            if let Some(mut view) = self.node(format!("view:{own_id}"), "view", "", block.at()) {
                view.children = self.children(markup, 0..markup.nodes.len(), &view.id, 0);
                node.children.push(view);
            }
        }
        if file.kind == FileKind::Component
            && let Some(call) = cycles(self.request.project).first()
        {
            let message =
                format!("{} leads back to {}.", Quote(own.name_of(call)), Quote(&own.name));
            let (source, span) = (&self.path, self.span(call.at));
            let diagnostic = json!({"code": COMPOSITION_CYCLE, "severity": "error", "message": message, "source": source, "span": span});
            self.tree.diagnostics.push(diagnostic);
        }
        Some(node)
    }

    /// The contents of an await block stand in its place.
    fn children(
        &mut self,
        markup: &Markup,
        mut range: std::ops::Range<usize>,
        parent: &str,
        depth: usize,
    ) -> Vec<Node> {
        let (source, mut children) = (self.request.source(), Vec::new());
        if depth > Symbol::MAX_DEPTH {
            self.tree.is_cut |= !range.is_empty();
            return children;
        }
        while let Some(index) = range.next() {
            let node = &markup.nodes[index];
            let kind = match node.kind {
                NodeKind::Await | NodeKind::Branch => continue,
                NodeKind::Element => "element",
                NodeKind::Call => "component-call",
                NodeKind::Text => "text",
            };
            let name = &source[node.name];
            let Some(mut child) =
                self.node(format!("{parent}:{}", children.len()), kind, name, node.at)
            else {
                break;
            };
            if node.kind == NodeKind::Text {
                child.props.insert("text", trim(&source[node.at]).to_owned());
            } else if let Some(callee) =
                self.request.project.own.callee(name).filter(|_| node.kind == NodeKind::Call)
            {
                self.tree
                    .edges
                    .push((child.id.clone(), id("component", callee.package, callee.name)));
            }
            child.children =
                self.children(markup, index + 1..node.next as usize, &child.id, depth + 1);
            range.start = node.next as usize;
            children.push(child);
        }
        children
    }
}
