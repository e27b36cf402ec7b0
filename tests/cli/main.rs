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
mod streams;
mod usage;
mod walk;
