//! The evaluator: one walker that applies rules to a document, within a bound on its work.
//!
//! Each keyword is written once. With `QUICK` the walk stops at the first fault and says nothing;
//! without, it goes on, to weigh a branch or to report. It goes into an item without `QUICK` only
//! if the quick verdict shows a reason to.

mod arrays;
mod cursor;
mod digest;
mod fold;
mod fuel;
mod ledger;
mod logic;
mod objects;
mod scalars;
mod sheet;
mod unevaluated;
mod unique;
mod verdict;

use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::HashSet;

use self::fold::Job;
pub use self::fuel::Gap;
use self::fuel::{Halt, Tank};
use self::sheet::{Sheet, Spot};
use self::verdict::Verdict;
use super::Schemas;
use super::report::{Breach, Finding, Note, Subject};
use super::rules::{Id, Rule, Types, UNKNOWN};
use crate::json::index::Index;
use crate::json::syntax::Type;
use crate::json::tree::Tree;
use crate::lang::{Context, Result};
use crate::limits::Cancelled;
use crate::text::{Span, Text};

/// A document gets fuel for this many bytes more than it has, since a small one may meet a large schema.
const FREE_BYTES: usize = 256 * 1024;
/// A verdict that took this many steps is kept, so that no value is costly twice under one rule.
const COSTLY_STEPS: usize = 96;
const MAX_KEPT_VERDICTS: usize = 1 << 17;
const CACHED_SHEETS: usize = 4;
const SKIPS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    Quick,
    Score,
    Faults,
    /// Deprecations and likely slips. They come after faults, so that they cannot crowd those out.
    Remarks,
}

/// What the threads of one walk share.
struct Run<'a> {
    set: &'a Schemas,
    index: &'a Index,
    text: &'a Text,
    asserts_formats: Option<bool>,
    tank: Tank<'a>,
}

struct Walker<'a> {
    run: &'a Run<'a>,
    set: &'a Schemas,
    /// What the walk is for, where it is not `QUICK`.
    mode: Mode,
    spent: usize,
    drawn: usize,
    /// The part of `spent` that went on verdicts which were kept.
    banked: usize,
    /// Where the stack stood when the walk began.
    stack: usize,
    halt: Option<Halt>,
    gaps: usize,
    first_gap: Option<(Span, Gap)>,
    /// The most recently parsed first.
    sheets: VecDeque<Rc<Sheet>>,
    /// The last block that the work under way has depended on.
    reach: usize,
    may_spawn: bool,
    /// For a rule and one of its names, by their hash: how many names the next key skipped last time.
    skips: [i16; SKIPS],
    /// For a walk to the cursor, which forgives what is not written yet.
    draft: Option<cursor::Unfinished>,
    /// Where the item that is being typed starts, if there is one.
    typed: usize,
    entry: Entry,
    found: Vec<Finding>,
    room: usize,
    /// The values and rules that have been reported on, so that two ways to one rule report once.
    reported: HashSet<(usize, usize, Id)>,
}

/// How the walk came to the value that it is reporting on.
#[derive(Clone, Default)]
struct Entry {
    rule: Id,
    key: Option<Span>,
    depth: usize,
}

/// What a check of a document comes to.
pub struct Outcome {
    /// Faults and then remarks, each in the order of the walk.
    pub found: Vec<Finding>,
    pub is_cut: bool,
    /// The first place that was not checked, if it is known, and why.
    pub gap: Option<(Option<Span>, Gap)>,
}

impl Schemas {
    /// Checks a document, up to `room` findings.
    pub(super) fn check(
        &self,
        tree: &Tree<'_>,
        asserts_formats: Option<bool>,
        room: usize,
        cx: &Context,
    ) -> Result<Outcome> {
        let run = Run::new(self, tree, tree.text.len(), asserts_formats, cx);
        let mut walker = Walker { room, may_spawn: true, ..Walker::new(&run) };
        for mode in [Mode::Faults, Mode::Remarks] {
            walker.mode = mode;
            walker.fold_roots(Job::Records);
        }
        let gap = match walker.halt {
            Some(Halt::Cancelled) => return Err(Cancelled.into()),
            Some(Halt::OutOfFuel) => Some((None, Gap::Fuel)),
            Some(Halt::Full) => None,
            None => walker.first_gap.map(|(span, gap)| (Some(span), gap)),
        };
        Ok(Outcome { found: walker.found, is_cut: walker.halt == Some(Halt::Full), gap })
    }
}

impl<'a> Run<'a> {
    /// A run with fuel for `bytes` of text.
    fn new(
        set: &'a Schemas,
        tree: &Tree<'a>,
        bytes: usize,
        asserts_formats: Option<bool>,
        cx: &'a Context,
    ) -> Self {
        let steps = cx.limits.max_schema_steps.saturating_mul(bytes + FREE_BYTES);
        let tank = Tank::new(steps.min(usize::MAX / 2), &cx.cancel);
        Run { set, index: tree.index, text: tree.text, asserts_formats, tank }
    }
}

impl<'a> Walker<'a> {
    fn new(run: &'a Run<'a>) -> Self {
        Walker {
            run,
            set: run.set,
            mode: Mode::Score,
            spent: 0,
            drawn: 0,
            banked: 0,
            stack: fuel::stack_address(),
            halt: None,
            gaps: 0,
            first_gap: None,
            sheets: VecDeque::new(),
            reach: 0,
            may_spawn: false,
            skips: [0; SKIPS],
            draft: None,
            typed: usize::MAX,
            entry: Entry::default(),
            found: Vec::new(),
            room: 0,
            reported: HashSet::default(),
        }
    }

    fn sheet(&mut self, block: usize) -> Rc<Sheet> {
        self.reach = self.reach.max(block);
        if let Some(sheet) = self.sheets.iter().find(|sheet| sheet.block == block) {
            return sheet.clone();
        }
        self.sheets.truncate(CACHED_SHEETS - 1);
        let sheet = Rc::new(Sheet::parse(self.run.index, self.run.text, block));
        self.pay(self.run.index.blocks.get(block).len / 8);
        self.sheets.push_front(sheet.clone());
        sheet
    }

    #[inline]
    fn mode<const QUICK: bool>(&self) -> Mode {
        if QUICK { Mode::Quick } else { self.mode }
    }

    /// Whether there is no point in going on with a value that has come to `verdict`.
    #[inline]
    fn is_settled<const QUICK: bool>(&self, verdict: Verdict) -> bool {
        if QUICK { verdict.fails() } else { self.halt.is_some() }
    }

    /// Whether a value with this quick verdict has more to give in the present mode.
    fn is_worth_a_look(&self, quick: Verdict) -> bool {
        quick.fails() || (self.mode == Mode::Remarks && quick.is(Verdict::REMARK))
    }

    /// Applies a rule to an item, whose key is `first` if it has one.
    #[inline]
    fn enter<const QUICK: bool>(&mut self, id: Id, first: Spot<'_>, value: Spot<'_>) -> Verdict {
        let quick = self.apply::<true>(id, value);
        if QUICK || !self.is_worth_a_look(quick) {
            return quick;
        }
        let key = first.node().is_key.then(|| first.span());
        let entry = Entry { rule: id, key, depth: self.entry.depth + 1 };
        let outer = std::mem::replace(&mut self.entry, entry);
        let verdict = self.apply::<false>(id, value);
        self.entry = outer;
        verdict
    }

    /// Applies a rule to a value.
    #[inline(always)]
    fn apply<const QUICK: bool>(&mut self, id: Id, spot: Spot<'_>) -> Verdict {
        let id = self.set.rule(id).effective;
        let (rule, kind) = (self.set.rule(id), Types::of(spot.kind()));
        if rule.types.meets(kind) && !rule.inspects.meets(kind) {
            Verdict::PASS
        } else if rule.is_simple && !spot.kind().is_container() {
            self.scalar::<QUICK>(id, rule, spot)
        } else {
            self.nested::<QUICK>(id, rule, spot)
        }
    }

    /// Applies a rule that may apply others, with all the care that recursion needs.
    fn nested<const QUICK: bool>(&mut self, id: Id, rule: &'a Rule, spot: Spot<'_>) -> Verdict {
        if !self.pay(2) {
            return Verdict::FAIL;
        } else if id == UNKNOWN || Types::of(spot.kind()) == Types::NONE {
            return Verdict::DOUBT;
        } else if self.is_too_deep() {
            return self.leave_out(spot, Gap::Nesting);
        }
        let (mode, kept) = (self.mode::<QUICK>(), &spot.sheet.verdicts);
        let (reports, key) =
            (matches!(mode, Mode::Faults | Mode::Remarks), (spot.at as u32, id, mode));
        if reports {
            if !self.reported.insert((spot.sheet.block, spot.at, id)) {
                return Verdict::PASS;
            }
        } else if spot.node().has_verdicts.get()
            && let Some(&verdict) = kept.borrow().get(&key)
        {
            self.gaps += usize::from(self.gaps > 0 && verdict.is(Verdict::DOUBT));
            return verdict;
        }
        let before = self.spent - self.banked;

        let verdict = self.keywords::<QUICK>(id, rule, spot);

        let cost = self.spent - self.banked - before;
        if cost >= COSTLY_STEPS && !reports {
            self.banked += cost;
            spot.node().has_verdicts.set(true);
            let mut kept = kept.borrow_mut();
            if kept.len() == MAX_KEPT_VERDICTS {
                kept.clear();
            }
            kept.insert(key, verdict);
        }
        verdict
    }

    #[inline]
    fn keywords<const QUICK: bool>(&mut self, id: Id, rule: &'a Rule, spot: Spot<'_>) -> Verdict {
        if !rule.admits(rule.types, spot.kind(), || spot.written()) {
            return self.breach::<QUICK>(id, spot, Breach::Type);
        }
        let mut verdict = match (spot.kind(), &rule.objects, &rule.arrays) {
            (Type::Object, Some(objects), _) => self.object::<QUICK>(id, objects, spot),
            (Type::Array, _, Some(arrays)) => self.array::<QUICK>(id, arrays, spot),
            (Type::Object | Type::Array, ..) => Verdict::PASS,
            _ => self.scalar::<QUICK>(id, rule, spot),
        };
        if rule.is_simple && rule.allowed.is_empty() {
            return verdict;
        }
        if spot.kind().is_container() && !self.is_settled::<QUICK>(verdict) {
            verdict |= self.listed::<QUICK>(id, rule, spot);
        }
        if rule.is_deprecated {
            verdict |= self.deprecated::<QUICK>(id, spot);
        }
        for &other in &rule.all {
            if self.is_settled::<QUICK>(verdict) {
                return verdict;
            }
            self.pay(1);
            verdict |= self.apply::<QUICK>(other, spot);
        }
        match &rule.logic {
            Some(logic) if !self.is_settled::<QUICK>(verdict) => {
                verdict | self.logic::<QUICK>(id, logic, spot)
            }
            _ => verdict,
        }
    }

    fn deprecated<const QUICK: bool>(&mut self, id: Id, spot: Spot<'_>) -> Verdict {
        if self.mode::<QUICK>() == Mode::Remarks {
            // A branch that lists values deprecates those, and not the key that they are given to.
            let is_value = !self.set.rule(id).allowed.is_empty()
                && self.set.rule(self.entry.rule).effective != id;
            let key = self.entry.key.clone().filter(|_| !is_value);
            let note = Note::deprecation(self.set, id, key.is_some());
            self.report(key.unwrap_or_else(|| spot.head()), note);
        }
        Verdict::REMARK
    }

    /// Fails a value, and says why if faults are being reported.
    #[inline]
    fn breach<const QUICK: bool>(&mut self, id: Id, spot: Spot<'_>, breach: Breach<'_>) -> Verdict {
        if self.mode::<QUICK>() == Mode::Faults {
            self.explain(id, spot, breach);
        }
        Verdict::FAIL
    }

    /// The same for something that is lacking, which a value that is being written may yet gain.
    #[inline]
    fn lack<const QUICK: bool>(&mut self, id: Id, spot: Spot<'_>, breach: Breach<'_>) -> Verdict {
        if self.draft.is_some() { Verdict::DOUBT } else { self.breach::<QUICK>(id, spot, breach) }
    }

    #[cold]
    fn explain(&mut self, id: Id, spot: Spot<'_>, breach: Breach<'_>) {
        let span = match breach {
            Breach::Type
            | Breach::Unlisted(_)
            | Breach::NoBranch(_)
            | Breach::Repeat
            | Breach::Surplus => self.span(spot),
            _ if spot.kind().is_container() => {
                self.entry.key.clone().unwrap_or_else(|| spot.head())
            }
            _ => spot.span(),
        };
        let subject = Subject {
            kind: spot.kind(),
            written: if spot.kind().is_container() { "" } else { spot.written() },
            key: self.entry.key.clone().map(|key| self.run.text.slice(key)),
            is_key: spot.node().is_key,
            offset: spot.start() - span.start,
        };
        let mut work = 0;
        let note = Note::fault(self.set, id, &subject, breach, &mut work);
        self.report(span, note);
        self.pay(work);
    }

    fn report(&mut self, span: Span, note: Note) {
        self.add(Finding { span, depth: self.entry.depth, note: note.into() });
    }

    fn add(&mut self, finding: Finding) {
        if self.found.len() == self.room {
            self.stop(Halt::Full);
        } else if self.halt.is_none() {
            self.found.push(finding);
        }
    }

    /// All of a value.
    fn span(&mut self, spot: Spot<'_>) -> Span {
        if !spot.is_large() {
            return spot.span();
        }
        spot.start()..self.sheet(self.last_block(spot)).end_of(spot.level())
    }

    /// The block that a large container ends in.
    fn last_block(&self, spot: Spot<'_>) -> usize {
        let blocks = &self.run.index.blocks;
        let mut later = blocks.reaching(spot.sheet.block + 1..blocks.len(), spot.level() - 1);
        later.next().map_or(blocks.len() - 1, |(at, _)| at)
    }
}
