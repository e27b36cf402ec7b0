//! The results of evaluation: a [`MatchResult`] for one value, and an [`Aggregate`] for a range of a
//! container's items.
//!
//! Besides pass, fail or uncertain, a `MatchResult` carries a score and some flags. When every branch
//! of an `anyOf` or `oneOf` fails, these identify the branch that the user most likely intended, so
//! that only its violations are reported.

use std::sync::Arc;

/// The purpose of an evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// Finds out whether the value passes, and stops at the first violation.
    FailFast,
    /// Measures how closely the value matches, and reports nothing.
    Score,
    /// Reports violations.
    Violations,
    /// Reports deprecations and likely typos. This pass runs after the one for violations, so that
    /// hints cannot use up the limit on findings first.
    Hints,
}

/// The result of applying a rule to a value. For a value that fails, the score and the other flags
/// are meaningful only in [`Mode::Score`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatchResult {
    flags: u32,
    /// The score: the higher it is, the more likely the value was written for this rule.
    points: i32,
}

/// The unit of the score, which is the cost of one violation. What is found in nested values counts
/// for fractions of it.
const POINT: i32 = 256;

impl MatchResult {
    pub const PASS: MatchResult = MatchResult { flags: 0, points: 0 };
    pub const FAIL: MatchResult = MatchResult { flags: 1, points: -POINT };
    /// Part of the value or of the rule is unknown, so a pass proves nothing.
    pub const UNCERTAIN: MatchResult = MatchResult { flags: 1 << 1, points: 0 };
    /// There is a hint to report, such as a deprecation. A hint is not a violation.
    pub const HINT: MatchResult = MatchResult { flags: 1 << 2, points: 0 };
    /// The rule lists its allowed values, with `enum` or `const`.
    pub const LISTED: MatchResult = MatchResult { flags: 1 << 3, points: 0 };
    /// The rule lists exactly one allowed value.
    pub const CONSTANT: MatchResult = MatchResult { flags: 1 << 4, points: 0 };
    /// The value is not among those listed.
    pub const UNLISTED: MatchResult = MatchResult { flags: 1 << 5, points: 0 };
    /// A member of the object has the only value that the rule allows for its key.
    pub const CONFIRMED: MatchResult = MatchResult { flags: 1 << 6, points: 0 };
    /// The rule allows only one value for a key, and the object has a different one.
    pub const REFUTED: MatchResult = MatchResult { flags: 1 << 7, points: -3 * POINT };
    /// One of the object's keys is in the rule's `properties`.
    pub const KNOWN_KEY: MatchResult = MatchResult { flags: 0, points: 2 * POINT };

    #[inline(always)]
    pub fn is(self, mark: MatchResult) -> bool {
        self.flags & mark.flags != 0
    }

    #[inline(always)]
    pub fn fails(self) -> bool {
        self.is(MatchResult::FAIL)
    }

    #[inline(always)]
    pub fn surely_passes(self) -> bool {
        !self.is(MatchResult::FAIL | MatchResult::UNCERTAIN)
    }

    #[inline(always)]
    pub fn only(self, marks: MatchResult) -> MatchResult {
        MatchResult { flags: self.flags & marks.flags, points: 0 }
    }

    #[inline(always)]
    pub fn without(self, marks: MatchResult) -> MatchResult {
        MatchResult { flags: self.flags & !marks.flags, ..self }
    }

    /// Converts an item's result into its contribution to the container's result.
    #[inline(always)]
    pub fn of_item<const FAIL_FAST: bool>(self) -> MatchResult {
        let plain = self.only(MatchResult::FAIL | MatchResult::UNCERTAIN | MatchResult::HINT);
        if FAIL_FAST || !self.fails() {
            return plain;
        }
        let bonus = if self.rank().0 { POINT / 4 } else { 0 };
        MatchResult {
            points: (self.points / 32).clamp(-POINT / 2, POINT / 2) + bonus - POINT,
            ..plain
        }
    }

    /// Converts the result for a property's value into evidence for or against the object having
    /// been written for the rule.
    pub fn evidence(self) -> MatchResult {
        let listed = MatchResult { flags: 0, points: 4 * POINT };
        match (self.is(MatchResult::CONSTANT), self.is(MatchResult::LISTED) && !self.fails()) {
            (true, true) => listed | MatchResult::CONFIRMED,
            (false, true) => listed,
            (true, false) if self.is(MatchResult::UNLISTED) => MatchResult::REFUTED,
            _ => MatchResult::PASS,
        }
    }

    /// The sort key for branches. The branch with the highest rank is taken as the intended one.
    pub fn rank(self) -> (bool, i32) {
        (self.is(MatchResult::CONFIRMED) && !self.is(MatchResult::REFUTED), self.points)
    }
}

impl std::ops::BitOr for MatchResult {
    type Output = MatchResult;

    #[inline(always)]
    fn bitor(self, other: MatchResult) -> MatchResult {
        MatchResult {
            flags: self.flags | other.flags,
            points: self.points.saturating_add(other.points),
        }
    }
}

impl std::ops::BitOrAssign for MatchResult {
    #[inline(always)]
    fn bitor_assign(&mut self, other: MatchResult) {
        *self = *self | other;
    }
}

/// The combined result for a range of a container's items. The aggregates of adjacent ranges can be
/// merged, which lets each block's be cached separately.
#[derive(Clone, Default)]
pub struct Aggregate {
    pub outcome: MatchResult,
    pub count: usize,
    /// A bit set that tells which of the rule's first 64 names are present as keys. When the task
    /// is to compute a digest, it holds the items' digest instead.
    pub bits: u64,
    pub extra: Option<Box<AggregateExtra>>,
}

/// The rarely needed parts of an [`Aggregate`], which are boxed to keep it small.
#[derive(Clone, Default)]
pub struct AggregateExtra {
    /// How many items certainly match `contains`, and how many possibly do, the certain ones
    /// included.
    pub contained: (usize, usize),
    /// The presence bits for the names that do not fit in [`Aggregate::bits`].
    names: Vec<u64>,
    /// For each block, its items' digests in sorted order.
    pub digests: Vec<Arc<[u64]>>,
}

impl Aggregate {
    pub fn extra(&mut self) -> &mut AggregateExtra {
        self.extra.get_or_insert_default()
    }

    #[inline(always)]
    pub fn add_name(&mut self, name: usize) {
        let Some(bits) = (name / 64).checked_sub(1) else { return self.bits |= 1 << name };
        let names = &mut self.extra().names;
        names.resize(names.len().max(bits + 1), 0);
        names[bits] |= 1 << (name % 64);
    }

    #[inline(always)]
    pub fn has_name(&self, name: u32) -> bool {
        let bits = match (name as usize / 64).checked_sub(1) {
            None => Some(&self.bits),
            Some(bits) => self.extra.as_ref().and_then(|extra| extra.names.get(bits)),
        };
        bits.is_some_and(|bits| bits >> (name % 64) & 1 == 1)
    }

    /// Merges in the aggregate of the items that follow these. The caller passes the combined
    /// `bits`, because the way to combine it depends on the task.
    pub fn add(&mut self, later: &Aggregate, bits: u64) {
        self.outcome |= later.outcome;
        self.count += later.count;
        self.bits = bits;
        if let Some(later) = &later.extra {
            let AggregateExtra { contained, names, digests } = self.extra();
            *contained = (contained.0 + later.contained.0, contained.1 + later.contained.1);
            names.resize(names.len().max(later.names.len()), 0);
            names.iter_mut().zip(&later.names).for_each(|(bits, later)| *bits |= later);
            digests.extend_from_slice(&later.digests);
        }
    }
}
