//! The `.gwdk` language. `tests/orchard` is the application that most of these tests work in.

mod completion;
mod corpus;
mod diagnostics;
mod format;
mod navigation;
pub mod probes;
mod projects;
mod structure;
mod transcript;

use serde_json::{Value, json};
use support::{Buffer, Client, Encoding, Workspace, project};

const CONFIG: (&str, &str) = (
    "gowdk.config.go",
    "package app\n\nvar Config = gowdk.Config{Source: gowdk.SourceConfig{Include: []string{\"**/*.gwdk\"}}}\n",
);

fn orchard() -> Workspace {
    Workspace::copy_of(&project("tests/orchard"))
}

/// A fixture without its marks. `«code text»` marks the place of a diagnostic.
fn unmarked(fixture: &str) -> String {
    let mut parts = fixture.split('«');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| text + part.split_once(' ').unwrap().1).replace('»', "")
}

/// A document's text with its diagnostics marked.
fn marked(buffer: &Buffer, diagnostics: &[Value]) -> String {
    let mut marks = Vec::new();
    for diagnostic in diagnostics {
        let span = buffer.span(&diagnostic["range"]);
        marks.push((span.start, format!("«{} ", diagnostic["code"].as_str().unwrap())));
        marks.push((span.end, "»".to_owned()));
    }
    marks.sort_by_key(|mark| mark.0);
    let mut text = buffer.text.clone();
    marks.iter().rev().for_each(|(at, mark)| text.insert_str(*at, mark));
    text
}

/// Checks that a document has just the diagnostics that `fixture` marks.
#[track_caller]
fn check_in(client: &mut Client, name: &str, fixture: &str) {
    let buffer = client.open(name, unmarked(fixture));
    let diagnostics = client.diagnostics(&buffer);
    let messages: Vec<_> = diagnostics.iter().map(|it| it["message"].to_string()).collect();
    let actual = marked(&buffer, &diagnostics);
    assert!(actual == fixture, "expected\n{fixture}\nbut found\n{actual}\n{messages:#?}");
    client.close(&buffer);
}

/// The parameters for a cursor in a document. `place` is some of its text, with `‸` at the cursor.
#[track_caller]
fn at(buffer: &Buffer, place: &str) -> Value {
    let start = buffer.text.find(&place.replace('‸', "")).expect("the place is in the text");
    json!({"position": buffer.position(start + place.find('‸').unwrap())})
}

/// Each location as its file, and its text in brackets with a little of what is around it.
fn shown(workspace: &Workspace, locations: &Value) -> Vec<String> {
    let show = |location: &Value| {
        let name = workspace.name(&location["uri"]);
        let buffer = Buffer::new(name, workspace.read(name), Encoding::Utf16);
        let span = buffer.span(&location["range"]);
        let (before, after) = (&buffer.text[..span.start], &buffer.text[span.end..]);
        let (before, after) = (before.rsplit('\n').next().unwrap(), after.lines().next().unwrap());
        let file = name.rsplit('/').next().unwrap().split('.').next().unwrap();
        let after: String = after.chars().take(6).collect();
        let before = &before[before.trim_end().rfind(' ').map_or(0, |space| space + 1)..];
        format!("{file}: {}[{}]{after}", before.trim_start(), &buffer.text[span])
    };
    locations.as_array().unwrap().iter().map(show).collect()
}
