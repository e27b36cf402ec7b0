//! A compiled set of schemas.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use super::failure::LoadFailure;
use super::file::SchemaFile;
use super::memory_budget::MemoryBudget;
use super::rules::{Id, Rule, ValueList};
use crate::values::Value;

/// The schemas that apply to a document, compiled together with everything that they refer to.
///
/// ```
/// use std::sync::Arc;
///
/// use plimsoll::{json::{self, Json}, schema::Schemas};
/// use plimsoll::lang::{Context, Document, Language};
/// use plimsoll::{limits::Capped, text::Uri};
///
/// let (uri, cx) = (Uri::new("file:///port.json"), Context::default());
/// let file = Arc::new(json::parse_schema(uri.clone(), r#"{"maximum": 65535}"#.into()));
/// let schemas = Schemas::compile(&[uri], |_| vec![Ok(file.clone())], json::parse_schema, &cx)?;
///
/// let doc = Document::new(Uri::new("untitled:1"), "json", "80000".into());
/// let mut found = Capped::new(10);
/// Json::new(Arc::new(schemas)).diagnostics(&doc, &cx, &mut found)?;
/// assert_eq!(found.items()[0].message, "Expected a number of at most 65535.");
/// # Ok::<(), plimsoll::lang::Failure>(())
/// ```
pub struct Schemas {
    pub(super) files: Vec<Arc<SchemaFile>>,
    pub(super) rules: Vec<Rule>,
    pub(super) roots: Vec<Id>,
    pub(super) failures: Vec<LoadFailure>,
    pub(super) budget: Arc<MemoryBudget>,
    pub(super) has_colors: OnceLock<bool>,
    /// The hasher for digests and cache keys. Its seed is random, so collisions cannot be crafted
    /// and a hash also identifies the set.
    pub(super) hasher: foldhash::quality::RandomState,
    pub(super) variant: Variant,
    /// The schemas of each record, if records have their own. The set then has no rules itself.
    pub(super) records: Option<RecordSchemas>,
}

/// Options that make validation deviate from what the schemas say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Whether the document is a patch, which may lack any key and may have keys that start with `$`.
    pub is_patch: bool,
    /// Whether a schema with `type`, `properties` and no `additionalProperties` allows no other keys.
    pub is_closed: bool,
}

/// Maps a byte offset to the index, in `RecordSchemas::parts`, of the schemas for the record there.
pub(crate) type RecordIndex = Arc<dyn Fn(usize) -> Option<usize> + Send + Sync>;

pub(super) struct RecordSchemas {
    pub parts: Vec<Option<Arc<Schemas>>>,
    pub index_at: RecordIndex,
    /// A hash of the parts and of their assignment to records. Cached results are discarded when it
    /// changes.
    pub epoch: u64,
}

impl Schemas {
    /// The files that were used, built-in meta-schemas included.
    pub fn files(&self) -> &[Arc<SchemaFile>] {
        &self.files
    }

    /// The failures to load or apply parts of the schemas, without duplicates.
    pub fn failures(&self) -> &[LoadFailure] {
        &self.failures
    }

    pub(crate) fn with_variant(self, variant: Variant) -> Schemas {
        Schemas { variant, ..self }
    }

    /// The schemas for the record at an offset.
    #[inline]
    pub(crate) fn of_record(&self, offset: usize) -> Option<&Schemas> {
        let Some(records) = &self.records else { return Some(self) };
        records.parts.get((records.index_at)(offset)?)?.as_deref()
    }

    /// The sets that individual records use, each with its index. Most sets have none.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, &Schemas)> {
        let parts = self.records.iter().flat_map(|records| records.parts.iter().enumerate());
        parts.filter_map(|(index, part)| Some((index, part.as_deref()?)))
    }

    #[inline(always)]
    pub(super) fn rule(&self, id: Id) -> &Rule {
        &self.rules[id as usize]
    }

    /// A rule and the rules that always apply with it, in breadth-first order. A rule may be
    /// repeated.
    pub(super) fn conjuncts(&self, id: Id) -> impl Iterator<Item = Id> {
        /// The limit on the queue's length. Every caller stops early, so it need not be longer.
        const MAX_QUEUED: usize = 256;
        let mut queue = VecDeque::from([id]);
        std::iter::from_fn(move || {
            let id = queue.pop_front()?;
            queue.extend(self.rule(id).all.iter().take(MAX_QUEUED - queue.len()));
            Some(id)
        })
    }

    /// The values that a rule lists.
    pub(super) fn values<'a>(
        &'a self,
        rule: &Rule,
        allowed: &'a ValueList,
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
