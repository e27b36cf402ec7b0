//! The keywords that combine schemas: `anyOf`, `oneOf`, `not`, `if` and dependent schemas.
//!
//! When no branch of an `anyOf` or `oneOf` matches, the violations of all the branches would be
//! mostly noise. The branches are scored instead, and only the closest one is reported.

use super::evaluator::{Evaluator, NodeRef};
use super::outcome::{MatchResult, Mode};
use super::task::ItemTask;
use crate::schema::report::Violation;
use crate::schema::rules::{Alternatives, Id, Logic, UNKNOWN};
use crate::values::Type;

impl<'a> Evaluator<'a> {
    pub(super) fn logic<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        logic: &'a Logic,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let mut outcome = MatchResult::PASS;
        for choice in &logic.choices {
            outcome |= self.choice::<FAIL_FAST>(id, choice, node);
            if self.is_settled::<FAIL_FAST>(outcome) {
                return outcome;
            }
        }
        if let Some(not) = logic.not {
            outcome |= match self.apply::<true>(not, node) {
                inner if inner.fails() => MatchResult::PASS,
                inner if inner.surely_passes() => {
                    self.fail::<FAIL_FAST>(id, node, Violation::Not(not))
                }
                _ => MatchResult::UNCERTAIN,
            };
        }
        if let Some(condition) = logic.condition {
            let test = self.apply::<true>(condition, node);
            outcome |= match if test.fails() { logic.otherwise } else { logic.then } {
                _ if !test.fails() && !test.surely_passes() => MatchResult::UNCERTAIN,
                Some(branch) => self.apply::<FAIL_FAST>(branch, node),
                None => MatchResult::PASS,
            };
        }
        if !logic.dependents.is_empty() {
            for dependent in self.dependents(id, logic, node) {
                outcome |= self.apply::<FAIL_FAST>(dependent, node);
            }
        }
        let rest =
            logic.unevaluated(node.kind()).filter(|_| !self.is_settled::<FAIL_FAST>(outcome));
        rest.map_or(outcome, |rest| outcome | self.unevaluated::<FAIL_FAST>(id, rest, node))
    }

    /// The dependent schemas that apply because the object has their keys.
    pub(super) fn dependents(&mut self, id: Id, logic: &Logic, node: NodeRef<'_>) -> Vec<Id> {
        let objects = self.set.rule(id).objects.as_ref();
        let Some(objects) =
            objects.filter(|_| node.kind() == Type::Object && !logic.dependents.is_empty())
        else {
            return Vec::new();
        };
        self.fuel.pay(logic.dependents.len());
        let aggregate = self.visit::<true>(ItemTask::Names(id, objects), node);
        logic.dependents.iter().filter(|one| aggregate.has_name(one.0)).map(|one| one.1).collect()
    }

    fn choice<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        choice: &'a Alternatives,
        node: NodeRef<'_>,
    ) -> MatchResult {
        if let Some(branch) = self.branch_for_kind(choice, node) {
            return branch
                .map_or(MatchResult::UNCERTAIN, |branch| self.apply::<FAIL_FAST>(branch, node));
        }
        let mut candidates = self.branch_candidates(choice, node);
        let (mut chosen, mut second_match) = (None, UNKNOWN);
        let (mut sure, mut possible) = (0, 0);
        while let Some(at) = candidates.next(self) {
            let branch = choice.branches[at];
            let outcome = self.apply::<true>(branch, node);
            if outcome.fails() {
                continue;
            }
            if sure == 1 && outcome.surely_passes() {
                second_match = branch;
            }
            if chosen.is_none() || (sure == 0 && outcome.surely_passes()) {
                chosen = Some((branch, outcome));
            }
            (sure, possible) = (sure + usize::from(outcome.surely_passes()), possible + 1);
            if sure > usize::from(choice.is_exclusive) {
                break;
            }
        }
        let outcome = match chosen {
            _ if self.fuel.halt.is_some() => return MatchResult::FAIL,
            None if FAIL_FAST => return MatchResult::FAIL,
            None => MatchResult::FAIL.only(MatchResult::FAIL) | self.closest(id, choice, node),
            // Several matches are not an error while editing, because what the user types next may
            // still tell the branches apart.
            Some((first, _)) if sure > 1 && self.editing.cursor.is_none() => self
                .fail::<FAIL_FAST>(
                    id,
                    node,
                    Violation::SeveralBranches(&choice.branches, first, second_match),
                ),
            Some((branch, fail_fast)) => {
                let is_done = matches!(self.mode::<FAIL_FAST>(), Mode::FailFast | Mode::Violations);
                let outcome = if is_done { fail_fast } else { self.apply::<false>(branch, node) };
                if choice.is_exclusive && possible > 1 {
                    outcome | MatchResult::UNCERTAIN
                } else {
                    outcome
                }
            }
        };
        outcome.without(MatchResult::CONSTANT)
    }

    /// The branches that accept values of this value's type.
    pub(super) fn admitting(&self, choice: &Alternatives, node: NodeRef<'_>) -> Vec<Id> {
        let admits = |branch: &Id| {
            let rule = self.set.rule(*branch);
            rule.admits(rule.possible, node.kind(), || node.written())
        };
        choice.branches.iter().copied().filter(admits).collect()
    }

    pub(super) fn scores(&mut self, branches: &[Id], node: NodeRef<'_>) -> Vec<MatchResult> {
        let mode = std::mem::replace(&mut self.mode, Mode::Score);
        let mut scores = Vec::with_capacity(branches.len());
        for &branch in branches {
            scores.push(self.apply::<false>(branch, node));
        }
        self.mode = mode;
        scores
    }

    /// Handles a choice whose branches all fail, by applying the one that was most likely intended.
    fn closest(&mut self, id: Id, choice: &'a Alternatives, node: NodeRef<'_>) -> MatchResult {
        let branches = self.admitting(choice, node);
        let violation = Violation::NoBranch(&choice.branches);
        match branches[..] {
            [] => return self.fail::<false>(id, node, violation),
            [only] if node.kind().is_container() => return self.apply::<false>(only, node),
            _ => {}
        }
        let scores = self.scores(&branches, node);
        // `max_by_key` returns the last maximum, so reversing makes the first branch win a tie.
        let best = (0..scores.len()).rev().max_by_key(|&at| scores[at].rank()).unwrap_or(0);
        if self.mode == Mode::Score {
            return scores[best];
        } else if scores[best].is(MatchResult::UNLISTED) {
            return self.fail::<false>(id, node, violation);
        }
        let first = self.report.found.len();
        let outcome = self.apply::<false>(branches[best], node);
        // If every branch rejects the tag's value, list the values of all the branches in the
        // message, and not only those of the closest.
        if branches.len() > 1 && scores.iter().all(|score| score.is(MatchResult::REFUTED)) {
            let mut work = 0;
            for finding in self.report.found[first..]
                .iter_mut()
                .filter(|one| one.depth == self.report.origin.depth + 1)
            {
                if let Some(wider) = finding.explanation.widened(self.set, &branches, &mut work) {
                    finding.explanation = wider.into();
                }
            }
            self.fuel.pay(work);
        }
        outcome
    }
}
