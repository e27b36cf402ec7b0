//! What schemas allow at a place, whether or not the document has a value there yet.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use serde_json::Value;

use super::paging::{PageRequest, json_len};
use crate::assist::applied::{SchemaFormula, Step};
use crate::assist::documentation;
use crate::assist::domain::{Domain, Listed};
use crate::assist::pointer::{self, Target};
use crate::lang::{Context, Failure, Result};
use crate::schema::{LookupBudget, Schema, Schemas};
use crate::text::clip;
use crate::values::{self, Tree, Type};

/// How many values or keys are returned if the request sets no limit.
const USUAL_ITEMS: usize = 200;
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

/// Limits on how much text describes one value.
#[derive(Clone, Copy)]
struct Detail {
    description_chars: usize,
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

const FULL: Detail = Detail { description_chars: 4000, value_bytes: 1000 };
const BRIEF: Detail = Detail { description_chars: 140, value_bytes: 80 };

/// The longest example, pattern or constraint that is given whole.
const PART_BYTES: usize = 500;
/// How many of its values are given where a value is described in brief.
const BRIEF_VALUES: usize = 8;

/// What a value may be.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct AllowedValues {
    /// What the schema says it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The JSON types that it may have. Absent if any will do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<String>,
    /// The values that the schema lists in enum or const.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Value>,
    /// How many more values it lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_values: Option<usize>,
    /// Whether values that are not listed may pass too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub other_values_allowed: bool,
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
    pub value: AllowedValues,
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
    pub value: AllowedValues,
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
    /// For an array, its first items, where they have schemas of their own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub first_items: Vec<AllowedValues>,
    /// For an array, its other items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<AllowedValues>,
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
    pub other_keys: Option<AllowedValues>,
    /// The offset of the next value or key. Absent after the last one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

/// A part of a schema as a JSON value. If it is too large, a string with the start of its text
/// stands in for it.
fn data(value: values::Value<'_>, max_bytes: usize) -> Value {
    /// Clients refuse a reply that nests too deeply.
    const MAX_BRACKETS: usize = 48;
    let json = value.to_json(max_bytes);
    let is_small = json.len() < max_bytes && json.matches(['[', '{']).count() <= MAX_BRACKETS;
    let whole = is_small.then(|| value.to_value()).flatten();
    whole.unwrap_or_else(|| format!("<long value: {}>", clip(&json, max_bytes / 2)).into())
}

/// The values that are listed, each once.
fn listed<'a>(domain: &Domain<'a>) -> Vec<Listed<'a>> {
    let mut seen = HashSet::default();
    domain.listed.iter().copied().filter(|it| seen.insert(it.digest())).collect()
}

impl AllowedValues {
    /// Fills in everything except the listed values.
    fn of(schemas: &[Schema<'_>], domain: &Domain<'_>, detail: Detail) -> AllowedValues {
        let is_deprecated =
            |own: &Schema<'_>| own.referred().is_deprecated() || own.is_deprecated();
        AllowedValues {
            description: documentation::documentation(schemas)
                .map(|about| detail.shorten(about.plain())),
            types: domain.types(),
            other_values_allowed: domain.is_open() && !domain.listed.is_empty(),
            default: schemas
                .iter()
                .find_map(|it| Some(data(it.get("default")?, detail.value_bytes))),
            deprecated: schemas.first().is_some_and(is_deprecated),
            ..AllowedValues::default()
        }
    }

    /// A brief description of a value in a container, or `None` if no value is allowed there.
    fn brief(applied: &SchemaFormula<'_>, budget: &LookupBudget<'_>) -> Option<AllowedValues> {
        let domain = Some(applied.domain(budget)).filter(|domain| !domain.is_empty())?;
        let all = listed(&domain);
        Some(AllowedValues {
            values: all
                .iter()
                .take(BRIEF_VALUES)
                .map(|it| data(it.value, BRIEF.value_bytes))
                .collect(),
            more_values: all.len().checked_sub(BRIEF_VALUES).filter(|&more| more > 0),
            ..AllowedValues::of(&applied.leaves(), &domain, BRIEF)
        })
    }

    fn says_anything(&self) -> bool {
        json_len(self) > "{}".len()
    }
}

/// The constraint keywords of the schemas that certainly apply if `are_sure` is set, and otherwise
/// of the remaining schemas.
fn constraints(applied: &SchemaFormula<'_>, are_sure: bool) -> Vec<BTreeMap<String, Value>> {
    let own = |(schema, _): (Schema<'_>, bool)| {
        // For schemas that certainly apply, other fields of the description cover these keywords.
        let extra = ["type", "const", "required"].into_iter().filter(|_| !are_sure);
        let written = CONSTRAINTS.into_iter().chain(extra).filter_map(|keyword| {
            Some((keyword.to_owned(), data(schema.get(keyword)?, PART_BYTES)))
        });
        Some(BTreeMap::from_iter(written)).filter(|keywords| !keywords.is_empty())
    };
    applied
        .schemas()
        .into_iter()
        .filter(|it| it.1 == are_sure)
        .filter_map(own)
        .take(MAX_LISTED)
        .collect()
}

/// Describes what the schemas allow at `pointer`, where the document need not have a value yet.
/// Paging goes through the listed values first, and then through the keys.
pub fn describe(
    tree: &Tree,
    schemas: &Schemas,
    pointer: &str,
    request: PageRequest,
    cx: &Context,
) -> Result<Description> {
    let budget = LookupBudget::new(cx);
    let description = describe_with(tree, schemas, &pointer::steps(pointer)?, request, &budget)?;
    cx.cancel.check()?;
    let refusal = "The schema has too many alternatives here to be described. Ask for fewer keys \
                   with `limit`, or `read` the schema itself.";
    if budget.is_spent() { Err(Failure::Declined(refusal.into())) } else { Ok(description) }
}

fn describe_with(
    tree: &Tree,
    schemas: &Schemas,
    steps: &[String],
    request: PageRequest,
    budget: &LookupBudget<'_>,
) -> Result<Description> {
    let (target, missing) = Target::nearest(tree, steps, budget.cx)?;
    let no_schema = || Failure::Declined("This document of the file has no schema.".into());
    let schemas = schemas.of_path(&target.0).ok_or_else(no_schema)?;
    let exists = missing.is_empty() && target.kind(tree) != Type::Missing;
    // In JSON Lines the first step is to a record, which is what the schemas describe.
    let inner = match steps {
        _ if !tree.has_records() => steps,
        [record, inner @ ..] if record == "-" || referencing::parse_index(record).is_some() => {
            inner
        }
        [] => {
            let value = AllowedValues { types: vec!["array".into()], ..AllowedValues::default() };
            let items = AllowedValues::brief(
                &SchemaFormula::at(tree, schemas, &target, &[], false, budget)?,
                budget,
            );
            return Ok(Description { exists, known: true, value, items, ..Description::default() });
        }
        _ => {
            let advice = "JSON Lines counts as an array: start the pointer with a record, as in \"/0/name\".";
            return Err(Failure::Declined(advice.into()));
        }
    };
    let applied = SchemaFormula::at(tree, schemas, &target, inner, false, budget)?;
    let (all, domain) = (applied.leaves(), applied.domain(budget));
    if domain.is_empty() {
        return Ok(Description { exists, known: true, forbidden: true, ..Description::default() });
    }
    let examples = all.iter().filter_map(|it| it.get("examples")).flat_map(|list| list.items());
    let item = |index| AllowedValues::brief(&applied.step(Step::Index(index), budget), budget);
    let prefix_len = all.iter().map(|it| it.prefix_len()).max().unwrap_or(0);
    let mut description = Description {
        exists,
        known: !all.is_empty(),
        value: AllowedValues::of(&all, &domain, FULL),
        examples: examples.take(MAX_LISTED).map(|it| data(it, PART_BYTES)).collect(),
        constraints: constraints(&applied, true),
        alternatives: constraints(&applied, false),
        first_items: (0..prefix_len.min(MAX_LISTED)).map_while(item).collect(),
        items: item(prefix_len).filter(AllowedValues::says_anything),
        ..Description::default()
    };
    let values = listed(&domain);
    let rest = description.add_values(&all, &values, request);
    if let Some(rest) = rest.filter(|_| domain.has(Type::Object)) {
        // An existing object rules out some alternatives, so their keys are not listed.
        let object = target.node().filter(|node| exists && node.kind() == Type::Object);
        let chosen = object
            .map(|_| SchemaFormula::at(tree, schemas, &target, inner, true, budget))
            .transpose()?;
        let members =
            object.into_iter().flat_map(|object| tree.items(Some(object))).take(MAX_PRESENT);
        let present = members.map(|item| item.first().content().into_owned()).collect();
        description.add_keys(chosen.as_ref().unwrap_or(&applied), &present, rest, budget);
        description.next_offset = description.next_offset.map(|next| next + values.len());
    }
    Ok(description)
}

impl Description {
    /// Adds a page of the listed values. If that includes the last one, returns what remains of the
    /// request, to be used for keys.
    fn add_values(
        &mut self,
        schemas: &[Schema<'_>],
        all: &[Listed<'_>],
        request: PageRequest,
    ) -> Option<PageRequest> {
        let descriptions =
            schemas.iter().copied().flat_map(documentation::listed_values).filter_map(|listed| {
                // A branch that is a single value describes that value.
                let is_branch =
                    listed.schema.get("const").is_some() && schemas.first() != Some(&listed.schema);
                let about =
                    if is_branch { listed.documentation() } else { listed.own_documentation() }?;
                Some((listed.schema.digest(listed.value), BRIEF.shorten(about.plain())))
            });
        let descriptions = HashMap::from_iter(descriptions);
        let wanted = all.iter().skip(request.offset).map(|listed @ &Listed { value, .. }| {
            let about = descriptions
                .get(&listed.digest())
                .map(|it| (value.to_json(BRIEF.value_bytes), it.clone()));
            (data(value, FULL.value_bytes), about)
        });
        let page = request.fill(USUAL_ITEMS, wanted);
        let room = request.room.saturating_sub(json_len(&page));
        self.next_offset = request.next(page.len(), all.len());
        self.value.more_values = self.next_offset.map(|next| all.len() - next);
        self.value_descriptions = page.iter().filter_map(|it| it.1.clone()).collect();
        self.value.values = page.into_iter().map(|it| it.0).collect();
        let offset = request.offset.saturating_sub(all.len());
        self.next_offset.is_none().then_some(PageRequest { offset, room, ..request })
    }

    fn add_keys(
        &mut self,
        object: &SchemaFormula<'_>,
        present: &HashSet<String>,
        request: PageRequest,
        budget: &LookupBudget<'_>,
    ) {
        let (all, required) = (object.leaves(), object.required(budget));
        let named = all.iter().flat_map(|schema| schema.properties());
        let named = named.filter(|(_, schema)| !schema.allows_nothing()).map(|(name, _)| name);
        let mut seen = HashSet::default();
        let names =
            Vec::from_iter(required.iter().copied().chain(named).filter(|&it| seen.insert(it)));
        let required = HashSet::from_iter(required);
        let wanted = names.iter().skip(request.offset).take_while(|_| !budget.is_spent());
        let keys = wanted.map(|&name| Key {
            name: pointer::short_key(name).map_or_else(|cut| cut, str::to_owned),
            required: required.contains(name),
            present: present.contains(name),
            value: AllowedValues::brief(&object.step(Step::Key(name), budget), budget)
                .unwrap_or_default(),
        });
        self.keys = request.fill(USUAL_ITEMS, keys);
        self.next_offset = request.next(self.keys.len(), names.len());

        let patterns = all.iter().filter_map(|schema| schema.get("patternProperties"));
        let patterns = patterns.flat_map(|all| all.members()).take(MAX_LISTED);
        self.key_patterns = patterns.map(|it| clip(it.key(), PART_BYTES)).collect();
        // Probe for additional keys with one that no schema names, and no sensible pattern matches.
        let other = AllowedValues::brief(&object.step(Step::Key("\0"), budget), budget);
        if !names.is_empty() || other.is_none() || self.value.types.iter().any(|it| it == "object")
        {
            self.other_keys_allowed = Some(other.is_some());
        }
        self.other_keys = other.filter(AllowedValues::says_anything);
    }
}
