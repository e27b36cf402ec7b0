//! Compiles a parsed pattern into instructions for the backtracking matcher.
//!
//! A repetition is a loop with a counter and is never unrolled, so a program is as long as its pattern.

use std::ops::Range;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange, Look};

use super::syntax::{Node, Parsed, Quantifier};

const ONCE: Quantifier = Quantifier { min: 1, max: 1, is_greedy: true };

/// A character class, with a bitmap for its ASCII part.
pub struct CharSet {
    ascii: [u64; 2],
    class: ClassUnicode,
}

impl CharSet {
    fn new(class: ClassUnicode) -> Box<Self> {
        let mut ascii = [0; 2];
        for range in class.iter().take_while(|range| range.start().is_ascii()) {
            for code in range.start() as usize..=(range.end() as usize).min(127) {
                ascii[code / 64] |= 1 << (code % 64);
            }
        }
        Box::new(CharSet { ascii, class })
    }

    #[inline(always)]
    pub fn contains(&self, c: char) -> bool {
        match self.ascii.get(c as usize / 64) {
            Some(bits) => bits >> (c as usize % 64) & 1 == 1,
            None => {
                let ranges = self.class.ranges();
                let at = ranges.partition_point(|range| range.end() < c);
                ranges.get(at).is_some_and(|range| range.start() <= c)
            }
        }
    }
}

pub enum Instruction {
    Char(char),
    /// Characters of one class.
    Run(Box<CharSet>, Quantifier),
    Assert(Look),
    /// Goes on at `first`, and at `second` if that fails.
    Fork {
        first: usize,
        second: usize,
    },
    Jump(usize),
    /// Stores the position in a register.
    Mark(usize),
    Clear(Range<usize>),
    /// Enters the loop's body, which follows, or goes on at `exit`. Register `counter` holds the
    /// repetitions so far, and the one after it the position where the last one started.
    Loop {
        counter: usize,
        quantifier: Quantifier,
        exit: usize,
    },
    /// Matches the text between the positions in register `start` and the one after it.
    Backreference {
        start: usize,
        ignores_case: bool,
    },
    /// Runs the instructions that follow, up to their `Match`, and then goes on at `exit`.
    Lookaround {
        is_behind: bool,
        is_negated: bool,
        exit: usize,
    },
    Match,
}

pub struct Program {
    pub instructions: Vec<Instruction>,
    /// Two for each group, and then two for each counted loop.
    pub registers: usize,
    /// Whether an automaton can match it too: it has no lookaround and no backreference.
    pub is_regular: bool,
}

impl Program {
    pub fn compile(parsed: Parsed) -> Self {
        let mut program =
            Program { instructions: Vec::new(), registers: 2 * parsed.groups, is_regular: true };
        program.add(parsed.root, false);
        program.push(Instruction::Match);
        program.instructions.shrink_to_fit();
        program
    }

    fn push(&mut self, instruction: Instruction) -> usize {
        self.instructions.push(instruction);
        self.instructions.len() - 1
    }

    /// Holds the place of an instruction whose target is not known yet.
    fn placeholder(&mut self) -> usize {
        self.push(Instruction::Match)
    }

    fn end(&self) -> usize {
        self.instructions.len()
    }

    /// Inside a lookbehind, JavaScript matches from right to left.
    fn add(&mut self, node: Node, is_backward: bool) {
        match node {
            Node::Char(c) => _ = self.push(Instruction::Char(c)),
            Node::Class(class) => _ = self.push(Instruction::Run(CharSet::new(class), ONCE)),
            Node::Assertion(look) => _ = self.push(Instruction::Assert(look)),
            Node::Sequence(mut terms) => {
                if is_backward {
                    terms.reverse();
                }
                terms.into_iter().for_each(|term| self.add(term, is_backward));
            }
            Node::Alternatives(all) => self.add_alternatives(all, is_backward),
            Node::Repeat { inner, quantifier, groups } => {
                self.add_repeat(*inner, quantifier, groups, is_backward);
            }
            Node::Capture { inner, group } => {
                self.push(Instruction::Mark(2 * group + usize::from(is_backward)));
                self.add(*inner, is_backward);
                self.push(Instruction::Mark(2 * group + usize::from(!is_backward)));
            }
            Node::Backreference { group, ignores_case } => {
                self.is_regular = false;
                self.push(Instruction::Backreference { start: 2 * group, ignores_case });
            }
            Node::Lookaround { inner, is_behind, is_negated } => {
                self.is_regular = false;
                let at = self.placeholder();
                self.add(*inner, is_behind);
                let exit = self.push(Instruction::Match) + 1;
                self.instructions[at] = Instruction::Lookaround { is_behind, is_negated, exit };
            }
        }
    }

    fn add_alternatives(&mut self, mut all: Vec<Node>, is_backward: bool) {
        let last = all.pop();
        let mut jumps = Vec::new();
        for alternative in all {
            let fork = self.placeholder();
            self.add(alternative, is_backward);
            jumps.push(self.placeholder());
            self.instructions[fork] = Instruction::Fork { first: fork + 1, second: self.end() };
        }
        last.into_iter().for_each(|last| self.add(last, is_backward));
        for jump in jumps {
            self.instructions[jump] = Instruction::Jump(self.end());
        }
    }

    fn add_repeat(
        &mut self,
        inner: Node,
        quantifier: Quantifier,
        groups: Range<usize>,
        is_backward: bool,
    ) {
        let class = match inner {
            Node::Char(c) => ClassUnicode::new([ClassUnicodeRange::new(c, c)]),
            Node::Class(class) => class,
            _ => return self.add_loop(inner, quantifier, groups, is_backward),
        };
        self.push(Instruction::Run(CharSet::new(class), quantifier));
    }

    fn add_loop(
        &mut self,
        body: Node,
        quantifier: Quantifier,
        groups: Range<usize>,
        is_backward: bool,
    ) {
        let counter = self.registers;
        self.registers += 2;
        self.push(Instruction::Clear(counter..counter + 2));
        let start = self.placeholder();
        self.push(Instruction::Mark(counter + 1));
        if !groups.is_empty() {
            self.push(Instruction::Clear(2 * groups.start..2 * groups.end));
        }
        self.add(body, is_backward);
        let exit = self.push(Instruction::Jump(start)) + 1;
        self.instructions[start] = Instruction::Loop { counter, quantifier, exit };
    }
}
