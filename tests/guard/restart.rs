//! `--restart`: what a new server is told, and what the client sees of the change.

use serde_json::{Value, json};
use support::{Workspace, notification, request};

use crate::documents::{about, close, open, replace};
use crate::rig::Protocol::{self, Lsp, Mcp};
use crate::rig::{Guard, LINGER, eventually, ping, reply, sized};
use crate::succession::{Server, Servers};

const A: &str = "file:///a.txt";
const B: &str = "file:///b.txt";
const RESTARTED: &str = "guard_server_restarted";

/// A client that has finished its handshake.
struct Client {
    guard: Guard,
    servers: Servers,
    protocol: Protocol,
    result: Value,
}

fn initialized(protocol: Protocol) -> Value {
    notification(
        if protocol == Lsp { "initialized" } else { "notifications/initialized" },
        json!({}),
    )
}

fn publish(uri: &str, diagnostics: Value) -> Value {
    notification("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": diagnostics}))
}

impl Client {
    fn start(protocol: Protocol, flags: &[&str], params: Value, result: Value) -> (Client, Server) {
        let (guard, mut servers) = Servers::guarded(protocol, flags);
        let server = servers.next();
        let client = Client { guard, servers, protocol, result };
        client.passes(&server, request(0, "initialize", params));
        client.hears(&server, reply(0, client.result.clone()));
        client.passes(&server, initialized(protocol));
        (client, server)
    }

    fn plain(protocol: Protocol, flags: &[&str]) -> (Client, Server) {
        Client::start(protocol, flags, json!({}), json!({"capabilities": {}}))
    }

    #[track_caller]
    fn passes(&self, server: &Server, message: Value) {
        self.guard.client.send(&message);
        server.gets(message);
    }

    #[track_caller]
    fn hears(&self, server: &Server, message: Value) {
        server.send(&message);
        self.guard.client.gets(message);
    }

    /// Checks that an editor's user is told of a restart with this cause.
    #[track_caller]
    fn is_told(&self, cause: &str) {
        if self.protocol == Lsp {
            let shown = self.guard.client.next();
            let text = shown["params"]["message"].as_str().unwrap_or_default();
            assert!(text.contains(cause) && text.contains("restarting"), "{shown}");
        }
    }

    /// Plays the next server's handshake, and gives the parameters of its `initialize`.
    #[track_caller]
    fn next_server(&mut self) -> (Server, Value) {
        let server = self.servers.next();
        let mut asked = server.next();
        assert_eq!(asked["method"], "initialize");
        server.send(reply(asked["id"].take(), self.result.clone()));
        server.gets(initialized(self.protocol));
        (server, asked["params"].take())
    }

    /// Checks that the server works, and that nothing else has reached either side.
    #[track_caller]
    fn finish(mut self, server: Server) -> String {
        self.passes(&server, ping("last"));
        self.hears(&server, reply("last", json!({})));
        let log = self.guard.finish();
        assert!(self.servers.try_next().is_none());
        log
    }
}

#[test]
fn a_new_server_gets_the_editor_s_present_state() {
    let folder = |name: &str| json!({"uri": format!("file:///{name}"), "name": name});
    let params =
        json!({"processId": 7, "workDoneToken": 1, "workspaceFolders": [folder("x"), folder("y")]});
    let result = json!({"capabilities": {"positionEncoding": "utf-8"}});
    let (mut client, old) = Client::start(Lsp, &[], params, result);
    let settings =
        |n: u64| notification("workspace/didChangeConfiguration", json!({"settings": n}));
    let event = json!({"event": {"added": [folder("z")], "removed": [folder("x")]}});
    for message in [
        settings(1),
        open(A, 1, "é\"\r\n"),
        open(B, 1, "closed"),
        open("untitled:c", 5, ""),
        notification("workspace/didChangeWorkspaceFolders", event),
        replace(A, 2, 2, "!"),
        settings(2),
        close(B),
    ] {
        client.passes(&old, message);
    }
    old.kill();
    client.is_told("SIGKILL");
    let (new, params) = client.next_server();
    assert_eq!(params, json!({"processId": 7, "workspaceFolders": [folder("y"), folder("z")]}));
    new.gets(settings(2));
    assert_eq!([new.next(), new.next()], [open(A, 2, "é!\"\r\n"), open("untitled:c", 5, "")]);
    client.finish(new);
}

#[test]
fn a_request_in_flight_fails_once_and_one_that_comes_meanwhile_waits() {
    for (protocol, code) in [(Lsp, -32801), (Mcp, -32603)] {
        let (mut client, old) = Client::plain(protocol, &[]);
        client.passes(&old, ping(1));
        old.crash();
        client.is_told("SIGUSR1");
        let error = client.guard.client.gets_error(1, RESTARTED);
        assert_eq!(
            (&error["code"], &error["data"]["cause"]),
            (&json!(code), &json!("guard_child_exited"))
        );
        client.guard.client.send(ping(2));
        let (new, _) = client.next_server();
        new.gets(ping(2));
        client.hears(&new, reply(2, json!({})));
        assert_eq!(client.finish(new).matches("restarting").count(), 1);
    }
}

#[test]
fn a_server_that_stops_within_a_message_or_writes_garbage_is_restarted() {
    for (written, cause) in
        [("Content-Length: 99\r\n\r\n{", "ended after"), ("panic!\n", "header line")]
    {
        let (mut client, old) = Client::plain(Lsp, &[]);
        old.write(written);
        // Its output ends here, and its first process stays.
        drop(old);
        client.is_told(cause);
        let (new, _) = client.next_server();
        client.finish(new);
    }
}

#[test]
fn an_unanswered_initialize_goes_to_the_new_server() {
    for protocol in Protocol::BOTH {
        let (guard, mut servers) = Servers::guarded(protocol, &[]);
        let old = servers.next();
        let mut client = Client { guard, servers, protocol, result: json!({"capabilities": {}}) };
        client.passes(&old, request(0, "initialize", json!({})));
        old.crash();
        client.is_told("SIGUSR1");
        let new = client.servers.next();
        new.gets(request(0, "initialize", json!({})));
        client.hears(&new, reply(0, client.result.clone()));
        client.finish(new);
    }
}

#[test]
fn nothing_of_the_old_server_lingers_in_the_editor() {
    let can_refresh =
        json!({"capabilities": {"workspace": {"diagnostics": {"refreshSupport": true}}}});
    let provides = json!({"capabilities": {"diagnosticProvider": {}, "codeLensProvider": {}}});
    let (mut client, old) = Client::start(Lsp, &[], can_refresh, provides);
    let progress = |token: u64, kind| {
        notification("$/progress", json!({"token": token, "value": {"kind": kind}}))
    };
    let registration = |id| json!({"id": id, "method": "m"});
    let registrations = json!({"registrations": [registration("kept"), registration("undone")]});
    for message in [
        publish(A, json!([{"message": "m"}])),
        publish(B, json!([{"message": "m"}])),
        publish(B, json!([])),
        progress(1, "begin"),
        progress(2, "begin"),
        progress(1, "report"),
        progress(2, "end"),
        request(1, "client/registerCapability", registrations),
        request(
            2,
            "client/unregisterCapability",
            json!({"unregisterations": [registration("undone")]}),
        ),
        request(3, "window/showMessageRequest", json!({})),
    ] {
        client.hears(&old, message);
    }
    [1, 2].into_iter().for_each(|id| client.passes(&old, reply(id, Value::Null)));
    old.kill();
    client.is_told("SIGKILL");
    let cancel = |id| notification("$/cancelRequest", json!({"id": id}));
    for expected in [cancel(json!(3)), progress(1, "end"), publish(A, json!([]))] {
        assert_eq!(client.guard.client.next(), expected);
    }
    let unregister = client.guard.client.next();
    assert_eq!(unregister["params"], json!({"unregisterations": [registration("kept")]}));

    let (new, _) = client.next_server();
    let refresh = client.guard.client.next();
    assert_eq!(refresh["method"], "workspace/diagnostic/refresh");
    new.send(request(3, "window/showMessageRequest", json!({})));
    let id = client.guard.client.next()["id"].take();
    for to in [&json!(3), &unregister["id"], &refresh["id"]] {
        client.guard.client.send(reply(to.clone(), json!("not for the new server")));
    }
    new.send(cancel(json!(3)));
    assert_eq!(client.guard.client.next(), cancel(id.clone()));
    client.guard.client.send(reply(id, json!("chosen")));
    assert_eq!(new.next(), reply(3, json!("chosen")));
    client.finish(new);
}

#[test]
fn a_new_server_never_takes_an_old_result_id_for_its_own() {
    let (mut client, old) = Client::plain(Lsp, &[]);
    old.kill();
    client.is_told("SIGKILL");
    let (new, _) = client.next_server();
    let report = |id: &str| json!({"resultId": id, "items": [{"data": {"resultId": "opaque"}}]});
    let result = |id: &str| json!({"resultId": id, "relatedDocuments": {B: report(id)}, "items": [report(id)]});
    for method in [
        "textDocument/diagnostic",
        "textDocument/semanticTokens/full/delta",
        "workspace/diagnostic",
    ] {
        let params = |id: &str| match method {
            "workspace/diagnostic" => json!({"previousResultIds": [{"uri": A, "value": id}]}),
            _ => json!({"previousResultId": id}),
        };
        // The old server gave out "3", and the new one does too.
        for (sent, received) in [("3", "plimsoll-stale"), ("plimsoll-2-3", "3")] {
            client.guard.client.send(request(1, method, params(sent)));
            new.gets(request(1, method, params(received)));
            new.send(reply(1, result("3")));
            client.guard.client.gets(reply(1, result("plimsoll-2-3")));
        }
    }
    client.finish(new);
}

#[test]
fn a_new_server_can_ask_the_client_before_it_answers_initialize() {
    let (mut client, old) = Client::plain(Lsp, &[]);
    old.kill();
    client.is_told("SIGKILL");
    client.guard.client.send(open(A, 1, ""));
    let new = client.servers.next();
    let id = new.next()["id"].take();
    new.send(request(1, "window/showMessageRequest", json!({})));
    client.guard.client.send(reply(client.guard.client.next()["id"].take(), Value::Null));
    assert_eq!(new.next(), reply(1, Value::Null));
    new.send(reply(id, client.result.clone()));
    [initialized(Lsp), open(A, 1, "")].iter().for_each(|message| new.gets(message));
    client.finish(new);
}

#[cfg(target_os = "linux")]
#[test]
fn what_waits_for_a_new_server_is_bounded_and_none_of_it_is_lost() {
    let (mut client, old) = Client::plain(Lsp, &["--max-queue-bytes", "1MiB"]);
    old.kill();
    client.is_told("SIGKILL");
    let idle = client.guard.memory("VmHWM");
    let bulk = |n: usize| sized(256 << 10, "params", &format!(r#""method":"m{n}""#));
    (0..160).for_each(|n| client.guard.client.send(bulk(n)));
    std::thread::sleep(std::time::Duration::from_millis(500));
    let (new, _) = client.next_server();
    (0..160).for_each(|n| new.gets(bulk(n)));
    assert!(client.guard.memory("VmHWM") < idle + (10 << 20));
    client.finish(new);
}

#[test]
fn a_withheld_document_stays_withheld() {
    let (mut client, old) = Client::plain(Lsp, &["--max-document-bytes", "1"]);
    client.guard.client.send(open(A, 1, "12"));
    assert_eq!(client.guard.client.next()["method"], "window/showMessage");
    old.kill();
    client.is_told("SIGKILL");
    let (new, _) = client.next_server();
    client.guard.client.send(request(1, "textDocument/hover", about(A)));
    client.guard.client.gets_error(1, "lsp_document_too_large");
    client.finish(new);
}

#[test]
fn a_new_server_that_the_client_could_not_talk_to_ends_the_connection() {
    let first = json!({"protocolVersion": "2025-06-18", "capabilities": {"textDocumentSync": 2}});
    let capabilities = |capabilities| json!({"result": {"capabilities": capabilities}});
    for (protocol, mut answer, why) in [
        (Lsp, capabilities(json!({"textDocumentSync": {"change": 1}})), "synchronisation"),
        (
            Lsp,
            capabilities(json!({"textDocumentSync": 2, "positionEncoding": "utf-8"})),
            "encoding",
        ),
        (Lsp, json!({"error": {"code": 1, "message": "no"}}), "refused"),
        (Mcp, json!({"result": {"protocolVersion": "2025-11-25"}}), "protocol version"),
    ] {
        let (mut client, old) = Client::start(protocol, &[], json!({}), first.clone());
        old.kill();
        client.is_told("SIGKILL");
        let new = client.servers.next();
        client.guard.client.send(ping(1));
        (answer["jsonrpc"], answer["id"]) = ("2.0".into(), new.next()["id"].take());
        // The request must have been read by the time that the guard ends.
        std::thread::sleep(std::time::Duration::from_millis(200));
        new.send(answer);
        client.guard.client.gets_error(1, "guard_child_exited");
        let (status, log) = client.guard.wait();
        assert!(status == Some(137) && log.contains(why), "{status:?} {log}");
    }
}

#[test]
fn the_sixth_failure_in_three_minutes_is_terminal() {
    let (mut client, mut server) = Client::plain(Lsp, &[]);
    client.passes(&server, open(A, 1, "innocent"));
    for _ in 0..5 {
        server.kill();
        client.is_told("SIGKILL");
        server = client.next_server().0;
        assert_eq!(server.next(), open(A, 1, "innocent"));
    }
    client.passes(&server, ping(1));
    server.kill();
    client.guard.client.gets_error(1, "guard_child_exited");
    let (status, log) = client.guard.wait();
    assert!(status == Some(137) && log.contains("five times"), "{status:?} {log}");
}

#[test]
fn an_exit_that_was_asked_for_is_no_crash_and_strict_never_restarts() {
    let (client, server) = Client::plain(Lsp, &[]);
    client.passes(&server, request(1, "shutdown", Value::Null));
    server.kill();
    client.guard.client.gets_error(1, "guard_child_exited");
    assert_eq!(client.guard.wait().0, Some(137));

    let (client, server) = Client::plain(Mcp, &["--strict"]);
    client.passes(&server, ping(1));
    server.kill();
    client.guard.client.gets_error(1, "guard_child_exited");
    assert!(client.guard.wait().1.contains("no effect with --strict"));
}

#[test]
fn a_signal_ends_the_guard_while_it_waits_for_a_new_server() {
    let (mut client, old) = Client::plain(Mcp, &[]);
    old.kill();
    let new = client.servers.next();
    new.next();
    client.guard.client.send(ping(1));
    std::thread::sleep(std::time::Duration::from_millis(200));
    client.guard.signal("TERM");
    client.guard.client.gets_error(1, "guard_signal");
    assert_eq!(client.guard.wait().0, Some(143));
}

#[test]
fn an_mcp_client_learns_that_its_lists_may_have_changed() {
    let result =
        json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}, "resources": {}}});
    let params = |version| json!({"protocolVersion": version, "clientInfo": {"name": "test"}});
    let (mut client, old) = Client::start(Mcp, &[], params("2099-01-01"), result);
    client.hears(&old, request(0, "roots/list", json!({})));
    old.kill();
    assert_eq!(client.guard.client.next()["params"], json!({"requestId": 0}));
    let (new, repeated) = client.next_server();
    assert_eq!(repeated, params("2025-06-18"));
    for list in ["tools", "resources"] {
        assert_eq!(
            client.guard.client.next()["method"],
            format!("notifications/{list}/list_changed")
        );
    }
    client.guard.client.send(reply(0, json!({"roots": []})));
    client.finish(new);
}

#[test]
fn an_mcp_client_with_no_handshake_just_gets_a_new_server() {
    let (guard, mut servers) = Servers::guarded(Mcp, &[]);
    let old = servers.next();
    let mut client = Client { guard, servers, protocol: Mcp, result: Value::Null };
    client.passes(&old, ping(1));
    old.kill();
    client.guard.client.gets_error(1, RESTARTED);
    let new = client.servers.next();
    client.finish(new);
}

#[test]
fn a_tree_over_its_ceiling_is_replaced_and_none_of_its_processes_stays() {
    let folder = Workspace::new(&[]);
    let old = folder.path("old");
    let script = format!(
        "[ -e '{0}' ] && exec cat
         read a; {LINGER} & echo $! >'{0}'; a=$(yes | head -c 80000000); {LINGER}",
        old.display()
    );
    let guard = Guard::script(Mcp, &["--restart", "--max-memory", "60MiB"], &script);
    guard.client.send(ping(1));
    let error = guard.client.gets_error(1, RESTARTED);
    assert!(error["message"].as_str().unwrap().contains("over the 60 MiB ceiling"));
    let echoed = notification("m", json!({}));
    guard.client.send(&echoed);
    guard.client.gets(echoed);
    let is_alive = format!("kill -0 {} 2>&-", folder.read("old").trim());
    let is_gone =
        || !std::process::Command::new("sh").args(["-c", &is_alive]).status().unwrap().success();
    eventually("the old server's child to be reaped", || is_gone().then_some(()));
    guard.finish();
}
