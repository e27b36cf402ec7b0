//! The keywords for numbers and strings, and `enum` and `const`.

use std::cmp::Ordering;

use super::sheet::Spot;
use super::{Gap, Verdict, Walker};
use crate::json::syntax::Type;
use crate::schema::number::billionths;
use crate::schema::pattern::{Pattern, Undecided};
use crate::schema::report::Breach;
use crate::schema::rules::{Allowed, Id, Members, Numbers, Rule, Strings, Types};

/// With more allowed strings than this, one is looked up by its digest.
const FEW_STRINGS: usize = 6;

impl Walker<'_> {
    /// Applies a rule's own keywords to a value that is not a container.
    pub(super) fn scalar<const QUICK: bool>(
        &mut self,
        id: Id,
        rule: &Rule,
        spot: Spot<'_>,
    ) -> Verdict {
        let kind = spot.kind();
        if Types::of(kind) == Types::NONE {
            return Verdict::DOUBT;
        }
        self.pay(spot.steps());
        if !rule.admits(rule.types, kind, || spot.written()) {
            return self.breach::<QUICK>(id, spot, Breach::Type);
        }
        let listed = self.listed::<QUICK>(id, rule, spot);
        match (kind, &rule.numbers, &rule.strings) {
            _ if listed.fails() => listed,
            (Type::Number, Some(numbers), _) => listed | self.number::<QUICK>(id, numbers, spot),
            (Type::String, _, Some(strings)) => listed | self.string::<QUICK>(id, strings, spot),
            _ => listed,
        }
    }

    #[inline]
    fn number<const QUICK: bool>(&mut self, id: Id, numbers: &Numbers, spot: Spot<'_>) -> Verdict {
        let (written, mut verdict) = (spot.written(), Verdict::PASS);
        let short = billionths(written);
        for bound in &numbers.bounds {
            self.pay(bound.limit.written.len() / 16);
            let holds = match bound.limit.order_of(written, short) {
                Ordering::Equal => !bound.is_exclusive,
                order => (order == Ordering::Less) == bound.is_upper,
            };
            if !holds {
                verdict |= self.breach::<QUICK>(id, spot, Breach::Bound(bound));
            }
        }
        match &numbers.divisor {
            Some(divisor) if !self.afford(divisor.division_cost(written)) => {
                verdict | self.leave_out(spot, Gap::Fuel)
            }
            Some(divisor) if !divisor.divides(written, short) => {
                verdict | self.breach::<QUICK>(id, spot, Breach::Multiple(divisor))
            }
            _ => verdict,
        }
    }

    #[inline]
    fn string<const QUICK: bool>(&mut self, id: Id, strings: &Strings, spot: Spot<'_>) -> Verdict {
        let is_asserted = self.run.asserts_formats.unwrap_or(strings.asserts_format);
        let (format, length) = (strings.format.filter(|_| is_asserted), strings.length);
        // A character is written in one to twelve bytes, so a long string is seldom needed whole.
        let written = spot.span().len();
        if format.is_none()
            && strings.pattern.is_none()
            && length.holds(written)
            && length.holds(written.saturating_sub(2).div_ceil(12))
        {
            return Verdict::PASS;
        }
        let (text, mut verdict) = (spot.content(), Verdict::PASS);
        // A character takes one to four bytes, so most strings need no counting.
        if !(length.holds(text.len()) && length.holds(text.len().div_ceil(4))) {
            let count = text.chars().count();
            if !length.holds(count) {
                verdict |=
                    self.breach::<QUICK>(id, spot, Breach::Count("character", length, count));
            }
        }
        if let Some(pattern) = &strings.pattern {
            verdict |= match self.matches(pattern, &text, spot) {
                Some(true) => Verdict::PASS,
                Some(false) => self.breach::<QUICK>(id, spot, Breach::Pattern(pattern)),
                None => Verdict::DOUBT,
            };
        }
        if let Some(format) = format
            && self.pay(4 + text.len() / 2)
            && !(format.holds)(&text)
        {
            verdict |= self.breach::<QUICK>(id, spot, Breach::Format(format));
        }
        verdict
    }

    /// Whether a pattern matches `text`, which `spot` says, if that can be known.
    #[inline]
    pub(super) fn matches(
        &mut self,
        pattern: &Pattern,
        text: &str,
        spot: Spot<'_>,
    ) -> Option<bool> {
        let answer = pattern.is_match(text, |steps| self.pay(steps));
        if answer == Err(Undecided::TooCostly) {
            self.leave_out(spot, Gap::Pattern);
        }
        answer.ok()
    }

    #[inline]
    pub(super) fn listed<const QUICK: bool>(
        &mut self,
        id: Id,
        rule: &Rule,
        spot: Spot<'_>,
    ) -> Verdict {
        let mut verdict = Verdict::PASS;
        for allowed in &rule.allowed {
            verdict |= Verdict::LISTED;
            if allowed.values.len() == 1 {
                verdict |= Verdict::CONSTANT;
            }
            match self.is_among(rule, allowed, spot) {
                Some(true) => {}
                Some(false) => {
                    let breach = Breach::Unlisted(allowed);
                    return verdict | Verdict::UNLISTED | self.breach::<QUICK>(id, spot, breach);
                }
                None => verdict |= Verdict::DOUBT,
            }
        }
        verdict
    }

    fn is_among(&mut self, rule: &Rule, allowed: &Allowed, spot: Spot<'_>) -> Option<bool> {
        let bytes = || self.set.values(rule, allowed).map(|it| it.span().len()).sum::<usize>();
        if allowed.members.get().is_none() && !self.pay(bytes() / 8) {
            return None;
        }
        let members = allowed.members.get_or_init(|| {
            let values = self.set.values(rule, allowed);
            let strings = values.clone().filter_map(|value| value.as_str());
            Members {
                types: values
                    .clone()
                    .fold(Types::NONE, |all, value| all.with(Types::of(value.kind()))),
                strings: (strings.clone().count() <= FEW_STRINGS)
                    .then(|| strings.map(Into::into).collect()),
                digests: values.map(|value| self.set.digest(value)).collect(),
            }
        });
        match (&members.strings, spot.kind()) {
            (_, kind) if !members.types.meets(Types::of(kind)) => Some(false),
            (Some(strings), Type::String) => {
                let text = spot.content();
                Some(strings.iter().any(|string| **string == *text))
            }
            _ => Some(members.digests.contains(&self.digest(spot)?)),
        }
    }
}
