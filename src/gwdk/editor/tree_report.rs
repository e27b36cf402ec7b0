//! The answer to `gowdk/tree`: the open files that parse, as one tree of nodes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Query;
use crate::gwdk::problem::{LIMIT, PARSE, Quote};
use crate::gwdk::project::{COMPOSITION_CYCLE, cycles};
use crate::gwdk::span::Span32;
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
struct TreeNode {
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
    children: Vec<TreeNode>,
}

pub struct TreeReport {
    packages: BTreeMap<String, Vec<TreeNode>>,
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

/// Adds one file to a [`TreeReport`].
struct FileBuilder<'a> {
    tree: &'a mut TreeReport,
    query: &'a Query<'a>,
    text: &'a Text,
    path: String,
}

impl TreeReport {
    pub fn new(limits: &Limits) -> TreeReport {
        let (packages, edges, diagnostics) = Default::default();
        TreeReport { packages, edges, diagnostics, room: limits.max_tree_nodes, is_cut: false }
    }

    pub fn add(&mut self, query: &Query<'_>, text: &Text) {
        let own = query.project.own;
        let is_syntax = |code: &str| {
            let prefixes = ["malformed_", "old_", "unsupported_"];
            matches!(code, PARSE | UNTERMINATED)
                || (prefixes.iter().any(|it| code.starts_with(it)) && code != "malformed_route")
        };
        let mut errors = query.analysis.problems.iter().filter(|it| it.severity == Severity::Error);
        let parses = !errors.any(|error| is_syntax(error.code));
        if !parses || own.source.is_empty() || matches!(own.kind, FileKind::Audit | FileKind::Asset)
        {
            return;
        }
        let path = own.uri.to_file_path();
        let path = path.map_or_else(|| own.uri.path(), |path| path.display().to_string());
        let node =
            FileBuilder { tree: self, query, text, path: clip(&path, MAX_PATH_CHARS) }.file();
        self.packages.entry(own.package().to_owned()).or_default().extend(node);
    }

    pub fn into_value(mut self) -> Value {
        let ids: foldhash::HashSet<&str> =
            self.packages.values().flatten().map(|node| &*node.id).collect();
        let edges = self.edges.iter().filter(|(_, to)| ids.contains(&**to));
        let edges = edges
            .map(|(from, to)| json!({"from": from, "to": to, "kind": "renders_component"}))
            .collect();
        let packages = self.packages.into_iter().map(|(name, children)| TreeNode {
            id: format!("package:{name}"),
            kind: "package",
            name,
            children,
            ..TreeNode::default()
        });
        let root = TreeNode {
            id: "program".into(),
            kind: "program",
            children: packages.collect(),
            ..TreeNode::default()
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

impl FileBuilder<'_> {
    fn span(&self, at: Span32) -> Value {
        let [start, end] = [at.start(), at.end()].map(|offset| {
            let position = self.text.position(offset, Encoding::Utf32);
            json!({"line": position.line + 1, "column": position.column + 1})
        });
        json!({"start": start, "end": end})
    }

    fn node(&mut self, id: String, kind: &'static str, name: &str, at: Span32) -> Option<TreeNode> {
        let left = self.tree.room.checked_sub(1 + (id.len() + self.path.len()) / NODE_BYTES);
        self.tree.is_cut |= left.is_none();
        self.tree.room = left?;
        let source = self.path.clone();
        let span = self.span(at);
        Some(TreeNode { id, kind, name: name.to_owned(), source, span, ..TreeNode::default() })
    }

    fn file(&mut self) -> Option<TreeNode> {
        let (file, own) = (&self.query.analysis.file, self.query.project.own);
        let source = &*file.source;
        let own_id = id(file.kind.name(), own.package(), &own.name);
        let mut node = self.node(own_id.clone(), file.kind.name(), &own.name, file.head())?;
        if let Some(path) = file.value("route") {
            let route =
                self.node(format!("route:{own_id}"), "route", path, Span32::of(source, path));
            let props = [("method", "GET".to_owned()), ("path", path.to_owned())].into();
            node.children.extend(route.map(|route| TreeNode { props, ..route }));
        }
        for line in &file.lines {
            let Decl::Endpoint { name, method, path } = line.decl else { continue };
            let (word, name) = (line.keyword.word, &source[name]);
            let endpoint =
                self.node(format!("endpoint:{own_id}:{word}:{name}"), "endpoint", name, line.at);
            let kind = if word == "act" { "action" } else { word };
            let props = [("kind", kind), ("method", &source[method]), ("path", &source[path])];
            let props = props.map(|(key, value)| (key, value.to_owned())).into();
            node.children.extend(endpoint.map(|endpoint| TreeNode { props, ..endpoint }));
        }
        if let Some((block, markup)) = file.markups().find(|(block, _)| block.kind() == "view") {
            let contracts = markup.attributes.iter().filter(|attribute| {
                matches!(attribute.directive, Some(Directive::Command | Directive::Query))
            });
            for (index, contract) in contracts.enumerate() {
                let id = format!("contract:{own_id}:{index}");
                let name = trim(&source[contract.value]);
                let reference = self.node(id, "contract-reference", name, contract.at);
                let props = [("kind", source[contract.name]["g:".len()..].to_owned())].into();
                node.children.extend(reference.map(|reference| TreeNode { props, ..reference }));
            }
            if let Some(mut view) = self.node(format!("view:{own_id}"), "view", "", block.at()) {
                view.children = self.children(markup, 0..markup.nodes.len(), &view.id, 0);
                node.children.push(view);
            }
        }
        if file.kind == FileKind::Component
            && let Some(call) = cycles(self.query.project).first()
        {
            let message =
                format!("{} leads back to {}.", Quote(own.name_of(call)), Quote(&own.name));
            let (source, span) = (&self.path, self.span(call.at));
            let diagnostic = json!({"code": COMPOSITION_CYCLE, "severity": "error", "message": message, "source": source, "span": span});
            self.tree.diagnostics.push(diagnostic);
        }
        Some(node)
    }

    /// Converts the nodes in `range`. An await block is replaced by its contents.
    fn children(
        &mut self,
        markup: &Markup,
        mut range: std::ops::Range<usize>,
        parent: &str,
        depth: usize,
    ) -> Vec<TreeNode> {
        let source = self.query.source();
        let mut children = Vec::new();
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
            let child_id = format!("{parent}:{}", children.len());
            let Some(mut child) = self.node(child_id, kind, name, node.at) else { break };
            if node.kind == NodeKind::Text {
                child.props.insert("text", trim(&source[node.at]).to_owned());
            } else if let Some(callee) =
                self.query.project.own.callee(name).filter(|_| node.kind == NodeKind::Call)
            {
                let callee = id("component", callee.package, callee.name);
                self.tree.edges.push((child.id.clone(), callee));
            }
            child.children =
                self.children(markup, index + 1..node.next as usize, &child.id, depth + 1);
            range.start = node.next as usize;
            children.push(child);
        }
        children
    }
}
