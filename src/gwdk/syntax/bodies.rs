//! The bodies that hold one thing a line: records, props, exports and events.

use super::quotes::string_end;
use super::words::{Cursor, Expected, LineResult, first_word, is_name, is_path, trim, unquote};
use super::{Content, Member, Type};
use crate::gwdk::name_map::NameMap;
use crate::gwdk::problem::{PARSE, Problems, Quote};
use crate::gwdk::span::Span32;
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
    let mut fields = Vec::new();
    let [mut start, mut at, mut depth] = [0usize; 3];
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

/// Finds duplicate names.
#[derive(Default)]
pub struct Unique<'a>(NameMap<&'a str, usize>);

impl<'a> Unique<'a> {
    /// Adds a name, which must be a slice of the source, and reports it if it is a duplicate. On
    /// its second occurrence, returns the first one.
    pub fn add(
        &mut self,
        name: &'a str,
        code: &'static str,
        what: &str,
        problems: &mut Problems<'_>,
    ) -> Option<&'a str> {
        let entry = self.0.entry(name);
        let first = *entry.key();
        let count = entry.and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            let problem =
                problems.error(code, name, format_args!("The {what} {} is repeated.", Quote(name)));
            problem.related(first);
        }
        (*count == 2).then_some(first)
    }
}

/// Reads a `paths`, `build` or `server` body.
pub fn records(source: &str, kind: &str, body: &str, problems: &mut Problems<'_>) -> Content {
    let is_server = kind == "server";
    let [code, repeat_code] = match is_server {
        true => ["view_parse_error"; 2],
        false => ["unsupported_literal_record_syntax", PARSE],
    };
    let before = problems.count;
    let mut names = Vec::new();
    let mut call = Span32::default();
    let mut unique = Unique::default();
    let mut in_record = false;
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
                let is_valid = match value {
                    Some("") => false,
                    _ if is_server => is_path(key),
                    value => value.is_some() && is_name(key),
                };
                if is_valid {
                    unique.add(key, repeat_code, "field", problems);
                    names.push(Span32::of(source, key));
                } else {
                    Expected::new(field, "a field, as `name: value`").report(code, line, problems);
                }
            }
        } else if let Some(function) = function.filter(|_| kind == "build" && is_single) {
            call = Span32::of(source, function);
        } else if !is_server || value.is_some_and(|value| value.starts_with('{')) {
            in_record = opens_record(line);
            let message = "Expected a whole record on one line: `=> { name: value }`.";
            problems.error(code, line, message);
        }
    }
    if is_server
        && names.is_empty()
        && problems.count == before
        && let Some(line) = lines(body).next()
    {
        problems.error(code, line, "A `server` block declares its fields, as in `=> { name }`.");
    }
    names.shrink_to_fit();
    Content::Fields { names, call, has_errors: problems.count > before }
}

/// Reads a `props`, `exports` or `emits` body. A invalid line still declares its name.
pub fn members(source: &str, kind: &str, body: &str, problems: &mut Problems<'_>) -> Content {
    let (code, repeat_code, what) = match kind {
        "props" => ("invalid_component_prop", PARSE, "prop"),
        "exports" => (PARSE, PARSE, "export"),
        _ => (PARSE, "duplicate_component_emit", "event"),
    };
    let mut members = Vec::new();
    let mut unique = Unique::default();
    for line in lines(body) {
        let (name, rest) = first_word(line);
        if !is_name(name) {
            Expected::new(Cursor(line).peek(), "a name").report(code, line, problems);
            continue;
        }
        // Mark the first declaration too, because either may be the one to remove.
        if let Some(first) = unique.add(name, repeat_code, what, problems) {
            let message = format_args!("The {what} {} is declared again below.", Quote(name));
            problems.error(repeat_code, first, message).related(name);
        }
        let mut member =
            Member { name: Span32::of(source, name), ty: Type::Unknown, parameters: None };
        let words = &mut Cursor(rest);
        let result = match kind {
            "emits" => parameters(source, words, problems).map(|all| member.parameters = Some(all)),
            "exports" => scalar(words, PARSE, problems).map(|ty| member.ty = ty),
            _ => scalar(words, "unsupported_component_prop_type", problems).and_then(|ty| {
                member.ty = ty;
                default(words, ty)
            }),
        };
        if let Err(expected) = result.and_then(|()| words.end()) {
            expected.report(code, line, problems);
        }
        members.push(member);
    }
    members.shrink_to_fit();
    Content::Members(members)
}

fn scalar<'a>(
    words: &mut Cursor<'a>,
    code: &'static str,
    problems: &mut Problems<'_>,
) -> LineResult<'a, Type> {
    let is_type = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || "[*_".contains(c));
    let name = words.take("a type", is_type)?;
    if !SCALARS.has(name) {
        let message = format_args!("The type must be {SCALARS}, not {}.", Quote(name));
        problems.error(code, name, message).suggest_from(SCALARS);
    }
    Ok(Type::named(name))
}

fn default<'a>(words: &mut Cursor<'a>, ty: Type) -> LineResult<'a, ()> {
    if !words.eat("=") {
        return Ok(());
    }
    let result = match ty {
        Type::String => words.quoted("a quoted string"),
        Type::Int => words.take("an integer", |word| word.parse::<i64>().is_ok()),
        Type::Float => words.take("a number", |word| word.parse().is_ok_and(f64::is_finite)),
        Type::Bool => words.take("true or false", |word| matches!(word, "true" | "false")),
        _ => Ok(std::mem::take(&mut words.0)),
    };
    result.map(drop)
}

fn parameters<'a>(
    source: &str,
    words: &mut Cursor<'a>,
    problems: &mut Problems<'_>,
) -> LineResult<'a, Vec<Member>> {
    words.take("the parameters, as `(name type)` or `()`", |word| word == "(")?;
    let mut all = Vec::new();
    let mut unique = Unique::default();
    while !words.eat(")") {
        if !all.is_empty() {
            words.take("`,` or `)`", |word| word == ",")?;
        }
        let name = words.take("a parameter's name", is_name)?;
        unique.add(name, PARSE, "parameter", problems);
        let ty = scalar(words, PARSE, problems)?;
        all.push(Member { name: Span32::of(source, name), ty, parameters: None });
    }
    Ok(all)
}
