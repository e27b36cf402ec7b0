//! All that the parser carries from one chunk of text to the next.

use super::events::{Collection, YamlVersion};

/// What a collection expects next. A block collection is only ever `AfterKey` or `Done`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Entry,
    /// The key after a `?`.
    Key,
    AfterKey,
    Value,
    Done,
}

/// The indentation of a line that was accepted into a collection with an error. Further lines like
/// it are the same mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tolerated {
    None,
    Spaces(isize),
    /// So many bytes of white space, with a tab among them.
    Tabs(isize),
}

/// An open collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub collection: Collection,
    pub phase: Phase,
    /// The column of its entries. A flow collection has that of the block around it, or -1.
    pub indent: isize,
    pub tolerated: Tolerated,
    pub has_several_entries: bool,
    /// Where it starts, unless that is in an earlier chunk.
    pub start: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    BetweenDocuments,
    AfterDirectives,
    InDocument,
}

/// It holds no offsets, so an edit changes it only if the edit changes the structure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub(super) stage: Stage,
    pub(super) frames: Vec<Frame>,
    pub(super) version: Option<YamlVersion>,
    /// The handles and prefixes of the document's `%TAG` directives.
    pub(super) handles: Vec<(Box<str>, Box<str>)>,
    /// Whether the parser is at a line with content, and has closed whatever ends before it.
    pub(super) is_line_placed: bool,
    /// What to add to a column of the current line to undo its wrong indentation.
    pub(super) shift: isize,
    pub(super) line_has_error: bool,
    pub(super) previous_line_has_error: bool,
    pub(super) is_in_conflict: bool,
    /// Whether a look ahead has shown that the open flow collections are closed.
    pub(super) is_flow_closed: bool,
}
