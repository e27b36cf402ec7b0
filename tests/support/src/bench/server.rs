//! The servers to measure, and one of them running.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::buffer::Buffer;
use crate::client::Client;
use crate::editing::pulling;
use crate::programs::{peer, plimsoll};

/// A server to measure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Server {
    Plimsoll,
    VsCode,
    /// A name, and a command whose words are split at spaces.
    Other(String, String),
}

/// An initialized server.
pub struct Run {
    pub client: Client,
    is_pulled: bool,
    pub has_schema: bool,
    /// The seconds from its start to its `initialize` reply.
    pub start: f64,
}

impl Server {
    pub fn named(text: &str) -> Result<Server, &'static str> {
        match text.split_once('=') {
            Some((name, command)) => Ok(Server::Other(name.into(), command.into())),
            None => [Server::Plimsoll, Server::VsCode]
                .into_iter()
                .find(|server| server.name() == text)
                .ok_or("a server is plimsoll, vscode or NAME=COMMAND"),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Server::Plimsoll => "plimsoll",
            Server::VsCode => "vscode",
            Server::Other(name, _) => name,
        }
    }

    fn command(&self) -> Command {
        match self {
            Server::Plimsoll => plimsoll(&[]),
            Server::VsCode => peer(),
            Server::Other(_, line) => {
                let mut words = line.split_whitespace();
                let mut command = Command::new(words.next().expect("a command"));
                command.args(words);
                command
            }
        }
    }
}

impl Run {
    /// Starts a server with the options and settings that VS Code gives its own, and `json.schemas`.
    pub fn new(server: &Server, schemas: Value) -> Run {
        let (command, mut params) = (server.command(), pulling());
        params["capabilities"]["textDocument"]["completion"] =
            json!({"completionItem": {"snippetSupport": true}});
        params["capabilities"]["textDocument"]["codeAction"] = json!({
        "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "source"]}},
        "dataSupport": true,
        "resolveSupport": {"properties": ["edit"]},
        });
        params["initializationOptions"] = json!({
            "provideFormatter": true,
            "handledSchemaProtocols": ["file"],
            "customCapabilities": {"rangeFormatting": {"editLimit": 10_000}},
        });
        let began = Instant::now();
        let mut client = Client::spawn(command);
        let is_pulled = client.initialize(params).get("diagnosticProvider").is_some();
        let start = (client.arrived - began).as_secs_f64();
        let has_schema = schemas != json!([]);
        let settings =
            json!({"validate": {"enable": true}, "resultLimit": 5000, "schemas": schemas});
        client.configure(json!({"json": settings}));
        Run { client, is_pulled, has_schema, start }
    }

    pub fn diagnostics(&mut self, buffer: &Buffer) -> Vec<Value> {
        if self.is_pulled {
            self.client.diagnostics(buffer)
        } else {
            let mut pushed = self.client.expect("textDocument/publishDiagnostics");
            serde_json::from_value(pushed["diagnostics"].take()).expect("a list")
        }
    }

    pub fn ask(&mut self, feature: &str, buffer: &Buffer, rest: Value) -> (f64, Value) {
        let began = Instant::now();
        let answer = self.client.ask(feature, buffer, rest);
        ((self.client.arrived - began).as_secs_f64(), answer)
    }

    pub fn memory(&self, field: &str) -> Option<f64> {
        self.client.process.memory(field).map(|bytes| bytes as f64)
    }
}
