//! The operations that the evaluator can run over the items of a container.

use crate::schema::rules::{Arrays, Id, Objects};
use crate::values::Type;

/// The input for applying `unevaluatedProperties` or `unevaluatedItems` to a container.
#[derive(Hash)]
pub struct Unevaluated {
    pub owner: Id,
    pub rule: Id,
    /// The rules that evaluate some of the items.
    pub covers: Vec<Id>,
    /// How many leading items of an array those rules evaluate by position.
    pub prefix: usize,
}

/// The operation to run on each item.
#[derive(Clone, Copy)]
pub enum ItemTask<'a, 'j> {
    /// Applies the root schemas to each top-level value.
    Records,
    /// Applies a rule's object keywords to each member.
    Members(Id, &'a Objects),
    /// Records which of a rule's names are present as keys.
    Names(Id, &'a Objects),
    /// Applies a rule's array keywords to each item.
    Items(Id, &'a Arrays),
    Unevaluated(&'j Unevaluated),
    /// Computes one digest for the whole container.
    Digest(Type),
    /// Collects a separate digest for each item.
    Digests,
}

impl ItemTask<'_, '_> {
    /// How many leading items are treated according to their index. All later ones are treated
    /// alike.
    pub fn positional_items(self) -> usize {
        match self {
            ItemTask::Items(_, arrays) => arrays.prefix.len(),
            ItemTask::Unevaluated(unevaluated) => unevaluated.prefix,
            ItemTask::Records => 1,
            _ => 0,
        }
    }
}
