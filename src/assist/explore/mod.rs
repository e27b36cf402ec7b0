//! Exploring a document that is too large to read whole, by JSON Pointer.
//!
//! Counts and sizes come from the index, and only the blocks that an answer shows are parsed, so a
//! page deep in a large array costs about what the first one does. JSON Lines counts as an array.

mod describe;
mod outline;
mod page;
mod paging;
mod shape;

pub use self::describe::{Description, describe};
pub use self::outline::{Entry, Outline, outline};
pub use self::page::{Data, Page, page};
pub use self::paging::PageRequest;
pub use self::shape::Shape;
