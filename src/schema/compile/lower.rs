//! Lowering: reading one schema's keywords into a rule. A keyword whose value has the wrong shape
//! is ignored here, and `shapes` reports it.
//!
//! `const`, `contains`, `propertyNames` and `if` apply in every draft. Real draft 4 schemas use
//! them, and VS Code and Ajv apply them there.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::compiler::{Compiler, QUOTED_CHARS};
use super::memory;
use super::scopes::Scope;
use crate::schema::draft::{Draft, Vocabulary};
use crate::schema::format::Format;
use crate::schema::number::{Decimal, Number};
use crate::schema::pattern::Pattern;
use crate::schema::rules::{
    Alternatives, Arrays, Bound, Count, Id, Logic, Name, Objects, Rule, Strings, Types, UNKNOWN,
    ValueList,
};
use crate::text::clip;
use crate::values::Type;
use crate::values::Value;

struct Lowering<'a, 'c> {
    compiler: &'a mut Compiler<'c>,
    schema: Value<'a>,
    scope: Scope,
    vocabulary: Vocabulary,
    rule: Rule,
    references: Vec<Value<'a>>,
    /// The index of each key in the rule's `Objects::names`. It is built on the first lookup.
    places: HashMap<Box<str>, u32>,
}

impl Compiler<'_> {
    pub(super) fn lower(&mut self, id: Id, scope: Scope) {
        let Rule { file, value, .. } = self.rules[id as usize];
        let source = self.files.get(file).file.clone();
        let (schema, vocabulary) = (source.value(value), self.vocabulary(file, value));
        let mut lowering = Lowering {
            compiler: self,
            schema,
            scope,
            vocabulary,
            rule: Rule::new(file, value, id),
            references: Vec::new(),
            places: HashMap::default(),
        };
        lowering.run();
        let Lowering { mut rule, references, .. } = lowering;
        rule.all.splice(0..0, references.iter().map(|_| UNKNOWN));
        let references: Vec<u32> = references.iter().map(|reference| reference.at).collect();
        self.budget.add(memory::of_parts(&rule));
        self.rules[id as usize] = rule;
        for (slot, reference) in references.into_iter().enumerate() {
            self.refer(id, slot, source.value(reference), scope);
        }
    }
}

fn count(value: Value<'_>) -> Option<usize> {
    Decimal::parse(value.as_number()?).to_count()
}

impl<'a> Lowering<'a, '_> {
    fn run(&mut self) {
        let (schema, vocabulary) = (self.schema, self.vocabulary);
        if schema.as_bool() == Some(false) {
            self.rule.types = Types::NONE;
        }
        self.rule.has_plain_integers = vocabulary.draft == Draft::Four;
        let is_bare = vocabulary.draft.hides_siblings(schema);
        if vocabulary.applies && !is_bare {
            self.properties();
        }
        for member in schema.members() {
            self.compiler.work += 1 + member.items().len() + member.members().len();
            if !is_bare {
                self.compiler.check_shape(self.rule.file, member, vocabulary);
            }
            let is_read = self.core(member).is_some()
                || is_bare
                || (vocabulary.validates && self.assertion(member).is_some());
            if !is_read && vocabulary.applies {
                self.applicator(member);
            }
        }
    }

    fn since(&self, draft: Draft) -> bool {
        self.vocabulary.draft >= draft
    }

    fn sub(&mut self, schema: Value<'_>) -> Option<Id> {
        schema.is_schema().then(|| self.compiler.rule(self.rule.file, schema, self.scope))
    }

    fn subs(&mut self, list: Value<'_>) -> Vec<Id> {
        list.items().map(|schema| self.sub(schema).unwrap_or(UNKNOWN)).collect()
    }

    fn strings(&mut self) -> &mut Strings {
        self.rule.strings.get_or_insert_default()
    }

    fn arrays(&mut self) -> &mut Arrays {
        self.rule.arrays.get_or_insert_default()
    }

    fn objects(&mut self) -> &mut Objects {
        self.rule.objects.get_or_insert_default()
    }

    fn logic(&mut self) -> &mut Logic {
        self.rule.logic.get_or_insert_default()
    }

    /// Whether a keyword that exists only in `draft` applies to this schema.
    fn is_of(&self, draft: Draft) -> bool {
        [draft, Draft::Lenient].contains(&self.vocabulary.draft)
    }

    /// Whether OpenAPI 3.0's `nullable`, or Swagger 2's `x-nullable`, adds null to `type`.
    fn is_nullable(&self) -> bool {
        let is_set = |keyword| self.schema.get(keyword).and_then(Value::as_bool) == Some(true);
        self.vocabulary.draft == Draft::OpenApi && (is_set("nullable") || is_set("x-nullable"))
    }

    /// Reads the keywords that no vocabulary turns off. References and deprecations apply even in
    /// drafts that ignore the siblings of a `$ref`, but `format` does not.
    fn core(&mut self, value: Value<'a>) -> Option<()> {
        match value.key() {
            "$ref" => {}
            "$recursiveRef" if self.is_of(Draft::Of2019) => {}
            "$dynamicRef" if self.is_of(Draft::Of2020) => {}
            "deprecated" | "deprecationMessage" | "markdownDeprecationMessage" => {
                let has_reason = value.as_str().is_some_and(|reason| !reason.is_empty());
                self.rule.is_deprecated |= has_reason || value.as_bool() == Some(true);
                return Some(());
            }
            "format" if !self.vocabulary.draft.hides_siblings(self.schema) => {
                self.strings().format = Some(Format::named(value.as_str()?)?);
                self.strings().asserts_format = self.vocabulary.asserts_formats;
                return Some(());
            }
            _ => return None,
        }
        value.as_str().map(|_| self.references.push(value))
    }

    fn assertion(&mut self, value: Value<'a>) -> Option<()> {
        match value.key() {
            "type" => {
                let names = value.items().chain([value]).filter_map(Value::as_str);
                let types: Option<Vec<Types>> = names.map(Types::named).collect();
                let types = types?.into_iter().chain(self.is_nullable().then_some(Types::NULL));
                self.rule.types = types.reduce(Types::with)?;
            }
            "enum" if value.kind() == Type::Array => self.allow(value.items()),
            "const" => self.allow([value].into_iter()),
            "minimum" => self.bound(value, false, Some("exclusiveMinimum"))?,
            "maximum" => self.bound(value, true, Some("exclusiveMaximum"))?,
            "exclusiveMinimum" => self.bound(value, false, None)?,
            "exclusiveMaximum" => self.bound(value, true, None)?,
            "multipleOf" => {
                let divisor = Some(Number::new(value.as_number()?)).filter(Number::is_positive)?;
                self.rule.numbers.get_or_insert_default().divisor = Some(divisor);
            }
            "minLength" => self.strings().length.min = count(value)?,
            "maxLength" => self.strings().length.max = count(value)?,
            "pattern" => self.strings().pattern = Some(self.pattern(value.as_str()?)),
            "minItems" => self.arrays().count.min = count(value)?,
            "maxItems" => self.arrays().count.max = count(value)?,
            "uniqueItems" if value.as_bool()? => self.arrays().is_unique = true,
            "minProperties" => self.objects().count.min = count(value)?,
            "maxProperties" => self.objects().count.max = count(value)?,
            "required" => self.objects().required = self.places(value),
            "dependentRequired" if self.since(Draft::Lenient) => self.dependencies(value),
            _ => return None,
        }
        Some(())
    }

    fn applicator(&mut self, value: Value<'a>) -> Option<()> {
        let is_list = value.kind() == Type::Array;
        let tracks = self.vocabulary.tracks_evaluation;
        match value.key() {
            "allOf" => self.rule.all = self.subs(value),
            key @ ("anyOf" | "oneOf") if value.items().len() > 0 => {
                let (branches, is_exclusive) = (self.subs(value), key == "oneOf");
                self.logic().choices.push(Alternatives {
                    branches,
                    is_exclusive,
                    discriminator: OnceLock::new(),
                    constants: OnceLock::new(),
                    kinds: OnceLock::new(),
                });
            }
            "not" => self.logic().not = Some(self.sub(value)?),
            "if" => {
                self.logic().condition = Some(self.sub(value)?);
                self.logic().then = self.schema.get("then").and_then(|then| self.sub(then));
                self.logic().otherwise = self.schema.get("else").and_then(|other| self.sub(other));
            }
            "items" if is_list => self.arrays().prefix = self.subs(value),
            "items" => self.arrays().rest = Some(self.sub(value)?),
            "prefixItems" if self.is_of(Draft::Of2020) => self.arrays().prefix = self.subs(value),
            "additionalItems" => {
                self.schema.get("items").filter(|items| items.kind() == Type::Array)?;
                self.arrays().rest = Some(self.sub(value)?);
            }
            "contains" => self.contains(value)?,
            "patternProperties" => {
                for member in value.members() {
                    let entry = (self.pattern(member.key()), self.sub(member).unwrap_or(UNKNOWN));
                    self.objects().patterns.push(entry);
                }
            }
            "additionalProperties" => self.objects().additional = Some(self.sub(value)?),
            "propertyNames" => self.objects().keys = Some(self.sub(value)?),
            "dependencies" => self.dependencies(value),
            "dependentSchemas" if self.since(Draft::Lenient) => self.dependencies(value),
            "unevaluatedItems" if tracks => self.logic().unevaluated_items = Some(self.sub(value)?),
            "unevaluatedProperties" if tracks => {
                self.logic().unevaluated_keys = Some(self.sub(value)?);
            }
            _ => {}
        }
        Some(())
    }

    fn allow(&mut self, values: impl Iterator<Item = Value<'a>>) {
        let values = values.map(|value| value.at).collect();
        self.rule.allowed.reserve_exact(1);
        self.rule.allowed.push(ValueList { values, members: OnceLock::new() });
    }

    /// Adds a numeric bound. `flag` names the boolean keyword that makes it exclusive in draft 4.
    /// If `flag` is `None`, the bound is always exclusive.
    fn bound(&mut self, value: Value<'_>, is_upper: bool, flag: Option<&str>) -> Option<()> {
        let is_exclusive =
            flag.is_none_or(|flag| self.schema.get(flag).and_then(Value::as_bool) == Some(true));
        let bound = Bound { limit: Number::new(value.as_number()?), is_upper, is_exclusive };
        self.rule.numbers.get_or_insert_default().bounds.push(bound);
        Some(())
    }

    fn contains(&mut self, value: Value<'_>) -> Option<()> {
        self.arrays().contains = Some(self.sub(value)?);
        let counts = self.since(Draft::Lenient) && self.vocabulary.validates;
        let limit = |key| self.schema.get(key).filter(|_| counts).and_then(count);
        self.arrays().contained = Count {
            min: limit("minContains").unwrap_or(1),
            max: limit("maxContains").unwrap_or(usize::MAX),
        };
        self.arrays().contains_evaluates = self.is_of(Draft::Of2020);
        Some(())
    }

    fn pattern(&mut self, source: &str) -> Arc<Pattern> {
        let pattern = self.compiler.patterns.get(source);
        if let Some(error) = pattern.error()
            && !self.compiler.is_full()
        {
            let source = clip(source, QUOTED_CHARS);
            let problem = format!("the pattern {source} {error}, so it is not applied.");
            self.compiler.malformed(self.rule.file, &problem);
        }
        pattern
    }

    fn properties(&mut self) {
        let Some(properties) = self.schema.get("properties") else { return };
        let name = |member: Value<'_>| Name {
            text: member.key().into(),
            rule: Some(self.sub(member).unwrap_or(UNKNOWN)),
        };
        let is_last = |member: &Value<'_>| {
            properties.get(member.key()).is_some_and(|last| last.at == member.at)
        };
        let names = properties.members().filter(is_last).map(name).collect();
        self.objects().names = names;
    }

    /// Returns a key's index in the rule's names, and adds the key if it is new.
    fn place(&mut self, key: &str) -> u32 {
        let names = &mut self.rule.objects.get_or_insert_default().names;
        if self.places.is_empty() {
            self.places.extend(names.iter().map(|name| name.text.clone()).zip(0..));
        }
        *self.places.entry(key.into()).or_insert_with(|| {
            names.push(Name { text: key.into(), rule: None });
            names.len() as u32 - 1
        })
    }

    fn places(&mut self, keys: Value<'_>) -> Vec<u32> {
        let keys = keys.items().filter_map(Value::as_str);
        let mut places: Vec<u32> = keys.map(|key| self.place(key)).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    fn dependencies(&mut self, value: Value<'_>) {
        for member in value.members() {
            self.compiler.work += member.items().len();
            let place = self.place(member.key());
            if let Some(id) = self.sub(member) {
                self.logic().dependents.push((place, id));
            } else {
                let required = self.places(member);
                self.objects().requires.push((place, required));
            }
        }
    }
}
