//! Results that can refer to other files. Each carries the text that its offsets refer to.

use super::SymbolKind;
use crate::text::{Edit, Span, Text, Uri};

/// A span of a file, which need not be open.
#[derive(Clone, Debug)]
pub struct Location {
    /// The file.
    pub uri: Uri,
    /// The text that `span` refers to.
    pub text: Text,
    /// The place.
    pub span: Span,
}

/// A declaration, as a search of the whole workspace lists it.
#[derive(Clone, Debug)]
pub struct WorkspaceSymbol {
    /// Its name.
    pub name: String,
    /// What it is.
    pub kind: SymbolKind,
    /// The name of what holds it.
    pub container: Option<String>,
    /// Where its name is.
    pub location: Location,
}

/// The changes to one file.
#[derive(Clone, Debug)]
pub struct FileEdits {
    /// The file.
    pub uri: Uri,
    /// The text that the edits' spans refer to.
    pub text: Text,
    /// The edits, in order and without overlaps.
    pub edits: Vec<Edit>,
    /// The name that the file takes after the edits, if that changes too.
    pub moves_to: Option<Uri>,
}
