//! Flow control: cancellation, stalled frames, and a client that does not read.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use support::{Client, frame, notification, plimsoll, pulling, request};

use crate::framing::check_fatal;

/// Requests that come to 8 MiB, which is more than the pipes and the server's buffers hold.
const FLOOD: usize = 8192;

/// Floods a server whose output is not read. Returns it, and the number of bytes sent.
fn flood(flags: &[&str]) -> (Client, usize) {
    let mut client = Client::deaf(plimsoll(flags));
    client.begin("initialize", pulling());
    let mut sent = 0;
    for number in 0..FLOOD {
        // The long id comes back, so a reply is as large as its request.
        let bytes = frame(&request(format!("{number:01000}"), "no/such", Value::Null));
        sent += bytes.len();
        client.send_bytes(bytes);
    }
    (client, sent)
}

/// Starts reading, and checks that every request of the flood is answered.
fn drain(mut client: Client) {
    client.process.listen();
    client.reply(1).unwrap();
    for number in 0..FLOOD {
        assert_eq!(client.reply(format!("{number:01000}")).unwrap_err()["code"], -32601);
    }
    client.finish();
}

#[test]
fn a_client_that_does_not_read_is_not_read_and_loses_nothing() {
    let (client, sent) = flood(&["--max-queue-bytes", "16KiB"]);
    client.process.wait_until_writes_stop();
    assert!(client.process.written() < sent / 2, "{} bytes were taken", client.process.written());
    drain(client);
}

#[test]
fn a_queue_with_room_takes_everything_from_such_a_client() {
    let (client, sent) = flood(&["--max-queue-bytes", "64MiB"]);
    client.process.wait_until_written(sent);
    drain(client);
}

#[test]
fn our_own_backpressure_is_not_a_stalled_frame() {
    let (client, _) = flood(&["--max-queue-bytes", "16KiB", "--frame-timeout", "5"]);
    sleep(Duration::from_secs(6));
    drain(client);
}

#[test]
fn a_stalled_frame_ends_the_server_at_the_deadline() {
    for begun in ["C", "Content-Length: 100\r\n\r\n{", "Content-Length: 4000000000\r\n\r\n{"] {
        check_fatal(&["--frame-timeout", "0.2"], begun, "lsp_stalled_message");
    }
}

#[test]
fn silence_between_frames_is_not_a_stall() {
    let client = Client::start(&["--frame-timeout", "0.05"]);
    sleep(Duration::from_millis(300));
    client.finish();
}

#[test]
fn a_stalled_frame_holds_up_no_earlier_work() {
    let mut client = Client::start(&["--frame-timeout", "3600"]);
    let buffer = client.open("a.json", "[1 2]");
    let pull = frame(&request("first", "textDocument/diagnostic", buffer.params(json!({}))));
    let late = frame(&request("late", "plimsoll/status", Value::Null));
    client.send_bytes([&pull[..], &late[..30]].concat());
    assert_eq!(client.reply("first").unwrap()["items"][0]["code"], 514);
    client.send_bytes(&late[30..]);
    client.reply("late").unwrap();
    client.finish();
}

#[test]
fn a_cancelled_request_is_answered_once_and_says_so() {
    let mut client = Client::start(&[]);
    let buffer = client.open("a.json", format!("[{}0]", "[1],".repeat(500_000)));
    let params = buffer.params(json!({"options": {"tabSize": 2, "insertSpaces": true}}));
    // Work may always finish before its cancellation is read, but not every time.
    let error = (0..20).find_map(|round| {
        let id = format!("format {round}");
        let format = request(&*id, "textDocument/formatting", params.clone());
        let cancel = notification("$/cancelRequest", json!({"id": id}));
        client.send_bytes([frame(&format), frame(&cancel)].concat());
        client.reply(id).err()
    });
    assert_eq!(error.unwrap()["code"], -32800);
    assert_eq!(client.diagnostics(&buffer).len(), 0);
    client.finish();
}

#[test]
fn cancelling_a_finished_or_unknown_request_does_nothing() {
    let mut client = Client::start(&[]);
    for id in [json!(1), json!(2), json!("none"), Value::Null] {
        client.notify("$/cancelRequest", json!({"id": id}));
    }
    assert_eq!(client.status()["openDocuments"], 0);
    client.finish();
}
