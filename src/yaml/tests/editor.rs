//! The editor's features. In each text, `|` marks the cursor.

use std::sync::Arc;

use serde_json::json;

use crate::lang::{Completion, Context, Diagnostic, Document, Event, Language, Result};
use crate::limits::Capped;
use crate::schema::Schemas;
use crate::text::{Edit, Uri};
use crate::yaml::{Yaml, parse_schema};

const SCHEMA: &str = r#"
type: object
properties:
  name: {type: string, description: What it is called.}
  lit: {type: boolean}
  mode: {enum: ["on", "3.10", edge]}
  tags: {type: array, items: {enum: [red, "a, b"]}}
  base: {}
  service: {$ref: '#/$defs/service'}
  services: {type: array, items: {$ref: '#/$defs/service'}}
  task:
    defaultSnippets:
      - {label: Task, body: {run: "${1:make}", args: [-j, "^${2:4}"]}}
$defs:
  service:
    type: object
    required: [image]
    additionalProperties: false
    properties:
      image: {type: string}
      port: {type: integer, description: Where it listens.}
      env: {type: object}
      hosts: {type: array}
"#;

struct Editor {
    yaml: Yaml,
    doc: Document,
    offset: usize,
    cx: Context,
}

fn open(marked: &str) -> Editor {
    let (uri, cx) = (Uri::new("file:///schema.yaml"), Context::default());
    let file = Arc::new(parse_schema(uri.clone(), SCHEMA.into()));
    let schemas =
        Schemas::compile(&[uri], |_| vec![Ok(file.clone())], crate::json::parse_schema, &cx)
            .unwrap();
    let doc = Document::new(
        Uri::new("file:///a.yaml"),
        "yaml",
        marked.replacen('|', "", 1).as_str().into(),
    );
    Editor { yaml: Yaml::new(Arc::new(schemas)), doc, offset: marked.find('|').unwrap_or(0), cx }
}

fn list<T>(fill: impl FnOnce(&mut Capped<T>) -> Result<()>) -> Vec<T> {
    let mut out = Capped::new(99);
    fill(&mut out).unwrap();
    out.into_vec()
}

impl Editor {
    fn diagnostics(&self) -> Vec<Diagnostic> {
        list(|out| self.yaml.diagnostics(&self.doc, &self.cx, out))
    }

    fn completions(&self) -> Vec<Completion> {
        list(|out| self.yaml.completions(&self.doc, self.offset, &self.cx, out))
    }

    fn edited(&self, edits: &[Edit]) -> String {
        self.doc.text.edited(0, edits).collect()
    }
}

/// Each diagnostic is given as the text that it covers, and some words of its message.
#[track_caller]
fn check_diagnostics(text: &str, expected: &[(&str, &str)]) {
    let found = open(&format!("|{text}")).diagnostics();
    let found: Vec<_> = found.iter().map(|it| (&text[it.span.clone()], &*it.message)).collect();
    let is_same = |(found, expected): (&(&str, &str), &(&str, &str))| {
        found.0 == expected.0 && found.1.contains(expected.1)
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_same), "{found:?}");
}

#[track_caller]
fn check_labels(marked: &str, expected: &str) {
    let labels: Vec<_> = open(marked).completions().into_iter().map(|item| item.label).collect();
    assert_eq!(labels.join("; "), expected);
}

#[track_caller]
fn check_insert(marked: &str, label: &str, expected: &str) {
    let editor = open(marked);
    let all = editor.completions();
    let item = all.iter().find(|item| item.label == label).unwrap_or_else(|| panic!("{all:?}"));
    let text = item.text.clone().unwrap_or_else(|| label.into());
    assert_eq!(editor.edited(&[Edit { span: item.span.clone(), text }]), expected);
}

#[track_caller]
fn check_fix(marked: &str, expected: &str) {
    let editor @ Editor { yaml, doc, offset, cx } = &open(marked);
    let actions = list(|out| yaml.actions(doc, *offset..*offset, cx, out));
    assert_eq!(editor.edited(actions[0].edits.as_ref().expect("a quick fix")), expected);
}

#[test]
fn violations_are_shown_where_they_are_written() {
    check_diagnostics(
        "name: [a]\nservice:\n  port: x\n",
        &[("[a]", "string"), ("service", "\"image\""), ("x", "integer")],
    );
    check_diagnostics("name:\n  a: 1\n  b: 2\nlit:\n", &[("a: 1", "string"), ("lit:", "boolean")]);
    check_diagnostics("services:\n  - port: 1 # one\n", &[("- port: 1", "\"image\"")]);
    check_diagnostics("name: a\n---\nname: 1\n---\n", &[("1", "string")]);
    check_diagnostics("name: a\nlit: true\nname: b\n", &[("name", "Duplicate key")]);
    check_diagnostics("# No content.\n", &[("# No content.", "null")]);
    check_diagnostics("\n", &[]);
    check_diagnostics("name: !Ref [a]\nservice: !Include a.yaml\n", &[]);
}

#[test]
fn an_error_in_an_anchored_node_is_reported_once() {
    let uses = "services:\n  - *a\n  - <<: *a\n  - <<: *a\n    port: 1\n";
    check_diagnostics(&format!("service: &a\n  image: i\n  port: x\n{uses}"), &[("x", "integer")]);
    check_diagnostics(&format!("base: &a\n  image: i\n  port: x\n{uses}"), &[("x", "integer")]);
    check_diagnostics("base: &a {k: 1, k: 2}\nother: [*a, *a]\n", &[("k", "Duplicate key")]);
}

#[test]
fn a_slip_is_one_diagnostic_and_the_rest_is_checked() {
    check_diagnostics(
        "service:\n  imag i\n  image: i\nlit: 1\n",
        &[("imag i", "colon"), ("1", "boolean")],
    );
    check_diagnostics("service:\n  image: \"i\n  port: x\n", &[("\"i", "quote"), ("x", "integer")]);
}

#[test]
fn a_comment_suppresses_diagnostics_on_the_next_line() {
    check_diagnostics("# yaml-language-server-disable\nname: 1\nlit: 1\n", &[("1", "boolean")]);
    check_diagnostics("# yaml-language-server-disable other, WRONG type\nname: 1\n", &[]);
    check_diagnostics("# yaml-language-server-disable other\nname: 1\n", &[("1", "string")]);
}

#[test]
fn settings_apply_to_an_open_document() {
    let editor = open("lit: yes\nbase: {b: 1, a: []}\n");
    assert_eq!(editor.diagnostics().len(), 1);
    let count = |settings| {
        editor.yaml.notice(Event::Settings(&json!({ "yaml": settings })));
        editor.diagnostics().len()
    };
    assert_eq!(count(json!({"yamlVersion": "1.1"})), 0);
    assert_eq!(count(json!({"keyOrdering": true})), 3);
    assert_eq!(count(json!({"style": {"flowMapping": "forbid", "flowSequence": "forbid"}})), 2);
    assert_eq!(count(json!({"validate": false})), 0);
}

#[test]
fn keys_are_offered_on_half_typed_lines() {
    check_labels("service:\n  image: i\n  |\n", "port; env; hosts");
    check_labels("service:\n  image: i\n  po|\n  env: {}\n", "port; hosts");
    check_labels("service:\n  po|\nname: a\n", "image; port; env; hosts");
    check_labels("service:\n  p|o: 1\n  image: i\n", "port; env; hosts");
    check_labels("services:\n  - |\n", "image; port; env; hosts");
    check_labels("services:\n  - image: i\n    |\n  - image: j\n", "port; env; hosts");
    check_labels("services:\n  - image: i\n  |", "- image; - port; - env; - hosts");
    check_labels("service: {image: i, |}", "port; env; hosts");
    check_labels("service: {\n  image: i,\n  |\n}", "port; env; hosts");
    check_labels("base: &a {image: i}\nservice:\n  <<: *a\n  |", "port; env; hosts");
    check_labels("name: a\n---\nservice:\n  hosts: []\n  |", "image; port; env");
    check_labels("service:\n  # a co|mment\n", "");
    check_labels("service:\n  image: >\n    some |\n", "");
}

#[test]
fn values_are_offered_and_keep_their_type() {
    check_labels("mode: |", "on; 3.10; edge");
    check_labels("tags:\n  - |\n", "red; a, b");
    check_labels("lit: t|", "true; false");
    check_insert("mode: |\n", "3.10", "mode: \"3.10\"\n");
    check_insert("mode: o|\n", "on", "mode: \"on\"\n");
    check_insert("mode: \"e|\" # note\n", "edge", "mode: edge # note\n");
    check_insert("tags: [red, |]", "a, b", "tags: [red, \"a, b\"]");
    check_insert("tags:\n  |", "- red", "tags:\n  - red");
}

#[test]
fn inserted_text_is_indented_like_the_file() {
    check_insert("services:\n  - en|", "env", "services:\n  - env:\n      ");
    check_insert(
        "service:\n    image: i\n    ho|",
        "hosts",
        "service:\n    image: i\n    hosts:\n        - ",
    );
    check_insert("tags:\n- red\nservice:\n  |", "hosts", "tags:\n- red\nservice:\n  hosts:\n  - ");
    check_insert("service:\n  p|o: 1\n", "port", "service:\n  port: 1\n");
    check_insert("ta|", "task", "task:\n  run: make\n  args:\n    - -j\n    - 4");
    let item = open("services:\n  - en|").completions().remove(2);
    assert_eq!(item.snippet.as_deref(), Some("env:\n    $1"));
}

#[test]
fn anchors_are_completed_found_and_renamed() {
    check_labels("a: &one 1\n---\nb: &two 2\nc: &three 3\nd: *t|\ne: &four 4\n", "three; two");
    check_insert("b: &two 2\nd: [*|]\n", "two", "b: &two 2\nd: [*two]\n");
    let editor @ Editor { yaml, doc, offset, cx } =
        &open("a: &x {k: 1}\nb: [*|x, *x]\nc: &x 2\nd: *x\ne: &y 3\nf: *x\n");
    let starts =
        |found: Vec<crate::lang::Location>| Vec::from_iter(found.iter().map(|it| it.span.start));
    assert_eq!(starts(list(|out| yaml.definitions(doc, *offset, cx, out))), [4]);
    assert_eq!(starts(list(|out| yaml.references(doc, *offset, false, cx, out))), [18, 22]);
    let renamed = editor.edited(&yaml.rename(doc, *offset, "new", cx).unwrap()[0].edits);
    assert_eq!(renamed, "a: &new {k: 1}\nb: [*new, *new]\nc: &x 2\nd: *x\ne: &y 3\nf: *x\n");
    assert!(yaml.rename(doc, *offset, "two words", cx).is_err());
    assert!(yaml.rename(doc, 29, "y", cx).is_err());
    assert_eq!(yaml.hover(doc, *offset, cx).unwrap().unwrap().contents.plain(), "&x {k: 1}");
}

#[test]
fn quick_fixes_use_yamls_spelling() {
    check_fix("lit: |Yes\n", "lit: true\n");
    check_fix("name: |3.10\n", "name: \"3.10\"\n");
    check_fix("name: |0644\n", "name: \"0644\"\n");
    check_fix("%YAML 1.1\n---\nname: |no\n", "%YAML 1.1\n---\nname: \"no\"\n");
    check_fix("mode: |3.10\n", "mode: \"3.10\"\n");
    check_fix("mode: |edgy\n", "mode: edge\n");
    check_fix("service:\n  image: i\n  |prot: 1\n", "service:\n  image: i\n  port: 1\n");
    check_fix(
        "services:\r\n  - |port: 1 # a\r\nname: a",
        "services:\r\n  - port: 1 # a\r\n    image: \"\"\r\nname: a",
    );
    check_fix("|service: { port: 1 }\n", "service: { image: \"\", port: 1 }\n");
}

#[test]
fn syntax_errors_have_quick_fixes() {
    check_fix("base:\n|\ta: 1\n", "base:\n  a: 1\n");
    check_fix("base:\n  a: 1\n   |b: 2\n", "base:\n  a: 1\n  b: 2\n");
    check_fix("name: a\n|lit true\n", "name: a\nlit: true\n");
    check_fix("name: |echo a: \"b\" # note\n", "name: \"echo a: \\\"b\\\"\" # note\n");
    check_fix("name: |'a\n", "name: 'a'\n");
    check_fix("name: &|unused a\n", "name: a\n");
}

#[test]
fn hover_outline_folds_and_selection_are_in_the_source() {
    let text =
        "# One.\n# Two.\nbase: &a\n  image: i\nservices:\n  - <<: *a\n    po|rt: 1\n  - *a\n";
    let Editor { yaml, doc, offset, cx } = &open(text);
    let hover = yaml.hover(doc, *offset, cx).unwrap().unwrap();
    assert_eq!(
        (&*doc.text.slice(hover.span), hover.contents.plain()),
        ("port", "Where it listens.\n\n$.services[0].port")
    );
    let symbols = list(|out| yaml.symbols(doc, cx, out));
    let names = Vec::from_iter(
        symbols.iter().map(|it| format!("{}@{}", it.name, doc.text.line_of(it.span.start))),
    );
    assert_eq!(names, ["base@2", "services@4", "image@3", "0@5", "1@7", "port@6"]);
    let folds = list(|out| yaml.folds(doc, cx, out));
    assert_eq!(
        Vec::from_iter(folds.iter().map(|it| (it.first_line, it.last_line))),
        [(0, 1), (2, 3), (4, 7), (5, 6)]
    );
    let spans = yaml.selections(doc, &[*offset], cx).unwrap().remove(0);
    let selected =
        Vec::from_iter(spans.into_iter().take(3).map(|span| doc.text.slice(span).into_owned()));
    assert_eq!(selected, ["port", "port: 1", "<<: *a\n    port: 1"]);
}

#[test]
fn references_are_followed_in_yaml() {
    let Editor { yaml, doc, offset, cx } =
        &open("a:\n  $ref: '#/de|fs/b'\nc: {$ref: other.yaml}\ndefs:\n  b: {}\n");
    let target = list(|out| yaml.definitions(doc, *offset, cx, out)).remove(0);
    assert_eq!(target.text.slice(target.span), "b");
    let links = list(|out| yaml.links(doc, cx, out));
    assert_eq!(
        Vec::from_iter(links.into_iter().map(|link| doc.text.slice(link.span))),
        ["#/defs/b", "other.yaml"]
    );
}
