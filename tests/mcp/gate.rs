//! The argument gate, at each limit and one over, on both transports.

use serde_json::{Map, Value, json};
use support::Workspace;
use support::mcp::{Ask, MIB, Piped, Web, call};

/// A call that succeeds if it gets through, with two keys of its own and these.
fn with(extra: impl IntoIterator<Item = (String, Value)>) -> Value {
    let own = [("text".into(), json!("1")), ("language".into(), json!("json"))];
    call(5, "check", Map::from_iter(own.into_iter().chain(extra)).into())
}

/// A string of so many bytes, which has fewer characters.
fn string(bytes: usize) -> String {
    "SECRET😀".to_owned() + &"x".repeat(bytes - 10)
}

fn fires(server: &mut impl Ask, code: &str, limit: usize, message: impl Fn(usize) -> Value) {
    assert_eq!(server.ask(message(limit))["result"]["structuredContent"]["ok"], true, "{code}");
    let refusal = server.ask(message(limit + 1));
    assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!(5), &json!(-32602)));
    assert_eq!(refusal["error"]["data"], json!({"code": code, "limit": limit}));
    let shown = refusal.to_string();
    assert!(shown.contains("--max-argument-") && !shown.contains("SECRET"), "{shown:.500}");
}

fn strings_are_capped(server: &mut impl Ask, limit: usize) {
    let code = "mcp_string_too_long";
    fires(server, code, limit, |bytes| with([("a".into(), string(bytes).into())]));
    fires(server, code, limit, |bytes| with([("a".into(), json!([[0, string(bytes)]]))]));
    fires(server, code, limit, |bytes| with([("a".into(), json!([{string(bytes): 0}]))]));
    let mut named = |bytes| server.ask(call(5, &string(bytes), json!({})))["error"].take();
    assert!(named(limit)["message"].as_str().unwrap().contains("no such tool"));
    assert_eq!(named(limit + 1)["data"]["code"], code);
}

fn all_are_capped(server: &mut impl Ask) {
    let nested = |depth| (1..depth).fold(json!("SECRET"), |inner, _| json!([inner]));
    fires(server, "mcp_arguments_too_deep", 32, |depth| with([("a".into(), nested(depth))]));
    let keys = |count| with((2..count).map(|at| (format!("SECRET{at}"), json!(0))));
    fires(server, "mcp_too_many_keys", 10_000, keys);
    strings_are_capped(server, MIB / 2);
    for arguments in [json!([]), json!(null), json!("{}")] {
        let refusal = server.ask(call(5, "check", arguments));
        assert_eq!(refusal["error"]["data"]["code"], "mcp_arguments_not_object");
    }
}

#[test]
fn on_standard_input() {
    all_are_capped(&mut Piped::start(&Workspace::new(&[]), ""));
}

#[test]
fn over_http() {
    let folder = Workspace::new(&[]);
    all_are_capped(&mut Web::start(&folder, "").session());
}

#[test]
fn the_string_cap_follows_the_message_limit_unless_it_is_given() {
    let folder = Workspace::new(&[]);
    strings_are_capped(&mut Piped::start(&folder, "--max-message-bytes 4KiB"), 2048);
    strings_are_capped(&mut Web::start(&folder, "--max-message-bytes 3MiB").session(), 3 * MIB / 2);
    strings_are_capped(&mut Piped::start(&folder, "--max-argument-string-bytes 20"), 20);
}

#[test]
fn escapes_count_as_what_they_stand_for() {
    let mut server = Piped::start(&Workspace::new(&[]), "--max-argument-string-bytes 10");
    let message = |text| with([("a".into(), json!("#"))]).to_string().replace('#', text);
    assert_eq!(server.ask(message(r"\ud83d\ude00\u20ac\u00e9\n"))["result"]["isError"], false);
    let refusal = server.ask(message(r"\ud83d\ude00\u20ac\u00e9\n\t"));
    assert_eq!(refusal["error"]["data"]["code"], "mcp_string_too_long");
}

#[test]
fn a_wrong_argument_is_named_and_an_unknown_one_is_noted() {
    let folder = Workspace::new(&[("a.json", "1")]);
    let mut server = Piped::start(&folder, "");
    server.fails("read", json!({}), "`path` is missing");
    server.fails("read", json!({"path": "a.json", "limit": 0}), "`limit`");
    let text = server.fails("check", json!({"text": "1", "language": "SECRET"}), "`language`");
    assert!(text.contains("jsonl") && !text.contains("SECRET"), "{text}");
    let note =
        server.tool("read", json!({"path": "a.json", "pointr": "/a", "limit": null}))["note"]
            .take();
    assert!(note.as_str().unwrap().contains("`pointr`"));
}

#[test]
fn the_version_the_session_and_the_headers_are_checked_before_the_arguments() {
    let folder = Workspace::new(&[]);
    let web = Web::start(&folder, "--max-argument-depth 2");
    for arguments in ["[]", r#"{"a":[[1]]}"#, r#"{"a":1e999}"#] {
        let mut message = call(5, "check", json!("#"));
        let text = |message: &Value| message.to_string().replace("\"#\"", arguments);
        let mut session = web.session();
        let refused = session.post(text(&message));
        assert_eq!((refused.status, &refused.json()["error"]["code"]), (200, &json!(-32602)));
        for (name, value, status) in [
            ("MCP-Protocol-Version", "1999-01-01", 400),
            ("Mcp-Session-Id", "ended", 404),
            ("Mcp-Session-Id", "", 400),
            ("Accept", "text/plain", 406),
        ] {
            let response = web.beside(&session).set(name, value).post(text(&message));
            assert_eq!(response.status, status, "{name}: {value}, {arguments}");
        }
        for (version, name, expected) in [
            ("2026-07-28", "check", (200, -32602)),
            ("2026-07-28", "other", (400, -32020)),
            ("2099-01-01", "check", (400, -32022)),
        ] {
            message["params"]["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": version,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            let mut stateless = web.connect();
            stateless.set("MCP-Protocol-Version", version).set("Mcp-Method", "tools/call");
            let response = stateless.set("Mcp-Name", name).post(text(&message));
            let code = response.json()["error"]["code"].as_i64().unwrap();
            assert_eq!((response.status, code), expected, "{version} {name} {arguments}");
        }
    }
}

#[test]
fn an_integer_may_be_written_with_a_fraction_or_an_exponent() {
    let folder = Workspace::new(&[("a.json", "[1,2,3,4]")]);
    let mut server = Piped::start(&folder, "");
    let mut page = |offset: f64, limit: f64| {
        server.tool("read", json!({"path": "a.json", "offset": offset, "limit": limit}))["value"]
            .take()
    };
    assert_eq!([page(1.0, 2.0), page(-0.0, 1e30)], [json!([2, 3]), json!([1, 2, 3, 4])]);
    let formatted = server.tool("format", json!({"path": "a.json", "indent": 3.0}));
    assert!(formatted["text"].as_str().unwrap().starts_with("[\n   1"));
    server.fails("read", json!({"path": "a.json", "limit": 2.5}), "`limit`");
    server.fails("read", json!({"path": "a.json", "offset": -1.0}), "`offset`");

    let ping = r#"{"jsonrpc":"2.0","id":2.0,"method":"ping"}"#;
    let pong = json!({"jsonrpc": "2.0", "id": 2, "result": {}});
    assert_eq!(server.ask(ping), pong);
    assert_eq!(Web::start(&folder, "").session().ask(ping), pong);
}
