//! Every JSON request, the awkward edits and the commands, each timed and then checked.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use support::bench::server::{Run, Server};
use support::{Buffer, Encoding, Workspace, frame, isolated, request};

use crate::inputs::{Faults, Input};

const RANGES: usize = 10_000;

/// A server, and the document that it is measured on.
pub struct Scene<'a> {
    pub run: Run,
    input: &'a Input,
    buffer: Buffer,
    places: &'a [usize],
    /// The position of the middle place, just inside the item there, and a little later.
    middle: [Value; 3],
}

pub struct Operation {
    pub name: &'static str,
    /// Whether every server has to read the whole file for it.
    pub reads_all: bool,
    /// VS Code's server takes minutes over documents much larger than this, and has no commands.
    pub peer_bytes: usize,
    /// Gives the seconds that it took, and leaves the document as it was.
    pub time: fn(&mut Scene<'_>) -> f64,
}

const fn local(name: &'static str, time: fn(&mut Scene<'_>) -> f64) -> Operation {
    Operation { name, reads_all: false, peer_bytes: usize::MAX, time }
}

const fn whole(name: &'static str, time: fn(&mut Scene<'_>) -> f64) -> Operation {
    Operation { reads_all: true, ..local(name, time) }
}

pub const OPERATIONS: [Operation; 22] = [
    whole("open", |it| it.reopen()),
    local("keystroke", |it| it.type_at(it.middle[0].clone(), " ", false)),
    local("hover", |it| it.ask("hover", json!({"position": it.middle[1]}))),
    local("completion", |it| it.ask("completion", json!({"position": it.middle[1]}))),
    local("selection", |it| it.ask("selectionRange", json!({"positions": [it.middle[1]]}))),
    local("definition", |it| it.ask("definition", json!({"position": it.middle[1]}))),
    local("actions", |it| {
        it.ask("codeAction", json!({"range": it.near(), "context": {"diagnostics": []}}))
    }),
    local("outline", |it| it.ask("documentSymbol", json!({}))),
    local("folds", |it| it.ask("foldingRange", json!({}))),
    local("colours", |it| it.ask("documentColor", json!({}))),
    whole("links", |it| it.ask("documentLink", json!({}))),
    local("range-format", |it| {
        it.ask("rangeFormatting", json!({"range": it.near(), "options": options()}))
    }),
    local("quote", |it| it.type_at(it.buffer.position(it.places[0]), "\"", true)),
    whole("bracket", |it| it.type_at(json!({"line": 0, "character": 0}), "[", true)),
    local("paste", |it| it.paste()),
    Operation { peer_bytes: 100_000, ..local("ranges", |it| it.ranges()) },
    whole("full-sync", |it| it.full_sync()),
    local("busy", |it| it.while_busy()),
    whole("format", |it| {
        it.rewrite("textDocument/formatting", it.buffer.params(json!({"options": options()})))
    }),
    Operation {
        peer_bytes: 100_000,
        ..whole("sort", |it| {
            it.rewrite("json/sort", json!({"uri": it.buffer.uri, "options": options()}))
        })
    },
    Operation {
        peer_bytes: 0,
        ..whole("check", |it| it.command(&["check", "--schema", "schema.json"]))
    },
    Operation { peer_bytes: 0, ..whole("fmt", |it| it.command(&["fmt", "--indent", "1"])) },
];

fn options() -> Value {
    json!({"tabSize": 1, "insertSpaces": true})
}

/// The changes that put `text` at a position, and that take it away again.
fn typed(at: &Value, text: &str) -> [Value; 2] {
    let end = at["character"].as_u64().unwrap() + text.len() as u64;
    [
        json!({"range": {"start": at, "end": at}, "text": text}),
        json!({"range": {"start": at, "end": {"line": at["line"], "character": end}}, "text": ""}),
    ]
}

impl<'a> Scene<'a> {
    pub fn new(server: &Server, input: &'a Input, text: &str, places: &'a [usize]) -> Self {
        let schema = (input.schema)().map(|schema| json!({"fileMatch": ["*"], "schema": schema}));
        let mut run = Run::new(server, Value::from_iter(schema));
        let buffer = Buffer::new(&format!("sample.{}", input.extension), text, Encoding::Utf16);
        run.client.send_bytes(frame(&buffer.did_open()));
        run.diagnostics(&buffer);
        let place = places[places.len() / 2];
        let later = |bytes| text.floor_char_boundary(place + bytes);
        let middle = [0, 2, 200].map(|bytes| buffer.position(later(bytes)));
        Scene { run, input, buffer, places, middle }
    }

    fn near(&self) -> Value {
        json!({"start": self.middle[0], "end": self.middle[2]})
    }

    /// The time from sending a message to the diagnostics that follow it.
    fn update(&mut self, message: Value, may_break: bool) -> f64 {
        let (frame, began) = (frame(&message), Instant::now());
        self.run.client.send_bytes(frame);
        let found = self.run.diagnostics(&self.buffer);
        let is_faulty = may_break || self.input.faults != Faults::None;
        assert_eq!(!found.is_empty(), is_faulty, "{:?}", found.first());
        (self.run.client.arrived - began).as_secs_f64()
    }

    fn change(&mut self, changes: Value, may_break: bool) -> f64 {
        let message = self.buffer.did_change(changes);
        self.update(message, may_break)
    }

    fn reopen(&mut self) -> f64 {
        self.run.client.close(&self.buffer);
        self.run.client.try_request("idle", json!({})).unwrap_err();
        self.update(self.buffer.did_open(), false)
    }

    /// A server that lacks the feature answers with an error, and has no figure.
    fn ask(&mut self, feature: &str, rest: Value) -> f64 {
        let (params, began) = (self.buffer.params(rest), Instant::now());
        match self.run.client.try_request(&format!("textDocument/{feature}"), params) {
            Ok(_) => (self.run.client.arrived - began).as_secs_f64(),
            Err(error) if error["code"] == -32601 => f64::NAN,
            Err(error) => panic!("{error}"),
        }
    }

    fn type_at(&mut self, at: Value, text: &str, breaks: bool) -> f64 {
        let [press, undo] = typed(&at, text);
        let time = self.change(json!([press]), breaks);
        self.change(json!([undo]), false);
        time
    }

    /// Pastes a tenth of the text over itself.
    fn paste(&mut self) -> f64 {
        let span = self.places[self.places.len() / 2]..self.places[self.places.len() * 6 / 10];
        let change =
            json!({"range": self.buffer.range(span.clone()), "text": self.buffer.text[span]});
        self.change(json!([change]), false)
    }

    /// Types a space with a cursor at each of many places.
    fn ranges(&mut self) -> f64 {
        let (mut line, mut column, mut done, mut cursors) = (0, 0, 0, Vec::new());
        for &place in self.places.iter().step_by(self.places.len().div_ceil(RANGES)) {
            for c in self.buffer.text[std::mem::replace(&mut done, place)..place].chars() {
                (line, column) =
                    if c == '\n' { (line + 1, 0) } else { (line, column + c.len_utf16()) };
            }
            cursors.push(typed(&json!({"line": line, "character": column}), " "));
        }
        let time = self.change(cursors.iter().rev().map(|it| it[0].clone()).collect(), false);
        self.change(cursors.iter().map(|it| it[1].clone()).collect(), false);
        time
    }

    /// A keystroke from a client that sends the whole text.
    fn full_sync(&mut self) -> f64 {
        let mut text = self.buffer.text.clone();
        text.insert(self.places[self.places.len() / 2], ' ');
        let time = self.change(json!([{"text": text}]), false);
        self.change(json!([typed(&self.middle[0], " ")[1]]), false);
        time
    }

    /// A hover in a small document, just after the large one was given a new text to check.
    fn while_busy(&mut self) -> f64 {
        let small = self.run.client.open("small.json", "[1]");
        self.run.client.close(&self.buffer);
        self.run.client.send_bytes(frame(&self.buffer.did_open()));
        self.run.client.try_request("idle", json!({})).unwrap_err();
        let check = request("long", "textDocument/diagnostic", self.buffer.params(json!({})));
        self.run.client.send_bytes(frame(&check));
        let at = json!({"position": {"line": 0, "character": 1}});
        let (time, _) = self.run.ask("hover", &small, at);
        self.run.client.reply("long").unwrap();
        self.run.client.close(&small);
        time
    }

    /// A command of ours, from its start to its exit, on the document as a file.
    fn command(&self, words: &[&str]) -> f64 {
        let (name, schema) = (format!("sample.{}", self.input.extension), (self.input.schema)());
        let schema = schema.unwrap_or(json!({})).to_string();
        let folder = Workspace::new(&[("schema.json", &schema), (&name, &self.buffer.text)]);
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(words).arg(&name).envs(isolated()).current_dir(folder.path(""));
        let began = Instant::now();
        let output = command.output().unwrap();
        let time = began.elapsed().as_secs_f64();
        let said = String::from_utf8_lossy(&output.stderr);
        if said.contains("--max-reply-bytes") {
            return f64::NAN;
        }
        let is_clean = self.input.faults == Faults::None
            || (self.input.faults, words[0]) == (Faults::Mild, "fmt");
        assert_eq!(output.status.success(), is_clean, "{said}");
        time
    }

    /// An edit to all of the text, which may move what it says but not add to it or take from it.
    fn rewrite(&mut self, method: &str, params: Value) -> f64 {
        let began = Instant::now();
        let edits = match self.run.client.try_request(method, params) {
            Err(error)
                if error["message"].as_str().is_some_and(|it| it.contains("--max-reply")) =>
            {
                return f64::NAN;
            }
            edits => edits.unwrap(),
        };
        let time = (self.run.client.arrived - began).as_secs_f64();
        let ink = |text: &str| text.bytes().filter(|&byte| byte > b' ').map(u64::from).sum::<u64>();
        let is_kept = || ink(&self.buffer.with_edits(&edits)) == ink(&self.buffer.text);
        assert!(self.input.faults == Faults::OfSyntax || is_kept(), "{method} changed the content");
        time
    }
}
