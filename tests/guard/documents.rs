//! The document budgets, kept for a language server.

use serde_json::{Value, json};
use support::{notification, request};

use crate::rig::Protocol::Lsp;
use crate::rig::{Guard, Peer, ping, reply};

const A: &str = "file:///a%20b.txt";
const B: &str = "file:///b.txt";

struct Editor {
    guard: Guard,
    server: Peer,
}

pub fn open(uri: &str, version: u64, text: &str) -> Value {
    let item = json!({"uri": uri, "languageId": "text", "version": version, "text": text});
    notification("textDocument/didOpen", json!({"textDocument": item}))
}

pub fn change(uri: &str, step: Value) -> Value {
    let params = json!({"textDocument": {"uri": uri, "version": 2}, "contentChanges": [step]});
    notification("textDocument/didChange", params)
}

pub fn replace(uri: &str, from: usize, to: usize, text: &str) -> Value {
    let at = |character| json!({"line": 0, "character": character});
    change(uri, json!({"range": {"start": at(from), "end": at(to)}, "text": text}))
}

pub fn about(uri: &str) -> Value {
    json!({"textDocument": {"uri": uri}})
}

pub fn close(uri: &str) -> Value {
    notification("textDocument/didClose", about(uri))
}

impl Editor {
    fn start(flags: &[&str], initialized: Value) -> Editor {
        let (guard, server) = Guard::puppet(Lsp, flags);
        let editor = Editor { guard, server };
        editor.passes(request(0, "initialize", json!({"capabilities": {}})));
        editor.server.send(reply(0, initialized));
        editor.guard.client.next();
        editor
    }

    fn limited(flags: &[&str]) -> Editor {
        Editor::start(flags, json!({"capabilities": {}}))
    }

    #[track_caller]
    fn passes(&self, message: Value) {
        self.guard.client.send(&message);
        self.server.gets(message);
    }

    /// Sends a message, and checks that the server gets `instead` and the user a warning, which it gives.
    #[track_caller]
    fn refuses(&self, message: Value, instead: Option<Value>) -> String {
        self.guard.client.send(message);
        instead.inspect(|instead| assert_eq!(&self.server.next(), instead));
        let shown = self.guard.client.next();
        assert_eq!(shown["method"], "window/showMessage");
        shown["params"]["message"].as_str().unwrap().into()
    }

    #[track_caller]
    fn fails_requests_on(&self, uri: &str, code: &str) {
        self.guard.client.send(request(9, "textDocument/formatting", about(uri)));
        assert_eq!(self.guard.client.gets_error(9, code)["code"], -32803);
    }

    /// Checks that nothing else has reached either side.
    #[track_caller]
    fn finish(self) {
        self.passes(ping(1));
        self.server.send(reply(1, Value::Null));
        self.guard.client.gets(reply(1, Value::Null));
        self.guard.finish();
    }
}

#[test]
fn a_document_that_goes_over_is_closed_and_the_user_told_once() {
    let editor = Editor::limited(&["--max-document-bytes", "8"]);
    editor.passes(open(A, 1, "1234567"));
    editor.passes(replace(A, 0, 0, "8"));
    let told = editor.refuses(replace(A, 0, 0, "9"), Some(close(A)));
    assert!(told.starts_with("a b.txt is 9 bytes, over the 8 bytes limit"), "{told}");
    let save = notification("textDocument/didSave", about(A));
    for dropped in [replace(A, 0, 5, ""), change(A, json!({"text": "too long too"})), save] {
        editor.guard.client.send(dropped);
    }
    editor.fails_requests_on("file:///a b.txt", "lsp_document_too_large");
    editor.guard.client.send(close(A));
    editor.passes(open(A, 1, "fits"));
    editor.finish();
}

#[test]
fn whole_text_that_fits_opens_it_again() {
    let editor = Editor::limited(&["--max-document-bytes", "8"]);
    editor.refuses(open(A, 1, "123456789"), None);
    editor.guard.client.send(change(A, json!({"text": "é\"\n"})));
    assert_eq!(editor.server.next(), open(A, 2, "é\"\n"));
    editor.refuses(replace(A, 0, 0, "12345"), Some(close(A)));
    let saved = json!({"textDocument": {"uri": A}, "text": "saved"});
    let save = notification("textDocument/didSave", saved);
    editor.guard.client.send(&save);
    assert_eq!(editor.server.next(), open(A, 2, "saved"));
    editor.server.gets(save);
    editor.passes(close(A));
    editor.finish();
}

#[test]
fn ranged_changes_are_counted_in_the_encoding_that_the_server_chose() {
    let chosen = |name| json!({"capabilities": {"positionEncoding": name}});
    let answers = [
        (json!({"capabilities": {}}), 2),
        (chosen("utf-8"), 4),
        (chosen("utf-16"), 2),
        (chosen("utf-32"), 1),
        (json!({"capabilities": {}, "offsetEncoding": "utf-8"}), 4),
    ];
    for (initialized, width) in answers {
        let editor = Editor::start(&["--max-document-bytes", "20"], initialized);
        editor.passes(open(A, 1, "😀😀😀😀😀"));
        editor.passes(replace(A, width, 3 * width, "12345678"));
        editor.refuses(replace(A, 0, width, "12345"), Some(close(A)));
        editor.finish();
    }
}

#[test]
fn a_withheld_document_makes_room_for_others() {
    let editor = Editor::limited(&["--max-open-document-bytes", "6", "--max-open-documents", "2"]);
    editor.passes(open(A, 1, "123"));
    editor.passes(open(B, 1, "456"));
    editor.refuses(open("untitled:c", 1, ""), None);
    editor.fails_requests_on("untitled:c", "lsp_too_many_documents");
    editor.refuses(replace(B, 0, 0, "7"), Some(close(B)));
    editor.fails_requests_on(B, "lsp_open_documents_too_large");
    editor.passes(open("untitled:d", 1, "456"));
    editor.finish();
}

#[test]
fn a_change_that_is_skipped_or_unreadable_closes_its_document() {
    let editor = Editor::limited(&["--max-message-bytes", "1KiB"]);
    editor.passes(open(A, 1, ""));
    editor.refuses(replace(A, 0, 0, &"x".repeat(2000)), Some(close(A)));
    editor.fails_requests_on(A, "lsp_message_too_large");
    editor.passes(open(B, 1, ""));
    editor.refuses(change(B, json!({"text": 1})), Some(close(B)));
    editor.fails_requests_on(B, "lsp_invalid_params");
    editor.finish();
}

#[test]
fn the_server_cannot_edit_a_withheld_document_from_another() {
    let editor = Editor::limited(&["--max-document-bytes", "1"]);
    editor.refuses(open(A, 1, "12"), None);
    let (client, server) = (&editor.guard.client, &editor.server);
    for uri in [A, B] {
        let plain = json!({"changes": {uri: []}});
        let versioned = json!({"documentChanges": [{"kind": "create"}, about(uri)]});
        for result in
            [plain.clone(), json!({"edit": versioned}), json!([{"title": "t"}, {"edit": plain}])]
        {
            editor.passes(request(1, "textDocument/rename", about(B)));
            server.send(reply(1, result.clone()));
            if uri == A {
                drop(client.gets_error(1, "lsp_document_too_large"))
            } else {
                client.gets(reply(1, result))
            }
        }
    }
    server.send(request(1, "workspace/applyEdit", json!({"edit": {"changes": {A: []}}})));
    server.gets_error(1, "lsp_document_too_large");
    editor.finish();
}

#[test]
fn a_uri_that_is_too_long_costs_only_its_own_document() {
    let (editor, long) = (Editor::limited(&["--max-message-bytes", "20KiB"]), "x".repeat(17_000));
    editor.passes(open(A, 1, ""));
    assert!(editor.refuses(open(&long, 1, ""), None).contains("URI is over the 16 KiB limit"));
    for dropped in [replace(&long, 0, 0, "a"), replace(&long, 0, 0, &long), close(&long)] {
        editor.guard.client.send(dropped);
    }
    editor.fails_requests_on(&long, "lsp_uri_too_long");
    editor.passes(replace(A, 0, 0, "a"));
    editor.finish();
}

#[test]
fn a_withheld_document_shows_nothing_old() {
    let editor = Editor::limited(&["--max-document-bytes", "1"]);
    let client = &editor.guard.client;
    let publish = |uri, diagnostics| {
        let params = json!({"uri": uri, "diagnostics": diagnostics});
        notification("textDocument/publishDiagnostics", params)
    };
    editor.passes(open(A, 1, "1"));
    editor.server.send(publish(A, json!([{"message": "old"}])));
    client.next();
    editor.refuses(replace(A, 0, 0, "2"), Some(close(A)));
    assert_eq!(client.next(), publish(A, json!([])));
    editor.server.send(publish(A, json!([{"message": "late"}])));
    editor.server.send(publish(B, json!([])));
    client.gets(publish(B, json!([])));

    for uri in [A, &"x".repeat(17_000)] {
        for (method, empty) in [
            ("diagnostic", json!({"kind": "full", "items": []})),
            ("documentColor", json!([])),
            ("semanticTokens/full/delta", json!({"data": []})),
        ] {
            client.send(request(2, &format!("textDocument/{method}"), about(uri)));
            assert_eq!(client.next(), reply(2, empty));
        }
    }
    editor.finish();
}
