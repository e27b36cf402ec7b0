//! The index for a document in another format that has been lowered, or translated, to JSON. That
//! JSON has one compact value on each line, and `?` stands for a value that is not known.

use std::rc::Rc;
use std::sync::Arc;

use super::index::{BLOCK_BYTES, Index, ParseCache};
use super::language::parse_file;
use super::syntax::{ErrorClass, ParseOptions};
use crate::limits::{Cancel, Cancelled};
use crate::schema::SchemaFile;
use crate::text::{ChangeSet, Span, Text, Uri};
use crate::values::{SourceMap, Tree};

#[derive(Clone)]
pub struct LoweredIndex(Arc<Index>);

impl LoweredIndex {
    pub fn build(
        json: &Text,
        max_depth: usize,
        cache: &ParseCache,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let options = ParseOptions { lines: true, max_depth, allows_unknown: true };
        Ok(LoweredIndex(Index::build(json, options, BLOCK_BYTES, cache.clone(), cancel)?.into()))
    }

    pub fn updated(
        &self,
        json: &Text,
        changes: &ChangeSet,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        Ok(LoweredIndex(self.0.updated(json, changes, cancel)?.into()))
    }

    /// The tree of the values. Several lines count as an array of records, and a single line as
    /// just its value.
    pub fn tree(&self, json: &Text, map: Rc<dyn SourceMap>) -> Tree {
        let has_records = json.line_of(json.len().saturating_sub(1)) > 0;
        Tree::new(self.0.clone(), json.clone()).with_map(map, has_records)
    }

    /// The span of each key that duplicates an earlier key of the same object.
    pub fn duplicate_keys<'a>(&'a self, json: &'a Text) -> impl Iterator<Item = Span> + 'a {
        self.0.errors(json, ErrorClass::DuplicateKey).map(|(_, span)| span)
    }
}

/// Reads the first line as a schema. `first_error` is an offset in the source.
pub fn parse_lowered(
    uri: Uri,
    json: &Text,
    map: &dyn SourceMap,
    first_error: Option<usize>,
) -> SchemaFile {
    parse_file(uri, json.chunks(json.line(0)).collect(), true).mapped(map, first_error).into()
}
