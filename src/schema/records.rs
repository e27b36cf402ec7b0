//! Schemas for a document in which each record has its own, such as a stream of YAML documents.

use std::hash::BuildHasher;
use std::sync::Arc;

use super::failure::LoadFailure;
use super::set::{RecordIndex, RecordSchemas, Schemas};

impl Schemas {
    /// Creates a set that checks each record against the one of `parts` that `index_at` selects.
    /// Returns `None` if every part is `None`.
    ///
    /// Cached results stay valid while the parts and `revision` are unchanged.
    pub(crate) fn by_record(
        parts: Vec<Option<Arc<Schemas>>>,
        index_at: RecordIndex,
        revision: u64,
        failures: Vec<LoadFailure>,
    ) -> Option<Arc<Schemas>> {
        let first = parts.iter().flatten().next()?.clone();
        let is_first =
            |part: &Option<Arc<Schemas>>| part.as_ref().is_some_and(|it| Arc::ptr_eq(it, &first));
        if failures.is_empty() && parts.iter().all(is_first) {
            return Some(first);
        }
        let identities: Vec<_> =
            parts.iter().map(|part| part.as_ref().map(|it| it.hasher.hash_one(0))).collect();
        let epoch = first.hasher.hash_one((identities, revision));
        Some(Arc::new(Schemas {
            files: Vec::new(),
            rules: Vec::new(),
            roots: Vec::new(),
            failures,
            budget: first.budget.clone(),
            has_colors: Default::default(),
            hasher: first.hasher.clone(),
            variant: first.variant,
            records: Some(RecordSchemas { parts, index_at, epoch }),
        }))
    }
}
