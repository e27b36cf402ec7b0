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
mod gather;
mod header;
mod lines;
mod message;
mod outgoing;
mod protocol;
mod reader;
mod reply;
mod unescape;
mod writer;

pub use decoder::MessageDecoder;
pub use error::{FrameError, Refusal};
pub use frame::{FrameDecoder, Piece};
pub use gate::{Envelope, Gate};
pub use gather::Gathered;
pub(crate) use gather::Gatherer;
pub use header::HeaderParser;
pub use lines::LineFramer;
#[cfg(feature = "guard")]
pub(crate) use message::Version;
#[cfg(feature = "mcp")]
pub(crate) use message::scrub;
pub use message::{Body, Id, Message, Params, TextSlot};
pub(crate) use outgoing::Outgoing;
pub use protocol::Protocol;
pub(crate) use reader::{Inbox, Input, Parcel, SHORT_BYTES};
pub(crate) use reply::ResponseError;
pub(crate) use writer::Writer;
