//! JSON-RPC over a byte stream, within [`Limits`](crate::limits::Limits).
//!
//! The parsers do no I/O: they take bytes, split anywhere, and give the same result however they were
//! split. For LSP, `HeaderParser` and `FrameDecoder` find each message's body. For MCP, `LineFramer`
//! does. Every body then passes the `Gate`, a scan in fixed memory that checks its shape and finds its
//! id and method.
//!
//! There are two kinds of failure. After a [`FrameError`] the next frame's start is unknown, so it is
//! fatal. A [`Refusal`] costs one message.

mod collector;
mod decoder;
mod error;
mod frame;
mod gate;
mod header;
mod id;
mod lines;
mod message;
mod outgoing;
mod protocol;
pub(crate) mod raw;
mod reader;
mod response_error;
mod unescape;
mod writer;

pub(crate) use collector::BodyCollector;
pub use error::{FrameError, Refusal};
pub(crate) use frame::FrameEvent;
pub(crate) use outgoing::Outgoing;
pub use protocol::Protocol;
pub(crate) use reader::{FrameBatch, Inbox, Input, SHORT_BYTES};
pub(crate) use response_error::ResponseError;
pub(crate) use writer::Writer;

// These are public only for the fuzzers and the allocation tests.
#[doc(hidden)]
pub use self::{
    collector::CollectedBody,
    decoder::MessageDecoder,
    frame::FrameDecoder,
    gate::{Envelope, Gate},
    header::HeaderParser,
    id::Id,
    lines::LineFramer,
    message::{Body, Message, Params, TextSlot},
};
