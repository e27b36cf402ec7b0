//! The time from a cold start to the first diagnostics of a small file with a real schema.
//!
//! The schemas are SchemaStore's, copied to files with their URLs rewritten, so no server downloads.

use std::fs::read_to_string;
use std::time::Instant;

use serde_json::json;
use support::bench::server::{Run, Server};
use support::bench::timing::{median, rounds};
use support::{Workspace, files_under, shared};

/// Each file's name, which is its schema's too, and its text. Only the value 1 is wrong in it.
pub const FILES: [(&str, &str); 2] = [
    (
        "package.json",
        r#"{"name": "@harbour/keel", "version": "1.4.0", "description": "Ballast tables", "license": "MIT",
"type": "module", "main": "lib/index.js", "exports": {".": {"import": "./lib/index.js"}},
"scripts": {"build": "tsc", "test": "node --test"}, "prettier": {"semi": false},
"dependencies": {"tide": "^2.0.0"}, "devDependencies": {"typescript": "^5.0.0"}, "homepage": 1}"#,
    ),
    (
        "tsconfig.json",
        r#"{"compilerOptions": {"target": "es2022", "module": "nodenext", "lib": ["es2022", "dom"],
"outDir": "lib", "paths": {"@/*": ["src/*"]}, "strict": 1}, "include": ["src"]}"#,
    ),
];

/// A folder with every schema of the suite.
pub fn store() -> Workspace {
    let store = Workspace::new(&[]);
    for path in files_under(&shared("suites/schemastore/schemas"), "json") {
        let text = ["json", "www"].iter().fold(read_to_string(&path).unwrap(), |text, host| {
            text.replace(&format!("https://{host}.schemastore.org/"), &store.uri(""))
        });
        store.write(path.file_name().unwrap().to_str().unwrap(), text);
    }
    store
}

/// The median seconds to a file's diagnostics, and the most memory that it took.
pub fn start(server: &Server, store: &Workspace, (name, text): (&str, &str)) -> (f64, Option<f64>) {
    let mut peak = None;
    let times = rounds(5, 31).map(|_| {
        let began = Instant::now();
        let mut run = Run::new(server, json!([{"fileMatch": [name], "url": store.uri(name)}]));
        let buffer = run.client.open(name, text);
        let (found, wrong) = (run.diagnostics(&buffer), text.find(": 1").unwrap() + 2);
        assert!(found.len() == 1 && buffer.span(&found[0]["range"]).start == wrong, "{found:?}");
        peak = run.memory("VmHWM");
        (run.client.arrived - began).as_secs_f64()
    });
    (median(times.collect()), peak)
}
