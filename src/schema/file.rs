//! A parsed schema file, and where the references in it lead.

use std::ops::Deref;
use std::sync::OnceLock;

use super::draft::Draft;
use super::resources::{Resources, split};
use crate::text::{Text, Uri};
use crate::values::{ParsedFile, Value};

/// Parses a schema's text. It never fails: a syntax error is reported when the file is compiled.
pub type ParseSchema = fn(Uri, Text) -> SchemaFile;

/// A schema file, which any number of compiled sets can share.
pub struct SchemaFile {
    parsed: ParsedFile,
    resources: [OnceLock<Resources>; Draft::COUNT],
}

impl From<ParsedFile> for SchemaFile {
    fn from(parsed: ParsedFile) -> Self {
        SchemaFile { parsed, resources: Default::default() }
    }
}

impl Deref for SchemaFile {
    type Target = ParsedFile;

    fn deref(&self) -> &ParsedFile {
        &self.parsed
    }
}

impl std::fmt::Debug for SchemaFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SchemaFile({}, {:?})", self.uri(), self.text())
    }
}

/// The target of a reference.
pub enum Target<'a> {
    /// A value in the same file.
    Here(Value<'a>),
    /// Another file's URI, and the fragment to pass to [`SchemaFile::find`] on that file.
    Elsewhere(Uri, String),
}

impl SchemaFile {
    /// Resolves a `$ref` that is written at `offset`. Returns `None` if it is invalid, or if it
    /// points into this file at something that does not exist.
    pub fn resolve(&self, offset: usize, reference: &str) -> Option<Target<'_>> {
        let resources = self.resources(Draft::Lenient);
        let (address, fragment) = split(reference);
        match resources.address(resources.around(offset), address)? {
            Ok(resource) => resources.all[resource].find(self, fragment).map(Target::Here),
            Err(uri) => Some(Target::Elsewhere(uri, fragment.into())),
        }
    }

    /// The `$ref` values that [`SchemaFile::resolve`] cannot resolve.
    pub(crate) fn dangling_references(&self) -> impl Iterator<Item = Value<'_>> {
        let references = self.resources(Draft::Lenient).references.iter();
        references.map(|&at| self.value(at)).filter(|reference| {
            reference.as_str().is_some_and(|to| self.resolve(reference.span().start, to).is_none())
        })
    }

    /// The value that a URI fragment names. The fragment is a JSON pointer or an anchor, or is
    /// empty for the root.
    pub fn find(&self, fragment: &str) -> Option<Value<'_>> {
        self.resources(Draft::Lenient).all[0].find(self, fragment)
    }

    /// The approximate memory use, in bytes.
    pub fn bytes(&self) -> usize {
        let resources = self.resources.iter().filter_map(OnceLock::get).map(|found| found.bytes);
        self.parsed.bytes() + resources.sum::<usize>()
    }

    /// Its `$id`, or draft 4's `id`, as written.
    pub fn id(&self) -> Option<&str> {
        self.root().get("$id").or_else(|| self.root().get("id"))?.as_str()
    }

    /// Whether it has no syntax error and holds an object or a boolean, as a schema does.
    pub fn is_valid(&self) -> bool {
        self.first_error().is_none() && self.root().is_schema()
    }

    /// The offset of the first text that could not be decoded. Descriptions, titles and comments
    /// are ignored, because they do not affect validation.
    pub(super) fn first_undecodable(&self) -> Option<usize> {
        const PROSE: [&str; 4] = ["description", "markdownDescription", "title", "$comment"];
        self.text().first_replaced(0..self.text().len())?;
        (0..self.value_count() as u32).map(|at| self.value(at)).find_map(|value| {
            let is_data = !value.kind().is_container() && !PROSE.contains(&value.key());
            let mut spans = value.key_span().into_iter().chain(is_data.then(|| value.span()));
            spans.find_map(|span| self.text().first_replaced(span))
        })
    }

    /// The file's resources, given the draft to assume if the file declares none.
    pub(super) fn resources(&self, draft: Draft) -> &Resources {
        self.resources[draft as usize].get_or_init(|| Resources::scan(self, draft))
    }
}
