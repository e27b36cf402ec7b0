//! The state of an evaluation: [`Evaluation`] is shared by its threads, and each thread has its own
//! [`Evaluator`].

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::fuel::{Fuel, Halt, SharedFuel};
use super::outcome::{MatchResult, Mode};
use crate::lang::Context;
use crate::schema::Schemas;
use crate::schema::report::{Explanation, Finding, SkipReason};
use crate::schema::rules::Id;
use crate::text::{Span, Text};
use crate::values::{self, BlockIndex, Blocks, Tree};

/// Added to a document's length when its step budget is computed, because a small document may be
/// checked against a large schema.
const BUDGET_BASE_BYTES: usize = 256 * 1024;
const CACHED_TAPES: usize = 4;
pub const KEY_ORDER_SLOTS: usize = 128;

/// The results that were expensive to compute for one block's values, keyed by the value's index in
/// the tape, the rule and the mode.
type MatchCache = RefCell<HashMap<(u32, Id, Mode), MatchResult>>;
pub type ValueTape = values::ValueTape<MatchCache>;
pub type NodeRef<'a> = values::NodeRef<'a, MatchCache>;
pub type Items<'a> = values::Items<'a, MatchCache>;

/// The state that all threads of one evaluation share.
pub struct Evaluation<'a> {
    pub set: &'a Schemas,
    pub index: &'a (dyn BlockIndex + 'static),
    pub blocks: &'a Blocks,
    pub text: &'a Text,
    /// Whether `format` is checked. With `None`, each schema's own default applies.
    pub asserts_formats: Option<bool>,
    fuel: SharedFuel<'a>,
}

/// The state of one thread in an evaluation.
pub struct Evaluator<'a> {
    pub run: &'a Evaluation<'a>,
    /// The schemas in use. They are `run.set`, except inside a record that has its own schemas,
    /// such as one document of a YAML stream.
    pub set: &'a Schemas,
    /// The mode in which functions run when their `FAIL_FAST` parameter is false.
    pub mode: Mode,
    pub fuel: Fuel<'a>,
    pub reader: Reader,
    pub report: Report,
    pub skipped: Skipped,
    pub editing: Editing,
}

/// The state for reading the document's blocks.
pub struct Reader {
    /// The tapes of recently parsed blocks, newest first.
    tapes: VecDeque<Rc<ValueTape>>,
    /// The last block that the current computation has depended on. A cached result is valid only
    /// while the blocks up to this one are unchanged.
    pub last_block_read: usize,
    /// Whether a large container may be evaluated on several threads.
    pub may_split: bool,
    /// Predicts the next key of an object, to save a lookup. A slot is chosen by hashing a rule and
    /// a position in its names. It holds how far from that position the next key was found last
    /// time.
    pub key_order: [i16; KEY_ORDER_SLOTS],
}

/// The findings so far, and the state needed to add more.
#[derive(Default)]
pub struct Report {
    pub origin: Origin,
    pub found: Vec<Finding>,
    /// The maximum number of findings.
    pub max_findings: usize,
    /// The values and rules already reported on, as (block, tape index, rule). It prevents a second
    /// report when two paths through the schema lead to the same rule.
    pub reported: HashSet<(usize, usize, Id)>,
}

/// How the evaluator reached the value that it is reporting on: the rule that the value was entered
/// with, its key if it has one, and its nesting depth.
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

/// The user's position, if the evaluation is for a hover or a completion.
pub struct Editing {
    /// The cursor's offset. When it is set, missing keys and items are not violations, and large
    /// containers are only sampled.
    pub cursor: Option<usize>,
    /// The offset of the item that is being typed, or `usize::MAX` if there is none. That item is
    /// incomplete, so it is not checked.
    pub typed: usize,
}

impl<'a> Evaluation<'a> {
    /// Creates an evaluation whose step budget is sized for `bytes` of text.
    pub fn new(
        set: &'a Schemas,
        tree: &'a Tree,
        bytes: usize,
        asserts_formats: Option<bool>,
        cx: &'a Context,
    ) -> Self {
        let steps = cx.limits.max_schema_steps.saturating_mul(bytes + BUDGET_BASE_BYTES);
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
                last_block_read: 0,
                may_split: false,
                key_order: [0; KEY_ORDER_SLOTS],
            },
            report: Report::default(),
            skipped: Skipped::default(),
            editing: Editing { cursor: None, typed: usize::MAX },
        }
    }

    /// Returns a block's tape, which is the flat list of its keys and values. It parses the block
    /// if the tape is not cached.
    pub fn tape(&mut self, block: usize) -> Rc<ValueTape> {
        let Reader { tapes, last_block_read, .. } = &mut self.reader;
        *last_block_read = block.max(*last_block_read);
        if let Some(tape) = tapes.iter().find(|tape| tape.block == block) {
            return tape.clone();
        }
        tapes.truncate(CACHED_TAPES - 1);
        let tape = Rc::new(self.run.index.value_tape(self.run.text, block));
        self.fuel.pay(self.run.blocks.get(block).len / 8);
        tapes.push_front(tape.clone());
        tape
    }

    /// Records that a value was left unchecked. A block's result is not stored in the result cache
    /// if it depends on a skipped value, so the skip is reported by every check.
    #[cold]
    pub fn skip(&mut self, node: NodeRef<'_>, reason: SkipReason) -> MatchResult {
        if self.fuel.halt.is_none() {
            self.skipped.count += 1;
            self.skipped.first.get_or_insert((node.head(), reason));
        }
        MatchResult::UNCERTAIN
    }

    #[inline]
    pub fn mode<const FAIL_FAST: bool>(&self) -> Mode {
        if FAIL_FAST { Mode::FailFast } else { self.mode }
    }

    /// Whether evaluation of a value can stop, given its result so far.
    #[inline]
    pub fn is_settled<const FAIL_FAST: bool>(&self, outcome: MatchResult) -> bool {
        if FAIL_FAST { outcome.fails() } else { self.fuel.halt.is_some() }
    }

    /// Whether a value with this fail-fast result needs a full evaluation in the current
    /// mode.
    pub fn needs_full_evaluation(&self, fail_fast: MatchResult) -> bool {
        fail_fast.fails() || (self.mode == Mode::Hints && fail_fast.is(MatchResult::HINT))
    }

    pub fn report(&mut self, span: Span, explanation: Explanation) {
        self.add(Finding {
            span,
            depth: self.report.origin.depth,
            explanation: explanation.into(),
        });
    }

    pub fn add(&mut self, finding: Finding) {
        if self.report.found.len() == self.report.max_findings {
            self.fuel.stop(Halt::TooManyFindings);
        } else if self.fuel.halt.is_none() {
            self.report.found.push(finding);
        }
    }

    /// The span of a whole value, even if it continues into later blocks.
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
