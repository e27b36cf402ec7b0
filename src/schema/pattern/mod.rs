//! The regular expressions of `pattern` and `patternProperties`, with JavaScript's meaning.
//!
//! A match starts in a backtracking matcher, which costs nothing to build and needs about one pass
//! over the text for most patterns. If it takes much longer than that and the pattern is regular, a
//! lazy DFA takes over, so `^(a+)+$` is linear too. Both pay for their steps as they go, which lets
//! the caller stop them.

mod automaton;
mod backtrack;
mod classes;
mod program;
mod steps;
mod syntax;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use self::automaton::{Automaton, Plan};
use self::program::{Instruction, Program};
use self::steps::{OutOfSteps, Steps};
use self::syntax::PatternError;
use super::memory_budget::MemoryBudget;

/// The steps after which backtracking gives way to an automaton: so many, and so many for each byte.
const BACKTRACKING_STEPS: (usize, usize) = (256, 8);
/// The steps after which a match is given up, in the same form.
const MAX_STEPS: (usize, usize) = (1 << 22, 32);

/// The patterns of one set of schemas, each compiled once.
pub struct Patterns {
    known: HashMap<Box<str>, Arc<Pattern>>,
    budget: Arc<MemoryBudget>,
}

impl Patterns {
    pub fn new(budget: Arc<MemoryBudget>) -> Self {
        Patterns { known: HashMap::default(), budget }
    }

    pub fn get(&mut self, source: &str) -> Arc<Pattern> {
        let compile = || Arc::new(Pattern::compile(source, self.budget.clone()));
        self.known.entry(source.into()).or_insert_with(compile).clone()
    }
}

/// Whether a string has the format `regex`. An escape such as `\Z` is taken for a mistake, although
/// the legacy grammar reads it as a letter.
pub fn is_valid(source: &str) -> bool {
    match syntax::parse(source) {
        Ok(parsed) => !parsed.has_unknown_escape && !parsed.has_foreign_syntax,
        Err(error) => error == PatternError::TooLarge,
    }
}

/// Why it is not known whether a pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecided {
    Malformed,
    TooCostly,
}

pub struct Pattern {
    pub source: Box<str>,
    program: Result<Program, PatternError>,
    is_legacy: bool,
    automaton: OnceLock<Option<Box<Automaton>>>,
    budget: Arc<MemoryBudget>,
}

impl Pattern {
    fn compile(source: &str, budget: Arc<MemoryBudget>) -> Self {
        let parsed =
            if budget.is_over() { Err(PatternError::TooLarge) } else { syntax::parse(source) };
        let is_legacy = parsed.as_ref().is_ok_and(|parsed| parsed.is_legacy);
        // A refused pattern is charged too, so that the budget also bounds the time spent parsing.
        let ranges = match &parsed {
            Ok(parsed) => parsed.ranges,
            Err(_) => syntax::MAX_RANGES.min(source.len() * 256),
        };
        let program = parsed.map(Program::compile);
        let instructions = program.as_ref().map_or(0, |program| program.instructions.len());
        let program_bytes = instructions * size_of::<Instruction>() + ranges * 32;
        budget.add(2 * (size_of::<Pattern>() + source.len()) + program_bytes);
        Pattern { source: source.into(), program, is_legacy, automaton: OnceLock::new(), budget }
    }

    /// Why it cannot be used, if so.
    pub fn error(&self) -> Option<PatternError> {
        self.program.as_ref().err().copied()
    }

    /// Whether it matches somewhere in `text`. `pay` is given the steps as they are taken, and
    /// returns `false` to stop.
    #[inline]
    pub fn is_match(
        &self,
        text: &str,
        mut pay: impl FnMut(usize) -> bool,
    ) -> Result<bool, Undecided> {
        let program = self.program.as_ref().map_err(|_| Undecided::Malformed)?;
        let text = if self.is_legacy { classes::as_code_units(text) } else { text.into() };
        let mut steps = Steps::new(&mut pay);
        let is_match = self.search(program, &text, &mut steps);
        steps.settle();
        is_match.map_err(|OutOfSteps| Undecided::TooCostly)
    }

    fn search(
        &self,
        program: &Program,
        text: &str,
        steps: &mut Steps<'_>,
    ) -> Result<bool, OutOfSteps> {
        let scaled = |(base, per_byte): (usize, usize)| {
            text.len().saturating_mul(per_byte).saturating_add(base)
        };
        if program.is_regular {
            steps.allow(scaled(BACKTRACKING_STEPS));
            if let Ok(is_match) = backtrack::is_match(program, text, steps) {
                return Ok(is_match);
            } else if !steps.settle() {
                return Err(OutOfSteps);
            }
        }
        steps.allow(scaled(MAX_STEPS));
        let build = || self.build_automaton(steps).map(Box::new);
        match program.is_regular.then(|| self.automaton.get_or_init(build)) {
            Some(Some(automaton)) => automaton.is_match(text, steps),
            _ => backtrack::is_match(program, text, steps),
        }
    }

    fn build_automaton(&self, steps: &mut Steps<'_>) -> Option<Automaton> {
        let plan = Plan::new(syntax::parse(&self.source).ok()?.root)?;
        // The outcome is cached, so it must not depend on this caller's steps.
        _ = steps.take(plan.steps());
        self.budget.reserve(plan.bytes()).then(|| plan.build())?
    }
}
