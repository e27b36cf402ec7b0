//! The values that schemas let through, as far as types and lists of values tell.

use foldhash::HashSet;

use crate::lang::json::schema::{Schema, TYPE_NAMES, Value};
use crate::lang::json::syntax::Type;

/// A bit for each of [`TYPE_NAMES`]. Here that of "number" stands for fractions alone.
const FRACTION: u8 = 1 << 3;
const INTEGER: u8 = 1 << 4;
const ALL: u8 = (1 << TYPE_NAMES.len()) - 1;

#[derive(Clone, Default)]
pub struct Domain<'a> {
    /// The types of which any value may pass.
    open: u8,
    /// Single values, of those types or of others.
    pub listed: Vec<Value<'a>>,
}

fn double(value: Value<'_>) -> Option<f64> {
    value.as_number()?.parse().ok()
}

fn bit(value: Value<'_>) -> u8 {
    match value.kind() {
        Type::Object => 1,
        Type::Array => 1 << 1,
        Type::String => 1 << 2,
        Type::Number if double(value).is_some_and(|it| it.fract() == 0.0) => INTEGER,
        Type::Number => FRACTION,
        Type::True | Type::False => 1 << 5,
        Type::Null | Type::Invalid | Type::Missing => 1 << 6,
    }
}

/// The same for equal values, however they are written.
pub fn identity(value: Value<'_>) -> String {
    match (double(value), value.kind()) {
        // Past this, doubles no longer tell whole numbers apart.
        (Some(number), _) if number.abs() < 1e15 => number.to_string(),
        (_, Type::Object | Type::Array) => value.to_value().unwrap_or_default().to_string(),
        _ => value.to_json(usize::MAX),
    }
}

impl<'a> Domain<'a> {
    pub fn everything() -> Self {
        Domain { open: ALL, listed: Vec::new() }
    }

    /// What a schema's own `type`, `enum` and `const` allow.
    pub fn of(schema: Schema<'a>) -> Self {
        let bits = schema.type_bits();
        let open = if bits & FRACTION == 0 { bits } else { bits | INTEGER };
        let lists = schema.lists().map(|listed| Domain { open: 0, listed });
        lists.fold(Domain { open, listed: Vec::new() }, Domain::and)
    }

    pub fn and(mut self, mut other: Self) -> Self {
        let theirs = other.listed.iter().filter(|_| !self.listed.is_empty());
        let theirs = HashSet::from_iter(theirs.map(|&it| identity(it)));
        self.listed.retain(|&it| other.open & bit(it) != 0 || theirs.contains(&identity(it)));
        other.listed.retain(|&it| self.open & bit(it) != 0);
        Domain { open: self.open & other.open, listed: [self.listed, other.listed].concat() }
    }

    pub fn or(mut self, other: Self) -> Self {
        self.listed.extend(other.listed);
        Domain { open: self.open | other.open, ..self }
    }

    /// Whether values that are not listed may pass.
    pub fn is_open(&self) -> bool {
        self.open != 0
    }

    pub fn is_empty(&self) -> bool {
        !self.is_open() && self.listed.is_empty()
    }

    fn bits(&self) -> u8 {
        self.listed.iter().fold(self.open, |bits, &value| bits | bit(value))
    }

    pub fn has(&self, container: Type) -> bool {
        self.bits() & if container == Type::Object { 1 } else { 1 << 1 } != 0
    }

    /// The names of its types, or none if it has them all.
    pub fn types(&self) -> Vec<String> {
        let bits = match self.bits() {
            ALL => 0,
            bits if bits & FRACTION != 0 => bits & !INTEGER,
            bits => bits,
        };
        let names = TYPE_NAMES.iter().enumerate().filter(|(at, _)| bits & 1 << at != 0);
        names.map(|(_, &name)| name.into()).collect()
    }
}
