//! A bounded language server: everything that input can grow has a limit, and crossing one costs
//! that message or document, never the server.
//!
//! With default features off, this crate is the core alone. Bring a [`Language`], pass [`Limits`],
//! and a [`Server`] serves it over any reader and writer.
//!
//! ```
//! use std::io::{Cursor, pipe, read_to_string};
//!
//! use plimsoll::lang::{Result, Context, Diagnostic, Document, Severity};
//! use plimsoll::{Language, Limits, Server, limits::Capped, text::Uri};
//!
//! struct Todo;
//!
//! impl Language for Todo {
//!     fn claims(&self, _: &Uri, language_id: &str) -> bool {
//!         language_id == "text"
//!     }
//!
//!     fn diagnostics(&self, doc: &Document, _: &Context, out: &mut Capped<Diagnostic>) -> Result<()> {
//!         let todo = |(at, _)| Diagnostic::new(at..at + 4, Severity::Hint, "Still to do.");
//!         out.extend(doc.text.to_string().match_indices("TODO").map(todo));
//!         Ok(())
//!     }
//! }
//!
//! let input = [
//!     r#""id":1,"method":"initialize","params":{}"#,
//!     r#""method":"textDocument/didOpen","params":{"textDocument":
//!         {"uri":"untitled:1","languageId":"text","version":1,"text":"TODO: tea"}}"#,
//! ]
//! .map(|members| format!(r#"{{"jsonrpc":"2.0",{members}}}"#))
//! .map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len()));
//!
//! // A program would pass `stdin()` and `stdout()`.
//! let (replies, output) = pipe()?;
//! Server::new(Limits::default()).language(Todo).serve(Cursor::new(input.concat()), output)?;
//! assert!(read_to_string(replies)?.contains("Still to do."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, unused_imports, reason = "one feature uses only some of what they all share")
)]

#[cfg(feature = "json")]
pub mod assist;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "guard")]
pub mod guard;
#[cfg(feature = "gwdk")]
pub mod gwdk;
#[cfg(any(feature = "guard", feature = "schemas"))]
mod http;
#[cfg(feature = "json")]
pub mod json;
pub mod lang;
pub mod limits;
pub mod lsp;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod rpc;
#[cfg(feature = "json")]
pub mod schema;
#[cfg(feature = "schemas")]
pub mod service;
pub mod store;
pub mod text;
#[cfg(feature = "toml")]
pub mod toml;
#[cfg(feature = "json")]
mod values;
#[cfg(feature = "schemas")]
pub mod workspace;
#[cfg(feature = "yaml")]
pub mod yaml;

pub use lang::Language;
pub use limits::Limits;
pub use lsp::Server;
