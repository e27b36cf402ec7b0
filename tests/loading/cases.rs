//! The cases of `json-cases.json` that are about finding and loading schemas.

use serde_json::{Value, json};
use support::shared;

use crate::scene::{Scene, for_all};

const CASES: [&str; 6] = [
    "meta-2020",
    "ref-own-id",
    "ref-local-sibling",
    "offline-one-ref",
    "validate-default",
    "relative-url",
];

#[test]
#[ignore = "needs ../shared"]
fn the_loading_cases_get_the_right_answers() {
    let all: Vec<Value> =
        serde_json::from_slice(&std::fs::read(shared("json-cases.json")).unwrap()).unwrap();
    for id in CASES {
        let case = all.iter().find(|case| case["id"] == id).expect(id);
        let scene = Scene::new(&[("schema.json", &case["schema"].to_string())]);
        for (name, schema) in case["files"].as_object().into_iter().flatten() {
            scene.files.write(name, schema.to_string());
        }
        let mut client = scene.start(&["--offline"]);
        let usual =
            case.get("schema").map_or(json!({}), |_| for_all(&scene.files.uri("schema.json")));
        client.configure(case.get("settings").cloned().unwrap_or(usual));
        let doc = client.open(&scene.files.uri("doc.json"), case["text"].as_str().unwrap());
        let (found, expected) = (json!(client.diagnostics(&doc)), &case["expect"]);
        let count = found.as_array().unwrap().len();
        assert!(expected.get("count").is_none_or(|it| *it == count), "{id}: {found}");
        let word = expected["match"].as_str().unwrap_or_default();
        assert!(found.to_string().to_lowercase().contains(word), "{id}: {found}");
        client.finish();
    }
}
