//! The keys that schemas name, each with the start of a fitting value.

use foldhash::HashSet;

use super::insert::{Insert, json, quoted};
use super::{Offers, is_set, values};
use crate::lang::json::features::describe;
use crate::lang::json::schema::Schema;
use crate::lang::{Answer, Completion, CompletionKind, Context};

/// Offers the keys of an object that has these schemas.
pub fn offer(object: &[Schema<'_>], cx: &Context, offers: &mut Offers<'_>) -> Answer<()> {
    let listed = |schema: &Schema<'_>, keyword| -> Vec<String> {
        let items = schema.get(keyword).into_iter().flat_map(|list| list.items());
        items.filter_map(|name| Some(name.as_str()?.to_owned())).collect()
    };
    let required: Vec<_> = object.iter().flat_map(|schema| listed(schema, "required")).collect();
    let is_required: HashSet<&str> = required.iter().map(String::as_str).collect();
    let mut withheld = HashSet::default();

    for (name, schema) in object.iter().flat_map(|schema| schema.properties()) {
        cx.cancel.check()?;
        if schema.allows_nothing() || is_set(schema, "doNotSuggest") {
            withheld.insert(name);
            continue;
        }
        let all = schema.expanded();
        let Some(item) = add(name, &all, offers) else { continue };
        let text = |keyword| all.iter().find_map(|schema| schema.text(keyword)).map(str::to_owned);
        item.documentation = item.documentation.take().or_else(|| describe::documentation(&all));
        item.sort_text = item.sort_text.take().or_else(|| text("suggestSortText"));
        item.deprecated |= schema.is_deprecated();
        item.detail = item.detail.take().or_else(|| text("completionDetail")).or_else(|| {
            let mut words = values::types(&all).join(" or ");
            if is_required.contains(name) {
                words += if words.is_empty() { "required" } else { ", required" };
            }
            Some(words).filter(|words| !words.is_empty())
        });
    }

    let names = Schema::expand_all(object.iter().filter_map(|schema| schema.property_names()));
    for choice in names.into_iter().flat_map(describe::choices) {
        if let Some(item) = choice.value.as_str().and_then(|name| add(name, &[], offers)) {
            values::describe(item, &choice);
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
    // Editors match what is typed, quote and all, against this.
    item.filter_text = Some(if place.is_quoted { key } else { name.into() });
    Some(item)
}

/// Adds the one value that suggests itself, or leaves the cursor where the user can choose.
fn with_value(key: Insert, schemas: &[Schema<'_>]) -> Insert {
    let lists = |keyword| {
        schemas.iter().filter_map(move |schema| schema.get(keyword)).flat_map(|list| list.items())
    };
    if let [only] = lists("defaultSnippets").take(2).collect::<Vec<_>>()[..]
        && let Some(body) = Insert::default().default_snippet(only).and_then(|body| body.snippet)
    {
        return key.snippet(&body);
    }
    let choices: Vec<_> = schemas.iter().copied().flat_map(describe::choices).take(2).collect();
    let default = schemas.iter().find_map(|schema| schema.get("default"));
    let only = match &choices[..] {
        [only] => Some(only.value),
        [] => default.or_else(|| lists("examples").next()),
        _ => return key.snippet("$1"),
    };
    match (only.and_then(json).as_deref(), &values::types(schemas)[..]) {
        (Some("{}"), _) | (None, ["object"]) => key.snippet("{$1}"),
        (Some("[]"), _) | (None, ["array"]) => key.snippet("[$1]"),
        (Some(value), _) => key.selected(value),
        (None, ["string"] | ["string", "null"]) => key.selected("\"\""),
        (None, ["number" | "integer"]) => key.selected("0"),
        (None, _) => key.snippet("$1"),
    }
}
