//! Each limit on loading, at its value and one past it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use support::site::{Page, Site};

use crate::scene::{Scene, needs, refers, says, settles};

fn sized(key: &str, bytes: usize) -> String {
    format!("{:bytes$}", needs(key))
}

#[test]
fn one_schema() {
    let site = Site::new();
    let flags = ["--trust-host", &site.host, "--max-schema-bytes", "1000"];
    for (bytes, words) in [(1000, "fits"), (1001, "--max-schema-bytes")] {
        let text = sized("fits", bytes);
        let scene = Scene::new(&[("s.json", &text)]);
        let unmeasured =
            Page::Raw(format!("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{text}").into());
        for url in ["s.json", &site.json("a", &text), &site.set("b", unmeasured)] {
            scene.check(&flags, url, &[words]);
        }
    }
    Scene::new(&[]).check(&flags, &site.set("c", Page::Endless), &["--max-schema-bytes"]);
}

#[test]
#[cfg(unix)]
fn a_compressed_schema_counts_at_its_full_size() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let mut gzip =
        Command::new("gzip").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    gzip.stdin.take().unwrap().write_all(sized("fits", 50_000).as_bytes()).unwrap();
    let body = gzip.wait_with_output().unwrap().stdout;
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let url = site.set("s", Page::Raw([head.into_bytes(), body].concat()));
    for (limit, words) in [("49999", "--max-schema-bytes"), ("50000", "fits")] {
        scene.check(&["--trust-host", &site.host, "--max-schema-bytes", limit], &url, &[words]);
    }
}

#[test]
fn all_of_a_documents_schemas() {
    let site = Site::new();
    for second in ["b.json", &site.json("b", sized("second", 1000))] {
        let main = format!("{:1000}", refers(&["a.json", second]));
        let (a, b) = (sized("first", 1000), sized("second", 1000));
        let scene = Scene::new(&[("s.json", &main), ("a.json", &a), ("b.json", &b)]);
        for (limit, words) in [("2999", "--max-loaded-schema-bytes"), ("3000", "second")] {
            let flags = ["--trust-host", &site.host, "--max-loaded-schema-bytes", limit];
            scene.check(&flags, "s.json", &["first", words]);
        }
    }
}

#[test]
fn the_memory_that_short_text_compiles_to() {
    for (rules, words) in [(10_000, &["last"][..]), (80_000, &["last", "too much memory"])] {
        let text = format!(r#"{{"required":["last"],"allOf":[{}{{}}]}}"#, "{},".repeat(rules));
        let scene = Scene::new(&[("s.json", &text)]);
        scene.check(&["--max-loaded-schema-bytes", "256KiB"], "s.json", words);
    }
}

#[test]
fn schemas_that_do_not_fit_together_take_turns() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let mut client =
        scene.start(&["--trust-host", &site.host, "--max-loaded-schema-bytes", "15000"]);
    let docs = ["first", "second", "third"].map(|key| {
        (
            scene.open_naming(&client, &format!("{key}.json"), &site.json(key, sized(key, 10_000))),
            key,
        )
    });
    for (doc, key) in docs.iter().cycle().take(9) {
        settles(&mut client, doc, &[key]);
    }
    assert_eq!(site.visits().len(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_follow_the_number_of_schemas_seen() {
    let scene = Scene::new(&[]);
    let mut client = scene.start(&["--max-loaded-schema-bytes", "2MiB"]);
    let mut after = |numbers: std::ops::Range<usize>| {
        for name in numbers.map(|number| format!("{number}.json")) {
            scene.files.write(&name, needs("seen") + &" ".repeat(1 << 19));
            let doc = scene.open_naming(&client, "doc.json", &name);
            says(&mut client, &doc, &["seen"]);
        }
        client.process.memory("VmRSS").unwrap()
    };
    let (early, late) = (after(0..10), after(10..70));
    assert!(late < early + (10 << 20), "{early} bytes grew to {late}");
}

#[test]
fn the_number_of_files() {
    let names = Vec::from_iter((0..1024).map(|number| format!("{number}.json")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let scene = Scene::new(&Vec::from_iter(names.iter().map(|name| (*name, "{}"))));
    for (count, words) in [(1023, &[][..]), (1024, &["at most 1024 files"])] {
        scene.files.write("s.json", refers(&names[..count]));
        scene.check(&[], "s.json", words);
    }
}

#[test]
fn the_time_for_a_download() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let flags = ["--trust-host", &site.host, "--schema-timeout", "0.2"];
    scene.check(&flags, &site.set("silent", Page::Held), &["--schema-timeout"]);
    scene.check(&flags, &site.set("stalled", Page::Stalled), &["--schema-timeout"]);
}

#[test]
fn the_time_and_the_size_of_the_editors_answer() {
    let scene = Scene::new(&[]);
    let mut client = scene.start(&["--schema-timeout", "0.2"]);
    let doc = scene.open_naming(&client, "doc.json", "zed://schemas/silent");
    says(&mut client, &doc, &["did not supply"]);

    let mut client = scene.start(&["--max-schema-bytes", "1000"]);
    let doc = scene.open_naming(&client, "doc.json", "zed://schemas/large");
    client.begin("textDocument/diagnostic", doc.params(json!({})));
    client.answer("vscode/content", sized("fits", 1001).into());
    says(&mut client, &doc, &["--max-schema-bytes"]);
}

#[test]
fn the_length_of_a_folders_list() {
    for (patterns, words) in [(1023, &["listed"][..]), (1024, &[])] {
        let entry = json!({"fileMatch": vec!["doc.json"; patterns], "url": "s.json"});
        let settings = json!({"json.schemas": [entry]}).to_string();
        let scene =
            Scene::new(&[(".vscode/settings.json", &settings), ("s.json", &needs("listed"))]);
        let mut client = scene.start(&[]);
        let doc = scene.open(&client, "doc.json");
        says(&mut client, &doc, words);
    }
}

#[test]
fn a_long_pattern_counts_as_several() {
    let scene = Scene::new(&[("s.json", &needs("listed"))]);
    let (mut client, uri) = (scene.start(&[]), scene.files.uri("s.json"));
    let doc = scene.open(&client, "doc.json");
    for (uris, words) in [(300, &["listed"][..]), (10_000, &[])] {
        let map = json!({"a".repeat(6400): vec!["a"; uris], "doc.json": [uri]});
        client.notify("json/schemaAssociations", map);
        says(&mut client, &doc, words);
    }
}
