//! Editing features that work on values, and so are the same for every data format.
//!
//! [`DataLanguage`] implements [`Language`](crate::Language) for all of them. A `Format` supplies
//! only the syntax: how the text is parsed, which syntax errors it has, and how a key or a value is
//! written. Values are passed to a format in JSON notation.

mod applied;
mod choice;
mod colors;
mod completion;
mod current_settings;
mod documentation;
mod domain;
pub(crate) mod explore;
mod findings;
mod fixes;
mod format;
mod hover;
mod language;
mod outline;
pub(crate) mod pointer;
pub(crate) mod ranges;
mod references;
mod search;
mod settings;
mod validation;

pub(crate) use self::choice::{find_schemas, for_each_choice};
pub(crate) use self::completion::{Cursor, Slot, Suggestion, Template, literal};
pub(crate) use self::current_settings::CurrentSettings;
pub(crate) use self::fixes::Change;
pub(crate) use self::format::{
    Format, FormatSettings, ParsedDocument, RecordChoices, VisitCursor, Writer,
};
pub use self::language::DataLanguage;
pub(crate) use self::settings::ValidationSettings;
