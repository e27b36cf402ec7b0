//! What can be wrong with YAML text, and how to say it.

use crate::text::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub kind: ErrorKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Tab,
    /// A line with `found` spaces, whose neighbours have `expected`.
    Indentation {
        found: u32,
        expected: u32,
    },
    StrayLine,
    MissingColon,
    MissingSpaceAfterColon,
    MissingDash,
    MissingSpaceAfterDash,
    UnexpectedItem,
    ColonInValue,
    CollectionOnSameLine,
    LongKey,
    UnclosedQuote,
    BadEscape,
    ReservedStart,
    TrailingText,
    CommentWithoutSpace,
    UnclosedBracket,
    WrongBracket,
    MissingComma,
    ExtraComma,
    UnexpectedColon,
    BadBlockHeader,
    LongBlankLine,
    EmptyName,
    RepeatedProperty,
    AliasWithProperties,
    BadTag,
    UnknownHandle,
    BadDirective,
    RepeatedDirective,
    MisplacedDirective,
    MissingDocumentStart,
    AfterRoot,
    Conflict,
    ControlCharacter,
    TooDeep,
    UnknownAlias,
    TagMismatch,
    /// The rest are not errors in YAML. This one is an alias whose value is too large to check.
    NotExpanded,
    /// The value of `<<` is not a mapping or a list of them, which loaders refuse.
    NotMergeable,
    FlowMappingForbidden,
    FlowSequenceForbidden,
    KeyOutOfOrder,
}

impl ErrorKind {
    /// Whether the text is not valid YAML.
    pub fn is_invalid(self) -> bool {
        !matches!(
            self,
            Self::NotExpanded
                | Self::NotMergeable
                | Self::FlowMappingForbidden
                | Self::FlowSequenceForbidden
                | Self::KeyOutOfOrder
        )
    }

    /// The message for the user. `written` is the start of the text that the error covers.
    pub fn message(self, written: &str, max_depth: usize) -> String {
        let first = written.chars().next().unwrap_or(' ');
        let fixed = match self {
            Self::Tab => "YAML does not allow tabs for indentation. Use spaces.",
            Self::Indentation { found, expected } => {
                let plural = if found == 1 { "" } else { "s" };
                return format!(
                    "Wrong indentation: this line has {found} space{plural}, but the entries \
                     beside it have {expected}."
                );
            }
            Self::StrayLine => "This line belongs to no key or list item. Check its indentation.",
            Self::MissingColon => "Expected a colon after the key.",
            Self::MissingSpaceAfterColon => "Expected a space after the key's colon.",
            Self::MissingDash => "Expected a dash and a space, as this line is in a list.",
            Self::MissingSpaceAfterDash => "Expected a space after the list item's dash.",
            Self::UnexpectedItem => {
                "Expected a key, but found a list item. A list needs a key of its own above it."
            }
            Self::ColonInValue => {
                "A colon and a space start a mapping, which cannot begin on this line. Put the value in quotes, or move the key to a new line."
            }
            Self::CollectionOnSameLine => {
                "A list or a mapping cannot begin on this line. Move it to the next line, or put the value in quotes."
            }
            Self::LongKey => "A key longer than 1,024 characters must follow a question mark.",
            Self::UnclosedQuote => "This string has no closing quote.",
            Self::BadEscape => {
                return format!(
                    r"{written} is not an escape. Write a backslash as \\, or use single quotes."
                );
            }
            Self::ReservedStart => {
                return format!("A value that starts with {first} must be in quotes.");
            }
            Self::TrailingText => {
                return format!("Expected the end of the line, but found {written}");
            }
            Self::CommentWithoutSpace => "A comment needs a space before its #.",
            Self::UnclosedBracket => match first {
                '[' => "This list is not closed: expected ].",
                '{' => "This mapping is not closed: expected }.",
                _ => "A bracket is not closed: expected ] or } after this.",
            },
            Self::WrongBracket if first == '}' => "Expected ] to close the list, but found }.",
            Self::WrongBracket => "Expected } to close the mapping, but found ].",
            Self::MissingComma => "Expected a comma before this.",
            Self::ExtraComma => "Expected a value before this comma.",
            Self::UnexpectedColon => {
                "This colon has no key on its line. Add a comma before the key, or put the value in quotes."
            }
            Self::BadBlockHeader => {
                "Only +, - and one digit may follow | or >. The text starts on the next line."
            }
            Self::LongBlankLine => {
                "This blank line has more spaces than the first line of text after it."
            }
            Self::EmptyName => {
                return format!(
                    "Expected a name after {first}. A value that starts with {first} must be in quotes."
                );
            }
            Self::RepeatedProperty => "A value can have only one anchor and one tag.",
            Self::AliasWithProperties => "An alias cannot have an anchor or a tag.",
            Self::BadTag => {
                "This is not a valid tag. A value that starts with ! must be in quotes."
            }
            Self::UnknownHandle => {
                return format!(
                    "No %TAG directive of this document declares the prefix of {written}."
                );
            }
            Self::BadDirective => {
                "Expected %YAML and a version such as 1.2, or %TAG, a handle and a prefix."
            }
            Self::RepeatedDirective => "This document already has this directive.",
            Self::MisplacedDirective => {
                "A directive must come before its document. End the previous one with a line of three dots."
            }
            Self::MissingDocumentStart => "Expected --- after the directives.",
            Self::AfterRoot => {
                "Expected the end of the document, which holds one value. Start another with ---."
            }
            Self::Conflict => "This is an unresolved merge conflict.",
            Self::ControlCharacter => {
                return format!(
                    "The control character U+{:04X} must be written as an escape in double quotes.",
                    u32::from(first)
                );
            }
            Self::TooDeep => {
                return format!(
                    "Nesting goes past the limit of {max_depth} levels here, so the deeper part is \
                     not analysed. To raise the limit, start plimsoll with --max-document-depth."
                );
            }
            Self::UnknownAlias => {
                return format!(
                    "The alias {written} has no anchor before it in this document. If it is meant as text, put it in quotes."
                );
            }
            Self::TagMismatch => return format!("This value is not a valid {written}."),
            Self::NotExpanded => {
                "Aliases expand to too much data here, so this one and perhaps later ones are not checked against the schema. Each anchored value is still checked where it is written."
            }
            Self::NotMergeable => {
                "The value of << must be a mapping or a list of mappings. An alias starts with *."
            }
            Self::FlowMappingForbidden => {
                "A mapping in braces is forbidden by yaml.style.flowMapping."
            }
            Self::FlowSequenceForbidden => {
                "A list in brackets is forbidden by yaml.style.flowSequence."
            }
            Self::KeyOutOfOrder => {
                return format!("The key {written} is out of alphabetical order.");
            }
        };
        fixed.into()
    }
}
