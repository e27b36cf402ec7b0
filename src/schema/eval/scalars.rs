//! The keywords for numbers and strings, and `enum` and `const`.

use std::cmp::Ordering;

use super::evaluator::{Evaluator, NodeRef};
use super::outcome::MatchResult;
use crate::schema::number::billionths;
use crate::schema::pattern::{Pattern, Undecided};
use crate::schema::report::{SkipReason, Violation};
use crate::schema::rules::{Id, Numbers, Rule, Strings, Types, ValueList, ValueSet};
use crate::values::Type;

/// Up to this many allowed strings are compared directly. With more, a string is looked up by its
/// digest.
const FEW_STRINGS: usize = 6;

impl Evaluator<'_> {
    /// Applies a rule's own keywords to a value that is not a container.
    pub(super) fn scalar<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        rule: &Rule,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let kind = node.kind();
        if Types::of(kind) == Types::NONE {
            return MatchResult::UNCERTAIN;
        }
        self.fuel.pay(node.steps());
        if !rule.admits(rule.types, kind, || node.written()) {
            return self.fail::<FAIL_FAST>(id, node, Violation::Type);
        }
        let listed = self.listed::<FAIL_FAST>(id, rule, node);
        match (kind, &rule.numbers, &rule.strings) {
            _ if listed.fails() => listed,
            (Type::Number, Some(numbers), _) => {
                listed | self.number::<FAIL_FAST>(id, numbers, node)
            }
            (Type::String, _, Some(strings)) => {
                listed | self.string::<FAIL_FAST>(id, strings, node)
            }
            _ => listed,
        }
    }

    #[inline]
    fn number<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        numbers: &Numbers,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let (written, mut outcome) = (node.written(), MatchResult::PASS);
        let short = billionths(written);
        for bound in &numbers.bounds {
            self.fuel.pay(bound.limit.written.len() / 16);
            let holds = match bound.limit.order_of(written, short) {
                Ordering::Equal => !bound.is_exclusive,
                order => (order == Ordering::Less) == bound.is_upper,
            };
            if !holds {
                outcome |= self.fail::<FAIL_FAST>(id, node, Violation::Bound(bound));
            }
        }
        match &numbers.divisor {
            Some(divisor) if !self.fuel.afford(divisor.division_cost(written)) => {
                outcome | self.skip(node, SkipReason::Fuel)
            }
            Some(divisor) if !divisor.divides(written, short) => {
                outcome | self.fail::<FAIL_FAST>(id, node, Violation::Multiple(divisor))
            }
            _ => outcome,
        }
    }

    #[inline]
    fn string<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        strings: &Strings,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let is_asserted = self.run.asserts_formats.unwrap_or(strings.asserts_format);
        let (format, length) = (strings.format.filter(|_| is_asserted), strings.length);
        // A character takes 1 to 12 bytes of source (12 for an escaped surrogate pair), so the
        // length limits can often be checked without decoding the string.
        let written = node.span().len();
        if format.is_none()
            && strings.pattern.is_none()
            && length.holds(written)
            && length.holds(written.saturating_sub(2).div_ceil(12))
        {
            return MatchResult::PASS;
        }
        let (text, mut outcome) = (node.content(), MatchResult::PASS);
        // A character takes 1 to 4 bytes of UTF-8, so the characters rarely need to be counted.
        if !(length.holds(text.len()) && length.holds(text.len().div_ceil(4))) {
            let count = text.chars().count();
            if !length.holds(count) {
                outcome |=
                    self.fail::<FAIL_FAST>(id, node, Violation::Count("character", length, count));
            }
        }
        if let Some(pattern) = &strings.pattern {
            outcome |= match self.matches(pattern, &text, node) {
                Some(true) => MatchResult::PASS,
                Some(false) => self.fail::<FAIL_FAST>(id, node, Violation::Pattern(pattern)),
                None => MatchResult::UNCERTAIN,
            };
        }
        if let Some(format) = format
            && self.fuel.pay(4 + text.len() / 2)
            && !(format.holds)(&text)
        {
            outcome |= self.fail::<FAIL_FAST>(id, node, Violation::Format(format));
        }
        outcome
    }

    /// Whether a pattern matches `text`, the content of `node`. Returns `None` if that cannot be
    /// decided.
    #[inline]
    pub(super) fn matches(
        &mut self,
        pattern: &Pattern,
        text: &str,
        node: NodeRef<'_>,
    ) -> Option<bool> {
        let answer = pattern.is_match(text, |steps| self.fuel.pay(steps));
        if answer == Err(Undecided::TooCostly) {
            self.skip(node, SkipReason::Pattern);
        }
        answer.ok()
    }

    #[inline]
    pub(super) fn listed<const FAIL_FAST: bool>(
        &mut self,
        id: Id,
        rule: &Rule,
        node: NodeRef<'_>,
    ) -> MatchResult {
        let mut outcome = MatchResult::PASS;
        for allowed in &rule.allowed {
            outcome |= MatchResult::LISTED;
            if allowed.values.len() == 1 {
                outcome |= MatchResult::CONSTANT;
            }
            match self.is_among(rule, allowed, node) {
                Some(true) => {}
                Some(false) => {
                    let violation = Violation::Unlisted(allowed);
                    return outcome
                        | MatchResult::UNLISTED
                        | self.fail::<FAIL_FAST>(id, node, violation);
                }
                None => outcome |= MatchResult::UNCERTAIN,
            }
        }
        outcome
    }

    fn is_among(&mut self, rule: &Rule, allowed: &ValueList, node: NodeRef<'_>) -> Option<bool> {
        let bytes = || self.set.values(rule, allowed).map(|it| it.span().len()).sum::<usize>();
        if allowed.members.get().is_none() && !self.fuel.pay(bytes() / 8) {
            return None;
        }
        let members = allowed.members.get_or_init(|| {
            let values = self.set.values(rule, allowed);
            let strings = values.clone().filter_map(|value| value.as_str());
            ValueSet {
                types: values
                    .clone()
                    .fold(Types::NONE, |all, value| all.with(Types::of(value.kind()))),
                strings: (strings.clone().count() <= FEW_STRINGS)
                    .then(|| strings.map(Into::into).collect()),
                digests: values.map(|value| self.set.digest(value)).collect(),
            }
        });
        match (&members.strings, node.kind()) {
            (_, kind) if !members.types.intersects(Types::of(kind)) => Some(false),
            (Some(strings), Type::String) => {
                let text = node.content();
                Some(strings.iter().any(|string| **string == *text))
            }
            _ => Some(members.digests.contains(&self.digest(node)?)),
        }
    }
}
