//! The state of an evaluation: what its threads share, and what each has for itself.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::fuel::{Fuel, Halt, SharedFuel};
use super::verdict::{Mode, Verdict};
use crate::lang::Context;
use crate::schema::Schemas;
use crate::schema::report::{Explanation, Finding, SkipReason};
use crate::schema::rules::Id;
use crate::text::{Span, Text};
use crate::values::{self, BlockIndex, Blocks, Tree};

/// A document gets fuel for this many bytes more than it has, since a small one may meet a large schema.
const FREE_BYTES: usize = 256 * 1024;
const CACHED_TAPES: usize = 4;
pub const KEY_ORDER_SLOTS: usize = 128;

/// The costly verdicts on a block's values, by the value's place, the rule and the mode.
type VerdictCache = RefCell<HashMap<(u32, Id, Mode), Verdict>>;
pub type ValueTape = values::ValueTape<VerdictCache>;
pub type NodeRef<'a> = values::NodeRef<'a, VerdictCache>;
pub type Items<'a> = values::Items<'a, VerdictCache>;

/// What the threads of one evaluation share.
pub struct Evaluation<'a> {
    pub set: &'a Schemas,
    pub index: &'a (dyn BlockIndex + 'static),
    pub blocks: &'a Blocks,
    pub text: &'a Text,
    pub asserts_formats: Option<bool>,
    fuel: SharedFuel<'a>,
}

/// One thread's part in an evaluation.
pub struct Evaluator<'a> {
    pub run: &'a Evaluation<'a>,
    /// The schemas of the current record.
    pub set: &'a Schemas,
    /// What the evaluation is for, where it is not `FAIL_FAST`.
    pub mode: Mode,
    pub fuel: Fuel<'a>,
    pub reader: Reader,
    pub report: Report,
    pub skipped: Skipped,
    pub editing: Editing,
}

/// How the document is being read.
pub struct Reader {
    /// The most recently parsed first.
    tapes: VecDeque<Rc<ValueTape>>,
    /// The last block that the work under way has depended on.
    pub reach: usize,
    /// Whether a large container may be split over threads.
    pub may_split: bool,
    /// For a rule and one of its names, by their hash: how many names the next key skipped last time.
    pub key_order: [i16; KEY_ORDER_SLOTS],
}

/// What has been found.
#[derive(Default)]
pub struct Report {
    pub origin: Origin,
    pub found: Vec<Finding>,
    pub room: usize,
    /// The values and rules that have been reported on, so that two ways to one rule report once.
    pub reported: HashSet<(usize, usize, Id)>,
}

/// How the evaluator came to the value that it is reporting on.
#[derive(Clone, Default)]
pub struct Origin {
    pub rule: Id,
    pub key: Option<Span>,
    pub depth: usize,
}

/// The values that were left unchecked.
#[derive(Default)]
pub struct Skipped {
    pub count: usize,
    pub first: Option<(Span, SkipReason)>,
}

/// Where the user is, if the evaluation is for a hover or a completion.
pub struct Editing {
    /// With a cursor, what is missing is forgiven, and only the near parts of large containers are read.
    pub cursor: Option<usize>,
    /// Where the item that is being typed starts, or `usize::MAX`.
    pub typed: usize,
}

impl<'a> Evaluation<'a> {
    /// An evaluation with fuel for `bytes` of text.
    pub fn new(
        set: &'a Schemas,
        tree: &'a Tree,
        bytes: usize,
        asserts_formats: Option<bool>,
        cx: &'a Context,
    ) -> Self {
        let steps = cx.limits.max_schema_steps.saturating_mul(bytes + FREE_BYTES);
        let fuel = SharedFuel::new(steps.min(usize::MAX / 2), &cx.cancel);
        Evaluation {
            set,
            index: &*tree.index,
            blocks: tree.blocks(),
            text: &tree.text,
            asserts_formats,
            fuel,
        }
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(run: &'a Evaluation<'a>) -> Self {
        Evaluator {
            run,
            set: run.set,
            mode: Mode::Score,
            fuel: Fuel::new(&run.fuel),
            reader: Reader {
                tapes: VecDeque::new(),
                reach: 0,
                may_split: false,
                key_order: [0; KEY_ORDER_SLOTS],
            },
            report: Report::default(),
            skipped: Skipped::default(),
            editing: Editing { cursor: None, typed: usize::MAX },
        }
    }

    pub fn tape(&mut self, block: usize) -> Rc<ValueTape> {
        let Reader { tapes, reach, .. } = &mut self.reader;
        *reach = block.max(*reach);
        if let Some(tape) = tapes.iter().find(|tape| tape.block == block) {
            return tape.clone();
        }
        tapes.truncate(CACHED_TAPES - 1);
        let tape = Rc::new(self.run.index.value_tape(self.run.text, block));
        self.fuel.pay(self.run.blocks.get(block).len / 8);
        tapes.push_front(tape.clone());
        tape
    }

    /// Leaves a value unchecked. No verdict that rests on that is cached, so it is reported every time.
    #[cold]
    pub fn skip(&mut self, node: NodeRef<'_>, reason: SkipReason) -> Verdict {
        if self.fuel.halt.is_none() {
            self.skipped.count += 1;
            self.skipped.first.get_or_insert((node.head(), reason));
        }
        Verdict::UNCERTAIN
    }

    #[inline]
    pub fn mode<const FAIL_FAST: bool>(&self) -> Mode {
        if FAIL_FAST { Mode::FailFast } else { self.mode }
    }

    /// Whether there is no point in going on with a value that has come to `verdict`.
    #[inline]
    pub fn is_settled<const FAIL_FAST: bool>(&self, verdict: Verdict) -> bool {
        if FAIL_FAST { verdict.fails() } else { self.fuel.halt.is_some() }
    }

    /// Whether a value with this quick verdict has more to give in the present mode.
    pub fn has_findings(&self, quick: Verdict) -> bool {
        quick.fails() || (self.mode == Mode::Hints && quick.is(Verdict::HINT))
    }

    pub fn report(&mut self, span: Span, explanation: Explanation) {
        self.add(Finding {
            span,
            depth: self.report.origin.depth,
            explanation: explanation.into(),
        });
    }

    pub fn add(&mut self, finding: Finding) {
        if self.report.found.len() == self.report.room {
            self.fuel.stop(Halt::Full);
        } else if self.fuel.halt.is_none() {
            self.report.found.push(finding);
        }
    }

    /// All of a value.
    pub fn span(&mut self, node: NodeRef<'_>) -> Span {
        if !node.is_large() {
            return node.span();
        }
        node.start()..self.tape(self.last_block(node)).end_of(node.level())
    }

    /// The block that a large container ends in.
    pub fn last_block(&self, node: NodeRef<'_>) -> usize {
        let blocks = &self.run.blocks;
        let mut later = blocks.reaching(node.tape.block + 1..blocks.len(), node.level() - 1);
        later.next().map_or(blocks.len() - 1, |(at, _)| at)
    }
}
