//! The tolerant parser. It keeps no tree: it reports tokens and faults to a [`Sink`].
//!
//! It can stop between any two tokens and go on from its [`State`]. What it makes of a token depends
//! on that state and on at most [`REACH`] bytes after the token, which is what makes edits cheap.

mod fault;
mod flood;
mod grammar;
mod lexer;
mod parser;
mod repair;
mod reread;
mod trial;

pub use fault::{Class, Fault, Flaw, Wanted};
pub use grammar::{Container, Role, State, Type};
pub use lexer::{string_content, string_end};
pub use parser::{Parser, Rules, Sink};
pub use reread::REACH;
