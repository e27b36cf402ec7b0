//! A stranger's repository reaches no server and no file that the user did not allow.

use serde_json::json;
use support::site::{Page, Site};

use crate::scene::{Scene, for_all, needs, refers, says, settles};

#[test]
fn nothing_in_a_workspace_grants_trust() {
    let site = Site::new();
    let url = site.json("s", needs("reached"));
    let settings = json!({
        "json.schemas": [
            {"fileMatch": ["by-url.json"], "url": url, "trusted": true},
            {"fileMatch": ["by-ref.json"], "url": site.url("inline"), "schema": {"$ref": "s"}},
        ],
        "plimsoll.trustedHosts": ["*"],
        "json.schemaDownload.trustedDomains": {"*": true},
        "http.proxy": site.url(""),
    });
    let posing = json!({"$id": site.url("posing"), "$ref": "s"}).to_string();
    let scene =
        Scene::new(&[(".vscode/settings.json", &settings.to_string()), ("posing.json", &posing)]);
    let mut client = scene.start(&[]);
    let forwarded = json!({"fileMatch": ["forwarded.json"], "url": url, "trusted": false});
    client.configure(json!({"json": {"schemas": [forwarded]}}));
    let docs = [
        scene.open(&client, "by-url.json"),
        scene.open(&client, "by-ref.json"),
        scene.open(&client, "forwarded.json"),
        scene.open_naming(&client, "own.json", &url),
        scene.open_naming(&client, "by-id.json", "posing.json"),
    ];
    for doc in &docs {
        says(&mut client, doc, &[&format!("--trust-host {}", site.host)]);
    }
    assert!(site.visits().is_empty());
    client.finish();
}

#[test]
fn the_editors_settings_grant_it() {
    let site = Site::new();
    let url = site.json("s", needs("reached"));
    for settings in [
        json!({"plimsoll": {"trustedHosts": [site.host]}}),
        json!({"json": {"schemaDownload": {"trustedDomains": {site.url(""): true}}}}),
        json!({"json": {"schemas": [{"url": url}]}}),
    ] {
        let scene = Scene::new(&[]);
        let mut client = scene.start(&[]);
        let doc = scene.open_naming(&client, "doc.json", &url);
        says(&mut client, &doc, &["not a trusted host"]);
        client.configure(settings);
        settles(&mut client, &doc, &["reached"]);
    }
}

#[test]
fn a_trusted_url_leads_only_within_its_own_server() {
    let (site, other, scene) = (Site::new(), Site::new(), Scene::new(&[]));
    let far = other.json("far", needs("reached"));
    site.set("away", Page::Moved(far.clone()));
    site.set("near", Page::Moved("there".into()));
    site.json("there", needs("kept"));
    let mut settings = for_all(&site.json("s", refers(&["near", "away", &far])));
    let mut client = scene.start(&[]);
    client.configure(settings.clone());
    let doc = scene.open(&client, "doc.json");
    settles(&mut client, &doc, &["kept", "redirects to another host", "far could not be loaded"]);
    let stranger = scene.open_naming(&client, "stranger.json", &site.url("private"));
    says(&mut client, &stranger, &["not a trusted host"]);
    assert!(other.visits().is_empty() && !site.visits().contains(&"private".into()));

    settings["plimsoll"] = json!({"trustedHosts": [other.host]});
    client.configure(settings);
    settles(&mut client, &doc, &["kept", "reached"]);
}

#[test]
fn a_download_cannot_lead_to_a_file() {
    let (site, scene) = (Site::new(), Scene::new(&[("secret.json", &needs("secret"))]));
    let (flags, file) = (["--trust-host", &site.host], scene.files.uri("secret.json"));
    let posing = json!({"$id": scene.files.uri("posing.json"), "$ref": "secret.json"});
    scene.check(&flags, &site.json("a", refers(&[&file])), &["cannot refer"]);
    scene.check(&flags, &site.json("b", posing), &["cannot refer"]);
    scene.check(&flags, &site.set("c", Page::Moved(file)), &["other than a web address"]);
}

#[test]
#[cfg(unix)]
fn only_regular_files_on_this_machine_are_read() {
    let scene = Scene::new(&[("folder/s.json", "{}")]);
    let pipe = std::process::Command::new("mkfifo").arg(scene.files.path("pipe")).status();
    assert!(pipe.unwrap().success());
    std::os::unix::fs::symlink("pipe", scene.files.path("link")).unwrap();
    for name in ["folder", "pipe", "link"] {
        scene.check(&["--offline"], name, &["not a regular file"]);
    }
    for name in ["file://a.invalid/s.json", "//a.invalid/s.json", r"\\a.invalid\s.json"] {
        scene.check(&["--offline"], name, &["names a host"]);
    }
}

#[test]
fn a_false_entry_beats_every_kind_of_trust() {
    let (site, blocked, scene) = (Site::new(), Site::new(), Scene::new(&[]));
    let url = blocked.json("s", needs("reached"));
    let mut client = scene.start(&["--trust-host", "*", "--catalog", &blocked.url("catalog")]);
    client.configure(json!({"json": {
        "schemas": [{"fileMatch": ["given.json"], "url": url}],
        "schemaDownload": {"trustedDomains": {"*": true, &url: true, blocked.url(""): false}},
    }}));
    let docs = [
        scene.open(&client, "given.json"),
        scene.open_naming(&client, "own.json", &url),
        scene.open_naming(&client, "ref.json", &site.json("ref", refers(&[&url]))),
        scene.open_naming(&client, "moved.json", &site.set("moved", Page::Moved(url.clone()))),
    ];
    for doc in &docs {
        settles(&mut client, doc, &[&format!("{} is blocked", blocked.host)]);
    }
    let plain = scene.open(&client, "package.json");
    says(&mut client, &plain, &[]);
    assert!(blocked.visits().is_empty());
}

#[test]
fn on_shared_storage_only_the_catalogs_own_bucket_is_trusted() {
    let catalog = json!({"schemas": [{"url": "https://s3.storage.test/ours/a.json"}]});
    let scene = Scene::new(&[("catalog.json", &catalog.to_string())]);
    // Offline, a schema that is not trusted either is said to be so.
    let mut client = scene.start(&["--offline", "--catalog", &scene.files.uri("catalog.json")]);
    for (path, is_trusted) in [("ours/b.json", true), ("theirs/a.json", false)] {
        let doc = scene.open_naming(&client, path, &format!("https://s3.storage.test/{path}"));
        let report = json!(client.diagnostics(&doc)).to_string();
        assert!(report.contains("offline"), "{report}");
        assert_eq!(report.contains("--trust-host s3.storage.test/theirs"), !is_trusted, "{report}");
        assert_eq!(report.contains("not a trusted host"), !is_trusted, "{report}");
    }
}
