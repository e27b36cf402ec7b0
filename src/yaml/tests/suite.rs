//! The public YAML test suite: verdicts, events and values.

use serde_json::Value;

use super::{MAX_DEPTH, events, lower, lower_with};
use crate::yaml::invariants::{check_edits, check_rewrites};
use crate::yaml::lower::{CustomTag, Options};

/// Invalid by the specification, but accepted by libyaml: their lines are indented too little.
const ACCEPTED: [&str; 3] = ["9C9N", "DK95/01", "QB6E"];

fn expected_events(all: &str) -> Vec<String> {
    let event = |line: &str| {
        let (kind, mut rest) = line.split_at(4);
        let mut event = kind.to_owned();
        rest = rest.trim_start_matches(" {}").trim_start_matches(" []");
        while rest.starts_with(" &") || rest.starts_with(" <") {
            let (word, after) = rest.split_at(rest[1..].find(' ').map_or(rest.len(), |at| at + 1));
            event += if word.starts_with(" &") { word } else { "" };
            rest = after;
        }
        match kind {
            "+STR" | "-STR" | "-DOC" => None,
            "-MAP" | "-SEQ" => Some("-".into()),
            "+DOC" => Some(kind.into()),
            "=VAL" => {
                let escapes = [("\\n", "\n"), ("\\t", "\t"), ("\\r", "\r"), ("\\b", "\x08")];
                let unescape = |part: &str| {
                    escapes.iter().fold(part.to_owned(), |text, (from, to)| text.replace(from, to))
                };
                let value: Vec<_> = rest[2..].split("\\\\").map(unescape).collect();
                Some(format!(
                    "{event} {}{}",
                    if rest.starts_with(" :") { ':' } else { '"' },
                    value.join("\\")
                ))
            }
            _ => Some(event + rest),
        }
    };
    all.lines().filter_map(event).collect()
}

/// The suite's JSON ignores custom tags, which is what declaring each with its natural type does.
fn ignoring_tags(yaml: &str) -> Options {
    let tags = yaml.split_whitespace().filter(|word| word.starts_with('!'));
    let kinds = ["scalar:string", "sequence:array", "mapping:object"];
    let declared =
        tags.flat_map(|tag| kinds.map(|kind| CustomTag::parse(&format!("{tag} {kind}")).unwrap()));
    Options { custom_tags: declared.collect(), ..Options::new(MAX_DEPTH) }
}

fn is_same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => ours == theirs,
    }
}

#[test]
#[ignore = "needs the YAML suite in ../shared"]
fn the_suite_passes_by_verdict_events_and_value() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/suites/yaml/cases.json");
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(cases.len(), 402);
    let mut failures = Vec::new();
    for case in &cases {
        let (id, yaml) = (case["id"].as_str().unwrap(), case["yaml"].as_str().unwrap());
        let errors = lower(yaml).1;
        let is_invalid = case["error"] == true && !ACCEPTED.contains(&id);
        if errors.is_empty() == is_invalid {
            failures.push(format!("{id}: {yaml:?} gives {errors:?}"));
        } else if case["error"] == false {
            if events(yaml) != expected_events(case["events"].as_str().unwrap()) {
                failures.push(format!("{id}: {yaml:?} gives {:?}", events(yaml)));
            }
            let json = lower_with(yaml, ignoring_tags(yaml)).0;
            // An empty document is null, but is lowered as a value that is not judged.
            let documents =
                json.lines().map(|line| serde_json::from_str(line).unwrap_or(Value::Null));
            let has_documents = case["json"].as_array().is_some_and(|all| !all.is_empty());
            if has_documents && !is_same(&documents.collect(), &case["json"]) {
                failures.push(format!("{id}: {yaml:?} gives {json}"));
            }
        }
        check_edits("", &[vec![(0..0, yaml.into())]]);
        check_rewrites(yaml, 4);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
