//! Each tool's first call on a file, in a new server, and its later ones.

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Ask, Piped};

use crate::{time_cell, timed};

/// The most new servers that a first call is timed in.
const COLD_RUNS: usize = 3;
/// `format` gives a text of up to about this size.
const FORMATTED_BYTES: usize = 400_000;

fn record(id: usize) -> String {
    format!(
        r#"{{"id":{id},"name":"quay {id} Zürich","tags":["keel","tide"],"place":{{"lat":1.5,"depth":7}}}}"#
    )
}

/// The same records as an array, as JSON Lines and as one object, and how many there are.
fn files(bytes: usize) -> (Workspace, usize) {
    let count = bytes / (record(bytes / 100).len() + 1);
    let records = Vec::from_iter((0..count).map(record));
    let members = records.iter().enumerate().map(|(id, record)| format!("\"{id}\":{record}"));
    let fields = json!({"id": {"type": "integer"}, "name": {"type": "string"}, "tags": {"items": {"type": "string"}}});
    let folder = Workspace::new(&[
        ("array.json", &format!("[{}]", records.join(","))),
        ("lines.jsonl", &records.join("\n")),
        ("object.json", &format!("{{{}}}", Vec::from_iter(members).join(","))),
        ("schema.json", &json!({"items": {"required": ["id"], "properties": fields}}).to_string()),
    ]);
    (folder, count)
}

/// A row's label, its tool and arguments, and a pointer into the answer with what must be there.
fn cases(count: usize) -> Vec<(&'static str, &'static str, Value, &'static str, Value)> {
    let (last, page) = (count - 1, count - 100);
    let read = |path, offset| json!({"path": path, "offset": offset, "limit": 100});
    let schema = json!({"path": "array.json", "schema": "schema.json"});
    let name =
        json!({"path": "array.json", "schema": "schema.json", "pointer": format!("/{last}/name")});
    vec![
        ("`check` with a schema", "check", schema, "/ok", json!(true)),
        ("`outline`", "outline", json!({"path": "array.json"}), "/count", json!(count)),
        ("`read`, the first 100 items", "read", read("array.json", 0), "/value/0/id", json!(0)),
        ("`read`, the last 100", "read", read("array.json", page), "/value/99/id", json!(last)),
        (
            "`read`, the last 100 lines",
            "read",
            read("lines.jsonl", page),
            "/value/99/id",
            json!(last),
        ),
        (
            "`read`, an object's last key",
            "read",
            json!({"path": "object.json", "pointer": format!("/{last}")}),
            "/value/id",
            json!(last),
        ),
        ("`describe`, in the last item", "describe", name, "/types/0", json!("string")),
    ]
}

fn row(label: &str, bytes: usize, folder: &Workspace, runs: usize, call: impl Fn(&mut Piped)) {
    let mut server = Piped::start(folder, "");
    let first = time_cell(runs.min(COLD_RUNS), || {
        server = Piped::start(folder, "");
        timed(|| call(&mut server))
    });
    let later = time_cell(runs, || timed(|| call(&mut server)));
    let peak = server.process.figure("status", "VmHWM");
    let peak = peak.map_or("not measured".into(), |kib| format!("{} MiB", kib / 1024));
    let size = if bytes < 1_000_000 {
        format!("{} KB", bytes / 1000)
    } else {
        format!("{} MB", bytes / 1_000_000)
    };
    println!("| {label} | {size} | {first} | {later} | {peak} |");
}

pub fn report(sizes: &[usize], runs: usize) {
    println!("\n| Call | File | First | Again | Peak RSS |\n|---|--:|--:|--:|--:|");
    for &bytes in sizes {
        let (folder, count) = files(bytes);
        for (label, tool, arguments, pointer, expected) in cases(count) {
            row(label, bytes, &folder, runs, |server| {
                assert_eq!(server.tool(tool, arguments.clone()).pointer(pointer), Some(&expected));
            });
        }
        let (arguments, fits) = (json!({"path": "array.json"}), bytes < FORMATTED_BYTES);
        row(if fits { "`format`" } else { "`format`, refused" }, bytes, &folder, runs, |server| {
            match fits {
                true => assert_eq!(server.tool("format", arguments.clone())["changed"], true),
                false => drop(server.fails("format", arguments.clone(), "--max-reply-bytes")),
            }
        });
    }
}
