//! What comes of applying a rule to a value, and of applying one to each item of a container.

use std::sync::Arc;

/// What an evaluation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    FailFast,
    Score,
    Violations,
    /// Deprecations and likely slips. They come after faults, so that they cannot crowd those out.
    Hints,
}

/// How a value fares under a rule. Once it fails, only [`Mode::Score`] fills in more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    flags: u32,
    /// How much the value looks as if it was written for the rule.
    points: i32,
}

/// One key's worth of points. What lies deeper counts for fractions of it.
const POINT: i32 = 256;

impl Verdict {
    pub const PASS: Verdict = Verdict { flags: 0, points: 0 };
    pub const FAIL: Verdict = Verdict { flags: 1, points: -POINT };
    /// Part of the value or of the rule is unknown, so a pass proves nothing.
    pub const UNCERTAIN: Verdict = Verdict { flags: 1 << 1, points: 0 };
    /// There is something to say that is not a fault.
    pub const HINT: Verdict = Verdict { flags: 1 << 2, points: 0 };
    /// The rule lists the values that it allows.
    pub const LISTED: Verdict = Verdict { flags: 1 << 3, points: 0 };
    /// It allows only one.
    pub const CONSTANT: Verdict = Verdict { flags: 1 << 4, points: 0 };
    /// The value is not among those listed.
    pub const UNLISTED: Verdict = Verdict { flags: 1 << 5, points: 0 };
    /// A key of the object has the one value that the rule allows it.
    pub const CONFIRMED: Verdict = Verdict { flags: 1 << 6, points: 0 };
    /// A key of the object has another.
    pub const REFUTED: Verdict = Verdict { flags: 1 << 7, points: -3 * POINT };
    /// The rule knows one of the object's keys by name.
    pub const KNOWN_KEY: Verdict = Verdict { flags: 0, points: 2 * POINT };

    #[inline(always)]
    pub fn is(self, mark: Verdict) -> bool {
        self.flags & mark.flags != 0
    }

    #[inline(always)]
    pub fn fails(self) -> bool {
        self.is(Verdict::FAIL)
    }

    #[inline(always)]
    pub fn surely_passes(self) -> bool {
        !self.is(Verdict::FAIL | Verdict::UNCERTAIN)
    }

    #[inline(always)]
    pub fn only(self, marks: Verdict) -> Verdict {
        Verdict { flags: self.flags & marks.flags, points: 0 }
    }

    #[inline(always)]
    pub fn without(self, marks: Verdict) -> Verdict {
        Verdict { flags: self.flags & !marks.flags, ..self }
    }

    /// What an item's verdict adds to its container's.
    #[inline(always)]
    pub fn of_item<const FAIL_FAST: bool>(self) -> Verdict {
        let plain = self.only(Verdict::FAIL | Verdict::UNCERTAIN | Verdict::HINT);
        if FAIL_FAST || !self.fails() {
            return plain;
        }
        let bonus = if self.rank().0 { POINT / 4 } else { 0 };
        Verdict { points: (self.points / 32).clamp(-POINT / 2, POINT / 2) + bonus - POINT, ..plain }
    }

    /// What the verdict on a named key's value says of whether the object was written for the rule.
    pub fn evidence(self) -> Verdict {
        let listed = Verdict { flags: 0, points: 4 * POINT };
        match (self.is(Verdict::CONSTANT), self.is(Verdict::LISTED) && !self.fails()) {
            (true, true) => listed | Verdict::CONFIRMED,
            (false, true) => listed,
            (true, false) if self.is(Verdict::UNLISTED) => Verdict::REFUTED,
            _ => Verdict::PASS,
        }
    }

    /// The branch that was meant has the highest.
    pub fn rank(self) -> (bool, i32) {
        (self.is(Verdict::CONFIRMED) && !self.is(Verdict::REFUTED), self.points)
    }
}

impl std::ops::BitOr for Verdict {
    type Output = Verdict;

    #[inline(always)]
    fn bitor(self, other: Verdict) -> Verdict {
        Verdict {
            flags: self.flags | other.flags,
            points: self.points.saturating_add(other.points),
        }
    }
}

impl std::ops::BitOrAssign for Verdict {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Verdict) {
        *self = *self | other;
    }
}

/// What is known of some items of a container. Those of neighbouring stretches add up.
#[derive(Clone, Default)]
pub struct Aggregate {
    pub verdict: Verdict,
    pub count: usize,
    /// A bit for each of the rule's first names that is present, or else the items' digest.
    pub word: u64,
    pub extra: Option<Box<Extra>>,
}

/// What few aggregates need.
#[derive(Clone, Default)]
pub struct Extra {
    /// The items that surely fit `contains`, and those that may.
    pub contained: (usize, usize),
    /// Bits for the names that [`Aggregate::word`] has no room for.
    names: Vec<u64>,
    /// For each block, its items' digests in sorted order.
    pub digests: Vec<Arc<[u64]>>,
}

impl Aggregate {
    pub fn extra(&mut self) -> &mut Extra {
        self.extra.get_or_insert_default()
    }

    #[inline(always)]
    pub fn add_name(&mut self, name: usize) {
        let Some(word) = (name / 64).checked_sub(1) else { return self.word |= 1 << name };
        let names = &mut self.extra().names;
        names.resize(names.len().max(word + 1), 0);
        names[word] |= 1 << (name % 64);
    }

    #[inline(always)]
    pub fn has_name(&self, name: u32) -> bool {
        let word = match (name as usize / 64).checked_sub(1) {
            None => Some(&self.word),
            Some(word) => self.extra.as_ref().and_then(|extra| extra.names.get(word)),
        };
        word.is_some_and(|word| word >> (name % 64) & 1 == 1)
    }

    /// Adds the items that follow these. `word` is what the two words come to together.
    pub fn add(&mut self, later: &Aggregate, word: u64) {
        self.verdict |= later.verdict;
        self.count += later.count;
        self.word = word;
        if let Some(later) = &later.extra {
            let Extra { contained, names, digests } = self.extra();
            *contained = (contained.0 + later.contained.0, contained.1 + later.contained.1);
            names.resize(names.len().max(later.names.len()), 0);
            names.iter_mut().zip(&later.names).for_each(|(word, later)| *word |= later);
            digests.extend_from_slice(&later.digests);
        }
    }
}
