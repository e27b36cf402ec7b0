//! `unevaluatedProperties` and `unevaluatedItems`.
//!
//! The evaluator does not record which items were evaluated, because a container may have millions.
//! Instead it first collects the rules that apply to the container, and then tests each item to see
//! whether any of those rules evaluates it.

use super::evaluator::{Evaluator, Items, NodeRef};
use super::outcome::{Aggregate, MatchResult};
use super::task::{ItemTask, Unevaluated};
use crate::schema::rules::{Id, UNKNOWN};
use crate::values::Type;

impl Evaluator<'_> {
    pub(super) fn unevaluated<const FAIL_FAST: bool>(
        &mut self,
        owner: Id,
        rule: Id,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let mut unevaluated = Unevaluated { owner, rule, covers: vec![owner], prefix: 0 };
        match self.gather(&mut unevaluated, node) {
            Err(outcome) => outcome,
            Ok(uncertainty) => {
                uncertainty
                    | self.visit::<FAIL_FAST>(ItemTask::Unevaluated(&unevaluated), node).outcome
            }
        }
    }

    /// Collects the rules that evaluate the container's items. `Ok` holds any uncertainty about
    /// which rules apply. `Err` holds the final result when the items need not be visited, for
    /// example because a rule evaluates all of them.
    fn gather(
        &mut self,
        unevaluated: &mut Unevaluated,
        node: NodeRef<'_>,
    ) -> Result<MatchResult, MatchResult> {
        let (covers, mut uncertainty) = (&mut unevaluated.covers, MatchResult::PASS);
        let mut at = 0;
        while let Some(&id) = covers.get(at) {
            let rule = self.set.rule(id);
            let takes_the_rest = match node.kind() {
                Type::Object => rule.objects.as_ref().is_some_and(|one| one.additional.is_some()),
                _ => rule.arrays.as_ref().is_some_and(|one| one.rest.is_some()),
            };
            let nested = rule.logic.as_ref().and_then(|logic| logic.unevaluated(node.kind()));
            if id == UNKNOWN {
                return Err(MatchResult::UNCERTAIN);
            } else if takes_the_rest || (at > 0 && nested.is_some()) {
                return Err(uncertainty);
            }
            let prefix = rule.arrays.as_ref().map_or(0, |arrays| arrays.prefix.len());
            unevaluated.prefix = unevaluated.prefix.max(prefix);
            // The rules in `all` count even if they fail. The whole schema fails in that case
            // anyway, and their keys should not be reported a second time as unevaluated.
            let mut next = rule.all.clone();
            if let Some(logic) = &rule.logic {
                let mut holds = |this: &mut Self, id: Id| {
                    let outcome = this.apply::<true>(id, node);
                    uncertainty |= if outcome.fails() {
                        MatchResult::PASS
                    } else {
                        outcome.only(MatchResult::UNCERTAIN)
                    };
                    outcome
                };
                for choice in &logic.choices {
                    let before = next.len();
                    next.extend(
                        choice.branches.iter().filter(|&&branch| !holds(self, branch).fails()),
                    );
                    if next.len() == before {
                        next.extend(&choice.branches);
                    }
                    self.fuel.pay(choice.branches.len());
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
                next.extend(self.dependents(id, logic, node));
            }
            for id in next {
                if !self.fuel.pay(1 + covers.len() / 32) {
                    return Err(MatchResult::FAIL);
                } else if !covers.contains(&id) {
                    covers.push(id);
                }
            }
            at += 1;
        }
        Ok(uncertainty)
    }

    pub(super) fn visit_unevaluated<const FAIL_FAST: bool>(
        &mut self,
        Unevaluated { owner, rule, covers, prefix }: &Unevaluated,
        items: Items<'_>,
        mut index: usize,
    ) -> Aggregate {
        let mut outcome = MatchResult::PASS;
        let count = self.each(items, |this, first, value| {
            let mut rules = covers.iter().map(|&id| this.set.rule(id));
            index += 1;
            this.fuel.pay(covers.len());
            if first.start() == this.editing.typed || first.kind() == Type::Missing {
                outcome |= MatchResult::UNCERTAIN;
            } else if first.entry().is_key {
                let text = first.content();
                let is_evaluated = rules.filter_map(|rule| rule.objects.as_ref()).any(|objects| {
                    let mut patterns = objects.patterns.iter();
                    objects.property(&text).is_some()
                        || patterns.any(|one| this.matches(&one.0, &text, first) != Some(false))
                });
                if !is_evaluated {
                    outcome |= this
                        .member::<FAIL_FAST>(*owner, *rule, covers, first, value)
                        .of_item::<FAIL_FAST>();
                }
            } else if index > *prefix {
                let is_evaluated = rules.any(|rule| {
                    let arrays = rule.arrays.as_ref().filter(|arrays| arrays.contains_evaluates);
                    let contains = arrays.and_then(|arrays| arrays.contains);
                    contains.is_some_and(|contains| !this.apply::<true>(contains, value).fails())
                });
                if !is_evaluated {
                    outcome |= this.item::<FAIL_FAST>(*owner, *rule, value);
                }
            }
            !this.is_settled::<FAIL_FAST>(outcome)
        });
        Aggregate { outcome, count, ..Aggregate::default() }
    }
}
