//! Digests by which values are compared: equal values have equal digests, however they are written.
//!
//! They have about 64 bits and a secret seed, so unequal values are taken to have unequal ones.

use std::hash::{BuildHasher, Hash};

use super::fold::Job;
use super::sheet::{Items, Spot};
use super::verdict::Tally;
use super::{Gap, Verdict, Walker};
use crate::json::syntax::Type;
use crate::schema::number::Decimal;
use crate::schema::{Schemas, Value};

/// An array's items are the digits of a number modulo this prime, so that stretches can be joined.
const PRIME: u64 = (1 << 61) - 1;

fn multiply_add(a: u64, b: u64, c: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % u128::from(PRIME)) as u64
}

impl Schemas {
    fn hash(&self, kind: Type, content: impl Hash) -> u64 {
        self.hasher.hash_one((kind as u8, content))
    }

    /// The digest of the items of `earlier` followed by the `count` items of `later`.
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

impl Walker<'_> {
    /// The digest of a value in the document, unless part of that is unknown.
    pub(super) fn digest(&mut self, spot: Spot<'_>) -> Option<u64> {
        let kind = spot.kind();
        match kind {
            Type::String => Some(self.set.hash(kind, &*spot.content())),
            Type::Number => Some(self.set.hash(kind, Decimal::parse(spot.written()))),
            Type::True | Type::False | Type::Null => Some(self.set.hash(kind, 0_u64)),
            Type::Invalid | Type::Missing => None,
            Type::Object | Type::Array if self.is_too_deep() => {
                self.leave_out(spot, Gap::Nesting);
                None
            }
            Type::Object | Type::Array => {
                let tally = self.fold::<true>(Job::Digest(kind), spot);

                tally.verdict.surely_passes().then(|| self.set.hash(kind, tally.word))
            }
        }
    }

    pub(super) fn tally_digest(&mut self, kind: Type, items: Items<'_>) -> Tally {
        let mut tally = Tally::default();
        tally.count = self.each(items, |this, first, value| {
            let digest = this.digest(value).filter(|_| first.start() != this.typed);
            let Some(digest) = digest else {
                tally.verdict |= Verdict::DOUBT;
                return false;
            };
            let key = if kind == Type::Object { first.content() } else { "".into() };
            tally.word = this.set.append(kind, tally.word, &key, digest);
            this.pay(value.steps())
        });
        tally
    }
}
