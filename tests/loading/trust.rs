//! A stranger's repository reaches no server and no file that the user did not allow.

use serde_json::json;

use crate::scene::{Scene, for_all, needs, refers, says, settles};
use crate::site::{Page, Site};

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
