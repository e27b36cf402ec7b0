//! An LSP client for a real server process, shared by the end-to-end tests and the benchmark.
//!
//! It is written from the protocol and uses nothing of the library, so it can contradict the server.

#![allow(dead_code, unused_imports, reason = "each program that includes this uses a part of it")]

mod buffer;
mod client;
mod editing;
mod frame;
mod process;
mod programs;
mod workspace;

pub use buffer::{Buffer, Encoding};
pub use client::{Client, Exit, notification, request};
pub use editing::{formatting_options, pulling};
pub use frame::{frame, frame_bytes, read_frame};
pub use process::memory_of;
pub use programs::{ISOLATED, after_shell, files_under, peer, plimsoll, program, project, shared};
pub use workspace::Workspace;
