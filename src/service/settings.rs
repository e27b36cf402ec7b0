//! Reading a file of settings.

use serde_json::Value;

use super::encoding::undecodable;
use crate::json::{Json, parse_schema};
use crate::lang::{Context, Document, FileType, Language};
use crate::text::{Text, Uri};
use crate::workspace::source::Charset;

/// The value in a text that may have comments, or else the offset of its first error.
pub fn parse_settings(text: &Text, charset: Charset) -> Result<Value, usize> {
    let doc = Document::of_type(Uri::new("untitled:settings"), FileType::Jsonc, text.clone());
    let syntax_error = || Json::default().syntax_error(&doc, &Context::default()).ok()?;
    match undecodable(text, charset).next().or_else(syntax_error) {
        Some(error) => Err(error.span.start),
        None => Ok(parse_schema(doc.uri, doc.text).root().to_value().unwrap_or_default()),
    }
}
