//! The values that schemas list, suggest or imply.

use super::insert::{Insert, json, quoted};
use super::{Offers, brief, is_set};
use crate::json::explore::Domain;
use crate::json::features::describe::{self, Choice};
use crate::lang::{Completion, CompletionKind};
use crate::schema::{Schema, Types};

const META_SCHEMAS: [&str; 5] = [
    "https://json-schema.org/draft/2020-12/schema",
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema#",
    "http://json-schema.org/draft-06/schema#",
    "http://json-schema.org/draft-04/schema#",
];

/// The types that these schemas name, each once.
pub fn types(schemas: &[Schema<'_>]) -> Vec<&'static str> {
    // A `type` beside a `$ref` may not count for validation, but its author meant it.
    let given = schemas.iter().filter_map(|schema| schema.get("type"));
    let names = given.flat_map(|given| given.items().chain([given]));
    let written = names.filter_map(|name| Types::named(name.as_str()?));
    let compiled = schemas.iter().map(|schema| schema.types()).filter(|&types| types != Types::ALL);
    let all = written.chain(compiled).fold(Types::NONE, Types::with);
    Types::NAMES
        .into_iter()
        .filter(|name| Types::named(name).is_some_and(|it| all.meets(it)))
        .collect()
}

/// Offers JSON text as it stands.
pub fn add<'a>(json: &str, offers: &'a mut Offers<'_>) -> Option<&'a mut Completion> {
    let bare = json.strip_prefix('"').filter(|_| !offers.place.is_quoted);
    let item = offers.add(json, CompletionKind::Value, || match json {
        "{}" => Insert::default().snippet("{$1}"),
        "[]" => Insert::default().snippet("[$1]"),
        _ => Insert::default().text(json),
    })?;
    item.filter_text = bare.map(|bare| bare.trim_end_matches('"').into());
    Some(item)
}

/// Gives a completion what its schema says of the choice, unless an earlier schema has.
pub fn describe(item: &mut Completion, choice: &Choice<'_>) {
    item.documentation = item.documentation.take().or_else(|| choice.documentation());
    item.detail = item.detail.take().or_else(|| choice.text("enumDetails").map(brief));
    item.sort_text = item.sort_text.take().or_else(|| choice.text("enumSortTexts").map(brief));
    item.deprecated |= choice.schema.is_deprecated();
}

/// Offers the values of a place that has these schemas, less those that are not `allowed`.
pub fn offer(schemas: &[Schema<'_>], allowed: &Domain<'_>, offers: &mut Offers<'_>) {
    let is_allowed = allowed.test();
    let schemas: Vec<_> =
        schemas.iter().copied().filter(|schema| !is_set(*schema, "doNotSuggest")).collect();
    for choice in schemas
        .iter()
        .copied()
        .flat_map(describe::choices)
        .filter(|it| is_allowed(it.schema, it.value))
    {
        if let Some(item) = json(choice.value).and_then(|json| add(&json, offers)) {
            describe(item, &choice);
        }
    }
    for &schema in &schemas {
        let default = schema.get("default").filter(|&value| is_allowed(schema, value));
        if let Some(item) = default.and_then(json).and_then(|json| add(&json, offers)) {
            item.detail.get_or_insert_with(|| "default".into());
        }
        let list = |keyword| schema.get(keyword).into_iter().flat_map(|list| list.items());
        for example in list("examples").filter(|&value| is_allowed(schema, value)).filter_map(json)
        {
            add(&example, offers);
        }
        for entry in list("defaultSnippets") {
            let Some(insert) = Insert::default().default_snippet(entry) else { continue };
            let one_line = insert.plain.replace(['\n', '\t'], "");
            let label = entry.get("label").and_then(|label| label.as_str()).unwrap_or(&one_line);
            if let Some(item) = offers.add(label, CompletionKind::Snippet, || insert) {
                item.documentation = describe::description(entry);
            }
        }
    }
    // A type says nothing new where the values are listed.
    let is_open = |schema: &Schema<'_>| describe::choices(*schema).next().is_none();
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
            add(json, offers);
        }
    }
}

pub fn meta_schemas(offers: &mut Offers<'_>) {
    for url in META_SCHEMAS {
        add(&quoted(url), offers);
    }
}
