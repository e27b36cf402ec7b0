//! Requests that wait for a schema hold no worker, so other requests are answered first.

use serde_json::{Value, json};
use support::{Client, formatting_options};

/// More than there are workers in any lane.
const DOCUMENTS: usize = 8;

/// Opens documents whose schemas the editor must supply, and begins `feature` on each.
fn begin_waiting(client: &mut Client, feature: &str) -> Vec<Value> {
    Vec::from_iter((0..DOCUMENTS).map(|number| {
        let text = json!({"$schema": format!("vscode://{feature}/{number}")}).to_string();
        let buffer = client.open(&format!("{feature}{number}.json"), text);
        let params = buffer.params(json!({"position": buffer.position(2)}));
        client.begin(&format!("textDocument/{feature}"), params)
    }))
}

#[test]
fn other_files_are_served_while_requests_wait_for_schemas() {
    let mut client = Client::start(&[]);
    let pulls = begin_waiting(&mut client, "diagnostic");
    let hovers = begin_waiting(&mut client, "hover");
    let asked = Vec::from_iter((0..2 * DOCUMENTS).map(|_| client.asked("vscode/content")));

    let other = client.open("other.json", "[1]");
    assert_eq!(client.formatted(&other, formatting_options()), "[\n  1\n]");
    assert!(client.ask("hover", &other, json!({"position": other.position(1)})).is_object());
    assert_eq!(client.unclaimed(), [] as [Value; 0], "no waiting request has been answered");

    asked.iter().for_each(|asked| client.respond(asked, json!(r#"{"required": ["supplied"]}"#)));
    for pull in pulls {
        assert!(client.reply(pull).unwrap().to_string().contains("supplied"));
    }
    hovers.into_iter().for_each(|hover| assert!(client.reply(hover).is_ok()));
    client.finish();
}

#[test]
fn a_waiting_request_can_be_cancelled() {
    let mut client = Client::start(&[]);
    let pulls = begin_waiting(&mut client, "diagnostic");
    (0..DOCUMENTS).for_each(|_| drop(client.asked("vscode/content")));
    for pull in pulls {
        client.notify("$/cancelRequest", json!({"id": pull}));
        assert_eq!(client.reply(pull).unwrap_err()["code"], -32800);
    }
    client.finish();
}

#[test]
fn waiting_requests_are_answered_when_the_input_ends() {
    let mut client = Client::start(&[]);
    let pulls = begin_waiting(&mut client, "diagnostic");
    let messages = client.hang_up().messages;
    assert_eq!(messages.iter().filter(|it| it["result"]["kind"] == "full").count(), pulls.len());
}
