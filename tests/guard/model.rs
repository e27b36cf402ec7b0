//! A model language server that fails on cue, and an editor that checks every message that it gets.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};
use support::{notification, request};

use crate::rig::Protocol::Lsp;
use crate::rig::{Guard, reply};
use crate::succession::{Server, Servers};

/// Each open document's version and text. A text is one line of ASCII.
pub type Texts = BTreeMap<String, (u64, String)>;

/// What a server does with a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Serve,
    /// It handles the message, but publishes no diagnostics.
    ServeQuietly,
    KillBefore,
    KillAfter,
    Crash,
    /// It handles the message, and crashes a little later.
    CrashSoon,
}

/// What one server knows.
#[derive(Default)]
pub struct Model {
    /// How many servers came before it.
    pub number: usize,
    /// How many messages it has had.
    pub count: usize,
    pub texts: Texts,
    settings: Value,
}

impl Model {
    /// Applies a message, and gives the server's response or diagnostics.
    fn handle(&mut self, message: &Value) -> Option<Value> {
        let (params, document) = (&message["params"], &message["params"]["textDocument"]);
        let uri = document["uri"].as_str().unwrap_or_default().to_owned();
        let version = document["version"].as_u64().unwrap_or_default();
        let method = message["method"].as_str().expect("no response was asked for");
        assert_eq!(method == "initialize", self.count == 0, "{message}");
        self.count += 1;
        match method {
            "textDocument/didOpen" => {
                let text = document["text"].as_str().unwrap().into();
                assert_eq!(self.texts.insert(uri.clone(), (version, text)), None, "opened twice");
            }
            "textDocument/didChange" => {
                let (held, text) = self.texts.get_mut(&uri).expect("the document is open");
                assert_eq!(
                    std::mem::replace(held, version) + 1,
                    version,
                    "a change is lost or repeated"
                );
                let step = &params["contentChanges"][0];
                let at = |end: &str| step["range"][end]["character"].as_u64().map(|it| it as usize);
                let range = at("start").unwrap_or(0)..at("end").unwrap_or(text.len());
                text.replace_range(range, step["text"].as_str().unwrap());
            }
            "textDocument/didClose" => {
                return self.texts.remove(&uri).map(|_| None).expect("it is open");
            }
            "workspace/didChangeConfiguration" => self.settings = params["settings"].clone(),
            _ => {}
        }
        let state = json!({"capabilities": {}, "texts": self.texts, "settings": self.settings});
        let published = json!({"uri": uri, "diagnostics": [{"message": "m"}]});
        match message.get("id") {
            Some(id) => Some(reply(id.clone(), state)),
            None => self
                .texts
                .get(&uri)
                .map(|_| notification("textDocument/publishDiagnostics", published)),
        }
    }

    /// Plays one server to its end. `asked` has the ids that any server has had.
    fn serve(
        mut self,
        server: Server,
        asked: &mut HashSet<u64>,
        rule: impl Fn(&Model, &Value) -> Action,
    ) {
        while let Some(body) = server.next_body() {
            let message: Value = serde_json::from_slice(&body).unwrap();
            let id = message["id"].as_u64().filter(|_| message["method"] != "initialize");
            assert!(id.is_none_or(|id| asked.insert(id)), "{message} was sent again");
            let output = self.handle(&message);
            let action = rule(&self, &message);
            let is_silent = matches!(action, Action::KillBefore | Action::Crash)
                || (action == Action::ServeQuietly && message.get("id").is_none());
            output.iter().filter(|_| !is_silent).for_each(|output| server.send(output));
            match action {
                Action::Serve | Action::ServeQuietly => {}
                Action::KillBefore | Action::KillAfter => return server.kill(),
                Action::Crash => return server.crash(),
                Action::CrashSoon => {
                    let crash = format!("sleep 0.05; kill -s USR1 {}", server.process);
                    let mut crash =
                        std::process::Command::new("sh").args(["-c", &crash]).spawn().unwrap();
                    thread::spawn(move || crash.wait());
                }
            }
        }
    }
}

pub struct Editor {
    guard: Guard,
    pub texts: Texts,
    pub settings: Value,
    /// The answer to each request so far, by its id.
    answers: HashMap<u64, Option<Value>>,
    /// What the user has been shown.
    pub shown: Vec<String>,
    is_done: Arc<AtomicBool>,
    servers: JoinHandle<usize>,
}

impl Editor {
    /// `rule` decides what a server does with a message, which it has applied already.
    pub fn start(rule: impl Fn(&Model, &Value) -> Action + Send + 'static) -> Editor {
        let (guard, mut servers) = Servers::guarded(Lsp, &[]);
        let is_done = Arc::new(AtomicBool::new(false));
        let should_stop = is_done.clone();
        let servers = thread::spawn(move || {
            let (mut asked, mut number) = (HashSet::new(), 0);
            while !should_stop.load(Relaxed) {
                if let Some(server) = servers.try_next() {
                    Model { number, ..Model::default() }.serve(server, &mut asked, &rule);
                    number += 1;
                }
                thread::sleep(Duration::from_millis(1));
            }
            number
        });
        let (texts, settings, answers, shown) = Default::default();
        let mut editor = Editor { guard, texts, settings, answers, shown, is_done, servers };
        assert!(editor.ask("initialize", json!({}))["result"].is_object());
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.guard.client.send(notification(method, params));
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.texts.insert(uri.into(), (1, text.into()));
        self.guard.client.send(crate::documents::open(uri, 1, text));
    }

    pub fn close(&mut self, uri: &str) {
        self.texts.remove(uri);
        self.guard.client.send(crate::documents::close(uri));
    }

    /// Replaces a range, or with none the whole text.
    pub fn edit(&mut self, uri: &str, range: Option<std::ops::Range<usize>>, new: &str) {
        let (version, text) = self.texts.get_mut(uri).unwrap();
        *version += 1;
        text.replace_range(range.clone().unwrap_or(0..text.len()), new);
        let at = |character| json!({"line": 0, "character": character});
        let range = range.map(|range| json!({"start": at(range.start), "end": at(range.end)}));
        let document = json!({"uri": uri, "version": version});
        let params =
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": new}]});
        self.notify("textDocument/didChange", params);
    }

    /// Sends a request, and gives its id.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        let id = self.answers.len() as u64;
        self.answers.insert(id, None);
        self.guard.client.send(request(id, method, params));
        id
    }

    /// Takes the next message.
    #[track_caller]
    pub fn receive(&mut self) {
        let message = self.guard.client.next();
        if let Some(id) = message["id"].as_u64() {
            assert_eq!(
                self.answers.insert(id, Some(message)),
                Some(None),
                "{id} is answered twice"
            );
        } else if message["method"] == "window/showMessage" {
            self.shown.push(message["params"]["message"].as_str().unwrap().into());
        }
    }

    /// Sends a request, and waits for its response.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        while self.answers[&id].is_none() {
            self.receive();
        }
        self.answers[&id].clone().unwrap()
    }

    /// Checks that a server comes to have the editor's settings, and all its documents but `set_aside`.
    #[track_caller]
    pub fn check_server(&mut self, set_aside: &[&str]) {
        let mut answers = std::iter::repeat_with(|| self.ask("state", json!({})));
        let answer = answers.find(|answer| answer["error"]["code"] != -32801).unwrap();
        let mut texts = self.texts.clone();
        texts.retain(|uri, _| !set_aside.contains(&uri.as_str()));
        assert_eq!(answer["result"]["texts"], json!(texts), "{answer} {:?}", self.shown);
        assert_eq!(answer["result"]["settings"], self.settings);
    }

    /// Checks that every request was answered and the user told of each restart, and counts those.
    #[track_caller]
    pub fn finish(self) -> usize {
        assert!(self.answers.values().all(Option::is_some), "{:?}", self.answers);
        self.is_done.store(true, Relaxed);
        self.guard.finish();
        let restarts = self.servers.join().unwrap() - 1;
        assert_eq!(self.shown.iter().filter(|text| text.contains("restarting")).count(), restarts);
        restarts
    }
}
