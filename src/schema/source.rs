//! Where schemas come from: what the language asks of whoever reads and downloads them.

use std::sync::Arc;

use serde_json::Value;

use super::failure::LoadFailure;
use super::file::SchemaFile;
use super::set::Schemas;
use crate::lang::{Context, Document, Event, Feature, Result};
use crate::text::Uri;

/// What decides a document's schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaChoice<'a> {
    /// Nothing in particular, so they are found from the settings and the document's name.
    Automatic,
    /// The document's own `$schema`, which is trusted no more than the document.
    Declared(&'a str),
    /// As for [`SchemaChoice::Automatic`], in a document that says which Kubernetes resource it is.
    Resource {
        /// Its `apiVersion`.
        api_version: &'a str,
        /// Its `kind`.
        kind: &'a str,
    },
    /// A path or URL that the user gave, in the place of any schema that would be found.
    Address(&'a str),
    /// The same, as the schema's own text.
    Text(&'a str),
}

/// Calls a function with each choice of schemas that a document makes.
pub type ForEachChoice<'a> =
    dyn Fn(&Document, &mut dyn FnMut(SchemaChoice<'_>) -> Result<()>) -> Result<()> + 'a;

/// Finds the schemas of documents. The language forwards its events and own requests to it.
#[allow(unused_variables, reason = "the names document the defaults' parameters")]
pub trait SchemaSource: Send + Sync {
    /// The schemas that apply to a document.
    ///
    /// It runs on a worker and may block. Verdicts are kept for as long as it gives the same `Arc`.
    ///
    /// # Errors
    /// If the work is cancelled.
    fn schemas(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>>;

    /// Whether a document is a template, which is not in its format until some tool has filled it in.
    fn is_template(&self, doc: &Document) -> bool {
        false
    }

    /// What it adds to the language's features. It is asked once.
    fn features(&self) -> &[Feature] {
        &[]
    }

    /// Hears of something that happened in the editor.
    fn notice(&self, event: Event<'_>) {}

    /// Answers a method that it listed in [`SchemaSource::features`]. `choices` gives what a document
    /// says of its own schemas.
    ///
    /// # Errors
    /// If the work is cancelled or declined.
    fn request(
        &self,
        method: &str,
        params: &Value,
        open: &[Document],
        choices: &ForEachChoice<'_>,
        cx: &Context,
    ) -> Result<Value> {
        Ok(Value::Null)
    }
}

/// The same schemas for every document.
impl SchemaSource for Arc<Schemas> {
    fn schemas(
        &self,
        _: &Document,
        _: SchemaChoice<'_>,
        _: &Context,
    ) -> Result<Option<Arc<Schemas>>> {
        Ok(Some(self.clone()))
    }
}

/// A file that [`Schemas::compile`] needs.
#[derive(Clone, Debug)]
pub struct FileRequest {
    /// Its absolute URI, with no fragment.
    pub uri: Uri,
    /// The reference as written, less its fragment.
    pub written: String,
    /// The file that refers to it. A root has none.
    pub referrer: Option<Arc<SchemaFile>>,
}

/// The answer to a [`FileRequest`]. References in a file with no `$id` start from the file's own URI.
pub type Fetched = Result<Arc<SchemaFile>, LoadFailure>;
