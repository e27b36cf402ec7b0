//! The values of `format` that are validated. Each is recognized in every draft.

mod hosts;
mod time;

use std::net::{Ipv4Addr, Ipv6Addr};

use referencing::{Iri, IriRef, Uri, UriRef};

/// A longer string is accepted as a regular expression without being parsed.
const MAX_REGEX_BYTES: usize = 4096;

pub struct Format {
    name: &'static str,
    /// A description of the format, for use in a message.
    pub about: &'static str,
    pub holds: fn(&str) -> bool,
}

const fn format(name: &'static str, about: &'static str, holds: fn(&str) -> bool) -> Format {
    Format { name, about, holds }
}

#[rustfmt::skip]
static FORMATS: &[Format] = &[
    format("date-time", "a date-time, such as 2030-01-31T12:00:00Z", time::is_date_time),
    format("date", "a date, such as 2030-01-31", time::is_date),
    format("time", "a time with its offset, such as 12:00:00Z", time::is_time),
    format("duration", "a duration, such as P1DT12H", time::is_duration),
    format("email", "an email address", |text| text.is_ascii() && hosts::is_email(text)),
    format("idn-email", "an email address", hosts::is_email),
    format("hostname", "a hostname", |text| text.is_ascii() && hosts::is_hostname(text)),
    format("idn-hostname", "a hostname", hosts::is_hostname),
    format("ipv4", "an IPv4 address", |text| text.parse::<Ipv4Addr>().is_ok()),
    format("ipv6", "an IPv6 address", |text| text.parse::<Ipv6Addr>().is_ok()),
    format("uri", "a URI with a scheme, such as https://example.com/a%20b", |text| Uri::parse(text).is_ok()),
    format("uri-reference", "a URI or a relative reference, such as ../a%20b", |text| UriRef::parse(text).is_ok()),
    format("iri", "an IRI with a scheme", |text| Iri::parse(text).is_ok()),
    format("iri-reference", "an IRI or a relative reference", |text| IriRef::parse(text).is_ok()),
    format("uri-template", "a URI template, such as /users/{id}", is_uri_template),
    format("json-pointer", "a JSON pointer, such as /a/0", is_pointer),
    format("relative-json-pointer", "a relative JSON pointer, such as 1/a", is_relative_pointer),
    format("regex", "a regular expression", is_regex),
    format("uuid", "a UUID, such as 123e4567-e89b-12d3-a456-426614174000", is_uuid),
    format("color-hex", "a colour as #RGB, #RGBA, #RRGGBB or #RRGGBBAA", is_hex_colour),
];

impl Format {
    pub fn named(name: &str) -> Option<&'static Format> {
        FORMATS.iter().find(|format| format.name == name)
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_hex_colour(text: &str) -> bool {
    crate::values::hex_color::parse(text).is_some()
}

fn is_uuid(text: &str) -> bool {
    let fits = |(at, byte): (usize, u8)| match at {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}

fn is_regex(text: &str) -> bool {
    text.len() > MAX_REGEX_BYTES || super::pattern::is_valid(text)
}

pub fn is_pointer(text: &str) -> bool {
    (text.is_empty() || text.starts_with('/'))
        && text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

fn is_relative_pointer(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = text.len() - rest.len();
    (digits == 1 || (digits > 1 && !text.starts_with('0'))) && (rest == "#" || is_pointer(rest))
}

/// Whether `text` is a URI template as defined in RFC 6570.
fn is_uri_template(text: &str) -> bool {
    let is_literal =
        |text: &str| !text.contains(|c: char| c.is_control() || " \"<>\\^`{|}".contains(c));
    let is_name = |name: &str| {
        let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '%';
        name.split('.').all(|part| !part.is_empty() && part.chars().all(is_part))
    };
    let is_variable = |variable: &str| match variable.split_once(':') {
        Some((name, len)) => {
            is_name(name)
                && !len.starts_with(['0', '+'])
                && matches!(len.parse(), Ok(1..10_000_u32))
        }
        None => is_name(variable.strip_suffix('*').unwrap_or(variable)),
    };
    let is_expression = |part: &str| {
        part.split_once('}').is_some_and(|(inner, after)| {
            let variables = inner.strip_prefix(|c| "+#./;?&=,!@|".contains(c)).unwrap_or(inner);
            variables.split(',').all(is_variable) && is_literal(after)
        })
    };
    let mut parts = text.split('{');
    text.split('%').skip(1).all(|rest| rest.get(..2).is_some_and(is_hex))
        && parts.next().is_some_and(is_literal)
        && parts.all(is_expression)
}
