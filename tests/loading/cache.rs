//! The cache on disk: used, revalidated, bounded and shared.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use support::site::{Page, Site};

use crate::scene::{Scene, eventually, needs, says, settles};

pub fn entries(scene: &Scene) -> Vec<PathBuf> {
    scene.cache.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_fresh_copy_is_used_without_asking() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let url = site.set("s", Page::Json(needs("kept"), 3600));
    for flags in [&["--trust-host", &site.host][..], &["--trust-host", &site.host], &["--offline"]]
    {
        scene.check(flags, &url, &["kept"]);
    }
    assert_eq!(site.visits(), ["s"]);
}

#[test]
fn an_old_copy_is_revalidated_and_outlives_its_server() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let check = |words, visits: &[&str]| {
        let mut client = scene.start(&["--trust-host", &site.host]);
        let doc = scene.open_naming(&client, "doc.json", &site.url("s"));
        settles(&mut client, &doc, &[words]);
        assert!(eventually(|| site.visits() == visits), "{:?}", site.visits());
    };
    site.json("s", needs("first"));
    check("first", &["s"]);
    check("first", &["s", "s 304"]);
    site.json("s", needs("second"));
    check("second", &["s", "s 304", "s"]);
    for page in
        [Page::Status(404), Page::Raw(Vec::new()), Page::Json("<html>".into(), 0), Page::Held]
    {
        site.set("s", page);
        scene.check(&["--trust-host", &site.host], &site.url("s"), &["second"]);
    }
    scene.check(&["--offline"], &site.url("s"), &["second"]);
}

#[test]
fn the_cache_keeps_to_its_limit_and_to_its_own_files() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let other = scene.cache.path().join("notes.json");
    fs::write(&other, "").unwrap();
    let flags = ["--trust-host", &site.host, "--max-schema-cache-bytes", "25000"];
    for (page, padding) in [("a", 10_000), ("b", 10_000), ("c", 10_000), ("huge", 30_000)] {
        scene.check(&flags, &site.json(page, needs("fits") + &" ".repeat(padding)), &["fits"]);
    }
    assert_eq!(entries(&scene).len(), 3);
    scene.check(&["--offline"], &site.url("c"), &["fits"]);
    assert!(other.exists());
}

#[test]
fn servers_share_one_folder() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let url = site.json("s", needs("shared") + &" ".repeat(1 << 20));
    std::thread::scope(|threads| {
        for _ in 0..6 {
            threads.spawn(|| scene.check(&["--trust-host", &site.host], &url, &["shared"]));
        }
    });
    scene.check(&["--offline"], &url, &["shared"]);
    assert_eq!(entries(&scene).len(), 1);
}

#[test]
fn the_editor_can_renew_one_download_or_clear_them_all() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let publish = |key| site.set("s", Page::Json(needs(key), 3600));
    let mut client = scene.start(&["--trust-host", &site.host]);
    let doc = scene.open_naming(&client, "doc.json", &publish("first"));
    settles(&mut client, &doc, &["first"]);
    client.notify("json/schemaContent", json!([publish("second")]));
    settles(&mut client, &doc, &["second"]);
    publish("third");
    client.request("plimsoll/clearSchemaCache", Value::Null);
    assert!(entries(&scene).is_empty());
    settles(&mut client, &doc, &["third"]);
    client.finish();
}

#[test]
fn a_response_that_forbids_it_is_not_stored_and_ends_the_older_copy() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let flags = ["--trust-host", &site.host];
    scene.check(&flags, &site.json("s", needs("first")), &["first"]);
    assert_eq!(entries(&scene).len(), 1);
    let head = "HTTP/1.1 200 OK\r\nCache-Control: max-age=60\r\nCache-Control: private, No-Store";
    let url = site.set("s", Page::Raw(format!("{head}\r\n\r\n{}", needs("secret")).into()));
    scene.check(&flags, &url, &["secret"]);
    assert!(entries(&scene).is_empty());
}

/// The entry in `cache-v1` was written by version 0.1.0. It must never be written anew.
#[test]
fn an_entry_of_the_first_release_still_opens() {
    let scene = Scene::new(&[]);
    for entry in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/loading/cache-v1")).unwrap()
    {
        let entry = entry.unwrap();
        fs::copy(entry.path(), scene.cache.path().join(entry.file_name())).unwrap();
    }
    let mut client = scene.start(&["--offline"]);
    let doc = scene.open_naming(&client, "doc.json", "http://schemas.test/s.json");
    says(&mut client, &doc, &["stored"]);
}
