//! `unevaluatedProperties` and `unevaluatedItems`.
//!
//! No record is kept of which items were evaluated, since a container may have millions. The rules
//! that apply to the container are gathered, and each item is held against those.

use super::fold::Job;
use super::sheet::{Items, Spot};
use super::verdict::Tally;
use super::{Verdict, Walker};
use crate::json::syntax::Type;
use crate::schema::rules::{Id, UNKNOWN};

/// What an `unevaluated` keyword applies to a container.
#[derive(Hash)]
pub struct Leftovers {
    owner: Id,
    rule: Id,
    /// The rules that evaluate some of the items.
    covers: Vec<Id>,
    /// How many items at the start they evaluate.
    pub prefix: usize,
}

impl Walker<'_> {
    pub(super) fn unevaluated<const QUICK: bool>(
        &mut self,
        owner: Id,
        rule: Id,
        spot: Spot<'_>,
    ) -> Verdict {
        let mut leftovers = Leftovers { owner, rule, covers: vec![owner], prefix: 0 };
        match self.gather(&mut leftovers, spot) {
            Err(verdict) => verdict,
            Ok(doubt) => doubt | self.fold::<QUICK>(Job::Leftovers(&leftovers), spot).verdict,
        }
    }

    /// Finds the rules that evaluate items. It fails with the whole verdict if they leave none over.
    fn gather(&mut self, leftovers: &mut Leftovers, spot: Spot<'_>) -> Result<Verdict, Verdict> {
        let (covers, mut doubt) = (&mut leftovers.covers, Verdict::PASS);
        let mut at = 0;
        while let Some(&id) = covers.get(at) {
            let rule = self.set.rule(id);
            let takes_the_rest = match spot.kind() {
                Type::Object => rule.objects.as_ref().is_some_and(|one| one.additional.is_some()),
                _ => rule.arrays.as_ref().is_some_and(|one| one.rest.is_some()),
            };
            let nested = rule.logic.as_ref().and_then(|logic| logic.unevaluated(spot.kind()));
            if id == UNKNOWN {
                return Err(Verdict::DOUBT);
            } else if takes_the_rest || (at > 0 && nested.is_some()) {
                return Err(doubt);
            }
            let prefix = rule.arrays.as_ref().map_or(0, |arrays| arrays.prefix.len());
            leftovers.prefix = leftovers.prefix.max(prefix);
            // If one of `all` fails then so does the whole, and its keys need not be reported twice.
            let mut next = rule.all.clone();
            if let Some(logic) = &rule.logic {
                let mut holds = |this: &mut Self, id: Id| {
                    let verdict = this.apply::<true>(id, spot);
                    doubt |=
                        if verdict.fails() { Verdict::PASS } else { verdict.only(Verdict::DOUBT) };
                    verdict
                };
                for choice in &logic.choices {
                    let before = next.len();
                    next.extend(
                        choice.branches.iter().filter(|&&branch| !holds(self, branch).fails()),
                    );
                    if next.len() == before {
                        next.extend(&choice.branches);
                    }
                    self.pay(choice.branches.len());
                }
                if let Some(condition) = logic.condition {
                    let test = holds(self, condition);
                    next.extend(
                        [Some(condition), logic.then]
                            .into_iter()
                            .flatten()
                            .filter(|_| !test.fails()),
                    );
                    next.extend(logic.otherwise.filter(|_| !test.surely_passes()));
                }
                next.extend(self.dependents(id, logic, spot));
            }
            for id in next {
                if !self.pay(1 + covers.len() / 32) {
                    return Err(Verdict::FAIL);
                } else if !covers.contains(&id) {
                    covers.push(id);
                }
            }
            at += 1;
        }
        Ok(doubt)
    }

    pub(super) fn tally_leftovers<const QUICK: bool>(
        &mut self,
        Leftovers { owner, rule, covers, prefix }: &Leftovers,
        items: Items<'_>,
        mut index: usize,
    ) -> Tally {
        let mut verdict = Verdict::PASS;
        let count = self.each(items, |this, first, value| {
            let mut rules = covers.iter().map(|&id| this.set.rule(id));
            index += 1;
            this.pay(covers.len());
            if first.start() == this.typed || first.kind() == Type::Missing {
                verdict |= Verdict::DOUBT;
            } else if first.node().is_key {
                let text = first.content();
                let is_evaluated = rules.filter_map(|rule| rule.objects.as_ref()).any(|objects| {
                    let mut patterns = objects.patterns.iter();
                    objects.property(&text).is_some()
                        || patterns.any(|one| this.matches(&one.0, &text, first) != Some(false))
                });
                if !is_evaluated {
                    verdict |= this
                        .member::<QUICK>(*owner, *rule, covers, first, value)
                        .of_item::<QUICK>();
                }
            } else if index > *prefix {
                let is_evaluated = rules.any(|rule| {
                    let arrays = rule.arrays.as_ref().filter(|arrays| arrays.contains_evaluates);
                    let contains = arrays.and_then(|arrays| arrays.contains);
                    contains.is_some_and(|contains| !this.apply::<true>(contains, value).fails())
                });
                if !is_evaluated {
                    verdict |= this.item::<QUICK>(*owner, *rule, value);
                }
            }
            !this.is_settled::<QUICK>(verdict)
        });
        Tally { verdict, count, ..Tally::default() }
    }
}
