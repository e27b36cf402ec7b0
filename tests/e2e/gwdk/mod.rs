//! The `.gwdk` language. `tests/orchard` is the application that most of these tests work in.

mod corpus;
mod diagnostics;
pub mod probes;

use serde_json::Value;

use crate::support::{Buffer, Client, Workspace, project};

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
