//! Servers that are slow, redirecting, failing or gone, and the way to them.

use serde_json::json;
use support::site::{Page, Site};

use crate::scene::{Scene, eventually, for_all, needs, refers, refreshes, says, settles};

#[test]
fn a_slow_download_holds_nothing_up_and_brings_a_refresh() {
    let (site, scene) = (Site::new(), Scene::new(&[("t.json", &needs("local"))]));
    scene.files.write("s.json", refers(&[&site.set("slow", Page::Held), "t.json"]));
    let mut client = scene.start_refreshing(&["--trust-host", &site.host]);
    let doc = scene.open_naming(&client, "doc.json", "s.json");
    says(&mut client, &doc, &["local"]);
    site.json("slow", needs("late"));
    refreshes(&mut client);
    says(&mut client, &doc, &["local", "late"]);
    assert_eq!(site.visits(), ["slow"]);
}

#[test]
fn references_are_downloaded_side_by_side_up_to_a_point() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let urls = Vec::from_iter((0..40).map(|page| site.set(&page.to_string(), Page::Held)));
    scene.files.write("s.json", refers(&Vec::from_iter(urls.iter().map(String::as_str))));
    let mut client = scene.start(&["--trust-host", &site.host]);
    let doc = scene.open_naming(&client, "doc.json", "s.json");
    says(&mut client, &doc, &[]);
    eventually(|| site.visits().len() >= 32);
    assert_eq!(site.visits().len(), 32);
    let keys = Vec::from_iter((0..40).map(|page| format!("key-{page}-")));
    keys.iter().enumerate().for_each(|(page, key)| drop(site.json(&page.to_string(), needs(key))));
    settles(&mut client, &doc, &Vec::from_iter(keys.iter().map(String::as_str)));
    assert_eq!(site.visits().len(), 40);
}

#[test]
fn each_failure_is_named_and_costs_only_its_own_checks() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    site.json("good", needs("kept"));
    let cut = b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{}".to_vec();
    for (page, words) in [
        (Page::Status(404), "404"),
        (Page::Status(500), "500"),
        (Page::Raw(Vec::new()), "connection failed"),
        (Page::Raw(b"nonsense\r\n\r\n".to_vec()), "connection failed"),
        (Page::Raw(cut), "connection failed"),
        (Page::Json("<html>Sign in</html>".into(), 0), "not a JSON object"),
        (Page::Moved("bad".into()), "more than 5 times"),
    ] {
        site.set("bad", page);
        let url = site.json("s", refers(&["bad", "good"]));
        scene.check(&["--trust-host", &site.host], &url, &[words, "kept"]);
    }
}

#[test]
fn five_redirects_are_followed_and_references_start_from_the_last() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    (0..6).for_each(|hop| drop(site.set(&format!("{hop}"), Page::Moved(format!("/{}", hop + 1)))));
    site.set("5", Page::Moved("new/s".into()));
    site.json("new/s", refers(&["t"]));
    site.json("new/t", needs("arrived"));
    scene.check(&["--trust-host", &site.host], &site.url("1"), &["arrived"]);
    scene.check(&["--trust-host", &site.host], &site.url("0"), &["more than 5 times"]);
}

#[test]
fn a_busy_server_is_asked_again_if_the_wait_fits_in_the_time_limit() {
    for (status, wait, words, visits) in [
        (429, "1", "patient", 2),
        (503, "Thu, 01 Jan 2015 00:00:00 GMT", "patient", 2),
        (429, "3600", "a wait of 3600 s", 1),
        (503, "soon", "503", 1),
    ] {
        let (site, scene) = (Site::new(), Scene::new(&[]));
        let url = site.set("s", Page::Busy(status, wait, Page::Json(needs("patient"), 0).into()));
        let mut client = scene.start(&["--trust-host", &site.host]);
        let doc = scene.open_naming(&client, "doc.json", &url);
        // A failure is tried again later, so it is the first report that counts.
        eventually(|| !client.diagnostics(&doc).is_empty());
        says(&mut client, &doc, &[words]);
        assert_eq!(site.visits().len(), visits, "{status} {wait}");
    }
}

#[test]
fn offline_opens_no_connection_however_it_is_asked_for() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    let (url, catalog) = (site.json("s", needs("online")), site.url("catalog"));
    for way in ["flag", "variable", "setting"] {
        let mut command = scene.command(&["--catalog", &catalog]);
        command.args((way == "flag").then_some("--offline"));
        command.envs((way == "variable").then_some(("PLIMSOLL_OFFLINE", "1")));
        let mut client = scene.start_with(command, |_| {});
        client.configure(json!({"json": {"schemaDownload": {"enable": way != "setting"}}}));
        let (doc, plain) =
            (scene.open_naming(&client, "a.json", &url), scene.open(&client, "b.json"));
        says(&mut client, &doc, &["offline"]);
        says(&mut client, &plain, &[]);
        assert!(site.visits().is_empty());
        if way == "setting" {
            client.configure(json!({"json": {}}));
            settles(&mut client, &doc, &["online"]);
        }
    }
}

#[test]
fn a_password_reaches_no_message_log_or_cache() {
    let (site, scene) = (Site::new(), Scene::new(&[]));
    site.json("s", refers(&["gone"]));
    let mut client = scene.start(&["--log-level", "trace"]);
    client.configure(for_all(&format!("http://me:hunter2@{}/s", site.host)));
    let doc = scene.open(&client, "doc.json");
    settles(&mut client, &doc, &["404"]);
    let files = scene.cache.path().read_dir().unwrap();
    let cached =
        String::from_iter(files.map(|it| std::fs::read_to_string(it.unwrap().path()).unwrap()));
    let all = json!(client.diagnostics(&doc)).to_string() + &client.finish() + &cached;
    assert!(cached.contains("gone") && !all.contains("hunter2"), "{all}");
}
