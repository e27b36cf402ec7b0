//! Completes the values that the schemas list, suggest or imply.

use super::candidates::{Candidates, brief, is_set};
use super::suggestion::{Suggestion, Template, literal};
use crate::assist::documentation::{self, ListedValue};
use crate::assist::domain::Domain;
use crate::lang::Completion;
use crate::schema::{Schema, Types};
use crate::values::Type;

const META_SCHEMAS: [&str; 5] = [
    "https://json-schema.org/draft/2020-12/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-04/schema#",
];

/// The types that these schemas name, each once.
pub fn types(schemas: &[Schema<'_>]) -> Vec<&'static str> {
    // Validation may ignore a `type` next to a `$ref`, but the author still meant it.
    let given = schemas.iter().filter_map(|schema| schema.get("type"));
    let names = given.flat_map(|given| given.items().chain([given]));
    let written = names.filter_map(|name| Types::named(name.as_str()?));
    let compiled = schemas.iter().map(|schema| schema.types()).filter(|&types| types != Types::ALL);
    let all = written.chain(compiled).fold(Types::NONE, Types::with);
    Types::NAMES
        .into_iter()
        .filter(|name| Types::named(name).is_some_and(|it| all.intersects(it)))
        .collect()
}

/// Offers a value in JSON notation.
pub fn add<'a>(json: &str, candidates: &'a mut Candidates<'_>) -> Option<&'a mut Completion> {
    candidates.add(json, || {
        Suggestion::Value(match json {
            "{}" => Template::Empty(Type::Object),
            "[]" => Template::Empty(Type::Array),
            _ => Template::Literal(json),
        })
    })
}

/// Adds the schema's documentation of a listed value to its completion. What an earlier schema
/// supplied is kept.
pub fn describe(item: &mut Completion, listed: &ListedValue<'_>) {
    item.documentation = item.documentation.take().or_else(|| listed.documentation());
    item.detail = item.detail.take().or_else(|| listed.text("enumDetails").map(brief));
    item.sort_text = item.sort_text.take().or_else(|| listed.text("enumSortTexts").map(brief));
    item.deprecated |= listed.schema.is_deprecated();
}

/// Offers the values that these schemas suggest, except those that are not `allowed`.
pub fn offer(schemas: &[Schema<'_>], allowed: &Domain<'_>, candidates: &mut Candidates<'_>) {
    let is_allowed = allowed.test();
    let schemas: Vec<_> =
        schemas.iter().copied().filter(|schema| !is_set(*schema, "doNotSuggest")).collect();
    for listed in schemas
        .iter()
        .copied()
        .flat_map(documentation::listed_values)
        .filter(|it| is_allowed(it.schema, it.value))
    {
        if let Some(item) = literal(listed.value).and_then(|json| add(&json, candidates)) {
            describe(item, &listed);
        }
    }
    for &schema in &schemas {
        let default = schema.get("default").filter(|&value| is_allowed(schema, value));
        if let Some(item) = default.and_then(literal).and_then(|json| add(&json, candidates)) {
            item.detail.get_or_insert_with(|| "default".into());
        }
        let list = |keyword| schema.get(keyword).into_iter().flat_map(|list| list.items());
        for example in
            list("examples").filter(|&value| is_allowed(schema, value)).filter_map(literal)
        {
            add(&example, candidates);
        }
        for entry in list("defaultSnippets") {
            let text = |key| entry.get(key).and_then(|text| Some(text.as_str()?.to_owned()));
            let label = text("label")
                .or_else(|| entry.get("body").and_then(literal))
                .or_else(|| text("bodyText"));
            let suggest = || Suggestion::Value(Template::Snippet(entry));
            if let Some(item) = label.and_then(|label| candidates.add(&label, suggest)) {
                item.documentation = documentation::description(entry);
            }
        }
    }
    // If a schema lists its values, its type adds no further suggestions.
    let is_open = |schema: &Schema<'_>| documentation::listed_values(*schema).next().is_none();
    let open: Vec<_> = schemas.into_iter().filter(is_open).collect();
    for name in types(&open).into_iter().filter(|name| allowed.is_open_to(name)) {
        let implied: &[&str] = match name {
            "boolean" => &["true", "false"],
            "null" => &["null"],
            "object" => &["{}"],
            "array" => &["[]"],
            _ => &[],
        };
        for json in implied {
            add(json, candidates);
        }
    }
}

pub fn meta_schemas(candidates: &mut Candidates<'_>) {
    for url in META_SCHEMAS {
        add(&format!("\"{url}\""), candidates);
    }
}
