//! Digests for comparing values in `enum`, `const` and `uniqueItems`. Equal values have equal
//! digests, however they are written.
//!
//! A digest has about 64 bits and a secret random seed, so collisions are assumed not to happen. An
//! object's members are hashed and summed, which ignores their order. An array's items are combined
//! with a polynomial hash, which respects it. Both can be computed for each block and then joined.

use std::hash::{BuildHasher, Hash};

use super::evaluator::{Evaluator, Items, NodeRef};
use super::outcome::{Aggregate, MatchResult};
use super::task::ItemTask;
use crate::schema::Schemas;
use crate::schema::number::Decimal;
use crate::schema::report::SkipReason;
use crate::values::{Type, Value};

/// The modulus of the polynomial hash. An array's item digests are treated as the digits of a
/// number modulo this prime, so the digests of adjacent ranges can be joined.
const PRIME: u64 = (1 << 61) - 1;

fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % u128::from(PRIME)) as u64
}

impl Schemas {
    fn hash(&self, kind: Type, content: impl Hash) -> u64 {
        self.hasher.hash_one((kind as u8, content))
    }

    /// Joins the digests of two adjacent ranges of items. `count` is the number of items in
    /// `later`.
    pub(super) fn join(&self, kind: Type, earlier: u64, later: u64, mut count: usize) -> u64 {
        if kind == Type::Object {
            return earlier.wrapping_add(later);
        }
        let (mut base, mut shifted) = (self.hash(Type::Missing, ()), earlier);
        while count > 0 {
            if count % 2 == 1 {
                shifted = multiply_add(shifted, base, 0);
            }
            count /= 2;
            if count > 0 {
                base = multiply_add(base, base, 0);
            }
        }
        multiply_add(shifted, 1, later)
    }

    fn append(&self, kind: Type, earlier: u64, key: &str, item: u64) -> u64 {
        let item = if kind == Type::Object { self.hash(kind, (key, item)) } else { item };
        self.join(kind, earlier, item, 1)
    }

    /// The digest of a value in a schema.
    pub(crate) fn digest(&self, value: Value<'_>) -> u64 {
        let (kind, items) = (value.kind(), value.items().chain(value.members()));
        match kind {
            Type::String => self.hash(kind, value.as_str().unwrap_or_default()),
            Type::Number => self.hash(kind, Decimal::parse(value.as_number().unwrap_or_default())),
            _ => {
                let add =
                    |sum, item: Value<'_>| self.append(kind, sum, item.key(), self.digest(item));
                self.hash(kind, items.fold(0, add))
            }
        }
    }
}

impl Evaluator<'_> {
    /// The digest of a value in the document, or `None` if part of the value is unknown.
    pub(super) fn digest(&mut self, node: NodeRef<'_>) -> Option<u64> {
        let kind = node.kind();
        match kind {
            Type::String => Some(self.set.hash(kind, &*node.content())),
            Type::Number => Some(self.set.hash(kind, Decimal::parse(node.written()))),
            Type::True | Type::False | Type::Null => Some(self.set.hash(kind, 0_u64)),
            Type::Invalid | Type::Missing => None,
            Type::Object | Type::Array if self.fuel.is_too_deep() => {
                self.skip(node, SkipReason::Nesting);
                None
            }
            Type::Object | Type::Array => {
                let aggregate = self.visit::<true>(ItemTask::Digest(kind), node);

                aggregate.outcome.surely_passes().then(|| self.set.hash(kind, aggregate.bits))
            }
        }
    }

    pub(super) fn digest_items(&mut self, kind: Type, items: Items<'_>) -> Aggregate {
        let mut aggregate = Aggregate::default();
        aggregate.count = self.each(items, |this, first, value| {
            let digest = this.digest(value).filter(|_| first.start() != this.editing.typed);
            let Some(digest) = digest else {
                aggregate.outcome |= MatchResult::UNCERTAIN;
                return false;
            };
            let key = if kind == Type::Object { first.content() } else { "".into() };
            aggregate.bits = this.set.append(kind, aggregate.bits, &key, digest);
            this.fuel.pay(value.steps())
        });
        aggregate
    }
}
