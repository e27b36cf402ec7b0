//! The things that the evaluator does to each item of a container.

use crate::schema::rules::{Arrays, Id, Objects};
use crate::values::Type;

/// What an `unevaluated` keyword applies to a container.
#[derive(Hash)]
pub struct Unevaluated {
    pub owner: Id,
    pub rule: Id,
    /// The rules that evaluate some of the items.
    pub covers: Vec<Id>,
    /// How many items at the start they evaluate.
    pub prefix: usize,
}

/// What is done with each item.
#[derive(Clone, Copy)]
pub enum ItemTask<'a, 'j> {
    Records,
    ValueSet(Id, &'a Objects),
    Names(Id, &'a Objects),
    Items(Id, &'a Arrays),
    Unevaluated(&'j Unevaluated),
    Digest(Type),
    /// The digest of each item.
    Digests,
}

impl ItemTask<'_, '_> {
    /// Past this many items, their places make no difference.
    pub fn positional_items(self) -> usize {
        match self {
            ItemTask::Items(_, arrays) => arrays.prefix.len(),
            ItemTask::Unevaluated(unevaluated) => unevaluated.prefix,
            ItemTask::Records => 1,
            _ => 0,
        }
    }
}
