//! What each version of the protocol gets, and clients that change from one era to the other.

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Ask, Piped, Web, call, command, initialize, request};

const STATELESS: &str = "2026-07-28";

fn check() -> Value {
    call(1, "check", json!({"text": "1", "language": "json"}))
}

fn list() -> Value {
    request(1, "tools/list", json!({}))
}

/// The same request, carrying its own version.
fn at(version: &str, mut request: Value) -> Value {
    request["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    request
}

#[test]
fn no_request_fixes_the_era_of_later_ones() {
    let folder = Workspace::new(&[]);
    let mut server = Piped::spawn(&mut command(&folder, ""));
    assert_eq!(server.ask(at(STATELESS, request(1, "ping", json!({}))))["error"]["code"], -32601);
    assert_eq!(server.ask(check())["error"]["code"], -32602);
    for _ in 0..2 {
        for request in [check(), list()] {
            let result = server.ask(at(STATELESS, request))["result"].take();
            assert_eq!(result["resultType"], "complete");
            assert_eq!(result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "plimsoll");
        }
        server = server.initialized();
        let result = server.ask(check())["result"].take();
        assert!(result["isError"] == false && result["resultType"].is_null(), "{result}");
    }
}

#[test]
fn a_client_gets_only_what_its_version_has() {
    let folder = Workspace::new(&[]);
    let web = Web::start(&folder, "");
    for (version, has_hints, has_structure) in [
        ("2024-11-05", false, false),
        ("2025-03-26", true, false),
        ("2025-06-18", true, true),
        // It is answered with the newest version that has a handshake.
        ("2099-01-01", true, true),
    ] {
        let mut opening = initialize();
        opening["params"]["protocolVersion"] = version.into();
        let (mut piped, mut session) = (Piped::spawn(&mut command(&folder, "")), web.connect());
        piped.ask(&opening);
        let opened = session.post(opening);
        session.set("Mcp-Session-Id", opened.header("mcp-session-id").unwrap());
        for (list, called) in
            [(piped.ask(list()), piped.ask(check())), (session.ask(list()), session.ask(check()))]
        {
            let (tool, result) = (&list["result"]["tools"][0], &called["result"]);
            assert_eq!(tool.get("annotations").is_some(), has_hints, "{version}");
            for part in
                [tool.get("title"), tool.get("outputSchema"), result.get("structuredContent")]
            {
                assert_eq!(part.is_some(), has_structure, "{version}");
            }
            assert!(result["content"][0]["text"].is_string() && result["_meta"].is_null());
        }
    }
}

#[test]
fn a_long_version_method_or_name_does_not_come_back_whole() {
    let (folder, long) = (Workspace::new(&[]), "x".repeat(8000));
    let refused = |answer: Value, code: i64| {
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(1), &json!(code)));
        assert!(answer.to_string().len() < 500, "{:.600}", answer.to_string());
    };
    refused(Piped::start(&folder, "").ask(at(&long, list())), -32022);

    let web = Web::start(&folder, "");
    let mut client = web.connect();
    client.set("MCP-Protocol-Version", STATELESS).set("Mcp-Method", "tools/list");
    refused(client.ask(at(&long, list())), -32020);
    refused(client.ask(at(STATELESS, request(1, &long, json!({})))), -32020);
    refused(client.set("MCP-Protocol-Version", &long).ask(at(&long, list())), -32022);
    client.set("MCP-Protocol-Version", STATELESS).set("Mcp-Method", "tools/call");
    refused(client.set("Mcp-Name", "read").ask(at(STATELESS, call(1, &long, json!({})))), -32020);
    let response = web.session().set("MCP-Protocol-Version", &long).post(list());
    assert!(response.status == 400 && response.body.len() < 500, "{response:?}");
}
