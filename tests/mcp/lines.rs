//! Standard input and output: the message limit, bad lines, both eras, and the end of either pipe.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{
    Ask, MIB, Piped, Running, Web, call, command, eventually, initialize, ping_of, request,
};

fn start(flags: &str) -> Piped {
    Piped::start(&Workspace::new(&[]), flags)
}

#[test]
fn a_line_at_the_limit_passes_and_one_byte_more_is_a_parse_error_by_its_id() {
    for (flags, limit) in [("", MIB), ("--max-message-bytes 300", 300)] {
        let mut server = start(flags);
        for ending in ["", "\r"] {
            assert_eq!(server.ask(ping_of(limit) + ending)["result"], json!({}));
            let refusal = server.ask(ping_of(limit + 1) + ending);
            assert_eq!(
                (&refusal["id"], &refusal["error"]["code"]),
                (&json!("big"), &json!(-32700))
            );
            let data = json!({"code": "mcp_message_too_large", "limit": limit, "size": limit + 1});
            assert_eq!(refusal["error"]["data"], data);
        }
        assert_eq!(server.ask(request(2, "ping", json!({})))["id"], 2);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_huge_line_is_skipped_in_fixed_memory() {
    let mut server = start("");
    let before = server.process.figure("status", "VmHWM").unwrap();
    server.write(br#"{"jsonrpc":"2.0","method":"ping","params":{"a":""#);
    (0..64).for_each(|_| server.write(&[b'x'; MIB]));
    assert_eq!(server.ask(r#""},"id":7}"#)["id"], 7);
    assert!(server.process.figure("status", "VmHWM").unwrap() < before + 8 * 1024);
}

#[test]
fn lines_may_be_split_anywhere_or_come_together() {
    let mut server = start("");
    let line =
        call(1, "format", json!({"text": "[\"é😀\"]", "language": "jsonl"})).to_string() + "\r\n";
    line.as_bytes().chunks(1).for_each(|byte| server.write(byte));
    assert_eq!(server.receive()["result"]["structuredContent"]["text"], "[\"é😀\"]");

    let many = (0..500)
        .map(|id| format!("\n{}\n", call(id, "check", json!({"text": "1", "language": "json"}))));
    server.write(String::from_iter(many).trim_end().as_bytes());
    let mut ids = Vec::from_iter(server.finish().0.iter().map(|answer| {
        assert_eq!(answer["result"]["structuredContent"]["ok"], true);
        answer["id"].as_u64().unwrap()
    }));
    ids.sort();
    assert_eq!(ids, Vec::from_iter(0..500));
}

#[test]
fn a_bad_line_costs_only_itself_and_is_never_quoted() {
    let mut server = start("--log-level trace");
    let cases: [(&[u8], Value, i64); 11] = [
        (b"SECRET", Value::Null, -32700),
        (br#"{"jsonrpc":"2.0","id":8,"method":"ping","error":null}"#, json!(8), -32600),
        (
            br#"{"jsonrpc":"2.0","method":"tools/call","params":{"arguments":[,"id":9}"#,
            Value::Null,
            -32602,
        ),
        (br#"{"jsonrpc":"2.0","id":1,"method":"SECRET"#, json!(1), -32700),
        (b"{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"SECRET\xFF\"}", json!(2), -32700),
        (br#"[{"jsonrpc":"2.0","id":3,"method":"SECRET"}]"#, Value::Null, -32600),
        (br#"{"jsonrpc":"SECRET","id":4,"method":"ping"}"#, json!(4), -32600),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","id":5,"method":"SECRET"}"#, json!(5), -32601),
        (
            br#"{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":["SECRET"]}}"#,
            json!(6),
            -32602,
        ),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"SECRET"}}"#,
            json!(7),
            -32602,
        ),
    ];
    for (line, id, code) in cases {
        let answer = server.exchange(line);
        assert!(!answer.contains("SECRET"), "{answer}");
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
    }
    for method in ["notifications/note", "note", &"n".repeat(999)] {
        for params in [json!({"a": "x".repeat(MIB)}), json!([1])] {
            server.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
        }
    }
    server.send(json!({"jsonrpc": "2.0", "id": 9, "result": {}}));
    server.fails("read", json!({"path": "../SECRET"}), "outside");
    let (unasked, log) = server.finish();
    assert!(unasked.is_empty() && log.contains("mcp_message_too_large") && !log.contains("SECRET"));
}

#[test]
fn the_stateless_era_needs_no_initialize() {
    let folder = Workspace::new(&[("a.json", "[7]")]);
    let mut server = Piped::spawn(&mut command(&folder, ""));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let found = server.ask(request(1, "server/discover", json!({"_meta": meta})));
    assert!(
        found["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28"))
    );
    let params =
        json!({"_meta": meta, "name": "read", "arguments": {"path": "a.json", "pointer": "/0"}});
    assert_eq!(
        server.ask(request(2, "tools/call", params))["result"]["structuredContent"]["value"],
        7
    );
}

#[test]
fn every_tool_is_read_only_and_its_results_match_its_schema() {
    let schema = r#"{"properties": {"a": {"enum": [1], "default": 1}}, "required": ["b"]}"#;
    let folder =
        Workspace::new(&[("a.json", r#"{"$schema": "s.json", "a": [2]}"#), ("s.json", schema)]);
    let mut server = Piped::start(&folder, "");
    let list = server.ask(request(1, "tools/list", json!({})));
    let tools = list["result"]["tools"].as_array().unwrap();
    let names = Vec::from_iter(tools.iter().map(|tool| tool["name"].as_str().unwrap()));
    assert_eq!(names, ["check", "outline", "read", "describe", "format"]);
    for (tool, name) in tools.iter().zip(names) {
        let arguments = json!({"path": "a.json"});
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        // Some clients reject the whole list for one type that is not a plain name.
        let mut parameters = tool["inputSchema"]["properties"].as_object().unwrap().values();
        assert!(parameters.all(|it| it["type"].is_string()), "{name}");
        assert!(!tool.to_string().contains(r#""type":["#), "{name}");
        assert!(jsonschema::is_valid(&tool["inputSchema"], &arguments));
        assert!(!jsonschema::is_valid(&tool["outputSchema"], &json!({})));
        jsonschema::validate(&tool["outputSchema"], &server.tool(name, arguments)).unwrap();
    }
}

#[test]
fn a_client_that_does_not_read_is_not_read_and_loses_nothing() {
    const CALLS: usize = 40;
    let folder = Workspace::new(&[]);
    let flags = "--max-queue-bytes 1KiB --max-concurrent-calls 2";
    let mut server = Running(command(&folder, flags).spawn().unwrap());
    let (mut input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
    let text = json!("x".repeat(MIB / 4)).to_string();
    let writer = std::thread::spawn(move || {
        writeln!(input, "{}", initialize()).unwrap();
        let call = |id| call(id, "format", json!({"text": text, "language": "json"}));
        (1..=CALLS).for_each(|id| input.write_all(format!("{}\n", call(id)).as_bytes()).unwrap());
        input
    });
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(!writer.is_finished());
    let answers = BufReader::new(output).lines().skip(1).take(CALLS);
    assert_eq!(answers.filter(|it| it.as_ref().unwrap().len() > MIB / 2).count(), CALLS);
    writer.join().unwrap();
}

#[test]
fn help_shows_this_commands_own_defaults() {
    let help = command(&Workspace::new(&[]), "--help").current_dir(".").output().unwrap().stdout;
    assert!(String::from_utf8(help).unwrap().contains("one HTTP body [default: 1 MiB]"));
}

#[test]
fn both_transports_at_once_are_a_usage_error() {
    let folder = Workspace::new(&[]);
    let mut server = Running(command(&folder, "--stdio --http 127.0.0.1:0").spawn().unwrap());
    let first = BufReader::new(server.0.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.contains("--stdio"), "{first}");
    assert_eq!(server.0.wait().unwrap().code(), Some(2));
}

#[test]
fn json_that_the_decoder_cannot_hold_is_no_parse_error() {
    let folder = Workspace::new(&[]);
    let web = Web::start(&folder, "");
    let servers: [&mut dyn Ask; 2] = [&mut Piped::start(&folder, ""), &mut web.session()];
    for server in servers {
        let mut check = |arguments: &str| {
            let message = call(1, "check", json!({"language": "json", "a": 0})).to_string();
            let answer = server.exchange(message.replace(r#""a":0"#, arguments).as_bytes());
            serde_json::from_str::<Value>(&answer).unwrap()
        };
        assert_eq!(check(r#""text":"\"\ud83d\"""#)["result"]["structuredContent"]["ok"], true);
        let refusal = check(r#""text":"1","schema":{"maximum":1e999}"#);
        assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!(1), &json!(-32602)));
    }
}

#[test]
fn the_server_ends_with_its_input_or_its_output() {
    let folder = Workspace::new(&[]);
    assert!(Piped::spawn(&mut command(&folder, "")).finish().0.is_empty());

    let mut deaf = Running(command(&folder, "").spawn().unwrap());
    deaf.0.stdout = None;
    // Another test's child may hold the pipe for a moment, so one answer might still be taken.
    eventually("it ends", || {
        writeln!(deaf.0.stdin.as_ref().unwrap(), "{}", request(1, "ping", json!({}))).ok();
        deaf.0.try_wait().unwrap().is_some_and(|status| status.success())
    });
}
