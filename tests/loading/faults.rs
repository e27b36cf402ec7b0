//! A cache that is damaged, full or no folder at all. Each costs a download, and the cause is named.

use std::fs;
use std::process::Command;

use support::site::{Page, Site};

use crate::cache::entries;
use crate::scene::{Scene, needs, settles};

/// Checks what a server says of a document that names `url`, and returns its log.
#[track_caller]
fn log_of(scene: &Scene, command: Command, url: &str, words: &str) -> String {
    let mut client = scene.start_with(command, |_| {});
    let doc = scene.open_naming(&client, "doc.json", url);
    settles(&mut client, &doc, &[words]);
    client.finish()
}

#[test]
fn a_damaged_entry_is_never_used_and_the_next_download_mends_it() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let url = site.set("s", Page::Json(needs("whole"), 3600));
    let online = ["--trust-host", &site.host];
    let offline = ["--trust-host", &site.host, "--offline"];
    scene.check(&online, &url, &["whole"]);
    let entry = &entries(&scene)[0];
    let sound = fs::read_to_string(entry).unwrap();
    let cut = &sound[..sound.len() - 1];
    let damaged = ["", cut, &sound.replace("whole", "wholE"), &"\0".repeat(sound.len())];
    for text in damaged {
        fs::write(entry, text).unwrap();
        scene.check(&offline, &url, &["copy in the cache is damaged"]);
        let log = log_of(&scene, scene.command(&online), &url, "whole");
        assert!(log.contains("is damaged") && log.contains(entry.to_str().unwrap()), "{log}");
        scene.check(&offline, &url, &["whole"]);
    }
    assert_eq!(site.visits().len(), 1 + damaged.len());
}

#[test]
fn a_file_in_the_folder_s_place_is_left_alone() {
    let (site, scene) = (Site::new(), Scene::new(&[("file", "mine")]));
    let url = site.json("s", needs("whole"));
    for folder in ["file", "file/cache"].map(|name| scene.files.path(name)) {
        let folder = folder.to_str().unwrap();
        let command = scene.command(&["--trust-host", &site.host, "--cache-dir", folder]);
        let log = log_of(&scene, command, &url, "whole");
        assert!(log.contains(folder) && log.contains("ot a directory"), "{log}");
    }
    assert_eq!(scene.files.read("file"), "mine");
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_half_way_leaves_the_other_entries_and_no_part_of_its_own() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let online = ["--trust-host", &site.host];
    let small = site.json("small", needs("kept"));
    scene.check(&online, &small, &["kept"]);
    let large = site.json("large", needs("whole") + &" ".repeat(100_000));
    let command = support::after_shell("ulimit -f 8", &scene.command(&online));
    let log = log_of(&scene, command, &large, "whole");
    assert!(log.contains("cannot be written") && log.contains("too large"), "{log}");
    assert_eq!(entries(&scene).len(), 1);
    scene.check(&["--offline"], &small, &["kept"]);
}

#[test]
fn servers_that_keep_evicting_each_other_s_entries_all_get_their_own_schemas() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let flags = ["--trust-host", &site.host, "--max-schema-cache-bytes", "25000"];
    let serve = |first: usize| {
        let mut client = scene.start(&flags);
        for key in (first..first + 12).map(|number| format!("key{number}x")) {
            let url = site.json(&key, needs(&key) + &" ".repeat(10_000));
            let doc = scene.open_naming(&client, "doc.json", &url);
            settles(&mut client, &doc, &[&key]);
        }
        let log = client.finish();
        assert!(!log.contains("damaged"), "{log}");
    };
    std::thread::scope(|threads| [0, 1, 6].map(|first| drop(threads.spawn(move || serve(first)))));
    scene.check(&flags, &site.json("last", needs("last") + &" ".repeat(10_000)), &["last"]);
    assert!(entries(&scene).len() <= 2);
}
