//! `plimsoll mcp`, run as a client runs it.

#![cfg(feature = "cli")]

mod calls;
mod check;
mod client;
mod describe;
mod exploring;
mod format;
mod gate;
mod http;
mod lines;
mod root;
mod sessions;
mod shelf;
#[allow(dead_code, reason = "only its plain and held pages are used here")]
#[path = "../loading/site.rs"]
mod site;
mod stall;
#[path = "../support/mod.rs"]
mod support;
mod versions;
