//! A web server on loopback, whose pages a test sets and whose visitors it reads.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

const SOCKS_VERSION: u8 = 5;

#[derive(Clone)]
pub enum Page {
    /// A body with an ETag, and how many seconds it may be kept for.
    Json(String, u32),
    Status(u16),
    Moved(String),
    /// Sends nothing until the page is replaced.
    Held,
    /// A body that never ends.
    Endless,
    /// A body that stops half way, on a connection that stays open.
    Stalled,
    /// These bytes, and then the connection closes.
    Raw(Vec<u8>),
    /// This status and `Retry-After` for one request, and from then on the other page.
    Busy(u16, &'static str, Box<Page>),
}

#[derive(Default)]
struct State {
    pages: HashMap<String, Page>,
    /// The path of each request, followed by ` 304` if that was the answer.
    visits: Vec<String>,
}

#[derive(Clone)]
pub struct Site {
    pub host: String,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl Default for Site {
    fn default() -> Site {
        Site::new()
    }
}

impl Site {
    pub fn new() -> Site {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Site { host: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let server = site.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(stream));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.host)
    }

    /// Sets a page, and returns its URL.
    pub fn set(&self, path: &str, page: Page) -> String {
        self.state.0.lock().unwrap().pages.insert(path.into(), page);
        self.state.1.notify_all();
        self.url(path)
    }

    /// Sets a page that may not be used without asking again.
    pub fn json(&self, path: &str, body: impl ToString) -> String {
        self.set(path, Page::Json(body.to_string(), 0))
    }

    pub fn visits(&self) -> Vec<String> {
        self.state.0.lock().unwrap().visits.clone()
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let mut first = [0];
        if stream.peek(&mut first)? == 1 && first == [SOCKS_VERSION] {
            accept_socks(&mut stream)?;
        }
        let lines = BufReader::new(stream.try_clone()?).lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let target = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
        // As a proxy, it answers for the other server itself.
        if head.first().is_some_and(|line| line.starts_with("CONNECT")) {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            return self.serve(stream);
        }
        let path = target.splitn(if target.starts_with('/') { 2 } else { 4 }, '/').last().unwrap();

        let mut state = self.state.0.lock().unwrap();
        let visit = state.visits.len();
        state.visits.push(path.into());
        let is_held = |state: &mut State| matches!(state.pages.get(path), Some(Page::Held));
        let mut state = self.state.1.wait_while(state, is_held).unwrap();
        let page = state.pages.get(path).cloned().unwrap_or(Page::Status(404));
        let (status, header, body) = match &page {
            Page::Json(body, seconds) => {
                let tag = body.bytes().fold(0u32, |sum, byte| sum.rotate_left(5) ^ u32::from(byte));
                let header = format!("ETag: \"{tag}\"\r\nCache-Control: max-age={seconds}\r\n");
                let known = format!("if-none-match: \"{tag}\"");
                if head.iter().any(|line| line.eq_ignore_ascii_case(&known)) {
                    state.visits[visit] += " 304";
                    (304, header, "")
                } else {
                    (200, header + &format!("Content-Length: {}\r\n", body.len()), body.as_str())
                }
            }
            Page::Status(status) => (*status, String::new(), ""),
            Page::Busy(status, wait, next) => {
                state.pages.insert(path.into(), Page::clone(next));
                (*status, format!("Retry-After: {wait}\r\n"), "")
            }
            Page::Moved(to) => (302, format!("Location: {to}\r\n"), ""),
            Page::Held | Page::Endless | Page::Stalled => (200, String::new(), "{"),
            Page::Raw(bytes) => return stream.write_all(bytes),
        };
        drop(state);
        let reply = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{header}\r\n{body}");
        stream.write_all(reply.as_bytes())?;
        match page {
            Page::Stalled => io::copy(&mut stream, &mut io::sink()).map(drop),
            Page::Endless => io::copy(&mut io::repeat(b' '), &mut stream).map(drop),
            _ => Ok(()),
        }
    }
}

/// Agrees to a SOCKS5 client's request for an IPv4 address, without a login.
fn accept_socks(stream: &mut TcpStream) -> io::Result<()> {
    let mut greeting = [0; 2];
    stream.read_exact(&mut greeting)?;
    stream.read_exact(&mut vec![0; greeting[1].into()])?;
    stream.write_all(&[SOCKS_VERSION, 0])?;
    stream.read_exact(&mut [0; 10])?;
    stream.write_all(&[SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0])
}
