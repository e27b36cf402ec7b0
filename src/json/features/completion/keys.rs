//! The keys that schemas name, each with the start of a fitting value.

use foldhash::{HashMap, HashSet};

use super::insert::{Insert, json, quoted};
use super::{Offers, brief, is_set, values};
use crate::json::features::describe;
use crate::lang::{Completion, CompletionKind, Result};
use crate::schema::{Effort, Schema};

/// Offers the keys of an object that has these schemas.
pub fn offer(object: &[Schema<'_>], effort: &Effort<'_>, offers: &mut Offers<'_>) -> Result<()> {
    let listed = |schema: &Schema<'_>, keyword| -> Vec<String> {
        let items = schema.get(keyword).into_iter().flat_map(|list| list.items());
        items.filter_map(|name| Some(name.as_str()?.to_owned())).collect()
    };
    let required: Vec<_> = object.iter().flat_map(|schema| listed(schema, "required")).collect();
    let is_required: HashSet<&str> = required.iter().map(String::as_str).collect();
    let mut withheld = HashSet::default();
    // Each key's schemas from all branches together, so that one branch does not choose its value.
    let (mut order, mut own) = (Vec::new(), HashMap::<&str, Vec<Schema<'_>>>::default());
    for (name, schema) in object.iter().flat_map(|schema| schema.properties()) {
        effort.cx.cancel.check()?;
        let is_hidden = |schema: Schema<'_>| is_set(schema, "doNotSuggest");
        if schema.allows_nothing() || is_hidden(schema) || is_hidden(schema.referred()) {
            withheld.insert(name);
        } else {
            order.extend((!own.contains_key(name)).then_some(name));
            own.entry(name).or_default().push(schema);
        }
    }

    for name in order {
        effort.cx.cancel.check()?;
        let all = effort.expand(own[name].iter().copied());
        let Some(item) = add(name, &all, offers) else { continue };
        let text = |keyword| all.iter().find_map(|schema| schema.text(keyword)).map(brief);
        item.documentation = describe::documentation(&all);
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
    for choice in names.iter().copied().flat_map(describe::choices) {
        if let Some(item) = choice.value.as_str().and_then(|name| add(name, &[], offers)) {
            values::describe(item, &choice);
        }
    }
    for name in names.iter().flat_map(|schema| listed(schema, "examples")) {
        add(&name, &[], offers);
    }
    // Up to draft 7 a `$ref` hides the `properties` beside it from validation, but their author meant them.
    let written = object
        .iter()
        .filter(|schema| schema.get("$ref").is_some())
        .filter_map(|schema| schema.get("properties"));
    for property in
        written.flat_map(|all| all.members()).filter(|one| !withheld.contains(one.key()))
    {
        if let Some(item) = add(property.key(), &[], offers) {
            item.documentation =
                item.documentation.take().or_else(|| describe::description(property));
        }
    }
    for name in required.iter().filter(|name| !withheld.contains(name.as_str())) {
        add(name, &[], offers);
    }
    Ok(())
}

/// Offers a key whose value has these schemas.
pub fn add<'a>(
    name: &str,
    value: &[Schema<'_>],
    offers: &'a mut Offers<'_>,
) -> Option<&'a mut Completion> {
    let (key, place) = (quoted(name), offers.place);
    let item = offers.add(name, CompletionKind::Property, || {
        let key = Insert::default().text(&key);
        if place.has_colon { key } else { with_value(key.text(": "), value) }
    })?;
    if let Some(next) = place.next_key.as_ref().filter(|next| next.content() == name) {
        (item.span, item.text, item.snippet) = (next.token_span(), Some(key.clone()), None);
        item.suggests_next = false;
    }
    // Editors match what is typed, quote and all, against this.
    item.filter_text = Some(if place.is_quoted { key } else { name.into() });
    Some(item)
}

/// Adds the one value that suggests itself, or leaves the cursor where the user can choose.
fn with_value(key: Insert, schemas: &[Schema<'_>]) -> Insert {
    let lists = |keyword| {
        schemas.iter().filter_map(move |schema| schema.get(keyword)).flat_map(|list| list.items())
    };
    let snippets: Vec<_> = lists("defaultSnippets").take(2).collect();
    if snippets.len() > 1 {
        return key.choice();
    } else if let Some(body) =
        snippets.first().and_then(|&only| Insert::default().default_snippet(only)?.snippet)
    {
        return key.snippet(&body);
    }
    let choices: Vec<_> = schemas.iter().copied().flat_map(describe::choices).take(2).collect();
    let default = schemas.iter().find_map(|schema| schema.get("default"));
    let only = match &choices[..] {
        [only] => Some(only.value),
        [] => default.or_else(|| lists("examples").next()),
        _ => return key.choice(),
    };
    let mut types = values::types(schemas);
    types.retain(|&name| name != "null");
    match (only.and_then(json).as_deref(), &types[..]) {
        (Some("{}"), _) | (None, ["object"]) => key.snippet("{$1}"),
        (Some("[]"), _) | (None, ["array"]) => key.snippet("[$1]"),
        (Some(value), _) => key.selected(value),
        (None, ["string"]) => key.selected("\"\""),
        (None, ["number" | "integer"]) => key.selected("0"),
        (None, _) => key.choice(),
    }
}
