//! A random editor. It sends without waiting, and checks each answer when it comes.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use support::{Buffer, Client, Encoding, formatting_options, frame_bytes, pulling};

use crate::model::{self, Document, Kind, Line, Model, Settings, Text};

const MESSAGE_BYTES: usize = 128 << 10;
/// The most requests that await an answer.
const WINDOW: usize = 48;
const CANCELLED: i64 = -32800;

/// An answer, as far as the model knows it.
enum Expected {
    /// What a function makes of the result.
    Result(fn(&Value) -> Value, Value),
    /// Edits that turn one text into another.
    Edits(String, String),
    Error(i64),
}

pub struct Sitting {
    client: Client,
    random: Rng,
    model: Model,
    settings: Settings,
    /// By id, each with whether it has been cancelled.
    pending: BTreeMap<u64, (Expected, bool)>,
    /// Errors with no id that have yet to come.
    nameless: usize,
    /// Counts the keys and the ids that are made up here.
    serial: u64,
    /// What has come: right answers, cancellations and warnings.
    seen: [usize; 3],
}

fn each(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

fn change(start: (usize, usize), end: (usize, usize), text: &str) -> Value {
    let position = |(line, character)| json!({"line": line, "character": character});
    json!({"range": {"start": position(start), "end": position(end)}, "text": text})
}

impl Sitting {
    pub fn start(seed: u64) -> Sitting {
        let flags = [
            format!("--max-document-bytes={}", model::DOCUMENT_BYTES),
            format!("--max-open-document-bytes={}", model::OPEN_BYTES),
            format!("--max-open-documents={}", model::OPEN_DOCUMENTS),
            format!("--max-message-bytes={MESSAGE_BYTES}"),
            "--max-reply-bytes=4MiB".into(),
            "--max-pending-requests=16".into(),
            "--log-level=error".into(),
        ];
        let mut client = Client::spawn(crate::server(&flags.each_ref().map(String::as_str)));
        client.initialize(pulling());
        Sitting {
            client,
            random: Rng::with_seed(seed),
            model: Model::default(),
            settings: Settings { validates: true, has_schema: false },
            pending: BTreeMap::new(),
            nameless: 0,
            serial: 1 << 40,
            seen: [0; 3],
        }
    }

    /// Makes one operation.
    pub fn step(&mut self) {
        let at = self.random.usize(..model::NAMES);
        match (self.random.u8(..100), self.model.documents[at].is_open) {
            (0, _) => self.reconfigure(),
            (1..=5, _) => self.bad_frame(at),
            (6..=10, _) => self.cancel(),
            (11..=55, _) => self.ask(at),
            (_, false) => self.open(at),
            (56..=59, true) => self.close(at),
            (60..=64, true) => self.rewrite(at),
            (_, true) => self.edit(at),
        }
        self.read_until(WINDOW);
    }

    pub fn resident_bytes(&mut self) -> Option<usize> {
        self.read_until(0);
        self.client.process.memory("VmRSS")
    }

    pub fn finish(mut self) {
        self.ask_status();
        self.read_until(0);
        println!("right answers, cancellations, warnings: {:?}", self.seen);
        assert_eq!((self.nameless, self.seen[2]), (0, self.model.warnings));
        assert_eq!(self.client.finish(), "");
    }

    fn line(&mut self, kind: Kind) -> Line {
        self.serial += 1;
        let key = format!("{}{:x}", ["k", "é", "😀"][self.random.usize(..3)], self.serial);
        Line { key, indent: self.random.usize(..5), kind }
    }

    /// Mostly short, sometimes several blocks of the index, and sometimes too long.
    fn text(&mut self, at: usize) -> Text {
        let most = if self.random.u8(..10) == 0 { 2400 } else { 30 };
        let is_sound = self.random.bool();
        let lines = (0..self.random.usize(..most)).map(|_| {
            let kind = if is_sound { Kind::Sound } else { Kind::random(&mut self.random) };
            self.line(kind)
        });
        Text { is_gwdk: at < 2, lines: lines.collect() }
    }

    fn open(&mut self, at: usize) {
        let text = self.text(at);
        let extension = if text.is_gwdk { "page.gwdk" } else { "json" };
        // A new name each time, so that whatever is kept by name shows as a leak.
        self.serial += 1;
        let name = format!("untitled:/{}.{extension}", self.serial);
        let uri = self.client.open(&name, text.written()).uri;
        self.model.documents[at] = Document { uri, version: 1, ..Document::default() };
        self.model.update(at, Some(text));
    }

    fn close(&mut self, at: usize) {
        let Document { uri, .. } = std::mem::take(&mut self.model.documents[at]);
        self.client.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    }

    fn send_changes(&mut self, at: usize, changes: Value) {
        let doc = &mut self.model.documents[at];
        doc.version += 1;
        let named = json!({"uri": doc.uri, "version": doc.version});
        let params = json!({"textDocument": named, "contentChanges": changes});
        self.client.notify("textDocument/didChange", params);
    }

    fn rewrite(&mut self, at: usize) {
        let text = self.text(at);
        self.send_changes(at, json!([{"text": text.written()}]));
        self.model.update(at, Some(text));
    }

    fn edit(&mut self, at: usize) {
        let Some(mut text) = self.model.documents[at].current().cloned() else {
            return self.send_changes(at, json!([change((0, 0), (0, 0), "ignored")]));
        };
        let changes = (0..self.random.usize(1..4)).map(|_| {
            let index = self.random.usize(..=text.lines.len());
            let (row, kind) = (text.row(index), Kind::random(&mut self.random));
            match self.random.u8(..3) {
                0 if index < text.lines.len() => {
                    text.lines.remove(index);
                    change((row, 0), (row + 1, 0), "")
                }
                1 if index < text.lines.len() => {
                    text.lines[index].kind = kind;
                    let (start, end) = text.parts(&text.lines[index]);
                    change((row, start.encode_utf16().count()), (row + 1, 0), end)
                }
                _ => {
                    text.lines.insert(index, self.line(kind));
                    change((row, 0), (row, 0), &text.written_line(&text.lines[index]))
                }
            }
        });
        let changes = changes.collect();
        self.send_changes(at, changes);
        self.model.update(at, Some(text));
    }

    fn request(&mut self, method: &str, params: Value, expected: Expected) {
        let id = self.client.begin(method, params).as_u64().unwrap();
        self.pending.insert(id, (expected, false));
    }

    fn ask_status(&mut self) {
        let counts = |it: &Value| json!([it["openDocuments"], it["retainedBytes"]]);
        let expected = Expected::Result(counts, json!(self.model.held()));
        self.request("plimsoll/status", Value::Null, expected);
    }

    fn ask(&mut self, at: usize) {
        let doc = &self.model.documents[at];
        let mut params = json!({"textDocument": {"uri": doc.uri}, "options": formatting_options()});
        params["options"]["insertFinalNewline"] = true.into();
        let json = doc.held.as_ref().map(|held| &held.0).filter(|text| !text.is_gwdk);
        let (method, expected) = match (self.random.u8(..8), json) {
            (0, _) => return self.ask_status(),
            (1, Some(text)) => (
                "textDocument/documentSymbol",
                Expected::Result(|it| each(it, "/name"), text.keys()),
            ),
            (2, Some(text)) => {
                let after = if doc.is_in_step { text.formatted() } else { text.written() };
                ("textDocument/formatting", Expected::Edits(text.written(), after))
            }
            (3 | 4, Some(text)) if !text.lines.is_empty() => {
                let index = self.random.usize(..text.lines.len());
                let Line { key, indent, .. } = &text.lines[index];
                params["position"] = json!({"line": text.row(index), "character": indent + 1});
                let bare = |path: &Value| {
                    path.as_str().map(|it| it.trim_matches(['$', '.', '/', '[', ']', '"'])).into()
                };
                ("plimsoll/path", Expected::Result(bare, json!(key)))
            }
            _ => {
                let rows = doc.current().map_or(json!([]), |text| text.faulty_rows(self.settings));
                let found = |it: &Value| each(&it["items"], "/range/start/line");
                ("textDocument/diagnostic", Expected::Result(found, rows))
            }
        };
        self.request(method, params, expected);
    }

    /// Cancels the newest request, which may have been answered already.
    fn cancel(&mut self) {
        let newest = self.pending.iter_mut().next_back().map(|(id, (_, is_cancelled))| {
            *is_cancelled = true;
            *id
        });
        self.client.notify("$/cancelRequest", json!({"id": newest.unwrap_or(0)}));
    }

    /// A request that is under way may see either settings, so none is.
    fn reconfigure(&mut self) {
        self.read_until(0);
        self.settings =
            Settings { validates: self.random.u8(..5) > 0, has_schema: self.random.bool() };
        self.client.configure(self.settings.to_json(self.random.u64(..)));
    }

    fn bad_frame(&mut self, at: usize) {
        let (hover, long) = ("textDocument/hover", || " ".repeat(MESSAGE_BYTES));
        match self.random.u8(..8) {
            0 => self.request("no/such", Value::Null, Expected::Error(-32601)),
            1 => self.request(hover, json!({"textDocument": 1}), Expected::Error(-32602)),
            2 => self.request(hover, json!({"padding": long()}), Expected::Error(-32600)),
            3 => {
                let deep = (0..200).fold(json!([]), |inner, _| Value::Array(vec![inner]));
                self.request(hover, deep, Expected::Error(-32600));
            }
            4 => {
                self.serial += 1;
                let body = format!(r#"{{"jsonrpc":"1.0","id":{},"method":"a"}}"#, self.serial);
                self.client.send_bytes(frame_bytes(body));
                self.pending.insert(self.serial, (Expected::Error(-32600), false));
            }
            5 if self.model.documents[at].is_open => {
                self.send_changes(at, json!([{"text": long()}]));
                self.model.update(at, None);
            }
            _ => {
                let junk: [&[u8]; 5] = [b"", b"{", b"[]", b"\xFF\xFE", b"nul"];
                self.client.send_bytes(frame_bytes(junk[self.random.usize(..junk.len())]));
                self.nameless += 1;
            }
        }
    }

    fn read_until(&mut self, pending: usize) {
        while self.pending.len() > pending {
            let (body, _) = self.client.process.read().expect("the server is running");
            let message: Value = serde_json::from_slice(&body).unwrap();
            match message["id"].as_u64() {
                Some(_) if message["method"] == "workspace/diagnostic/refresh" => {}
                Some(id) => self.check(id, &message),
                None if message["method"] == "window/showMessage" => self.seen[2] += 1,
                None => {
                    assert!(message["error"].is_object() && self.nameless > 0, "{message}");
                    self.nameless -= 1;
                }
            }
        }
    }

    fn check(&mut self, id: u64, message: &Value) {
        let (expected, is_cancelled) =
            self.pending.remove(&id).unwrap_or_else(|| panic!("nobody asked for {message}"));
        match (expected, message.get("result"), message["error"]["code"].as_i64()) {
            (_, None, Some(CANCELLED)) if is_cancelled => return self.seen[1] += 1,
            (Expected::Error(expected), None, Some(code)) => assert_eq!(code, expected),
            (Expected::Result(view, expected), Some(result), None) => {
                assert_eq!(view(result), expected, "{:.2000}", message.to_string());
            }
            (Expected::Edits(before, after), Some(edits), None) => {
                assert_eq!(Buffer::new("a", before, Encoding::Utf16).with_edits(edits), after);
            }
            _ => panic!("not the kind of answer that was due: {message}"),
        }
        self.seen[0] += 1;
    }
}
