//! The set of values that schemas allow, judging only by `type`, `enum` and `const`.
//!
//! A domain is a set of whole types together with a list of single values. Domains can be
//! intersected and joined, to follow "all of" and "any of". When the budget runs out, the result
//! allows every value.

use foldhash::HashSet;

use crate::schema::{LookupBudget, Schema, Types};
use crate::values::{Type, Value};

/// In a domain, the bit for "number" means only the numbers that are not integers.
const FRACTION: u8 = Types::NUMBER.0;
const INTEGER: u8 = Types::INTEGER.0;
const ALL: u8 = Types::ALL.0;

#[derive(Clone, Default)]
pub struct Domain<'a> {
    /// A bit for each type whose values are all allowed.
    open: u8,
    /// Single values that are allowed, whether or not their type is in `open`.
    pub listed: Vec<Listed<'a>>,
}

/// A value, and the schema that lists it.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub value: Value<'a>,
    schema: Schema<'a>,
}

impl Listed<'_> {
    pub fn digest(self) -> u64 {
        self.schema.digest(self.value)
    }

    fn bit(self) -> u8 {
        let double = self.value.as_number().and_then(|number| number.parse::<f64>().ok());
        if double.is_some_and(|it| it.fract() == 0.0) {
            INTEGER
        } else {
            Types::of(self.value.kind()).0
        }
    }
}

impl<'a> Domain<'a> {
    pub fn everything() -> Self {
        Domain { open: ALL, listed: Vec::new() }
    }

    /// What a schema's own `type`, `enum` and `const` allow.
    pub fn of(schema: Schema<'a>, budget: &LookupBudget<'_>) -> Self {
        if !budget.pay(1 + schema.listed_len()) {
            return Domain::everything();
        }
        let bits = schema.types().0;
        let open = if bits & FRACTION == 0 { bits } else { bits | INTEGER };
        let lists = schema.lists().map(|list| Domain {
            open: 0,
            listed: list.map(|value| Listed { value, schema }).collect(),
        });
        lists.fold(Domain { open, listed: Vec::new() }, |all, one| all.and(one, budget))
    }

    pub fn and(mut self, mut other: Self, budget: &LookupBudget<'_>) -> Self {
        if other.open == ALL && other.listed.is_empty() {
            return self;
        }
        let sizes = self.listed.iter().chain(&other.listed).map(|it| it.value.span().len());
        if !budget.pay(sizes.sum::<usize>() / 4) {
            return Domain::everything();
        }
        let theirs = other.listed.iter().filter(|_| !self.listed.is_empty());
        let theirs = HashSet::from_iter(theirs.map(|&it| it.digest()));
        self.listed.retain(|&it| other.open & it.bit() != 0 || theirs.contains(&it.digest()));
        other.listed.retain(|&it| self.open & it.bit() != 0);
        Domain { open: self.open & other.open, listed: [self.listed, other.listed].concat() }
    }

    pub fn or(mut self, other: Self) -> Self {
        self.listed.extend(other.listed);
        Domain { open: self.open | other.open, ..self }
    }

    /// Returns a function that tests whether a value, written in some schema, is in the domain.
    pub fn test(&self) -> impl Fn(Schema<'_>, Value<'_>) -> bool {
        let digests = HashSet::from_iter(self.listed.iter().map(|it| it.digest()));
        let open = self.open;
        move |schema, value| {
            let listed = Listed { value, schema };
            open & listed.bit() != 0 || digests.contains(&listed.digest())
        }
    }

    /// Whether the type with this name is allowed as a whole, and not only through listed values.
    pub fn is_open_to(&self, name: &str) -> bool {
        Types::named(name).is_some_and(|types| self.open & types.0 != 0)
    }

    /// Whether values that are not listed may pass.
    pub fn is_open(&self) -> bool {
        self.open != 0
    }

    pub fn is_empty(&self) -> bool {
        !self.is_open() && self.listed.is_empty()
    }

    fn bits(&self) -> u8 {
        self.listed.iter().fold(self.open, |bits, &value| bits | value.bit())
    }

    pub fn has(&self, container: Type) -> bool {
        self.bits() & Types::of(container).0 != 0
    }

    /// The names of its types, or none if it has them all.
    pub fn types(&self) -> Vec<String> {
        let bits = match self.bits() {
            ALL => 0,
            bits if bits & FRACTION != 0 => bits & !INTEGER,
            bits => bits,
        };
        let names = Types::NAMES.iter().enumerate().filter(|(at, _)| bits & 1 << at != 0);
        names.map(|(_, &name)| name.into()).collect()
    }
}
