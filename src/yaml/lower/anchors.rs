//! The anchors in scope while a chunk is lowered, and the budget for expanding them.

use std::sync::Arc;

use foldhash::HashMap;

/// The most that aliases can expand to in a burst.
const MAX_CREDIT: usize = 4 << 20;
/// What each byte of source adds to the budget.
const CREDIT_PER_BYTE: usize = 2;

/// What an anchor's name stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Anchored {
    Json(Arc<str>),
    /// The node is too large, or the budget was used up.
    TooLarge,
    /// The node is inside one that is not lowered.
    Unknown,
}

pub type AnchorTable = HashMap<Arc<str>, Anchored>;

/// The names that a chunk looked for in earlier chunks, and what it found.
pub type Imports = HashMap<Arc<str>, Option<Anchored>>;

/// A token bucket. It refills as the parser advances, so the JSON grows at most in proportion to the
/// source, and the bucket is soon full again after an edit, wherever that was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    credit: usize,
    /// The offset up to which it has been refilled.
    refilled_to: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Budget { credit: MAX_CREDIT, refilled_to: 0 }
    }
}

impl Budget {
    fn refill(&mut self, at: usize) {
        let earned = at.saturating_sub(self.refilled_to).saturating_mul(CREDIT_PER_BYTE);
        self.credit = self.credit.saturating_add(earned).min(MAX_CREDIT);
        self.refilled_to = self.refilled_to.max(at);
    }

    /// Takes `bytes` at the source offset `at`, if there are so many.
    pub fn spend(&mut self, bytes: usize, at: usize) -> bool {
        self.refill(at);
        self.credit.checked_sub(bytes).map(|left| self.credit = left).is_some()
    }

    /// Prepares for a chunk that starts at `at`.
    pub fn rebase(&mut self, at: usize) {
        self.refill(at);
        self.refilled_to = 0;
    }
}

pub struct Scope<'a> {
    /// The anchors of this chunk that are in scope. Each has the offset of its definition.
    local: HashMap<Arc<str>, (usize, Anchored)>,
    earlier: &'a mut dyn FnMut(&str) -> Option<Anchored>,
    pub imports: Imports,
    /// Whether a document has started in this chunk, so that earlier anchors are out of scope.
    pub is_new_document: bool,
}

impl<'a> Scope<'a> {
    pub fn new(earlier: &'a mut dyn FnMut(&str) -> Option<Anchored>) -> Self {
        Scope {
            local: HashMap::default(),
            earlier,
            imports: Imports::default(),
            is_new_document: false,
        }
    }

    pub fn start_document(&mut self) {
        self.local.clear();
        self.is_new_document = true;
    }

    /// Defines the anchor at offset `at`, unless a later one has taken its name.
    pub fn define(&mut self, name: &str, at: usize, value: Anchored) {
        match self.local.get_mut(name) {
            Some(defined) if defined.0 > at => {}
            Some(defined) => *defined = (at, value),
            None => drop(self.local.insert(name.into(), (at, value))),
        }
    }

    pub fn get(&mut self, name: &str) -> Option<Anchored> {
        if let Some((_, value)) = self.local.get(name) {
            return Some(value.clone());
        } else if self.is_new_document {
            return None;
        } else if let Some(found) = self.imports.get(name) {
            return found.clone();
        }
        let found = (self.earlier)(name);
        self.imports.insert(name.into(), found.clone());
        found
    }

    /// The anchors that later chunks can use.
    pub fn exports(&mut self) -> AnchorTable {
        self.local.drain().map(|(name, (_, value))| (name, value)).collect()
    }
}
