//! JSON Schema: schema files, the rules that they compile to, and the evaluator that applies those.
//!
//! Nothing here reads a file or the network. A [`SchemaSource`] does that.

#![allow(dead_code)]

mod compile;
mod draft;
mod file;
mod format;
mod number;
mod pattern;
mod resources;
mod rules;
mod source;
mod spelling;
mod view;

use std::sync::Arc;

pub use self::file::{SchemaFile, Value};
pub use self::resources::Target;
use self::rules::{Id, Rule, UNKNOWN};
pub use self::source::{
    FailureKind, Fetched, INCOMPLETE, LoadFailure, SchemaSource, Wanted, is_unchecked,
};
pub use self::view::Schema;
use super::syntax::Type;
use super::tree::{Item, Tree};
use crate::lang::{Answer, Context};
use crate::text::Span;

/// A document's own `$schema`, and where that is written.
pub(super) fn declared(tree: &Tree<'_>) -> Option<(String, Span)> {
    let root = tree.items(None).next().filter(|_| !tree.index.rules.lines)?.value;
    let mut members = tree.items(Some(&root)).take(1000).take_while(|item| item.key.is_some());
    let value = members.find(|item| item.first().content() == "$schema")?.value;
    (value.kind() == Type::String).then(|| (value.content().into_owned(), value.token_span()))
}

/// Schemas that all apply to a document, compiled with all that they refer to.
///
/// ```no_run
/// use std::sync::Arc;
///
/// use plimsoll::lang::json::{Json, schema::{SchemaFile, Schemas}};
/// use plimsoll::lang::{Context, Document, Language};
/// use plimsoll::{limits::Capped, text::Uri};
///
/// let (uri, cx) = (Uri::new("file:///port.json"), Context::default());
/// let file = Arc::new(SchemaFile::parse(uri.clone(), r#"{"maximum": 65535}"#.into()));
/// let schemas = Schemas::compile(&[uri], |_| vec![Ok(file.clone())], &cx)?;
///
/// let doc = Document::new(Uri::new("untitled:1"), "json", "80000".into());
/// let mut found = Capped::new(10);
/// Json::new(Arc::new(schemas)).diagnostics(&doc, &cx, &mut found)?;
/// assert_eq!(found.items()[0].message, "Expected a number of at most 65535.");
/// # Ok::<(), plimsoll::lang::Failure>(())
/// ```
pub struct Schemas {
    files: Vec<Arc<SchemaFile>>,
    rules: Vec<Rule>,
    roots: Vec<Id>,
    failures: Vec<LoadFailure>,
    /// Seeded at random, so that no values can be made to collide, and no two sets hash alike.
    hasher: foldhash::quality::RandomState,
}

impl Schemas {
    fn new(
        files: Vec<Arc<SchemaFile>>,
        rules: Vec<Rule>,
        roots: Vec<Id>,
        failures: Vec<LoadFailure>,
    ) -> Self {
        Schemas { files, rules, roots, failures, hasher: Default::default() }
    }

    /// The files that were used, built-in meta-schemas included.
    pub fn files(&self) -> &[Arc<SchemaFile>] {
        &self.files
    }

    /// What could not be loaded or applied, each once.
    pub fn failures(&self) -> &[LoadFailure] {
        &self.failures
    }

    /// The roots that were loaded.
    pub fn roots(&self) -> impl Iterator<Item = Schema<'_>> {
        self.roots.iter().filter_map(|&id| self.schema(id))
    }

    #[inline(always)]
    fn rule(&self, id: Id) -> &Rule {
        &self.rules[id as usize]
    }

    fn schema(&self, id: Id) -> Option<Schema<'_>> {
        (id != UNKNOWN).then_some(Schema { set: self, id })
    }

    /// The schemas for the value of the last item of `path`, which starts at a root value, or for a
    /// root value if it is empty. They are expanded through every viable branch, own schemas first.
    ///
    /// `typed` is the item that is being typed, if any: it rules no branch out.
    pub(super) fn at(
        &self,
        tree: &Tree<'_>,
        path: &[Item],
        typed: Option<&Item>,
        cx: &Context,
    ) -> Answer<Vec<Schema<'_>>> {
        let _ = (typed, cx);
        let mut found: Vec<_> = self.roots().flat_map(Schema::expanded).collect();
        for item in path.iter().skip(1) {
            let own = found.iter().flat_map(|schema| match &item.key {
                Some(key) => schema.for_key(&key.content()),
                None => schema.for_index(tree.position(item)).into_iter().collect(),
            });
            found = own.flat_map(Schema::expanded).collect();
        }
        Ok(found)
    }
}

impl std::fmt::Debug for Schemas {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Schemas({} files, {} rules)", self.files.len(), self.rules.len())
    }
}
