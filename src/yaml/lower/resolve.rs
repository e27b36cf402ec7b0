//! The JSON for a scalar: which type its spelling gives it, and how strings are escaped.

use std::fmt::Write;

use crate::text::scan::next_string_stop;
use crate::yaml::syntax::YamlVersion;

/// Stands for a value that schemas do not judge.
pub const UNKNOWN: &str = "?";

/// Which spellings of null, booleans and numbers are recognised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    pub version: YamlVersion,
    /// Whether a leading zero means octal, as it always does in YAML 1.1.
    pub reads_octal: bool,
}

/// Whether a plain scalar is a string.
pub fn is_string(text: &str, spelling: Spelling) -> bool {
    !push_typed(text, spelling, &mut String::new())
}

pub fn push_string(mut text: &str, out: &mut String) {
    out.push('"');
    loop {
        let stop = next_string_stop(text.as_bytes(), 0);
        *out += &text[..stop];
        match text.as_bytes().get(stop) {
            None => return out.push('"'),
            Some(b'\n') => *out += "\\n",
            Some(b'\t') => *out += "\\t",
            Some(b'\r') => *out += "\\r",
            Some(b'"') => *out += "\\\"",
            Some(b'\\') => *out += "\\\\",
            Some(control) => drop(write!(out, "\\u{control:04x}")),
        }
        text = &text[stop + 1..];
    }
}

/// Writes a plain scalar if it is null, a boolean or a number, and returns whether it was.
#[inline(always)]
pub fn push_typed(text: &str, spelling: Spelling, out: &mut String) -> bool {
    match text.as_bytes().first() {
        Some(b'0'..=b'9' | b'-' | b'+' | b'.') => push_number(text, spelling, out).is_some(),
        _ if text.len() > "false".len() => false,
        _ => keyword(text, spelling.version).map(|json| *out += json).is_some(),
    }
}

fn keyword(text: &str, version: YamlVersion) -> Option<&'static str> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some("null"),
        "true" | "True" | "TRUE" => Some("true"),
        "false" | "False" | "FALSE" => Some("false"),
        _ if version == YamlVersion::V1_2 => None,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some("true"),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some("false"),
        _ => None,
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn push_number(text: &str, spelling: Spelling, out: &mut String) -> Option<()> {
    let is_1_1 = spelling.version == YamlVersion::V1_1;
    let (sign, unsigned) = match text.as_bytes()[0] {
        b'-' => ("-", &text[1..]),
        b'+' => ("", &text[1..]),
        _ => ("", text),
    };
    let has_sign = unsigned.len() < text.len();
    let without_underscores;
    let mut digits = unsigned;
    if is_1_1 && unsigned.contains('_') && !unsigned.starts_with('_') {
        without_underscores = unsigned.replace('_', "");
        digits = &without_underscores;
    }
    let (radix, prefix_len) = match digits.as_bytes() {
        // JSON has no infinity, but this is larger than any limit that a schema is likely to set.
        b".inf" | b".Inf" | b".INF" => return write!(out, "{sign}1e999").ok(),
        b".nan" | b".NaN" | b".NAN" if !has_sign => return out.write_str(UNKNOWN).ok(),
        [b'0', b'x', _, ..] if is_1_1 || !has_sign => (16, 2),
        [b'0', b'o', _, ..] if !is_1_1 && !has_sign => (8, 2),
        [b'0', b'b', _, ..] if is_1_1 => (2, 2),
        [b'0', _, ..] if is_1_1 && split_digits(digits).1.is_empty() => (8, 1),
        [b'0', rest @ ..]
            if spelling.reads_octal && rest.iter().all(|it| matches!(it, b'0'..=b'7')) =>
        {
            (8, 0)
        }
        _ if is_1_1 && digits.contains(':') => return push_base_60(sign, digits, out),
        _ => return push_decimal(sign, digits, is_1_1, out),
    };
    let digits = &digits[prefix_len..];
    if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    match u128::from_str_radix(digits, radix) {
        Ok(value) => write!(out, "{sign}{value}").ok(),
        Err(_) => out.write_str(UNKNOWN).ok(),
    }
}

fn or_zero(digits: &str) -> &str {
    if digits.is_empty() { "0" } else { digits }
}

fn push_decimal(sign: &str, text: &str, is_1_1: bool, out: &mut String) -> Option<()> {
    let (whole, rest) = split_digits(text);
    let (fraction, exponent) = match rest.strip_prefix('.').map(split_digits) {
        Some((fraction, exponent)) => (Some(fraction), exponent),
        None => (None, rest),
    };
    if whole.is_empty() && fraction.is_none_or(str::is_empty) {
        return None;
    } else if !exponent.is_empty() {
        let signed = exponent.strip_prefix(['e', 'E'])?;
        let power = signed.strip_prefix(['+', '-']).unwrap_or(signed);
        let is_strict = fraction.is_some() && power.len() < signed.len();
        if power.is_empty() || !split_digits(power).1.is_empty() || (is_1_1 && !is_strict) {
            return None;
        }
    }
    *out += sign;
    *out += or_zero(whole.trim_start_matches('0'));
    if let Some(fraction) = fraction {
        out.push('.');
        *out += or_zero(fraction);
    }
    *out += exponent;
    Some(())
}

/// YAML 1.1 reads `1:30` as 90.
fn push_base_60(sign: &str, text: &str, out: &mut String) -> Option<()> {
    let (first, mut rest) = split_digits(text);
    let mut value: u128 = first.parse().ok()?;
    while let Some((part, after)) = rest.strip_prefix(':').map(split_digits) {
        let part = part.parse().ok().filter(|&number: &u128| number < 60 && part.len() <= 2)?;
        (value, rest) = (value.checked_mul(60)?.checked_add(part)?, after);
    }
    match rest.strip_prefix('.').map(split_digits) {
        None if rest.is_empty() && !first.starts_with('0') => write!(out, "{sign}{value}").ok(),
        Some((fraction, "")) => write!(out, "{sign}{value}.{fraction:0<1}").ok(),
        _ => None,
    }
}
