//! A server over HTTP, and connections to it that send exactly the bytes that they are given.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crossbeam_channel::Receiver;
use serde_json::Value;

use super::{Ask, PATIENCE, Running, command, initialize, lines, next_line};
use crate::workspace::Workspace;

const TOKEN: &str = "the-test's-token";

pub struct Web {
    pub process: Running,
    pub host: String,
    log: Receiver<String>,
}

impl Web {
    pub fn spawn(command: &mut Command) -> Web {
        let mut child = command.args(["--http", "127.0.0.1:0"]).spawn().unwrap();
        let (log, process) = (lines(child.stderr.take().unwrap()), Running(child));
        let notice = next_line(&log).unwrap();
        let host = notice.split_once("http://").and_then(|it| it.1.strip_suffix("/mcp"));
        Web { process, host: host.expect(&notice).into(), log }
    }

    /// A server with the token that connections send.
    pub fn with_token(command: &mut Command) -> Web {
        Web::spawn(command.env("PLIMSOLL_MCP_TOKEN", TOKEN))
    }

    pub fn start(folder: &Workspace, flags: &str) -> Web {
        Web::with_token(&mut command(folder, flags))
    }

    pub fn logged(&self) -> String {
        next_line(&self.log).unwrap()
    }

    pub fn connect(&self) -> Connection {
        let socket = TcpStream::connect(&self.host).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.set_nodelay(true).unwrap();
        let headers = [
            ("Host", &*self.host),
            ("Authorization", &format!("Bearer {TOKEN}")),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
        ];
        let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
        Connection { socket: BufReader::new(socket), line: "POST /mcp", headers }
    }

    /// A connection that is in a new session.
    #[track_caller]
    pub fn session(&self) -> Connection {
        let mut connection = self.connect();
        let opened = connection.post(initialize());
        let id = opened.header("mcp-session-id").unwrap_or_else(|| panic!("{opened:?}"));
        connection.set("Mcp-Session-Id", id).set("MCP-Protocol-Version", "2025-11-25");
        connection
    }

    /// Another connection with the same headers.
    pub fn beside(&self, other: &Connection) -> Connection {
        Connection { headers: other.headers.clone(), ..self.connect() }
    }
}

pub struct Connection {
    pub socket: BufReader<TcpStream>,
    /// The method and the path.
    pub line: &'static str,
    /// All but `Content-Length`.
    pub headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    headers: Vec<String>,
    pub body: String,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The message, which may have come as an event.
    pub fn message(&self) -> &str {
        self.body.lines().find_map(|line| line.strip_prefix("data: ")).unwrap_or(&self.body)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(self.message()).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The status and the stable code of a refusal.
    pub fn refusal(&self) -> String {
        format!("{} {}", self.status, self.json()["error"]["data"]["code"].as_str().unwrap_or("-"))
    }
}

impl Connection {
    /// Replaces a header. An empty value removes it.
    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.headers.retain(|header| header.0 != name);
        self.headers.extend((!value.is_empty()).then(|| (name.into(), value.into())));
        self
    }

    /// A request's line and headers, with one more header.
    pub fn head(&self, last: &str) -> String {
        let headers =
            String::from_iter(self.headers.iter().map(|(name, it)| format!("{name}: {it}\r\n")));
        format!("{} HTTP/1.1\r\n{headers}{last}\r\n\r\n", self.line)
    }

    pub fn framed(&self, body: &[u8]) -> Vec<u8> {
        [self.head(&format!("Content-Length: {}", body.len())).as_bytes(), body].concat()
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.socket.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    pub fn send(&mut self, body: impl ToString) {
        self.write(self.framed(body.to_string().as_bytes()));
    }

    pub fn post(&mut self, body: impl ToString) -> Response {
        self.send(body);
        self.receive()
    }

    fn read_line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.socket.read_line(&mut line).unwrap(), 0, "the connection has ended");
        line.trim_end().into()
    }

    fn read_part(&mut self, len: usize, into: &mut Vec<u8>) {
        assert_eq!((&mut self.socket).take(len as u64).read_to_end(into).unwrap(), len);
    }

    pub fn receive(&mut self) -> Response {
        let status = self.read_line().split(' ').nth(1).unwrap().parse().unwrap();
        let headers = std::iter::repeat_with(|| self.read_line()).take_while(|it| !it.is_empty());
        let response = Response { status, headers: headers.collect(), body: String::new() };
        let (mut body, length) = (Vec::new(), response.header("content-length"));
        match length {
            Some(length) => self.read_part(length.parse().unwrap(), &mut body),
            None => loop {
                let len = usize::from_str_radix(&self.read_line(), 16).unwrap();
                self.read_part(len, &mut body);
                assert_eq!(self.read_line(), "");
                if len == 0 {
                    break;
                }
            },
        }
        Response { body: String::from_utf8(body).unwrap(), ..response }
    }
}

impl Ask for Connection {
    fn exchange(&mut self, message: &[u8]) -> String {
        self.write(self.framed(message));
        self.receive().message().into()
    }
}
