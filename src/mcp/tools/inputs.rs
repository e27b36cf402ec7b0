//! From the arguments that name a file, a text or a schema, to a document.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::call::{Call, Failed};
use crate::lang::{Document, Event};
use crate::schema::{SchemaSource, Schemas};
use crate::text::{Uri, clip};
use crate::workspace::gwdk::project_of;
use crate::workspace::names;
use crate::workspace::schemas::Loader;
use crate::workspace::shelf::Loan;
use crate::workspace::source::{self, ReadError};

const NAME_CHARS: usize = 200;
const NAMED_SCHEMAS: usize = 16;
/// No system takes a longer path, and looking for the nearest folder of one would be slow.
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Json,
    Jsonc,
    Jsonl,
    Gwdk,
}

impl Language {
    fn id(self) -> &'static str {
        names::LANGUAGES[self as usize]
    }
}

/// A file, or text in the place of one.
#[derive(Deserialize, JsonSchema)]
pub struct Source {
    /// The file's path. Give this or `text`.
    pub path: Option<String>,
    /// The content itself. It needs `language` or `filename`.
    pub text: Option<String>,
    /// The language of `text`, or of a file whose name misleads.
    language: Option<Language>,
    /// The path that `text` is meant for, which gives it a language, a schema and a style.
    filename: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum GivenSchema {
    Written(String),
    Object(Map<String, Value>),
}

impl JsonSchema for GivenSchema {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "GivenSchema".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        // Some clients reject every tool if a parameter has two types. An object is still accepted.
        schemars::json_schema!({ "type": "string" })
    }
}

/// A schema that came as an argument. The loader has it as an open document until this is dropped.
pub struct OpenSchema<'a>(&'a Loader, Uri);

impl Drop for OpenSchema<'_> {
    fn drop(&mut self) {
        self.0.notice(Event::Closed(&self.1));
    }
}

/// Whether a value has a whole number that needs every digit of a double, and so may have had more.
fn may_be_rounded(value: &Value) -> bool {
    const DIGITS: usize = 15;
    // The usual bounds are not in doubt: those of 64 bits arrive whole, and those of floats are larger.
    match value {
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map(f64::abs).is_some_and(|it| {
                (1e15..1e38).contains(&it) && format!("{it:.0$e}", DIGITS - 1).parse() != Ok(it)
            })
        }
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(members) => members.values().any(may_be_rounded),
        _ => false,
    }
}

fn about(name: &str, error: impl std::fmt::Display) -> Failed {
    Failed(format!("{}: {error}", clip(name, NAME_CHARS)))
}

impl Call<'_> {
    fn resolve(&self, written: &str) -> Result<PathBuf, Failed> {
        if written.is_empty() || written.len() > MAX_PATH_BYTES {
            return Err(Failed(format!("A path must have from 1 to {MAX_PATH_BYTES} bytes.")));
        }
        let from_uri = written.starts_with("file:").then(|| Uri::new(written).to_file_path());
        let path = from_uri.flatten().unwrap_or_else(|| written.into());
        let root = self.tools.folder().display();
        let outside = || about(written, format!("{} That is {root}.", ReadError::OutsideRoot));
        self.tools.root.resolve(&path).ok_or_else(outside)
    }

    fn language_of(path: &Path, given: Option<Language>) -> &'static str {
        let by_name = || names::language_id(&Uri::from_file_path(path));
        given.map(Language::id).or_else(by_name).unwrap_or(names::JSON)
    }

    pub fn file(&self, written: &str, language: Option<Language>) -> Result<Loan, Failed> {
        let path = self.resolve(written)?;
        let loan = self.tools.shelf.get(&path, Call::language_of(&path, language), &self.cx);
        loan.map_err(|error| about(written, error))
    }

    /// The same for a tool that only JSON has.
    pub fn json_file(&self, written: &str, language: Option<Language>) -> Result<Loan, Failed> {
        let loan = self.file(written, language)?;
        if *loan.doc.language_id == *names::GWDK {
            return Err(about(
                written,
                "This tool is for JSON. For .gwdk, use `outline` or `check`.",
            ));
        }
        Ok(loan)
    }

    /// An empty JSON document for a file that has yet to be written. A file that is there has none.
    pub fn unwritten(&self, written: &str, language: Option<Language>) -> Option<Loan> {
        let path = self.resolve(written).ok().filter(|path| path.symlink_metadata().is_err())?;
        let language_id =
            Some(Call::language_of(&path, language)).filter(|&id| id != names::GWDK)?;
        Some(Document::new(Uri::from_file_path(&path), language_id, "".into()).into())
    }

    pub fn source(&self, source: &Source) -> Result<Loan, Failed> {
        let (uri, language_id, text) = match (source, source.language) {
            (Source { path: Some(path), text: None, .. }, language) => {
                return self.file(path, language);
            }
            (Source { path: None, text: Some(text), filename: Some(name), .. }, language) => {
                let path = self.resolve(name)?;
                (Uri::from_file_path(&path), Call::language_of(&path, language), text)
            }
            (Source { path: None, text: Some(text), .. }, Some(language)) => {
                (Uri::new("untitled:text"), language.id(), text)
            }
            _ => {
                return Err(Failed(format!(
                    "Give either `path`, or `text` with `language` ({}) or `filename`.",
                    names::LANGUAGES.join(", ")
                )));
            }
        };
        let read = source::read(
            text.as_bytes(),
            Some(text.len() as u64),
            self.cx.limits.max_document_bytes,
        );
        let (text, charset) = read.map_err(|error| about("text", error))?;
        let mut loan = Loan::from(Document::new(uri, language_id, text));
        loan.charset = charset;
        Ok(loan)
    }

    /// Gives a document the caller's schema, if there is one. A schema that does not load fails the call.
    pub fn choose_schema(
        &self,
        doc: &mut Document,
        schema: Option<GivenSchema>,
    ) -> Result<Option<OpenSchema<'_>>, Failed> {
        let (tools, mut open) = (self.tools, None);
        let mut open_text = |text: String| {
            let number = tools.given_schemas.fetch_add(1, Relaxed);
            let uri =
                Uri::from_file_path(&tools.folder().join(format!("schema-argument-{number}")));
            let schema = Document::new(uri.clone(), names::JSON, text.as_str().into());
            tools.loader.notice(Event::Opened(&schema));
            open.insert(OpenSchema(&tools.loader, uri)).1.as_str().to_owned()
        };
        let address = match schema {
            None => return Ok(None),
            Some(_) if *doc.language_id == *names::GWDK => {
                return Err(Failed("`schema` is for JSON. A .gwdk file has none.".into()));
            }
            Some(GivenSchema::Object(object)) if object.values().any(may_be_rounded) => {
                return Err(Failed(
                    "`schema` has a number too long to arrive exactly. Give the schema as a string of JSON, or in a file.".into(),
                ));
            }
            Some(GivenSchema::Object(object)) => open_text(Value::Object(object).to_string()),
            Some(GivenSchema::Written(text)) if text.trim_start().starts_with('{') => {
                open_text(text)
            }
            Some(GivenSchema::Written(url)) if url.contains("://") => url,
            Some(GivenSchema::Written(path)) => self.resolve(&path)?.to_string_lossy().into_owned(),
        };
        doc.schema = Some(address.into());
        self.schemas(doc)?;
        Ok(open)
    }

    /// A document's schemas, unless it has none. It fails if it has some and none loads.
    pub fn schemas(&self, doc: &Document) -> Result<Option<Arc<Schemas>>, Failed> {
        let schemas = self.tools.json.schemas_for(doc, &self.cx)?;
        let unusable = schemas.as_deref().filter(|schemas| schemas.roots().next().is_none());
        match unusable.and_then(|schemas| schemas.failures().first()) {
            Some(failure) => Err(Failed(failure.message.clone())),
            None => Ok(schemas),
        }
    }

    /// What a caller would call a document's schemas.
    pub fn schema_names(
        &self,
        doc: &Document,
        open: Option<&OpenSchema<'_>>,
    ) -> Result<Vec<String>, Failed> {
        if open.is_some() {
            return Ok(vec!["(given)".into()]);
        }
        let name = |uri: Uri| {
            let path = uri.to_file_path();
            let inner =
                path.as_deref().and_then(|path| path.strip_prefix(self.tools.folder()).ok());
            clip(&inner.map_or(uri.as_str().into(), Path::to_string_lossy), NAME_CHARS)
        };
        Ok(self
            .tools
            .loader
            .schemas_of(doc, &self.cx)?
            .into_iter()
            .take(NAMED_SCHEMAS)
            .map(name)
            .collect())
    }

    /// Whether a `.gwdk` document is in no project that lies within the root.
    pub fn lacks_project(&self, doc: &Document) -> bool {
        let path = doc.uri.to_file_path().unwrap_or_default();
        path.parent().and_then(|folder| project_of(folder, &self.tools.root)).is_none()
    }

    /// A word for a document whose values are only a best reading.
    pub fn doubt(&self, doc: &Document) -> Result<Option<String>, Failed> {
        let is_undecodable = doc.text.first_replaced(0..doc.text.len()).is_some();
        let is_broken = is_undecodable || self.tools.json.is_broken(doc, &self.cx)?;
        Ok(is_broken
            .then(|| "The file has syntax errors, so this is a best reading: call `check`.".into()))
    }
}
