//! A backtracking matcher with JavaScript's semantics, which pays for every step.
//!
//! It is ours because no library has all of lookaround, a budget and cancellation. What to try next,
//! and how to undo a change to a register, go on an explicit stack of bounded size.

use regex_syntax::hir::Look;

use super::program::{CharSet, Instruction, Program};
use super::steps::{OutOfSteps, Steps};
use super::syntax::Quantifier;

/// The most frames on the stack, of 16 bytes each.
const MAX_FRAMES: usize = 1 << 20;
/// The value of a register that has been cleared.
const UNSET: u32 = u32::MAX;

enum Frame {
    /// Goes on at this instruction and position.
    Resume {
        next: u32,
        position: u32,
    },
    /// The [`Instruction::Run`] at `run` ended at `position`. It can end up to `spare` characters
    /// earlier if it is greedy, and later if it is not.
    Run {
        run: u32,
        position: u32,
        spare: u32,
    },
    Restore {
        register: u32,
        value: u32,
    },
}

struct Matcher<'a, 's> {
    instructions: &'a [Instruction],
    text: &'a str,
    registers: Vec<u32>,
    stack: Vec<Frame>,
    steps: &'a mut Steps<'s>,
}

/// Whether the program matches somewhere in `text`.
pub fn is_match(program: &Program, text: &str, steps: &mut Steps<'_>) -> Result<bool, OutOfSteps> {
    if text.len() >= UNSET as usize {
        return Err(OutOfSteps);
    }
    steps.take(program.registers / 8)?;
    let instructions = &program.instructions[..];
    let registers = vec![UNSET; program.registers];
    let mut matcher = Matcher { instructions, text, registers, stack: Vec::new(), steps };
    let is_anchored = matches!(instructions[0], Instruction::Assert(Look::Start));
    for start in 0..=if is_anchored { 0 } else { text.len() } {
        if text.is_char_boundary(start) && matcher.run::<false>(0, start)? {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Matcher<'_, '_> {
    /// Runs from an instruction to the next [`Instruction::Match`]. If it fails, the stack and the
    /// registers are left as they were.
    fn run<const BACKWARD: bool>(
        &mut self,
        mut at: usize,
        mut position: usize,
    ) -> Result<bool, OutOfSteps> {
        let base = self.stack.len();
        loop {
            self.steps.take(1)?;
            let mut next = at + 1;
            let reached = match self.instructions[at] {
                Instruction::Match => return Ok(true),
                Instruction::Char(wanted) => self.step::<BACKWARD>(position, |c| c == wanted),
                Instruction::Run(ref set, quantifier) => {
                    self.scan::<BACKWARD>(at, position, set, quantifier)?
                }
                Instruction::Assert(look) => self.holds(look, position).then_some(position),
                Instruction::Fork { first, second } => {
                    self.push(Frame::Resume { next: second as u32, position: position as u32 })?;
                    next = first;
                    Some(position)
                }
                Instruction::Jump(target) => {
                    next = target;
                    Some(position)
                }
                Instruction::Mark(register) => {
                    self.set(register, position as u32)?;
                    Some(position)
                }
                Instruction::Clear(ref registers) => {
                    self.steps.take(registers.len() / 4)?;
                    registers.clone().try_for_each(|register| self.set(register, UNSET))?;
                    Some(position)
                }
                Instruction::Loop { counter, quantifier, exit } => {
                    let target = self.repeat(counter, quantifier, [at + 1, exit], position)?;
                    next = target.unwrap_or(next);
                    target.map(|_| position)
                }
                Instruction::Backreference { start, ignores_case } => {
                    self.backreference::<BACKWARD>(start, ignores_case, position)?
                }
                Instruction::Lookaround { is_behind, is_negated, exit } => {
                    next = exit;
                    (self.lookaround(at + 1, position, is_behind)? != is_negated)
                        .then_some(position)
                }
            };
            (at, position) = match reached {
                Some(position) => (next, position),
                None => match self.backtrack::<BACKWARD>(base)? {
                    Some(resumed) => resumed,
                    None => return Ok(false),
                },
            };
        }
    }

    /// Pops frames down to `base`, until one gives an instruction and a position to go on at.
    #[inline]
    fn backtrack<const BACKWARD: bool>(
        &mut self,
        base: usize,
    ) -> Result<Option<(usize, usize)>, OutOfSteps> {
        while self.stack.len() > base {
            match self.stack.pop() {
                Some(Frame::Restore { register, value }) => {
                    self.registers[register as usize] = value
                }
                Some(Frame::Resume { next, position }) => {
                    return Ok(Some((next as usize, position as usize)));
                }
                Some(Frame::Run { run, position, spare }) => {
                    let from = position as usize;
                    let moved = match &self.instructions[run as usize] {
                        Instruction::Run(set, Quantifier { is_greedy: false, .. }) => {
                            self.step::<BACKWARD>(from, |c| set.contains(c))
                        }
                        _ if BACKWARD => self.step::<false>(from, |_| true),
                        _ => self.step::<true>(from, |_| true),
                    };
                    if let Some(position) = moved {
                        self.push_run(run as usize, position, spare - 1)?;
                        return Ok(Some((run as usize + 1, position)));
                    }
                }
                None => {}
            }
        }
        Ok(None)
    }

    /// The position after the next character, if that is `wanted`.
    #[inline(always)]
    fn step<const BACKWARD: bool>(
        &self,
        position: usize,
        wanted: impl Fn(char) -> bool,
    ) -> Option<usize> {
        if BACKWARD {
            let c = self.text.get(..position)?.chars().next_back()?;
            return wanted(c).then(|| position - c.len_utf8());
        }
        let c = match *self.text.as_bytes().get(position)? {
            byte @ ..0x80 => byte.into(),
            _ => self.text.get(position..)?.chars().next()?,
        };
        wanted(c).then(|| position + c.len_utf8())
    }

    /// Takes as many characters as a run tries first, and leaves a frame for its other lengths.
    #[inline(always)]
    fn scan<const BACKWARD: bool>(
        &mut self,
        run: usize,
        start: usize,
        set: &CharSet,
        Quantifier { min, max, is_greedy }: Quantifier,
    ) -> Result<Option<usize>, OutOfSteps> {
        let (mut count, mut position) = (0, start);
        while count < if is_greedy { max } else { min }
            && let Some(next) = self.step::<BACKWARD>(position, |c| set.contains(c))
        {
            (count, position) = (count + 1, next);
        }
        self.steps.take(position.abs_diff(start) / 4)?;
        if count < min {
            return Ok(None);
        }
        // Giving characters back cannot help if the text must end here.
        let is_last = matches!(self.instructions[run + 1], Instruction::Assert(Look::End));
        if !is_greedy {
            self.push_run(run, position, max - min)?;
        } else if BACKWARD || !is_last {
            self.push_run(run, position, count - min)?;
        }
        Ok(Some(position))
    }

    fn holds(&self, look: Look, position: usize) -> bool {
        let is_word = |at: usize| {
            self.text.as_bytes().get(at).is_some_and(|&byte| regex_syntax::is_word_byte(byte))
        };
        match look {
            Look::Start => position == 0,
            Look::End => position == self.text.len(),
            _ => {
                (is_word(position.wrapping_sub(1)) != is_word(position))
                    == (look == Look::WordAscii)
            }
        }
    }

    /// Chooses between a loop's body and its exit, or fails.
    fn repeat(
        &mut self,
        counter: usize,
        Quantifier { min, max, is_greedy }: Quantifier,
        [body, exit]: [usize; 2],
        position: usize,
    ) -> Result<Option<usize>, OutOfSteps> {
        let done = self.registers[counter].wrapping_add(1);
        // An optional repetition must not be empty.
        if done > min && self.registers[counter + 1] == position as u32 {
            return Ok(None);
        }
        // Past the minimum of an unbounded loop, the exact count makes no difference.
        self.set(counter, if max == u32::MAX { done.min(min) } else { done })?;
        if done < min {
            return Ok(Some(body));
        } else if done >= max {
            return Ok(Some(exit));
        }
        let [first, second] = if is_greedy { [body, exit] } else { [exit, body] };
        self.push(Frame::Resume { next: second as u32, position: position as u32 })?;
        Ok(Some(first))
    }

    fn backreference<const BACKWARD: bool>(
        &mut self,
        start: usize,
        ignores_case: bool,
        position: usize,
    ) -> Result<Option<usize>, OutOfSteps> {
        let span = self.registers[start] as usize..self.registers[start + 1] as usize;
        let captured = self.text.get(span).unwrap_or_default();
        self.steps.take(captured.len())?;
        let step = |position, wanted: char| {
            self.step::<BACKWARD>(position, |c| {
                c == wanted || (ignores_case && c.to_lowercase().eq(wanted.to_lowercase()))
            })
        };
        let mut chars = captured.chars();
        Ok(if BACKWARD { chars.try_rfold(position, step) } else { chars.try_fold(position, step) })
    }

    /// A lookaround is atomic: once it has matched, its groups stay and its alternatives are dropped.
    fn lookaround(
        &mut self,
        at: usize,
        position: usize,
        is_behind: bool,
    ) -> Result<bool, OutOfSteps> {
        let base = self.stack.len();
        let is_match = if is_behind {
            self.run::<true>(at, position)?
        } else {
            self.run::<false>(at, position)?
        };
        self.steps.take((self.stack.len() - base) / 4)?;
        self.stack
            .extract_if(base.., |frame| !matches!(frame, Frame::Restore { .. }))
            .for_each(drop);
        Ok(is_match)
    }

    #[inline]
    fn set(&mut self, register: usize, value: u32) -> Result<(), OutOfSteps> {
        match std::mem::replace(&mut self.registers[register], value) {
            old if old == value => Ok(()),
            old => self.push(Frame::Restore { register: register as u32, value: old }),
        }
    }

    #[inline]
    fn push_run(&mut self, run: usize, position: usize, spare: u32) -> Result<(), OutOfSteps> {
        if spare == 0 {
            return Ok(());
        }
        self.push(Frame::Run { run: run as u32, position: position as u32, spare })
    }

    #[inline]
    fn push(&mut self, frame: Frame) -> Result<(), OutOfSteps> {
        if self.stack.len() == MAX_FRAMES {
            return Err(OutOfSteps);
        }
        self.stack.push(frame);
        Ok(())
    }
}
