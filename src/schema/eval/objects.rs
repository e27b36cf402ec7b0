//! The keywords for objects.

use super::evaluator::{Evaluator, Items, KEY_ORDER_SLOTS, NodeRef};
use super::outcome::{Aggregate, MatchResult, Mode};
use super::task::ItemTask;
use crate::schema::report::{Explanation, Fix, Violation};
use crate::schema::rules::{Id, Objects, Types};
use crate::schema::spelling;
use crate::values::Type;

impl<'a> Evaluator<'a> {
    #[inline]
    pub(super) fn object<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        objects: &'a Objects,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let first = self.report.found.len();
        let aggregate = self.visit::<FAIL_FAST>(ItemTask::Members(id, objects), node);
        let mut outcome = aggregate.outcome;
        if !FAIL_FAST && self.report.found.len() > first {
            self.review_suggestions(first, objects, &aggregate);
        }
        if self.is_settled::<FAIL_FAST>(outcome) {
            return outcome;
        }
        self.fuel.pay(objects.required.len() / 4 + objects.requires.len());
        for &name in objects.required.iter().filter(|&&name| !aggregate.has_name(name)) {
            let violation =
                Violation::Missing { key: &objects.names[name as usize].text, needed_by: None };
            outcome |= self.fail_missing::<FAIL_FAST>(id, node, violation);
        }
        for (cause, names) in objects.requires.iter().filter(|one| aggregate.has_name(one.0)) {
            self.fuel.pay(names.len());
            for &name in names.iter().filter(|&&name| !aggregate.has_name(name)) {
                let [key, cause] = [name, *cause].map(|name| &*objects.names[name as usize].text);
                outcome |= self.fail_missing::<FAIL_FAST>(
                    id,
                    node,
                    Violation::Missing { key, needed_by: Some(cause) },
                );
            }
        }
        outcome | self.count::<FAIL_FAST>(id, node, "key", objects.count, aggregate.count)
    }

    pub(super) fn visit_members<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        objects: &'a Objects,
        items: Items<'_>,
    ) -> Aggregate {
        let (mut aggregate, mut outcome, mut next) = (Aggregate::default(), MatchResult::PASS, 0);
        aggregate.count = self.each(items, |this, key, value| {
            let text = key.content();
            // Keys usually come in the schema's order, or in the same order as in the previous
            // object, so try the predicted name before a lookup.
            let skip = &mut this.reader.key_order[(id as usize * 17 + next) % KEY_ORDER_SLOTS];
            let guess = next.wrapping_add_signed(isize::from(*skip));
            let name = match objects.names.get(guess) {
                Some(name) if *name.text == *text => Some(guess),
                _ => objects.find(&text).inspect(|name| *skip = name.wrapping_sub(next) as i16),
            };
            let own = name.and_then(|name| objects.names[name].rule);
            if key.start() == this.editing.typed || key.kind() == Type::Missing {
                outcome |= if own.is_some() { MatchResult::UNCERTAIN } else { MatchResult::PASS };
                return true;
            }
            if let Some(name) = name {
                aggregate.add_name(name);
                next = name + 1;
            }
            if let Some(own) = own {
                let of_value = this.member::<FAIL_FAST>(id, own, &[], key, value);
                outcome |= of_value.of_item::<FAIL_FAST>();
                if !FAIL_FAST {
                    outcome |= MatchResult::KNOWN_KEY | of_value.evidence();
                }
            }
            if own.is_none() || !objects.patterns.is_empty() || objects.keys.is_some() {
                outcome |= this.other_keywords::<FAIL_FAST>(id, objects, (&text, name), key, value);
            }
            !this.is_settled::<FAIL_FAST>(outcome)
        });
        Aggregate { outcome, ..aggregate }
    }

    /// Applies `propertyNames`, `patternProperties` and `additionalProperties` to a member. `text`
    /// is its key, and `name` is the key's index in the rule's names if it is there.
    fn other_keywords<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        objects: &'a Objects,
        (text, name): (&str, Option<usize>),
        key: NodeRef<'_>,
        value: NodeRef<'_>,
    ) -> MatchResult {
        let mut is_described = name.is_some_and(|name| objects.names[name].rule.is_some());
        let mut outcome = MatchResult::PASS;
        self.fuel.pay(objects.patterns.len());
        if let Some(keys) = objects.keys {
            outcome |= self.enter::<FAIL_FAST>(keys, key, key).of_item::<FAIL_FAST>();
        }
        for (pattern, rule) in &objects.patterns {
            match self.matches(pattern, text, key) {
                Some(true) => {
                    outcome |=
                        self.member::<FAIL_FAST>(id, *rule, &[], key, value).of_item::<FAIL_FAST>()
                }
                Some(false) => continue,
                None => outcome |= MatchResult::UNCERTAIN,
            }
            is_described = true;
        }
        if is_described || (self.set.variant.is_patch && text.starts_with('$')) {
            return outcome;
        } else if self.set.variant.is_closed
            && objects.additional.is_none()
            && name.is_none()
            && self.set.rule(id).types != Types::ALL
            && objects.names.iter().any(|name| name.rule.is_some())
        {
            return outcome | self.fail::<FAIL_FAST>(id, key, Violation::Forbidden(&[id]));
        }
        if let Some(rule) = objects.additional {
            outcome |= self.member::<FAIL_FAST>(id, rule, &[id], key, value).of_item::<FAIL_FAST>();
        }
        // If additional keys have a schema of their own, the user chooses their names, so they are
        // not checked for typos.
        let is_open = || objects.additional.is_none_or(|rule| self.set.rule(rule).is_trivial());
        let is_asked = matches!(self.mode::<FAIL_FAST>(), Mode::FailFast | Mode::Hints);
        if name.is_none() && is_asked && !objects.names.is_empty() && is_open() {
            outcome |= self.typo::<FAIL_FAST>(objects, text, key);
        }
        outcome
    }

    /// Applies `id`, a subschema of `owner`, to a member's value. If the subschema is `false`, the
    /// violation is reported on the key, which may be a misspelling of a key in the `known` rules.
    #[inline]
    pub(super) fn member<const FAIL_FAST: bool>(
        &mut self,
        owner: Id,
        id: Id,
        known: &[Id],
        key: NodeRef<'_>,
        value: NodeRef<'_>,
    ) -> MatchResult {
        if self.set.rule(self.set.rule(id).effective).types != Types::NONE {
            return self.enter::<FAIL_FAST>(id, key, value);
        }
        self.fail::<FAIL_FAST>(owner, key, Violation::Forbidden(known))
    }

    /// Gives a hint for a key that is allowed but looks like a misspelling of one in the schema.
    fn typo<const FAIL_FAST: bool>(
        &mut self,
        objects: &Objects,
        text: &str,
        key: NodeRef<'_>,
    ) -> MatchResult {
        let mut work = 0;
        let meant = objects.nearest(text, spelling::edits_for_hint(text), &mut work);
        self.fuel.pay(work);
        let Some(meant) = meant.filter(|meant| !spelling::is_variant(text, meant)) else {
            return MatchResult::PASS;
        };
        if !FAIL_FAST {
            self.report(key.span(), Explanation::typo(text, meant));
        }
        MatchResult::HINT
    }

    /// Withdraws the spelling suggestions, in the findings from `first` onwards, that the whole
    /// object shows to be wrong. Either the suggested key is already present, or another schema for
    /// the object names the key as it was written.
    fn review_suggestions(&mut self, first: usize, objects: &Objects, aggregate: &Aggregate) {
        let mut others = None;
        for mut finding in self.report.found.split_off(first) {
            if let Some(Fix::Key { written, meant }) = &finding.explanation.fix
                && finding.depth == self.report.origin.depth
            {
                let is_there = self.fuel.halt.is_none()
                    && objects.find(meant).is_some_and(|name| aggregate.has_name(name as u32));
                if self.mode == Mode::Hints {
                    let schema = self.set.schema(self.report.origin.rule);
                    let others = others
                        .get_or_insert_with(|| schema.map_or(Vec::new(), |one| one.expanded()));
                    self.fuel.pay(others.len());
                    if is_there || others.iter().any(|other| other.names_key(written)) {
                        continue;
                    }
                } else if is_there {
                    finding.explanation = finding.explanation.without_fix().into();
                }
            }
            self.report.found.push(finding);
        }
    }

    /// Records which of a rule's names occur as keys among `items`.
    pub(super) fn visit_names(&mut self, objects: &Objects, items: Items<'_>) -> Aggregate {
        let mut aggregate = Aggregate::default();
        self.each(items, |_, key, _| {
            objects.find(&key.content()).into_iter().for_each(|name| aggregate.add_name(name));
            true
        });
        aggregate
    }
}
