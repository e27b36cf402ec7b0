//! An HTTP server on loopback, whose every reply the test writes.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use crossbeam_channel::{Receiver, unbounded};
use serde_json::Value;

use crate::rig::Protocol::Mcp;
use crate::rig::{Guard, PATIENCE, guard_command};

pub const JSON: &str = "Content-Type: application/json";
pub const EVENTS: &str = "Content-Type: text/event-stream";

pub struct Server {
    pub url: String,
    connections: Receiver<TcpStream>,
}

/// A request that has been read. Dropping it closes its connection.
pub struct Asked {
    /// The method and the path.
    pub line: String,
    headers: HashMap<String, String>,
    pub body: Value,
    /// The body as it was written.
    pub text: String,
    stream: TcpStream,
}

impl Server {
    pub fn start() -> Server {
        let (listener, (accepted, connections)) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), unbounded());
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        thread::spawn(move || {
            listener.incoming().all(|stream| accepted.send(stream.unwrap()).is_ok())
        });
        Server { url, connections }
    }

    /// A server, and a bridge to it.
    pub fn bridged(flags: &[&str]) -> (Guard, Server) {
        let server = Server::start();
        (Guard::spawn(Mcp, guard_command(Mcp, flags).args(["--url", &server.url])), server)
    }

    /// The request on the next connection.
    #[track_caller]
    pub fn next(&self) -> Asked {
        Asked::read(self.connections.recv_timeout(PATIENCE).expect("another request"))
    }

    /// Checks that all ends well, and that no other request was made. Gives the standard error.
    #[track_caller]
    pub fn finish(&self, guard: Guard) -> String {
        let log = guard.finish();
        assert!(self.is_unasked(), "{} was not expected", self.next().body);
        log
    }

    pub fn is_unasked(&self) -> bool {
        self.connections.is_empty()
    }
}

impl Asked {
    fn read(stream: TcpStream) -> Asked {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut input = BufReader::new(&stream);
        let mut lines =
            (&mut input).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let line = lines.next().unwrap().replace(" HTTP/1.1", "");
        let header = |line: String| {
            line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()))
        };
        let headers: HashMap<String, String> = lines.filter_map(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |len| len.parse().unwrap())];
        input.read_exact(&mut body).unwrap();
        let text = String::from_utf8(body).unwrap();
        Asked { line, headers, body: serde_json::from_str(&text).unwrap_or_default(), text, stream }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Begins a reply, whose body ends with the connection.
    pub fn begin(self, status: u16, headers: &[&str]) -> Asked {
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        self.write(format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n"));
        self
    }

    /// The bridge may hang up on a reply that it has had enough of.
    pub fn write(&self, bytes: impl AsRef<[u8]>) {
        (&self.stream).write_all(bytes.as_ref()).ok();
    }

    pub fn event(&self, message: impl ToString) {
        self.write(format!("data: {}\n\n", message.to_string()));
    }

    pub fn json(self, message: impl ToString) {
        self.begin(200, &[JSON]).write(message.to_string());
    }

    /// Waits for the bridge to close the connection.
    #[track_caller]
    pub fn sees_hang_up(mut self) {
        let read = self.stream.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(read, Ok(0) | Err(ErrorKind::ConnectionReset)), "{read:?}");
    }
}
