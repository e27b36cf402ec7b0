//! `plimsoll guard` and its library type, against servers that misbehave.
//!
//! A server is a shell script, or a puppet whose every byte the test writes.

#![cfg(all(unix, feature = "cli"))]

mod blame;
mod bridge;
mod damage;
mod documents;
mod http;
mod kills;
mod library;
mod life;
mod messages;
mod model;
mod readers;
mod restart;
mod rig;
mod sessions;
mod strict;
mod succession;
mod timeouts;
