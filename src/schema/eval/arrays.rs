//! The keywords for arrays. A document's top-level values are also handled here, as a list.

use super::evaluator::{Evaluator, Items, NodeRef};
use super::outcome::{Aggregate, MatchResult};
use super::task::ItemTask;
use crate::schema::report::Violation;
use crate::schema::rules::{Arrays, Count, Id, Types};

impl<'a> Evaluator<'a> {
    #[inline]
    pub(super) fn array<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        arrays: &'a Arrays,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let aggregate = self.visit::<FAIL_FAST>(ItemTask::Items(id, arrays), node);
        let mut outcome = aggregate.outcome;
        if self.is_settled::<FAIL_FAST>(outcome) {
            return outcome;
        }
        outcome |= self.count::<FAIL_FAST>(id, node, "item", arrays.count, aggregate.count);
        if arrays.contains.is_some() {
            let (sure, possible) = aggregate.extra.map_or((0, 0), |extra| extra.contained);
            let limits = arrays.contained;
            outcome |= if possible < limits.min {
                self.fail_missing::<FAIL_FAST>(id, node, Violation::Contains(possible))
            } else if sure > limits.max {
                self.fail::<FAIL_FAST>(id, node, Violation::Contains(sure))
            } else if limits.holds(sure) && limits.holds(possible) {
                MatchResult::PASS
            } else {
                MatchResult::UNCERTAIN
            };
        }
        if arrays.is_unique
            && aggregate.count > 1
            && self.editing.cursor.is_none()
            && !self.is_settled::<FAIL_FAST>(outcome)
        {
            outcome |= self.unique::<FAIL_FAST>(id, node);
        }
        outcome
    }

    /// Checks how many keys or items a container has.
    #[inline]
    pub(super) fn count<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        node: NodeRef<'_>,
        noun: &'static str,
        limits: Count,
        count: usize,
    ) -> MatchResult {
        if limits.holds(count) {
            MatchResult::PASS
        } else if count < limits.min {
            self.fail_missing::<FAIL_FAST>(id, node, Violation::Count(noun, limits, count))
        } else {
            self.fail::<FAIL_FAST>(id, node, Violation::Count(noun, limits, count))
        }
    }

    /// Applies the item schemas and `contains` to a range of items. `index` is the first item's
    /// index in the array. Past the prefix it need not be exact, because those items are all
    /// treated alike.
    pub(super) fn visit_items<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        arrays: &'a Arrays,
        items: Items<'_>,
        mut index: usize,
    ) -> Aggregate {
        let (mut aggregate, mut outcome) = (Aggregate::default(), MatchResult::PASS);
        aggregate.count = self.each(items, |this, _, item| {
            let rule = arrays.prefix.get(index).copied().or(arrays.rest);
            index += 1;
            if item.start() == this.editing.typed {
                outcome |= MatchResult::UNCERTAIN;
                return true;
            }
            if let Some(rule) = rule {
                outcome |= this.item::<FAIL_FAST>(id, rule, item);
            }
            if let Some(contains) = arrays.contains {
                let (fit, counts) =
                    (this.apply::<true>(contains, item), &mut aggregate.extra().contained);
                *counts = (
                    counts.0 + usize::from(fit.surely_passes()),
                    counts.1 + usize::from(!fit.fails()),
                );
            }
            !this.is_settled::<FAIL_FAST>(outcome)
        });
        Aggregate { outcome, ..aggregate }
    }

    /// Applies `id`, a subschema of `owner`, to an array item.
    #[inline]
    pub(super) fn item<const FAIL_FAST: bool>(
        &mut self,
        owner: Id,
        id: Id,
        item: NodeRef<'_>,
    ) -> MatchResult {
        if self.set.rule(self.set.rule(id).effective).types == Types::NONE {
            return self.fail::<FAIL_FAST>(owner, item, Violation::ExtraItem);
        }
        self.enter::<FAIL_FAST>(id, item, item).of_item::<FAIL_FAST>()
    }

    pub(super) fn visit_records<const FAIL_FAST: bool>(
        &mut self,
        items: Items<'_>,
        index: usize,
    ) -> Aggregate {
        let mut is_first = index == 0;
        let mut outcome = MatchResult::PASS;
        let count = self.each(items, |this, _, record| {
            // In a format without records, anything after the first value is only a syntax error,
            // and is not validated.
            let is_record = std::mem::take(&mut is_first) || this.run.index.has_records();
            let Some(set) = this.run.set.of_record(record.start()).filter(|_| is_record) else {
                return is_record;
            };
            this.set = set;
            let goes_on = set.roots.iter().all(|&root| {
                outcome |= this.enter::<FAIL_FAST>(root, record, record).of_item::<FAIL_FAST>();
                !this.is_settled::<FAIL_FAST>(outcome)
            });
            this.set = this.run.set;
            goes_on
        });
        Aggregate { outcome, count, ..Aggregate::default() }
    }
}
