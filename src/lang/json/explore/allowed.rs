//! What schemas allow at a place, whether or not the document has a value there yet.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::Value;

use super::Window;
use super::applied::Applied;
use super::pointer::{self, Target};
use crate::lang::json::features::completion::types;
use crate::lang::json::features::describe;
use crate::lang::json::schema::{self, Schema, Schemas};
use crate::lang::json::syntax::Type;
use crate::lang::json::tree::Tree;
use crate::lang::{Answer, Context};
use crate::text::clip;

const USUAL_KEYS: usize = 200;
/// The most members of the document's object that are looked at, to mark the keys that it has.
const MAX_PRESENT: usize = 20_000;
/// The most examples, patterns and sets of constraints that are given.
const MAX_LISTED: usize = 12;

/// The keywords that are passed on as they are written.
#[rustfmt::skip]
const CONSTRAINTS: [&str; 18] = [
    "format", "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum",
    "exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems", "contains",
    "minProperties", "maxProperties", "propertyNames", "dependentRequired", "not",
];

/// How much is said of one value.
#[derive(Clone, Copy)]
struct Detail {
    description_chars: usize,
    values: usize,
    value_bytes: usize,
}

impl Detail {
    fn shorten(self, text: &str) -> String {
        match text.char_indices().nth(self.description_chars) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.into(),
        }
    }
}

const FULL: Detail = Detail { description_chars: 4000, values: 200, value_bytes: 1000 };
const BRIEF: Detail = Detail { description_chars: 140, values: 8, value_bytes: 80 };

/// What a value may be. Where the schema offers alternatives, this joins them.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Allowed {
    /// What the schema says it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The JSON types that it may have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<String>,
    /// The values that the schema lists in enum or const.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Value>,
    /// How many more values it lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_values: Option<usize>,
    /// The value that applies if none is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// Whether it should no longer be used.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deprecated: bool,
}

/// A key that an object may have.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Key {
    /// The key.
    pub name: String,
    /// Whether it must be there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// Whether the document has it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub present: bool,
    /// Its value, in brief.
    #[serde(flatten)]
    pub value: Allowed,
}

/// What the schemas say of a place.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Description {
    /// Whether the document has a value here.
    pub exists: bool,
    /// Whether the schema says anything of this place.
    pub known: bool,
    /// Whether the schema allows no value here at all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forbidden: bool,
    /// The value.
    #[serde(flatten)]
    pub value: Allowed,
    /// What the schema says of single values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub value_descriptions: BTreeMap<String, String>,
    /// The schema's examples.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Value>,
    /// JSON Schema keywords that all hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<BTreeMap<String, Value>>,
    /// JSON Schema keywords that hold only in one alternative, or under a condition.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<BTreeMap<String, Value>>,
    /// For an array, its items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Allowed>,
    /// For an object, the keys that the schema names, required ones first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<Key>,
    /// Regular expressions for further keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key_patterns: Vec<String>,
    /// For an object, whether it may have still other keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_keys_allowed: Option<bool>,
    /// The values of such keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_keys: Option<Allowed>,
    /// The offset of the next key. Absent after the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

/// A part of a schema as data, or the start of its text if it is long.
fn data(value: schema::Value<'_>, max_bytes: usize) -> Value {
    /// Clients refuse a reply that nests too deeply.
    const MAX_BRACKETS: usize = 48;
    let json = value.to_json(max_bytes);
    let is_small = json.len() < max_bytes && json.matches(['[', '{']).count() <= MAX_BRACKETS;
    let whole = is_small.then(|| value.to_value()).flatten();
    whole.unwrap_or_else(|| format!("<long value: {}>", clip(&json, max_bytes / 2)).into())
}

impl Allowed {
    fn of(schemas: &[Schema<'_>], detail: Detail) -> Allowed {
        let mut seen = HashSet::default();
        let choices = schemas.iter().copied().flat_map(describe::choices).map(|it| it.value);
        let mut choices = choices.filter(|value| seen.insert(value.to_json(FULL.value_bytes)));
        let values = choices.by_ref().take(detail.values).map(|it| data(it, detail.value_bytes));
        Allowed {
            description: describe::documentation(schemas)
                .map(|about| detail.shorten(about.plain())),
            types: types(schemas).into_iter().map(Into::into).collect(),
            values: values.collect(),
            more_values: Some(choices.count()).filter(|&more| more > 0),
            default: schemas
                .iter()
                .find_map(|schema| Some(data(schema.get("default")?, detail.value_bytes))),
            deprecated: schemas
                .first()
                .is_some_and(|own| own.referred().is_deprecated() || own.is_deprecated()),
        }
    }

    /// The same in brief for the values in a container, if anything is said of them.
    fn inner<'a>(own: impl Iterator<Item = Schema<'a>>) -> Option<Allowed> {
        let all = Schema::expand_all(own.filter(|schema| !schema.allows_nothing()));
        Some(Allowed::of(&all, BRIEF)).filter(|it| super::json_len(it) > "{}".len())
    }
}

/// The keywords of the schemas that surely hold, or else of the others.
fn constraints(applied: &Applied<'_>, are_sure: bool) -> Vec<BTreeMap<String, Value>> {
    let own = |schema: Schema<'_>| {
        // What is sure of these is said elsewhere.
        let extra = ["type", "const", "required"].into_iter().filter(|_| !are_sure);
        let written = CONSTRAINTS.into_iter().chain(extra).filter_map(|keyword| {
            Some((keyword.to_owned(), data(schema.get(keyword)?, FULL.value_bytes)))
        });
        Some(BTreeMap::from_iter(written)).filter(|keywords| !keywords.is_empty())
    };
    applied.those(are_sure).filter_map(own).take(MAX_LISTED).collect()
}

pub fn describe(
    tree: &Tree<'_>,
    schemas: &Schemas,
    steps: &[String],
    window: Window,
    cx: &Context,
) -> Answer<Description> {
    let (target, missing) = Target::nearest(tree, steps, cx)?;
    let exists = missing.is_empty() && target.kind(tree) != Type::Missing;
    if tree.index.rules.lines && steps.is_empty() {
        let value = Allowed { types: vec!["array".into()], ..Allowed::default() };
        let items = Allowed::inner(schemas.roots());
        return Ok(Description { exists, known: true, value, items, ..Description::default() });
    }
    let applied = Applied::at(tree, schemas, &target, steps, missing, cx)?;
    if applied.is_forbidden {
        return Ok(Description { exists, known: true, forbidden: true, ..Description::default() });
    }
    let all = &applied.all[..];
    let said =
        all.iter().copied().flat_map(describe::choices).take(FULL.values).filter_map(|choice| {
            let is_const =
                choice.schema.get("const").is_some() && all.first() != Some(&choice.schema);
            let about = if is_const { choice.documentation() } else { choice.own_documentation() }?;
            Some((choice.value.to_json(BRIEF.value_bytes), BRIEF.shorten(about.plain())))
        });
    let examples = all.iter().filter_map(|it| it.get("examples")).flat_map(|list| list.items());
    let mut description = Description {
        exists,
        known: !all.is_empty(),
        value: Allowed::of(all, FULL),
        value_descriptions: said.collect(),
        examples: examples.take(MAX_LISTED).map(|it| data(it, FULL.value_bytes)).collect(),
        constraints: constraints(&applied, true),
        alternatives: constraints(&applied, false),
        items: Allowed::inner(all.iter().filter_map(|it| it.for_index(usize::MAX))),
        ..Description::default()
    };
    // An object that is there has already chosen among the alternatives, and so among their keys.
    let object = target.node().filter(|node| exists && node.kind() == Type::Object);
    let chosen = object.map(|_| schemas.at(tree, &target.0, None, cx)).transpose()?;
    let chosen = chosen.map(|all| Applied::new(all, Vec::new(), true));
    let members = object.into_iter().flat_map(|object| tree.items(Some(object))).take(MAX_PRESENT);
    let present = members.map(|item| item.first().content().into_owned()).collect();
    description.add_keys(chosen.as_ref().unwrap_or(&applied), &present, window, cx)?;
    Ok(description)
}

impl Description {
    fn add_keys(
        &mut self,
        object: &Applied<'_>,
        present: &HashSet<String>,
        window: Window,
        cx: &Context,
    ) -> Answer<()> {
        let lists = object.those(true).filter_map(|schema| schema.get("required"));
        let required =
            Vec::from_iter(lists.flat_map(|list| list.items()).filter_map(|it| it.as_str()));
        let mut own = HashMap::<&str, Vec<Schema<'_>>>::default();
        let mut names = required.clone();
        for (name, schema) in object.all.iter().flat_map(|schema| schema.properties()) {
            cx.cancel.check()?;
            if !schema.allows_nothing() {
                names.push(name);
                own.entry(name).or_default().push(schema);
            }
        }
        let mut seen = HashSet::default();
        names.retain(|&name| seen.insert(name));
        let required = HashSet::from_iter(required);
        let wanted = names.iter().skip(window.offset).take_while(|_| cx.cancel.check().is_ok());
        let keys = wanted.map(|&name| Key {
            name: pointer::short_key(name).map_or_else(|cut| cut, str::to_owned),
            required: required.contains(name),
            present: present.contains(name),
            value: Allowed::inner(own.remove(name).into_iter().flatten()).unwrap_or_default(),
        });
        self.keys = window.fill(USUAL_KEYS, keys);
        self.next_offset = window.next(self.keys.len(), names.len());

        let patterns = object.all.iter().filter_map(|schema| schema.get("patternProperties"));
        let patterns = patterns.flat_map(|all| all.members()).take(MAX_LISTED);
        self.key_patterns = patterns.map(|it| clip(it.key(), FULL.value_bytes)).collect();
        if !names.is_empty() || self.value.types.iter().any(|name| name == "object") {
            // No schema names a key like this one, and no sensible pattern matches it.
            let other = object.step("\0", Type::Object);
            self.other_keys_allowed = Some(!other.is_forbidden);
            self.other_keys = Allowed::inner(other.all.into_iter());
        }
        Ok(cx.cancel.check()?)
    }
}
