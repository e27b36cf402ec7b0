//! Files as people save them.

use support::Workspace;

use crate::run::{check, run, utf16};

const FORMS: [fn(&str) -> Vec<u8>; 6] = [
    |text| text.into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replace('\n', "\r").into(),
    |text| format!("\u{FEFF}{text}").into(),
    |text| utf16(&format!("\u{FEFF}{}", text.replace('\n', "\r\n")), u16::to_le_bytes),
    |text| utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes),
];

#[test]
fn every_form_gives_the_same_verdict() {
    for form in FORMS {
        let folder = Workspace::new(&[]);
        folder.write("é d/A.JSON", form("[\"🌊\" 1,\n  x]\n"));
        folder.write("é d/B.JSONL", form("1\n\n \n{\n"));
        let found = check(&folder, "").exits(1).found();
        assert_eq!(found, ["é d/A.JSON:1:6 514", "é d/A.JSON:2:3 516", "é d/B.JSONL:4:1 518"]);
    }
}

#[test]
fn a_schema_or_a_component_is_read_as_the_checked_file_is() {
    let config = r#"var C = gowdk.Config{Source: gowdk.SourceConfig{Include: []string{"*.gwdk"}}}"#;
    let page = "package a\nroute \"/\"\nguard public\nview {\n<Card />\n}\n";
    let folder = Workspace::new(&[("gowdk.config.go", config), ("a.page.gwdk", page)]);
    folder.write("a.json", "\"café\"");
    check(&folder, "a.page.gwdk").exits(1);
    for form in &FORMS[3..] {
        folder.write("c.cmp.gwdk", form("package a\ncomponent Card\nview {\n<p>x</p>\n}\n"));
        folder.write("s.json", form("{\"const\": \"café\"}"));
        check(&folder, "a.page.gwdk").exits(0);
        check(&folder, "--schema s.json a.json").exits(0);
    }
    folder.write("s.json", b"{\"title\": \"caf\xE9\"} // \xA9");
    check(&folder, "--schema s.json a.json").exits(0);
    folder.write("s.json", b"{\n\"const\": \"caf\xE9\"}");
    run(&folder, "check --schema s.json a.json").refuses("line 2 is not UTF-8");
    folder.write("s.json", utf16("{}", u16::to_le_bytes));
    run(&folder, "check --schema s.json a.json").refuses("UTF-16 without a byte-order mark");
}

#[test]
fn every_form_is_kept_by_fmt() {
    // The first change to the long one comes after its first batch.
    let record = "{\"a\": \"🌊\"}\n".repeat(6000);
    let long = [record.clone() + "[ 1,2 ]\n\n" + &record, record.clone() + "[1, 2]\n\n" + &record];
    for form in FORMS {
        let folder = Workspace::new(&[]);
        folder.write("a.json", form("[\"🌊\",\n1]\n"));
        folder.write("b.jsonl", form(&long[0]));
        run(&folder, "fmt --max-document-bytes 1KiB").exits(0);
        let read = |name| std::fs::read(folder.path(name)).unwrap();
        assert_eq!(read("a.json"), form("[\n  \"🌊\",\n  1\n]\n"));
        assert!(read("b.jsonl") == form(&long[1]));
    }
}

#[test]
fn other_bytes_get_a_message_that_names_the_cause() {
    let folder = Workspace::new(&[]);
    folder.write("latin.json", b"[\"\xE9\xE9\",\n\xA0 1]");
    let ran = check(&folder, "latin.json").exits(1);
    assert_eq!(ran.found(), ["latin.json:1:3 invalid_encoding", "latin.json:2:1 invalid_encoding"]);

    folder.write("half.json", b"\xFF\xFE\"\0\x00\xD8\"\0");
    assert!(
        run(&folder, "check half.json")
            .exits(1)
            .out
            .starts_with("half.json:1:2: error: This is not UTF-16")
    );
    for bytes in
        [&utf16("[1]", u16::to_le_bytes)[..], b"\xFF\xFE\0\x001\0\0\0", b"\x1F\x8B\x08\x08"]
    {
        folder.write("other.json", bytes);
        run(&folder, "check other.json").refuses("save it as UTF-8");
    }
}
