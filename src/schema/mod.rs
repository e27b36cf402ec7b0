//! JSON Schema: schema files, the rules that they compile to, and the evaluator that applies those.
//!
//! Nothing here reads a file or the network. A [`SchemaSource`] does that.

mod budget;
mod compile;
mod draft;
mod effort;
mod file;
mod format;
mod number;
mod parts;
mod pattern;
mod report;
mod resources;
mod rules;
mod source;
mod spelling;
mod view;
mod walk;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use self::budget::Budget;
pub(super) use self::effort::Effort;
pub use self::file::{SchemaFile, Value};
pub(super) use self::format::is_pointer;
pub(super) use self::parts::Condition;
pub(super) use self::report::Strictness;
pub use self::resources::Target;
pub(super) use self::rules::Types;
use self::rules::{Allowed, Id, Rule, UNKNOWN};
pub use self::source::{
    FailureKind, Fetched, INCOMPLETE, LoadFailure, SchemaSource, Wanted, is_unchecked,
};
pub use self::view::Schema;
use crate::json::syntax::Type;
use crate::json::tree::Tree;
use crate::text::Span;

/// A document's own `$schema`, and where that is written.
pub(super) fn declared(tree: &Tree<'_>) -> Option<(String, Span)> {
    let value = tree.root_member("$schema").filter(|_| !tree.index.rules.lines)?.value;
    (value.kind() == Type::String).then(|| (value.content().into_owned(), value.token_span()))
}

/// Where to report on a document's schemas: at its `$schema`, or else at its first value.
fn home(tree: &Tree<'_>) -> Span {
    let first = || Some(tree.items(None).next()?.value.token_span());
    declared(tree).map(|(_, span)| span).or_else(first).unwrap_or_default()
}

/// Schemas that all apply to a document, compiled with all that they refer to.
///
/// ```
/// use std::sync::Arc;
///
/// use plimsoll::{json::Json, schema::{SchemaFile, Schemas}};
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
    budget: Arc<Budget>,
    has_colors: OnceLock<bool>,
    /// Seeded at random, so that no values can be made to collide, and no two sets hash alike.
    hasher: foldhash::quality::RandomState,
}

impl Schemas {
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

    /// A rule and those that always apply with it, nearest first. One may come more than once.
    fn conjuncts(&self, id: Id) -> impl Iterator<Item = Id> {
        /// Every caller stops early, so no more than this many are lined up.
        const MAX_QUEUED: usize = 256;
        let mut queue = VecDeque::from([id]);
        std::iter::from_fn(move || {
            let id = queue.pop_front()?;
            queue.extend(self.rule(id).all.iter().take(MAX_QUEUED - queue.len()));
            Some(id)
        })
    }

    /// The values that a rule lists.
    fn values<'a>(
        &'a self,
        rule: &Rule,
        allowed: &'a Allowed,
    ) -> impl Iterator<Item = Value<'a>> + Clone + use<'a> {
        let file = &self.files[rule.file as usize];
        allowed.values.iter().map(|&at| file.value(at))
    }
}

impl std::fmt::Debug for Schemas {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Schemas({} files, {} rules)", self.files.len(), self.rules.len())
    }
}
