//! A hash map for a file's names, whose growth can be cancelled.
//!
//! A large file can hold millions of different names. Moving them to a larger table takes hundreds of
//! milliseconds, which the standard map does in one call. This one takes a step for each entry.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use foldhash::{HashMap, HashMapExt};

use super::steps::step;

/// A map with fewer entries than this grows in the usual way, which is faster.
const LARGE: usize = 1 << 16;

pub struct NameMap<K, V = ()>(HashMap<K, V>);

impl<K: Eq + Hash, V> NameMap<K, V> {
    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        self.make_room().entry(key)
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.make_room().insert(key, value)
    }

    fn make_room(&mut self) -> &mut HashMap<K, V> {
        step();
        let len = self.0.len();
        if len >= LARGE && len == self.0.capacity() {
            let old = std::mem::replace(&mut self.0, HashMap::with_capacity(2 * len));
            self.0.extend(old.into_iter().inspect(|_| step()));
        }
        &mut self.0
    }
}

/// With no values, it is a set.
impl<K: Eq + Hash> NameMap<K> {
    /// Adds a key, and returns whether it is new.
    pub fn add(&mut self, key: K) -> bool {
        self.insert(key, ()).is_none()
    }

    pub fn of(keys: impl IntoIterator<Item = K>) -> Self {
        keys.into_iter().map(|key| (key, ())).collect()
    }
}

impl<K, V> Default for NameMap<K, V> {
    fn default() -> Self {
        NameMap(HashMap::new())
    }
}

impl<K: Eq + Hash, V> FromIterator<(K, V)> for NameMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = NameMap::default();
        entries.into_iter().for_each(|(key, value)| drop(map.insert(key, value)));
        map
    }
}

impl<K, V> Deref for NameMap<K, V> {
    type Target = HashMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V> DerefMut for NameMap<K, V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
