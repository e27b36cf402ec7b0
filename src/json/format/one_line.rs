//! Keeping a container on one line when it has no comments and fits: `[1, 2]` and `{ "a": 1 }`.

use crate::values::{Role, Tape, Token, Tree, Type};

/// Wider settings are reduced to this, which bounds the lookahead from each bracket.
const MAX_WIDTH: usize = 1000;

pub struct OneLine {
    width: usize,
    /// The columns that the last key takes, with its colon and space.
    key_width: usize,
    /// The depth of the container that is being kept on one line.
    within: Option<usize>,
    last: Role,
}

/// The space between two tokens on one line.
fn space(last: Role, next: Role, written: &str) -> &'static str {
    match (last, next) {
        (_, Role::Close) if last.opens() || written == "]" => "",
        (_, Role::Close) | (Role::Value(Type::Object) | Role::Comma | Role::Colon, _) => " ",
        _ => "",
    }
}

fn columns(written: &str) -> usize {
    written.chars().take(MAX_WIDTH + 1).count()
}

impl OneLine {
    pub fn new(width: usize) -> Self {
        OneLine { width: width.min(MAX_WIDTH), key_width: 0, within: None, last: Role::Comma }
    }

    /// The whitespace in front of a token, if it is within a container on one line.
    pub fn gap(&self, tape: &Tape, token: &Token) -> Option<&'static str> {
        self.within.map(|_| space(self.last, token.role, tape.beginning(token)))
    }

    /// Moves past a token whose line is indented by `indent` columns.
    pub fn pass(&mut self, tree: &Tree, tape: &Tape, at: usize, indent: usize) {
        let token = &tape.tokens[at];
        self.last = token.role;
        match (token.role, self.within) {
            (Role::Close, Some(depth)) if depth == token.depth() => self.within = None,
            (Role::Key, None) => self.key_width = columns(tape.written(token)) + ": ".len(),
            (role, None) if role.opens() => {
                let column = indent + if token.starts_item { 0 } else { self.key_width };
                let fits = fits(tree, tape.block, at, self.width.saturating_sub(column));
                self.within = fits.then_some(token.depth());
            }
            _ => {}
        }
    }
}

/// Whether the container that opens at a token, with any comma after it, takes at most `room` columns.
fn fits(tree: &Tree, block: usize, mut at: usize, room: usize) -> bool {
    let (mut used, mut open, mut last) = (0, 0usize, None);
    for block in block..tree.blocks().len() {
        let tape = tree.tape(block);
        for token in &tape.tokens[std::mem::take(&mut at)..] {
            if open == 0 && last.is_some() {
                return used + usize::from(token.role == Role::Comma) <= room;
            }
            let written = tape.beginning(token);
            used +=
                last.replace(token.role).map_or(0, |last| space(last, token.role, written).len());
            used += columns(written);
            open = open + usize::from(token.role.opens()) - usize::from(token.role == Role::Close);
            if used > room || token.role.is_comment() {
                return false;
            }
        }
    }
    true
}
