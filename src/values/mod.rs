//! What all data formats share: values with spans, and navigation among them in a file of any size.
//!
//! A 100 MB file has about 20 million values, so no tree is stored. A format cuts its text into
//! [`Blocks`] of about 16 KiB and keeps a short summary of each. A [`Tree`] navigates by those
//! summaries, and asks the format's [`BlockIndex`] to parse only the blocks that it needs. Small
//! files that are read often, such as schemas, are instead parsed whole into a [`ParsedFile`].
//!
//! Nothing here depends on a particular syntax. A parser reports tokens to a [`TokenSink`], and
//! supplies the function that decodes its strings. A format may instead translate its text into one
//! that has a parser, and give the tree a [`SourceMap`].

mod block;
mod block_text;
mod blocks;
pub mod duplicate_keys;
pub mod hex_color;
mod keys;
mod parsed_file;
mod source_map;
mod tape;
mod token;
mod tree;
mod value_tape;

pub use block::{Block, ContainerPart, DUPLICATE_KEYS};
pub use block_text::BlockText;
pub use blocks::Blocks;
pub use keys::KeyHasher;
pub use parsed_file::{FileBuilder, ParsedFile, Value};
pub use source_map::{Origin, SourceMap};
pub use tape::{Tape, Token, Tokens};
pub use token::{Decode, Role, TokenSink, Type, count_items};
pub use tree::{BlockIndex, Item, Node, NodeId, Tree};
pub use value_tape::{Items, NodeRef, ValueTape, ValueTapeBuilder};
