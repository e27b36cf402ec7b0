//! Opening a document with a schema, and typing in it. Each time ends when the right diagnostics arrive.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};
use support::bench::timing::median;
use support::{Buffer, Client, Encoding, Workspace, frame, notification};

use crate::samples::Shape;

/// Typing stops after this many keystrokes, or this many seconds.
const KEYSTROKES: usize = 40;
const TYPING_SECONDS: f64 = 3.0;

pub struct Figures {
    pub open_seconds: f64,
    /// The median.
    pub keystroke_seconds: f64,
    pub peak_bytes: Option<usize>,
}

struct Session {
    client: Client,
    is_pulled: bool,
}

impl Session {
    /// The seconds from sending a message to having `count` diagnostics for it.
    fn time(&mut self, message: Vec<u8>, buffer: &Buffer, count: usize) -> f64 {
        let began = Instant::now();
        self.client.send_bytes(message);
        let found = match self.is_pulled {
            true => self.client.diagnostics(buffer).into(),
            false => self.client.expect("textDocument/publishDiagnostics")["diagnostics"].take(),
        };
        assert_eq!(found.as_array().map(Vec::len), Some(count), "{:.1000}", found.to_string());
        (self.client.arrived - began).as_secs_f64()
    }
}

fn start(server: Command, folder: &Workspace) -> Session {
    let (mut client, mut params) = (Client::spawn(server), folder.pulling());
    params["capabilities"]["workspace"]["configuration"] = true.into();
    let off = json!({"enable": false});
    let schemas = json!({folder.uri("schema.json"): "*.yaml"});
    let yaml = json!({"validate": true, "schemas": schemas, "schemaStore": off, "kubernetesCRDStore": off});
    client.settings = Some(json!({ "yaml": yaml }));
    let is_pulled = client.initialize(params).get("diagnosticProvider").is_some();
    Session { client, is_pulled }
}

pub fn measure(server: Command, shape: Shape, bytes: usize) -> Figures {
    let folder = Workspace::new(&[("schema.json", &shape.schema().to_string())]);
    let mut session = start(server, &folder);
    // The peer's patterns match nothing under a hidden folder, such as a temporary one.
    let uri = |name: &str| format!("file:///bench/{name}");
    let buffer = |name, bytes| Buffer::new(&uri(name), shape.text(bytes, false), Encoding::Utf16);
    let opening = |buffer: &Buffer| {
        let mut message = buffer.did_open();
        message["params"]["textDocument"]["languageId"] = "yaml".into();
        frame(&message)
    };
    // This loads the schema. The peer may first report on it with the settings that it started with.
    let first = buffer("first.yaml", 1);
    session.client.send_bytes(opening(&first));
    while !session.is_pulled
        && session.client.expect("textDocument/publishDiagnostics")["diagnostics"] == json!([])
    {
    }
    if session.is_pulled {
        session.client.diagnostics(&first);
    }

    let sample = buffer("sample.yaml", bytes);
    let open_seconds = session.time(opening(&sample), &sample, 1);
    // A letter in front of a number in the middle breaks the schema, and a backspace fixes it.
    let middle = sample.text.len() / 2;
    let at = sample.position(middle + sample.text[middle..].find("12.5").expect("a score"));
    let after =
        json!({"line": at["line"], "character": at["character"].as_u64().map(|column| column + 1)});
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < KEYSTROKES
        && (times.len() < 2 || began.elapsed().as_secs_f64() < TYPING_SECONDS)
    {
        let (end, text, count): (&Value, _, _) =
            if times.len() % 2 == 0 { (&at, "x", 2) } else { (&after, "", 1) };
        let change = json!({"range": {"start": at, "end": end}, "text": text});
        let document = json!({"uri": uri("sample.yaml"), "version": times.len() + 2});
        let params = json!({"textDocument": document, "contentChanges": [change]});
        times.push(session.time(
            frame(&notification("textDocument/didChange", params)),
            &sample,
            count,
        ));
    }
    Figures {
        open_seconds,
        keystroke_seconds: median(times),
        peak_bytes: session.client.process.memory("VmHWM"),
    }
}
