//! The bodies that hold one thing a line: records, props, exports and events.

use foldhash::HashMap;

use super::quotes::string_end;
use super::words::{Cursor, Expected, Read, first_word, is_name, is_path, trim, unquote};
use super::{Content, Member, Type};
use crate::gwdk::at::At;
use crate::gwdk::fault::{Faults, PARSE, Quote};
use crate::gwdk::vocabulary::outer::SCALARS;

/// The lines that are neither blank nor comments, trimmed.
pub fn lines(body: &str) -> impl Iterator<Item = &str> {
    body.lines().map(trim).filter(|line| !line.is_empty() && !line.starts_with("//"))
}

/// Whether a line starts a record and leaves it open.
pub fn opens_record(line: &str) -> bool {
    line.strip_prefix("=>").is_some_and(|rest| trim(rest).starts_with('{') && !rest.contains('}'))
}

/// The parts of `text` between the commas that lie outside brackets and strings.
fn split_fields(text: &str) -> Vec<&str> {
    let bytes = text.as_bytes();
    let (mut fields, mut start, mut at, mut depth) = (Vec::new(), 0, 0, 0usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' | b'`' | b'\'' => at = string_end(bytes, at).unwrap_or_else(|end| end) - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => {
                fields.push(trim(&text[std::mem::replace(&mut start, at + 1)..at]))
            }
            _ => {}
        }
        at += 1;
    }
    fields.extend(Some(trim(&text[start..])).filter(|last| !last.is_empty()));
    fields
}

/// Names that must differ.
#[derive(Default)]
pub struct Unique<'a>(HashMap<&'a str, usize>);

impl<'a> Unique<'a> {
    /// Adds a name, which is a slice of the source, and reports it if it is a repeat. Returns the
    /// first of its kind if it is the second.
    pub fn add(
        &mut self,
        name: &'a str,
        code: &'static str,
        what: &str,
        faults: &mut Faults<'_>,
    ) -> Option<&'a str> {
        let entry = self.0.entry(name);
        let first = *entry.key();
        let count = entry.and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            faults
                .error(code, name, format_args!("The {what} {} is repeated.", Quote(name)))
                .first(first);
        }
        (*count == 2).then_some(first)
    }
}

/// Reads a `paths`, `build` or `server` body.
pub fn records(source: &str, kind: &str, body: &str, faults: &mut Faults<'_>) -> Content {
    let is_server = kind == "server";
    let [code, repeat_code] = match is_server {
        true => ["view_parse_error"; 2],
        false => ["unsupported_literal_record_syntax", PARSE],
    };
    let (mut names, mut call, before) = (Vec::new(), At::default(), faults.count);
    let (mut unique, mut in_record) = (Unique::default(), false);
    let is_single = lines(body).nth(1).is_none();
    for line in lines(body) {
        if in_record {
            in_record = !line.ends_with('}');
            continue;
        }
        let value = line.strip_prefix("=>").map(trim);
        let function =
            value.and_then(|value| value.strip_suffix("()")).filter(|name| is_path(name));
        let record = value.and_then(|value| value.strip_prefix('{')?.strip_suffix('}'));
        if let Some(record) = record {
            if !is_server {
                unique = Unique::default();
            }
            for field in split_fields(record) {
                let (key, value) = field
                    .split_once(':')
                    .map_or((field, None), |(key, value)| (unquote(trim(key)), Some(trim(value))));
                let is_sound = match value {
                    Some("") => false,
                    _ if is_server => is_path(key),
                    value => value.is_some() && is_name(key),
                };
                if is_sound {
                    unique.add(key, repeat_code, "field", faults);
                    names.push(At::of(source, key));
                } else {
                    Expected::new(field, "a field, as `name: value`").report(code, line, faults);
                }
            }
        } else if let Some(function) = function.filter(|_| kind == "build" && is_single) {
            call = At::of(source, function);
        } else if !is_server || value.is_some_and(|value| value.starts_with('{')) {
            in_record = opens_record(line);
            faults.error(code, line, "Expected a whole record on one line: `=> { name: value }`.");
        }
    }
    if is_server
        && names.is_empty()
        && faults.count == before
        && let Some(line) = lines(body).next()
    {
        faults.error(code, line, "A `server` block declares its fields, as in `=> { name }`.");
    }
    Content::Fields { names, call, is_faulty: faults.count > before }
}

/// Reads a `props`, `exports` or `emits` body. A faulty line still declares its name.
pub fn members(source: &str, kind: &str, body: &str, faults: &mut Faults<'_>) -> Content {
    let (code, repeat_code, what) = match kind {
        "props" => ("invalid_component_prop", PARSE, "prop"),
        "exports" => (PARSE, PARSE, "export"),
        _ => (PARSE, "duplicate_component_emit", "event"),
    };
    let (mut members, mut unique) = (Vec::new(), Unique::default());
    for line in lines(body) {
        let (name, rest) = first_word(line);
        if !is_name(name) {
            Expected::new(Cursor(line).peek(), "a name").report(code, line, faults);
            continue;
        }
        // Two declarations can differ, and either may be the one to go.
        if let Some(first) = unique.add(name, repeat_code, what, faults) {
            faults
                .error(
                    repeat_code,
                    first,
                    format_args!("The {what} {} is declared again below.", Quote(name)),
                )
                .first(name);
        }
        let mut member = Member { name: At::of(source, name), ty: Type::Unknown, parameters: None };
        let words = &mut Cursor(rest);
        let read = match kind {
            "emits" => parameters(source, words, faults).map(|all| member.parameters = Some(all)),
            "exports" => scalar(words, PARSE, faults).map(|ty| member.ty = ty),
            _ => scalar(words, "unsupported_component_prop_type", faults).and_then(|ty| {
                member.ty = ty;
                default(words, ty)
            }),
        };
        if let Err(expected) = read.and_then(|()| words.end()) {
            expected.report(code, line, faults);
        }
        members.push(member);
    }
    Content::Members(members)
}

fn scalar<'a>(
    words: &mut Cursor<'a>,
    code: &'static str,
    faults: &mut Faults<'_>,
) -> Read<'a, Type> {
    let is_type = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || "[*_".contains(c));
    let name = words.take("a type", is_type)?;
    if !SCALARS.has(name) {
        let message = format_args!("The type must be {SCALARS}, not {}.", Quote(name));
        faults.error(code, name, message).among(SCALARS);
    }
    Ok(Type::named(name))
}

fn default<'a>(words: &mut Cursor<'a>, ty: Type) -> Read<'a, ()> {
    if !words.eat("=") {
        return Ok(());
    }
    let read = match ty {
        Type::String => words.quoted("a quoted string"),
        Type::Int => words.take("an integer", |word| word.parse::<i64>().is_ok()),
        Type::Float => words.take("a number", |word| word.parse().is_ok_and(f64::is_finite)),
        Type::Bool => words.take("true or false", |word| matches!(word, "true" | "false")),
        _ => Ok(std::mem::take(&mut words.0)),
    };
    read.map(drop)
}

fn parameters<'a>(
    source: &str,
    words: &mut Cursor<'a>,
    faults: &mut Faults<'_>,
) -> Read<'a, Vec<Member>> {
    words.take("the parameters, as `(name type)` or `()`", |word| word == "(")?;
    let (mut all, mut unique) = (Vec::new(), Unique::default());
    while !words.eat(")") {
        if !all.is_empty() {
            words.take("`,` or `)`", |word| word == ",")?;
        }
        let name = words.take("a parameter's name", is_name)?;
        unique.add(name, PARSE, "parameter", faults);
        let ty = scalar(words, PARSE, faults)?;
        all.push(Member { name: At::of(source, name), ty, parameters: None });
    }
    Ok(all)
}
