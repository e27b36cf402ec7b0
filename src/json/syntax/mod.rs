//! The error-tolerant parser. It builds no tree, but reports tokens and errors to a [`Sink`].
//!
//! It can stop between any two tokens and resume from its [`State`]. How a token is parsed depends
//! only on that state and on at most [`REACH`] bytes after the token. Incremental parsing relies on
//! this invariant: an edit cannot affect tokens that are more than that far before it.

mod error;
mod error_streak;
mod grammar;
mod lexer;
mod parser;
mod relex;
mod repair;
mod speculation;
mod strings;

pub use error::{ErrorClass, SyntaxError, SyntaxErrorKind};
pub use grammar::{Container, Expected, State};
pub use lexer::string_end;
pub use parser::{ParseOptions, Parser, Sink};
pub use relex::REACH;
pub use strings::{string_content, written_key};
