//! JSON-RPC over a byte stream, within [`Limits`](crate::limits::Limits).
//!
//! The parsers do no I/O: bytes go in, split anywhere, and the same result comes out.
//! [`HeaderParser`] feeds [`FrameDecoder`], whose bodies pass the [`Gate`] in [`MessageDecoder`].
//! [`LineFramer`] does both for MCP, which has one message a line.
//!
//! There are two kinds of failure. After a [`FrameError`] the next frame's start is unknown, so it is
//! fatal. A [`Refusal`] costs one message.

mod decoder;
mod error;
mod frame;
mod gate;
mod header;
mod lines;
mod message;
mod reader;
mod reply;
mod unescape;
mod writer;

pub use decoder::MessageDecoder;
pub use error::{FrameError, Refusal};
pub use frame::{FrameDecoder, Piece};
pub use gate::{Envelope, Gate};
pub use header::HeaderParser;
pub use lines::{Line, LineFramer};
pub use message::{Body, Id, Message, Params, TextSlot};
pub use reader::{Input, spawn_reader};
pub use reply::{Outgoing, ResponseError};
pub use writer::{Queued, Writer};
