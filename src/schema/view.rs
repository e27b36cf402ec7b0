//! A read-only view of a compiled schema, for editing features such as hover and completion.

use std::sync::Arc;

use foldhash::HashSet;

use super::file::SchemaFile;
use super::lookup_budget::LookupBudget;
use super::rules::{Id, Rule, Types, UNKNOWN};
use super::set::Schemas;
use crate::values::Value;

/// The step limit for matching one key against a schema's patterns.
const PATTERN_STEPS: usize = 1 << 20;

/// The steps charged for each schema found, which includes the caller's work to inspect it.
const SCHEMA_STEPS: usize = 8;

/// One schema object, or `true` or `false`. References are not merged into it. Use
/// [`Schema::expanded`] to get the schemas that they lead to.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    pub(super) set: &'a Schemas,
    pub(super) id: Id,
}

impl PartialEq for Schema<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.set, other.set) && self.id == other.id
    }
}

impl<'a> Schema<'a> {
    /// The types of value that can pass, taking into account the other schemas that this one
    /// applies.
    pub(crate) fn possible_types(self) -> Types {
        self.rule().possible
    }

    pub(super) fn rule(self) -> &'a Rule {
        self.set.rule(self.id)
    }

    fn other(self, id: Id) -> Option<Schema<'a>> {
        self.set.schema(id)
    }

    /// The file that it is written in.
    pub fn file(self) -> &'a Arc<SchemaFile> {
        &self.set.files()[self.rule().file as usize]
    }

    /// The schema's JSON value, which gives its span and the span of its key.
    pub fn json(self) -> Value<'a> {
        self.file().value(self.rule().value)
    }

    /// A keyword's value.
    pub fn get(self, keyword: &str) -> Option<Value<'a>> {
        self.json().get(keyword)
    }

    /// A keyword's value, if that is a string.
    pub fn text(self, keyword: &str) -> Option<&'a str> {
        self.get(keyword)?.as_str()
    }

    /// The schema that this one refers to if it is only a reference, and otherwise itself.
    pub fn referred(self) -> Schema<'a> {
        self.other(self.rule().effective).unwrap_or(self)
    }

    /// Whether the schema is `false`, or only a reference to `false`.
    pub fn allows_nothing(self) -> bool {
        self.set.rule(self.rule().effective).types == Types::NONE
    }

    /// Whether it has `deprecated` or `deprecationMessage`.
    pub fn is_deprecated(self) -> bool {
        self.rule().is_deprecated
    }

    /// This schema, followed by every schema that can describe the same value: through references,
    /// `allOf`, all the branches of `anyOf` and `oneOf`, `then`, `else` and dependencies. Each
    /// schema appears once.
    pub fn expanded(self) -> Vec<Schema<'a>> {
        Schema::expand_all([self])
    }

    /// Like [`Schema::expanded`], for several schemas of the same value.
    pub fn expand_all(schemas: impl IntoIterator<Item = Schema<'a>>) -> Vec<Schema<'a>> {
        let (mut found, mut seen, mut stack) = (Vec::new(), HashSet::default(), Vec::new());
        for schema in schemas {
            stack.push(schema.id);
            while let Some(id) = stack.pop() {
                if id != UNKNOWN && seen.insert(id) {
                    found.push(Schema { id, ..schema });
                    let first = stack.len();
                    stack.extend(schema.set.rule(id).in_place_schemas());
                    stack[first..].reverse();
                }
            }
        }
        found
    }

    /// Whether the schema's `format` is a colour format.
    pub fn is_color(self) -> bool {
        matches!(self.text("format"), Some("color" | "color-hex"))
    }

    /// The entries of its `properties`, in order.
    pub fn properties(self) -> impl Iterator<Item = (&'a str, Schema<'a>)> {
        let names = self.rule().objects.iter().flat_map(|objects| &objects.names);
        names.filter_map(move |name| Some((&*name.text, self.other(name.rule?)?)))
    }

    /// Whether any of its keywords names this key.
    pub(super) fn names_key(self, key: &str) -> bool {
        self.rule().objects.as_ref().is_some_and(|objects| objects.find(key).is_some())
    }

    /// Its `propertyNames`.
    pub fn property_names(self) -> Option<Schema<'a>> {
        self.other(self.rule().objects.as_ref()?.keys?)
    }

    /// Its schemas for a key's value: from `properties` and `patternProperties`, or else
    /// `additionalProperties`.
    pub(crate) fn for_key(self, key: &str, budget: &LookupBudget<'_>) -> Vec<Schema<'a>> {
        let objects = self.rule().objects.as_ref();
        let is_paid = budget.pay(1 + key.len() / 8 + objects.map_or(0, |it| it.patterns.len()));
        let Some(objects) = objects.filter(|_| is_paid) else { return Vec::new() };
        let mut steps = PATTERN_STEPS;
        let mut pay =
            |cost| steps.checked_sub(cost).map(|rest| steps = rest).is_some() && budget.pay(cost);
        let matching =
            objects.patterns.iter().filter(|one| one.0.is_match(key, &mut pay) == Ok(true));
        let mut ids: Vec<Id> =
            objects.property(key).into_iter().chain(matching.map(|one| one.1)).collect();
        if ids.is_empty() {
            ids.extend(objects.additional);
        }
        ids.into_iter().filter_map(|id| self.other(id)).collect()
    }

    /// Its schema for an array's item: from `prefixItems` or `items`.
    pub fn for_index(self, index: usize) -> Option<Schema<'a>> {
        let arrays = self.rule().arrays.as_ref()?;
        self.other(arrays.prefix.get(index).copied().or(arrays.rest)?)
    }
}

impl LookupBudget<'_> {
    /// Calls [`Schema::expand_all`] and charges the work to this budget.
    pub fn expand<'s>(&self, schemas: impl IntoIterator<Item = Schema<'s>>) -> Vec<Schema<'s>> {
        let found = if self.is_spent() { Vec::new() } else { Schema::expand_all(schemas) };
        self.pay(SCHEMA_STEPS * found.len());
        found
    }
}

impl Schemas {
    /// The roots that were loaded.
    pub(crate) fn roots(&self) -> impl Iterator<Item = Schema<'_>> {
        self.roots.iter().filter_map(|&id| self.schema(id))
    }

    pub(super) fn schema(&self, id: Id) -> Option<Schema<'_>> {
        (id != UNKNOWN).then_some(Schema { set: self, id })
    }

    /// Whether any root was loaded.
    pub fn has_roots(&self) -> bool {
        self.roots().next().is_some() || self.parts().any(|(_, part)| part.has_roots())
    }

    /// What the root schemas say of `allowComments` or `allowTrailingCommas`, if anything.
    pub(crate) fn allows(&self, keyword: &str) -> Option<bool> {
        /// How many of the schemas that always apply with a root are searched.
        const MAX_ROOT_PARTS: usize = 64;
        let rules = self.roots.iter().flat_map(|&root| self.conjuncts(root).take(MAX_ROOT_PARTS));
        rules.filter_map(|id| self.schema(id)?.get(keyword).and_then(Value::as_bool)).max()
    }

    /// Whether any of the schemas, at any depth, has a colour format.
    pub(crate) fn has_colors(&self) -> bool {
        let all = || (0..self.rules.len() as Id).filter_map(|id| self.schema(id));
        *self.has_colors.get_or_init(|| all().any(Schema::is_color))
            || self.parts().any(|(_, part)| part.has_colors())
    }
}
