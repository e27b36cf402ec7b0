//! What an editor does over a connection: start up, open and edit documents, and ask about them.

use std::ops::Range;

use serde_json::{Value, json};

use super::buffer::{Buffer, Encoding};
use super::client::Client;
use super::frame::{frame, frame_bytes};
use super::programs::{peer, plimsoll};

/// The `initialize` parameters of an editor that pulls diagnostics, and has nested outlines and actions.
pub fn pulling() -> Value {
    json!({
        "processId": null,
        "rootUri": null,
        "capabilities": {"workspace": {"diagnostics": {"refreshSupport": true}}, "textDocument": {
            "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
            "diagnostic": {},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        }},
    })
}

/// Two spaces to a level.
pub fn formatting_options() -> Value {
    json!({"tabSize": 2, "insertSpaces": true})
}

impl Client {
    /// Starts plimsoll with `flags`, and initializes it as a [`pulling`] editor.
    #[track_caller]
    pub fn start(flags: &[&str]) -> Client {
        Client::start_as(flags, pulling())
    }

    /// Starts plimsoll for a [`pulling`] editor that gives its name.
    #[track_caller]
    pub fn start_named(name: &str) -> Client {
        let mut params = pulling();
        params["clientInfo"] = json!({"name": name});
        Client::start_as(&[], params)
    }

    /// Starts plimsoll with `flags`, and initializes it with `params`.
    #[track_caller]
    pub fn start_as(flags: &[&str], params: Value) -> Client {
        let mut client = Client::spawn(plimsoll(flags));
        client.initialize(params);
        client
    }

    /// Starts VS Code's JSON server. It is told to ask us for every schema, so it downloads none.
    #[track_caller]
    pub fn start_peer() -> Client {
        let (mut client, mut params) = (Client::spawn(peer()), pulling());
        params["initializationOptions"] =
            json!({"provideFormatter": true, "handledSchemaProtocols": []});
        params["capabilities"]["textDocument"]["completion"] =
            json!({"completionItem": {"snippetSupport": true}});
        client.initialize(params);
        client.refuses_requests = true;
        client
    }

    /// Makes the handshake, and returns the server's capabilities.
    #[track_caller]
    pub fn initialize(&mut self, params: Value) -> Value {
        let capabilities = self.request("initialize", params)["capabilities"].take();
        let is_chosen = |encoding: &Encoding| capabilities["positionEncoding"] == encoding.name();
        self.encoding = Encoding::ALL.into_iter().find(is_chosen).unwrap_or(Encoding::Utf16);
        self.notify("initialized", json!({}));
        capabilities
    }

    /// Pushes the user's settings.
    pub fn configure(&self, settings: Value) {
        self.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    }

    /// Opens a document, named as for [`Buffer::new`].
    pub fn open(&self, name: &str, text: impl Into<String>) -> Buffer {
        let buffer = Buffer::new(name, text, self.encoding);
        self.send_bytes(frame(&buffer.did_open()));
        buffer
    }

    /// Opens a document with a language id other than its extension.
    pub fn open_as(&self, name: &str, language_id: &str, text: impl Into<String>) -> Buffer {
        let language_id = language_id.into();
        let buffer = Buffer { language_id, ..Buffer::new(name, text, self.encoding) };
        self.send_bytes(frame(&buffer.did_open()));
        buffer
    }

    /// Opens bytes as Neovim does: those that are not UTF-8 go on the wire as they are. The buffer
    /// shows each of them as `?`.
    pub fn open_bytes(&self, name: &str, bytes: &[u8]) -> Buffer {
        let (mut text, mut written) = (String::new(), Vec::new());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            text.extend(chunk.invalid().iter().map(|_| '?'));
            let quoted = json!(chunk.valid()).to_string().into_bytes();
            written.extend([&quoted[1..quoted.len() - 1], chunk.invalid()].concat());
        }
        Buffer { text, ..self.open_written(name, &written) }
    }

    /// Opens a document whose text is `written` between the quotes of the message. The buffer is empty.
    pub fn open_written(&self, name: &str, written: &[u8]) -> Buffer {
        let buffer = Buffer::new(name, "", self.encoding);
        let message = buffer.did_open().to_string();
        let (before, after) = message.split_at(message.find(r#""text":"""#).unwrap() + 8);
        self.send_bytes(frame_bytes([before.as_bytes(), written, after.as_bytes()].concat()));
        buffer
    }

    /// Replaces the bytes `span` of a document, as a ranged change.
    pub fn edit(&self, buffer: &mut Buffer, span: Range<usize>, text: &str) {
        let change = buffer.replace(span, text);
        self.send_bytes(frame(&buffer.did_change(json!([change]))));
    }

    /// Replaces a document's whole text.
    pub fn rewrite(&self, buffer: &mut Buffer, text: &str) {
        buffer.text = text.into();
        self.send_bytes(frame(&buffer.did_change(json!([{"text": text}]))));
    }

    /// Closes a document.
    pub fn close(&self, buffer: &Buffer) {
        self.notify("textDocument/didClose", buffer.params(json!({})));
    }

    /// Makes the request `textDocument/{feature}`, with the members of `rest` among its parameters.
    #[track_caller]
    pub fn ask(&mut self, feature: &str, buffer: &Buffer, rest: Value) -> Value {
        self.request(&format!("textDocument/{feature}"), buffer.params(rest))
    }

    /// Pulls a document's diagnostics.
    #[track_caller]
    pub fn diagnostics(&mut self, buffer: &Buffer) -> Vec<Value> {
        let mut report = self.ask("diagnostic", buffer, json!({}));
        serde_json::from_value(report["items"].take()).expect("a full report")
    }

    /// A document's text as formatting with `options` would leave it.
    #[track_caller]
    pub fn formatted(&mut self, buffer: &Buffer, options: Value) -> String {
        buffer.with_edits(&self.ask("formatting", buffer, json!({"options": options})))
    }

    /// The answer to `plimsoll/status`.
    #[track_caller]
    pub fn status(&mut self) -> Value {
        self.request("plimsoll/status", Value::Null)
    }
}
