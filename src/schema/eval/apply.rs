//! Applying one rule to one value, and reporting a violation.
//!
//! Many paths through a schema can lead to the same rule, so plain recursion could take exponential
//! time. To prevent that, expensive results are cached with the block's tape, and the reporting
//! modes visit each pair of a value and a rule only once.

use super::evaluator::{Evaluator, NodeRef, Origin};
use super::outcome::{MatchResult, Mode};
use crate::schema::report::{Explanation, SkipReason, Subject, Violation};
use crate::schema::rules::{Id, Rule, Types, UNKNOWN};
use crate::values::Type;

/// A result that took at least this many steps is cached, so that expensive work is not repeated
/// for the same value and rule.
const COSTLY_STEPS: usize = 96;
const MAX_CACHED_RESULTS: usize = 1 << 17;

impl<'a> Evaluator<'a> {
    /// Applies a rule to an item of a container: first fail-fast, and then in full if there is
    /// something to report. `first` is the item's key, or the value itself if it has no key.
    #[inline]
    pub(super) fn enter<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        first: NodeRef<'_>,
        value: NodeRef<'_>,
    ) -> MatchResult {
        let fail_fast = self.apply::<true>(id, value);
        if FAIL_FAST || !self.needs_full_evaluation(fail_fast) {
            return fail_fast;
        }
        let key = first.entry().is_key.then(|| first.span());
        let entry = Origin { rule: id, key, depth: self.report.origin.depth + 1 };
        let outer = std::mem::replace(&mut self.report.origin, entry);
        let outcome = self.apply::<false>(id, value);
        self.report.origin = outer;
        outcome
    }

    /// Applies a rule to a value.
    #[inline(always)]
    pub(super) fn apply<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let id = self.set.rule(id).effective;
        let (rule, kind) = (self.set.rule(id), Types::of(node.kind()));
        if rule.types.intersects(kind) && !rule.inspects.intersects(kind) {
            MatchResult::PASS
        } else if rule.is_simple && !node.kind().is_container() {
            self.scalar::<FAIL_FAST>(id, rule, node)
        } else {
            self.nested::<FAIL_FAST>(id, rule, node)
        }
    }

    /// Applies a rule that may recurse into other rules. This is where the step budget, the stack
    /// limit and the cache are checked.
    fn nested<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        rule: &'a Rule,
        node: NodeRef<'_>,
    ) -> MatchResult {
        if !self.fuel.pay(2) {
            return MatchResult::FAIL;
        } else if id == UNKNOWN || Types::of(node.kind()) == Types::NONE {
            return MatchResult::UNCERTAIN;
        } else if self.fuel.is_too_deep() {
            return self.skip(node, SkipReason::Nesting);
        }
        let (mode, kept) = (self.mode::<FAIL_FAST>(), &node.tape.cache);
        let (reports, key) =
            (matches!(mode, Mode::Violations | Mode::Hints), (node.at as u32, id, mode));
        if reports {
            if !self.report.reported.insert((node.tape.block, node.at, id)) {
                return MatchResult::PASS;
            }
        } else if node.entry().is_cached.get()
            && let Some(&outcome) = kept.borrow().get(&key)
        {
            self.skipped.count +=
                usize::from(self.skipped.count > 0 && outcome.is(MatchResult::UNCERTAIN));
            return outcome;
        }
        let before = self.fuel.spent - self.fuel.cached;

        let outcome = self.keywords::<FAIL_FAST>(id, rule, node);

        let cost = self.fuel.spent - self.fuel.cached - before;
        if cost >= COSTLY_STEPS && !reports {
            self.fuel.cached += cost;
            node.entry().is_cached.set(true);
            let mut kept = kept.borrow_mut();
            if kept.len() == MAX_CACHED_RESULTS {
                kept.clear();
            }
            kept.insert(key, outcome);
        }
        outcome
    }

    #[inline]
    fn keywords<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        rule: &'a Rule,
        node: NodeRef<'_>,
    ) -> MatchResult {
        if !rule.admits(rule.types, node.kind(), || node.written()) {
            return self.fail::<FAIL_FAST>(id, node, Violation::Type);
        }
        let mut outcome = match (node.kind(), &rule.objects, &rule.arrays) {
            (Type::Object, Some(objects), _) => self.object::<FAIL_FAST>(id, objects, node),
            (Type::Array, _, Some(arrays)) => self.array::<FAIL_FAST>(id, arrays, node),
            (Type::Object | Type::Array, ..) => MatchResult::PASS,
            _ => self.scalar::<FAIL_FAST>(id, rule, node),
        };
        if rule.is_simple && rule.allowed.is_empty() {
            return outcome;
        }
        if node.kind().is_container() && !self.is_settled::<FAIL_FAST>(outcome) {
            outcome |= self.listed::<FAIL_FAST>(id, rule, node);
        }
        if rule.is_deprecated {
            outcome |= self.deprecated::<FAIL_FAST>(id, node);
        }
        if !rule.all.is_empty() && !self.is_settled::<FAIL_FAST>(outcome) {
            let mut candidates = self.all_of_candidates(rule, node);
            while !self.is_settled::<FAIL_FAST>(outcome)
                && let Some(at) = candidates.next(self)
            {
                outcome |= self.apply::<FAIL_FAST>(rule.all[at], node);
            }
        }
        match &rule.logic {
            Some(logic) if !self.is_settled::<FAIL_FAST>(outcome) => {
                outcome | self.logic::<FAIL_FAST>(id, logic, node)
            }
            _ => outcome,
        }
    }

    fn deprecated<const FAIL_FAST: bool>(&mut self, id: Id, node: NodeRef<'_>) -> MatchResult {
        if self.mode::<FAIL_FAST>() == Mode::Hints {
            // If a branch that lists values is deprecated, mark the value and not its key.
            let is_value = !self.set.rule(id).allowed.is_empty()
                && self.set.rule(self.report.origin.rule).effective != id;
            let key = self.report.origin.key.clone().filter(|_| !is_value);
            let explanation = Explanation::deprecation(self.set, id, key.is_some());
            self.report(key.unwrap_or_else(|| node.head()), explanation);
        }
        MatchResult::HINT
    }

    /// Returns a failure, and reports the violation if the mode is [`Mode::Violations`].
    #[inline]
    pub(super) fn fail<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        node: NodeRef<'_>,
        violation: Violation<'_>,
    ) -> MatchResult {
        if self.mode::<FAIL_FAST>() == Mode::Violations {
            self.explain(id, node, violation);
        }
        MatchResult::FAIL
    }

    /// Like `fail`, for a violation where something is missing. The result is only uncertain if the
    /// value is still being edited or the document is a patch.
    #[inline]
    pub(super) fn fail_missing<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        node: NodeRef<'_>,
        violation: Violation<'_>,
    ) -> MatchResult {
        if self.editing.cursor.is_some() || self.set.variant.is_patch {
            MatchResult::UNCERTAIN
        } else {
            self.fail::<FAIL_FAST>(id, node, violation)
        }
    }

    #[cold]
    fn explain(&mut self, id: Id, node: NodeRef<'_>, violation: Violation<'_>) {
        let span = match violation {
            Violation::Type
            | Violation::Unlisted(_)
            | Violation::NoBranch(_)
            | Violation::Duplicate
            | Violation::ExtraItem => self.span(node),
            _ if node.kind().is_container() => {
                self.report.origin.key.clone().unwrap_or_else(|| node.head())
            }
            _ => node.span(),
        };
        let content = if node.kind().is_container() { "".into() } else { node.content() };
        let written_key = self.report.origin.key.clone().map(|key| self.run.text.slice(key));
        let key = written_key.as_deref().map(self.run.index.decoder());
        let subject = Subject {
            kind: node.kind(),
            content: &content,
            written: if node.kind().is_container() { "" } else { node.written() },
            key: key.as_deref(),
            is_key: node.entry().is_key,
            offset: node.start() - span.start,
        };
        let mut work = 0;
        let explanation = Explanation::violation(self.set, id, &subject, violation, &mut work);
        self.report(span, explanation);
        self.fuel.pay(work);
    }
}
