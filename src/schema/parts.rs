//! Access to the structure of a compiled schema, for callers that must distinguish `allOf` from
//! `anyOf` and `oneOf`. `Schema::expanded` flattens that structure.

use super::rules::{Id, Types};
use super::view::Schema;
use crate::values::{Type, Value};

/// An `if`, with its `then` and `else`.
pub(crate) struct Condition<'a> {
    pub test: Schema<'a>,
    pub then: Option<Schema<'a>>,
    pub otherwise: Option<Schema<'a>>,
}

impl<'a> Schema<'a> {
    fn part(self, id: Option<Id>) -> Option<Schema<'a>> {
        self.set.schema(id?)
    }

    /// A number that identifies the schema within its set.
    pub(crate) fn number(self) -> u32 {
        self.id
    }

    /// The types that its own `type` allows.
    pub(crate) fn types(self) -> Types {
        self.rule().types
    }

    /// A digest of a value. Within one set, equal values have equal digests however they are
    /// written.
    pub(crate) fn digest(self, value: Value<'_>) -> u64 {
        self.set.digest(value)
    }

    /// How many values and required keys it lists.
    pub(crate) fn listed_len(self) -> usize {
        let values: usize = self.rule().allowed.iter().map(|list| list.values.len()).sum();
        values + self.rule().objects.as_ref().map_or(0, |objects| objects.required.len())
    }

    /// Its `enum` and its `const`, each as a list.
    pub(crate) fn lists(self) -> impl Iterator<Item = impl Iterator<Item = Value<'a>>> {
        self.rule().allowed.iter().map(move |list| self.set.values(self.rule(), list))
    }

    /// The keys that it requires.
    pub(crate) fn required(self) -> impl Iterator<Item = &'a str> {
        let objects = self.rule().objects.iter();
        objects.flat_map(|it| it.required.iter().map(|&at| &*it.names[at as usize].text))
    }

    /// How many of an array's first items have schemas of their own.
    pub(crate) fn prefix_len(self) -> usize {
        self.rule().arrays.as_ref().map_or(0, |arrays| arrays.prefix.len())
    }

    /// The targets of its references, and its `allOf`.
    pub(crate) fn conjuncts(self) -> impl Iterator<Item = Schema<'a>> {
        self.rule().all.iter().filter_map(move |&id| self.set.schema(id))
    }

    /// The branches of its `anyOf` and of its `oneOf`. One that could not be loaded is `None`.
    pub(crate) fn choices(self) -> impl Iterator<Item = Vec<Option<Schema<'a>>>> {
        let choices = self.rule().logic.iter().flat_map(|logic| &logic.choices);
        choices.map(move |it| it.branches.iter().map(|&id| self.set.schema(id)).collect())
    }

    pub(crate) fn condition(self) -> Option<Condition<'a>> {
        let logic = self.rule().logic.as_ref()?;
        let (then, otherwise) = (self.part(logic.then), self.part(logic.otherwise));
        Some(Condition { test: self.part(logic.condition)?, then, otherwise })
    }

    /// The dependent schemas, each of which applies when a certain key is present.
    pub(crate) fn dependents(self) -> impl Iterator<Item = Schema<'a>> {
        let dependents = self.rule().logic.iter().flat_map(|logic| &logic.dependents);
        dependents.filter_map(move |&(_, id)| self.set.schema(id))
    }

    /// Its `unevaluatedProperties` or `unevaluatedItems`.
    pub(crate) fn unevaluated(self, container: Type) -> Option<Schema<'a>> {
        self.part(self.rule().logic.as_ref()?.unevaluated(container))
    }
}
