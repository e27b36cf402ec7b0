//! The grammar of audit files' policies. What the rules mean is the compiler's to judge.

use super::bodies::lines;
use super::words::{Cursor, Read};
use crate::gwdk::fault::{Faults, PARSE};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::outer::{DENIALS, POLICY_VERBS, REQUIREMENTS};

const EXCEPTION_KEYS: Words = Words("owner justification expires sanitizer");
const WAIVER_KEYS: Words =
    Words("target owner justification expires ticket policy_digest posture_digest");

/// Checks what follows `policy` or `test` in a header.
pub fn header(header: &str, word: &str, label: &str, faults: &mut Faults<'_>) {
    let words = &mut Cursor(label);
    let mut read = value(words, "a name");
    if word == "policy" && words.eat("extends") {
        read = read.and_then(|()| value(words, "a policy's name"));
        while read.is_ok() && words.eat(",") {
            read = value(words, "a policy's name");
        }
    }
    if let Err(expected) = read.and_then(|()| words.end()) {
        expected.report(PARSE, header, faults);
    }
}

pub fn rules(body: &str, faults: &mut Faults<'_>) {
    for line in lines(body) {
        if let Err(expected) = rule(&mut Cursor(line)) {
            expected.report(PARSE, line, faults);
        }
    }
}

/// A string, or a bare value such as `role:admin`.
fn value<'a>(words: &mut Cursor<'a>, what: &'static str) -> Read<'a, ()> {
    words.value(what)?;
    while words.eat(":") {
        words.value(what)?;
    }
    Ok(())
}

fn rule<'a>(words: &mut Cursor<'a>) -> Read<'a, ()> {
    let verb = words.one_of(POLICY_VERBS)?;
    let mut keys = None;
    match verb {
        "match" | "apply" => {
            if verb == "apply" {
                words.mark("`to`")?;
            }
            words.quoted("a quoted selector")?;
        }
        "require" => {
            if matches!(words.one_of(REQUIREMENTS)?, "guard" | "header" | "max_body") {
                value(words, "a value")?;
            }
        }
        "deny" => drop(words.one_of(DENIALS)?),
        "waive" => keys = value(words, "a finding's code").map(|()| Some(WAIVER_KEYS))?,
        _ => {
            words.one_of(Words("raw_html"))?;
            value(words, "what it applies to")?;
            keys = (verb == "except").then_some(EXCEPTION_KEYS);
        }
    }
    while let Some(keys) = keys.filter(|_| !matches!(words.peek(), "" | "as")) {
        words.one_of(keys)?;
        value(words, "a quoted value")?;
    }
    if words.eat("as") {
        value(words, "a code")?;
    }
    words.end()
}
