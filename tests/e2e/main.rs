//! End-to-end tests: the real binary, driven over its pipes. Each module is one topic.

#[path = "../support/mod.rs"]
mod support;

mod capabilities;
mod editor;
mod emacs;
mod flow;
mod framing;
mod gwdk;
mod json_assistance;
mod json_diagnostics;
mod json_edits;
mod json_outline;
mod json_peer;
mod lanes;
mod layers;
mod lifecycle;
mod limits;
mod line_ends;
mod messages;
mod neovim;
mod panics;
mod pipes;
mod privacy;
mod settings;
mod store;
mod sync;
mod transcript;
mod waiting;
