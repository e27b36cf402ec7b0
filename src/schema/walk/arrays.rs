//! The keywords for arrays, and the root values, which are a list too.

use super::fold::Job;
use super::sheet::{Items, Spot};
use super::verdict::Tally;
use super::{Verdict, Walker};
use crate::schema::report::Breach;
use crate::schema::rules::{Arrays, Count, Id, Types};

impl<'a> Walker<'a> {
    #[inline]
    pub(super) fn array<const QUICK: bool>(
        &mut self,
        id: Id,
        arrays: &'a Arrays,
        spot: Spot<'_>,
    ) -> Verdict {
        let tally = self.fold::<QUICK>(Job::Items(id, arrays), spot);
        let mut verdict = tally.verdict;
        if self.is_settled::<QUICK>(verdict) {
            return verdict;
        }
        verdict |= self.count::<QUICK>(id, spot, "item", arrays.count, tally.count);
        if arrays.contains.is_some() {
            let (sure, possible) = tally.extra.map_or((0, 0), |extra| extra.contained);
            let limits = arrays.contained;
            verdict |= if possible < limits.min {
                self.lack::<QUICK>(id, spot, Breach::Contains(possible))
            } else if sure > limits.max {
                self.breach::<QUICK>(id, spot, Breach::Contains(sure))
            } else if limits.holds(sure) && limits.holds(possible) {
                Verdict::PASS
            } else {
                Verdict::DOUBT
            };
        }
        if arrays.is_unique
            && tally.count > 1
            && self.draft.is_none()
            && !self.is_settled::<QUICK>(verdict)
        {
            verdict |= self.unique::<QUICK>(id, spot);
        }
        verdict
    }

    /// Checks how many keys or items a container has.
    #[inline]
    pub(super) fn count<const QUICK: bool>(
        &mut self,
        id: Id,
        spot: Spot<'_>,
        noun: &'static str,
        limits: Count,
        count: usize,
    ) -> Verdict {
        if limits.holds(count) {
            Verdict::PASS
        } else if count < limits.min {
            self.lack::<QUICK>(id, spot, Breach::Count(noun, limits, count))
        } else {
            self.breach::<QUICK>(id, spot, Breach::Count(noun, limits, count))
        }
    }

    /// `index` is the first item's place in the array, or any place past the prefix.
    pub(super) fn tally_items<const QUICK: bool>(
        &mut self,
        id: Id,
        arrays: &'a Arrays,
        items: Items<'_>,
        mut index: usize,
    ) -> Tally {
        let (mut tally, mut verdict) = (Tally::default(), Verdict::PASS);
        tally.count = self.each(items, |this, _, item| {
            let rule = arrays.prefix.get(index).copied().or(arrays.rest);
            index += 1;
            if item.start() == this.typed {
                verdict |= Verdict::DOUBT;
                return true;
            }
            if let Some(rule) = rule {
                verdict |= this.item::<QUICK>(id, rule, item);
            }
            if let Some(contains) = arrays.contains {
                let (fit, counts) =
                    (this.apply::<true>(contains, item), &mut tally.extra().contained);
                *counts = (
                    counts.0 + usize::from(fit.surely_passes()),
                    counts.1 + usize::from(!fit.fails()),
                );
            }
            !this.is_settled::<QUICK>(verdict)
        });
        Tally { verdict, ..tally }
    }

    /// Applies a rule of `owner` to an item.
    #[inline]
    pub(super) fn item<const QUICK: bool>(&mut self, owner: Id, id: Id, item: Spot<'_>) -> Verdict {
        if self.set.rule(self.set.rule(id).effective).types == Types::NONE {
            return self.breach::<QUICK>(owner, item, Breach::Surplus);
        }
        self.enter::<QUICK>(id, item, item).of_item::<QUICK>()
    }

    pub(super) fn tally_records<const QUICK: bool>(
        &mut self,
        items: Items<'_>,
        index: usize,
    ) -> Tally {
        let mut is_first = index == 0;
        let mut verdict = Verdict::PASS;
        let count = self.each(items, |this, _, record| {
            // Outside JSON Lines, what follows the first value is a syntax fault and no more.
            let is_record = std::mem::take(&mut is_first) || this.run.index.rules.lines;
            is_record
                && this.set.roots.iter().all(|&root| {
                    verdict |= this.enter::<QUICK>(root, record, record).of_item::<QUICK>();
                    !this.is_settled::<QUICK>(verdict)
                })
        });
        Tally { verdict, count, ..Tally::default() }
    }
}
