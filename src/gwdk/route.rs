//! Route patterns: their segments, the types of their parameters, and the keys that they are
//! indexed by.

use super::span::Span32;
use super::steps::step;
use super::syntax::is_name;
use super::vocabulary::Words;

/// Ends each segment of a [`Route::key`]. No valid path holds a control character.
pub(super) const END: char = '\0';
/// Stands for a rest parameter in a key. It sorts after the other parameters and before any literal.
pub(super) const REST: char = '\u{6}';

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
        step();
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

/// Which segments a parameter accepts. Every type accepts `1`, so any two parameters overlap.
///
/// Its value is the control character that stands for it in a [`Route::key`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ParameterType {
    Anything = 1,
    Signed,
    Unsigned,
    Bool,
    Float,
}

impl ParameterType {
    fn named(name: Option<&str>) -> Self {
        match name {
            Some("int" | "int64") => Self::Signed,
            Some("uint" | "uint64") => Self::Unsigned,
            Some("bool") => Self::Bool,
            Some("float64") => Self::Float,
            _ => Self::Anything,
        }
    }

    /// The type of the parameter that some part of a key starts with, if it starts with one.
    pub fn at_start_of(key: &str) -> Option<Self> {
        let all = [Self::Anything, Self::Signed, Self::Unsigned, Self::Bool, Self::Float];
        all.into_iter().find(|&ty| key.starts_with(char::from(ty as u8)))
    }

    /// Whether Go's `strconv` reads a segment of a key as this type, or the segment is a parameter.
    pub fn accepts(self, segment: &str) -> bool {
        segment.starts_with(char::is_control)
            || match self {
                Self::Anything => true,
                Self::Signed => segment.parse::<i64>().is_ok(),
                Self::Unsigned => segment.parse::<u64>().is_ok() && !segment.starts_with('+'),
                Self::Bool => Words("0 1 t f T F true false True False TRUE FALSE").has(segment),
                Self::Float => segment.parse::<f64>().is_ok(),
            }
    }
}

/// A valid route that a file serves.
pub(super) struct Route {
    /// Its method and its segments, each followed by [`END`]. A parameter is one control character.
    pub key: Box<str>,
    pub path: Span32,
    /// Whether it is the page's own, and not an endpoint's.
    pub is_page: bool,
}

impl Route {
    pub fn new(source: &str, method: &str, path: &str, is_page: bool) -> Route {
        let mut key = format!("{method}{END}");
        for segment in segments(path) {
            match segment {
                Segment::Literal(text) | Segment::Malformed(text, _) => key += text,
                Segment::Parameter(_, ty) => key.push(char::from(ParameterType::named(ty) as u8)),
                Segment::Rest(_) => key.push(REST),
            }
            key.push(END);
        }
        Route { key: key.as_str().into(), path: Span32::of(source, path), is_page }
    }

    pub fn is_dynamic(&self) -> bool {
        self.key.contains(|c| END < c && c <= REST)
    }

    /// Its key without the types of its parameters. Two routes with one shape are the same route.
    pub fn shape(&self) -> String {
        self.key.replace(|c| END < c && c < REST, "\u{1}")
    }
}
