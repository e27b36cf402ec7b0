//! `describe`: what a file's schema allows at a pointer.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::{Reply, ToolCall, ToolError, more};
use super::inputs::{GivenSchema, Language};
use super::spec::Tool;
use crate::service::Description;

#[derive(Deserialize, JsonSchema)]
pub struct Describe {
    /// The file's path. It need not exist yet, if its name has a schema.
    path: String,
    /// The JSON Pointer of the place, such as "/compilerOptions/target". It need not exist yet.
    /// Default: "", the whole document.
    pointer: Option<String>,
    /// A JSON Schema to use in the place of any that would be found: its path, its URL, or its JSON text.
    schema: Option<GivenSchema>,
    /// How many of the listed values and keys to pass over.
    offset: Option<usize>,
    /// The most of them to give. Default: as many as fit in about 16 KiB.
    limit: Option<NonZeroUsize>,
    /// The file's language, if its name misleads.
    language: Option<Language>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// The JSON Schemas that the file has.
    schemas: Vec<String>,
    #[serde(flatten)]
    description: Description,
}

impl Tool for Describe {
    const NAME: &str = "describe";
    const TITLE: &str = "Describe what the schema allows";
    const ABOUT: &str = "\
        Say what a JSON, YAML or TOML file's schema allows at a JSON Pointer: its description, types, listed values, \
        default and constraints, and for an object the keys that it may have. Call it instead of \
        guessing a configuration key or value. The place need not exist in the file yet. The schema \
        is found as for `check`.";
    type Output = Output;

    fn run(self, call: &ToolCall<'_>) -> Result<Reply, ToolError> {
        let unwritten = call.unwritten(&self.path, self.language);
        let absent = unwritten.is_some().then(|| "There is no such file yet.".to_owned());
        let file = unwritten.map_or_else(|| call.file(&self.path, self.language), Ok)?;
        let values = call.values(&file.doc, &self.path)?;
        let schema = call.schema_argument(self.schema)?;
        let Some(schemas) = values.schemas(schema.choice())? else {
            let advice = "No schema applies to this file. Name one in `schema`.".to_owned();
            let parts = [absent, Some(advice), call.tools.service.catalog_failure()];
            return Err(ToolError(Vec::from_iter(parts.into_iter().flatten()).join(" ")));
        };
        let names = call.schema_names(&values, schema.choice())?;
        let failure = schemas.failures().first().map(|it| format!("This may be incomplete. {it}"));
        let pointer = self.pointer.unwrap_or_default();
        call.paged((self.offset, self.limit), |page_request| {
            let description = values.describe(&schemas, &pointer, page_request)?;
            let reason = match &description {
                Description { forbidden: true, .. } => Some("The schema allows nothing here."),
                Description { known: false, .. } => Some("The schema says nothing of this place."),
                _ => None,
            };
            let advice = reason.map(|it| format!("{it} To see what it has, describe the parent."));
            let notes = [
                absent.clone(),
                advice,
                more("values or keys", description.next_offset),
                failure.clone(),
            ];
            call.reply(Output { schemas: names.clone(), description }, &notes)
        })
    }
}
