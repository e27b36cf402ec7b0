//! The table that finds two routes which can match the same request.
//!
//! Route keys are kept in a sorted set, which is walked as a trie, one segment at a time. A literal
//! segment leads to the same literal, and to the parameters that accept it. A parameter would have to
//! follow every literal, which is slow when thousands of `/{lang}/…` routes stand beside thousands
//! of fixed ones. So the branches of all the literals that it accepts are merged into one new trie.
//! That is built on first use, and shared by later searches until the table changes.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::route::{END, ParameterType, REST, Route};
use super::steps::{self, step};

// A key's first character is its class. Between two pages, a fixed route takes precedence over plain
// parameters, so a search leaves out the classes that cannot conflict with its route.
const FIXED_PAGE: char = 'f';
const PARAMETER_PAGE: char = 'p';
const OTHER: char = 'o';
/// Every route is listed once more by its shape, under one of these: a page's, and an endpoint's.
const SHAPES: [char; 2] = ['P', 'E'];

/// About the memory that an entry takes, apart from its key.
const ENTRY_BYTES: usize = 64;

/// How two routes of one method conflict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conflict {
    Same,
    Overlap,
}

/// The steps that comparing one file's routes may take.
pub(super) struct RouteBudget(usize);

/// The file's budget or the table's memory ran out.
pub(super) struct Exhausted;

impl RouteBudget {
    pub const EXHAUSTED: &str = "There are too many overlapping route patterns to compare, so this one and those after it are not.";

    pub fn new(routes: &[Route]) -> RouteBudget {
        RouteBudget(256 + 4 * routes.iter().map(|route| route.key.len()).sum::<usize>())
    }

    /// Pays for one look-up of `key`.
    pub fn spend(&mut self, key: &str) -> Result<(), Exhausted> {
        let cost = 1 + key.len() / 256;
        steps::take(cost);
        self.0 = self.0.checked_sub(cost).ok_or(Exhausted)?;
        Ok(())
    }
}

/// Keys with their owners. `None` is only used to start a range.
type Trie<T> = BTreeSet<(Box<str>, Option<T>)>;

/// The entries of a trie from `start` on.
fn entries_from<'t, T: Ord>(
    trie: &'t Trie<T>,
    start: &str,
) -> impl Iterator<Item = (&'t str, &'t T)> + use<'t, T> {
    trie.range((start.into(), None)..).filter_map(|(key, owner)| Some((&**key, owner.as_ref()?)))
}

/// Routes, each with an owner.
pub(super) struct RouteTable<T> {
    /// All routes, and then the merged tries. The keys of those start after the merged segment.
    tries: Vec<Trie<T>>,
    /// For a trie, a prefix in it and a parameter's type, the index of the merged trie.
    merged: HashMap<(usize, String, ParameterType), usize>,
    bytes: usize,
    /// The size of the entries that were read to build the merged tries.
    merged_bytes: usize,
    /// Whether any route with a parameter has been inserted.
    has_dynamic: bool,
}

impl<T> Default for RouteTable<T> {
    fn default() -> Self {
        let tries = vec![Trie::new()];
        RouteTable {
            tries,
            merged: HashMap::default(),
            bytes: 0,
            merged_bytes: 0,
            has_dynamic: false,
        }
    }
}

/// A route's class, and the classes that it can overlap with.
fn classes(route: &Route) -> (char, &'static [char]) {
    match route.is_page && !route.key.contains(REST) {
        true if route.is_dynamic() => (PARAMETER_PAGE, &[OTHER, PARAMETER_PAGE]),
        true => (FIXED_PAGE, &[OTHER]),
        false => (OTHER, &[OTHER, PARAMETER_PAGE, FIXED_PAGE]),
    }
}

impl<T: Ord + Clone> RouteTable<T> {
    /// Adds a route, unless that owner has it already.
    pub fn insert(&mut self, route: &Route, owner: &T) {
        self.has_dynamic |= route.is_dynamic();
        for key in self.prepare_change(route) {
            let bytes = key.len() + ENTRY_BYTES;
            if self.tries[0].insert((key.as_str().into(), Some(owner.clone()))) {
                self.bytes += bytes;
            }
        }
    }

    /// Removes a route. Routes of one owner can share entries, so remove all of them together.
    pub fn remove(&mut self, route: &Route, owner: &T) {
        for key in self.prepare_change(route) {
            if self.tries[0].remove(&(key.as_str().into(), Some(owner.clone()))) {
                self.bytes -= key.len() + ENTRY_BYTES;
            }
        }
    }

    /// Drops the merged tries, and returns the two keys that a route is listed under.
    fn prepare_change(&mut self, route: &Route) -> [String; 2] {
        step();
        self.tries.truncate(1);
        self.merged = HashMap::default();
        self.merged_bytes = 0;
        let shape_class = SHAPES[usize::from(!route.is_page)];
        [format!("{}{}", classes(route).0, route.key), format!("{shape_class}{}", route.shape())]
    }

    /// Finds a route that can match a request which `route` matches, and returns its owner. It
    /// prefers a page with the same route, and then an endpoint with the same route.
    ///
    /// Only owners for which `counts` holds are considered. It must either rule out one owner, or all
    /// owners from some point on, because only the first two owners of each key are tried.
    pub fn conflict(
        &mut self,
        route: &Route,
        budget: &mut RouteBudget,
        counts: impl Fn(&T) -> bool,
    ) -> Result<Option<(Conflict, T)>, Exhausted> {
        let owner_of = |trie: &Trie<T>, key: &str| {
            let mut owners = entries_from(trie, key).take(2).filter(|entry| entry.0 == key);
            owners.find(|entry| counts(entry.1)).map(|entry| entry.1.clone())
        };
        let shape = route.shape();
        budget.spend(&shape)?;
        let same =
            SHAPES.iter().find_map(|class| owner_of(&self.tries[0], &format!("{class}{shape}")));
        if same.is_some() || !(self.has_dynamic || route.is_dynamic()) {
            return Ok(same.map(|owner| (Conflict::Same, owner)));
        }
        let overlap = |owner| Ok(Some((Conflict::Overlap, owner)));
        // Each item is a trie, a prefix in it, and the part of the route that is left to match.
        let starts = classes(route).1.iter().map(|class| (0, class.to_string(), &*route.key));
        let mut stack = Vec::from_iter(starts);
        while let Some((index, prefix, rest)) = stack.pop() {
            let trie = &self.tries[index];
            budget.spend(&prefix)?;
            let Some((segment, rest)) = rest.split_once(END) else {
                let Some(owner) = owner_of(trie, &prefix) else { continue };
                return overlap(owner);
            };
            // Only keys that are longer than the prefix can match another segment.
            let mut start = format!("{prefix}\u{1}");
            if segment.starts_with(REST) {
                let longer = entries_from(trie, &start);
                for (key, owner) in longer.take_while(|(key, _)| key.starts_with(&prefix)) {
                    budget.spend(key)?;
                    if counts(owner) {
                        return overlap(owner.clone());
                    }
                }
                continue;
            }
            // Visit the parameters under the prefix, which sort before its literals.
            let mut has_literals = false;
            while !has_literals
                && let Some((key, _)) = entries_from(trie, &start).next()
                && let Some(child) = key.strip_prefix(&prefix)
            {
                if let Some(ty) = ParameterType::at_start_of(child) {
                    if ty.accepts(segment) {
                        stack.push((index, key[..prefix.len() + 2].to_owned(), rest));
                    }
                } else if !child.starts_with(REST) {
                    has_literals = true;
                    continue;
                } else if let Some(owner) = owner_of(trie, key) {
                    return overlap(owner);
                }
                budget.spend(&prefix)?;
                start = format!("{}\u{1}", &key[..=prefix.len()]);
            }
            match ParameterType::at_start_of(segment) {
                _ if !has_literals => {}
                Some(ty) => stack.push((self.merge(index, prefix, ty)?, String::new(), rest)),
                None => stack.push((index, format!("{prefix}{segment}{END}"), rest)),
            }
        }
        Ok(None)
    }

    /// The index of the trie that merges all the literals under `prefix` that `ty` accepts.
    fn merge(
        &mut self,
        index: usize,
        prefix: String,
        ty: ParameterType,
    ) -> Result<usize, Exhausted> {
        let id = (index, prefix, ty);
        if let Some(&merged) = self.merged.get(&id) {
            return Ok(merged);
        }
        let limit = 2 * self.bytes + (16 * self.bytes).min(16 << 20);
        let mut merged = Trie::new();
        let mut bytes = 0;
        // A space is the first character that is not a control character.
        for (key, owner) in entries_from(&self.tries[index], &format!("{} ", id.1)) {
            let Some(child) = key.strip_prefix(&id.1) else { break };
            step();
            bytes += key.len() + ENTRY_BYTES;
            if self.merged_bytes + bytes > limit {
                self.merged_bytes = limit;
                return Err(Exhausted);
            }
            if let Some((_, rest)) = child.split_once(END).filter(|(first, _)| ty.accepts(first)) {
                merged.insert((rest.into(), Some(owner.clone())));
            }
        }
        self.merged_bytes += bytes;
        self.merged.insert(id, self.tries.len());
        self.tries.push(merged);
        Ok(self.tries.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &[&str], path: &[&str]) -> bool {
        match (pattern, path) {
            (["{r...}"], [_, ..]) | ([], []) => true,
            (["{p:int}", pattern @ ..], ["1", path @ ..]) => matches(pattern, path),
            ([own, pattern @ ..], [part, path @ ..]) => {
                (own == part || *own == "{p}") && matches(pattern, path)
            }
            _ => false,
        }
    }

    #[test]
    fn the_table_finds_a_conflict_just_when_some_path_matches_both() {
        let mut random = fastrand::Rng::with_seed(1);
        let paths: Vec<Vec<&str>> = (0..=4)
            .flat_map(|length| {
                (0..1 << length)
                    .map(move |bits| (0..length).map(|at| ["1", "1b"][bits >> at & 1]).collect())
            })
            .collect();
        let mut pattern = || {
            let mut parts: Vec<_> = (0..random.usize(..4))
                .map(|_| ["1", "1b", "{p}", "{p:int}"][random.usize(..4)])
                .collect();
            parts.extend((random.u8(..5) == 0).then_some("{r...}"));
            (Route::new("", "GET", &format!("/{}", parts.join("/")), false), parts)
        };
        for _ in 0..1000 {
            let mut table = RouteTable::default();
            let mut routes = Vec::from_iter((0..4).map(|_| pattern()));
            routes.iter().enumerate().for_each(|(owner, route)| table.insert(&route.0, &owner));
            // The searches share merged tries, which the removal must then drop.
            for _ in 0..2 {
                for ignored in 0..routes.len() {
                    let (route, parts) = pattern();
                    let overlaps = |owner: usize| {
                        let other = &routes[owner].1;
                        owner != ignored
                            && paths
                                .iter()
                                .any(|path| matches(other, path) && matches(&parts, path))
                    };
                    let found =
                        table.conflict(&route, &mut RouteBudget::new(&[]), |&it| it != ignored);
                    match found.ok().expect("the budget is enough") {
                        Some((_, owner)) => {
                            assert!(overlaps(owner), "{parts:?} {:?}", routes[owner].1)
                        }
                        None => assert!(!(0..routes.len()).any(overlaps), "{parts:?}"),
                    }
                }
                table.remove(&routes.pop().unwrap().0, &routes.len());
            }
        }
    }
}
