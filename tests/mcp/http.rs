//! What stands in front of the SDK over HTTP: access, and the limits on bodies, headers and sockets.

use std::io::{Read, Write};

use serde_json::json;
use support::Workspace;
use support::mcp::{Connection, MIB, Web, call, command, eventually, initialize, ping_of, request};

fn start(flags: &str) -> (Web, Workspace) {
    let folder = Workspace::new(&[]);
    (Web::start(&folder, flags), folder)
}

#[test]
fn a_body_at_the_limit_passes_and_one_byte_more_gets_413_on_a_connection_that_goes_on() {
    for (flags, limit) in [("", MIB), ("--max-message-bytes 300", 300)] {
        let (web, _folder) = start(flags);
        let mut session = web.session();
        let chunked = |session: &mut Connection, body: String| {
            let head = session.head("Transfer-Encoding: chunked");
            let (one, two) = body.split_at(10);
            session.write(format!("{head}a\r\n{one}\r\n{:x}\r\n{two}\r\n0\r\n\r\n", two.len()));
            session.receive()
        };
        for post in [|session: &mut Connection, body: String| session.post(body), chunked] {
            for size in [limit + 1, 8 * MIB] {
                let refusal = post(&mut session, ping_of(size));
                assert_eq!(refusal.refusal(), "413 mcp_message_too_large");
                assert_eq!(refusal.json()["id"], "big");
            }
            assert_eq!(post(&mut session, ping_of(limit)).json()["result"], json!({}));
        }
    }
}

#[test]
fn a_body_too_large_to_skip_is_refused_unread() {
    let (web, _folder) = start("");
    let mut connection = web.connect();
    connection.write(connection.head("Content-Length: 99999999999"));
    assert_eq!(connection.receive().refusal(), "413 mcp_message_too_large");
}

#[test]
fn headers_are_validated() {
    let (web, _folder) = start("--allow-host plimsoll.test");
    let mut session = web.session();
    let cases = [
        ("MCP-Protocol-Version", "1999-01-01", 400),
        ("MCP-Protocol-Version", "2025-06-18", 200),
        ("Accept", "application/json", 406),
        ("Content-Type", "text/plain", 415),
        ("Content-Type", "application/json; charset=utf-8", 200),
        ("Host", "", 403),
        ("Host", "evil.test", 403),
        ("Host", "localhost.evil.test", 403),
        ("Host", "192.0.2.1", 403),
        ("Host", "LocalHost:1", 200),
        ("Host", "[::1]:1", 200),
        ("Host", "plimsoll.test", 200),
        ("Origin", "http://evil.test", 403),
        ("Origin", "http://127.0.0.1.evil.test", 403),
        ("Origin", "http://localhost@evil.test", 403),
        ("Origin", "null", 403),
        ("Origin", "http://localhost:6274", 200),
        ("Origin", "https://plimsoll.test", 200),
        ("Authorization", "", 401),
        ("Authorization", "Bearer the-test's-toke", 401),
        ("Authorization", "Basic the-test's-token", 401),
        ("Authorization", "bearer the-test's-token", 200),
    ];
    let usual = session.headers.clone();
    for (name, value, status) in cases {
        let response = session.set(name, value).post(request(1, "ping", json!({})));
        assert_eq!(response.status, status, "{name}: {value}");
        assert_eq!(response.header("www-authenticate").is_some(), status == 401);
        session.headers = usual.clone();
    }
    for (line, refusal) in [("GET /mcp", "405 mcp_wrong_method"), ("POST /", "404 mcp_wrong_path")]
    {
        session.line = line;
        assert_eq!(session.post("").refusal(), refusal);
    }
}

#[test]
fn a_bad_body_is_a_typed_error() {
    let (web, _folder) = start("");
    let mut session = web.session();
    let bodies: [(&[u8], i64); 4] = [
        (b"{", -32700),
        (b"\"\xFF\"", -32700),
        (b"[]", -32600),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600),
    ];
    for (body, code) in bodies {
        session.write(session.framed(body));
        let response = session.receive();
        assert_eq!((response.status, &response.json()["error"]["code"]), (400, &json!(code)));
    }
    let response = session.post(r#"{"id":3,"method":"ping",}"#);
    assert_eq!((&*response.refusal(), &response.json()["id"]), ("400 mcp_invalid_json", &json!(3)));
}

#[test]
fn a_token_is_made_and_printed_unless_none_is_wanted() {
    let folder = Workspace::new(&[]);
    let web = Web::spawn(command(&folder, "").env("PLIMSOLL_MCP_TOKEN", ""));
    let header = web.logged().replace("plimsoll: bearer token:", "Bearer");
    assert_eq!(web.connect().set("Authorization", "Bearer ").post(initialize()).status, 401);
    assert_eq!(web.connect().set("Authorization", &header).post(initialize()).status, 200);

    let open = Web::spawn(&mut command(&folder, "--no-auth"));
    assert_eq!(open.connect().set("Authorization", "").post(initialize()).status, 200);
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let (web, folder) = start("");
    // An address that is set aside for documentation, so nothing could listen on it.
    let cases = [
        ("--no-auth --http 192.0.2.1:0", "only on a loopback address"),
        (&format!("--http {}", web.host), "cannot be used"),
        ("--http nowhere", "an address and a port"),
        ("--root missing", "--root missing cannot be used"),
    ];
    for (flags, words) in cases {
        let output = command(&folder, flags).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
        assert_eq!(output.status.code(), Some(2));
    }
}

#[test]
fn headers_at_each_limit_pass_and_one_more_does_not() {
    let (web, _folder) = start("");
    let (mut connection, body) = (web.connect(), initialize().to_string());
    let usual = connection.headers.clone();
    let usual_bytes =
        connection.framed(body.as_bytes()).len() - body.len() - "POST /mcp HTTP/1.1\r\n\r\n".len();
    let mut with_lines = |lengths: Vec<usize>| {
        let extra = lengths.into_iter().map(|len| ("X".into(), "x".repeat(len - "X: ".len())));
        connection.headers = usual.iter().cloned().chain(extra).collect();
        connection.post(&body).refusal()
    };
    for (more, large, many) in
        [(0, "200 -", "200 -"), (1, "431 mcp_header_too_large", "431 mcp_too_many_headers")]
    {
        assert_eq!(with_lines(vec![8192 + more]), large);
        assert_eq!(with_lines([vec![8190; 7], vec![8190 - usual_bytes + more]].concat()), large);
        assert_eq!(with_lines(vec![4; 64 - (usual.len() + 1) + more]), many);
    }
}

#[test]
fn connections_are_capped_and_one_that_closes_makes_room() {
    let (web, _folder) = start("--max-connections 2 --frame-timeout 600");
    let (_first, second) = (web.session(), web.session());
    assert_eq!(web.connect().post(initialize()).refusal(), "503 mcp_too_many_connections");
    drop(second);
    eventually("there is room", || web.connect().post(initialize()).status == 200);
}

#[test]
fn a_slow_writer_meets_a_deadline_however_it_trickles() {
    let (web, _folder) = start("--frame-timeout 1");
    let mut stalled = web.connect();
    stalled.write(stalled.head("Content-Length: 10") + "{");
    let mut silent = web.connect();
    for start in ["POST /mcp HTTP/1.1\r\nX: ".into(), stalled.head("Content-Length: 1000000")] {
        let mut trickle = web.connect();
        trickle.write(start);
        eventually("it is cut off", || trickle.socket.get_mut().write_all(b"1").is_err());
    }
    assert_eq!(stalled.receive().refusal(), "408 mcp_stalled_message");
    assert_eq!(silent.socket.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_reader_that_takes_nothing_meets_a_deadline() {
    let (web, folder) = start("--frame-timeout 2 --max-connections 1");
    folder.write("a.json", json!("x".repeat(MIB)).to_string());
    let mut deaf = web.session();
    // More than the system will buffer.
    let page = |id| {
        deaf.framed(
            call(id, "read", json!({"path": "a.json", "limit": MIB})).to_string().as_bytes(),
        )
    };
    let requests = Vec::from_iter((0..64).flat_map(page));
    deaf.write(requests);
    eventually("its place is free", || web.connect().post(initialize()).status == 200);
    let mut taken = Vec::new();
    deaf.socket.read_to_end(&mut taken).ok();
    assert!(taken.len() < 32 * MIB);
}
