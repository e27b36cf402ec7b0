//! A lazy DFA, for patterns on which backtracking is slow. It is driven a byte at a time, so that each
//! state which it has to build is paid for.

use parking_lot::Mutex;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{Class, Dot, Hir, Repetition};

use super::steps::{OutOfSteps, Steps};
use super::syntax::Node;

/// A pattern with more character ranges than this, once its repetitions are unrolled, gets no automaton.
const MAX_SIZE: usize = 50_000;
/// About what a range takes in the NFA, at up to four bytes of UTF-8.
const BYTES_PER_RANGE: usize = 128;
const STEPS_PER_RANGE: usize = 32;
const CACHE_BYTES: usize = 256 << 10;

pub struct Automaton {
    dfa: DFA,
    cache: Mutex<Cache>,
}

/// A pattern that is ready to be built, and what that will cost.
pub struct Plan {
    hir: Hir,
    size: usize,
}

impl Plan {
    /// Gives nothing if the pattern is too large, or is not regular.
    pub fn new(root: Node) -> Option<Plan> {
        let (pattern, size) = translate(root)?;
        // The library's own unanchored search could start inside a character, where `\B` holds.
        let any_prefix = repetition(Hir::dot(Dot::AnyChar), 0, None);
        Some(Plan { hir: Hir::concat(vec![any_prefix, pattern]), size: size + 16 })
    }

    pub fn steps(&self) -> usize {
        self.size * STEPS_PER_RANGE
    }

    pub fn bytes(&self) -> usize {
        2 * self.size * BYTES_PER_RANGE + CACHE_BYTES
    }

    pub fn build(&self) -> Option<Automaton> {
        let nfa_bytes = self.size * BYTES_PER_RANGE;
        let config = thompson::Config::new()
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(nfa_bytes + CACHE_BYTES));
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&self.hir).ok()?;
        let config = DFA::config().cache_capacity(nfa_bytes + CACHE_BYTES);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
        Some(Automaton { cache: Mutex::new(dfa.create_cache()), dfa })
    }
}

fn repetition(inner: Hir, min: u32, max: Option<u32>) -> Hir {
    Hir::repetition(Repetition { min, max, greedy: false, sub: inner.into() })
}

/// A node in the library's terms, and its size when unrolled.
fn translate(node: Node) -> Option<(Hir, usize)> {
    let join = |nodes: Vec<Node>, join: fn(Vec<Hir>) -> Hir| {
        let (parts, sizes): (_, Vec<usize>) =
            nodes.into_iter().map(translate).collect::<Option<_>>()?;
        Some((join(parts), 1 + sizes.iter().sum::<usize>()))
    };
    let translated = match node {
        Node::Char(c) => (Hir::literal(c.to_string().into_bytes()), 1),
        Node::Class(class) => {
            let size = class.iter().map(|range| range.end().len_utf8().pow(2)).sum::<usize>();
            (Hir::class(Class::Unicode(class)), 1 + size / 2)
        }
        Node::Assertion(look) => (Hir::look(look), 1),
        Node::Sequence(terms) => join(terms, Hir::concat)?,
        Node::Alternatives(all) => join(all, Hir::alternation)?,
        Node::Capture { inner, .. } => translate(*inner)?,
        Node::Repeat { inner, quantifier, .. } => {
            let (inner, size) = translate(*inner)?;
            let max = Some(quantifier.max).filter(|&max| max < u32::MAX);
            let copies = max.unwrap_or(quantifier.min).max(1) as usize;
            (repetition(inner, quantifier.min, max), size.checked_mul(copies)? + 1)
        }
        Node::Backreference { .. } | Node::Lookaround { .. } => return None,
    };
    Some(translated).filter(|(_, size)| *size <= MAX_SIZE)
}

impl Automaton {
    /// Whether it matches somewhere in `text`.
    pub fn is_match(&self, text: &str, steps: &mut Steps<'_>) -> Result<bool, OutOfSteps> {
        let (dfa, cache) = (&self.dfa, &mut *self.cache.lock());
        let input = Input::new(text).anchored(Anchored::Yes);
        let mut state = dfa.start_state_forward(cache, &input).map_err(|_| OutOfSteps)?;
        let new_state_steps = 32 + dfa.get_nfa().states().len() / 4;
        for &byte in text.as_bytes() {
            if state.is_tagged() {
                return Ok(state.is_match());
            }
            let next = dfa.next_state_untagged(cache, state, byte);
            steps.take(if next.is_unknown() { new_state_steps } else { 1 })?;
            state = match next.is_unknown() {
                true => dfa.next_state(cache, state, byte).map_err(|_| OutOfSteps)?,
                false => next,
            };
        }
        Ok(state.is_match() || dfa.next_eoi_state(cache, state).map_err(|_| OutOfSteps)?.is_match())
    }
}
