//! One slip gives one error on the right line, and the rest of the text keeps its structure.

use super::{MAX_DEPTH, lower};
use crate::yaml::syntax::ErrorKind;

/// `line` counts from 1, `words` are in the message, and `json` has `'` for `"`.
#[track_caller]
fn check(text: &str, line: usize, words: &str, json: &str) {
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let (lowered, errors) = lower(&text);
        let describe = |error: &crate::yaml::syntax::SyntaxError| {
            let line = 1 + text[..error.span.start].matches('\n').count();
            (line, error.kind.message(&text[error.span.clone()], MAX_DEPTH))
        };
        let errors: Vec<_> = errors.iter().map(describe).collect();
        let is_right =
            matches!(&errors[..], [(at, message)] if *at == line && message.contains(words));
        assert!(is_right, "{text:?} gives {errors:?}");
        assert_eq!(lowered.replace('"', "'"), json, "{text:?}");
    }
}

#[test]
fn a_tab() {
    check("a:\n\tb: 1\n  c: 2\nd: 3\n", 2, "tabs", "{'a':{'b':1,'c':2},'d':3}");
    check("a:\n  b: 1\n\tc: 2\n  e: 4\nd: 3\n", 3, "tabs", "{'a':{'b':1,'c':2,'e':4},'d':3}");
    check("a:\n  b: 1\n\tc:\n    e: 4\n", 3, "tabs", "{'a':{'b':1,'c':{'e':4}}}");
    check("a:\n  - x\n\t- y: 1\n    z: 2\n", 3, "tabs", "{'a':['x',{'y':1,'z':2}]}");
    check("- a:\n    - x\n\t- b: 1\n  c: 2\n", 3, "tabs", "[{'a':['x']},{'b':1,'c':2}]");
    check("a: |\n  x\n\ty\n  z\nb: 1\n", 3, "tabs", "{'a':?,'b':1}");
}

#[test]
fn a_line_one_space_off() {
    let json = "{'a':{'b':1,'c':2,'d':3},'e':4}";
    check("a:\n  b: 1\n c: 2\n  d: 3\ne: 4\n", 3, "has 1 space,", json);
    check("a:\n  b: 1\n   c: 2\n  d: 3\ne: 4\n", 3, "has 3 spaces", json);
    check("a:\n   b: 1\n  c: 2\n  d: 3\ne: 4\n", 2, "has 3 spaces", json);
    check("a:\n b: 1\n  c: 2\n  d: 3\ne: 4\n", 2, "has 1 space,", json);
    check("a:\n  b: 1\n   c: 2\n   d: 3\ne: 4\n", 3, "indentation", json);
    check(" a:\n  b: 1\n  c: 2\n  d: 3\ne: 4\n", 1, "indentation", json);
    check("a:\n  b: 1\n e:\n  f: 4\n", 3, "indentation", "{'a':{'b':1},'e':{'f':4}}");
    let json = "[{'a':1,'b':2},{'c':3,'d':4},5]";
    check("- a: 1\n  b: 2\n - c: 3\n  d: 4\n- 5\n", 3, "indentation", json);
    check("- a: 1\n  b: 2\n - c: 3\n   d: 4\n- 5\n", 3, "indentation", json);
    check("- a: 1\n b: 2\n- c: 3\n  d: 4\n- 5\n", 2, "indentation", json);
    check(" - a: 1\n  b: 2\n- c: 3\n  d: 4\n- 5\n", 1, "has 1 space,", json);
    check("a: |\n   x\n  y\n  z\nb: 1\n", 2, "indentation", "{'a':?,'b':1}");
}

#[test]
fn an_open_quote() {
    check("a: \"x\nb: 1\nc: \"y\"\n", 1, "closing quote", "{'a':?,'b':1,'c':'y'}");
    check("a: 'x\nb: 1\n", 1, "closing quote", "{'a':?,'b':1}");
    check("a: \"x\n  more\nb: \"\"\n", 1, "closing quote", "{'a':?,'b':''}");
    check("a: [\"x, \"y\"]\nb: 1\n", 1, "closing quote", "{'a':[?,'y'],'b':1}");
    check("- \"x\n- \"y\"\n", 1, "closing quote", "[?,'y']");
    check("a: 'it's'\nb: 1\n", 1, "end of the line", "{'a':'it','b':1}");
    check("a: \"C:\\dir\"\nb: 1\n", 1, "not an escape", "{'a':?,'b':1}");
}

#[test]
fn a_missing_colon_or_dash() {
    check("a: 1\nb\nc: 3\n", 2, "colon", "{'a':1,'b':?,'c':3}");
    check("a: 1\nb 2\nc: 3\n", 2, "colon", "{'a':1,'b':?,'c':3}");
    check("a: 1\nb:2\nc: 3\n", 2, "space after", "{'a':1,'b':?,'c':3}");
    check("a 1 # note\n\n# more\nb: 2\n", 1, "colon", "{'a':?,'b':2}");
    check("a\nb: 2\n", 1, "colon", "{'a':?,'b':2}");
    check("a:\n  b\n    c: 1\n  d: 2\n", 2, "colon", "{'a':{'b':{'c':1},'d':2}}");
    check("a: 1\nb\n  - x\n", 2, "colon", "{'a':1,'b':['x']}");
    check("- a 1\n  b: 2\n", 1, "colon", "[{'a':?,'b':2}]");
    check("a:\n  - x\n  y\n  - z\n", 3, "dash", "{'a':['x','z']}");
    check("a:\n  - x\n  -y\n  - z\n", 3, "space after", "{'a':['x','z']}");
    check("a: 1\n- x\n- y\nb: 2\n", 2, "list item", "{'a':1,'b':2}");
    check("a: echo b: c\nd: 1\n", 1, "in quotes", "{'a':?,'d':1}");
    check("a: @b\nd: 1\n", 1, "in quotes", "{'a':?,'d':1}");
}

#[test]
fn a_bracket() {
    check("a: [1, 2\nb: [3]\n", 1, "not closed", "{'a':[1,2],'b':[3]}");
    check("a: {x: [1}\nb: 2\n", 1, "not closed", "{'a':{'x':[1]},'b':2}");
    check("a: [1\nb:\n- x]\n", 1, "not closed", "{'a':[1],'b':['x]']}");
    check("a: [1}\nb: 2\n", 1, "Expected ]", "{'a':[1],'b':2}");
    check("a: [1]]\nb: 2\n", 1, "end of the line", "{'a':[1],'b':2}");
    check("a: {\n  x: 1\n  y: 2\n}\n", 3, "comma", "{'a':{'x':1,'y':2}}");
    check("- 1\n]\n- 2\n", 2, "dash", "[1,2]");
}

#[test]
fn a_conflict() {
    let sides = "<<<<<<< ours\n  b: 1\n||||||| base\n  b: 0\n=======\n  b: 2\n>>>>>>> theirs\n";
    check(&format!("a:\n{sides}c: 3\n"), 2, "conflict", "{'a':{'b':1},'c':3}");
    check(&format!("a: |\n  x\n{sides}  y\nc: 3\n"), 3, "conflict", "{'a':?,'c':3}");
    check(&format!("a: {{\n{sides}  }}\nc: 3\n"), 2, "conflict", "{'a':{'b':1},'c':3}");
}

#[test]
fn an_error_ends_with_its_document() {
    check("a: [\n---\nb: 1\n", 1, "not closed", "{'a':[]}\n{'b':1}");
    check("a: &x 1\n---\nb: *x\n", 3, "no anchor", "{'a':1}\n{'b':?}");
    check("[1]\n[2]\n[3]\n---\n4\n", 2, "end of the document", "[1]\n4");
}

#[test]
fn deep_nesting_is_one_error() {
    for text in
        ["[".repeat(100_000) + &"]".repeat(100_000), "- ".repeat(100_000), "{a: ".repeat(100_000)]
    {
        let kinds: Vec<_> = lower(&text).1.iter().map(|error| error.kind).collect();
        assert_eq!(kinds, [ErrorKind::TooDeep]);
    }
}
