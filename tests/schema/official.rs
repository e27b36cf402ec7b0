//! The official JSON Schema test suite.

use std::collections::HashMap;
use std::fs::read_to_string;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use support::{files_under, shared};

use crate::checker::{ROOT, compile_from, diagnose, is_fault};

const DRAFTS: [(&str, &str); 5] = [
    ("draft4", "http://json-schema.org/draft-04/schema#"),
    ("draft6", "http://json-schema.org/draft-06/schema#"),
    ("draft7", "http://json-schema.org/draft-07/schema#"),
    ("draft2019-09", "https://json-schema.org/draft/2019-09/schema"),
    ("draft2020-12", "https://json-schema.org/draft/2020-12/schema"),
];

/// The one file of optional tests that does not pass, as docs/validation.md says.
const EXCEPTION: &str = "optional/content.json";

/// Schemas and data stay as they are written, since their numbers may be of any size.
#[derive(Deserialize)]
struct Group {
    description: String,
    schema: Box<RawValue>,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    description: String,
    data: Box<RawValue>,
    valid: bool,
}

/// One schema, with the texts to try on it.
pub struct Trial {
    pub schema: String,
    pub settings: Value,
    pub texts: Vec<String>,
}

pub fn remote(url: &str) -> Option<String> {
    let path = url.strip_prefix("http://localhost:1234/")?;
    read_to_string(shared("suites/json-schema/remotes").join(path)).ok()
}

/// The schema with `$schema` added if it has none.
fn with_draft(schema: &str, draft: &str) -> String {
    match serde_json::from_str::<HashMap<String, Box<RawValue>>>(schema) {
        Ok(members) if !members.is_empty() && !members.contains_key("$schema") => {
            schema.replacen('{', &format!(r#"{{"$schema": "{draft}","#), 1)
        }
        _ => schema.into(),
    }
}

/// Runs the required or the optional tests. `judge` says which of a trial's texts are valid.
pub fn run(optional: bool, mut judge: impl FnMut(&Trial) -> Vec<bool>) -> usize {
    let (mut count, mut wrong) = (0, Vec::new());
    for (name, draft) in DRAFTS {
        let folder = shared("suites/json-schema/tests").join(name);
        for path in files_under(&folder, "json") {
            let file = path.strip_prefix(&folder).unwrap();
            if file.starts_with("optional") != optional || file == Path::new(EXCEPTION) {
                continue;
            }
            let settings = json!({"plimsoll": {"validate": {"formats": file.starts_with("optional/format/").then_some(true)}}});
            for group in
                serde_json::from_str::<Vec<Group>>(&read_to_string(&path).unwrap()).unwrap()
            {
                let texts = group.tests.iter().map(|test| test.data.get().into()).collect();
                let schema = with_draft(group.schema.get(), draft);
                let verdicts = judge(&Trial { schema, settings: settings.clone(), texts });
                count += verdicts.len();
                for (test, _) in
                    group.tests.iter().zip(verdicts).filter(|(test, valid)| test.valid != *valid)
                {
                    wrong.push(format!(
                        "{name}/{}: {}: {}: {}",
                        file.display(),
                        group.description,
                        test.description,
                        test.data
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{} of {count} fail:\n{}", wrong.len(), wrong.join("\n"));
    println!("{count} tests pass");
    count
}

fn in_process(trial: &Trial) -> Vec<bool> {
    let schemas =
        compile_from(
            ROOT,
            |url| if url == ROOT { Some(trial.schema.clone()) } else { remote(url) },
        );
    let is_valid = |text: &String| {
        let found = diagnose(&schemas, &trial.settings, "a.json", text);
        found
            .iter()
            .filter(|one| !is_fault(one))
            .for_each(|one| assert!(one.code.is_none() || one.is_deprecated, "{one:?}"));
        !found.iter().any(is_fault)
    };
    trial.texts.iter().map(is_valid).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_required_test_passes() {
    assert!(run(false, in_process) > 4500);
}

#[test]
#[ignore = "needs ../shared"]
fn the_optional_tests_pass_but_for_those_on_content() {
    assert!(run(true, in_process) > 1000);
}
