//! The messages that cost the most to scan and to decode, from the first byte sent to the answer.

use support::Workspace;
use support::mcp::{Ask, Piped};

use crate::{time_cell, timed};

/// What the message takes besides its filling.
const FRAME_BYTES: usize = 200;

/// A call of about `bytes` whose arguments hold an array of `unit`s.
fn message(unit: &str, bytes: usize) -> String {
    let filling = unit.repeat((bytes - FRAME_BYTES) / unit.len());
    format!(
        r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":"check","arguments":{{"text":"1","language":"json","a":[{filling}0]}}}},"id":1}}"#
    )
}

pub fn report(kibibytes: &[usize], runs: usize) {
    const SERVED: &str = r#""isError":false"#;
    let cases = [
        ("Deep arrays: refused", "[".repeat(9999) + &"]".repeat(9999) + ",", "too_deep"),
        ("Keys: refused", r#"{"":0,"":0},"#.into(), "mcp_too_many_keys"),
        ("Escapes: served", format!("\"{}\",", r"\u00e9".repeat(100)), SERVED),
        ("Small numbers: served", "10,".into(), SERVED),
        (
            "Arrays at the depth limit: served",
            format!("{}{},   ", "[".repeat(30), "]".repeat(30)),
            SERVED,
        ),
    ];
    let folder = Workspace::new(&[]);
    let mut server = Piped::start(&folder, "--log-level off");
    println!("\n| Arguments full of | Message | Time |\n|---|--:|--:|");
    for (label, unit, outcome) in cases {
        for size in kibibytes {
            let message = message(&unit, size << 10);
            let ask = |server: &mut Piped| {
                assert!(server.exchange(message.as_bytes()).contains(outcome), "{label}")
            };
            println!(
                "| {label} | {size} KiB | {} |",
                time_cell(runs, || timed(|| ask(&mut server)))
            );
        }
    }
}
