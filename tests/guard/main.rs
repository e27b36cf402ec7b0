//! `plimsoll guard` and its library type, against servers that misbehave.
//!
//! A server is a shell script, or a puppet whose every byte the test writes.

#![cfg(all(unix, feature = "cli"))]

mod bridge;
mod damage;
mod documents;
mod http;
mod library;
mod life;
mod messages;
mod readers;
mod rig;
mod sessions;
mod strict;
#[path = "../support/mod.rs"]
mod support;
