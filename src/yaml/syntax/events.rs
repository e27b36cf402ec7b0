//! What the parser reports.

use super::error::SyntaxError;
use crate::text::Span;

/// The version of YAML, which decides what type a plain scalar has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum YamlVersion {
    V1_1,
    #[default]
    V1_2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collection {
    BlockMapping,
    BlockSequence,
    FlowMapping,
    FlowSequence,
    /// A mapping of one entry with no braces, as in `[a: b]`.
    FlowPair,
}

impl Collection {
    pub fn is_mapping(self) -> bool {
        !matches!(self, Collection::BlockSequence | Collection::FlowSequence)
    }

    pub fn is_block(self) -> bool {
        matches!(self, Collection::BlockMapping | Collection::BlockSequence)
    }
}

/// What a tag means once its handle is resolved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tag {
    #[default]
    None,
    /// `!!str`, a lone `!`, and the standard tags whose JSON form is a string.
    String,
    Integer,
    Float,
    Boolean,
    Null,
    Merge,
    /// A standard tag for a mapping or a sequence.
    Collection,
    /// A tag that only the file's reader understands.
    Custom,
}

/// A node's anchor and tag. Each span includes the `&` or `!`, and is empty if there is none.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    pub anchor: Span,
    pub tag_span: Span,
    pub tag: Tag,
}

impl Properties {
    pub const NONE: Properties = Properties { anchor: 0..0, tag_span: 0..0, tag: Tag::None };

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.anchor.end == 0 && self.tag_span.end == 0
    }

    /// Where the first of them starts.
    pub fn start(&self) -> Option<usize> {
        let present = [&self.anchor, &self.tag_span].into_iter().filter(|span| span.end > 0);
        present.map(|span| span.start).min()
    }
}

/// Which of a block scalar's final line breaks are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chomping {
    Strip,
    Clip,
    Keep,
}

/// The layout of a literal or folded scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockLayout {
    pub is_folded: bool,
    pub chomping: Chomping,
    pub indent: usize,
    /// Whether the header gives the indentation as a digit.
    pub has_indent_digit: bool,
    /// The lines after the header, with any empty ones at the end.
    pub body_start: usize,
    pub body_end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A plain scalar with an empty span is a node that was left out.
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Block(BlockLayout),
    /// Text with a syntax error, whose value is unknown.
    Invalid,
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub span: Span,
    pub style: Style,
    /// Whether the text, less any quotes, is the value, and could stand in a JSON string as it is.
    pub is_verbatim: bool,
}

impl Scalar {
    pub fn empty(at: usize) -> Scalar {
        Scalar { span: at..at, style: Style::Plain, is_verbatim: true }
    }

    pub fn invalid(span: Span) -> Scalar {
        Scalar { span, style: Style::Invalid, is_verbatim: false }
    }
}

/// Text that is neither a scalar, an alias nor a bracket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `-`, `?`, or the `:` that starts a line.
    Indicator,
    /// The `:` after a key.
    Colon,
    Comma,
    /// An anchor or a tag.
    Property,
    Comment,
    /// `---`, `...` or a directive.
    Marker,
}

/// Receives what the parser finds.
///
/// Whatever the text, each document has exactly one node, each collection is closed, and each key
/// has a value.
pub trait Sink {
    fn document_start(&mut self, _version: Option<YamlVersion>) {}

    fn document_end(&mut self) {}

    fn stream_end(&mut self) {}

    /// The span is the bracket, or is empty if the collection has none.
    fn open(&mut self, collection: Collection, span: Span, properties: &Properties);

    /// The span is the bracket, or else is empty and at the end of the last node.
    fn close(&mut self, span: Span);

    fn scalar(&mut self, scalar: &Scalar, properties: &Properties);

    /// The span includes the `*`.
    fn alias(&mut self, span: Span);

    fn token(&mut self, _token: Token, _span: Span) {}

    fn error(&mut self, error: SyntaxError);

    /// Whether the parser may stop here.
    fn can_pause(&self) -> bool {
        true
    }
}
