//! Parses a schema in whichever format it is written.

use crate::lang::FileType;
use crate::schema::SchemaFile;
use crate::text::{Text, Uri};
use crate::{json, yaml};

/// A file whose name does not say counts as YAML only if it has one of these keys, since a server's
/// error page is often valid YAML too.
const SCHEMA_KEYS: [&str; 8] =
    ["$schema", "$id", "$defs", "definitions", "properties", "type", "openapi", "patches"];

pub fn parse_any_schema(uri: Uri, text: Text) -> SchemaFile {
    let named = FileType::from_name(&uri);
    if named == Some(FileType::Yaml) {
        return yaml::parse_schema(uri, text);
    }
    let file = json::parse_schema(uri.clone(), text.clone());
    if file.is_valid()
        || named.is_some()
        || text.slice(0..1024).trim_start().starts_with(['{', '/'])
    {
        return file;
    }
    let other = yaml::parse_schema(uri, text);
    if SCHEMA_KEYS.iter().any(|key| other.root().get(key).is_some()) { other } else { file }
}
