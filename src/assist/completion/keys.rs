//! Completes the keys that the schemas name, each followed by the start of a suitable value.

use foldhash::{HashMap, HashSet};

use super::candidates::{Candidates, brief, is_set};
use super::suggestion::{Suggestion, Template, literal};
use super::values;
use crate::assist::documentation;
use crate::lang::{Completion, Result};
use crate::schema::{LookupBudget, Schema};
use crate::values::Type;

/// Offers the keys of an object that has these schemas.
pub fn offer(
    object: &[Schema<'_>],
    budget: &LookupBudget<'_>,
    candidates: &mut Candidates<'_>,
) -> Result<()> {
    let strings = |schema: &Schema<'_>, keyword| -> Vec<String> {
        let items = schema.get(keyword).into_iter().flat_map(|list| list.items());
        items.filter_map(|name| Some(name.as_str()?.to_owned())).collect()
    };
    let required: Vec<_> = object.iter().flat_map(|schema| strings(schema, "required")).collect();
    let is_required: HashSet<&str> = required.iter().map(String::as_str).collect();
    let mut withheld = HashSet::default();
    // Collect each key's schemas from all branches, so that no single branch decides its value.
    let (mut order, mut own) = (Vec::new(), HashMap::<&str, Vec<Schema<'_>>>::default());
    for (name, schema) in object.iter().flat_map(|schema| schema.properties()) {
        budget.cx.cancel.check()?;
        let is_hidden = |schema: Schema<'_>| is_set(schema, "doNotSuggest");
        if schema.allows_nothing() || is_hidden(schema) || is_hidden(schema.referred()) {
            withheld.insert(name);
        } else {
            order.extend((!own.contains_key(name)).then_some(name));
            own.entry(name).or_default().push(schema);
        }
    }

    for name in order {
        budget.cx.cancel.check()?;
        let all = budget.expand(own[name].iter().copied());
        let Some(item) = add(name, &all, candidates) else { continue };
        let text = |keyword| all.iter().find_map(|schema| schema.text(keyword)).map(brief);
        item.documentation = documentation::documentation(&all);
        item.sort_text = text("suggestSortText");
        item.deprecated = own[name].iter().all(|schema| schema.is_deprecated());
        item.detail = text("completionDetail").or_else(|| {
            let mut words = values::types(&all).join(" or ");
            if is_required.contains(name) {
                words += if words.is_empty() { "required" } else { ", required" };
            }
            Some(words).filter(|words| !words.is_empty())
        });
    }

    let names = Schema::expand_all(object.iter().filter_map(|schema| schema.property_names()));
    for listed in names.iter().copied().flat_map(documentation::listed_values) {
        if let Some(item) = listed.value.as_str().and_then(|name| add(name, &[], candidates)) {
            values::describe(item, &listed);
        }
    }
    for name in names.iter().flat_map(|schema| strings(schema, "examples")) {
        add(&name, &[], candidates);
    }
    // Up to draft 7, validation ignores `properties` next to a `$ref`. The author still meant those
    // keys to be used, so they are offered.
    let written = object
        .iter()
        .filter(|schema| schema.get("$ref").is_some())
        .filter_map(|schema| schema.get("properties"));
    for property in
        written.flat_map(|all| all.members()).filter(|one| !withheld.contains(one.key()))
    {
        if let Some(item) = add(property.key(), &[], candidates) {
            item.documentation =
                item.documentation.take().or_else(|| documentation::description(property));
        }
    }
    for name in required.iter().filter(|name| !withheld.contains(name.as_str())) {
        add(name, &[], candidates);
    }
    Ok(())
}

/// Offers a key whose value has these schemas.
pub fn add<'a>(
    name: &str,
    value: &[Schema<'_>],
    candidates: &'a mut Candidates<'_>,
) -> Option<&'a mut Completion> {
    candidates.add(name, || Suggestion::Key(name, first_value(value)))
}

/// The value to insert after a key. It is a concrete value only if the schemas suggest just one.
fn first_value<'a>(schemas: &[Schema<'a>]) -> Template<'a> {
    let lists = |keyword| {
        schemas.iter().filter_map(move |schema| schema.get(keyword)).flat_map(|list| list.items())
    };
    match lists("defaultSnippets").take(2).collect::<Vec<_>>()[..] {
        [] => {}
        [only] => return Template::Snippet(only),
        _ => return Template::Choice,
    }
    let listed_values: Vec<_> =
        schemas.iter().copied().flat_map(documentation::listed_values).take(2).collect();
    let default = schemas.iter().find_map(|schema| schema.get("default"));
    let only = match &listed_values[..] {
        [only] => Some(only.value),
        [] => default.or_else(|| lists("examples").next()),
        _ => return Template::Choice,
    };
    let mut types = values::types(schemas);
    types.retain(|&name| name != "null");
    match (only.and_then(literal).as_deref(), &types[..]) {
        (Some("{}"), _) | (None, ["object"]) => Template::Empty(Type::Object),
        (Some("[]"), _) | (None, ["array"]) => Template::Empty(Type::Array),
        (Some(value), _) => Template::Placeholder(value.into()),
        (None, ["string"]) => Template::Placeholder("\"\"".into()),
        (None, ["number" | "integer"]) => Template::Placeholder("0".into()),
        (None, _) => Template::Choice,
    }
}
