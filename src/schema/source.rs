//! The interface through which a language gets its schemas. An implementation finds, reads and
//! downloads them.

use std::sync::Arc;

use serde_json::Value;

use super::failure::LoadFailure;
use super::file::SchemaFile;
use super::set::Schemas;
use crate::lang::{Context, Document, Event, Feature, Result};
use crate::text::Uri;

/// How a document's schemas are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaChoice<'a> {
    /// The schemas are found from the settings and the document's name.
    Automatic,
    /// The document's own `$schema`, which is trusted no more than the document.
    Declared(&'a str),
    /// Like [`SchemaChoice::Automatic`], for a document that declares a Kubernetes resource type.
    Resource {
        /// Its `apiVersion`.
        api_version: &'a str,
        /// Its `kind`.
        kind: &'a str,
    },
    /// A path or URL that the user gave. It replaces any schema that would be found otherwise.
    Address(&'a str),
    /// Like [`SchemaChoice::Address`], but the user gave the schema's text.
    Text(&'a str),
}

/// Calls a function with each choice of schemas that a document makes.
pub type ForEachChoice<'a> =
    dyn Fn(&Document, &mut dyn FnMut(SchemaChoice<'_>) -> Result<()>) -> Result<()> + 'a;

/// Finds the schemas for documents. The language forwards editor events to it, and also the
/// requests that it declares in [`SchemaSource::features`].
#[allow(unused_variables, reason = "the names document the defaults' parameters")]
pub trait SchemaSource: Send + Sync {
    /// Returns the schemas that apply to a document.
    ///
    /// This runs on a worker thread and may block. Cached validation results stay valid for as long
    /// as it returns the same `Arc`.
    ///
    /// # Errors
    /// Fails if the work is cancelled.
    fn schemas(
        &self,
        doc: &Document,
        choice: SchemaChoice<'_>,
        cx: &Context,
    ) -> Result<Option<Arc<Schemas>>>;

    /// Whether a document is a template, which is not valid in its format until a tool renders it.
    fn is_template(&self, doc: &Document) -> bool {
        false
    }

    /// The features that this source adds to the language. It is called once.
    fn features(&self) -> &[Feature] {
        &[]
    }

    /// Handles an event from the editor.
    fn notice(&self, event: Event<'_>) {}

    /// Handles a request for a method listed in [`SchemaSource::features`]. `choices` enumerates
    /// the schema choices that a document makes.
    ///
    /// # Errors
    /// Fails if the work is cancelled or declined.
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
    /// The reference as written, without its fragment.
    pub written: String,
    /// The file that refers to it. A root has none.
    pub referrer: Option<Arc<SchemaFile>>,
}

/// The result of a [`FileRequest`]. If the file has no `$id`, its references are resolved against
/// its own URI.
pub type Fetched = Result<Arc<SchemaFile>, LoadFailure>;
