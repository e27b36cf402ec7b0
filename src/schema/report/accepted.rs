//! Describing what a group of rules accepts, for the "expected ..." part of a message.
//!
//! The description is an approximation made of listed values and types. It is also used to suggest
//! the value that the user probably meant.

use foldhash::HashSet;

use super::finding::{Explanation, Fix, Kind};
use super::words::{KEY_CHARS, list, type_names};
use crate::schema::Schemas;
use crate::schema::number::is_plain;
use crate::schema::rules::{Id, Rule, Types, ValueList};
use crate::schema::spelling::{self, Sketch};
use crate::text::clip;
use crate::values::{Type, Value};

const SHOWN_VALUES: usize = 12;
const VALUE_CHARS: usize = 60;
/// How many of the rules that apply together are searched for one that lists values.
const MAX_PARTS: usize = 32;
/// After this many steps, a message is built with less detail. It needs its own limit because the
/// steps are charged to the evaluation's budget only afterwards.
const MAX_WORK: usize = 1 << 20;

/// A value in the document. For a container, both strings are empty.
#[derive(Clone, Copy)]
pub struct Scalar<'a> {
    pub kind: Type,
    pub written: &'a str,
    /// The decoded content of a string. For any other scalar it is the same as `written`.
    pub content: &'a str,
}

pub struct AcceptedValues<'a> {
    set: &'a Schemas,
    lists: Vec<(&'a Rule, &'a ValueList)>,
    /// The types for which values other than the listed ones are accepted.
    types: Types,
}

impl<'a> AcceptedValues<'a> {
    pub fn listed(set: &'a Schemas, rule: &'a Rule, allowed: &'a ValueList) -> Self {
        AcceptedValues { set, lists: vec![(rule, allowed)], types: Types::NONE }
    }

    pub fn of_types(set: &'a Schemas, types: Types) -> Self {
        AcceptedValues { set, lists: Vec::new(), types }
    }

    pub fn by_any(set: &'a Schemas, ids: &[Id], work: &mut usize) -> Self {
        let mut accepted = AcceptedValues { set, lists: Vec::new(), types: Types::NONE };
        let (mut stack, mut seen) = (Vec::from_iter(ids.iter().rev()), HashSet::default());
        while let Some(&id) = stack.pop() {
            *work += 4;
            if !seen.insert(set.rule(id).effective) {
                continue;
            }
            let parts = || set.conjuncts(id).take(MAX_PARTS).map(|id| set.rule(id));
            if let Some(list) = parts().find_map(|rule| Some((rule, rule.allowed.first()?))) {
                accepted.lists.push(list);
            } else if let Some(choice) =
                parts().find_map(|rule| rule.logic.as_ref()?.choices.first())
                && *work < MAX_WORK
                && choice
                    .branches
                    .iter()
                    .inspect(|_| *work += 1)
                    .all(|&one| set.rule(one).possible != Types::ALL)
            {
                stack.extend(choice.branches.iter().rev());
            } else {
                accepted.types = accepted.types.with(set.rule(id).possible);
            }
        }
        accepted
    }

    /// Keeps only the accepted types that are also in `types`, which the enclosing rule allows.
    pub fn within(self, types: Types) -> Self {
        AcceptedValues { types: Types(self.types.0 & types.0), ..self }
    }

    fn values(&self) -> impl Iterator<Item = Value<'a>> {
        self.lists.iter().flat_map(|&(rule, allowed)| self.set.values(rule, allowed))
    }

    /// Describes the listed values. Returns `None` if there are none, or if others are accepted
    /// too.
    pub fn only_values(&self) -> Option<String> {
        (self.types == Types::NONE && !self.lists.is_empty()).then(|| self.describe(Type::Missing))
    }

    /// Describes everything that is accepted, for a message about a rejected value of type `kind`.
    pub fn describe(&self, kind: Type) -> String {
        let (mut shown, mut values) = (Vec::new(), self.values());
        for value in values.by_ref().take(16 * SHOWN_VALUES) {
            let json = clip(&value.to_json(4 * VALUE_CHARS), VALUE_CHARS);
            if !shown.contains(&json) {
                shown.push(json);
            }
            if shown.len() == SHOWN_VALUES {
                break;
            }
        }
        if values.next().is_some() {
            let all: usize = self.lists.iter().map(|list| list.1.values.len()).sum();
            shown.push(format!("one of {} other values", all - shown.len()));
        }
        // If the value's own type is accepted, it was rejected for another reason, so the message
        // asks for that type "of another form".
        let own = Types(self.types.0 & Types::of(kind).0);
        let with_integers = if own == Types::NUMBER { own.with(Types::INTEGER) } else { own };
        shown.extend(type_names(Types(self.types.0 & !with_integers.0)));
        shown.extend(type_names(own).map(|name| format!("{name} of another form")));
        list(&shown, "or")
    }

    /// Whether a scalar with the content `text` is among the listed values.
    pub fn lists(&self, text: &str) -> bool {
        self.values().any(|value| {
            value.as_str().map_or_else(|| value.to_json(64) == text, |one| one == text)
        })
    }

    /// The explanation for a value that is not accepted.
    pub fn explain_rejection(&self, value: Scalar<'_>, work: &mut usize) -> Explanation {
        let kind = value.kind;
        let expected = self.describe(kind);
        if expected.is_empty() {
            return Explanation::new(Kind::Violation, "No value is allowed here.".into());
        } else if self.lists.is_empty() {
            return Explanation::wrong_type(&expected, self.types, value);
        }
        let message = format!("This value is not allowed: expected {expected}.");
        let fix = (!kind.is_container()).then(|| self.nearest(kind, value.content, work)).flatten();
        Explanation {
            fix: fix.map(|value| Fix::Value(value.to_json(usize::MAX).into())),
            ..Explanation::new(Kind::Unlisted, message)
        }
    }

    /// Finds the listed value that a scalar is a misspelling of, or differs from only by quotes.
    fn nearest(&self, kind: Type, text: &str, work: &mut usize) -> Option<Value<'a>> {
        let (sketch, edits) = (Sketch::of(text), spelling::edits_for_error(text));
        let is_string = kind == Type::String;
        let mut strings = Vec::new();
        // Limit the search, because a suggestion is not worth much time.
        for (at, value) in self.values().take(spelling::MAX_CANDIDATES).enumerate() {
            *work += usize::from(at % 4 == 0);
            match value.as_str() {
                Some(string) if !is_string && string == text => return Some(value),
                Some(string) if is_string && sketch.is_near(Sketch::of(string), edits) => {
                    strings.push((value, string))
                }
                None if is_string
                    && !value.kind().is_container()
                    && value.to_json(64) == boolean_meant(text).unwrap_or(text) =>
                {
                    return Some(value);
                }
                _ => {}
            }
        }
        spelling::nearest(text, edits, strings.into_iter(), work).map(|found| found.0)
    }
}

/// The boolean that a word such as `Yes` or `off` stands for.
fn boolean_meant(word: &str) -> Option<&'static str> {
    let is_among = |words: [&str; 4]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
    let no = || is_among(["false", "no", "off", "n"]).then_some("false");
    is_among(["true", "yes", "on", "y"]).then_some("true").or_else(no)
}

impl Explanation {
    fn wrong_type(
        expected: &str,
        types: Types,
        Scalar { kind, written, content: inner }: Scalar<'_>,
    ) -> Explanation {
        let found = match kind {
            Type::Number if types.intersects(Types::INTEGER) => clip(written, KEY_CHARS),
            _ => type_names(Types::of(kind)).collect(),
        };
        let is_meant = match inner {
            "true" | "false" => types.intersects(Types::of(Type::True)),
            "null" => types.intersects(Types::of(Type::Null)),
            _ if inner.parse::<serde_json::Number>().is_err() || inner.trim() != inner => false,
            _ => {
                types.intersects(Types::NUMBER)
                    || (types.intersects(Types::INTEGER) && is_plain(inner))
            }
        };
        let fix = match kind {
            Type::String if is_meant => Some(inner.into()),
            Type::String if types.intersects(Types::of(Type::True)) => {
                boolean_meant(inner).map(Into::into)
            }
            _ => None,
        };
        Explanation {
            fix: fix.map(Fix::Value),
            would_fit_as_string: matches!(kind, Type::Number | Type::True | Type::False)
                && types.intersects(Types::of(Type::String)),
            ..Explanation::new(
                Kind::Violation,
                format!("Wrong type: expected {expected}, but found {found}."),
            )
        }
    }

    /// Rebuilds this explanation of a member's value so that it lists the values that any of
    /// `branches` allows for the key. Returns `None` if fewer than two lists are found, or if one
    /// of them has the value.
    pub fn widened(&self, set: &Schemas, branches: &[Id], work: &mut usize) -> Option<Explanation> {
        let (key, kind, content) = self.member.as_ref()?;
        let value = Scalar { kind: *kind, written: content, content };
        let mut ids = Vec::new();
        for branch in branches {
            let schemas = set.schema(*branch).filter(|_| *work < MAX_WORK)?.expanded();
            *work += schemas.len();
            let own =
                schemas.iter().filter_map(|schema| schema.rule().objects.as_ref()?.property(key));
            ids.extend(own.filter(|&id| !set.rule(set.rule(id).effective).allowed.is_empty()));
        }
        let accepted = AcceptedValues::by_any(set, &ids, work);
        *work += accepted.values().count();
        let is_wider = accepted.lists.len() > 1 && !accepted.lists(content);
        is_wider.then(|| Explanation {
            member: self.member.clone(),
            ..accepted.explain_rejection(value, work)
        })
    }
}
