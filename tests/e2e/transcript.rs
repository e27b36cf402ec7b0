//! The recorded transcripts in `tests/transcripts`, piped through the server as the README does it.
//!
//! `NAME.lsp` holds the frames that an editor sends, and `NAME.jsonl` the answers after
//! the one to `initialize`, one to a line.

use std::fs;

use serde_json::Value;
use support::{Client, files_under, plimsoll, project};

#[test]
fn each_transcript_gets_its_recorded_answers() {
    for path in files_under(&project("tests/transcripts"), "lsp") {
        let client = Client::spawn(plimsoll(&[]));
        client.send_bytes(fs::read(&path).unwrap());
        let mut exit = client.hang_up();
        // Requests are served at once, so their replies come in any order.
        exit.messages.sort_by_key(|message| message["id"].as_u64());
        // Capabilities grow with the server, and the version changes.
        assert!(exit.messages.remove(0)["result"]["capabilities"].is_object());
        let recorded = fs::read_to_string(path.with_extension("jsonl")).unwrap();
        let recorded: Vec<Value> = recorded.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!((exit.messages, exit.code, exit.log), (recorded, Some(0), String::new()));
    }
}
