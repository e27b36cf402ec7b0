//! The route that a download takes. Each proxy here answers for the other server itself.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use support::site::{Page, Site};

use crate::scene::{Scene, for_all, needs, settles};

/// Checks what comes of loading `url` under these variables and this `http.proxy`.
#[track_caller]
fn check(url: &str, variables: &[(&str, &str)], setting: Value, words: &str) {
    let scene = Scene::new(&[]);
    let mut command = scene.command(&["--trust-host", "127.0.0.1"]);
    command.envs(variables.iter().copied());
    let (mut client, mut settings) = (scene.start_with(command, |_| {}), for_all(url));
    settings["http"] = json!({"proxy": setting});
    client.configure(settings);
    let doc = scene.open(&client, "doc.json");
    settles(&mut client, &doc, &[words]);
    let all = json!(client.diagnostics(&doc)).to_string() + &client.finish();
    assert!(!all.contains("hunter2"), "{all}");
}

fn site_that_needs(key: &str) -> Site {
    let site = Site::new();
    site.json("s", needs(key));
    site
}

#[test]
fn the_setting_beats_the_schemes_variable_which_beats_all_proxy() {
    let [site, http, socks] = ["direct", "by-http", "by-socks"].map(site_that_needs);
    let (url, http_url) = (site.url("s"), http.url(""));
    let socks_url = format!("socks5://{}", socks.host);
    let both = [("http_proxy", &*http_url), ("all_proxy", &*socks_url)];
    check(&url, &both, Value::Null, "by-http");
    check(&url, &both[1..], Value::Null, "by-socks");
    check(&url, &both, json!(format!("socks5h://{}", socks.host)), "by-socks");
    check(&url, &both[1..], json!(http_url), "by-http");
    assert!(site.visits().is_empty());
}

#[test]
fn a_proxy_that_cannot_be_used_is_not_bypassed() {
    let (site, broken) = (site_that_needs("direct"), Site::new());
    let url = site.url("s");
    let malformed = format!("gopher://me:hunter2@{}", broken.host);
    check(&url, &[("http_proxy", &malformed)], Value::Null, "http_proxy is not a proxy's address");
    check(&url, &[], json!(malformed), "http.proxy is not a proxy's address");
    broken.set("s", Page::Raw(Vec::new()));
    check(&url, &[], json!(format!("socks5://{}", broken.host)), "through the proxy");
    assert!(site.visits().is_empty());
}

#[test]
fn no_proxy_counts_beside_the_setting_and_for_each_redirect() {
    let (near, far, proxy) = (site_that_needs("direct"), Site::new(), site_that_needs("proxied"));
    near.set("out", Page::Moved(far.url("s")));
    proxy.set("in", Page::Moved(near.url("s")));
    let exception = [("NO_PROXY", &*near.host)];
    check(&near.url("out"), &exception, json!(proxy.url("")), "proxied");
    check(&far.url("in"), &exception, json!(proxy.url("")), "direct");
    assert!(far.visits().is_empty());
}

#[test]
fn the_bridge_chooses_its_proxy_in_the_same_way() {
    let (http, socks) = (Site::new(), Site::new());
    let start = |proxy: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plimsoll"));
        command.args(["guard", "mcp", "--url", "http://server.test/mcp"]).env_clear();
        command.env("http_proxy", proxy).env("all_proxy", format!("socks5h://{}", socks.host));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let mut bridge = start(&http.url(""));
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    writeln!(bridge.stdin.as_mut().unwrap(), "{ping}").unwrap();
    BufReader::new(bridge.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    bridge.wait().unwrap();
    assert_eq!(http.visits(), ["mcp"]);

    let refused = start("gopher://127.0.0.1").wait_with_output().unwrap();
    assert!(
        String::from_utf8_lossy(&refused.stderr).contains("http_proxy is not a proxy's address")
    );
    assert!(!refused.status.success() && socks.visits().is_empty());
}
