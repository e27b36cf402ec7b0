//! `plimsoll check` and `plimsoll fmt`, run as a user runs them.

#![cfg(feature = "cli")]

mod access;
mod cases;
mod check;
mod escapes;
mod faults;
mod fmt;
mod reports;
mod run;
mod saved;
mod schemas;
#[allow(dead_code, reason = "only its plain pages are used here")]
#[path = "../loading/site.rs"]
mod site;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod usage;
mod walk;
