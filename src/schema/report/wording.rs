//! Each way to break a schema, in words that say what is allowed.

use std::borrow::Cow;

use super::accepted::Accepted;
use super::{Fix, Kind, Note};
use crate::json::syntax::{Type, string_content};
use crate::schema::format::Format;
use crate::schema::number::{Number, is_plain};
use crate::schema::pattern::Pattern;
use crate::schema::rules::{Allowed, Bound, Count, Id, Types};
use crate::schema::{Schemas, spelling};
use crate::text::clip;

const KEY_CHARS: usize = 80;
const PATTERN_CHARS: usize = 200;
/// The most that is shown of a message that a schema supplies.
const MESSAGE_CHARS: usize = 1000;
/// A longer key or value gets no quick fix, since each finding would hold a copy of it.
const MAX_FIX_BYTES: usize = 1024;
const SHOWN_KEYS: usize = 10;

/// What a value does wrong.
#[derive(Clone, Copy)]
pub enum Breach<'a> {
    Type,
    Unlisted(&'a Allowed),
    /// It has a type or a value that none of these branches takes.
    NoBranch(&'a [Id]),
    /// Of these branches, it fits these two.
    Several(&'a [Id], Id, Id),
    Not(Id),
    Bound(&'a Bound),
    Multiple(&'a Number),
    /// It has so many of something.
    Count(&'static str, Count, usize),
    Pattern(&'a Pattern),
    Format(&'a Format),
    /// So many of its items fit `contains`.
    Contains(usize),
    Repeat,
    /// It is an item for which there is no place.
    Surplus,
    /// It is a key that is not allowed. These rules have the ones that are.
    Forbidden(&'a [Id]),
    Missing {
        key: &'a str,
        needed_by: Option<&'a str>,
    },
}

/// The value or key at fault.
pub struct Subject<'a> {
    pub kind: Type,
    pub written: &'a str,
    /// Its key as written, if it is a member's value.
    pub key: Option<Cow<'a, str>>,
    pub is_key: bool,
    /// How far into the finding it starts.
    pub offset: usize,
}

pub fn quoted(key: &str) -> String {
    format!("\"{}\"", clip(key, KEY_CHARS))
}

/// Words as `a, b or c`.
pub fn list(words: &[String], joint: &str) -> String {
    match words {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} {joint} {last}", first.join(", ")),
    }
}

pub fn type_names(types: Types) -> impl Iterator<Item = String> {
    let is_said = move |&(bit, _): &(usize, &&str)| {
        types.meets(Types(1 << bit))
            && !(Types(1 << bit) == Types::INTEGER && types.meets(Types::NUMBER))
    };
    Types::NAMES.iter().enumerate().filter(is_said).map(|(_, &name)| match name {
        "null" => name.into(),
        _ if name.starts_with(['a', 'i', 'o']) => format!("an {name}"),
        _ => format!("a {name}"),
    })
}

/// The limit that `count` is on the wrong side of, as `at least 2 items`.
fn limit(noun: &str, limits: Count, count: usize) -> String {
    let (side, limit) =
        if count < limits.min { ("at least", limits.min) } else { ("at most", limits.max) };
    let side = if limits.min == limits.max { "exactly" } else { side };
    format!("{side} {limit} {noun}{}", if limit == 1 { "" } else { "s" })
}

/// A message from a schema, on one line.
fn supplied(message: &str) -> Option<String> {
    let message = &message[..message.floor_char_boundary(8 * MESSAGE_CHARS)];
    let words: Vec<&str> = message.split_whitespace().take(MESSAGE_CHARS).collect();
    (!words.is_empty()).then(|| clip(&words.join(" "), MESSAGE_CHARS))
}

impl Note {
    pub(super) fn new(kind: Kind, message: String) -> Note {
        Note { kind, message, fix: None, member: None }
    }

    /// The message, with any guess at what was meant.
    pub(super) fn text(&self) -> String {
        match &self.fix {
            Some(Fix::Key { meant, .. }) => {
                format!("{} Did you mean {}?", self.message, quoted(meant))
            }
            Some(Fix::Value(json)) => {
                format!("{} Did you mean {}?", self.message, clip(json, KEY_CHARS))
            }
            _ => self.message.clone(),
        }
    }

    pub fn without_fix(&self) -> Note {
        Note { fix: None, ..self.clone() }
    }

    pub fn slip(written: &str, meant: &str) -> Note {
        let fix = Some(Fix::Key { written: written.into(), meant: meant.into() });
        Note {
            fix,
            ..Note::new(
                Kind::Slip,
                format!("The schema does not know the key {}.", quoted(written)),
            )
        }
    }

    pub fn deprecation(set: &Schemas, id: Id, is_key: bool) -> Note {
        let reasons = ["deprecationMessage", "markdownDeprecationMessage", "deprecated"];
        let reason = reasons.iter().find_map(|keyword| supplied(set.schema(id)?.text(keyword)?));
        let plain = || format!("This {} is deprecated.", if is_key { "key" } else { "value" });
        Note::new(Kind::Deprecation, reason.unwrap_or_else(plain))
    }

    pub(super) fn wrong_type(expected: &str, types: Types, kind: Type, written: &str) -> Note {
        let found = match kind {
            Type::Number if types.meets(Types::INTEGER) => clip(written, KEY_CHARS),
            _ => type_names(Types::of(kind)).collect(),
        };
        let inner = string_content(written);
        let is_meant = match &*inner {
            "true" | "false" => types.meets(Types::of(Type::True)),
            "null" => types.meets(Types::of(Type::Null)),
            _ if inner.parse::<serde_json::Number>().is_err() || inner.trim() != inner => false,
            _ => types.meets(Types::NUMBER) || (types.meets(Types::INTEGER) && is_plain(&inner)),
        };
        let fix = (kind == Type::String && is_meant).then(|| Fix::Value(inner.into()));
        Note {
            fix,
            ..Note::new(Kind::Fault, format!("Wrong type: expected {expected}, but found {found}."))
        }
    }

    /// The note for a breach of rule `id`. The steps that it takes are added to `work`.
    pub fn fault(
        set: &Schemas,
        id: Id,
        subject: &Subject<'_>,
        breach: Breach<'_>,
        work: &mut usize,
    ) -> Note {
        let Subject { kind, written, .. } = *subject;
        let mut note = match breach {
            Breach::Type => {
                Accepted::of_types(set, set.rule(id).types).refusal(kind, written, work)
            }
            Breach::Unlisted(allowed) => {
                Accepted::listed(set, set.rule(id), allowed).refusal(kind, written, work)
            }
            Breach::NoBranch(branches) => Accepted::by_any(set, branches, work)
                .within(set.rule(id).types)
                .refusal(kind, written, work),
            Breach::Forbidden(known) => forbidden(set, known, &string_content(written), work),
            Breach::Missing { key, needed_by } => {
                let cause = needed_by.map(|cause| format!(", which {} needs", quoted(cause)));
                let message =
                    format!("Missing required key {}{}.", quoted(key), cause.unwrap_or_default());
                let fix = (key.len() <= MAX_FIX_BYTES)
                    .then(|| Fix::Add { key: key.into(), offset: subject.offset });
                return Note { fix, ..Note::new(Kind::Fault, message) };
            }
            _ => Note::new(Kind::Fault, describe(set, id, kind, breach, work)),
        };
        note.fix = note.fix.filter(|_| written.len() <= MAX_FIX_BYTES);
        if let Some(key) =
            subject.key.as_ref().filter(|_| note.kind == Kind::Unlisted && !subject.is_key)
            && !kind.is_container()
            && key.len().max(written.len()) <= MESSAGE_CHARS
        {
            note.member = Some((string_content(key).into(), kind, written.into()));
        }
        if subject.is_key && !matches!(breach, Breach::Forbidden(_)) {
            let reason = note.message.trim_start_matches("This value is not allowed: ");
            let (initial, rest) = reason.split_at(1);
            let key = quoted(&string_content(written));
            note.fix =
                note.fix.filter(|fix| matches!(fix, Fix::Value(json) if json.starts_with('"')));
            note.message =
                format!("The key {key} is not allowed: {}{rest}", initial.to_lowercase());
        }
        let own = |keyword| supplied(set.schema(id)?.text(keyword)?);
        let for_pattern = matches!(breach, Breach::Pattern(_) | Breach::Format(_));
        if let Some(message) =
            own("patternErrorMessage").filter(|_| for_pattern).or_else(|| own("errorMessage"))
        {
            (note.message, note.member) = (message, None);
        }
        note
    }
}

fn describe(set: &Schemas, id: Id, kind: Type, breach: Breach<'_>, work: &mut usize) -> String {
    let number = |number: &Number| clip(&number.written, KEY_CHARS);
    match breach {
        Breach::Bound(bound) => {
            let side = match (bound.is_upper, bound.is_exclusive) {
                (true, true) => "below",
                (true, false) => "of at most",
                (false, true) => "above",
                (false, false) => "of at least",
            };
            format!("Expected a number {side} {}.", number(&bound.limit))
        }
        Breach::Multiple(divisor) => format!("Expected a multiple of {}.", number(divisor)),
        Breach::Count(noun, limits, count) => {
            format!("Expected {}, but found {count}.", limit(noun, limits, count))
        }
        Breach::Pattern(pattern) => {
            format!(
                "Expected a string that matches the pattern {}",
                clip(&pattern.source, PATTERN_CHARS)
            )
        }
        Breach::Format(format) => format!("Expected {}.", format.about),
        Breach::Contains(count) => {
            let arrays = set.rule(id).arrays.as_deref();
            let wanted = arrays
                .and_then(|arrays| Accepted::by_any(set, &[arrays.contains?], work).only_values());
            let wanted = wanted.map_or("fitting the schema's \"contains\"".into(), |values| {
                format!("equal to {values}")
            });
            let limits = arrays.map(|arrays| arrays.contained).unwrap_or_default();
            format!("Expected {} {wanted}, but found {count}.", limit("item", limits, count))
        }
        Breach::Repeat => "Duplicate item: the items of this array must be unique.".into(),
        Breach::Surplus => {
            match set.rule(id).arrays.as_ref().map(|arrays| (arrays.prefix.len(), arrays.rest)) {
                Some((max, Some(rest))) if set.rule(rest).possible == Types::NONE => {
                    format!(
                        "This item is not allowed: expected {}.",
                        limit("item", Count { min: 0, max }, usize::MAX)
                    )
                }
                _ => "This item is not allowed.".into(),
            }
        }
        Breach::Not(inner) => excluded(set, inner, kind),
        Breach::Several(branches, first, second) => format!(
            "This fits more than one of the schema's alternatives, but must fit exactly one. \
             It fits {} and {}.",
            branch_name(set, branches, first),
            branch_name(set, branches, second),
        ),
        _ => String::new(),
    }
}

/// What tells a branch from the others: its title, its reference, its required keys, or its number.
fn branch_name(set: &Schemas, branches: &[Id], id: Id) -> String {
    let name = set.schema(id).and_then(|branch| {
        let referred = || branch.text("$ref")?.rsplit('/').next();
        let name = branch.text("title").or_else(referred).map(quoted);
        let keys: Vec<_> = branch.required().take(SHOWN_KEYS).map(quoted).collect();
        name.or_else(|| {
            (!keys.is_empty()).then(|| format!("the one that requires {}", list(&keys, "and")))
        })
    });
    let number = branches.iter().take_while(|&&other| other != id).count() + 1;
    name.unwrap_or_else(|| format!("number {number}"))
}

/// Why a value that fits the rule under a `not` is refused.
fn excluded(set: &Schemas, id: Id, kind: Type) -> String {
    let rule = set.rule(set.rule(id).effective);
    let objects = rule
        .objects
        .as_ref()
        .filter(|objects| objects.names.iter().all(|name| name.rule.is_none()));
    let required = objects
        .iter()
        .flat_map(|objects| objects.required.iter().map(|&at| &objects.names[at as usize]));
    let keys: Vec<String> = required.take(SHOWN_KEYS).map(|name| quoted(&name.text)).collect();
    let pattern = rule.strings.as_ref().and_then(|strings| strings.pattern.as_ref());
    match (kind, &keys[..], pattern) {
        (Type::Object, [key], _) => format!("The key {key} is not allowed here."),
        (Type::Object, [_, ..], _) => {
            format!("The keys {} are not allowed together.", list(&keys, "and"))
        }
        (Type::String, _, Some(pattern)) => {
            format!(
                "Expected a string that does not match the pattern {}",
                clip(&pattern.source, PATTERN_CHARS)
            )
        }
        _ => "This value is not allowed: the schema rules it out.".into(),
    }
}

fn forbidden(set: &Schemas, known: &[Id], key: &str, work: &mut usize) -> Note {
    let objects = known.iter().filter_map(|&id| set.rule(id).objects.as_deref());
    let edits = spelling::edits_for_fault(key);
    let is_allowed = |id: Id| set.rule(id).possible != Types::NONE;
    let near = objects.clone().filter_map(|objects| {
        objects
            .nearest(key, edits, work)
            .filter(|name| objects.property(name).is_some_and(is_allowed))
    });
    let near: Vec<_> = near.map(|name| ((), name)).collect();
    let meant = spelling::nearest(key, edits, near.into_iter(), work);
    let fix = meant.map(|((), meant)| Fix::Key { written: key.into(), meant: meant.into() });

    let names = objects.clone().flat_map(|objects| &objects.names);
    let names =
        names.filter(|name| name.rule.is_some_and(is_allowed)).map(|name| quoted(&name.text));
    let patterns = objects.flat_map(|objects| &objects.patterns).filter(|one| is_allowed(one.1));
    let patterns =
        patterns.map(|one| format!("one that matches {}", clip(&one.0.source, PATTERN_CHARS)));
    let mut allowed: Vec<String> = Vec::new();
    for name in names.chain(patterns).take(4 * SHOWN_KEYS) {
        if !allowed.contains(&name) {
            allowed.push(name);
        }
    }
    if allowed.len() > SHOWN_KEYS {
        allowed.splice(SHOWN_KEYS.., ["another that the schema names".into()]);
    }
    let expected = match fix {
        None if !allowed.is_empty() => format!(": expected {}", list(&allowed, "or")),
        _ => String::new(),
    };
    Note {
        fix,
        ..Note::new(Kind::Fault, format!("The key {} is not allowed{expected}.", quoted(key)))
    }
}
