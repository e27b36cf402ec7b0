//! Finding the few schemas of a long list that matter for a value.
//!
//! The branches of an `anyOf` or `oneOf` often differ in a constant: either the value itself, or the
//! value of one key, called the discriminator. So do the `if`s in an `allOf`. A branch that does not
//! list the document's constant must fail, and such an `if` leaves nothing to check, so both can be
//! skipped. An index from constants to schemas makes the cost independent of the list's length.

use std::ops::Range;

use foldhash::HashMap;

use super::evaluator::{Evaluator, NodeRef};
use crate::schema::Schemas;
use crate::schema::rules::{Alternatives, ConstantIndex, Discriminator, Id, Rule, UNKNOWN};
use crate::values::Type;

/// The search for a schema's constants looks at this many rules, and at this many names in each.
const SEARCH_WIDTH: usize = 32;
/// A shorter list of schemas is faster to scan than to look up.
const MIN_INDEXED_SCHEMAS: usize = 8;
/// Many schemas may share one large `enum`. These two limits keep the index in proportion to the
/// number of schemas. A schema that is over either one is tested directly.
const MAX_INDEXED_CONSTANTS: usize = 8;
const MAX_CONSTANT_BYTES: usize = 256;

/// The positions of the schemas that may matter for a value, in the list's order.
pub(super) struct Candidates<'a, 's> {
    /// Every position, if the index cannot be used.
    scanned: Range<usize>,
    /// The index's entries for the value's digest.
    matched: &'a [(u64, u32)],
    /// The positions that the index does not cover.
    unindexed: &'a [u32],
    /// Each schema's `enum` or `const` rule, and the value. A position that was not found in the
    /// index is skipped if the value fails its rule.
    test: Option<(&'a [Option<Id>], NodeRef<'s>)>,
}

impl Candidates<'_, '_> {
    fn all(count: usize) -> Self {
        Candidates { scanned: 0..count, matched: &[], unindexed: &[], test: None }
    }

    /// The next position. It returns `None` early if the evaluation has stopped.
    #[inline]
    pub(super) fn next(&mut self, evaluator: &mut Evaluator<'_>) -> Option<usize> {
        while evaluator.fuel.pay(1) {
            if let Some(&(_, at)) = self.matched.first()
                && self.unindexed.first().is_none_or(|&other| at < other)
            {
                self.matched = &self.matched[1..];
                return Some(at as usize);
            }
            let unindexed = self.unindexed.split_off_first().map(|&at| at as usize);
            let at = unindexed.or_else(|| self.scanned.next())?;
            let test = self.test.and_then(|(rules, value)| Some((rules[at]?, value)));
            if test.is_none_or(|(rule, value)| !evaluator.apply::<true>(rule, value).fails()) {
                return Some(at);
            }
        }
        None
    }
}

impl<'a> Evaluator<'a> {
    /// The branches that may accept a value.
    #[inline]
    pub(super) fn branch_candidates<'s>(
        &mut self,
        choice: &'a Alternatives,
        node: NodeRef<'s>,
    ) -> Candidates<'a, 's> {
        let (set, branches) = (self.set, &choice.branches);
        let found = if node.kind().is_container() {
            let find =
                || choice.discriminator.get_or_init(|| discriminator(set, branches)).as_ref();
            self.discriminate(find, node)
        } else if branches.len() >= MIN_INDEXED_SCHEMAS {
            Some(self.look_up(choice.constants.get_or_init(|| own_constants(set, branches)), node))
        } else {
            None
        };
        found.unwrap_or_else(|| Candidates::all(branches.len()))
    }

    /// The rules in `rule.all` that may have something to check in a value.
    #[inline]
    pub(super) fn all_of_candidates<'s>(
        &mut self,
        rule: &'a Rule,
        node: NodeRef<'s>,
    ) -> Candidates<'a, 's> {
        let set = self.set;
        let condition = |&id: &Id| set.rule(set.rule(id).effective).sole_condition();
        let build = || {
            let tests = Vec::from_iter(rule.all.iter().map(|id| condition(id).unwrap_or(UNKNOWN)));
            discriminator(set, &tests).map(Box::new)
        };
        let found = (rule.all.len() >= MIN_INDEXED_SCHEMAS)
            .then(|| self.discriminate(|| rule.conditions.get_or_init(build).as_deref(), node));
        found.flatten().unwrap_or_else(|| Candidates::all(rule.all.len()))
    }

    /// Selects by the discriminator that `find` gives, if the value is an object with that key.
    #[inline]
    fn discriminate<'s>(
        &mut self,
        find: impl FnOnce() -> Option<&'a Discriminator>,
        node: NodeRef<'s>,
    ) -> Option<Candidates<'a, 's>> {
        if node.kind() != Type::Object || node.is_large() || self.editing.cursor.is_some() {
            return None;
        }
        let discriminator = find()?;
        let mut key = NodeRef { at: node.at + 1, ..node };
        while key.at < node.entry().next as usize && self.fuel.pay(key.steps()) {
            let value = NodeRef { at: key.at + 1, ..node };
            if key.kind() == Type::String && *key.content() == *discriminator.key {
                return Some(self.look_up(&discriminator.constants, value));
            }
            key.at = value.entry().next as usize;
        }
        None
    }

    #[inline]
    fn look_up<'s>(&mut self, index: &'a ConstantIndex, value: NodeRef<'s>) -> Candidates<'a, 's> {
        let test = Some((&index.rules[..], value));
        let is_indexed = !index.entries.is_empty() && !value.kind().is_container();
        let is_paid = is_indexed && self.fuel.pay(value.steps());
        let Some(digest) = is_paid.then(|| self.digest(value)).flatten() else {
            return Candidates { test, ..Candidates::all(index.rules.len()) };
        };
        let later = &index.entries[index.entries.partition_point(|entry| entry.0 < digest)..];
        let matched = &later[..later.partition_point(|entry| entry.0 == digest)];
        Candidates { scanned: 0..0, matched, unindexed: &index.unindexed, test }
    }
}

/// Indexes schemas by their `rules`, each of which has an `enum` or a `const`.
fn index(set: &Schemas, rules: Vec<Option<Id>>) -> ConstantIndex {
    let constants = |id: Id| {
        let rule = set.rule(id);
        let list =
            rule.allowed.first().filter(|list| list.values.len() <= MAX_INDEXED_CONSTANTS)?;
        let values = set.values(rule, list);
        values.clone().all(|value| value.span().len() <= MAX_CONSTANT_BYTES).then_some(values)
    };
    let mut entries = Vec::new();
    let mut unindexed = Vec::new();
    for (rule, at) in rules.iter().zip(0..) {
        match rule.filter(|_| rules.len() >= MIN_INDEXED_SCHEMAS).and_then(constants) {
            Some(values) => entries.extend(values.map(|value| (set.digest(value), at))),
            None => unindexed.push(at),
        }
    }
    entries.sort_unstable();
    entries.dedup();
    ConstantIndex { rules, entries, unindexed }
}

/// Indexes schemas by the constants that they list for the value itself.
fn own_constants(set: &Schemas, schemas: &[Id]) -> ConstantIndex {
    let listing = |&schema: &Id| {
        set.conjuncts(schema).take(SEARCH_WIDTH).find(|&id| !set.rule(id).allowed.is_empty())
    };
    index(set, schemas.iter().map(listing).collect())
}

/// Chooses the key whose rule with `enum` or `const` varies the most between schemas, if any varies.
fn discriminator(set: &Schemas, schemas: &[Id]) -> Option<Discriminator> {
    let listing = |schema: Id| {
        let rules = set.conjuncts(schema).take(SEARCH_WIDTH);
        let objects = rules.filter_map(|id| set.rule(id).objects.as_ref());
        objects.flat_map(|objects| objects.names.iter().take(SEARCH_WIDTH)).filter_map(|name| {
            let id = set.rule(name.rule?).effective;
            (!set.rule(id).allowed.is_empty()).then_some((&*name.text, id))
        })
    };
    // For each key, the rule that it had last and the number of times that its rule changed.
    let mut uses: HashMap<&str, (Id, usize)> = HashMap::default();
    for (key, id) in schemas.iter().flat_map(|&schema| listing(schema)) {
        let (last, variety) = uses.entry(key).or_insert((id, 0));
        *variety += usize::from(std::mem::replace(last, id) != id);
    }
    let varied = uses.into_iter().map(|(key, (_, variety))| (variety, key));
    let (_, key) = varied.max().filter(|best| best.0 > 0)?;
    let rule = |&schema: &Id| listing(schema).find(|one| one.0 == key).map(|one| one.1);
    Some(Discriminator {
        key: key.into(),
        constants: index(set, schemas.iter().map(rule).collect()),
    })
}
