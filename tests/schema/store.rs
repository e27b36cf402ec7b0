//! SchemaStore's schemas, with the files that it records as valid and as invalid.

use std::fs::{read_dir, read_to_string};
use std::sync::Arc;

use plimsoll::lang::{Context, Diagnostic, Document, Language};
use plimsoll::limits::Capped;
use plimsoll::schema::Schemas;
use plimsoll::text::Uri;
use plimsoll::{toml::Toml, yaml::Yaml};
use serde_json::Value;
use support::shared;

use crate::checker::{compile_from, diagnose, is_fault, on_worker};

/// `diagnose` is given a file's schemas, its name and its text.
fn check_suite(suite: &str, diagnose: impl Fn(&Arc<Schemas>, &str, &str) -> Vec<Diagnostic>) {
    let store = shared(suite);
    let disputed = read_to_string(store.join("disputed.txt")).unwrap_or_default();
    let read = |url: &str| {
        let name = url.split_once(".schemastore.org/")?.1.trim_end_matches(".json");
        read_to_string(store.join(format!("schemas/{name}.json"))).ok()
    };
    let (mut count, mut wrong) = (0, Vec::new());
    for verdict in ["valid", "invalid"] {
        for folder in read_dir(store.join(verdict)).unwrap().map(Result::unwrap) {
            let name = folder.file_name().into_string().unwrap();
            let schemas = compile_from(&format!("https://www.schemastore.org/{name}.json"), read);
            wrong.extend(schemas.failures().iter().map(|failure| format!("{name}: {failure}")));
            for file in read_dir(folder.path()).unwrap().map(Result::unwrap) {
                let path = format!("{verdict}/{name}/{}", file.file_name().display());
                let found = diagnose(&schemas, &path, &read_to_string(file.path()).unwrap());
                let fault = found.into_iter().find(is_fault);
                if fault.is_none() != (verdict == "valid")
                    && !disputed.lines().any(|line| line == path)
                {
                    wrong.push(format!("{path}: {fault:?}"));
                }
                count += 1;
            }
        }
    }
    assert!(wrong.is_empty() && count > 500, "of {count} files:\n{}", wrong.join("\n"));
    println!("{count} files");
}

#[test]
#[ignore = "needs ../shared"]
fn every_undisputed_file_gets_its_recorded_verdict() {
    check_suite("suites/schemastore", |schemas, _, text| {
        diagnose(schemas, &Value::Null, "a.jsonc", text)
    });
}

#[test]
#[ignore = "needs ../shared"]
fn every_yaml_and_toml_file_gets_its_recorded_verdict() {
    check_suite("suites/schemastore-yaml", |schemas, name, text| {
        let doc = Document::new(Uri::new(&format!("file:///{name}")), "", text.into());
        let language: Box<dyn Language> = match name.ends_with(".toml") {
            true => Box::new(Toml::new(schemas.clone())),
            false => Box::new(Yaml::new(schemas.clone())),
        };
        let mut found = Capped::new(1000);
        on_worker(|| language.diagnostics(&doc, &Context::default(), &mut found)).unwrap();
        found.into_vec()
    });
}
