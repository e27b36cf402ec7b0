//! From the arguments that name a file, a text or a schema, to a document.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::call::{ToolCall, ToolError};
use crate::lang::{Document, FileType};
use crate::service::{SchemaChoice, Values};
use crate::text::{Uri, clip};
use crate::workspace::file_cache::CachedDocument;
use crate::workspace::source::{self, ReadError};

const NAME_CHARS: usize = 200;
const NAMED_SCHEMAS: usize = 16;
/// No system takes a longer path, and looking for the nearest folder of one would be slow.
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Language(FileType);

impl TryFrom<String> for Language {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        FileType::from_id(&id).map(Language).ok_or("unknown language")
    }
}

impl JsonSchema for Language {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Language".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", "enum": Vec::from_iter(FileType::ids()) })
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

/// The argument `schema`, once it has been checked.
pub enum SchemaArgument {
    Absent,
    Address(String),
    Text(String),
}

impl SchemaArgument {
    pub fn choice(&self) -> SchemaChoice<'_> {
        match self {
            SchemaArgument::Absent => SchemaChoice::Automatic,
            SchemaArgument::Address(address) => SchemaChoice::Address(address),
            SchemaArgument::Text(text) => SchemaChoice::Text(text),
        }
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

fn about(name: &str, error: impl std::fmt::Display) -> ToolError {
    ToolError(format!("{}: {error}", clip(name, NAME_CHARS)))
}

impl ToolCall<'_> {
    fn resolve(&self, written: &str) -> Result<PathBuf, ToolError> {
        if written.is_empty() || written.len() > MAX_PATH_BYTES {
            return Err(ToolError(format!("A path must have from 1 to {MAX_PATH_BYTES} bytes.")));
        }
        let from_uri = written.starts_with("file:").then(|| Uri::new(written).to_file_path());
        let path = from_uri.flatten().unwrap_or_else(|| written.into());
        let root = self.tools.folder().display();
        let outside = || about(written, format!("{} That is {root}.", ReadError::OutsideRoot));
        self.tools.root.resolve(&path).ok_or_else(outside)
    }

    fn file_type(path: &Path, given: Option<Language>) -> FileType {
        let uri = Uri::from_file_path(path);
        match (given, FileType::from_name(&uri)) {
            // Models say "json" of any file with that extension, whatever its reader allows.
            (
                Some(Language(FileType::Json)),
                Some(named @ (FileType::Jsonc | FileType::LenientJson)),
            ) => named,
            _ => FileType::chosen(&uri, given.map(|it| it.0)).unwrap_or(FileType::Json),
        }
    }

    pub fn file(
        &self,
        written: &str,
        language: Option<Language>,
    ) -> Result<CachedDocument, ToolError> {
        let path = self.resolve(written)?;
        let file = self.tools.files.get(&path, ToolCall::file_type(&path, language), &self.cx);
        file.map_err(|error| about(written, error))
    }

    /// The values of a document, for a tool that only data has.
    pub fn values<'a>(&'a self, doc: &'a Document, written: &str) -> Result<Values<'a>, ToolError> {
        let advice = || {
            about(
                written,
                format!(
                    "This tool is for JSON, YAML and TOML. For .{}, use `outline` or `check`.",
                    doc.file_type.id()
                ),
            )
        };
        self.tools.service.values(doc, &self.cx)?.ok_or_else(advice)
    }

    /// An empty document for a file that has yet to be written. A file that is there has none.
    pub fn unwritten(&self, written: &str, language: Option<Language>) -> Option<CachedDocument> {
        let path = self.resolve(written).ok().filter(|path| path.symlink_metadata().is_err())?;
        Some(
            Document::of_type(
                Uri::from_file_path(&path),
                ToolCall::file_type(&path, language),
                "".into(),
            )
            .into(),
        )
    }

    pub fn source(&self, source: &Source) -> Result<CachedDocument, ToolError> {
        let (uri, file_type, text) = match (source, source.language) {
            (Source { path: Some(path), text: None, .. }, language) => {
                return self.file(path, language);
            }
            (Source { path: None, text: Some(text), filename: Some(name), .. }, language) => {
                let path = self.resolve(name)?;
                (Uri::from_file_path(&path), ToolCall::file_type(&path, language), text)
            }
            (Source { path: None, text: Some(text), .. }, Some(Language(file_type))) => {
                (Uri::new("untitled:text"), file_type, text)
            }
            _ => {
                let ids = Vec::from_iter(FileType::ids()).join(", ");
                return Err(ToolError(format!(
                    "Give either `path`, or `text` with `language` ({ids}) or `filename`."
                )));
            }
        };
        let read = source::read(
            text.as_bytes(),
            Some(text.len() as u64),
            self.cx.limits.max_document_bytes,
        );
        let (text, charset) = read.map_err(|error| about("text", error))?;
        let mut file = CachedDocument::from(Document::of_type(uri, file_type, text));
        file.charset = charset;
        Ok(file)
    }

    pub fn schema_argument(
        &self,
        schema: Option<GivenSchema>,
    ) -> Result<SchemaArgument, ToolError> {
        Ok(match schema {
            None => SchemaArgument::Absent,
            Some(GivenSchema::Object(object)) if object.values().any(may_be_rounded) => {
                return Err(ToolError(
                    "`schema` has a number too long to arrive exactly. Give the schema as a string of JSON, or in a file.".into(),
                ));
            }
            Some(GivenSchema::Object(object)) => {
                SchemaArgument::Text(Value::Object(object).to_string())
            }
            Some(GivenSchema::Written(text)) if text.trim_start().starts_with('{') => {
                SchemaArgument::Text(text)
            }
            Some(GivenSchema::Written(url)) if url.contains("://") => SchemaArgument::Address(url),
            Some(GivenSchema::Written(path)) => {
                SchemaArgument::Address(self.resolve(&path)?.to_string_lossy().into_owned())
            }
        })
    }

    /// What a caller would call a document's schemas.
    pub fn schema_names(
        &self,
        values: &Values<'_>,
        choice: SchemaChoice<'_>,
    ) -> Result<Vec<String>, ToolError> {
        if matches!(choice, SchemaChoice::Text(_)) {
            return Ok(vec!["(given)".into()]);
        }
        let name = |uri: Uri| {
            let path = uri.to_file_path();
            let inner =
                path.as_deref().and_then(|path| path.strip_prefix(self.tools.folder()).ok());
            clip(&inner.map_or(uri.as_str().into(), Path::to_string_lossy), NAME_CHARS)
        };
        Ok(values.schema_addresses(choice)?.into_iter().take(NAMED_SCHEMAS).map(name).collect())
    }
}

/// A note for a document whose values are only a best reading.
pub fn broken_note(values: &Values<'_>) -> Option<String> {
    values
        .is_broken()
        .then(|| "The file has syntax errors, so this is a best reading: call `check`.".into())
}
