//! Finding and loading schemas, through the real binary. Downloads come from servers on loopback.

#![cfg(feature = "cli")]

mod cache;
mod cases;
mod catalog;
mod downloads;
mod editor;
mod faults;
mod finding;
mod keywords;
mod library;
mod limits;
mod neovim;
mod proxies;
mod reloading;
mod scene;
mod trust;
mod yaml;
