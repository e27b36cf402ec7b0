//! The compiled form of schemas: an arena of rules that refer to one another by index.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::format::Format;
use super::number::{Decimal, Number, is_plain};
use super::pattern::Pattern;
use super::spelling::{self, Sketch};
use crate::values::Type;

/// A rule's index in the arena.
pub type Id = u32;

/// The rule that stands in for a schema that could not be loaded or compiled. Its result is always
/// uncertain.
pub const UNKNOWN: Id = 0;

/// A set of the types that `type` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(pub u8);

impl Types {
    pub const NONE: Types = Types(0);
    pub const ALL: Types = Types(0x7F);
    pub const NUMBER: Types = Types(1 << 3);
    pub const INTEGER: Types = Types(1 << 4);
    pub const NULL: Types = Types(1 << 6);
    /// The names of the types, in the order of their bits.
    pub const NAMES: [&str; 7] =
        ["object", "array", "string", "number", "integer", "boolean", "null"];

    pub fn named(name: &str) -> Option<Types> {
        Types::NAMES.iter().position(|known| *known == name).map(|bit| Types(1 << bit))
    }

    #[inline(always)]
    pub fn of(kind: Type) -> Types {
        Types(match kind {
            Type::Object => 1,
            Type::Array => 1 << 1,
            Type::String => 1 << 2,
            Type::Number => Types::NUMBER.0,
            Type::True | Type::False => 1 << 5,
            Type::Null => Types::NULL.0,
            Type::Invalid | Type::Missing => 0,
        })
    }

    #[inline(always)]
    pub fn intersects(self, other: Types) -> bool {
        self.0 & other.0 != 0
    }

    pub fn with(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }
}

/// One compiled schema. A schema has a separate rule for each dynamic scope that it is reached in.
pub struct Rule {
    /// The index of the schema's file in the set. `value` is the schema's index in that file.
    pub file: u32,
    pub value: u32,
    /// The rule to evaluate for this one. It is the rule itself, unless that only refers to
    /// another.
    pub effective: Id,
    /// The types that `type` allows. It is [`Types::NONE`] for the schema `false`.
    pub types: Types,
    /// The types of value that need more checks than the one against `types`.
    pub inspects: Types,
    /// The types of value that can pass, taking into account the other rules that this one applies.
    pub possible: Types,
    /// Whether it applies no other rule to the same value, and is not deprecated.
    pub is_simple: bool,
    /// Whether an integer must be written without a fraction or an exponent. In draft 4, `1.0` is
    /// not an integer.
    pub has_plain_integers: bool,
    pub is_deprecated: bool,
    pub numbers: Option<Box<Numbers>>,
    pub strings: Option<Box<Strings>>,
    pub arrays: Option<Box<Arrays>>,
    pub objects: Option<Box<Objects>>,
    /// `enum` and `const`.
    pub allowed: Vec<ValueList>,
    /// The rules that must also pass: the targets of references, and the members of `allOf`.
    pub all: Vec<Id>,
    /// The key that the `if`s among those rules test.
    pub conditions: OnceLock<Option<Box<Discriminator>>>,
    pub logic: Option<Box<Logic>>,
}

impl Rule {
    pub fn new(file: u32, value: u32, id: Id) -> Self {
        Rule {
            file,
            value,
            effective: id,
            types: Types::ALL,
            inspects: Types::NONE,
            possible: Types::ALL,
            is_simple: false,
            has_plain_integers: false,
            is_deprecated: false,
            numbers: None,
            strings: None,
            arrays: None,
            objects: None,
            allowed: Vec::new(),
            all: Vec::new(),
            conditions: OnceLock::new(),
            logic: None,
        }
    }

    /// Whether `types` accepts a value of this kind. For a number, `written` gives its source text,
    /// which decides whether it is an integer.
    #[inline(always)]
    pub fn admits<'a>(&self, types: Types, kind: Type, written: impl Fn() -> &'a str) -> bool {
        let is_integer = |written| {
            is_plain(written) || (!self.has_plain_integers && Decimal::parse(written).is_integer())
        };
        types.intersects(Types::of(kind))
            || (kind == Type::Number && types.intersects(Types::INTEGER) && is_integer(written()))
    }

    /// Whether every value passes.
    pub fn is_trivial(&self) -> bool {
        self.types == Types::ALL && self.inspects == Types::NONE
    }

    /// Its `if`, provided that every object which fails that test passes this rule.
    pub fn sole_condition(&self) -> Option<Id> {
        let logic = self.logic.as_deref()?;
        let has_other_logic = !logic.choices.is_empty()
            || !logic.dependents.is_empty()
            || logic.not.or(logic.otherwise).or(logic.unevaluated_keys).is_some();
        let has_other_keywords = !self.types.intersects(Types::of(Type::Object))
            || self.objects.is_some()
            || !self.allowed.is_empty()
            || !self.all.is_empty()
            || self.is_deprecated;
        logic.condition.filter(|_| !has_other_logic && !has_other_keywords)
    }

    /// The rules that can describe the same value as this one.
    pub fn in_place_schemas(&self) -> impl Iterator<Item = Id> {
        let logic = self.logic.iter().flat_map(|logic| {
            let branches = logic.choices.iter().flat_map(|choice| &choice.branches);
            let dependents = logic.dependents.iter().map(|(_, id)| id);
            branches.chain(&logic.then).chain(&logic.otherwise).chain(dependents)
        });
        self.all.iter().chain(logic).copied()
    }

    /// Every rule that this one evaluates against the same value. Unlike `in_place_schemas`, it includes
    /// `not` and `if`.
    pub fn in_place_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        let logic = self.logic.iter_mut().flat_map(|logic| {
            let Logic { choices, not, condition, then, otherwise, dependents, .. } = &mut **logic;
            let branches = choices.iter_mut().flat_map(|choice| &mut choice.branches);
            let dependents = dependents.iter_mut().map(|(_, id)| id);
            branches.chain(not).chain(condition).chain(then).chain(otherwise).chain(dependents)
        });
        self.all.iter_mut().chain(logic)
    }
}

/// Inclusive lower and upper limits on a count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub min: usize,
    pub max: usize,
}

impl Default for Count {
    fn default() -> Self {
        Count { min: 0, max: usize::MAX }
    }
}

impl Count {
    #[inline(always)]
    pub fn holds(self, count: usize) -> bool {
        self.min <= count && count <= self.max
    }
}

pub struct Bound {
    pub limit: Number,
    pub is_upper: bool,
    pub is_exclusive: bool,
}

#[derive(Default)]
pub struct Numbers {
    pub bounds: Vec<Bound>,
    pub divisor: Option<Number>,
}

#[derive(Default)]
pub struct Strings {
    pub length: Count,
    pub pattern: Option<Arc<Pattern>>,
    pub format: Option<&'static Format>,
    /// Whether the format is checked even if no setting asks for that.
    pub asserts_format: bool,
}

#[derive(Default)]
pub struct Arrays {
    pub count: Count,
    pub prefix: Vec<Id>,
    pub rest: Option<Id>,
    pub contains: Option<Id>,
    pub contained: Count,
    /// Whether the items that match `contains` count as evaluated for `unevaluatedItems`.
    pub contains_evaluates: bool,
    pub is_unique: bool,
}

/// A key that some keyword of an object's schema names.
pub struct Name {
    pub text: Box<str>,
    /// Its entry in `properties`.
    pub rule: Option<Id>,
}

#[derive(Default)]
pub struct Objects {
    pub count: Count,
    pub names: Vec<Name>,
    pub by_name: OnceLock<HashMap<Box<str>, u32>>,
    /// The required keys, as indexes into `names`.
    pub required: Vec<u32>,
    /// Each key that requires others, with the keys that it requires, all as indexes into `names`.
    pub requires: Vec<(u32, Vec<u32>)>,
    pub patterns: Vec<(Arc<Pattern>, Id)>,
    pub additional: Option<Id>,
    pub keys: Option<Id>,
    /// A summary of each name, built on first use, that speeds up the search for misspelled keys.
    pub sketches: OnceLock<Vec<Sketch>>,
}

impl Objects {
    /// With more names than this, a key is looked up by its hash.
    const FEW_NAMES: usize = 8;

    /// A key's index in `names`.
    #[inline]
    pub fn find(&self, key: &str) -> Option<usize> {
        if self.names.len() <= Objects::FEW_NAMES {
            return self.names.iter().position(|name| *name.text == *key);
        }
        let index = || self.names.iter().map(|name| name.text.clone()).zip(0..).collect();
        self.by_name.get_or_init(index).get(key).map(|&at| at as usize)
    }

    /// Finds the name closest to `key` within an edit distance of `edits`. The steps that this
    /// takes are added to `work`.
    #[inline]
    pub fn nearest(&self, key: &str, edits: usize, work: &mut usize) -> Option<&str> {
        let names = &self.names[..self.names.len().min(spelling::MAX_CANDIDATES)];
        let sketches =
            self.sketches.get_or_init(|| names.iter().map(|name| Sketch::of(&name.text)).collect());
        let sketch = Sketch::of(key);
        let near = sketches.iter().zip(names).filter(|one| sketch.is_near(*one.0, edits));
        *work += names.len() / 16;
        spelling::nearest(key, edits, near.map(|one| ((), &*one.1.text)), work).map(|found| found.1)
    }

    /// A key's entry in `properties`.
    pub fn property(&self, key: &str) -> Option<Id> {
        self.names[self.find(key)?].rule
    }
}

/// The values of an `enum`, or the single value of a `const`.
pub struct ValueList {
    /// The values' indexes in the rule's file.
    pub values: Vec<u32>,
    pub members: OnceLock<ValueSet>,
}

/// The allowed values in a form that is fast to search.
pub struct ValueSet {
    pub types: Types,
    /// The allowed strings, if there are few enough to compare directly.
    pub strings: Option<Vec<Box<str>>>,
    pub digests: HashSet<u64>,
}

/// An `anyOf` or a `oneOf`.
pub struct Alternatives {
    pub branches: Vec<Id>,
    pub is_exclusive: bool,
    /// For an object, the key that tells the branches apart.
    pub discriminator: OnceLock<Option<Discriminator>>,
    /// For a scalar, the constants that the branches themselves list.
    pub constants: OnceLock<ConstantIndex>,
    /// The branch for each Kubernetes `apiVersion` and `kind` that the branches declare.
    pub kinds: OnceLock<foldhash::HashMap<Box<str>, Id>>,
}

/// The key whose value best tells some object schemas apart.
pub struct Discriminator {
    pub key: Box<str>,
    pub constants: ConstantIndex,
}

/// Tells which schemas of a list can accept a value, from the constants that each one lists.
pub struct ConstantIndex {
    /// For each schema, the rule that lists its constants, if it has one.
    pub rules: Vec<Option<Id>>,
    /// Each constant's digest with its schema's position, sorted.
    pub entries: Vec<(u64, u32)>,
    /// The positions of the schemas that are not in `entries`, sorted.
    pub unindexed: Vec<u32>,
}

#[derive(Default)]
pub struct Logic {
    pub choices: Vec<Alternatives>,
    pub not: Option<Id>,
    pub condition: Option<Id>,
    pub then: Option<Id>,
    pub otherwise: Option<Id>,
    /// The dependent schemas: a key's index in [`Objects::names`], and the rule that applies when
    /// that key is present.
    pub dependents: Vec<(u32, Id)>,
    pub unevaluated_items: Option<Id>,
    pub unevaluated_keys: Option<Id>,
}

impl Logic {
    /// The `unevaluatedItems` rule for an array, or the `unevaluatedProperties` rule for an object.
    pub fn unevaluated(&self, kind: Type) -> Option<Id> {
        match kind {
            Type::Array => self.unevaluated_items,
            Type::Object => self.unevaluated_keys,
            _ => None,
        }
    }
}
