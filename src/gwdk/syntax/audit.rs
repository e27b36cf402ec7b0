//! The grammar of the policies in audit files. Only the compiler checks what the rules mean.

use super::bodies::lines;
use super::words::{Cursor, LineResult};
use crate::gwdk::problem::{PARSE, Problems};
use crate::gwdk::vocabulary::Words;
use crate::gwdk::vocabulary::outer::{DENIALS, POLICY_VERBS, REQUIREMENTS};

const EXCEPTION_KEYS: Words = Words("owner justification expires sanitizer");
const WAIVER_KEYS: Words =
    Words("target owner justification expires ticket policy_digest posture_digest");

/// Checks what follows `policy` or `test` in a header.
pub fn header(header: &str, word: &str, label: &str, problems: &mut Problems<'_>) {
    let words = &mut Cursor(label);
    let mut result = value(words, "a name");
    if word == "policy" && words.eat("extends") {
        result = result.and_then(|()| value(words, "a policy's name"));
        while result.is_ok() && words.eat(",") {
            result = value(words, "a policy's name");
        }
    }
    if let Err(expected) = result.and_then(|()| words.end()) {
        expected.report(PARSE, header, problems);
    }
}

pub fn rules(body: &str, problems: &mut Problems<'_>) {
    for line in lines(body) {
        if let Err(expected) = rule(&mut Cursor(line)) {
            expected.report(PARSE, line, problems);
        }
    }
}

/// A string, or a bare value such as `role:admin`.
fn value<'a>(words: &mut Cursor<'a>, what: &'static str) -> LineResult<'a, ()> {
    words.value(what)?;
    while words.eat(":") {
        words.value(what)?;
    }
    Ok(())
}

fn rule<'a>(words: &mut Cursor<'a>) -> LineResult<'a, ()> {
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
