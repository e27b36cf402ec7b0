//! The YAML 1.2 parser. It never fails, and it can stop and later resume from a small [`State`].
//!
//! `scanner` finds where tokens end. `parser` holds the state and the steps that all contexts share.
//! `stream`, `block` and `flow` hold the grammar, and `indentation` decides which collection a line
//! belongs to, even a line that is indented wrongly. Results go to a [`Sink`].

mod block;
mod block_scalar;
mod decode;
mod error;
mod events;
mod flow;
mod indentation;
mod parser;
mod properties;
mod scanner;
mod state;
mod stream;

pub(crate) use decode::decode;
pub(crate) use error::{ErrorKind, SyntaxError};
pub(crate) use events::{
    BlockLayout, Chomping, Collection, Properties, Scalar, Sink, Style, Tag, Token, YamlVersion,
};
pub(crate) use parser::{Bounds, Parser};
pub(crate) use state::State;
