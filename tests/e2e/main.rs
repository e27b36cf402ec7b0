//! End-to-end tests: the real binary, driven over its pipes. Each module is one topic.

#[path = "../support/mod.rs"]
mod support;

mod neovim;
