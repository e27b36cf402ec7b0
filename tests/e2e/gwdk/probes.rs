//! Inputs that need a given amount of each limit on `.gwdk` work, for the test of all limits.

use serde_json::{Value, json};
use support::{Client, Workspace};

use super::CONFIG;

const PAGE: &str = "package a\nroute \"/\"\nguard public\nview {\n}\n";

fn complaint(workspace: &Workspace, flags: &[&str]) -> Option<String> {
    let mut client = workspace.start(flags);
    let page = workspace.open(&client, "a.page.gwdk");
    // This waits for the index however long it takes, as diagnostics do not.
    client.request("workspace/symbol", json!({"query": "?"}));
    client.diagnostics(&page).first().map(|first| first["message"].to_string())
}

pub fn tokens(flags: &[&str], amount: usize) -> Option<String> {
    let mut client = Client::start(flags);
    let buffer = client.open("a.gwdk", "// a comment\n".repeat(amount));
    let data = client.ask("semanticTokens/full", &buffer, json!({}))["data"].take();
    let is_whole = data.as_array().unwrap().len() == 5 * amount;
    (!is_whole).then(|| client.expect("window/logMessage").to_string())
}

pub fn gwdk_bytes(flags: &[&str], amount: usize) -> Option<String> {
    complaint(&Workspace::new(&[("a.page.gwdk", &format!("{PAGE:amount$}"))]), flags)
}

pub fn open_gwdk_bytes(flags: &[&str], amount: usize) -> Option<String> {
    let mut client = Client::start(flags);
    client.close(&client.open("closed.gwdk", PAGE));
    client.open("a.gwdk", PAGE);
    let last = client.open("b.gwdk", format!("{PAGE:0$}", amount - PAGE.len()));
    client.diagnostics(&last).first().map(|first| first["message"].to_string())
}

pub fn index_files(flags: &[&str], amount: usize) -> Option<String> {
    let workspace = Workspace::new(&[CONFIG, ("a.page.gwdk", PAGE)]);
    (2..amount).for_each(|index| workspace.write(&format!("{index}.asset.gwdk"), ""));
    complaint(&workspace, flags)
}

pub fn index_bytes(flags: &[&str], amount: usize) -> Option<String> {
    let padding = " ".repeat(amount - CONFIG.1.len() - PAGE.len());
    complaint(&Workspace::new(&[CONFIG, ("a.page.gwdk", PAGE), ("b.asset.gwdk", &padding)]), flags)
}

pub fn tree_nodes(flags: &[&str], amount: usize) -> Option<String> {
    let mut client = Client::start(flags);
    // The page, its route and its view are nodes too.
    client.open("a.gwdk", PAGE.replace('}', &format!("{}\n}}", "<hr />".repeat(amount - 3))));
    client.request("gowdk/tree", Value::Null).get("diagnostics").map(Value::to_string)
}
