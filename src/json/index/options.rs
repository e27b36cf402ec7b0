//! What stays the same for every block of a document, in all of its versions.

use crate::json::syntax::ParseOptions;
use crate::values::KeyHasher;

/// The usual size of a block.
pub const BLOCK_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub struct IndexOptions {
    pub parsing: ParseOptions,
    pub block_bytes: usize,
    pub hasher: KeyHasher,
}
