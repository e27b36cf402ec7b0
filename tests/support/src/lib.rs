//! What the tests and the benchmarks share: an LSP client and an MCP client for a real server
//! process, temporary folders, a web server on loopback, and the benchmarks' measuring code.
//!
//! The clients are written from the protocols and use nothing of the library, so they can
//! contradict the server.

pub mod bench;
pub mod mcp;
pub mod site;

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
pub use process::{Process, memory_of};
pub use programs::{after_shell, files_under, isolated, peer, plimsoll, program, project, shared};
pub use workspace::Workspace;
