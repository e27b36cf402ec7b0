//! `plimsoll mcp`, run as a client runs it.

#![cfg(feature = "cli")]

mod calls;
mod check;
mod describe;
mod exploring;
mod format;
mod gate;
mod http;
mod lines;
mod root;
mod sessions;
mod shelf;
mod stall;
mod versions;
