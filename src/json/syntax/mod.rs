//! The error-tolerant parser. It keeps no tree: it reports tokens and errors to a [`Sink`].
//!
//! It can stop between any two tokens and go on from its [`State`]. What it makes of a token depends
//! only on that state and on at most [`REACH`] bytes after the token, which is what makes edits cheap.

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
