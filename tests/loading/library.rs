//! The loader as the command line and other programs use it, with no editor.

use std::sync::Arc;

use plimsoll::lang::{Context, Document};
use plimsoll::schema::{FailureKind, SchemaChoice, SchemaSource, Schemas};
use plimsoll::text::Uri;
use plimsoll::workspace::schemas::{Loader, Options, locate};
use support::site::{Page, Site};

use crate::scene::{Scene, eventually, needs, refers};

fn options() -> Options {
    Options { catalog: None, cache_folder: None, waits: true, ..Options::default() }
}

fn load(loader: &Loader, scene: &Scene, chosen: Option<&str>) -> Option<Arc<Schemas>> {
    let doc = Document::new(Uri::new(&scene.files.uri("doc.json")), "json", "{}".into());
    let choice = chosen.map_or(SchemaChoice::Automatic, SchemaChoice::Address);
    loader.schemas(&doc, choice, &Context::default()).unwrap()
}

fn failures(schemas: &Schemas) -> Vec<FailureKind> {
    schemas.failures().iter().map(|failure| failure.kind).collect()
}

#[test]
fn a_loader_that_looks_once_keeps_what_it_saw() {
    for looks_once in [false, true] {
        let scene = Scene::new(&[("s.json", "{}")]);
        let loader = Loader::new(Options { offline: true, looks_once, ..options() });
        let first = load(&loader, &scene, Some(&scene.files.uri("s.json"))).unwrap();
        scene.files.write("s.json", "true");
        let second = load(&loader, &scene, Some(&scene.files.uri("s.json"))).unwrap();
        assert_eq!(std::sync::Arc::ptr_eq(&first, &second), looks_once);
    }
}

#[test]
fn it_waits_for_a_chosen_schema_and_then_gives_the_same_set() {
    let (site, scene, loader) = (Site::new(), Scene::new(&[]), Loader::new(options()));
    let url = site.json("s", refers(&["slow"]));
    site.set("slow", Page::Held);
    let first = std::thread::scope(|threads| {
        threads.spawn(|| {
            eventually(|| site.visits().len() == 2);
            // Longer than an editor would be kept waiting.
            std::thread::sleep(std::time::Duration::from_millis(1200));
            site.json("slow", needs("late"));
        });
        load(&loader, &scene, Some(&url)).unwrap()
    });
    assert_eq!((first.files().len(), failures(&first)), (2, vec![]));
    assert!(Arc::ptr_eq(&first, &load(&loader, &scene, Some(&url)).unwrap()));
    assert_eq!(site.visits(), ["s", "slow"]);
}

#[test]
fn an_unchanged_file_gives_the_same_set() {
    let (scene, loader) = (Scene::new(&[("s #1.json", "{}")]), Loader::new(options()));
    let path = scene.files.path("s #1.json");
    let first = load(&loader, &scene, path.to_str()).unwrap();
    assert_eq!(failures(&first), []);
    for _ in 0..10 {
        std::thread::sleep(std::time::Duration::from_millis(10));
        assert!(Arc::ptr_eq(&first, &load(&loader, &scene, path.to_str()).unwrap()));
    }
}

#[test]
fn it_tells_when_the_catalog_could_not_be_had_unless_it_is_offline() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    for (offline, expected) in [(false, Some(FailureKind::Download)), (true, None)] {
        let loader =
            Loader::new(Options { offline, catalog: Some(locate(&site.url("gone"))), ..options() });
        assert!(load(&loader, &scene, None).is_none());
        assert_eq!(loader.catalog_failure().map(|failure| failure.kind), expected);
    }
}

#[test]
#[cfg(unix)]
fn nothing_outside_the_root_is_read_or_told_of() {
    let scene = Scene::new(&[("out/s.json", "{}"), ("root/s.json", "{}"), ("root-2/s.json", "{}")]);
    let link = |to, name| std::os::unix::fs::symlink(to, scene.files.path(name)).unwrap();
    link("../out", "root/folder");
    link("../out/s.json", "root/file.json");
    link("../out/missing.json", "root/dangling.json");
    link("s.json", "root/inside.json");
    let loader = Loader::new(Options {
        offline: true,
        root: plimsoll::workspace::Root::new(&scene.files.path("root")).unwrap(),
        ..options()
    });
    let check = |name: &str, expected: &[FailureKind]| {
        scene.files.write("root/main.json", refers(&[name]));
        let schemas = load(&loader, &scene, Some(&scene.files.uri("root/main.json"))).unwrap();
        assert_eq!(failures(&schemas), expected, "{name}");
    };
    check("inside.json", &[]);
    check("missing.json", &[FailureKind::Unreadable]);
    for name in [
        "../out/s.json",
        "..%2Fout/s.json",
        "../out/missing.json",
        "../root-2/s.json",
        "folder/s.json",
        "folder/missing.json",
        "file.json",
        "dangling.json",
    ] {
        check(name, &[FailureKind::Untrusted]);
    }
}
