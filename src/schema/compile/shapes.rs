//! Reporting keywords whose values have the wrong shape. Such a keyword checks nothing, which would
//! otherwise go unnoticed.

use super::compiler::Compiler;
use crate::schema::draft::{Draft, Vocabulary};
use crate::schema::number::{Decimal, Number};
use crate::schema::rules::Types;
use crate::schema::spelling;
use crate::text::clip;
use crate::values::Type;
use crate::values::Value;

const SCHEMA: &str = "a schema (an object, true or false)";
const KEYS: &str = "a list of keys";
const QUOTED_CHARS: usize = 60;

/// The invalid value, if there is one, with a description of what was expected.
type Mismatch<'a> = Option<(Value<'a>, &'static str)>;

fn unless<'a>(is_right: bool, value: Value<'a>, wanted: &'static str) -> Mismatch<'a> {
    (!is_right).then_some((value, wanted))
}

fn schema(value: Value<'_>) -> Mismatch<'_> {
    unless(value.is_schema(), value, SCHEMA)
}

fn schemas(list: Value<'_>, least: usize) -> Mismatch<'_> {
    let wanted = if least > 0 { "a list of one or more schemas" } else { "a list of schemas" };
    let is_list = list.kind() == Type::Array && list.items().len() >= least;
    unless(is_list, list, wanted).or_else(|| list.items().find_map(schema))
}

fn keys(list: Value<'_>) -> Mismatch<'_> {
    let is_list = list.kind() == Type::Array && list.items().all(|key| key.as_str().is_some());
    unless(is_list, list, KEYS)
}

fn map<'a>(object: Value<'a>, member: fn(Value<'a>) -> Mismatch<'a>) -> Mismatch<'a> {
    unless(object.kind() == Type::Object, object, "an object")
        .or_else(|| object.members().find_map(member))
}

fn type_name(name: Value<'_>) -> Mismatch<'_> {
    // Draft 3's `any` allows every type. Ignoring the keyword has the same effect.
    let is_known = name.as_str().is_some_and(|name| name == "any" || Types::named(name).is_some());
    unless(is_known, name, "the name of a type")
}

fn assertion(value: Value<'_>, draft: Draft) -> Mismatch<'_> {
    let (number, is_list) = (value.as_number(), value.kind() == Type::Array);
    let is_count = || number.is_some_and(|number| Decimal::parse(number).to_count().is_some());
    match value.key() {
        "type" if value.items().len() > 0 => value.items().find_map(type_name),
        "type" => type_name(value),
        "enum" => unless(is_list, value, "a list"),
        "minimum" | "maximum" => unless(number.is_some(), value, "a number"),
        "exclusiveMinimum" | "exclusiveMaximum" => {
            unless(number.is_some() || value.as_bool().is_some(), value, "a number")
        }
        "multipleOf" => {
            let is_positive = number.is_some_and(|number| Number::new(number).is_positive());
            unless(is_positive, value, "a number above 0")
        }
        "minContains" | "maxContains" if draft < Draft::Lenient => None,
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => unless(is_count(), value, "a whole number from 0 up"),
        "pattern" => unless(value.as_str().is_some(), value, "a string"),
        "uniqueItems" => unless(value.as_bool().is_some(), value, "true or false"),
        // Draft 3's `"required": false` requires nothing, so ignoring it is correct.
        "required" if value.as_bool() != Some(false) => keys(value),
        "dependentRequired" if draft >= Draft::Lenient => map(value, keys),
        _ => None,
    }
}

fn applicator(value: Value<'_>, vocabulary: Vocabulary) -> Mismatch<'_> {
    let draft = vocabulary.draft;
    match value.key() {
        "allOf" => schemas(value, 0),
        "anyOf" | "oneOf" => schemas(value, 1),
        "items" if value.kind() == Type::Array => schemas(value, 0),
        "prefixItems" if matches!(draft, Draft::Lenient | Draft::Of2020) => schemas(value, 0),
        "not" | "items" | "additionalItems" | "additionalProperties" => schema(value),
        "contains" | "propertyNames" | "if" | "then" | "else" => schema(value),
        "unevaluatedItems" | "unevaluatedProperties" if vocabulary.tracks_evaluation => {
            schema(value)
        }
        "properties" | "patternProperties" => map(value, schema),
        "dependentSchemas" if draft >= Draft::Lenient => map(value, schema),
        "dependencies" => map(value, |member| schema(member).and_then(|_| keys(member))),
        _ => None,
    }
}

impl Compiler<'_> {
    /// Reports a member of a schema if it is a keyword of `vocabulary` and its value is invalid.
    pub(super) fn check_shape(&mut self, file: u32, member: Value<'_>, vocabulary: Vocabulary) {
        let mismatch = match member.key() {
            "$ref" => unless(member.as_str().is_some(), member, "a string"),
            _ => (vocabulary.validates.then(|| assertion(member, vocabulary.draft)).flatten())
                .or_else(|| applicator(member, vocabulary).filter(|_| vocabulary.applies)),
        };
        let (source, Some((value, wanted))) = (member.file(), mismatch) else { return };
        // A file with a syntax error has already been reported. VS Code generates its `vscode:`
        // schemas from what extensions declare, so the user cannot fix those.
        if source.first_error().is_some() || source.uri().as_str().starts_with("vscode:") {
            return;
        }
        let meant = value.as_str().filter(|_| member.key() == "type").and_then(|name| {
            spelling::meant(name, spelling::edits_for_error(name), Types::NAMES.into_iter())
        });
        let problem = format!(
            "\"{}\" on line {} has {} in the place of {wanted}, so that is not checked.{}",
            member.key(),
            source.text().line_of(value.span().start) + 1,
            clip(&value.to_json(4 * QUOTED_CHARS), QUOTED_CHARS),
            meant.map(|meant| format!(" Did you mean \"{meant}\"?")).unwrap_or_default(),
        );
        self.malformed(file, &problem);
    }
}
