//! Calls that last for as long as a test likes, because their schema's download is held.

use std::process::Command;

use serde_json::{Value, json};
use support::Workspace;
use support::mcp::{Running, call, command};
use support::site::{Page, Site};

pub struct Stall {
    site: Site,
    folder: Workspace,
}

impl Stall {
    pub fn new() -> Stall {
        let site = Site::new();
        site.set("slow.json", Page::Held);
        Stall { site, folder: Workspace::new(&[("a.json", "[1]")]) }
    }

    /// A server that may download from this site, and has no catalog to download.
    pub fn command(&self, flags: &str) -> Command {
        let own = format!("--catalog none --schema-timeout 600 --trust-host {}", self.site.host);
        let mut command = command(&self.folder, &format!("{own} {flags}"));
        command.env_remove("PLIMSOLL_OFFLINE").env("PLIMSOLL_CACHE_DIR", self.folder.path("cache"));
        command
    }

    pub fn call(&self, id: usize) -> Value {
        call(id, "check", json!({"path": "a.json", "schema": self.site.url("slow.json")}))
    }

    pub fn wait_until_held(&self, server: &mut Running) {
        server.wait_until("the schema is asked for", || !self.site.visits().is_empty());
    }

    pub fn release(&self) {
        self.site.json("slow.json", "{}");
    }
}
