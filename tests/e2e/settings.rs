//! Settings that the server asks for, and how they combine with those that it is given.

use serde_json::{Value, json};
use support::{Buffer, Client, frame, pulling};

const ASK: &str = "workspace/configuration";

/// A `json` section that shows that it applies, by making every document miss `key`.
fn needs(key: &str) -> Value {
    json!({"schemas": [{"fileMatch": ["*.json"], "schema": {"required": [key]}}]})
}

/// Starts a server whose initialization options need `initial`, for an editor that can be asked.
fn start() -> (Client, Buffer) {
    let mut params = pulling();
    params["capabilities"]["workspace"]["configuration"] = json!(true);
    params["initializationOptions"] = json!({"json": needs("initial")});
    let client = Client::start_as(&[], params);
    let buffer = client.open("a.json", "{}");
    (client, buffer)
}

#[track_caller]
fn check(client: &mut Client, buffer: &Buffer, key: &str) {
    let found = client.diagnostics(buffer);
    assert!(found.len() == 1 && found[0]["message"].to_string().contains(key), "{found:?}");
}

#[test]
fn settings_are_asked_for_at_the_start_and_when_a_change_brings_none() {
    let (mut client, buffer) = start();
    let asked = client.answer(ASK, json!([needs("first"), null, null]));
    let items = ["json", "http", "plimsoll", "yaml", "[yaml]"].map(|name| json!({"section": name}));
    assert_eq!(asked, json!({"items": items}));
    check(&mut client, &buffer, "first");
    for (signal, key) in [(Value::Null, "null"), (json!({}), "empty"), (json!({"go": 1}), "other")]
    {
        client.configure(signal);
        client.answer(ASK, json!([needs(key), {}, null]));
        check(&mut client, &buffer, key);
    }
    client.finish();
}

#[test]
fn a_request_made_before_the_answer_has_its_settings() {
    let (mut client, buffer) = start();
    let asked = client.asked(ASK);
    let pull = client.begin("textDocument/diagnostic", buffer.params(json!({})));
    client.respond(&asked, json!([needs("answered")]));
    assert!(client.reply(pull).unwrap().to_string().contains("answered"));
    client.finish();
}

#[test]
fn an_empty_answer_leaves_the_options_and_what_was_pushed() {
    let (mut client, buffer) = start();
    let empties =
        [json!([null, null, null]), json!([{}, {}, {}]), json!([[]]), json!([]), Value::Null];
    for key in ["initial", "pushed"] {
        for empty in &empties {
            client.answer(ASK, empty.clone());
            check(&mut client, &buffer, key);
            client.configure(Value::Null);
        }
        client.configure(json!({"json": needs("pushed")}));
    }
    let error = json!({"code": -32603, "message": "failed"});
    let id = client.asked(ASK)["id"].take();
    client.send_bytes(frame(&json!({"jsonrpc": "2.0", "id": id, "error": error})));
    check(&mut client, &buffer, "pushed");
    client.finish();
}

#[test]
fn a_setting_that_the_user_removes_goes_back_to_the_options() {
    let (mut client, buffer) = start();
    client.answer(ASK, json!([needs("answered")]));
    client.configure(Value::Null);
    client.answer(ASK, json!([{"format": {"enable": true}}]));
    check(&mut client, &buffer, "initial");
    client.finish();
}

#[test]
fn the_newest_word_counts() {
    let (mut client, buffer) = start();
    let overtaken = client.asked(ASK);
    client.configure(json!({"json": needs("pushed")}));
    client.respond(&overtaken, json!([needs("overtaken")]));
    check(&mut client, &buffer, "pushed");

    let [older, newer] = [(); 2].map(|()| {
        client.configure(Value::Null);
        client.asked(ASK)
    });
    client.respond(&newer, json!([needs("newer")]));
    client.respond(&older, json!([needs("older")]));
    check(&mut client, &buffer, "newer");
    client.finish();
}

#[test]
fn a_client_that_does_not_answer_is_served_and_a_late_answer_counts() {
    let (mut client, buffer) = start();
    let asked = client.asked(ASK);
    check(&mut client, &buffer, "initial");
    client.respond(&asked, json!([needs("late")]));
    check(&mut client, &buffer, "late");
    client.finish();
}
