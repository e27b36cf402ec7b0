//! Route patterns, and the table that finds two which can match one request.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use super::span::Span32;
use super::syntax::is_name;
use super::vocabulary::Words;

/// In a shape, each segment ends in NUL and parameters are these. No path holds a control character.
const PARAMETER: &str = "\u{1}\0";
const REST: &str = "\u{2}\0";

/// A part of a path between two slashes.
#[derive(Clone, Copy)]
pub(super) enum Segment<'a> {
    Literal(&'a str),
    /// A name, and its type if it has one.
    Parameter(&'a str, Option<&'a str>),
    Rest(&'a str),
    /// The text, and what is wrong with it.
    Malformed(&'a str, &'static str),
}

pub(super) fn segments(path: &str) -> impl Iterator<Item = Segment<'_>> {
    let inner = path.strip_prefix('/').unwrap_or(path);
    inner.split('/').filter(|_| !inner.is_empty()).map(|text| {
        let is_forbidden = |c: char| c.is_whitespace() || c.is_control() || "\\?#".contains(c);
        let parameter = text.strip_prefix('{').and_then(|text| text.strip_suffix('}'));
        let problem = match parameter {
            _ if text.contains(is_forbidden) => "A route cannot hold a space, `\\`, `?` or `#`.",
            _ if text.is_empty() => "A route cannot end in `/` or hold `//`.",
            _ if matches!(text, "." | "..") => "A route cannot have a `.` or `..` segment.",
            None if text.contains(['{', '}']) => "A parameter fills a whole segment, as `/{id}`.",
            None => return Segment::Literal(text),
            Some(inner) => match (inner.strip_suffix("..."), inner.split_once(':')) {
                (Some(name), _) if is_name(name) => return Segment::Rest(name),
                (None, Some((name, ty))) if is_name(name) && !name.contains('.') => {
                    return Segment::Parameter(name, Some(ty));
                }
                _ if is_name(inner) => return Segment::Parameter(inner, None),
                _ => "A parameter is written `{name}`, `{name:type}` or `{name...}`.",
            },
        };
        Segment::Malformed(text, problem)
    })
}

/// The names of a path's parameters.
pub(super) fn parameters(path: &str) -> impl Iterator<Item = &str> {
    segments(path).filter_map(|segment| match segment {
        Segment::Parameter(name, _) | Segment::Rest(name) => Some(name),
        _ => None,
    })
}

/// Which segments a parameter takes. Any two take `1`, so only a literal can rule one out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ParameterType {
    Anything,
    Signed,
    Unsigned,
    Bool,
    Float,
}

impl ParameterType {
    fn of(segment: Segment<'_>) -> ParameterType {
        match segment {
            Segment::Parameter(_, Some("int" | "int64")) => ParameterType::Signed,
            Segment::Parameter(_, Some("uint" | "uint64")) => ParameterType::Unsigned,
            Segment::Parameter(_, Some("bool")) => ParameterType::Bool,
            Segment::Parameter(_, Some("float64")) => ParameterType::Float,
            _ => ParameterType::Anything,
        }
    }

    /// Whether Go's `strconv` reads a segment of a shape as this type, or the segment is a parameter.
    fn accepts(self, segment: &str) -> bool {
        segment.starts_with(char::is_control)
            || match self {
                ParameterType::Anything => true,
                ParameterType::Signed => segment.parse::<i64>().is_ok(),
                ParameterType::Unsigned => {
                    segment.parse::<u64>().is_ok() && !segment.starts_with('+')
                }
                ParameterType::Bool => {
                    Words("0 1 t f T F true false True False TRUE FALSE").has(segment)
                }
                ParameterType::Float => segment.parse::<f64>().is_ok(),
            }
    }

    /// Whether one route's parameters take what another's shape has in their spans.
    fn all_accept(types: &[ParameterType], shape: &str) -> bool {
        types.iter().zip(shape.split_terminator('\0').skip(1)).all(|(it, part)| it.accepts(part))
    }
}

/// A valid route that a file serves.
pub(super) struct Route {
    /// Its method and segments, without the names and types of its parameters.
    pub shape: Box<str>,
    /// For each segment, if any parameter has a type.
    pub types: Box<[ParameterType]>,
    pub path: Span32,
    /// Whether it is the page's own, and not an endpoint's.
    pub is_page: bool,
}

impl Route {
    pub fn new(source: &str, method: &str, path: &str, is_page: bool) -> Route {
        let mut shape = format!("{method}\0");
        for segment in segments(path) {
            match segment {
                Segment::Literal(text) | Segment::Malformed(text, _) => shape.extend([text, "\0"]),
                Segment::Parameter(..) => shape += PARAMETER,
                Segment::Rest(_) => shape += REST,
            }
        }
        let types =
            segments(if path.contains(':') { path } else { "" }).map(ParameterType::of).collect();
        Route { shape: shape.into(), types, path: Span32::of(source, path), is_page }
    }

    pub fn is_dynamic(&self) -> bool {
        self.shape.contains(PARAMETER) || self.shape.contains(REST)
    }
}

/// Whether two pages whose routes overlap conflict. A fixed route takes precedence over plain parameters.
fn pages_can_conflict(one: &str, other: &str) -> bool {
    let shapes = [one, other];
    shapes.iter().all(|shape| shape.contains(PARAMETER))
        || shapes.iter().any(|shape| shape.contains(REST))
}

/// How two routes of one method collide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conflict {
    Same,
    Overlap,
}

/// The work that comparing one file's routes may take, in bytes of shape looked at.
pub(super) struct RouteBudget(usize);

/// The fuel ran out.
pub(super) struct Exhausted;

impl RouteBudget {
    pub const EXHAUSTED: &str = "There are too many overlapping route patterns to compare, so this one and those after it are not.";

    pub fn new(routes: &[Route]) -> RouteBudget {
        RouteBudget((16 << 20) + 64 * routes.iter().map(|route| route.shape.len()).sum::<usize>())
    }

    fn spend(&mut self, shape: &str) -> Result<(), Exhausted> {
        self.0 = self.0.checked_sub(shape.len() + 32).ok_or(Exhausted)?;
        Ok(())
    }
}

/// Routes by shape, with an owner for each. Its order lets it be walked as a trie.
pub(super) struct RouteTable<T> {
    owners: BTreeMap<Box<str>, Vec<Owner<T>>>,
    dynamic: usize,
}

/// Whoever serves a route, what its parameters take, and whether it is a page.
type Owner<T> = (T, Box<[ParameterType]>, bool);

impl<T> Default for RouteTable<T> {
    fn default() -> Self {
        RouteTable { owners: BTreeMap::new(), dynamic: 0 }
    }
}

impl<T: PartialEq> RouteTable<T> {
    pub fn insert(&mut self, route: &Route, owner: T) {
        self.dynamic += usize::from(route.is_dynamic());
        self.owners.entry(route.shape.clone()).or_default().push((
            owner,
            route.types.clone(),
            route.is_page,
        ));
    }

    pub fn remove(&mut self, route: &Route, owner: &T) {
        let Some(owners) = self.owners.get_mut(&route.shape) else { return };
        let Some(index) = owners
            .iter()
            .rposition(|held| held.0 == *owner && held.1 == route.types && held.2 == route.is_page)
        else {
            return;
        };
        owners.swap_remove(index);
        if owners.is_empty() {
            self.owners.remove(&route.shape);
        }
        self.dynamic -= usize::from(route.is_dynamic());
    }

    /// An owner that `counts`, of a route that can match a request which `route` matches.
    pub fn conflict(
        &self,
        route: &Route,
        budget: &mut RouteBudget,
        counts: impl Fn(&T) -> bool,
    ) -> Result<Option<(Conflict, &T)>, Exhausted> {
        let owners = |shape: &str| self.owners.get(shape).into_iter().flatten();
        let same = owners(&route.shape).find(|it| counts(&it.0)).map(|it| (Conflict::Same, &it.0));
        if same.is_some() || (self.dynamic == 0 && !route.is_dynamic()) {
            return Ok(same);
        }
        let owner = |shape: &str, budget: &mut RouteBudget| {
            let mut owners = owners(shape).take_while(|_| budget.spend(shape).is_ok());
            let meets = |(owner, types, is_page): &&Owner<T>| {
                counts(owner)
                    && (!(*is_page && route.is_page) || pages_can_conflict(&route.shape, shape))
                    && ParameterType::all_accept(types, &route.shape)
                    && ParameterType::all_accept(&route.types, shape)
            };
            owners.find(meets).map(|found| &found.0)
        };
        let has_any_under = |prefix: &str| {
            let first = self.owners.range::<str, _>((Included(prefix), Unbounded)).next();
            first.is_some_and(|(shape, _)| shape.starts_with(prefix))
        };
        let mut stack = vec![(String::new(), &*route.shape)];
        while let Some((prefix, rest)) = stack.pop() {
            budget.spend(&prefix)?;
            let (segment, rest) = rest.split_at(rest.find('\0').map_or(0, |end| end + 1));
            let found = match segment {
                "" => owner(&prefix, budget),
                _ if !has_any_under(&prefix) => None,
                REST => {
                    let longer = self.owners.range::<str, _>((Excluded(&*prefix), Unbounded));
                    let mut longer = longer.take_while(|(shape, _)| shape.starts_with(&prefix));
                    longer
                        .find_map(|(shape, _)| {
                            budget.spend(shape).map(|()| owner(shape, budget)).transpose()
                        })
                        .transpose()?
                }
                PARAMETER => {
                    let mut after = prefix.clone();
                    while let Some((shape, _)) =
                        self.owners.range::<str, _>((Excluded(&*after), Unbounded)).next()
                        && let Some(end) = shape.strip_prefix(&prefix).and_then(|s| s.find('\0'))
                    {
                        budget.spend(shape)?;
                        let child = &shape[..prefix.len() + end];
                        stack.push((format!("{child}\0"), rest));
                        after = format!("{child}\u{1}");
                    }
                    owner(&(prefix + REST), budget)
                }
                literal => {
                    stack.extend([literal, PARAMETER].map(|next| (prefix.clone() + next, rest)));
                    owner(&(prefix + REST), budget)
                }
            };
            if let Some(owner) = found {
                return Ok(Some((Conflict::Overlap, owner)));
            }
        }
        Ok(None)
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
    fn the_table_finds_a_clash_just_when_some_path_matches_both() {
        let mut random = fastrand::Rng::with_seed(1);
        let paths: Vec<Vec<&str>> = (0..=4)
            .flat_map(|length| {
                (0..1 << length)
                    .map(move |bits| (0..length).map(|at| ["1", "1b"][bits >> at & 1]).collect())
            })
            .collect();
        for _ in 0..2000 {
            let mut pattern = || {
                let mut parts: Vec<_> = (0..random.usize(..4))
                    .map(|_| ["1", "1b", "{p}", "{p:int}"][random.usize(..4)])
                    .collect();
                parts.extend((random.u8(..5) == 0).then_some("{r...}"));
                (Route::new("", "GET", &format!("/{}", parts.join("/")), false), parts)
            };
            let ([gone, held @ ..], asked) =
                ([pattern(), pattern(), pattern(), pattern()], pattern());
            let mut table = RouteTable::default();
            table.insert(&gone.0, held.len());
            held.iter().enumerate().for_each(|(index, route)| table.insert(&route.0, index));
            table.remove(&gone.0, &held.len());
            for (index, (_, parts)) in held.iter().enumerate() {
                let found = table.conflict(&asked.0, &mut RouteBudget::new(&[]), |&owner| {
                    owner == index || owner == held.len()
                });
                let expected =
                    paths.iter().any(|path| matches(parts, path) && matches(&asked.1, path));
                assert_eq!(
                    found.ok().map(|conflict| conflict.is_some()),
                    Some(expected),
                    "{parts:?} {:?}",
                    asked.1
                );
            }
        }
    }
}
