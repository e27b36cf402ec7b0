//! JSON-RPC with a server process: requests, replies, and the messages that nobody asked for.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use super::buffer::Encoding;
use super::frame::frame;
use super::process::Process;

/// A request message.
pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    let mut message = notification(method, params);
    message["id"] = id.into();
    message
}

/// A notification message. Null `params` are left out.
pub fn notification(method: &str, params: Value) -> Value {
    let mut message = json!({"jsonrpc": "2.0", "method": method});
    if !params.is_null() {
        message["params"] = params;
    }
    message
}

/// The editor's side of a connection.
///
/// Every message from the server must be claimed, by [`Client::reply`] or [`Client::expect`]. One
/// that is left over fails [`Client::finish`].
pub struct Client {
    /// The server.
    pub process: Process,
    /// The unit of columns, which [`Client::initialize`] negotiates.
    pub encoding: Encoding,
    /// When the last message read had arrived in full, before it was parsed.
    pub arrived: Instant,
    /// Whether the server's requests get an error at once, and so need no claiming.
    pub refuses_requests: bool,
    /// Whether requests to pull diagnostics again must be claimed. If not, they are dropped.
    pub expects_refreshes: bool,
    /// The settings, by section, with which `workspace/configuration` is answered at once.
    pub settings: Option<Value>,
    unclaimed: Vec<Value>,
    last_id: u64,
}

/// How a server ended.
#[derive(Debug)]
pub struct Exit {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// What it wrote to stderr.
    pub log: String,
    /// Its messages that were not claimed, in order.
    pub messages: Vec<Value>,
}

impl Client {
    /// Starts a server and sends it nothing.
    pub fn spawn(command: Command) -> Client {
        let mut client = Client::deaf(command);
        client.process.listen();
        client
    }

    /// Starts a server and reads nothing from it before [`Process::listen`].
    pub fn deaf(command: Command) -> Client {
        Client {
            process: Process::spawn(command),
            encoding: Encoding::Utf16,
            arrived: Instant::now(),
            refuses_requests: false,
            settings: None,
            expects_refreshes: false,
            unclaimed: Vec::new(),
            last_id: 0,
        }
    }

    /// Sends bytes as they are, in one write.
    pub fn send_bytes(&self, bytes: impl Into<Vec<u8>>) {
        self.process.write(bytes.into());
    }

    /// Sends a notification.
    pub fn notify(&self, method: &str, params: Value) {
        self.send_bytes(frame(&notification(method, params)));
    }

    /// Sends a request, and returns its id without waiting.
    pub fn begin(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send_bytes(frame(&request(self.last_id, method, params)));
        self.last_id.into()
    }

    /// Waits for the reply to `id`: its result, or its error.
    #[track_caller]
    pub fn reply(&mut self, id: impl Into<Value>) -> Result<Value, Value> {
        let id = id.into();
        let mut reply = self.claim(|it| it.get("id") == Some(&id) && it.get("method").is_none());
        match (reply.get("result").is_some(), reply.get("error").is_some()) {
            (true, false) => Ok(reply["result"].take()),
            (false, true) => Err(reply["error"].take()),
            _ => panic!("a reply has either a result or an error: {reply}"),
        }
    }

    /// Makes a request that may fail.
    #[track_caller]
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let id = self.begin(method, params);
        self.reply(id)
    }

    /// Makes a request that must succeed.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        match self.try_request(method, params) {
            Ok(result) => result,
            Err(error) => panic!("{method} failed: {error}"),
        }
    }

    /// Waits for the server's next notification of `method`, and returns its parameters.
    #[track_caller]
    pub fn expect(&mut self, method: &str) -> Value {
        self.claim(|it| it["method"] == method && it.get("id").is_none())["params"].take()
    }

    /// Waits for the server's next request of `method`, answers it, and returns its parameters.
    #[track_caller]
    pub fn answer(&mut self, method: &str, result: Value) -> Value {
        let mut asked = self.asked(method);
        self.respond(&asked, result);
        asked["params"].take()
    }

    /// Waits for the server's next request of `method`, and returns it unanswered.
    #[track_caller]
    pub fn asked(&mut self, method: &str) -> Value {
        self.claim(|it| it["method"] == method && it.get("id").is_some())
    }

    /// Answers a request that [`Client::asked`] gave.
    pub fn respond(&self, asked: &Value, result: Value) {
        self.send_bytes(frame(&json!({"jsonrpc": "2.0", "id": asked["id"], "result": result})));
    }

    /// The messages that have been read on the way to others, and not yet claimed.
    pub fn unclaimed(&self) -> &[Value] {
        &self.unclaimed
    }

    /// Waits for the server to end by itself, with its input still open.
    #[track_caller]
    pub fn wait(mut self) -> Exit {
        while let Some(message) = self.read() {
            self.unclaimed.push(message);
        }
        let (status, log) = self.process.wait();
        Exit { code: status.code(), log, messages: self.unclaimed }
    }

    /// Ends the server's input, and waits for it to end.
    #[track_caller]
    pub fn hang_up(mut self) -> Exit {
        self.process.close_input();
        self.wait()
    }

    /// Shuts the server down, checks that it ends cleanly with nothing unclaimed, and returns its log.
    #[track_caller]
    pub fn finish(mut self) -> String {
        assert_eq!(self.request("shutdown", Value::Null), Value::Null);
        self.notify("exit", Value::Null);
        let Exit { code, log, messages } = self.wait();
        assert!(messages.is_empty(), "unexpected messages: {:.2000}", json!(messages).to_string());
        assert_eq!(code, Some(0), "{log}");
        assert!(!log.contains("panic"), "{log}");
        log
    }

    #[track_caller]
    fn claim(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unclaimed.iter().position(&is_wanted) {
            return self.unclaimed.remove(index);
        }
        while let Some(message) = self.read() {
            if is_wanted(&message) {
                return message;
            } else if let Some(settings) = &self.settings
                && message["method"] == "workspace/configuration"
            {
                let items = message["params"]["items"].as_array().expect("a list").iter();
                let sections = items
                    .map(|item| settings[item["section"].as_str().unwrap_or_default()].clone());
                self.respond(&message, sections.collect());
            } else if self.refuses_requests
                && message.get("method").and(message.get("id")).is_some()
            {
                let error = json!({"code": -32601, "message": "refused"});
                self.send_bytes(frame(
                    &json!({"jsonrpc": "2.0", "id": message["id"], "error": error}),
                ));
            } else {
                self.unclaimed.push(message);
            }
        }
        // The server's log is printed when the process is dropped.
        let status = self.process.stop();
        panic!("the server's output ended ({status}) after it sent {:?}", self.unclaimed);
    }

    #[track_caller]
    fn read(&mut self) -> Option<Value> {
        loop {
            let body;
            (body, self.arrived) = self.process.read()?;
            let message: Value = serde_json::from_slice(&body).expect("a message is JSON");
            assert_eq!(message["jsonrpc"], "2.0");
            if self.expects_refreshes || message["method"] != "workspace/diagnostic/refresh" {
                return Some(message);
            }
        }
    }
}
