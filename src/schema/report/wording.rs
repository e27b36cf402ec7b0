//! The kinds of violation and their messages. Where it can, a message says what is allowed.

use super::accepted::{AcceptedValues, Scalar};
use super::finding::{Explanation, Fix, Kind};
use super::words::{KEY_CHARS, list, quoted};
use crate::schema::format::Format;
use crate::schema::number::Number;
use crate::schema::pattern::Pattern;
use crate::schema::rules::{Bound, Count, Id, Types, ValueList};
use crate::schema::{Schemas, spelling};
use crate::text::clip;
use crate::values::Type;

const PATTERN_CHARS: usize = 200;
/// The maximum length shown of a message that the schema supplies.
const MESSAGE_CHARS: usize = 1000;
/// A longer key or value gets no quick fix, since each finding would hold a copy of it.
const MAX_FIX_BYTES: usize = 1024;
const SHOWN_KEYS: usize = 10;

/// The way in which a value violates a rule.
#[derive(Clone, Copy)]
pub enum Violation<'a> {
    Type,
    Unlisted(&'a ValueList),
    /// None of these branches accepts the value or its type.
    NoBranch(&'a [Id]),
    /// The value matches more than one branch of a `oneOf`. Holds all the branches, and two that
    /// match.
    SeveralBranches(&'a [Id], Id, Id),
    Not(Id),
    Bound(&'a Bound),
    Multiple(&'a Number),
    /// There are too few or too many of something. Holds its name, the limits and the actual count.
    Count(&'static str, Count, usize),
    Pattern(&'a Pattern),
    Format(&'a Format),
    /// The number of items that match `contains` is out of range. Holds that number.
    Contains(usize),
    Duplicate,
    /// The array does not allow an item at this position.
    ExtraItem,
    /// The key is not allowed. Holds the rules that name the allowed keys.
    Forbidden(&'a [Id]),
    Missing {
        key: &'a str,
        needed_by: Option<&'a str>,
    },
}

/// The value or key that a violation is about.
pub struct Subject<'a> {
    pub kind: Type,
    pub written: &'a str,
    pub content: &'a str,
    /// Its key, if it is a member's value.
    pub key: Option<&'a str>,
    pub is_key: bool,
    /// Its offset from the start of the finding's span.
    pub offset: usize,
}

/// Describes the limit that `count` violates, such as `at least 2 items`.
fn limit(noun: &str, limits: Count, count: usize) -> String {
    let (side, limit) =
        if count < limits.min { ("at least", limits.min) } else { ("at most", limits.max) };
    let side = if limits.min == limits.max { "exactly" } else { side };
    format!("{side} {limit} {noun}{}", if limit == 1 { "" } else { "s" })
}

/// Shortens a message that a schema supplies and puts it on one line. Returns `None` if it is
/// blank.
fn supplied(message: &str) -> Option<String> {
    let message = &message[..message.floor_char_boundary(8 * MESSAGE_CHARS)];
    let words: Vec<&str> = message.split_whitespace().take(MESSAGE_CHARS).collect();
    (!words.is_empty()).then(|| clip(&words.join(" "), MESSAGE_CHARS))
}

impl Explanation {
    pub fn typo(written: &str, meant: &str) -> Explanation {
        let fix = Some(Fix::Key { written: written.into(), meant: meant.into() });
        Explanation {
            fix,
            ..Explanation::new(
                Kind::Typo,
                format!("The schema does not know the key {}.", quoted(written)),
            )
        }
    }

    pub fn deprecation(set: &Schemas, id: Id, is_key: bool) -> Explanation {
        let reasons = ["deprecationMessage", "markdownDeprecationMessage", "deprecated"];
        let reason = reasons.iter().find_map(|keyword| supplied(set.schema(id)?.text(keyword)?));
        let plain = || format!("This {} is deprecated.", if is_key { "key" } else { "value" });
        Explanation::new(Kind::Deprecation, reason.unwrap_or_else(plain))
    }

    /// Explains a violation of rule `id`. The steps that this takes are added to `work`.
    pub fn violation(
        set: &Schemas,
        id: Id,
        subject: &Subject<'_>,
        violation: Violation<'_>,
        work: &mut usize,
    ) -> Explanation {
        let Subject { kind, written, content, .. } = *subject;
        let value = Scalar { kind, written, content };
        let mut explanation = match violation {
            Violation::Type => {
                AcceptedValues::of_types(set, set.rule(id).types).explain_rejection(value, work)
            }
            Violation::Unlisted(allowed) => {
                AcceptedValues::listed(set, set.rule(id), allowed).explain_rejection(value, work)
            }
            Violation::NoBranch(branches) => AcceptedValues::by_any(set, branches, work)
                .within(set.rule(id).types)
                .explain_rejection(value, work),
            Violation::Forbidden(known) => forbidden(set, known, content, work),
            Violation::Missing { key, needed_by } => {
                let cause = needed_by.map(|cause| format!(", which {} needs", quoted(cause)));
                let message =
                    format!("Missing required key {}{}.", quoted(key), cause.unwrap_or_default());
                let fix = (key.len() <= MAX_FIX_BYTES)
                    .then(|| Fix::Add { key: key.into(), offset: subject.offset });
                return Explanation { fix, ..Explanation::new(Kind::Violation, message) };
            }
            _ => Explanation::new(Kind::Violation, describe(set, id, kind, violation, work)),
        };
        explanation.fix = explanation.fix.filter(|_| written.len() <= MAX_FIX_BYTES);
        if let Some(key) =
            subject.key.as_ref().filter(|_| explanation.kind == Kind::Unlisted && !subject.is_key)
            && !kind.is_container()
            && key.len().max(written.len()) <= MESSAGE_CHARS
        {
            explanation.member = Some(((*key).into(), kind, content.into()));
        }
        if subject.is_key && !matches!(violation, Violation::Forbidden(_)) {
            let reason = explanation.message.trim_start_matches("This value is not allowed: ");
            let (initial, rest) = reason.split_at(1);
            let key = quoted(content);
            explanation.fix = explanation
                .fix
                .filter(|fix| matches!(fix, Fix::Value(json) if json.starts_with('"')));
            explanation.message =
                format!("The key {key} is not allowed: {}{rest}", initial.to_lowercase());
        }
        let own = |keyword| supplied(set.schema(id)?.text(keyword)?);
        let for_pattern = matches!(violation, Violation::Pattern(_) | Violation::Format(_));
        if let Some(message) =
            own("patternErrorMessage").filter(|_| for_pattern).or_else(|| own("errorMessage"))
        {
            (explanation.message, explanation.member) = (message, None);
        }
        explanation
    }
}

fn describe(
    set: &Schemas,
    id: Id,
    kind: Type,
    violation: Violation<'_>,
    work: &mut usize,
) -> String {
    let number = |number: &Number| clip(&number.written, KEY_CHARS);
    match violation {
        Violation::Bound(bound) => {
            let side = match (bound.is_upper, bound.is_exclusive) {
                (true, true) => "below",
                (true, false) => "of at most",
                (false, true) => "above",
                (false, false) => "of at least",
            };
            format!("Expected a number {side} {}.", number(&bound.limit))
        }
        Violation::Multiple(divisor) => format!("Expected a multiple of {}.", number(divisor)),
        Violation::Count(noun, limits, count) => {
            format!("Expected {}, but found {count}.", limit(noun, limits, count))
        }
        Violation::Pattern(pattern) => {
            format!(
                "Expected a string that matches the pattern {}",
                clip(&pattern.source, PATTERN_CHARS)
            )
        }
        Violation::Format(format) => format!("Expected {}.", format.about),
        Violation::Contains(count) => {
            let arrays = set.rule(id).arrays.as_deref();
            let wanted = arrays.and_then(|arrays| {
                AcceptedValues::by_any(set, &[arrays.contains?], work).only_values()
            });
            let wanted = wanted.map_or("fitting the schema's \"contains\"".into(), |values| {
                format!("equal to {values}")
            });
            let limits = arrays.map(|arrays| arrays.contained).unwrap_or_default();
            format!("Expected {} {wanted}, but found {count}.", limit("item", limits, count))
        }
        Violation::Duplicate => "Duplicate item: the items of this array must be unique.".into(),
        Violation::ExtraItem => {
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
        Violation::Not(inner) => excluded(set, inner, kind),
        Violation::SeveralBranches(branches, first, second) => format!(
            "This fits more than one of the schema's alternatives, but must fit exactly one. \
             It fits {} and {}.",
            branch_name(set, branches, first),
            branch_name(set, branches, second),
        ),
        _ => String::new(),
    }
}

/// Names a branch for a message, by its title, its reference, its required keys or its number.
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

/// The message for a value that matches the schema under a `not`.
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

fn forbidden(set: &Schemas, known: &[Id], key: &str, work: &mut usize) -> Explanation {
    let objects = known.iter().filter_map(|&id| set.rule(id).objects.as_deref());
    let edits = spelling::edits_for_error(key);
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
    Explanation {
        fix,
        ..Explanation::new(
            Kind::Violation,
            format!("The key {} is not allowed{expected}.", quoted(key)),
        )
    }
}
