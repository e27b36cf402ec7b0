//! A workspace with a cache of its own, and checks on what the server says of its documents.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{Buffer, Client, Workspace, plimsoll};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);
const PROXIES: [&str; 4] = ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"];

pub struct Scene {
    pub files: Workspace,
    pub cache: TempDir,
}

/// A schema that shows that it applies, by missing `key` in a document.
pub fn needs(key: &str) -> String {
    json!({"required": [key]}).to_string()
}

/// A schema that refers to each of `urls`.
pub fn refers(urls: &[&str]) -> String {
    json!({"allOf": Vec::from_iter(urls.iter().map(|url| json!({"$ref": url})))}).to_string()
}

/// Settings that give every `.json` file the schema at `url`.
pub fn for_all(url: &str) -> Value {
    json!({"json": {"schemas": [{"fileMatch": ["*.json"], "url": url}]}})
}

impl Scene {
    pub fn new(files: &[(&str, &str)]) -> Scene {
        Scene { files: Workspace::new(files), cache: tempfile::tempdir().unwrap() }
    }

    /// A server that may download. It never has SchemaStore's catalog.
    pub fn command(&self, flags: &[&str]) -> Command {
        let mut command = plimsoll(flags);
        if !flags.contains(&"--catalog") {
            command.args(["--catalog", "none"]);
        }
        for name in PROXIES {
            command.env_remove(name).env_remove(name.to_lowercase());
        }
        command.env("PLIMSOLL_OFFLINE", "0").env("PLIMSOLL_CACHE_DIR", self.cache.path());
        command
    }

    pub fn start(&self, flags: &[&str]) -> Client {
        self.start_with(self.command(flags), |_| {})
    }

    /// Starts a server for an editor that differs from the usual by `change`.
    pub fn start_with(&self, command: Command, change: impl FnOnce(&mut Value)) -> Client {
        let (mut client, mut params) = (Client::spawn(command), self.files.pulling());
        change(&mut params);
        client.initialize(params);
        client
    }

    /// Starts a server whose requests to pull again are to be claimed by [`refreshes`].
    pub fn start_refreshing(&self, flags: &[&str]) -> Client {
        let mut client = self.start(flags);
        client.expects_refreshes = true;
        client
    }

    /// Opens an empty object.
    pub fn open(&self, client: &Client, name: &str) -> Buffer {
        client.open(&self.files.uri(name), "{}")
    }

    /// Opens a document that names its schema.
    pub fn open_naming(&self, client: &Client, name: &str, schema: &str) -> Buffer {
        client.open(&self.files.uri(name), json!({"$schema": schema}).to_string())
    }

    /// Checks what a new server comes to say of a document that names its schema.
    #[track_caller]
    pub fn check(&self, flags: &[&str], schema: &str, words: &[&str]) {
        let mut client = self.start(flags);
        let doc = self.open_naming(&client, "doc.json", schema);
        settles(&mut client, &doc, words);
        client.finish();
    }
}

fn messages(client: &mut Client, doc: &Buffer) -> Vec<String> {
    client.diagnostics(doc).iter().map(|it| it["message"].as_str().unwrap().into()).collect()
}

/// Whether each word is in some message, and each message has some word.
fn agree(messages: &[String], words: &[&str]) -> bool {
    words.iter().all(|word| messages.iter().any(|message| message.contains(word)))
        && messages.iter().all(|message| words.iter().any(|word| message.contains(word)))
}

/// Checks the very next report.
#[track_caller]
pub fn says(client: &mut Client, doc: &Buffer, words: &[&str]) {
    let messages = messages(client, doc);
    assert!(agree(&messages, words), "{messages:#?} should say {words:?}");
}

/// Waits for a report, as a download may outlast the server's patience on a busy machine.
#[track_caller]
pub fn settles(client: &mut Client, doc: &Buffer, words: &[&str]) {
    eventually(|| agree(&messages(client, doc), words));
    says(client, doc, words);
}

/// Returns once something is so, or clearly never will be.
pub fn eventually(mut is_so: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !is_so() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Waits until the server asks the editor to pull again.
#[track_caller]
pub fn refreshes(client: &mut Client) {
    client.answer("workspace/diagnostic/refresh", Value::Null);
}
