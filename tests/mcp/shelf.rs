//! Files are kept between calls, within the store's budgets, and read again once they change.

use serde_json::json;
use support::Workspace;
use support::mcp::{Ask, Piped, call};

#[test]
fn a_change_is_seen_even_if_it_keeps_the_size_and_the_time() {
    let folder = Workspace::new(&[]);
    let mut server = Piped::start(&folder, "");
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
    for digit in 0..10 {
        folder.write("next", digit.to_string());
        if digit > 4 && cfg!(unix) {
            let file = std::fs::File::options().write(true).open(folder.path("next")).unwrap();
            file.set_modified(long_ago).unwrap();
        }
        std::fs::rename(folder.path("next"), folder.path("a.json")).unwrap();
        assert_eq!(server.tool("read", json!({"path": "a.json"}))["value"], digit);
    }
    std::fs::remove_file(folder.path("a.json")).unwrap();
    server.fails("read", json!({"path": "a.json"}), "no such file");
}

#[test]
#[cfg(target_os = "linux")]
fn an_unchanged_file_is_read_once_while_it_fits() {
    const SIZE: usize = 300_000;
    let text = " ".repeat(SIZE - 1) + "1";
    let folder = Workspace::new(&[("a.json", &text), ("b.json", &text), ("c.json", &text)]);
    for flags in
        [format!("--max-open-document-bytes {}", 2 * SIZE), "--max-open-documents 2".into()]
    {
        let mut server = Piped::start(&folder, &flags);
        let mut is_read = |(tool, path)| {
            let before = server.process.figure("io", "rchar").unwrap();
            server.tool(tool, json!({"path": path}));
            server.process.figure("io", "rchar").unwrap() - before >= SIZE
        };
        let calls =
            [("read", "a.json"), ("check", "b.json"), ("outline", "a.json"), ("read", "c.json")];
        assert_eq!(calls.map(&mut is_read), [true, true, false, true]);
        assert_eq!([("format", "a.json"), ("read", "b.json")].map(&mut is_read), [false, true]);
    }
}

#[test]
fn a_file_at_a_budget_is_read_and_one_byte_more_is_not() {
    let folder = Workspace::new(&[("fits.json", "[1234]"), ("over.json", "[12345]")]);
    for flag in ["--max-document-bytes", "--max-open-document-bytes"] {
        let mut server = Piped::start(&folder, &format!("{flag} 6"));
        server.fails("read", json!({"path": "over.json"}), flag);
        assert_eq!(server.tool("read", json!({"path": "fits.json"}))["value"], json!([1234]));
    }
}

#[test]
fn calls_take_turns_for_a_budget_that_holds_one_file() {
    let folder = Workspace::new(&[]);
    let mut server = Piped::start(&folder, "--max-open-documents 1");
    (0..20)
        .for_each(|id| folder.write(&format!("{id}.json"), "\n".repeat(100_000) + &id.to_string()));
    (0..20).for_each(|id| server.send(call(id, "read", json!({"path": format!("{id}.json")}))));
    for answer in (0..20).map(|_| server.receive()) {
        assert_eq!(answer["result"]["structuredContent"]["value"], answer["id"]);
    }
}
