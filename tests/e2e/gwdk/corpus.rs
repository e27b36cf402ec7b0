//! Files whose verdicts were recorded from GOWDK itself.

use std::fs;
use std::path::Path;

use serde_json::Value;
use support::{Client, files_under, shared};

fn diagnostics(client: &mut Client, path: &Path) -> Vec<Value> {
    let name = path.file_name().unwrap().to_str().unwrap();
    let buffer = client.open(name, fs::read_to_string(path).unwrap());
    let diagnostics = client.diagnostics(&buffer);
    client.close(&buffer);
    diagnostics
}

#[test]
#[ignore = "needs ../shared"]
fn each_one_fault_file_has_its_code_on_its_line() {
    let expected = fs::read_to_string(shared("gwdk/cases/expected.json")).unwrap();
    let (mut client, mut misses) = (Client::start(&[]), Vec::new());
    for (name, case) in expected.parse::<Value>().unwrap().as_object().unwrap() {
        let found = diagnostics(&mut client, &shared("gwdk/cases").join(name));
        let [codes, lines] = ["codes", "lines"].map(|key| case[key].as_array().unwrap());
        let is_right = |diagnostic: &Value| {
            codes.iter().any(|code| code == "*" || *code == diagnostic["code"])
                && (lines.is_empty() || lines.contains(&diagnostic["range"]["start"]["line"]))
        };
        if if codes.is_empty() { !found.is_empty() } else { !found.iter().any(is_right) } {
            misses.push(format!("{name}: {}", Value::Array(found)));
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
    client.finish();
}

#[test]
#[ignore = "needs ../shared"]
fn the_conformance_corpus_is_accepted_and_rejected() {
    let mut client = Client::start(&[]);
    for path in files_under(&shared("suites/gwdk"), "gwdk") {
        let text = fs::read_to_string(&path).unwrap();
        let expected = text.lines().find_map(|line| line.strip_prefix("// expect: "));
        let found = diagnostics(&mut client, &path);
        let errors =
            found.iter().filter(|it| it["severity"] == 1).map(|it| it["code"].as_str().unwrap());
        assert_eq!(errors.collect::<Vec<_>>(), Vec::from_iter(expected), "{}", path.display());
    }
    client.finish();
}
